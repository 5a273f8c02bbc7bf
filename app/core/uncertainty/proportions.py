"""Score intervals for a proportion, and for the difference of two on the same rows."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from app.core.arrays import Bools, Floats
from app.core.uncertainty.bounds import Interval, normal_p_value

_HALVINGS = 64
_MOST_RISK = 1.55  # a bound may err this many times as often as it should: under 4% at 0.95


def wilson(share: Floats, n: Floats, z: float) -> Interval:
    """Wilson's interval, widened where few successes or failures would let a bound err often."""
    exact = clopper_pearson(share, n, _lenient_z(z))

    def lower(p: Floats) -> Floats:
        # The smaller root of Wilson's quadratic, in the form that is exactly 0 at p = 0.
        reach = z * np.sqrt(p * (1 - p) / n + (z / n / 2) ** 2)
        root: Floats = p * p / (p + z * z / (2 * n) + reach)
        return root

    return Interval(np.fmin(lower(share), exact.lower), np.fmax(1 - lower(1 - share), exact.upper))


def clopper_pearson(share: Floats, n: Floats, z: float) -> Interval:
    """The exact bounds, by Paulson's formula for the F distribution.

    A bound errs at most 1.03 times as often as an exact one, and less far out in the tails.
    """

    def lower(p: Floats) -> Floats:
        hits = p * n
        others = n - hits + 1
        a = 1 / (9 * hits)
        b = 1 / (9 * others)
        reach = z * np.sqrt((1 - a) ** 2 * b + (1 - b) ** 2 * a - z * z * a * b)
        cube_root = ((1 - a) ** 2 - z * z * a) / ((1 - a) * (1 - b) + reach)
        odds = np.where((a < 1) & (cube_root > 0), cube_root**3 * hits / others, 0)
        bound: Floats = odds / (1 + odds)
        return bound

    return Interval(lower(share), 1 - lower(1 - share))


def mcnemar(wins: Floats, losses: Floats, n: Floats, z: float) -> Interval:
    """Tango's score interval, which inverts McNemar's test.

    Where few rows differ, the test must also hold with a continuity correction, at the lenient z.
    """
    lead = np.abs(wins - losses)
    error = np.sqrt(np.maximum(wins + losses, 1))
    corrected = normal_p_value(np.maximum(lead - 1, 0) / error) / _MOST_RISK
    p_value = np.maximum(normal_p_value(lead / error), corrected)
    return Interval(_tango_lower(wins, losses, n, z), -_tango_lower(losses, wins, n, z), p_value)


def _tango_lower(wins: Floats, losses: Floats, n: Floats, z: float) -> Floats:
    lenient = _lenient_z(z)

    def is_rejected(gap: Floats) -> Bools:
        b = (2 * n - wins + losses) * gap - wins - losses
        loss_rate = (np.sqrt(b * b + 8 * n * losses * gap * (1 - gap)) - b) / (4 * n)
        error = np.sqrt(n * (2 * loss_rate + gap * (1 - gap)))
        correction = 1 + np.abs(gap)  # counts are coarsest near the ends
        reach = np.maximum(z * error, lenient * error + correction)
        rejected: Bools = wins - losses - n * gap > reach
        return rejected

    return last_rejected(is_rejected, np.full(len(n), -1.0), (wins - losses) / n)


def _lenient_z(z: float) -> float:
    """The z at which a bound errs as often as `_MOST_RISK` allows."""
    normal = NormalDist()
    return -normal.inv_cdf(_MOST_RISK * normal.cdf(-z))


def last_rejected(is_rejected: Callable[[Floats], Bools], low: Floats, high: Floats) -> Floats:
    """A score test's lower bound, by bisection."""
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        rejected = is_rejected(middle)
        low = np.where(rejected, middle, low)
        high = np.where(rejected, high, middle)
    return low
