"""The memory, in bytes, that it takes to parse text and to turn decoded columns into arrays."""

from typing import Any

import numpy as np

from app.core.arrays import Array
from app.core.budget import Budget
from app.core.codes import code_type, small_integers
from app.core.columns import Coded, Numeric
from app.core.resources import PARSED, SCRATCH
from app.decoding.buffers import Buffer, count_byte, is_ascii
from app.decoding.layout import COLUMN_KINDS, NAMED_KINDS, Kind, Layout

_PER_BYTE = 3
_PER_WIDE_BYTE = 18  # one emoji makes a whole string four bytes a character
_PER_MARK = {b",": 40, b'"': 40, b":": 40, b"[": 120, b"{": 200}
_WORST_PER_BYTE = 100
_NOT_WORTH_A_LOOK = 1 << 10  # bytes of text
_FEW_ROWS = 1 << 12  # whose conversion is too small to count
_FEW_LABELS = 64


def json_cost(text: Buffer) -> int:
    """Parsing costs by the value, the string and the container, and each of those has its mark."""
    if len(text) < _NOT_WORTH_A_LOOK:
        return len(text) * _WORST_PER_BYTE
    # Finding that a mark is absent is much quicker than counting it.
    present = (mark for mark in _PER_MARK if text.find(mark) >= 0)
    of_marks = sum(_PER_MARK[mark] * count_byte(text, mark) for mark in present)
    return of_marks + len(text) * (_PER_WIDE_BYTE if is_wide(text) else _PER_BYTE)


def is_wide(text: Buffer) -> bool:
    return not is_ascii(text) or text.find(b"\\") >= 0


def reserve_conversions(fields: dict[str, Any], layout: Layout, budget: Budget) -> None:
    """For what a schema's validators will make of the columns."""
    for field, value in fields.items():
        kind = layout.get(field)
        if kind in COLUMN_KINDS:
            is_named = kind in NAMED_KINDS and isinstance(value, dict)
            for column in value.values() if is_named else [value]:
                reserve_conversion(column, kind, budget)


def reserve_conversion(column: Any, kind: Kind, budget: Budget) -> None:
    kind = "numbers" if kind == "features" else kind  # text among them costs no more
    column = column.array if isinstance(column, Numeric) else column
    if isinstance(column, np.ndarray) and column.size > _FEW_ROWS:
        _reserve_for_array(column, kind, budget)
    elif isinstance(column, Coded) and kind == "numbers":
        budget.reserve(PARSED, 8 * len(column) + 48 * len(column.values))
    elif isinstance(column, Coded) and kind == "items":
        budget.reserve(PARSED, 12 * len(column) + 160 * len(column.values))
    elif isinstance(column, list) and column:
        n_cells = _n_cells(column)
        budget.reserve(PARSED, 8 * n_cells)
        budget.reserve(SCRATCH, (48 if kind == "numbers" else 80) * n_cells)


def _n_cells(rows: list[Any]) -> int:
    if list not in map(type, rows):
        return len(rows)
    sizes = [len(row) for row in rows if type(row) is list]
    n_others = len(rows) - len(sizes)
    # In a matrix, a null stands for a whole row.
    return sum(sizes) + n_others * (sizes[0] if min(sizes) == max(sizes) else 1) + len(rows)


def _reserve_for_array(array: Array, kind: Kind, budget: Budget) -> None:
    if array.dtype == object:
        budget.reserve(PARSED, 8 * array.size)
        budget.reserve(SCRATCH, 64 * (array.size + len(array)))
    elif kind == "numbers" or array.size > len(array):
        budget.reserve(PARSED, 0 if array.dtype == np.float64 else 8 * array.size)
    else:
        _reserve_for_labels(array, budget)


def _reserve_for_labels(array: Array, budget: Budget) -> None:
    if array.dtype.kind == "f":
        budget.reserve(SCRATCH, 5 * array.size)
        if (integers := small_integers(array.ravel())) is not None:
            _reserve_for_labels(integers, budget)
            return
    span = _span(array)
    if span > array.size // 16:  # they are sorted, and every value may become a Python object
        budget.reserve(PARSED, 40 * array.size)
        budget.reserve(SCRATCH, 16 * array.size)
    elif span > 2 or array.dtype != np.int8:  # otherwise they are their own codes
        n_bytes = code_type(span).itemsize * array.size
        budget.reserve(PARSED, n_bytes)
        budget.reserve(SCRATCH, n_bytes)


def _span(array: Array) -> int:
    """No fewer than the integers from the least label to the greatest."""
    if not np.can_cast(array.dtype, np.int64):
        return array.size
    # Labels from 0 up have only low bits, which one quick pass shows.
    bits = int(np.bitwise_or.reduce(array, axis=None))
    return bits + 1 if 0 <= bits < _FEW_LABELS else int(array.max()) - int(array.min()) + 1
