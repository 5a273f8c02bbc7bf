"""From the influence of each block to an interval: Student's, widened for long tails."""

import math
from dataclasses import dataclass

import numpy as np

from app.core.arrays import Floats
from app.core.catalog import Scale
from app.core.rows import Rows
from app.core.uncertainty import student
from app.core.uncertainty.bounds import Interval

# How much of the skew lengthens the side of the long tail. Theory has a third, but a sample
# understates its skew, and most of all for one model's loss, whose huge errors are rare.
_LEAN_OF_VALUE = 0.75
_LEAN_OF_DIFFERENCE = 0.5


@dataclass(frozen=True)
class Variation:
    """How a value would vary from sample to sample, in each group."""

    error: Floats  # the standard error
    freedom: Floats  # fewer where a few blocks make most of the error, which is then unsure
    skew: Floats

    @classmethod
    def of(cls, influences: Floats, blocks: Rows) -> "Variation":
        """`influences` has one for each block, and they sum to 0 in each group."""
        n = blocks.total
        largest = blocks.max(np.abs(influences))
        scaled = influences / blocks.spread(np.where(largest == 0, 1, largest))
        squares = scaled * scaled
        variance = blocks.add(squares)
        excess_kurtosis = np.fmax(blocks.add(squares * squares) / variance**2 - 3 / n, 0)
        return cls(
            error=largest * np.sqrt(variance * n / (n - 1)),
            freedom=2 / (2 / (n - 1) + excess_kurtosis),
            skew=blocks.add(squares * scaled) / variance**1.5,
        )

    def around_value(self, value: Floats, scale: Scale, level: float) -> Interval:
        """On the log of the distance to each end that the range has, which it then keeps to."""
        low, high, _ = scale
        if math.isfinite(low) and math.isfinite(high):  # the logit allows for the skew itself
            odds = (value - low) / (high - value)
            margin = student.quantile(level, self.freedom) * self.error
            factor = _damped_exp(margin / (value - low) + margin / (high - value))
            lower = high - (high - low) / (1 + odds / factor)
            upper = high - (high - low) / (1 + odds * factor)
            return _finite_or(Interval(lower, upper), value - margin, value + margin)
        down, up = self._margins(level, _LEAN_OF_VALUE)
        if math.isfinite(low):
            room = value - low
            logged = Interval(
                low + room / _damped_exp(down / room), low + room * _damped_exp(up / room)
            )
        else:
            room = high - value
            logged = Interval(
                high - room * _damped_exp(down / room), high - room / _damped_exp(up / room)
            )
        return _finite_or(logged, value - down, value + up)

    def around_difference(
        self, gap: Floats, level: float, too_high: Floats | float = 0, too_low: Floats | float = 0
    ) -> Interval:
        """The gap may also be biased, by up to `too_high` or `too_low`."""
        down, up = self._margins(level, _LEAN_OF_DIFFERENCE)
        distance = np.maximum(np.where(gap > 0, gap - too_high, -gap - too_low), 0) / self.error
        lean = _LEAN_OF_DIFFERENCE * self._skew_towards(-np.sign(gap))
        statistic = 2 * distance / (1 + np.sqrt(1 + 4 * lean * distance))
        p_value = student.p_value(statistic, self.freedom)
        return Interval(gap - down - too_high, gap + up + too_low, p_value)

    def _margins(self, level: float, lean: float) -> tuple[Floats, Floats]:
        """Below and above the value: Student's, with the Cornish-Fisher term for skew."""
        t = student.quantile(level, self.freedom)
        down = self.error * t * (1 + lean * self._skew_towards(-1) * t)
        up = self.error * t * (1 + lean * self._skew_towards(1) * t)
        return down, up

    def _skew_towards(self, side: Floats | float) -> Floats:
        """Never negative, so the side of the short tail keeps its length."""
        return np.fmax(side * self.skew, 0)


def _damped_exp(exponent: Floats) -> Floats:
    """The start of the exponential's series. The rest makes the bounds of a few rows absurd."""
    growth: Floats = 1 + exponent * (1 + exponent / 2 * (1 + exponent / 3))
    return growth


def _finite_or(logged: Interval, lower: Floats, upper: Floats) -> Interval:
    """There is no log for a value at an end of its range, or for a range with no end."""
    usable = np.isfinite(logged.lower) & np.isfinite(logged.upper)
    return Interval(np.where(usable, logged.lower, lower), np.where(usable, logged.upper, upper))
