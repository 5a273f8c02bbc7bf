"""The stored rows that drift and estimates start from."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from app.core.clock import END_OF_TIME
from app.monitors.definition import TimeRange
from app.monitors.record_groups import FrozenKey, RecordGroups, frozen
from app.monitors.stored_rows import StoredRows
from app.prepare.groups import Key
from app.prepare.times import duration

S = TypeVar("S")
# A reference does not keep its owner's method, since that cycle would outlive the query.
Summarise = Callable[[RecordGroups], Iterable[S]]

_FEWEST_ROWS = 20  # in a window that is more than strays
_ENOUGH_TIMES = 2 * _FEWEST_ROWS  # to see past any strays


class Reference(Generic[S]):
    """A summary of it for each key, under the query's filters, so that like meets like."""

    def __init__(self, rows: StoredRows, most_rows: int) -> None:
        self._rows = rows
        self._most_rows = most_rows
        self._definition = rows.monitor.definition
        self._earliest: dict[str | None, list[int]] = defaultdict(list)  # times, by model
        self._scan = rows.earliest_times(_ENOUGH_TIMES)
        self._summaries: dict[str | None, dict[FrozenKey, S]] = {}

    def summary(self, key: Key, summarise: Summarise[S]) -> S | None:
        """None if it has no row with this key. A model's rows are read once, and not kept."""
        model = self._model(key)
        if model not in self._summaries:
            self._summaries[model] = self._read(key, summarise)
        return self._summaries[model].get(frozen(key))

    def range_of(self, key: Key) -> TimeRange:
        """By default the first `window` of the model's own rows, since it may have joined late."""
        if self._definition.reference:
            return self._definition.reference
        window = duration(self._definition.window)
        start = _first_after_strays(self._earliest_times(self._model(key)), window)
        return TimeRange(start, min(start + window, END_OF_TIME))

    def _earliest_times(self, model: str | None) -> list[int]:
        while len(self._earliest[model]) < _ENOUGH_TIMES and (found := next(self._scan, None)):
            its_model, times = found
            kept = self._earliest[its_model]
            kept += times[: _ENOUGH_TIMES - len(kept)]
        return self._earliest[model]

    def _model(self, key: Key) -> str | None:
        segment = self._definition.model_segment
        return None if segment is None else key[segment]

    def _read(self, key: Key, summarise: Summarise[S]) -> dict[FrozenKey, S]:
        rows = self._rows.during(*self.range_of(key))
        records = rows.sample(self._most_rows, lambda part: rows.of_model(part, self._model(key)))
        if not len(records):
            return {}
        groups = rows.groups(records)
        return dict(zip(map(frozen, groups.keys), summarise(groups), strict=True))


def _first_after_strays(times: list[int], window: int) -> int:
    """A trial row, or one from a wrong clock, must not become the whole reference."""
    spans = zip(times[:_FEWEST_ROWS], times[_FEWEST_ROWS - 1 :], strict=False)
    return next((first for first, last in spans if last - first < window), times[0])
