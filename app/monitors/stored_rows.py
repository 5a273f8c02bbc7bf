"""The records that a query asks for, read from one snapshot of the database."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, partial
from itertools import pairwise

import numpy as np
from sqlalchemy import Connection

from app.core.arrays import Array
from app.core.budget import Budget
from app.core.clock import HOUR
from app.core.columns import Coded, Column
from app.core.resources import QUERY_ROWS, STORED_FEATURES, STORED_IDS, STORED_ROWS
from app.monitors.monitor_query import MonitorQuery
from app.monitors.segment_filter import SegmentFilter
from app.monitors.storage import dictionary
from app.monitors.storage.blocks import joined, where
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.records import Records
from app.monitors.storage.stored_features import StoredFeatures, as_numbers, as_text, is_text
from app.monitors.storage.stored_ids import StoredIds

_BYTES_TO_GROUP = 16  # for each row; the core reserves what scoring takes
_BYTES_AT_ONCE = 1 << 27  # between checkpoints, unless an hour has more


class StoredRows:
    """The blocks' tallies tell how many rows there are before any is read."""

    def __init__(
        self, connection: Connection, monitor: Monitor, query: MonitorQuery, budget: Budget
    ) -> None:
        self.monitor = monitor
        self.query = query
        self._connection = connection
        self._budget = budget
        self._blocks = Records(connection, monitor)
        self.hours = self._blocks.hours(query.start, query.end)
        self.n_rows = sum(hour.n_rows for hour in self.hours)
        budget.check(QUERY_ROWS, self.n_rows)
        self._texts = cache(partial(dictionary.texts, connection, monitor))
        self._filtered = SegmentFilter(connection, monitor, query.filters).apply
        for name in query.group_by:  # so that `keys` outlives the snapshot
            self._texts(name)

    def read_all(self) -> Array:
        return self.read(self.query.start, self.query.end, self.n_rows)

    def read(self, start: int, end: int, n_rows: int) -> Array:
        """The records that pass the filters, in a range that has about `n_rows`."""
        n_keys = len(self.query.group_by)
        n_copies = 3 if n_keys else 2  # all rows, those with a label, and those of the keys shown
        bytes_per_row = n_copies * self.monitor.record.itemsize + 16 * n_keys + _BYTES_TO_GROUP
        self._budget.reserve(STORED_ROWS, n_rows * bytes_per_row)
        if n_rows * self.monitor.record.itemsize <= _BYTES_AT_ONCE:
            return self._filtered(self._blocks.read(start, end))
        spans = self._budget.paced(pairwise([start, *self._cuts(start, end), end]))
        return joined([self._filtered(self._blocks.read(*span)) for span in spans])

    def keys(self, records: Array) -> dict[str, Coded]:
        """The columns of `group_by`."""
        names = self.query.group_by if len(records) else []
        return {name: self.segment(records, name) for name in names}

    def segment(self, records: Array, name: str) -> Coded:
        """Of at least one record. A value that is missing is None."""
        return Coded.compact(self.monitor.segment_codes(records, name), self._texts(name))

    def features(
        self, records: Array, names: Sequence[str], text: Collection[str] | None = None
    ) -> dict[str, Column]:
        """Those in `text` as text, and the others as numbers, among which any text is missing.

        By default a feature is text if any of these records has text for it.
        """
        self._budget.reserve(STORED_FEATURES, len(records) * (8 * len(names) + 80))
        stored = StoredFeatures(self._connection, self.monitor).at(records["address"], names)
        columns: dict[str, Column] = {}
        for name, cells in self._budget.paced(zip(names, stored, strict=True)):
            wants_text = is_text(cells).any() if text is None else name in text
            columns[name] = as_text(cells, self._texts(name)) if wants_text else as_numbers(cells)
        return columns

    def paired(self, records: Array, others: Array) -> tuple[Array, Array]:
        """Two models' records of the same ids, in step. One with no label gets the other's."""
        self._budget.spend(STORED_IDS, len(records) + len(others))
        ids = StoredIds(self._connection, self.monitor)
        known = {id: place for place, id in enumerate(ids.at(others["address"]).tolist())}
        known.pop(None, None)
        self._budget.checkpoint()
        places = np.array(
            [known.get(id, -1) for id in ids.at(records["address"]).tolist()], np.intp
        )
        pair = records.compress(places >= 0), others.take(places[places >= 0])
        for one, other in (pair, pair[::-1]):
            np.copyto(one["y_true"], other["y_true"], where=np.isnan(one["y_true"]))
        return pair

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
