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
_ABSENT = b"null"  # each piece begins with it, as its value 0
_MOST_KEYS_SEARCHED = 32  # where records differ, each key takes a pass over all the values
_BYTES_FOR_A_VALUE = 100  # of positions in a piece


class _Values(NamedTuple):
    lead_sizes: Ints  # of each value, up to its colon
    numbers: Ints  # keys by rows: which of the piece's values stands there


class RegularRecords:
    """Raises ValueError for anything else, which the general reader then takes or explains."""

    def __init__(self, sample: bytes, between: bytes, budget: Budget) -> None:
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
            for name, items in zip(self.names, columns, strict=True):
                if name in texts:
                    self._budget.reserve(PARSED, len(items) * 9 // 8)
                    texts[name] += items
                else:
                    self._check_unread(items, n_rows)
        return {name: self._column(texts.pop(name)) for name in list(texts)}

    def _gathered(self, piece: memoryview) -> tuple[int, list[memoryview]]:
        """The number of records, and each key's values with a comma after each."""
        self._budget.reserve(SCRATCH, 4 * len(piece))
        padding = bytes(max(map(len, self._first_leads + self._later_leads)))
        text = np.frombuffer(bytearray().join([_ABSENT, self._between, piece, padding]), np.uint8)
        colons = np.flatnonzero(text == ord(":"))
        self._budget.reserve(SCRATCH, 4 * len(piece) + _BYTES_FOR_A_VALUE * len(colons))
        starts = colons[text[colons - 1] == ord('"')] + (1 + len(self._space))
        values = self._in_order(text, starts) or self._searched(text, starts)

        bounds = np.zeros((len(starts) + 1, 2), np.int64)  # of each value and the byte after it
        bounds[1:, 0] = starts
        bounds[:-1, 1] = starts - values.lead_sizes + 1
        bounds[-1, 1] = len(text) - len(padding) + 1
        edges = bounds.ravel()
        if edges[1] != len(_ABSENT) + 1 or (edges[1:] <= edges[:-1]).any():
            raise ValueError("something stands where no value belongs")
        text[bounds[:, 1] - 1] = ord(",")
        return values.numbers.shape[1], _taken(text, edges, 2 * values.numbers)

    def _in_order(self, text: Array, starts: Ints) -> _Values | None:
        """The usual case: each record has every key, in the same order."""
        leads = [self._first_leads[0], *self._later_leads[1:]]
        n_rows, n_left = divmod(len(starts), len(leads))
        if n_left or not n_rows:
            return None
        for number, lead in enumerate(leads):
            if _before(text, starts[number :: len(leads)], len(lead)).tobytes() != lead * n_rows:
                return None
        numbers = np.arange(1, len(starts) + 1).reshape(n_rows, -1).T
        return _Values(np.tile(list(map(len, leads)), n_rows), numbers)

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
        numbers = np.zeros(n_cells, np.intp).reshape(len(self.names), -1)
        numbers[keys, rows] = np.arange(1, len(starts) + 1)
        if np.count_nonzero(numbers) < len(starts):
            raise ValueError("a record has a key twice")
        return _Values(np.array(list(map(len, leads)))[which], numbers)

    def _column(self, items: bytearray) -> RawColumn:
        items[-1] = ord("]")
        column: RawColumn = read_items(items, self._budget)
        if len(column) != self.n_rows:
            raise ValueError("a key has several values")
        return column

    def _check_unread(self, items: memoryview, n_rows: int) -> None:
        text = b"".join([b"[", items[:-1], b"]"])
        self._budget.reserve(SCRATCH, json_cost(text))
        if len(from_json(text)) != n_rows:
            raise ValueError("a key has several values")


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
