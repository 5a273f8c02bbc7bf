"""The bounds of a metric, or of a difference, in each group."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from app.core.arrays import Bools, Floats
from app.core.catalog import Scale
from app.core.dataset import Dataset
from app.core.results import OUT_OF_RANGE, Method
from app.core.scorer import Scorer
from app.core.scores import Flag, Scores

USUAL_LEVEL = 0.95

_RESAMPLED = ("jackknife", "sections", "unanimous")
_MAXIMUM = "It has no honest interval, since new rows can always exceed the largest seen."


@dataclass(frozen=True)
class Confidence:
    level: float = USUAL_LEVEL
    n_resamples: int | None = None  # by default, as many as the size of the data allows
    random_state: int = 0

    @property
    def tail(self) -> float:
        """How often one end of an interval may err."""
        return (1 - self.level) / 2

    @property
    def z(self) -> float:
        return -NormalDist().inv_cdf(self.tail)


class Interval(NamedTuple):
    """What a method finds for each group. Only a difference has a p-value."""

    lower: Floats
    upper: Floats
    p_value: Floats | None = None


class Bounds:
    """Each method in turn settles the groups that it suits, or declines them, which leaves NaN.

    `models` and `scores` hold one model, or a model and then its baseline. With a baseline,
    `value` is their difference.
    """

    def __init__(self, scorer: Scorer, models: list[Dataset], scores: list[Scores]) -> None:
        self.scorer = scorer
        self.models = models
        self.scores = scores
        self.is_paired = len(scores) == 2
        self.signs = np.array([1.0, -1.0][: len(scores)])
        self.values: Floats = np.array([each.value for each in scores])
        self.value = _difference(*self.values) if self.is_paired else scores[0].value
        self.lower = np.full(len(self.value), np.nan)
        self.upper = self.lower.copy()
        self.p_value = self.lower.copy()
        self.method = np.full(len(self.value), None)
        self.pending = ~np.isnan(self.value)  # the groups that no method has taken yet
        self.flags: list[Flag] = []

    @property
    def scale(self) -> Scale:
        """The range of the value."""
        low, high, direction = self.scorer.metric.scale_of(self.scores[0])
        if self.is_paired:
            return Scale(low - high, high - low, direction)
        return Scale(low, high, direction)

    @property
    def limits(self) -> Interval:
        """What no bound may pass: the range, within the most that these rows could give."""
        low, high, _ = self.scale
        ceiling = np.broadcast_to(self.scores[0].ceiling, self.value.shape)
        floor = -ceiling if self.is_paired else np.full(len(ceiling), -np.inf)
        return Interval(np.maximum(floor, low), np.minimum(ceiling, high))

    @property
    def size(self) -> Floats:
        """How large the figures are that the value is made of."""
        sizes = [np.abs(each.value) for each in self.scores]
        sizes += [each.size for each in self.scores if each.size is not None]
        largest: Floats = np.max(sizes, axis=0)
        return largest

    @property
    def is_resampled(self) -> Bools:
        """The groups whose bounds come from the spread that the draws show, or from its lack."""
        return np.array([each in _RESAMPLED for each in self.method.tolist()])

    def is_rounding(self, amount: Floats) -> Bools:
        return np.abs(amount) <= 1e-10 * self.size

    def decline(self, groups: Bools, reason: str) -> None:
        """Leave the groups that are still pending without bounds."""
        self.flags.append(Flag(groups & self.pending, "no_interval", reason))
        self.pending = self.pending & ~groups

    def decline_a_maximum(self) -> None:
        if self.scorer.metric.is_maximum:
            self.decline(self.pending, _MAXIMUM)

    def settle(self, groups: Bools, method: Method, interval: Interval) -> None:
        """Take the interval for the groups that are still pending."""
        lower, upper = self._within_limits(interval)
        self.decline(groups & ~(np.isfinite(lower) & np.isfinite(upper)), OUT_OF_RANGE)
        groups = groups & self.pending
        self.lower[groups] = lower[groups]
        self.upper[groups] = upper[groups]
        if interval.p_value is not None:
            self.p_value[groups] = interval.p_value[groups]
        self.method[groups] = method
        self.pending = self.pending & ~groups

    def widen(self, groups: Bools, interval: Interval) -> None:
        """Stretch the bounds that these groups have, to hold another interval too."""
        lower, upper = self._within_limits(interval)
        groups = groups & np.isfinite(lower) & np.isfinite(upper)
        self.lower = np.where(groups, np.minimum(self.lower, lower), self.lower)
        self.upper = np.where(groups, np.maximum(self.upper, upper), self.upper)
        if interval.p_value is not None:
            p_value = np.maximum(self.p_value, interval.p_value)
            self.p_value = np.where(groups, p_value, self.p_value)

    def _within_limits(self, interval: Interval) -> tuple[Floats, Floats]:
        """The bounds also hold the value."""
        limits = self.limits
        lower = np.minimum(np.maximum(interval.lower, limits.lower), self.value)
        upper = np.maximum(np.minimum(interval.upper, limits.upper), self.value)
        return lower, upper


def _difference(value: Floats, baseline: Floats) -> Floats:
    """A difference that rounding explains counts as 0."""
    with np.errstate(all="ignore"):
        gap = value - baseline
    return np.where(np.abs(gap) <= 1e-14 * np.abs(value), 0, gap)


def normal_p_value(statistic: Floats) -> Floats:
    return np.array([math.erfc(abs(each) / math.sqrt(2)) for each in statistic.tolist()])
