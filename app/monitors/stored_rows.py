"""The records that a query asks for, read from one snapshot of the database."""

import numpy as np
from sqlalchemy import Connection

from app.core.arrays import Array
from app.core.budget import Budget
from app.core.columns import Coded
from app.core.resources import QUERY_ROWS, STORED_ROWS
from app.monitors.monitor_query import MonitorQuery, filter_values
from app.monitors.storage import segments
from app.monitors.storage.blocks import Blocks, where
from app.monitors.storage.monitor import Monitor

_BYTES_TO_GROUP = 48  # for each row; the core reserves what scoring takes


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
        bytes_per_row = 2 * self.monitor.record.itemsize + _BYTES_TO_GROUP
        self._budget.reserve(STORED_ROWS, n_rows * bytes_per_row)
        records = self._blocks.read(start, end)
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
