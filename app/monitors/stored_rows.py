"""The records that a query asks for, read from one snapshot of the database."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from sqlalchemy import Connection

from app.core.arrays import Array
from app.core.budget import Budget
from app.core.clock import HOUR
from app.core.columns import Coded
from app.core.resources import QUERY_ROWS, STORED_ROWS
from app.monitors.monitor_query import MonitorQuery, filter_values
from app.monitors.storage import segments
from app.monitors.storage.blocks import Blocks, where
from app.monitors.storage.monitor import Monitor

_BYTES_TO_GROUP = 16  # for each row; the core reserves what scoring takes
_BYTES_AT_ONCE = 1 << 27  # between checkpoints, unless an hour has more


class StoredRows:
    """The blocks' tallies tell how many rows there are before any is read."""

    def __init__(
        self, connection: Connection, monitor: Monitor, query: MonitorQuery, budget: Budget
    ) -> None:
        self.monitor = monitor
        self.query = query
        self._budget = budget
        self._blocks = Blocks(connection, monitor)
        self.hours = self._blocks.hours(query.start, query.end)
        self.n_rows = sum(hour.n_rows for hour in self.hours)
        budget.check(QUERY_ROWS, self.n_rows)
        named = {*query.filters, *query.group_by}
        self._values = {name: segments.values(connection, monitor, name) for name in named}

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
        pieces = [self._filtered(self._blocks.read(*span)) for span in spans]
        return np.frombuffer(b"".join(piece.data for piece in pieces), self.monitor.record)

    def _cuts(self, start: int, end: int) -> Iterator[int]:
        """Times that divide a long range into reads of whole hours."""
        size = 0
        for hour in self.hours:
            if start < hour.first_time < end and size >= _BYTES_AT_ONCE:
                yield hour.first_time // HOUR * HOUR
                size = 0
            if hour.last_time >= start:
                size += hour.n_rows * self.monitor.record.itemsize

    def _filtered(self, records: Array) -> Array:
        for name, texts in self.query.filters.items():
            values = self._values[name]
            wanted = {each for text in texts for each in filter_values(text, set(values))}
            is_wanted = np.array([value in wanted for value in values], bool)
            records = where(records, is_wanted[self.monitor.segment_codes(records, name)])
        return records

    def keys(self, records: Array) -> dict[str, Coded]:
        """The columns of `group_by`."""
        names = self.query.group_by if len(records) else []
        return {
            name: Coded.compact(self.monitor.segment_codes(records, name), self._values[name])
            for name in names
        }


def labelled(records: Array) -> Array:
    return where(records, ~np.isnan(records["y_true"]))
