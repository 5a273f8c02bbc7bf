"""The ids of predictions: in blocks by address, and in an index that leads from id to address.

Random ids touch pages all over the index, so its size sets the speed of a batch. It holds a short
key in place of the id, and what it finds is checked against the blocks.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise, repeat
from operator import itemgetter
from typing import Any
from zlib import crc32

import numpy as np
from sqlalchemy import Connection, bindparam, func, select

from app.core.arrays import Array, Ints
from app.core.budget import Budget
from app.monitors.storage.blocks import Blocks, Packed
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.sql_tables import id_blocks, id_index
from app.monitors.storage.statements import IsAmong, as_array, fetch, insert, remove

_ITEM = np.dtype([("address", "<i8"), ("id", object)])
_KEYS_AT_ONCE = 10_000
_STEM = itemgetter(slice(-2))

_columns = id_index.c
_OWN = _columns.monitor == bindparam("monitor")
_ADDRESSES = select(_columns.address).where(_OWN, IsAmong(_columns.key, bindparam("keys")))
_SHARED_KEYS = (
    select(_columns.key)
    .where(_OWN, _columns.key > bindparam("after"))
    .group_by(_columns.key)
    .having(func.count() > 1)
    .order_by(_columns.key)
    .limit(_KEYS_AT_ONCE)
)


class StoredIds(Blocks):
    """A block has `width` addresses, then their ids with a NUL between each two."""

    table = id_blocks
    copies = 8  # each id becomes an object

    def __init__(
        self, connection: Connection, monitor: Monitor, budget: Budget | None = None
    ) -> None:
        super().__init__(connection, monitor, usual_item_bytes=48, budget=budget)

    def at(self, addresses: Ints) -> Array:
        """None for a prediction that came without an id."""
        ids = np.full(len(addresses), None)
        for index, found in self.find(addresses):
            ids[index] = found["id"]
        return ids

    def look_up(self, ids: Sequence[str]) -> tuple[Ints, Ints]:
        """For each prediction that has one of these distinct ids: its id's place, its address."""
        addresses = self._with_keys(np.sort(_keys(ids)).tolist())
        if not len(addresses):
            return np.empty(0, np.intp), addresses
        known = {id: place for place, id in enumerate(ids)}
        places = np.array([known.get(id, -1) for id in self.at(addresses).tolist()], np.intp)
        return places[places >= 0], addresses[places >= 0]

    def shared(self) -> Iterator[Ints]:
        """Addresses, a part at a time. Where several have one id, they are all in one part."""
        after = -1
        while rows := fetch(self.connection, _SHARED_KEYS, monitor=self.monitor.id, after=after):
            yield self._with_keys([key for (key,) in rows])
            (after,) = rows[-1]

    def add(self, ids: Sequence[str], addresses: Ints) -> None:
        items = np.empty(len(ids), _ITEM)
        items["address"] = addresses
        items["id"] = ids
        self.change(items)
        insert(self.connection, id_index, self._entries(ids, addresses))

    def drop(self, addresses: Ints) -> None:
        for _, found in self.find(addresses):
            remove(self.connection, id_index, self._entries(found["id"].tolist(), found["address"]))
        self.change(dropped=addresses)

    def _with_keys(self, keys: list[int]) -> Ints:
        rows = fetch(self.connection, _ADDRESSES, monitor=self.monitor.id, keys=as_array(keys))
        return np.array([address for (address,) in rows], np.int64)

    def _entries(self, ids: Sequence[str], addresses: Ints) -> list[tuple[int, int, int]]:
        """In the index's own order, which visits each of its pages once."""
        keys = _keys(ids)
        order = keys.argsort()
        return list(zip(repeat(self.monitor.id), keys[order].tolist(), addresses[order].tolist()))

    def _unpack(self, blocks: Sequence[Packed]) -> Array:
        addresses = np.frombuffer(b"".join(each[: 8 * n] for n, each in blocks), "<i8")
        items = np.empty(len(addresses), _ITEM)
        if blocks:
            items["address"] = addresses
            items["id"] = b"\0".join(each[8 * n :] for n, each in blocks).decode().split("\0")
        return items

    def _pack(self, items: Array, cuts: list[int]) -> Iterator[tuple[Any, ...]]:
        ids = items["id"].tolist()
        addresses = items["address"]
        for start, end in pairwise(cuts):
            yield end - start, addresses[start:end].tobytes() + "\0".join(ids[start:end]).encode()


def _keys(ids: Sequence[str]) -> Ints:
    """Ids that differ only at their ends, as counted ones do, get keys that lie together."""
    encoded = list(map(str.encode, ids))
    of_stems = np.fromiter(map(crc32, map(_STEM, encoded)), np.int64, len(ids))
    of_wholes = np.fromiter(map(crc32, encoded), np.int64, len(ids))
    return of_stems << 14 | of_wholes & 0x3FFF
