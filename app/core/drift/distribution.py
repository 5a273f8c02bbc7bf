"""The distribution of some numbers as a staircase, and the distances between two."""

from dataclasses import dataclass

import numpy as np

from app.core.arrays import Floats
from app.core.caching import cached
from app.core.cuts import quantile_cuts

_MOST_STEPS = 10_000  # in a summary
_MARKS = 1000  # even shares of the rows, where there are more distinct values than that


@dataclass(frozen=True)
class Distribution:
    values: Floats  # in order, and never empty
    shares: Floats  # of the rows before each value, and then 1

    @classmethod
    def of(cls, ordered: Floats) -> "Distribution":
        shares = np.arange(len(ordered) + 1.0)
        shares /= len(ordered)
        return cls(ordered, shares)

    def summary(self) -> "Distribution":
        """Exact, unless there are too many distinct values. Then neighbours become their mean."""
        bounds = np.flatnonzero(np.r_[True, self.values[1:] != self.values[:-1], True])
        firsts = bounds[:-1]
        if len(firsts) <= _MOST_STEPS:
            return Distribution(self.values[firsts], self.shares[bounds])
        # The value at each mark gets a step to itself, so that a frequent one stays as it is.
        marks = np.linspace(0, len(self.values), _MARKS, endpoint=False, dtype=np.intp)
        places = bounds.searchsorted(marks, "right")
        bounds = np.unique(np.r_[bounds[places - 1], bounds[places], len(self.values)])
        starts = bounds[:-1]
        means = np.add.reduceat(self.values, starts) / np.diff(bounds)
        values = means.clip(self.values[starts], self.values[bounds[1:] - 1])
        return Distribution(values, self.shares[bounds])

    def below(self, points: Floats) -> Floats:
        return self.shares[self.values.searchsorted(points, "left")]

    def up_to(self, points: Floats) -> Floats:
        return self.shares[self.values.searchsorted(points, "right")]

    @property
    def heights(self) -> Floats:
        return np.diff(self.shares)

    def cuts(self, shares: Floats) -> Floats:
        return quantile_cuts(self.values, shares, self.heights)

    @cached
    def centre(self) -> float:
        """Sums are taken from here, so that a large offset costs no digits."""
        return float(self.values[len(self.values) // 2])

    @property
    def mean(self) -> float:
        return self.centre + float(self._areas[-1])

    def area(self, levels: Floats) -> Floats:
        """The integral of the quantiles, less the centre, from 0 to each level."""
        areas: Floats = np.interp(levels, self.shares, self._areas)
        return areas

    @cached
    def _areas(self) -> Floats:
        areas = np.zeros(len(self.shares))
        np.subtract(self.values, self.centre, out=areas[1:])
        areas[1:] *= self.heights
        return areas.cumsum(out=areas)


def ks_statistic(one: Distribution, other: Distribution) -> float:
    """The widest gap between the two staircases. It lies at a step of either."""
    few, many = _fewer_first(one, other)
    before = np.abs(few.below(few.values) - many.below(few.values))
    after = np.abs(few.up_to(few.values) - many.up_to(few.values))
    return float(max(before.max(), after.max()))


def wasserstein_distance(one: Distribution, other: Distribution) -> float:
    """The area between the two staircases, which cross at most once on each step."""
    few, many = _fewer_first(one, other)
    starts = few.shares[:-1]
    ends = few.shares[1:]
    crossings = many.below(few.values).clip(starts, ends)
    areas = many.area(few.shares)
    at_crossings = many.area(crossings)
    heights = few.values - many.centre
    under = heights * (crossings - starts) - (at_crossings - areas[:-1])
    over = (areas[1:] - at_crossings) - heights * (ends - crossings)
    return float(np.maximum((under + over).sum(), 0))


def _fewer_first(*two: Distribution) -> list[Distribution]:
    """The work follows the steps of the first."""
    return sorted(two, key=lambda each: len(each.values))
