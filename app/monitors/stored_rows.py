"""The records that a query asks for, read from one snapshot of the database."""

import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from app.core.arrays import IN_CACHE, Array, Bools
from app.core.budget import Budget, Holding
from app.core.caching import cached
from app.core.clock import END_OF_TIME, HOUR
from app.core.codes import code_type
from app.core.columns import Coded, Column
from app.core.resources import QUERY_ROWS, SCRATCH, STORED_BLOCKS
from app.core.steps import FixedStep, Step
from app.monitors.monitor_query import MonitorQuery
from app.monitors.record_groups import RecordGroups, chosen
from app.monitors.segment_filter import SegmentFilter
from app.monitors.storage import dictionary
from app.monitors.storage.blocks import joined
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.stored_features import StoredFeatures, as_numeric, as_text, is_text
from app.monitors.storage.stored_ids import StoredIds
from app.monitors.storage.stored_records import Hour, StoredRecords, has_label
from app.prepare.bins import binned
from app.prepare.weights import WEIGHT

_TO_LOOK_UP = 32  # bytes for each row, to sort addresses or to number values
_TO_SPELL = 42  # likewise, to find a feature's distinct texts
_PART_BYTES = 1 << 22  # of rows at a time, unless a window is larger
_MOST_UNCOUNTED_BYTES = 1 << 24
_HOURLY = FixedStep(HOUR)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # its multiples spread any run of addresses evenly


class WindowRange(NamedTuple):
    """A range of whole windows, and no fewer rows than it has."""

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
        self._blocks = StoredRecords(connection, monitor, budget)
        self.hours = self._blocks.hours(query.start, query.end)
        budget.check(QUERY_ROWS, self.n_rows)
        self._texts = cache(partial(_texts, connection, monitor, Holding(budget)))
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

    def earliest_times(self, n: int) -> Iterator[tuple[str | None, list[int]]]:
        """Each model's first `n` in a few hours, then in the next few, whatever the query asks for.

        Rows are read only as far as the caller goes on.
        """
        hours = self._blocks.hours(0, END_OF_TIME)
        for part in self._parts(hours, 0, END_OF_TIME, _HOURLY):
            yield from self._earliest_times(part, n).items()

    def models(self) -> list[str]:
        segment = self.monitor.definition.model_segment
        return [text for text in self._texts(segment) if text is not None] if segment else []

    def of_model(self, records: Array, model: str | None) -> Array:
        segment = self.monitor.definition.model_segment
        if segment is None:
            return records
        is_model = np.array([text == model for text in self._texts(segment)])
        return self.where(records, is_model[self.monitor.segment_codes(records, segment)])

    def parts(self, step: Step) -> Iterator[WindowRange]:
        """Ranges of a few whole windows, or of one that is large."""
        return self._parts(self.hours, self.query.start, self.query.end, step)

    def sample(self, most: int, keep: Callable[[Array], Array] = lambda records: records) -> Array:
        """All that `keep` returns, or `most` of them spread evenly."""
        kept = [np.empty(0, self.monitor.record)]
        n_kept = 0
        for piece in self._pieces(WindowRange(self.query.start, self.query.end, self.n_rows)):
            kept.append(keep(self._filtered(piece)))
            n_kept += len(kept[-1])
            self.budget.reserve(SCRATCH, n_kept * (2 * piece.itemsize + 8))
            if n_kept > 2 * most:
                kept = [_even_sample(kept, most)]
                n_kept = most
        sample = _even_sample(kept, most)
        self.budget.release(SCRATCH)
        return self.budget.allocate(sample.nbytes, sample.copy)

    def read_all(self) -> Array:
        return self.read(WindowRange(self.query.start, self.query.end, self.n_rows))

    def read(self, part: WindowRange) -> Array:
        """The records that pass the filters. Where they may be many, they are counted first."""
        size = part.n_rows * self.monitor.record.itemsize
        if self.query.filters and size > _MOST_UNCOUNTED_BYTES:
            size = sum(self._filtered(piece).nbytes for piece in self._pieces(part))
        room = self.budget.allocate(size, lambda: np.empty(size, np.uint8))
        end = 0
        for piece in map(self._filtered, self._pieces(part)):
            room[end : end + piece.nbytes] = piece.view(np.uint8)
            end += piece.nbytes
        return room[:end].view(self.monitor.record)

    def where(self, records: Array, wanted: Bools) -> Array:
        return chosen(records, wanted, self.budget)

    def groups(self, records: Array) -> RecordGroups:
        """By the columns of `group_by`."""
        return RecordGroups.of(records, self.keys(records), self.budget)

    def binned_groups(self, records: Array) -> RecordGroups:
        return RecordGroups.of(records, self.binned_keys(records), self.budget)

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
        is_known = has_label(records)
        keys = self.binned_keys(records) if is_known.any() else {}
        return {
            name: Coded.compact(each.codes[is_known], each.values) for name, each in keys.items()
        }

    def segment(self, records: Array, name: str) -> Coded:
        """Of at least one record. A value that is missing is None."""
        texts = self._texts(name)
        self.budget.reserve(SCRATCH, _TO_LOOK_UP * len(records))
        return self.budget.allocate(
            code_type(len(texts)).itemsize * len(records),
            lambda: Coded.compact(self.monitor.segment_codes(records, name), texts),
        )

    def features(
        self, records: Array, names: Sequence[str], text: Collection[str] | None = None
    ) -> dict[str, Column]:
        """Those in `text` as text, and the others as numbers, among which any text is missing.

        By default a feature is text if over a tenth of its values in these records are, so that a
        stray word does not hide how numbers change.
        """
        blocks = StoredFeatures(self._connection, self.monitor, self.budget)
        self.budget.reserve(SCRATCH, _TO_LOOK_UP * len(records))
        stored = self.budget.allocate(
            8 * len(names) * len(records), lambda: blocks.at(records["address"], names)
        )
        self.budget.release(STORED_BLOCKS)
        columns: dict[str, Column] = {}
        for name, cells in self.budget.paced(zip(names, stored, strict=True)):
            wants_text = _has_much_text(cells) if text is None else name in text
            columns[name] = self._as_text(name, cells) if wants_text else as_numeric(cells)
        return columns

    def ids(self, records: Array) -> Iterator[list[str | None]]:
        """Those of a few records at a time."""
        stored = StoredIds(self._connection, self.monitor, self.budget)
        for start in self.budget.paced(range(0, len(records), IN_CACHE)):
            yield stored.at(records["address"][start : start + IN_CACHE]).tolist()

    def _as_text(self, feature: str, cells: Array) -> Coded:
        self.budget.reserve(SCRATCH, _TO_SPELL * len(cells))
        return self.budget.allocate(cells.nbytes, lambda: as_text(cells, self._texts(feature)))

    def _pieces(self, part: WindowRange) -> Iterator[Array]:
        yield from self._blocks.read(part.start, part.end)
        self.budget.release(STORED_BLOCKS)

    def _earliest_times(self, part: WindowRange, n: int) -> dict[str | None, list[int]]:
        segment = self.monitor.definition.model_segment
        earliest: dict[str | None, list[int]] = defaultdict(list)
        for piece in filter(len, self._pieces(part)):
            for model in self.segment(piece, segment).values if segment else [None]:
                times = self.of_model(piece, model)["timestamp"]
                earliest[model] = sorted(earliest[model] + np.sort(times)[:n].tolist())[:n]
        return earliest

    def _parts(self, hours: list[Hour], start: int, end: int, step: Step) -> Iterator[WindowRange]:
        row_bytes = self.monitor.record.itemsize + 8 * len(self.monitor.definition.features)
        enough = _PART_BYTES // row_bytes
        n_rows = 0
        for hour, following in pairwise(hours):
            n_rows += hour.n_rows
            if n_rows < enough:
                continue
            cut = step.start(step.number(following.first_time))
            if cut > max(start, hour.first_time):
                yield WindowRange(start, cut, n_rows)
                start = cut
                n_rows = hour.n_rows if cut <= hour.last_time else 0  # an hour may span the cut
        if hours:
            yield WindowRange(start, end, n_rows + hours[-1].n_rows)


def _texts(
    connection: Connection, monitor: Monitor, holding: Holding, name: str
) -> list[str | None]:
    texts = dictionary.texts(connection, monitor, name)
    holding.add(sum(map(sys.getsizeof, texts)) + sys.getsizeof(texts))
    return texts


def _even_sample(pieces: list[Array], most: int) -> Array:
    """The list is emptied, to free the pieces."""
    records = joined(pieces)
    pieces.clear()
    if len(records) <= most:
        return records
    ranks = records["address"].astype(np.uint64) * _GOLDEN_RATIO
    return records.compress(ranks < np.partition(ranks, most)[most])


def _has_much_text(cells: Array) -> bool:
    return bool(9 * is_text(cells).sum() > (~np.isnan(cells)).sum())
