"""Items packed in blocks by their addresses: a read is a few large copies, not a million rows.

A block covers a fixed span of addresses, and holds only the items that exist. So an address
tells its block, and removing an item leaves no blank behind and moves no other.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any, ClassVar

import numpy as np
from sqlalchemy import ClauseElement, Connection, Table, bindparam, select

from app.core.arrays import Array, Bools, Ints
from app.core.budget import Budget
from app.core.resources import STORED_BLOCKS
from app.monitors.storage.addresses import PER_HOUR
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.statements import IsAmong, as_array, fetch, remove, upsert

NO_ADDRESSES = np.empty(0, np.int64)

Packed = tuple[int, bytes]  # a block's `width` and `packed`

_BLOCKS_AT_ONCE = 256


class Blocks(ABC):
    """One monitor's blocks in one table. An item is a record with the field `address`."""

    table: ClassVar[Table]
    copies: ClassVar[int] = 4  # of the fetched bytes, while their items are picked out

    def __init__(
        self, connection: Connection, monitor: Monitor, usual_item_bytes: int, budget: Budget | None
    ) -> None:
        """`usual_item_bytes` sets the span, so it must never change for a monitor."""
        self.connection = connection
        self.monitor = monitor
        self._budget = budget
        self._span = max(monitor.block_bytes // usual_item_bytes, 1)

    def find(self, addresses: Ints) -> Iterator[tuple[Ints, Array]]:
        """The items that exist, a few blocks at a time, after their places in the argument."""
        for starts, index in self._runs(addresses):
            stored = self._fetch(starts)
            places, exists = locate(addresses[index], stored["address"])
            yield index[exists], stored.take(places[exists])

    def change(self, items: Array | None = None, *, dropped: Ints = NO_ADDRESSES) -> None:
        """Store items, each in place of any at its address, and remove those at other addresses."""
        items = self._unpack([]) if items is None else items
        addresses = np.concatenate([items["address"], dropped])
        for starts, index in self._runs(addresses):
            stored = self._fetch(starts)
            changed = addresses[index]
            added = items.take(index[index < len(items)])
            if not len(stored) or stored["address"][-1] < changed[0]:  # as when rows are logged
                self._store(starts, joined([stored, added]))
            else:
                _, is_changed = locate(stored["address"], changed)
                merged = joined([where(stored, ~is_changed), added])
                self._store(starts, merged.take(merged["address"].argsort(kind="stable")))

    def scan(self, first: int = 0, end: int = 2**63 - 1) -> Iterator[Array]:
        """The items in a range of addresses, in order and a few blocks at a time."""
        start = int(self._starts(np.array([first]))[0])
        following = _following(self.table)
        own = {"monitor": self.monitor.id, "end": end}
        while rows := fetch(self.connection, following, **own, first=start):
            items = self._items([row[1:] for row in rows])
            yield where(items, (items["address"] >= first) & (items["address"] < end))
            start = rows[-1][0] + 1

    @abstractmethod
    def _unpack(self, blocks: Sequence[Packed]) -> Array: ...

    @abstractmethod
    def _pack(self, items: Array, cuts: list[int]) -> Iterator[tuple[Any, ...]]:
        """For the items between each two cuts, the table's values from `width` on."""

    def _starts(self, addresses: Ints) -> Ints:
        return addresses - addresses % PER_HOUR % self._span

    def _runs(self, addresses: Ints) -> Iterator[tuple[list[int], Ints]]:
        """The starts of a few blocks, and the places of their addresses in rising order."""
        if len(addresses):
            order = addresses.argsort(kind="stable")
            starts, cuts = _runs_of_equals(self._starts(addresses[order]))
            for first in range(0, len(starts), _BLOCKS_AT_ONCE):
                end = min(first + _BLOCKS_AT_ONCE, len(starts))
                yield starts[first:end], order[cuts[first] : cuts[end]]

    def _fetch(self, starts: list[int]) -> Array:
        wanted = {"monitor": self.monitor.id, "starts": as_array(starts)}
        return self._items(fetch(self.connection, _chosen(self.table), **wanted))

    def _items(self, blocks: Sequence[Packed]) -> Array:
        if self._budget:
            self._budget.reserve(STORED_BLOCKS, self.copies * sum(len(each) for _, each in blocks))
        return self._unpack(blocks)

    def _store(self, starts: list[int], items: Array) -> None:
        """The items are all that the blocks with these starts now hold."""
        filled: list[int] = []
        if len(items):
            filled, cuts = _runs_of_equals(self._starts(items["address"]))
            packed = zip(filled, self._pack(items, cuts), strict=True)
            rows = [(self.monitor.id, start, *values) for start, values in packed]
            upsert(self.connection, self.table, rows)
        emptied = [(self.monitor.id, start) for start in set(starts).difference(filled)]
        remove(self.connection, self.table, emptied)


class WideningBlocks(Blocks):
    """Items of one size, but for a field that grows when the definition does.

    A block keeps the width that it was written with, and is filled up when it is read.
    """

    field: ClassVar[str]
    missing: ClassVar[float]

    def __init__(
        self,
        connection: Connection,
        monitor: Monitor,
        usual_item_bytes: int,
        item: np.dtype[Any],
        budget: Budget | None,
    ) -> None:
        super().__init__(connection, monitor, usual_item_bytes, budget)
        self.item = item
        (self._width,) = item[self.field].shape

    def _unpack(self, blocks: Sequence[Packed]) -> Array:
        runs = groupby(blocks, itemgetter(0))
        parts = [self._widened(width, b"".join(each for _, each in run)) for width, run in runs]
        return joined(parts) if parts else np.empty(0, self.item)

    def _pack(self, items: Array, cuts: list[int]) -> Iterator[tuple[Any, ...]]:
        packed = items.tobytes()
        size = items.itemsize
        return ((self._width, packed[start * size : end * size]) for start, end in pairwise(cuts))

    def _widened(self, width: int, packed: bytes) -> Array:
        if width == self._width:
            return np.frombuffer(packed, self.item)
        fields = {name: self.item[name] for name in self.item.names or ()}
        fields[self.field] = np.dtype((self.item[self.field].base, (width,)))
        narrow = np.frombuffer(packed, list(fields.items()))
        items = np.empty(len(narrow), self.item)
        for name in fields.keys() - {self.field}:
            items[name] = narrow[name]
        items[self.field][:, :width] = narrow[self.field]
        items[self.field][:, width:] = self.missing
        return items


def where(records: Array, wanted: Array) -> Array:
    """`compress` copies whole records, where indexing goes field by field."""
    return records if wanted.all() else records.compress(wanted)


def joined(parts: Sequence[Array]) -> Array:
    """As plain bytes, since `concatenate` too goes field by field."""
    item = parts[0].dtype
    if len(parts) == 1:
        return parts[0]
    if item.hasobject:
        return np.concatenate(parts)
    return np.concatenate([part.view(np.uint8) for part in parts]).view(item)


def locate(wanted: Ints, ordered: Ints) -> tuple[Ints, Bools]:
    """The place of each wanted number in a sorted array, and whether it is there at all."""
    if not len(ordered):
        return np.zeros(len(wanted), np.intp), np.zeros(len(wanted), bool)
    places = np.minimum(ordered.searchsorted(wanted), len(ordered) - 1)
    return places, ordered[places] == wanted


def _runs_of_equals(values: Ints) -> tuple[list[int], list[int]]:
    """The value of each run, and the places where the runs begin and the last one ends."""
    firsts = [0, *((values[1:] != values[:-1]).nonzero()[0] + 1).tolist()]
    return values[firsts].tolist(), [*firsts, len(values)]


@cache
def _chosen(table: Table) -> ClauseElement:
    own = table.c.monitor == bindparam("monitor")
    chosen = IsAmong(table.c.start, bindparam("starts"))
    return select(table.c.width, table.c.packed).where(own, chosen).order_by(table.c.start)


@cache
def _following(table: Table) -> ClauseElement:
    own = table.c.monitor == bindparam("monitor")
    in_range = (table.c.start >= bindparam("first")) & (table.c.start < bindparam("end"))
    columns = select(table.c.start, table.c.width, table.c.packed)
    return columns.where(own, in_range).order_by(table.c.start).limit(_BLOCKS_AT_ONCE)
