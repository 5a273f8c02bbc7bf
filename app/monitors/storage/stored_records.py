"""The records of a monitor's predictions, with a tally for each block."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, func, literal_column, select

from app.core.arrays import Array, Bools, Ints, stable_order
from app.core.budget import Budget
from app.core.clock import END_OF_TIME, HOUR
from app.monitors.storage.addresses import PER_HOUR
from app.monitors.storage.blocks import WideningBlocks, where
from app.monitors.storage.monitor import NO_VALUE, Monitor
from app.monitors.storage.sql_tables import record_blocks
from app.monitors.storage.statements import fetch

_columns = record_blocks.c
_IN_RANGE = (
    _columns.monitor == bindparam("monitor"),
    _columns.start >= bindparam("first"),
    _columns.start < bindparam("end"),
)
_RECORDS = select(_columns.width, _columns.packed).where(*_IN_RANGE)
_LAST = _RECORDS.order_by(_columns.start.desc()).limit(1)
_TALLY = func.sum(_columns.n_rows), func.min(_columns.first_time), func.max(_columns.last_time)
_HOUR = _columns.start.op("/")(literal_column(str(PER_HOUR)))
_HOURS = select(*_TALLY).where(*_IN_RANGE, _columns.n_rows > 0).group_by(_HOUR).order_by(_HOUR)
_TOTALS = select(*_TALLY, func.sum(_columns.n_labelled)).where(*_IN_RANGE)


class Hour(NamedTuple):
    n_rows: int
    first_time: int
    last_time: int


class Totals(NamedTuple):
    n_rows: int | None
    first_time: int | None
    last_time: int | None
    n_labelled: int | None


class StoredRecords(WideningBlocks):
    table = record_blocks
    field = "segments"
    missing = NO_VALUE

    def __init__(
        self, connection: Connection, monitor: Monitor, budget: Budget | None = None
    ) -> None:
        usual_item_bytes = 40 + 8 * monitor.inputs.n_scores
        super().__init__(connection, monitor, usual_item_bytes, monitor.record, budget)

    def totals(self) -> Totals:
        return Totals(*self._in_range(_TOTALS, 0, END_OF_TIME)[0])

    def hours(self, start: int, end: int) -> list[Hour]:
        """Those that may have rows in a range of time, in order."""
        found = (Hour(*row) for row in self._in_range(_HOURS, start, end))
        return [hour for hour in found if hour.last_time >= start and hour.first_time < end]

    def read(self, start: int, end: int) -> Iterator[Array]:
        """The rows in a range of time, a few blocks at once, hour by hour in order of arrival."""
        for records in self.scan(*self.addresses_of(start, end)):
            yield where(records, is_within(records, start, end) & is_row(records))

    def at(self, addresses: Ints) -> Array:
        """A record of weight 0 where there is none."""
        records = np.zeros(len(addresses), self.item)
        for index, found in self.find(addresses):
            records[index] = found
        return records

    def new_addresses(self, hours: Ints) -> Ints:
        """For records that are to follow all others of their hours."""
        addresses = np.empty(len(hours), np.int64)
        for hour, index in _by_hour(hours):
            last = self._unpack(self._in_range(_LAST, hour * HOUR, (hour + 1) * HOUR))
            first = last["address"][-1] + 1 if len(last) else hour * PER_HOUR
            addresses[index] = first + np.arange(len(index))
        return addresses

    def addresses_of(self, start: int, end: int) -> tuple[int, int]:
        """Of a range of time. Expired hours are left out, as they may not have been deleted yet."""
        first = max(start // HOUR, self.monitor.first_hour_to_keep)
        return first * PER_HOUR, ((end - 1) // HOUR + 1) * PER_HOUR

    def _in_range(self, statement: Any, start: int, end: int) -> list[Any]:
        first, last = self.addresses_of(start, end)
        return fetch(self.connection, statement, monitor=self.monitor.id, first=first, end=last)

    def _pack(self, items: Array, cuts: list[int]) -> Iterator[tuple[Any, ...]]:
        counts = is_row(items)
        firsts = cuts[:-1]
        tallies = (
            np.add.reduceat(counts, firsts),
            np.add.reduceat(counts & has_label(items), firsts),
            np.minimum.reduceat(np.where(counts, items["timestamp"], END_OF_TIME), firsts),
            np.maximum.reduceat(np.where(counts, items["timestamp"], 0), firsts),
        )
        blocks = zip(super()._pack(items, cuts), *(each.tolist() for each in tallies), strict=True)
        for (width, packed), n_rows, n_labelled, *extent in blocks:
            yield width, n_rows, n_labelled, *(extent if n_rows else (None, None)), packed


def is_row(records: Array) -> Bools:
    """A record of weight 0 only keeps the label of its id."""
    return records["sample_weight"] > 0


def has_label(records: Array) -> Bools:
    is_missing: Bools = np.isnan(records["y_true"])
    return ~is_missing


def is_within(records: Array, start: int, end: int) -> Bools:
    return (records["timestamp"] >= start) & (records["timestamp"] < end)


def _by_hour(hours: Ints) -> Iterator[tuple[int, Ints]]:
    if len(hours) and (hours == hours[0]).all():
        yield int(hours[0]), np.arange(len(hours))
    elif len(hours):
        order = stable_order(hours - hours.min())
        ends = np.flatnonzero(np.diff(hours[order])) + 1
        yield from ((int(hours[index[0]]), index) for index in np.split(order, ends))
