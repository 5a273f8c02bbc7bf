"""An Arrow column as a numpy array or as codes, copied only where it has to be.

pyarrow's own conversions import pandas wherever it is installed, so buffers are read directly.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
from pyarrow import types

from app.core.arrays import Array, Bools
from app.core.budget import Budget
from app.core.codes import code_type
from app.core.columns import Coded, Lists
from app.core.resources import PARSED, SCRATCH
from app.core.spans import Spans
from app.core.texts import Texts
from app.decoding.arrow import hashing
from app.decoding.arrow.id_columns import texts
from app.decoding.table import RawColumn
from app.prepare.conversion import to_codes

_TEXT = (types.is_string, types.is_large_string, types.is_string_view)
_LISTS = (types.is_list, types.is_large_list, types.is_fixed_size_list)
_BYTES = (types.is_binary, types.is_large_binary, types.is_binary_view)
_IDS = (*_TEXT, types.is_integer)
_OF_NAMES = ("labels", "keys", "ids", "items")
_OF_CLASSES = ("labels", "groups")
_DENSE = 1  # the `type` of a Spark ML vector
_AS_TEXT = 48  # bytes for a number or a time
_LETTERS = list(map(chr, range(256)))
_CELLS = (types.is_primitive, types.is_decimal)
_UNKNOWN_TO_JSON = (types.is_temporal, types.is_decimal)
_NUMBERS = {pa.from_numpy_dtype(code).id: np.dtype(code) for code in "bBhHiIqQefd"}


def convert(column: pa.ChunkedArray, kind: str, budget: Budget) -> RawColumn:
    """Raises an `ArrowException` for a type that holds no numbers, labels or times."""
    type_ = column.type
    if column.null_count:
        budget.reserve(SCRATCH, 10 * len(column))
    if kind == "item_lists" and _is(type_, _LISTS):
        return _lists(column, "items", budget)
    if kind in _OF_NAMES and _is(type_, _LISTS) and _holds_text(type_.value_type):
        return _lists(column, "keys", budget)
    if kind == "items" and _is(type_.value_type if types.is_dictionary(type_) else type_, _IDS):
        return texts(column, budget)
    return _by_type(column, kind, budget)


def _by_type(column: pa.ChunkedArray, kind: str, budget: Budget) -> RawColumn:
    type_ = column.type
    if kind in ("groups", "keys", "ids") and types.is_float32(type_):  # 0.1, and not 0.10000000149
        budget.reserve(PARSED, _AS_TEXT * len(column))
        return coded(column.cast(pa.string()), budget)
    if type_.id in _NUMBERS and not column.null_count and len(column):
        return _without_nulls(column, kind, budget)
    budget.reserve(PARSED, _copied_bytes(column))
    if types.is_floating(type_) or (types.is_integer(type_) and kind == "numbers"):
        return numbers(column)
    if types.is_boolean(type_) and not column.null_count:
        return _values(column.cast(pa.uint8())).view(bool)
    if types.is_integer(type_) or types.is_boolean(type_) or _is(type_, _TEXT):
        return coded(column, budget)
    if types.is_dictionary(type_) and _is(type_.value_type, _TEXT + _BYTES + _CELLS):
        return _from_dictionary(column, kind, budget)
    if _is(type_, _LISTS) and _is(type_.value_type, _CELLS):
        return _matrix(column, budget)
    if kind == "numbers" and _holds_objects(type_):
        return _objects(column, budget)
    if types.is_timestamp(type_) and type_.tz and kind == "times":
        times = _values(column, np.dtype(f"datetime64[{type_.unit}]"))
        return np.where(_nulls(column), np.datetime64("NaT", type_.unit), times)
    budget.reserve(PARSED, _AS_TEXT * len(column) + column.nbytes)
    return convert(_simplified(column, kind), kind, budget)


def _without_nulls(column: pa.ChunkedArray, kind: str, budget: Budget) -> Array:
    """One chunk is read where it lies. Labels mostly fit a byte, which speeds each later pass."""
    parts = [_view(chunk) for chunk in column.chunks if len(chunk)]
    if kind in _OF_CLASSES and all(map(_fits_a_byte, parts)):
        budget.reserve(PARSED, len(column))
        return np.concatenate(parts, dtype=np.int8, casting="unsafe")
    if len(parts) == 1:
        return parts[0]
    budget.reserve(PARSED, column.nbytes)
    return np.concatenate(parts)


def _fits_a_byte(values: Array) -> bool:
    return values.dtype.kind != "f" and 0 <= np.bitwise_or.reduce(values) < 2**7


def _copied_bytes(column: pa.ChunkedArray) -> int:
    """Types of no fixed width reserve their own."""
    if not types.is_primitive(column.type):
        return 0
    is_bits = types.is_boolean(column.type) and not column.null_count
    return (2 if is_bits else 8) * len(column)


def numbers(column: pa.ChunkedArray) -> Array:
    values = _values(column)
    return np.where(_nulls(column), np.nan, values) if column.null_count else values


def coded(column: pa.ChunkedArray, budget: Budget) -> Coded:
    if not len(column):
        return Coded(np.empty(0, np.intp), [])
    if types.is_string_view(column.type):
        budget.reserve(PARSED, 8 * len(column))
        column = column.cast(pa.large_string())
    if (letters := single_letters(column)) is not None:
        budget.reserve(PARSED, len(column))
        budget.reserve(SCRATCH, 2 * len(column))
        return Coded.compact(letters, _LETTERS)
    codes, distinct = hashing.encode(hashing.slices(column), budget)
    return Coded(codes, distinct.to_pylist())


def viewed_bytes(array: pa.Array) -> int:
    """Views of text may overlap, and so stand for far more bytes than were sent."""
    array = getattr(array, "storage", array)
    array = getattr(array, "dictionary", array)
    if not len(array) or not _is(array.type, (types.is_string_view, types.is_binary_view)):
        return 0
    views = np.frombuffer(array.buffers()[1], np.uint32, 4 * len(array), 16 * array.offset)
    return int(views[::4].sum(dtype=np.uint64))


def single_letters(column: pa.ChunkedArray) -> Array | None:
    """Text of one byte a row, as labels from 0 to 9 are, needs no hashing."""
    if column.type != pa.string() or column.null_count or not len(column):
        return None
    parts = []
    for chunk in filter(len, column.chunks):
        text = filled_text(chunk)
        if text is None or len(text) != len(chunk):
            return None
        parts.append(text)
    return np.concatenate(parts)


def filled_text(chunk: pa.StringArray) -> Array | None:
    """The bytes of all its rows, if none of them is empty."""
    _, offsets, text = chunk.buffers()
    ends = np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset)
    if not (ends[1:] > ends[:-1]).all():
        return None
    return np.frombuffer(text, np.uint8, ends[-1] - ends[0], ends[0])


def _is(type_: pa.DataType, kinds: Iterable[Callable[[pa.DataType], bool]]) -> bool:
    return any(is_kind(type_) for is_kind in kinds)


def _simplified(column: pa.ChunkedArray, kind: str) -> pa.ChunkedArray:
    type_ = column.type
    if isinstance(type_, pa.UuidType):
        spelt = [each and str(each) for each in column.to_pylist()]
        return pa.chunked_array([spelt], pa.string())
    if isinstance(type_, pa.BaseExtensionType):
        return pa.chunked_array([chunk.storage for chunk in column.chunks], type_.storage_type)
    if types.is_timestamp(type_) and type_.tz:
        column = column.cast(pa.timestamp(type_.unit, "UTC"))
    if types.is_nested(type_) or types.is_dictionary(type_) or types.is_duration(type_):
        raise pa.ArrowNotImplementedError(str(type_))
    text = column.cast(pa.large_string())
    # Through text, a decimal becomes the nearest float, as it does in JSON.
    return text.cast(pa.float64()) if types.is_decimal(type_) and kind == "numbers" else text


def _from_dictionary(chunks: pa.ChunkedArray, kind: str, budget: Budget) -> RawColumn:
    for dictionary in _changes(chunk.dictionary for chunk in budget.paced(chunks.chunks)):
        budget.reserve(PARSED, 160 * len(dictionary) + 3 * dictionary.nbytes)
    budget.reserve(SCRATCH, (chunks.type.index_type.byte_width + 3) * len(chunks))
    column = chunks.combine_chunks()
    if _is(column.type.value_type, _CELLS):
        budget.reserve(PARSED, max(column.type.value_type.bit_width // 8, 1) * len(column))
        return convert(pa.chunked_array([column.dictionary_decode()]), kind, budget)
    narrow = code_type(len(column.dictionary))
    budget.reserve(PARSED, 2 * narrow.itemsize * len(column))
    codes = _view(column.indices).astype(narrow)
    if column.null_count:
        codes[_nulls(pa.chunked_array([column.indices]))] = len(column.dictionary)
    return Coded.compact(codes, [*column.dictionary.cast(pa.large_string()).to_pylist(), None])


def _changes(dictionaries: Iterable[pa.Array]) -> Iterator[pa.Array]:
    """The batches of a file mostly share one dictionary."""
    last = None
    for dictionary in dictionaries:
        if last is None or not dictionary.equals(last):
            yield dictionary
        last = dictionary


def _matrix(column: pa.ChunkedArray, budget: Budget) -> RawColumn:
    """Irregular rows go as lists, for the schema to say what is wrong with them."""
    budget.reserve(PARSED, column.nbytes)
    budget.reserve(SCRATCH, 4 * len(column))
    rows = column.combine_chunks()
    if not rows.null_count and np.ptp(_view(rows.value_lengths())) == 0 and len(rows[0]):
        cells = convert(pa.chunked_array([rows.flatten()]), "numbers", budget)
        if isinstance(cells, np.ndarray) and cells.ndim == 1:
            return cells.reshape(len(rows), -1)
    n_cells = len(rows.flatten())
    budget.reserve(PARSED, 120 * len(rows) + 48 * n_cells)
    if _is(rows.type.value_type, _UNKNOWN_TO_JSON):
        budget.reserve(PARSED, 2 * _AS_TEXT * n_cells)
        rows = rows.cast(pa.large_list(pa.large_string()))
    listed: RawColumn = rows.to_pylist()
    return listed


def _lists(column: pa.ChunkedArray, kind: str, budget: Budget) -> RawColumn:
    """`kind` is that of the items."""
    budget.reserve(PARSED, 24 * len(column) + column.nbytes)
    lengths = pa.chunked_array([chunk.value_lengths() for chunk in column.chunks])
    spans = Spans.of_sizes(np.nan_to_num(numbers(lengths)).astype(np.intp))
    gaps = _nulls(column) if column.null_count else None
    if not spans.n_items:
        return Lists(spans, Coded.of([]), gaps)
    items = convert(pa.chunked_array([chunk.flatten() for chunk in column.chunks]), kind, budget)
    return (
        Lists(spans, items, gaps)
        if isinstance(items, Texts)
        else Lists(spans, to_codes(items), gaps)
    )


def _holds_text(type_: pa.DataType) -> bool:
    """Lists that are all empty have items of no type."""
    items = type_.value_type if types.is_dictionary(type_) else type_
    return _is(items, (*_TEXT, types.is_null))


def _holds_objects(type_: pa.DataType) -> bool:
    item = type_.value_type if _is(type_, _LISTS) else type_
    return bool(types.is_struct(item) or types.is_map(type_))


def _objects(column: pa.ChunkedArray, budget: Budget) -> RawColumn:
    """For `packed_cells` to read, except dense Spark ML vectors, which are a matrix already."""
    is_vector = types.is_struct(column.type) and {"type", "values"} <= set(column.type.names)
    if is_vector:
        parts = dict(zip(column.type.names, column.flatten(), strict=True))
        if types.is_integer(parts["type"].type) and (numbers(parts["type"]) == _DENSE).all():
            return convert(parts["values"], "numbers", budget)
    budget.reserve(PARSED, 300 * len(column) + 16 * column.nbytes)
    objects: RawColumn = column.to_pylist(maps_as_pydicts="strict")
    return objects


def _nulls(column: pa.ChunkedArray) -> Bools:
    return _values(column.is_null().cast(pa.uint8())).view(bool)


def _values(column: pa.ChunkedArray, dtype: np.dtype | None = None) -> Array:
    parts = [_view(chunk, dtype) for chunk in column.chunks if len(chunk)]
    return parts[0] if len(parts) == 1 else np.concatenate(parts or [np.empty(0)])


def _view(array: pa.Array, dtype: np.dtype | None = None) -> Array:
    dtype = dtype or _NUMBERS[array.type.id]
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)
