"""A long JSON array with few distinct items, coded without a Python object for each row."""

import numpy as np
from pydantic_core import from_json

from app.core.columns import Coded

_SHORTEST = 1 << 15  # bytes, below which a list is as quick and spares importing pyarrow
_SAMPLE = 1 << 12


def code_items(text: memoryview) -> Coded | None:
    """`text` runs from the first item to the closing bracket. None if this way does not suit.

    The text between commas is hashed as it stands, and only the distinct pieces are parsed. A
    comma inside a string makes pieces that do not parse as one item each.
    """
    if len(text) < _SHORTEST or not _repeats(text):
        return None
    import pyarrow as pa

    commas = np.flatnonzero(np.frombuffer(text, np.uint8) == ord(","))
    cuts = np.concatenate(([0], commas + 1, [len(text)]))
    buffers = [None, pa.py_buffer(cuts), pa.py_buffer(text)]
    coded = pa.Array.from_buffers(pa.large_binary(), len(cuts) - 1, buffers).dictionary_encode()
    try:
        values = [from_json(piece[:-1]) for piece in coded.dictionary.to_pylist()]
        merged = Coded.of(values)  # the same item may stand with other spaces around it
    except (ValueError, TypeError):
        return None
    if bool in map(type, values) and not {int, float}.isdisjoint(map(type, values)):
        return None  # true would merge with 1, which is right only for labels
    codes = np.frombuffer(coded.indices.buffers()[1], np.int32, len(coded))
    return Coded(merged.codes.take(codes), merged.values)


def _repeats(text: memoryview) -> bool:
    pieces = bytes(text[:_SAMPLE]).split(b",")
    return text[0] != ord("[") and len(set(pieces)) < 0.9 * len(pieces)
