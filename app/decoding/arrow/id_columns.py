"""Arrow text as `Texts`, with no hashing and no Python object for an id."""

import numpy as np
import pyarrow as pa

from app.core.budget import Budget
from app.core.resources import PARSED
from app.core.texts import Texts

_MOST_GROWTH = 4


def texts(column: pa.ChunkedArray, budget: Budget) -> Texts:
    """For strings, integers, and dictionaries of either. A null becomes an empty text."""
    is_dictionary = pa.types.is_dictionary(column.type)
    is_plain = column.type == pa.string() and not column.null_count
    budget.reserve(PARSED, (24 if is_plain else 36) * len(column) + column.nbytes)
    pieces = []
    sizes = [np.empty(0, np.int32)]
    places = [np.empty(0, np.intp)]  # of each row's text, where chunks have dictionaries
    n_texts = 0
    for chunk in budget.paced(filter(len, column.chunks)):
        piece, own_sizes = _bytes_of(chunk.dictionary if is_dictionary else chunk)
        if is_dictionary:
            places.append(_places(chunk) + n_texts)
            own_sizes = np.append(own_sizes, np.int32(0))
        pieces.append(piece)
        sizes.append(own_sizes)
        n_texts += len(own_sizes)
    every = Texts.end_to_end(pieces, np.concatenate(sizes))
    return every.take(np.concatenate(places)) if is_dictionary else every


def plain_size(reader: "pa.parquet.ParquetReader", leaf: int, budget: Budget) -> int:
    """The most bytes that a Parquet column of ids takes as plain text, which spares hashing it.

    0 where it is better read as a dictionary, as `reader` does: when long texts may be repeated.
    """
    stored = repeated = 0
    for group in budget.paced(range(reader.num_row_groups)):
        chunk = reader.metadata.row_group(group).column(leaf)
        if chunk.physical_type != "BYTE_ARRAY":
            return 0
        stored += chunk.total_uncompressed_size
        if any("DICTIONARY" in encoding for encoding in chunk.encodings):
            longest = _longest_in_dictionary(reader, group, leaf)
            repeated += chunk.num_values * (longest or chunk.total_uncompressed_size)
    return stored + repeated if repeated <= _MOST_GROWTH * stored else 0


def _longest_in_dictionary(reader: "pa.parquet.ParquetReader", group: int, leaf: int) -> int:
    """Reading one row loads its whole dictionary, unless the row is empty. That gives 0."""
    batch = next(reader.iter_batches(1, [group], [leaf], use_threads=False), None)
    column = None if batch is None else batch.column(0)
    dictionary = getattr(getattr(column, "values", column), "dictionary", ())
    return int(_bytes_of(dictionary)[1].max(initial=0))


def _bytes_of(array: pa.Array) -> tuple[memoryview, np.ndarray]:
    if not len(array):
        return memoryview(b""), np.empty(0, np.int32)
    text = array.cast(pa.string())
    if text.null_count:
        text = text.fill_null(_empty_text())
    _, offsets, data = text.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    return memoryview(data or b"")[bounds[0] : bounds[-1]], np.diff(bounds)


def _places(chunk: pa.DictionaryArray) -> np.ndarray:
    """A null gets the place after the dictionary's last."""
    indices = chunk.indices.cast(pa.int64())
    places = np.frombuffer(indices.buffers()[1], np.int64, len(indices), 8 * indices.offset)
    if not chunk.null_count:
        return places
    is_null = np.frombuffer(indices.is_null().cast(pa.uint8()).buffers()[1], bool, len(indices))
    return np.where(is_null, len(chunk.dictionary), places)


def _empty_text() -> pa.Scalar:
    """Made from buffers, as pyarrow imports pandas to convert any Python value."""
    return pa.Array.from_buffers(pa.string(), 1, [None, pa.py_buffer(bytes(8)), pa.py_buffer(b"")])[
        0
    ]
