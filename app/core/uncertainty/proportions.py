"""Score intervals for a proportion, and for the difference of two on the same rows."""

from collections.abc import Callable

import numpy as np

from app.core.arrays import Bools, Floats
from app.core.uncertainty.bounds import Interval, normal_p_value

_HALVINGS = 80


def wilson(share: Floats, n: Floats, z: float) -> Interval:
    def lower(p: Floats) -> Floats:
        # The smaller root of Wilson's quadratic, in the form that is exactly 0 at p = 0.
        reach = z * np.sqrt(p * (1 - p) / n + (z / n / 2) ** 2)
        root: Floats = p * p / (p + z * z / (2 * n) + reach)
        return root

    return Interval(lower(share), 1 - lower(1 - share))


def likelihood_interval(share: Floats, n: Floats, z: float) -> Interval:
    """With a continuity correction, it holds for few trials and far into the tails."""

    def lower(seen: Floats) -> Floats:
        p = np.maximum(seen - 0.5 / n, 0)

        def is_rejected(true: Floats) -> Bools:
            divergence = p * np.log(p / true) + (1 - p) * (np.log1p(-p) - np.log1p(-true))
            rejected: Bools = 2 * n * divergence > z * z
            return rejected

        return last_rejected(is_rejected, np.zeros(len(p)), p)

    return Interval(lower(share), 1 - lower(1 - share))


def mcnemar(wins: Floats, losses: Floats, n: Floats, z: float) -> Interval:
    """Tango's score interval, which inverts McNemar's test."""
    statistic = np.where(wins == losses, 0, (wins - losses) / np.sqrt(wins + losses))
    lower = _tango_lower(wins, losses, n, z)
    upper = -_tango_lower(losses, wins, n, z)
    return Interval(lower, upper, normal_p_value(statistic))


def _tango_lower(wins: Floats, losses: Floats, n: Floats, z: float) -> Floats:
    def is_rejected(gap: Floats) -> Bools:
        b = (2 * n - wins + losses) * gap - wins - losses
        loss_rate = (np.sqrt(b * b + 8 * n * losses * gap * (1 - gap)) - b) / (4 * n)
        error = np.sqrt(n * (2 * loss_rate + gap * (1 - gap)))
        rejected: Bools = wins - losses - n * gap > z * error
        return rejected

    return last_rejected(is_rejected, np.full(len(n), -1.0), (wins - losses) / n)


def last_rejected(is_rejected: Callable[[Floats], Bools], low: Floats, high: Floats) -> Floats:
    """A score test's lower bound, by bisection."""
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        rejected = is_rejected(middle)
        low = np.where(rejected, middle, low)
        high = np.where(rejected, high, middle)
    return low
