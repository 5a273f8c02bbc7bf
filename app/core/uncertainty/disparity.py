"""Bounds for a metric's gap and ratio across groups, which allow for the choice of the extremes.

The highest and the lowest of several groups differ even by chance. So every pair of groups is
bounded at once, and the gap is shown to be above 0 only if some pair is shown to differ.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from app.core.arrays import Floats
from app.core.dataset import Datasets, rows_of
from app.core.rows import Rows
from app.core.scorer import Scorer
from app.core.scores import Scores
from app.core.uncertainty.bounds import Bounds, Confidence, Interval
from app.core.uncertainty.draws import Draws, has_one_label_per_row
from app.core.uncertainty.intervals import intervals
from app.core.uncertainty.proportions import clopper_pearson
from app.core.uncertainty.unanimous import allowing_for_unseen, unseen_share

_MOST_PAIRED = 30  # groups: among more, bounding each pair is hardly any narrower


class Disparity(NamedTuple):
    """Not finite where there is no bound."""

    gap_lower: float = np.nan
    gap_upper: float = np.nan
    ratio_lower: float = np.nan
    ratio_upper: float = np.nan


class _Ranges(NamedTuple):
    value: Floats
    lower: Floats
    upper: Floats


def disparities(
    scorers: list[Scorer], scores: dict[str, Scores], datasets: Datasets, confidence: Confidence
) -> dict[str, Disparity]:
    """For two or more groups. Each bound errs with half of the risk, as an interval's does."""
    rows = rows_of(datasets)
    n = rows.n_groups
    by_pairs = n <= _MOST_PAIRED and _are_independent(rows)
    n_intervals = n * (n - 1) if by_pairs else n
    strict = replace(confidence, level=1 - (1 - confidence.level) / n_intervals)
    draws = Draws(rows)
    found = {}
    with np.errstate(all="ignore"):
        for name, bounds in intervals(scorers, scores, datasets, strict).items():
            ranges = _ranges(bounds, draws, strict)
            if len(ranges.value) > 1 and not np.isnan(bounds.lower).all():
                found[name] = _by_pairs(ranges) if by_pairs else _by_extremes(ranges)
            else:
                found[name] = Disparity()
    return found


def _are_independent(rows: Rows) -> bool:
    """A unit with rows in two groups ties them together."""
    if rows.unit is None or rows.units is None:
        return True
    return len(rows.units) == np.count_nonzero(np.bincount(rows.unit))


def _ranges(bounds: Bounds, draws: Draws, strict: Confidence) -> _Ranges:
    """Of the groups that have a value. One without an interval may lie anywhere on the scale."""
    # A handful of draws may all miss a long tail, which among many groups some will.
    unbounded = np.isnan(bounds.lower) | draws.are_too_few(strict.level)
    lower = np.where(unbounded, bounds.scale.low, bounds.lower)
    # A bound that is only the most that the rows could give says nothing either.
    upper = np.where(
        unbounded | (bounds.upper >= bounds.limits.upper), bounds.scale.high, bounds.upper
    )
    if (trials := bounds.scores[0].trials) is not None:
        # At so high a confidence, Wilson's bounds are too short on one side.
        exact = clopper_pearson(bounds.value, draws.holding(trials), strict.z)
        lower = np.where(bounds.method == "wilson", exact.lower, lower)
        upper = np.where(bounds.method == "wilson", exact.upper, upper)
    elif has_one_label_per_row(bounds.models[0]) and not bounds.scorer.metric.is_mean:
        least = _for_unseen_outcomes(bounds, draws, strict.level)
        lower = np.fmin(lower, least.lower)
        upper = np.fmax(upper, least.upper)
    defined = ~np.isnan(bounds.value)
    return _Ranges(bounds.value[defined], lower[defined], upper[defined])


def _for_unseen_outcomes(bounds: Bounds, draws: Draws, level: float) -> Interval:
    """A group's few positives may all be missed by chance, and then show too little variance."""
    by_class = draws.by_class(bounds.models[0])
    n_rarer = by_class.sum(axis=1) - by_class.max(axis=1)
    n = np.where(n_rarer > 0, n_rarer, draws.count)
    return allowing_for_unseen(bounds, unseen_share(n, level))


def _by_extremes(ranges: _Ranges) -> Disparity:
    """All intervals hold together, so the extremes lie within theirs."""
    _, lower, upper = ranges
    return Disparity(
        gap_lower=max(lower.max() - upper.min(), 0),
        gap_upper=upper.max() - lower.min(),
        ratio_lower=max(lower.min(), 0) / upper.max(),
        ratio_upper=upper.min() / lower.max() if lower.max() > upper.min() else 1,
    )


def _by_pairs(ranges: _Ranges) -> Disparity:
    """Each pair's bounds from those of its two groups, by Zou and Donner's MOVER."""
    places = np.nonzero(~np.eye(len(ranges.value), dtype=bool))
    one, other = (_Ranges(*(each[index] for each in ranges)) for index in places)
    reach = np.hypot(one.value - one.lower, other.upper - other.value)
    least_differences = one.value - other.value - reach
    least_ratios = _least_ratios(one, other)
    return Disparity(
        gap_lower=max(least_differences.max(), 0),
        gap_upper=-least_differences.min(),
        ratio_lower=least_ratios.min(),
        ratio_upper=1 / max(least_ratios.max(), 1),
    )


def _least_ratios(top: _Ranges, bottom: _Ranges) -> Floats:
    """The ratio r at which the lower bound of `top - r * bottom` is 0."""
    scale = max(top.value.max(), np.finfo(float).tiny)
    down = np.minimum(top.value - top.lower, top.value) / scale
    up = (bottom.upper - bottom.value) / scale
    over = top.value / scale
    under = bottom.value / scale
    spare = over**2 - down**2
    ratios = spare / (over * under + np.sqrt((under * down) ** 2 + spare * up**2))
    return np.where(np.isnan(ratios), 0, ratios)
