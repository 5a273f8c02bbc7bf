"""Regular records, whose values are gathered by key into the text of JSON arrays.

Regular records are flat, have no keys but those of the first few, and are all spaced alike. Each
value then follows a known lead, such as `},{"age":` or `,"plan":`, and ends at the next lead.
"""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic_core import from_json

from app.core.arrays import Array, Ints
from app.core.budget import Budget
from app.core.resources import PARSED, SCRATCH, VALUES
from app.decoding.costs import json_cost
from app.decoding.json.document import read_items
from app.decoding.table import RawColumn

_KEY = re.compile(rb'[{,]\s*+("(?:[^"\\]++|\\.)*+"):( ?)')
_NEXT_KEY = re.compile(rb',\s*+(?="(?:[^"\\]++|\\.)*+":)')
_ABSENT = b"null"  # each piece begins with it, as its part 0
_MOST_KEYS_SEARCHED = 32  # where records differ, each key takes a pass over all the values
_BYTES_FOR_A_VALUE = 100  # of positions in a piece


class _Values(NamedTuple):
    edges: Ints  # of a piece's parts, which are values and leads in turn
    places: Ints  # keys by rows: which part stands there


class RegularRecords:
    """Raises ValueError for anything else, which the general reader then takes or explains."""

    def __init__(self, sample: bytes, between: bytes, budget: Budget, *, as_lines: bool) -> None:
        """`between` is all that stands between a record's last value and the next one's key."""
        found = _KEY.findall(sample)
        keys = list(dict.fromkeys(key for key, _ in found))
        self.names: list[str] = list(map(from_json, keys))
        if not keys or len(set(self.names)) < len(keys):
            raise ValueError("there is no key, or one is spelt in two ways")
        comma = _NEXT_KEY.search(sample)
        self._space: bytes = found[0][1]
        self._between = between
        self._first_leads = [between + key + b":" + self._space for key in keys]
        self._later_leads = [
            (comma[0] if comma else b",") + key + b":" + self._space for key in keys
        ]
        self._padding = bytes(max(map(len, self._first_leads + self._later_leads)))
        self._as_lines = as_lines
        self._check_breaks(self._later_leads[0])
        self._budget = budget
        self.n_rows = 0

    def read(
        self, pieces: Iterable[memoryview], is_wanted: Callable[[str], bool]
    ) -> dict[str, RawColumn]:
        """Each piece runs from a record's first key to the end of a record's last value."""
        texts = {name: bytearray() for name in self.names if is_wanted(name)}
        for piece in pieces:
            n_rows, columns = self._gathered(piece)
            self.n_rows += n_rows
            self._budget.check(VALUES, self.n_rows * len(texts))
            self._budget.reserve(PARSED, sum(len(columns[name]) for name in texts) * 9 // 8)
            for name, items in columns.items():
                if name in texts:
                    texts[name] += items
                else:
                    self._check_unread(items, n_rows)
        return {name: self._column(texts.pop(name)) for name in list(texts)}

    def _gathered(self, piece: memoryview) -> tuple[int, dict[str, memoryview]]:
        """The number of records, and each key's values with a comma after each."""
        self._budget.reserve(SCRATCH, 4 * len(piece))
        padded = bytearray().join([_ABSENT, self._between, piece, self._padding])
        text = np.frombuffer(padded, np.uint8)
        starts = _ends_of_keys(text) + (2 + len(self._space))
        self._budget.reserve(SCRATCH, 4 * len(piece) + _BYTES_FOR_A_VALUE * len(starts))
        edges, places = self._in_order(text, starts) or self._searched(text, starts)
        ends = edges[1::2]
        text[ends] = ord(",")
        ends += 1
        return places.shape[1], dict(zip(self.names, _taken(text, edges, places), strict=True))

    def _in_order(self, text: Array, starts: Ints) -> _Values | None:
        """The usual case: each record has every key, in the same order."""
        leads = [self._first_leads[0], *self._later_leads[1:]]
        n_rows, n_left = divmod(len(starts), len(leads))
        if n_left or not n_rows:
            return None
        edges = self._edges(text, starts, np.tile(list(map(len, leads)), n_rows))
        if edges is None:
            return None
        of_leads = np.arange(1, 2 * len(starts), 2)
        (found,) = _taken(text, edges, of_leads[np.newaxis])
        is_in_order = found.tobytes() == b"".join(leads) * n_rows
        return _Values(edges, of_leads.reshape(n_rows, -1).T + 1) if is_in_order else None

    def _searched(self, text: Array, starts: Ints) -> _Values:
        """R leaves out the key of a missing value."""
        if len(self.names) > _MOST_KEYS_SEARCHED:
            raise ValueError("there are too many keys to search for")
        leads = self._first_leads + self._later_leads
        which = np.full(len(starts), -1)
        for number, lead in enumerate(self._budget.paced(leads)):
            which[_before(text, starts, len(lead)) == lead] = number
        is_later, keys = np.divmod(which, len(self.names))
        if not len(starts) or which.min() < 0 or is_later[0]:
            raise ValueError("a value has an unknown lead")
        rows = (1 - is_later).cumsum() - 1
        n_cells = len(self.names) * (int(rows[-1]) + 1)
        self._budget.reserve(SCRATCH, 4 * len(text) + _BYTES_FOR_A_VALUE * n_cells)
        places = np.zeros(n_cells, np.intp).reshape(len(self.names), -1)
        places[keys, rows] = np.arange(2, 2 * len(starts) + 1, 2)
        edges = self._edges(text, starts, np.array(list(map(len, leads)))[which])
        if edges is None or np.count_nonzero(places) < len(starts):
            raise ValueError("a record has a key twice, or a value where none belongs")
        return _Values(edges, places)

    def _edges(self, text: Array, starts: Ints, lead_sizes: Ints) -> Ints | None:
        """None if such leads would overlap, or leave something before the first."""
        edges = np.zeros(2 * len(starts) + 2, np.int64)
        edges[1:-1:2] = starts - lead_sizes
        edges[2::2] = starts
        edges[-1] = len(text) - len(self._padding)
        return edges if edges[1] == len(_ABSENT) and (edges[1:] >= edges[:-1]).all() else None

    def _column(self, items: bytearray) -> RawColumn:
        self._check_breaks(items)
        items[-1] = ord("]")
        column: RawColumn = read_items(items, self._budget)
        if len(column) != self.n_rows:
            raise ValueError("a key has several values")
        return column

    def _check_unread(self, items: memoryview, n_rows: int) -> None:
        text = b"".join([b"[", items[:-1], b"]"])
        self._check_breaks(text)
        self._budget.reserve(SCRATCH, json_cost(text))
        if len(from_json(text)) != n_rows:
            raise ValueError("a key has several values")

    def _check_breaks(self, text: bytes | bytearray) -> None:
        if self._as_lines and b"\n" in text:
            raise ValueError("a record has several lines")


def _ends_of_keys(text: Array) -> Ints:
    """Where `":` stands. numpy finds few marks slowly, so eight places are packed into a byte."""
    is_end = (text[:-1] == ord('"')) & (text[1:] == ord(":"))
    packed = np.packbits(is_end, bitorder="little")
    marked: Ints = np.flatnonzero(packed != 0)
    bits = packed[marked]
    if (bits & (bits - 1)).any():  # two marks share a byte
        return np.flatnonzero(is_end)
    return 8 * marked + np.bitwise_count(bits - 1)


def _before(text: Array, ends: Ints, size: int) -> Array:
    """The `size` bytes before each place, as strings."""
    windows: Array = np.ndarray(len(text) - size + 1, f"S{size}", text, strides=(1,))
    return windows[np.maximum(ends - size, 0)]


def _taken(text: Array, edges: Ints, places: Ints) -> list[memoryview]:
    """For each row of `places`, those parts of the text joined. Part i begins at `edges[i]`."""
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(text)]
    parts = pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, buffers)
    indices = pa.Array.from_buffers(pa.int64(), places.size, [None, pa.py_buffer(places.ravel())])
    _, offsets, joined = pc.take(parts, indices).buffers()
    cuts = np.frombuffer(offsets, np.int64, places.size + 1)[:: places.shape[1]].tolist()
    return [memoryview(joined)[start:end] for start, end in pairwise(cuts)]
