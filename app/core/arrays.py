"""Array types, and the few numpy idioms that the whole core shares."""

import math
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The names are for readers: numpy's stubs lose track of a dtype after most operations.
Array = NDArray[Any]
Floats = NDArray[Any]  # float64, or long double on a second attempt (see `Metric.compute`)
Ints = NDArray[np.intp]
Bools = NDArray[Any]

IN_CACHE = 1 << 14  # values that stay in the cache


def count_codes(codes: Array, size: int) -> Ints:
    """The rows that have each code. numpy widens narrow codes first, so it gets a part at once."""
    step = max(IN_CACHE, 4 * size)
    if len(codes) <= step or codes.dtype == np.intp:
        return np.bincount(codes, minlength=size)
    counts = np.zeros(size, np.intp)
    for start in range(0, len(codes), step):
        counts += np.bincount(codes[start : start + step], minlength=size)
    return counts


def tally(slots: Array, weight: Floats | None, size: int) -> Floats:
    """The weight, or else the number of rows, that falls in each of `size` slots."""
    if weight is None:
        return count_codes(slots, size).astype(np.float64)
    totals = np.zeros(size, weight.dtype)
    np.add.at(totals, slots, weight)  # unlike bincount, this reports an overflow
    return totals


def factorize(values: Array) -> tuple[Array, Ints]:
    """The distinct values in order, and the place of each value among them."""
    if values.dtype == bool:
        distinct, codes = factorize(values.astype(np.intp))
        return distinct.astype(bool), codes
    if values.dtype.kind == "i":
        values = values.astype(np.intp, copy=False)
        low = int(values.min())
        high = int(values.max())
        if high - low <= 4 * len(values):
            offsets = values - low if low else values
            if high - low <= 1:
                return np.arange(high - low + 1) + low, offsets
            present = np.zeros(high - low + 1, bool)
            present[offsets] = True
            distinct = np.flatnonzero(present)
            gapless = len(distinct) == len(present)
            return distinct + low, offsets if gapless else (present.cumsum() - 1)[offsets]
    return np.unique(values, return_inverse=True)


def sorted_set(values: Ints) -> Ints:
    """As `np.unique`, which takes several times as long to hash a few hundred values."""
    ordered = np.sort(values)
    return np.concatenate((ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]))


def combine(columns: list[Array]) -> tuple[Ints, Ints]:
    """Number the distinct combinations of coded columns, in order.

    Returns one row that shows each combination, and each row's combination.
    """
    distinct, codes = factorize(columns[0])
    for column in columns[1:]:
        distinct, codes = factorize(codes * (int(column.max()) + 1) + column)
    examples = np.empty(len(distinct), np.intp)
    examples[codes] = np.arange(len(codes))
    return examples, codes


def stable_order(codes: Array) -> Ints:
    """The rows in order of their codes. Narrow integers get numpy's radix sort."""
    return np.argsort(codes.astype(np.min_scalar_type(int(codes.max()))), kind="stable")


def row_sums(matrix: Array) -> Floats:
    """Several times faster than `sum(axis=1)` when the rows are short."""
    sums: Floats = matrix @ np.ones(matrix.shape[1])
    return sums


def any_in_row(cells: Bools) -> Bools:
    """Whether anything in each row is true, for a column or a matrix."""
    return cells.ravel() if cells.size == len(cells) else row_sums(cells) > 0


def mean_of_defined(parts: Floats, weight: Array | float = 1.0) -> Floats:
    """The weighted mean along the last axis, leaving out NaN."""
    is_null = np.isnan(parts)
    if np.count_nonzero(is_null) or np.ndim(weight) == 0:
        weight = ~is_null * weight
        parts = np.where(is_null, 0, parts)
    mean: Floats = np.add.reduce(parts * weight, axis=-1) / np.add.reduce(weight, axis=-1)
    return mean


def exact_dot(left: Floats, right: Floats) -> float:
    """A dot product with a single rounding, for sums whose terms cancel."""
    products = ((a * b).tolist() for a in _halves(left) for b in _halves(right))
    return math.fsum(chain.from_iterable(products))


def _halves(values: Floats) -> list[Floats]:
    """Veltkamp's split into 26-bit parts, whose products are exact."""
    spread = values * (2.0**27 + 1)
    high = spread - (spread - values)
    return [half for half in (high, values - high) if half.any()]


def unit_scale(values: Floats) -> int:
    """The power of two that brings the largest magnitude just below 1."""
    return -int(np.frexp(max(values.max(), -values.min()))[1])
