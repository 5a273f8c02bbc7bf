"""Labels seldom arrive at random. Until they are all in, a figure may be of the wrong rows."""

from collections.abc import Iterable

import numpy as np

from app.analysis.drift import USUAL_MIN_EFFECT
from app.core.arrays import Bools, Ints
from app.core.columns import Column
from app.core.drift.profiles import profile
from app.core.randomness import generator

FEWEST_ROWS = 5  # with a label, and without

_MOST_P_VALUE = 0.001
_ENOUGH_ROWS = 5000


def are_unlike(outputs: Iterable[Column], has_label: Bools) -> bool:
    """Whether the model said plainly different things of the rows that have a label."""
    labelled = _sampled(np.flatnonzero(has_label))
    unlabelled = _sampled(np.flatnonzero(~has_label))
    if min(len(labelled), len(unlabelled)) < FEWEST_ROWS:
        return False
    return any(_differ(column.take(labelled), column.take(unlabelled)) for column in outputs)


def _differ(one: Column, other: Column) -> bool:
    with np.errstate(all="ignore"):
        histograms = profile(one).change(other).histograms
    is_significant = histograms.p_value() <= _MOST_P_VALUE
    return is_significant and histograms.stability_index() >= USUAL_MIN_EFFECT


def _sampled(index: Ints) -> Ints:
    """At random, since traffic may have a period of its own."""
    if len(index) <= _ENOUGH_ROWS:
        return index
    return generator(0).choice(index, _ENOUGH_ROWS, replace=False)
