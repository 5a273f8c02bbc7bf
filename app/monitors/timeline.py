"""A range of time cut into windows. A few are read at once, so memory follows the largest."""

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple, TypeVar

from app.analysis.answers import extended
from app.core.clock import as_datetime
from app.core.errors import InvalidInput
from app.core.steps import Step
from app.monitors.monitor_query import FILTER
from app.monitors.record_groups import RecordGroups
from app.monitors.stored_rows import StoredRows
from app.prepare.groups import Key
from app.prepare.times import duration, step_of
from app.schemas.monitor_queries import WindowParameters

M = TypeVar("M", bound=Mapping[str, object])

_AUTO_WINDOWS = 100
_AUTO_STEPS = ["1m", "5m", "15m", "30m", "1h", "3h", "6h", "12h", "1d", "2d", "7d", "30d", "365d"]


class Windows(NamedTuple):
    """A group is a window, or a window's rows of one key."""

    groups: RecordGroups
    starts: list[datetime]  # of each group's window
    share: float  # of the whole range's work


class Timeline:
    def __init__(self, rows: StoredRows, named: WindowParameters) -> None:
        self._rows = rows
        self._step = self._read_step(named)

    def __iter__(self) -> Iterator[Windows]:
        parts = list(self._rows.parts(self._step))
        for part in self._rows.budget.paced(parts):
            records = self._rows.read(*part)
            if len(records):
                numbers = self._step.numbers(records["timestamp"])
                groups = RecordGroups.of(records, self._rows.keys(records), numbers)
                starts = map(self._step.start, numbers[groups.examples].tolist())
                share = min(max(part.n_rows / self._rows.n_rows, 1 / len(parts)), 1)
                yield Windows(groups, list(map(as_datetime, starts)), share)

    def most_windows(self) -> int:
        """Windows with no rows are left out, so an hour has no more windows than rows."""

        def spanned(first: int, last: int) -> int:
            return self._step.number(last) - self._step.number(first) + 1

        hours = self._rows.hours
        by_hour = sum(min(spanned(hour.first_time, hour.last_time), hour.n_rows) for hour in hours)
        return min(spanned(*self._extent()), by_hour) if hours else 0

    def with_key(self, row: M, key: Key, reserved: Collection[str] = ()) -> M:
        """A flat row gains its model, and a column for each segment of its key.

        A segment that is named like one of the row's own columns is named as its filter is.
        """
        model_segment = self._rows.monitor.definition.model_segment
        model = {} if model_segment is None else {"model": key[model_segment]}
        taken = {*row, *reserved, *(model if model_segment != "model" else ())}
        columns = {FILTER + name if name in taken else name: value for name, value in key.items()}
        return extended(row, model | columns)

    def _read_step(self, named: WindowParameters) -> Step:
        text = self._auto_step() if named.step == "auto" else named.step
        try:
            return step_of(text, named.timezone)
        except InvalidInput as error:
            raise InvalidInput(error.detail, "step") from None

    def _auto_step(self) -> str:
        first, last = self._extent()
        fitting = (step for step in _AUTO_STEPS if last - first <= duration(step) * _AUTO_WINDOWS)
        return next(fitting, _AUTO_STEPS[-1])

    def _extent(self) -> tuple[int, int]:
        """The times of the first row and the last, as far as the tallies tell."""
        query = self._rows.query
        hours = self._rows.hours
        if not hours:
            return query.start, query.start
        return max(hours[0].first_time, query.start), min(hours[-1].last_time, query.end - 1)
