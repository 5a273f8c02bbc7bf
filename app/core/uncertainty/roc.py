"""Intervals for the area under one ROC curve, and for the difference of two."""

import numpy as np

from app.core.arrays import Bools, Floats
from app.core.summaries.thresholds import Thresholds
from app.core.uncertainty.bounds import Interval, normal_p_value
from app.core.uncertainty.draws import Draws
from app.core.uncertainty.proportions import last_rejected, wilson

FEW = 50  # rows of a class, below which the variance that they show cannot be relied on
FEW_MISRANKED = 10  # the same, for the class's rows times the share of pairs in the wrong order


def class_sizes(at: Thresholds, draws: Draws) -> Floats:
    """Groups by two: the negative and the positive rows."""
    positive = draws.unweighted.sum(at.is_positive)
    return np.stack([draws.unweighted.total - positive, positive], axis=1)


def delong(area: Floats, at: Thresholds, sizes: Floats, z: float) -> Interval:
    """DeLong's variance on the logit scale, which keeps the bounds inside [0, 1]."""
    mean = at.steps.spread(area)
    of_negatives = at.steps.add(at.negative * np.square(at.positives_above() - mean))
    of_positives = at.steps.add(at.positive * np.square(at.negatives_below() - mean))
    variance = of_negatives / at.n_negative / (sizes[:, 0] - 1)
    variance += of_positives / at.n_positive / (sizes[:, 1] - 1)
    widening = np.exp(z * np.sqrt(variance) / (area * (1 - area)))
    lower = area / (area + (1 - area) * widening)
    upper = area / (area + (1 - area) / widening)
    # With a perfect ranking, or a single row on one side, the data shows no variance. No AUC
    # varies more than a proportion of the smaller class does, so Wilson's bounds are safe there.
    fewer = sizes.min(axis=1)
    usable = (variance > 1e-30) & (fewer > 1) & (area > 0) & (area < 1)
    safe = wilson(area, fewer, z)
    return Interval(np.where(usable, lower, safe.lower), np.where(usable, upper, safe.upper))


def newcombe(area: Floats, sizes: Floats, z: float) -> Interval:
    """Newcombe's score interval, whose variance follows from the area and the sizes alone."""
    others = sizes.mean(axis=1) - 1
    pairs = sizes.prod(axis=1)
    seen = np.stack([area, 1 - area])  # the upper bound mirrors a lower one

    def is_rejected(true: Floats) -> Bools:
        overlap = (1 - true) / (2 - true) + true / (1 + true)
        variance = true * (1 - true) * (1 + others * overlap) / pairs
        rejected: Bools = seen - true > z * np.sqrt(variance)
        return rejected

    lower, mirrored = last_rejected(is_rejected, np.zeros_like(seen), seen)
    return Interval(lower, 1 - mirrored)


def paired_error(ours: Thresholds, theirs: Thresholds, gap: Floats, draws: Draws) -> Floats:
    """DeLong's standard error of the difference."""
    rows = draws.unweighted
    squares = np.square(_placements(ours) - _placements(theirs) - rows.spread(gap))
    n = class_sizes(ours, draws)
    by_class = rows.tally(ours.is_positive.astype(np.intp), 2, squares)
    error: Floats = np.sqrt((by_class / (n * (n - 1))).sum(axis=1))
    return error


def normal_interval(gap: Floats, error: Floats, z: float) -> Interval:
    return Interval(gap - z * error, gap + z * error, normal_p_value(gap / error))


def _placements(at: Thresholds) -> Floats:
    """The share of the other class that each row is on the right side of."""
    by_class = np.stack([at.positives_above(), at.negatives_below()], axis=1)
    return by_class.take(2 * at.located + at.is_positive)
