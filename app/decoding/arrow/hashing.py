"""A column's distinct values and its codes, in memory that follows how many are distinct.

A hash table may take 160 bytes for each distinct value, and only hashing tells how many there
are. So slices are hashed one by one, and then their distinct values together.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from app.core.arrays import Array
from app.core.budget import Budget
from app.core.codes import Codes, code_type
from app.core.resources import PARSED, SCRATCH

_ROWS = 1 << 18
_TO_HASH = 100  # bytes for each distinct value, beside its text
_AS_OBJECT = 72  # likewise, once it is in a Python list


def slices(column: pa.ChunkedArray) -> Iterator[pa.ChunkedArray]:
    return (column.slice(start, _ROWS) for start in range(0, len(column), _ROWS))


def encode(parts: Iterable[pa.ChunkedArray], budget: Budget) -> tuple[Codes, pa.Array]:
    """The values in order of appearance, with memory reserved for them as Python objects."""
    encoded = [_hashed(part, budget) for part in parts]
    codes, distinct = encoded[0] if len(encoded) == 1 else _merged(encoded, budget)
    budget.reserve(PARSED, _AS_OBJECT * len(distinct) + 2 * distinct.nbytes)
    return codes, distinct


def _hashed(part: pa.ChunkedArray, budget: Budget) -> tuple[Codes, pa.Array]:
    budget.reserve(SCRATCH, _TO_HASH * len(part) + 2 * part.nbytes)
    chunks = part.dictionary_encode("encode").chunks  # they all share one dictionary
    distinct = chunks[-1].dictionary
    narrow = code_type(len(distinct))
    budget.reserve(PARSED, narrow.itemsize * len(part) + distinct.nbytes)
    codes = [_indices(chunk.indices) for chunk in chunks if len(chunk)]
    return np.concatenate(codes, dtype=narrow, casting="unsafe"), distinct


def _merged(encoded: list[tuple[Codes, pa.Array]], budget: Budget) -> tuple[Codes, pa.Array]:
    places, distinct = _hashed(pa.chunked_array([values for _, values in encoded]), budget)
    n_rows = sum(len(codes) for codes, _ in encoded)
    budget.reserve(PARSED, places.itemsize * n_rows)
    merged = np.empty(n_rows, places.dtype)
    rest = merged
    for codes, values in budget.paced(encoded):
        own = places[: len(values)]
        is_in_order = (own == np.arange(len(own))).all()
        rest[: len(codes)] = codes if is_in_order else own.take(codes)
        rest = rest[len(codes) :]
        places = places[len(values) :]
    return merged, distinct


def _indices(array: pa.Array) -> Array:
    return np.frombuffer(array.buffers()[1], np.int32, len(array), 4 * array.offset)
