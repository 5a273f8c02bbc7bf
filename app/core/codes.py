"""Labels and keys as codes of one or two bytes, where there are few enough of them.

Arithmetic on a narrow code wraps round silently. Index with it, compare it or count it, and
`widened` it for anything else.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.core.arrays import Array, Ints, factorize

Codes = NDArray[np.signedinteger[Any]]

_MOST_IN_A_BYTE = np.iinfo(np.int8).max
_MOST_IN_TWO = np.iinfo(np.int16).max


def code_type(n_codes: int) -> np.dtype[Any]:
    """The narrowest that holds each code, and the one after the last."""
    if n_codes <= _MOST_IN_A_BYTE:
        return np.dtype(np.int8)
    return np.dtype(np.int16 if n_codes <= _MOST_IN_TWO else np.intp)


def widened(codes: Codes) -> Ints:
    return codes.astype(np.intp, copy=False)


def paired(first: Codes, n_first: int, second: Codes, n_second: int) -> Codes:
    """Each row's cell in the table of two columns."""
    cells = np.multiply(first, n_second, dtype=code_type(n_first * n_second))
    cells += second
    return cells


def encode(values: Array) -> tuple[Array, Codes]:
    """As `factorize`, with narrow codes. Integers that lie close together are never widened."""
    if values.dtype == bool:
        distinct, codes = encode(values.astype(np.int8))
        return distinct.astype(bool), codes
    if values.dtype.kind in "iu" and np.can_cast(values.dtype, np.int64):
        low = int(values.min())
        span = int(values.max()) - low + 1
        if span <= _MOST_IN_TWO:
            places, codes = _without_unused(_offsets(values, low, span), span)
            return places + low, codes
        values = values.astype(np.int64, copy=False)
    distinct, places = factorize(values)
    return distinct, places.astype(code_type(len(distinct)), copy=False)


def _offsets(values: Array, low: int, span: int) -> Codes:
    narrow = code_type(span)
    if not low:
        return values.astype(narrow, copy=False)
    offsets = np.empty(len(values), narrow)
    return np.subtract(values, low, out=offsets, dtype=np.int64, casting="unsafe")


def _without_unused(offsets: Codes, span: int) -> tuple[Ints, Codes]:
    """The first offset and the last are used. Most often the first rows show all the others."""
    if span <= 2:
        return np.arange(span), offsets
    is_used = np.zeros(span, bool)
    for part in offsets[: 16 * span], offsets[16 * span :]:
        is_used[part] = True
        if is_used.all():
            return np.arange(span), offsets
    used = np.flatnonzero(is_used)
    return used, (is_used.cumsum() - 1).astype(code_type(len(used)))[offsets]
