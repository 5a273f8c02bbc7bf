"""A monitor's records, packed in blocks: a read is a few large copies, not a million rows.

A record's address is its hour and its position there, and stays the same while it exists.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, func, select

from app.core.arrays import Array, Ints, stable_order
from app.core.clock import END_OF_TIME, HOUR
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.sql_tables import blocks
from app.monitors.storage.statements import fetch, upsert

_BLOCK_BYTES = 1 << 14  # small enough to rewrite for a single row

_OWN = blocks.c.monitor == bindparam("monitor")
_IN_HOURS = _OWN & blocks.c.hour.between(bindparam("first"), bindparam("last"))
_RECORDS = select(blocks.c.records).where(_IN_HOURS).order_by(blocks.c.hour, blocks.c.start)
_TALLY = func.sum(blocks.c.n_rows), func.min(blocks.c.first_time), func.max(blocks.c.last_time)
_HOURS = (
    select(*_TALLY)
    .where(_IN_HOURS, blocks.c.n_rows > 0)
    .group_by(blocks.c.hour)
    .order_by(blocks.c.hour)
)
_TOTALS = select(*_TALLY, func.sum(blocks.c.n_labelled)).where(_IN_HOURS)
_HOLDING = (
    select(blocks.c.start, blocks.c.records)
    .where(_OWN, blocks.c.hour == bindparam("hour"), blocks.c.start <= bindparam("position"))
    .order_by(blocks.c.start.desc())
    .limit(1)
)


class Hour(NamedTuple):
    n_rows: int
    first_time: int
    last_time: int


class Totals(NamedTuple):
    n_rows: int | None
    first_time: int | None
    last_time: int | None
    n_labelled: int | None


class Blocks:
    def __init__(self, connection: Connection, monitor: Monitor) -> None:
        self.connection = connection
        self.monitor = monitor

    def totals(self) -> Totals:
        return Totals(*self.connection.execute(_TOTALS, self._range(0, END_OF_TIME)).one())

    def hours(self, start: int, end: int) -> list[Hour]:
        """Those that may have rows in a range of time, in order."""
        found = (Hour(*row) for row in self.connection.execute(_HOURS, self._range(start, end)))
        return [hour for hour in found if hour.last_time >= start and hour.first_time < end]

    def read(self, start: int, end: int) -> Array:
        """The rows in a range of time, hour by hour in their order of arrival."""
        packed = b"".join(self.connection.scalars(_RECORDS, self._range(start, end)).all())
        records = np.frombuffer(packed, self.monitor.record)
        times = records["timestamp"]
        return where(records, (times >= start) & (times < end) & (records["sample_weight"] > 0))

    def edit(self, hours: Ints, positions: Ints) -> Iterator[tuple[Array, Ints, Ints]]:
        """Each block that holds some of these addresses, to be changed in place.

        With it come the places of those addresses in the block, and in the arguments.
        """
        for hour, index in _by_hour(hours):
            index = index[positions[index].argsort()]
            wanted = positions[index]
            while len(index):
                start, stored = self._holding(hour, int(wanted[0]))
                records = stored.copy()
                n = wanted.searchsorted(start + len(stored))
                yield records, wanted[:n] - start, index[:n]
                if records.tobytes() != stored.tobytes():
                    upsert(self.connection, blocks, [self._row(hour, start, records)])
                index = index[n:]
                wanted = wanted[n:]

    def append(self, records: Array) -> Ints:
        """Add records to the ends of their hours, and return their positions."""
        positions = np.empty(len(records), np.int64)
        size = max(_BLOCK_BYTES // records.itemsize, 1)
        rows = []
        for hour, index in _by_hour(records["timestamp"] // HOUR):
            start, last = self._holding(hour, 2**62)
            positions[index] = start + len(last) + np.arange(len(index))
            joined = np.frombuffer(last.tobytes() + records.take(index).tobytes(), records.dtype)
            for at in range(0, len(joined), size):
                rows.append(self._row(hour, start + at, joined[at : at + size]))
        upsert(self.connection, blocks, rows)
        return positions

    def _holding(self, hour: int, position: int) -> tuple[int, Array]:
        address = {"monitor": self.monitor.id, "hour": hour, "position": position}
        ((start, packed),) = fetch(self.connection, _HOLDING, **address) or [(0, b"")]
        return start, np.frombuffer(packed, self.monitor.record)

    def _row(self, hour: int, start: int, records: Array) -> tuple[Any, ...]:
        counts = records["sample_weight"] > 0
        times = records["timestamp"][counts]
        n_labelled = int(np.count_nonzero(counts & ~np.isnan(records["y_true"])))
        extent = (int(times.min()), int(times.max())) if len(times) else (None, None)
        return self.monitor.id, hour, start, len(times), n_labelled, *extent, records.tobytes()

    def _range(self, start: int, end: int) -> dict[str, int]:
        """Expired hours are left out, since they may not have been deleted yet."""
        first = max(start // HOUR, self.monitor.first_hour_to_keep())
        return {"monitor": self.monitor.id, "first": first, "last": (end - 1) // HOUR}


def where(records: Array, wanted: Array) -> Array:
    """`compress` copies whole records, where indexing goes field by field."""
    return records if wanted.all() else records.compress(wanted)


def _by_hour(hours: Ints) -> Iterator[tuple[int, Ints]]:
    if len(hours) == 1:
        yield int(hours[0]), np.zeros(1, np.intp)
    elif len(hours):
        order = stable_order(hours - hours.min())
        ends = np.flatnonzero(np.diff(hours[order])) + 1
        yield from ((int(hours[index[0]]), index) for index in np.split(order, ends))
