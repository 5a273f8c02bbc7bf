"""A range of time cut into windows. A few are read at once, so memory follows the largest."""

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple, TypeVar

import numpy as np

from app.analysis.answers import extended
from app.core.arrays import Array, Ints
from app.core.caching import cached
from app.core.clock import as_datetime
from app.core.errors import InvalidInput
from app.core.resources import SCRATCH
from app.core.steps import FixedStep, Step
from app.monitors.monitor_query import FILTER
from app.monitors.record_groups import RecordGroups
from app.monitors.stored_rows import StoredRows
from app.prepare.groups import Key
from app.prepare.times import duration, step_of
from app.schemas.monitor_queries import WindowParameters

M = TypeVar("M", bound=Mapping[str, object])

_AUTO_WINDOWS = 100
_EVEN_STEPS = ["1m", "5m", "15m", "30m", "1h", "3h", "6h", "12h", "1d", "2d", "1w"]
_AUTO_STEPS = {text: duration(text) for text in _EVEN_STEPS} | {"1mo": duration("30d")}
_LONGEST_AUTO_STEP = "12mo"
_BULK = np.array([0.05, 0.95])  # shares of the rows, in order of time


class Windows(NamedTuple):
    """A group is a window, or a window's rows of one key."""

    groups: RecordGroups
    starts: list[datetime]  # of each group's window
    share: float  # of the whole range's work


class Timeline:
    def __init__(self, rows: StoredRows, declared: WindowParameters) -> None:
        self._rows = rows
        self._step = self._read_step(declared)

    def __iter__(self) -> Iterator[Windows]:
        parts = list(self._rows.parts(self._step))
        for part in self._rows.budget.paced(parts):
            records = self._rows.read(part)
            if len(records):
                share = min(max(part.n_rows / self._rows.n_rows, 1 / len(parts)), 1)
                yield self._windows(records, share)

    def most_windows(self) -> int:
        return self._most_windows(self._step)

    def with_key(self, row: M, key: Key, reserved: Collection[str] = ()) -> M:
        """A flat row gains its model, and a column for each segment of its key.

        A segment that is named like one of the row's own columns is named as its filter is.
        """
        model_segment = self._rows.monitor.definition.model_segment
        model = {} if model_segment is None else {"model": key[model_segment]}
        taken = {*row, *reserved, *(model if model_segment != "model" else ())}
        columns = {FILTER + name if name in taken else name: value for name, value in key.items()}
        return extended(row, model | columns)

    def _windows(self, records: Array, share: float) -> Windows:
        keys = self._rows.keys(records)
        self._rows.budget.reserve(SCRATCH, 24 * len(records))
        numbers = self._step.numbers(records["timestamp"])
        groups = RecordGroups.of(records, keys, self._rows.budget, numbers)
        starts = map(self._step.start, numbers[groups.examples].tolist())
        return Windows(groups, list(map(as_datetime, starts)), share)

    def _read_step(self, declared: WindowParameters) -> Step:
        text = self._auto_step() if declared.step == "auto" else declared.step
        try:
            return step_of(text, declared.timezone)
        except InvalidInput as error:
            raise InvalidInput(error.detail, "step") from None

    def _auto_step(self) -> str:
        """The step suits the bulk of the rows, so a few with a wrong date cost only their own."""
        if not self._rows.hours:
            return next(iter(_AUTO_STEPS))
        sizes, firsts, lasts = self._hours
        first, last = sizes.cumsum().searchsorted(sizes.sum() * _BULK)
        for text, length in _AUTO_STEPS.items():
            fits = lasts[last] - firsts[first] <= length * _AUTO_WINDOWS
            if fits and self._most_windows(FixedStep(length)) <= _AUTO_WINDOWS + 1:
                return text
        return _LONGEST_AUTO_STEP

    def _most_windows(self, step: Step) -> int:
        """Windows with no rows are left out, so an hour has no more windows than rows."""
        if not self._rows.hours:
            return 0
        sizes, firsts, lasts = self._hours
        firsts = step.numbers(firsts)
        lasts = step.numbers(lasts)
        n_shared = np.count_nonzero(firsts[1:] == lasts[:-1])
        return int(np.minimum(lasts - firsts + 1, sizes).sum() - n_shared)

    @cached
    def _hours(self) -> tuple[Ints, Ints, Ints]:
        """Each hour's number of rows, and its first and last time within the range."""
        query = self._rows.query
        sizes, firsts, lasts = np.array(self._rows.hours, np.int64).T
        return sizes, np.maximum(firsts, query.start), np.minimum(lasts, query.end - 1)
