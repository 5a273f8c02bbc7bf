"""The stored rows that drift and estimates start from."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from app.core.clock import END_OF_TIME
from app.monitors.definition import TimeRange
from app.monitors.record_groups import FrozenKey, RecordGroups, frozen
from app.monitors.stored_rows import StoredRows
from app.prepare.groups import Key
from app.prepare.times import duration

S = TypeVar("S")


class Reference(Generic[S]):
    """A summary of it for each key, under the query's filters, so that like meets like."""

    def __init__(
        self, rows: StoredRows, most_rows: int, summarise: Callable[[RecordGroups], Iterable[S]]
    ) -> None:
        self._rows = rows
        self._most_rows = most_rows
        self._summarise = summarise
        self._definition = rows.monitor.definition
        self._first_times: dict[str | None, int] = {}
        self._scan = rows.first_times()
        self._summaries: dict[str | None, dict[FrozenKey, S]] = {}

    def summary(self, key: Key) -> S | None:
        """None if it has no row with this key. A model's rows are read once, and not kept."""
        model = self._model(key)
        if model not in self._summaries:
            self._summaries[model] = self._read(key)
        return self._summaries[model].get(frozen(key))

    def range_of(self, key: Key) -> TimeRange:
        """By default the first `window` of the model's own rows, since it may have joined late."""
        if self._definition.reference:
            return self._definition.reference
        model = self._model(key)
        while model not in self._first_times:
            self._first_times.setdefault(*next(self._scan))
        start = self._first_times[model]
        return TimeRange(start, min(start + duration(self._definition.window), END_OF_TIME))

    def _model(self, key: Key) -> str | None:
        segment = self._definition.model_segment
        return None if segment is None else key[segment]

    def _read(self, key: Key) -> dict[FrozenKey, S]:
        rows = self._rows.during(*self.range_of(key))
        records = rows.sample(self._most_rows, lambda part: rows.of_model(part, self._model(key)))
        if not len(records):
            return {}
        groups = RecordGroups.of(records, rows.keys(records))
        return dict(zip(map(frozen, groups.keys), self._summarise(groups), strict=True))
