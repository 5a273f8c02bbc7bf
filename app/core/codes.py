"""Labels and keys as codes of one or two bytes, where there are few enough of them.

Arithmetic on a narrow code wraps round silently. Index with it, compare it or count it, and
`widened` it for anything else.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.core.arrays import IN_CACHE, Array, Ints, count_codes, factorize

Codes = NDArray[np.signedinteger[Any]]

_MOST_IN_A_BYTE = 2**7 - 1
_MOST_IN_TWO = 2**15 - 1
_FEW = 500  # values, which are as quick to sort
_BYTE = np.dtype(np.int8)
_TWO_BYTES = np.dtype(np.int16)
_WIDE = np.dtype(np.intp)


def code_type(n_codes: int) -> np.dtype[Any]:
    """The narrowest that holds each code, and the one after the last."""
    if n_codes <= _MOST_IN_A_BYTE:
        return _BYTE
    return _TWO_BYTES if n_codes <= _MOST_IN_TWO else _WIDE


def widened(codes: Codes) -> Ints:
    return codes.astype(np.intp, copy=False)


def looked_up(table: Array, codes: Codes) -> Array:
    """`table[codes]`. A part at a time is quicker, since numpy widens the codes first."""
    if len(codes) <= IN_CACHE:
        return table.take(codes)
    found = np.empty(len(codes), table.dtype)
    for start in range(0, len(codes), IN_CACHE):
        part = slice(start, start + IN_CACHE)
        found[part] = table.take(codes[part])
    return found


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
    if values.dtype.kind == "i" or (values.dtype.kind == "u" and values.itemsize < 8):
        low = int(values.min())
        span = int(values.max()) - low + 1
        if span <= _MOST_IN_TWO:
            places, codes = _without_unused(_offsets(values, low, span), span)
            return places + low if low else places, codes
        values = values.astype(np.int64, copy=False)
    elif (integers := small_integers(values)) is not None:
        distinct, codes = encode(integers)
        return np.where(distinct > np.fmax.reduce(values), np.nan, distinct), codes
    distinct, places = factorize(values)
    return distinct, places.astype(code_type(len(distinct)), copy=False)


def small_integers(values: Array) -> Array | None:
    """Integers with a gap among them come as floats. A gap becomes the one after the greatest."""
    if values.dtype != np.float64 or len(values) <= _FEW:
        return None
    last = np.fmax.reduce(values) + 1
    if not -_MOST_IN_TWO // 2 < np.fmin.reduce(values) <= last < _MOST_IN_TWO // 2:
        return None
    integers = np.fmin(values, last, out=np.empty(len(values), _TWO_BYTES), casting="unsafe")
    return integers if ((integers == values) | np.isnan(values)).all() else None


def _offsets(values: Array, low: int, span: int) -> Codes:
    narrow = code_type(span)
    if not low:
        return values.astype(narrow, copy=False)
    offsets = values.astype(narrow)
    offsets -= np.int64(low).astype(narrow)  # both may wrap round, and their difference is right
    return offsets


def _without_unused(offsets: Codes, span: int) -> tuple[Ints, Codes]:
    """The first offset and the last are used. Most often the first rows show all the others."""
    if span <= 2:
        return np.arange(span), offsets
    n_first = 16 * span
    counts = np.bincount(offsets[:n_first], minlength=span)
    counts[0] = counts[-1] = 1
    (used,) = counts.nonzero()
    if len(used) < span and n_first < len(offsets):
        (used,) = count_codes(offsets, span).nonzero()
    if len(used) == span:
        return used, offsets
    places = np.zeros(span, code_type(len(used)))
    places[used] = np.arange(len(used))
    return used, looked_up(places, offsets)
