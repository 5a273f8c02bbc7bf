"""A long JSON array with few distinct items, coded without a Python object for each row."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from pydantic_core import from_json

from app.core.budget import Budget
from app.core.codes import looked_up
from app.core.columns import Coded
from app.core.resources import PARSED, SCRATCH
from app.decoding.costs import json_cost

if TYPE_CHECKING:
    import pyarrow as pa

_SHORTEST = 1 << 15  # bytes, below which a list is as quick and spares importing pyarrow
_SAMPLE = 1 << 12
_SLICE = 1 << 20


def code_items(text: memoryview, budget: Budget) -> Coded | None:
    """`text` runs from the first item to the closing bracket. None if this way does not suit.

    The text between commas is hashed as it stands, and only the distinct pieces are parsed. A
    comma inside a string makes pieces that do not parse as one item each.
    """
    if len(text) < _SHORTEST or not _repeats(text):
        return None
    from app.decoding.arrow.hashing import encode

    codes, distinct = encode(_pieces(text, budget), budget)
    pieces = distinct.to_pylist()
    budget.reserve(PARSED, json_cost(b"".join(pieces)))
    try:
        values = [from_json(piece[:-1]) for piece in pieces]
        merged = Coded.of(values)  # the same item may stand with other spaces around it
    except (ValueError, TypeError):
        return None
    if bool in map(type, values) and not {int, float}.isdisjoint(map(type, values)):
        return None  # true would merge with 1, which is right only for labels
    if len(merged.values) == len(values):
        return Coded(codes, values)
    budget.reserve(SCRATCH, codes.nbytes)
    return Coded(looked_up(merged.codes.astype(codes.dtype), codes), merged.values)


def _pieces(text: memoryview, budget: Budget) -> "Iterator[pa.ChunkedArray]":
    """Each item with the comma or the bracket after it, a slice of the text at a time."""
    import pyarrow as pa

    every = np.frombuffer(text, np.uint8)
    done = 0
    for start in budget.paced(range(0, len(text), _SLICE)):
        ends = np.flatnonzero(every[start : start + _SLICE] == ord(",")) + (start + 1)
        if start + _SLICE >= len(text):
            ends = np.append(ends, len(text))
        cuts = np.concatenate(([done], ends))
        buffers = [None, pa.py_buffer(cuts), pa.py_buffer(text)]
        if len(cuts) > 1:
            yield pa.chunked_array(
                [pa.Array.from_buffers(pa.large_binary(), len(cuts) - 1, buffers)]
            )
        done = int(cuts[-1])


def _repeats(text: memoryview) -> bool:
    pieces = bytes(text[:_SAMPLE]).split(b",")
    return text[0] != ord("[") and len(set(pieces)) < 0.9 * len(pieces)
