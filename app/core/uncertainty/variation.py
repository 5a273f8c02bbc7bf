"""From the influence of each block to an interval: Student's, widened for long tails."""

import math
from typing import NamedTuple

import numpy as np

from app.core.arrays import Floats
from app.core.catalog import Scale
from app.core.rows import Rows
from app.core.uncertainty import student
from app.core.uncertainty.bounds import Interval

# How much of the skew lengthens the side of the long tail. Theory has a third, but a sample
# understates its skew, and most of all for one model's loss, whose huge errors are rare.
_SKEW_SHARE = 0.5
_SKEW_SHARE_OF_LOSS = 1.0


class Variation(NamedTuple):
    """How a value would vary from sample to sample, in each group."""

    error: Floats  # the standard error
    skew: Floats
    freedom: Floats  # fewer where a few blocks make most of the error, which is then unsure
    short_freedom: Floats  # the same for the side of the short tail, where outliers are no risk

    @classmethod
    def of(cls, influences: Floats, blocks: Rows, most_freedom: Floats) -> "Variation":
        """`influences` has one for each block, and they sum to 0 in each group."""
        n = blocks.total
        largest = blocks.max(np.abs(influences))
        scaled = influences / blocks.spread(np.where(largest == 0, 1, largest))
        squares = scaled * scaled
        variance = blocks.add(squares)
        skew = blocks.add(squares * scaled) / variance**1.5
        kurtosis = blocks.add(squares * squares) / variance**2 - 3 / n

        def freedom(excess: Floats) -> Floats:
            shown: Floats = 2 / (2 / (n - 1) + np.fmax(excess, 0))
            return np.minimum(shown, most_freedom)

        error = largest * np.sqrt(variance * n / (n - 1))
        return cls(error, skew, freedom(kurtosis), freedom(kurtosis - skew**2))

    def on_logit_scale(
        self, value: Floats, scale: Scale, level: float, *, of_counts: bool
    ) -> Interval:
        """For a range with two ends. The logit allows for all the skew that counts have."""
        low, high, _ = scale
        down, up = self._margins(level, 0 if of_counts else _SKEW_SHARE)
        odds = (value - low) / (high - value)
        slope = 1 / (value - low) + 1 / (high - value)
        lower = high - (high - low) / (1 + odds / _damped_exp(down * slope))
        upper = high - (high - low) / (1 + odds * _damped_exp(up * slope))
        return _finite_or(Interval(lower, upper), value - down, value + up)

    def on_log_scale(self, value: Floats, scale: Scale, level: float) -> Interval:
        """For a range with one end or none: the log is of the distance to it."""
        low, high, _ = scale
        down, up = self._margins(level, _SKEW_SHARE_OF_LOSS)
        short = self.error * student.quantile(level, self.short_freedom)
        down = np.where(self.skew > 0, short, down)
        up = np.where(self.skew < 0, short, up)
        if math.isfinite(low):
            room = value - low
            logged = Interval(low + room / _growth(down / room), low + room * _growth(up / room))
        else:
            room = high - value
            logged = Interval(high - room * _growth(down / room), high - room / _growth(up / room))
        return _finite_or(logged, value - down, value + up)

    def on_own_scale(
        self, value: Floats, level: float, too_high: Floats | float = 0, too_low: Floats | float = 0
    ) -> Interval:
        """With the p-value of 0. The value may also be biased, by up to `too_high` or `too_low`."""
        down, up = self._margins(level, _SKEW_SHARE)
        beyond_bias = np.maximum(np.where(value > 0, value - too_high, -value - too_low), 0)
        distance = beyond_bias / self.error
        skew = _SKEW_SHARE * self._skew_towards(-np.sign(value))
        statistic = 2 * distance / (1 + np.sqrt(1 + 4 * skew * distance))
        p_value = student.p_value(statistic, self.freedom)
        return Interval(value - down - too_high, value + up + too_low, p_value)

    def _margins(self, level: float, skew_share: float) -> tuple[Floats, Floats]:
        """Below and above the value: Student's, with the Cornish-Fisher term for skew."""
        t = student.quantile(level, self.freedom)
        down = self.error * t * (1 + skew_share * self._skew_towards(-1) * t)
        up = self.error * t * (1 + skew_share * self._skew_towards(1) * t)
        return down, up

    def _skew_towards(self, side: Floats | float) -> Floats:
        """Never negative, so the side of the short tail keeps its length."""
        return np.fmax(side * self.skew, 0)


def _damped_exp(exponent: Floats) -> Floats:
    """The start of the exponential's series. The rest makes the bounds of a few rows absurd."""
    growth: Floats = 1 + exponent * (1 + exponent / 2 * (1 + exponent / 3))
    return growth


def _growth(exponent: Floats) -> Floats:
    """It at most triples a margin, or one outlier would give a bound far beyond itself."""
    growth: Floats = np.minimum(_damped_exp(exponent), 1 + 3 * exponent)
    return growth


def _finite_or(logged: Interval, lower: Floats, upper: Floats) -> Interval:
    """There is no log for a value at an end of its range, or for a range with no end."""
    usable = np.isfinite(logged.lower) & np.isfinite(logged.upper)
    return Interval(np.where(usable, logged.lower, lower), np.where(usable, logged.upper, upper))
