"""Bounds where every draw says the same, so that the data shows no spread.

A kind of draw that is rare enough could still have been missed by all of them. The bounds
allow for that share, and so close in on the value as the draws grow in number.
"""

import math

import numpy as np

from app.core.arrays import Bools, Floats
from app.core.uncertainty.bounds import Bounds, Interval
from app.core.uncertainty.draws import Draws, rarest, sign_test


def settle_unanimous(bounds: Bounds, groups: Bools, draws: Draws, level: float) -> None:
    if not (groups & bounds.pending).any():
        return
    if not math.isfinite(bounds.scale.high - bounds.scale.low):
        too_few = draws.are_too_few(level)
        bounds.decline(groups & too_few, f"So few {draws.noun}s may well agree by chance.")
    n = _witnesses(bounds, draws)
    unseen = unseen_share(n, level)
    if bounds.is_paired:
        interval = _of_difference(bounds, unseen, n)
    else:
        interval = allowing_for_unseen(bounds, unseen)
    bounds.settle(groups, "unanimous", interval)


def unseen_share(n: Floats, level: float) -> Floats:
    """The largest share of a kind of draw that all of n may have missed."""
    return -np.expm1(math.log((1 - level) / 2) / n)


def allowing_for_unseen(bounds: Bounds, unseen: Floats) -> Interval:
    """The unseen draws may lie at either end of the metric's range."""
    value = bounds.value
    low, high, _ = bounds.scale
    down = value - low if math.isfinite(low) else _stake(bounds)
    up = high - value if math.isfinite(high) else _stake(bounds)
    return Interval(value - unseen * down, value + unseen * up)


def _of_difference(bounds: Bounds, unseen: Floats, n: Floats) -> Interval:
    """The unseen draws may favour the other model by as much, which makes this the sign test."""
    gap = bounds.value
    is_tie = bounds.is_rounding(gap)
    reach = unseen * np.where(is_tie, _stake(bounds), 2 * np.abs(gap))
    reach = np.where(is_tie, reach + np.abs(gap), reach)
    return Interval(gap - reach, gap + reach, np.where(is_tie, 1, sign_test(n)))


def _stake(bounds: Bounds) -> Floats:
    """How far an unseen draw is taken to lie: the metric's own size, or 1 if it has a top."""
    has_top = math.isfinite(bounds.scorer.metric.scale.high)
    size = bounds.size
    return np.where(has_top | (size == 0), np.maximum(size, 1), size)


def _witnesses(bounds: Bounds, draws: Draws) -> Floats:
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
    witnesses: Floats = np.maximum(np.minimum(n / draws.count, 1) * draws.effective, 1)
    return witnesses
