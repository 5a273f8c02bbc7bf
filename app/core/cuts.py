"""Numbers cut into ranges at their quantiles. A range holds its lower end, and not its upper."""

from decimal import ROUND_FLOOR, Context, Decimal

import numpy as np

from app.core.arrays import Array, Floats, Ints

_DIGITS = [Context(prec=digits, rounding=ROUND_FLOOR) for digits in range(1, 17)]
_FLOAT32_STEP = 2.0**-23
_GRID = 1 << 13  # cells


def even_shares(n_ranges: int) -> Floats:
    return np.arange(1, n_ranges) / n_ranges


def quantile_cuts(
    values: Floats, shares: Floats, weight: Floats | None = None, slack: float = 0
) -> Floats:
    """Rising cuts, each with about one of the `shares` of the finite values below it.

    Equal values stay together, so there may be fewer cuts than shares, and no range is empty.
    A cut is the shortest decimal that does its job. `slack` is the share of the values that it
    may pass over to be shorter still.
    """
    ordered, below = _steps(values, weight)
    if len(ordered) < 2:
        return np.empty(0)
    after = np.searchsorted(below, shares).clip(0, len(below) - 1)
    before = np.maximum(after - 1, 0)
    nearest = np.unique(np.where(shares - below[before] < below[after] - shares, before, after))
    lows = ordered[np.searchsorted(below, below[nearest] - slack)]
    highs = ordered[np.searchsorted(below, below[nearest] + slack, "right")]
    cuts = np.unique(list(map(_shortest, lows.tolist(), highs.tolist())))
    distinct: Floats = cuts[np.unique(np.searchsorted(ordered, cuts), return_index=True)[1]]
    return distinct


def range_codes(values: Floats, cuts: Floats) -> Ints:
    """Each value's range, from 0 to `len(cuts)`. A missing value gets the number after those."""
    return np.searchsorted(np.append(cuts, np.nan), values, "right")


def count_below(cuts: Floats, values: Floats) -> Ints:
    """As `cuts.searchsorted`, for finite values. Only those in a cut's cell of a grid need it."""
    span = float(cuts[-1]) - float(cuts[0]) if len(cuts) else 0
    if len(values) < _GRID or not 1e-300 < span < np.inf:
        return cuts.searchsorted(values)

    def cells(numbers: Floats) -> Ints:
        offsets = numbers.clip(cuts[0], cuts[-1])
        offsets -= cuts[0]
        offsets *= _GRID / span
        return offsets.astype(np.intp)

    n_cuts = np.bincount(cells(cuts))
    counts: Ints = np.where(n_cuts, -1, n_cuts.cumsum()).take(cells(values))
    near = np.flatnonzero(counts < 0)
    counts[near] = cuts.searchsorted(values[near])
    return counts


def number_text(number: float) -> str:
    """The shortest text that reads back as the number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def _steps(values: Floats, weight: Floats | None) -> tuple[Floats, Floats]:
    """The distinct finite values in order, and the share that lies below each but the first."""
    finite = np.isfinite(values)
    running: Array
    if weight is None:
        ordered = np.sort(values[finite])
        running = np.arange(1, len(ordered) + 1)
    else:
        order = np.argsort(values[finite])
        ordered = values[finite][order]
        running = (weight[finite][order] / weight.max()).cumsum()
    if not len(ordered):
        return ordered, ordered
    ends = np.flatnonzero(ordered[1:] != ordered[:-1])
    return np.append(ordered[ends], ordered[-1]), running[ends] / running[-1]


def _shortest(above: float, at_most: float) -> float:
    """It keeps clear of `above`, which may be a float32 that its owner reads as that decimal."""
    if above < 0 <= at_most:
        return 0.0
    floor = above + abs(above) * _FLOAT32_STEP
    exact = Decimal(repr(at_most))
    rounded = (float(digits.plus(exact)) for digits in _DIGITS)
    return next((each for each in rounded if each > floor), at_most)
