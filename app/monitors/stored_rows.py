"""The records that a query asks for, read from one snapshot of the database."""

from collections.abc import Callable, Collection, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from app.core.arrays import Array, Ints
from app.core.budget import Budget
from app.core.caching import cached
from app.core.clock import END_OF_TIME, HOUR
from app.core.columns import Coded, Column
from app.core.resources import QUERY_ROWS, SCRATCH, STORED_FEATURES, STORED_IDS, STORED_ROWS
from app.core.steps import FixedStep, Step
from app.monitors.monitor_query import MonitorQuery
from app.monitors.segment_filter import SegmentFilter
from app.monitors.storage import dictionary
from app.monitors.storage.blocks import joined, where
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.stored_features import StoredFeatures, as_numbers, as_text, is_text
from app.monitors.storage.stored_ids import StoredIds
from app.monitors.storage.stored_records import Hour, StoredRecords
from app.prepare.bins import binned
from app.prepare.weights import WEIGHT

_BYTES_TO_GROUP = 16  # for each row; the core reserves what scoring takes
_BYTES_AT_ONCE = 1 << 27  # between checkpoints, unless an hour has more
_PART_BYTES = 1 << 22  # of rows at a time, unless a window is larger
_HOURLY = FixedStep(HOUR)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # its multiples spread any run of addresses evenly


class Part(NamedTuple):
    """A range of whole windows, and about how many rows it has."""

    start: int
    end: int
    n_rows: int


class StoredRows:
    """The blocks' tallies tell how many rows there are before any is read."""

    def __init__(
        self, connection: Connection, monitor: Monitor, query: MonitorQuery, budget: Budget
    ) -> None:
        self.monitor = monitor
        self.query = query
        self.budget = budget
        self._connection = connection
        self._blocks = StoredRecords(connection, monitor)
        self.hours = self._blocks.hours(query.start, query.end)
        budget.check(QUERY_ROWS, self.n_rows)
        self._texts = cache(partial(dictionary.texts, connection, monitor))
        self._filtered = SegmentFilter(connection, monitor, query.filters).apply

    @cached
    def n_rows(self) -> int:
        return sum(hour.n_rows for hour in self.hours)

    def during(self, start: int, end: int) -> "StoredRows":
        """The same filters and groups, in another range of time."""
        query = replace(self.query, start=start, end=end)
        return StoredRows(self._connection, self.monitor, query, self.budget)

    def grouped_by(self, segments: Sequence[str]) -> "StoredRows":
        """The same rows, grouped by their model and then by these."""
        model = self.monitor.definition.model_segment
        names = dict.fromkeys([model, *segments] if model else segments)
        rows = copy(self)
        rows.query = replace(self.query, group_by=list(names))
        return rows

    def by_model(self) -> "StoredRows":
        return self.grouped_by(self.query.group_by)

    def times_by_model(self) -> Iterator[tuple[str | None, Ints]]:
        """The times of each model's rows, whatever the query asks for, a few hours at a time.

        Rows are read only as far as the caller goes on.
        """
        segment = self.monitor.definition.model_segment
        hours = self._blocks.hours(0, END_OF_TIME)
        for part in self.budget.paced(self._parts(hours, 0, END_OF_TIME, _HOURLY)):
            self._reserve(part.n_rows)
            records = self._blocks.read(part.start, part.end)
            if segment is None:
                yield None, records["timestamp"]
                continue
            models = self.segment(records, segment)
            for code, model in enumerate(models.values):
                yield model, records["timestamp"][models.codes == code]

    def models(self) -> list[str]:
        segment = self.monitor.definition.model_segment
        return [text for text in self._texts(segment) if text is not None] if segment else []

    def of_model(self, records: Array, model: str | None) -> Array:
        segment = self.monitor.definition.model_segment
        if segment is None:
            return records
        is_model = np.array([text == model for text in self._texts(segment)])
        return where(records, is_model[self.monitor.segment_codes(records, segment)])

    def parts(self, step: Step) -> Iterator[Part]:
        """Ranges of a few whole windows, or of one that is large."""
        return self._parts(self.hours, self.query.start, self.query.end, step)

    def sample(self, most: int, keep: Callable[[Array], Array] = lambda records: records) -> Array:
        """All that `keep` returns, or `most` of them spread evenly, read a part at a time."""
        kept = np.empty(0, self.monitor.record)
        for part in self.budget.paced(self.parts(_HOURLY)):
            kept = joined([kept, keep(self.read(part.start, part.end, part.n_rows + len(kept)))])
            if len(kept) > 2 * most:
                kept = _even_sample(kept, most)
        return _even_sample(kept, most)

    def read_all(self) -> Array:
        return self.read(self.query.start, self.query.end, self.n_rows)

    def read(self, start: int, end: int, n_rows: int) -> Array:
        """The records that pass the filters, in a range that has about `n_rows`."""
        self._reserve(n_rows)
        if n_rows * self.monitor.record.itemsize <= _BYTES_AT_ONCE:
            return self._filtered(self._blocks.read(start, end))
        spans = self.budget.paced(pairwise([start, *self._cuts(start, end), end]))
        return joined([self._filtered(self._blocks.read(*span)) for span in spans])

    def keys(self, records: Array) -> dict[str, Coded]:
        """The columns of `group_by`."""
        names = self.query.group_by if len(records) else []
        return {name: self.segment(records, name) for name in names}

    def binned_keys(self, records: Array) -> dict[str, Coded]:
        """`keys`, cut by `bins` over all these records. Models stay apart."""
        keys = self.keys(records)
        if n_bins := self.query.data_options.bins:
            self.budget.reserve(SCRATCH, 64 * len(records))
            weight = records[WEIGHT] if (records[WEIGHT] != 1).any() else None
            for name in keys.keys() - {self.monitor.definition.model_segment}:
                column = binned(keys[name], n_bins, weight)
                assert isinstance(column, Coded)
                keys[name] = column
        return keys

    def labelled_keys(self, records: Array) -> dict[str, Coded]:
        """The `binned_keys` of those records that have a label."""
        index = np.flatnonzero(~np.isnan(records["y_true"]))
        keys = self.binned_keys(records) if len(index) else {}
        return {name: column.take(index) for name, column in keys.items()}

    def segment(self, records: Array, name: str) -> Coded:
        """Of at least one record. A value that is missing is None."""
        return Coded.compact(self.monitor.segment_codes(records, name), self._texts(name))

    def features(
        self, records: Array, names: Sequence[str], text: Collection[str] | None = None
    ) -> dict[str, Column]:
        """Those in `text` as text, and the others as numbers, among which any text is missing.

        By default a feature is text if over a tenth of its values in these records are, so that a
        stray word does not hide how numbers change.
        """
        self.budget.reserve(STORED_FEATURES, len(records) * (8 * len(names) + 80))
        stored = StoredFeatures(self._connection, self.monitor).at(records["address"], names)
        columns: dict[str, Column] = {}
        for name, cells in self.budget.paced(zip(names, stored, strict=True)):
            wants_text = _has_much_text(cells) if text is None else name in text
            columns[name] = as_text(cells, self._texts(name)) if wants_text else as_numbers(cells)
        return columns

    def paired(self, records: Array, others: Array) -> tuple[Array, Array]:
        """Two models' records of the same ids, in step. Both get the first one's label, if any."""
        self.budget.spend(STORED_IDS, len(records) + len(others))
        ids = StoredIds(self._connection, self.monitor)
        known = {id: place for place, id in enumerate(ids.at(others["address"]).tolist())}
        known.pop(None, None)
        self.budget.checkpoint()
        own_ids = ids.at(records["address"]).tolist()
        places = np.array([known.get(id, -1) for id in own_ids], np.intp)
        pair = records.compress(places >= 0), others.take(places[places >= 0])
        ours, theirs = (each["y_true"] for each in pair)
        np.copyto(ours, theirs, where=np.isnan(ours))
        theirs[:] = ours
        return pair

    def _reserve(self, n_rows: int) -> None:
        n_keys = len(self.query.group_by)
        n_copies = 3 if n_keys else 2  # all rows, those with a label, and those of the keys shown
        bytes_per_row = n_copies * self.monitor.record.itemsize + 16 * n_keys + _BYTES_TO_GROUP
        self.budget.reserve(STORED_ROWS, n_rows * bytes_per_row)

    def _parts(self, hours: list[Hour], start: int, end: int, step: Step) -> Iterator[Part]:
        row_bytes = self.monitor.record.itemsize + 8 * len(self.monitor.definition.features)
        enough = _PART_BYTES // row_bytes
        n_rows = 0
        for hour, following in pairwise(hours):
            n_rows += hour.n_rows
            if n_rows < enough:
                continue
            cut = step.start(step.number(following.first_time))
            if cut > max(start, hour.first_time):
                yield Part(start, cut, n_rows)
                start = cut
                n_rows = hour.n_rows if cut <= hour.last_time else 0  # an hour may span the cut
        if hours:
            yield Part(start, end, n_rows + hours[-1].n_rows)

    def _cuts(self, start: int, end: int) -> Iterator[int]:
        """Times that divide a long range into reads of whole hours."""
        size = 0
        for hour in self.hours:
            if start < hour.first_time < end and size >= _BYTES_AT_ONCE:
                yield hour.first_time // HOUR * HOUR
                size = 0
            if hour.last_time >= start:
                size += hour.n_rows * self.monitor.record.itemsize


def labelled(records: Array) -> Array:
    return where(records, ~np.isnan(records["y_true"]))


def _even_sample(records: Array, most: int) -> Array:
    if len(records) <= most:
        return records
    ranks = records["address"].astype(np.uint64) * _GOLDEN_RATIO
    return records.compress(ranks < np.partition(ranks, most)[most])


def _has_much_text(cells: Array) -> bool:
    return bool(9 * is_text(cells).sum() > (~np.isnan(cells)).sum())
