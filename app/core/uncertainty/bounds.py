"""The bounds of a metric, or of a difference, in each group; and the choice of method."""

from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np

from app.core.arrays import Array, Bools, Floats
from app.core.catalog import Metric
from app.core.results import Method
from app.core.rows import Rows
from app.core.scores import Flag


@dataclass(frozen=True)
class Confidence:
    level: float
    n_resamples: int | None = None  # by default, as many as the size of the data allows
    random_state: int = 0


@dataclass
class Bounds:
    """Filled in method by method. NaN where no honest figure exists."""

    lower: Floats
    upper: Floats
    p_value: Floats
    method: Array
    pending: Bools  # the groups that no method has taken yet
    flags: list[Flag] = field(default_factory=list)

    @classmethod
    def around(cls, value: Floats, metric: Metric, rows: Rows) -> "Bounds":
        lower, upper, p_value = np.full((3, len(value)), np.nan)
        bounds = cls(lower, upper, p_value, np.full(len(value), None), ~np.isnan(value))
        if metric.no_interval:
            bounds.decline(bounds.pending, f"It has no honest interval. {metric.no_interval}")
        bounds.decline(bounds.pending & (rows.n_samples < 2), "One row gives no interval.")
        return bounds

    def decline(self, groups: Bools, reason: str) -> None:
        self.flags.append(Flag(groups, "no_interval", reason))
        self.pending = self.pending & ~groups

    def settle(self, groups: Bools, method: Method, *figures: Floats) -> None:
        """Take the lower bound, the upper bound and any p-value for the groups still pending."""
        groups = groups & self.pending
        for column, values in zip((self.lower, self.upper, self.p_value), figures, strict=False):
            column[groups] = values[groups]
        self.method[groups] = method
        self.pending = self.pending & ~groups

    def decline_one(self, group: int, reason: str) -> None:
        if all(flag.message != reason for flag in self.flags):
            self.flags.append(Flag(np.zeros_like(self.pending), "no_interval", reason))
        next(flag for flag in self.flags if flag.message == reason).applies[group] = True

    def settle_one(self, group: int, figures: tuple[float, ...]) -> None:
        for column, value in zip((self.lower, self.upper, self.p_value), figures, strict=False):
            column[group] = value
        self.method[group] = "bootstrap"


def draw_weight(rows: Rows) -> Floats:
    """The weight of one draw in each group; NaN where rows weigh differently."""
    if rows.weight is None or rows.frequencies:
        return np.ones(rows.n_groups)
    heaviest = rows.max(rows.weight)
    return np.where(heaviest == -rows.max(-rows.weight), heaviest, np.nan)


def normal_quantile(level: float) -> float:
    return -NormalDist().inv_cdf((1 - level) / 2)
