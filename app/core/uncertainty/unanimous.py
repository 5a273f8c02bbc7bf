"""Bounds where the draws, or those that matter, all say the same, and so show no spread.

A kind of draw that is rare enough could still have been missed by all of them. The bounds
allow for that share, and so close in on the value as the draws grow in number.
"""

import math

import numpy as np

from app.core.arrays import Bools, Floats
from app.core.summaries.residuals import Residuals
from app.core.uncertainty.bounds import Bounds, Interval
from app.core.uncertainty.draws import Draws, rarest

ZERO_BY_ZERO = "The value stands in for a 0/0."
_NO_ERROR = "No row has an error, so nothing tells how large a rare one would be."


def settle_unanimous(bounds: Bounds, groups: Bools, draws: Draws, level: float) -> None:
    if not (groups & bounds.pending).any():
        return
    if not bounds.scale.is_bounded:
        too_few = draws.are_too_few(level)
        bounds.decline(groups & too_few, f"So few {draws.noun}s may well agree by chance.")
    if means := bounds.scores[0].means:
        bounds.decline(groups & ~np.isfinite(means.combine(*means.values)), ZERO_BY_ZERO)
    if isinstance(bounds.models[0], Residuals) and math.isinf(bounds.scorer.metric.scale.high):
        bounds.decline(groups & (bounds.size == 0), _NO_ERROR)
    distance = _usual_distance(bounds)
    if bounds.is_paired:
        # The missed draws may favour the other model by as much, which makes this the sign test.
        gap = bounds.value
        distance = np.where(bounds.is_rounding(gap), distance, 2 * np.abs(gap))
    bounds.settle(groups, "unanimous", _interval(bounds, distance, draws, level))


def widen_for_unseen_draws(bounds: Bounds, groups: Bools, draws: Draws, level: float) -> None:
    """Nearly unanimous draws show no more than unanimous ones would."""
    if groups.any():
        bounds.widen(groups, _interval(bounds, _usual_distance(bounds), draws, level))


def widen_for_unseen_mistakes(bounds: Bounds, draws: Draws, level: float) -> None:
    """Confident probabilities that all came true show nothing of what a mistake would cost."""
    if_wrong = np.array([each.if_wrong() for each in bounds.scores if each.if_wrong])
    if not len(if_wrong):
        return
    best = 1 if bounds.scale.direction == "higher" else 0
    missed = unseen_share(draws.effective, level) * np.abs(if_wrong - best)
    groups = (np.abs(bounds.values - best) < missed).any(axis=0)
    change = bounds.signs @ if_wrong - bounds.value
    down = np.maximum(-change, 0)
    up = np.maximum(change, 0)
    bounds.widen(groups, unseen_interval(bounds, down, up, draws.effective, level))


def unseen_share(n_draws: Floats, level: float) -> Floats:
    """The greatest share of a population that so many draws could all have missed."""
    share: Floats = -np.expm1(math.log((1 - level) / 2) / n_draws)
    return share


def unseen_interval(
    bounds: Bounds, down: Floats, up: Floats, n_draws: Floats, level: float
) -> Interval:
    """`down` and `up` are how far the value would move if all draws were of the missed kind."""
    value = bounds.value
    share = unseen_share(n_draws, level)
    lower = value - share * down
    upper = value + share * up
    if not bounds.is_paired:
        return Interval(lower, upper)
    distance = np.where(value > 0, down, up)
    share_to_tie = np.where(value == 0, 0, np.abs(value) / np.abs(distance))
    chance_of_missing = np.exp(n_draws * np.log1p(-np.minimum(share_to_tie, 1)))
    return Interval(lower, upper, np.minimum(2 * chance_of_missing, 1))


def allowing_for_unseen(bounds: Bounds, unseen: Floats) -> Interval:
    """The unseen draws may lie at either end of the metric's range."""
    value = bounds.value
    low, high, _ = bounds.scale
    down = value - low if math.isfinite(low) else _usual_distance(bounds)
    up = high - value if math.isfinite(high) else _usual_distance(bounds)
    return Interval(value - unseen * down, value + unseen * up)


def _interval(bounds: Bounds, distance: Floats, draws: Draws, level: float) -> Interval:
    """`distance` is how far an unseen draw would move a difference."""
    n = _deciding_draws(bounds, draws)
    if bounds.is_paired:
        return unseen_interval(bounds, distance, distance, n, level)
    return allowing_for_unseen(bounds, unseen_share(n, level))


def _usual_distance(bounds: Bounds) -> Floats:
    """How far a missed draw is taken to lie: the metric's own size, or 1 if it has a top."""
    has_top = math.isfinite(bounds.scorer.metric.scale.high)
    size = bounds.size
    return np.where(has_top | (size == 0), np.maximum(size, 1), size)


def _deciding_draws(bounds: Bounds, draws: Draws) -> Floats:
    """The number of equal draws that the value rests on."""
    if bounds.scorer.metric.is_mean:
        return draws.effective
    by_class = draws.by_class(bounds.models[0])
    # Among many classes, the rarest has only its own part in an average.
    n = rarest(by_class) * np.maximum(np.count_nonzero(by_class, axis=1) - 1, 1)
    trials = [each.trials for each in bounds.scores if each.trials is not None]
    if trials:
        tried = np.min(trials, axis=0) / draws.rows.total * draws.rows.n_samples
        n = tried if draws.rows.unit is None else np.minimum(n, tried)
    deciding: Floats = np.maximum(np.minimum(n / draws.count, 1) * draws.effective, 1)
    return deciding
