"""Intervals and p-values for the difference between two models on the same rows.

Each method takes both from one statistic, so the interval leaves out 0 exactly when the
p-value is below 1 - confidence.
"""

import numpy as np

from app.core.arrays import Bools
from app.core.dataset import Datasets
from app.core.scorer import Scorer
from app.core.scores import Scores
from app.core.summaries.thresholds import Thresholds
from app.core.uncertainty import roc
from app.core.uncertainty.bounds import Bounds, Confidence
from app.core.uncertainty.draws import Draws, sign_test
from app.core.uncertainty.medians import settle_median
from app.core.uncertainty.proportions import mcnemar
from app.core.uncertainty.resampling import settle_by_replicas
from app.core.uncertainty.unanimous import (
    settle_unanimous,
    widen_for_unseen_draws,
    widen_for_unseen_mistakes,
)
from app.core.uncertainty.unanimous_class import widen_for_a_unanimous_class

Pair = tuple[Scores, Scores]  # the model's, and the baseline's


def paired_intervals(
    scorers: list[Scorer], pairs: dict[str, Pair], models: list[Datasets], confidence: Confidence
) -> dict[str, Bounds]:
    draws = Draws.of(models[0])
    kinds = {scorer.metric.data for scorer in scorers}
    n_differing = {
        kind: draws.count_marked(models[0][kind].may_differ(models[1][kind])) for kind in kinds
    }
    found = {}
    with np.errstate(all="ignore"):
        for scorer in scorers:
            kind = scorer.metric.data
            bounds = Bounds(scorer, [each[kind] for each in models], list(pairs[scorer.name]))
            _settle_by_formula(bounds, n_differing[kind] == 0, draws, confidence)
            found[scorer.name] = bounds
        settle_by_replicas(list(found.values()), draws, confidence)
        widen_for_a_unanimous_class(list(found.values()), draws, confidence.level)
        for bounds in found.values():
            are_alike = sign_test(n_differing[bounds.scorer.metric.data]) >= 1 - confidence.level
            are_alike &= bounds.method != "mcnemar"
            widen_for_unseen_draws(bounds, are_alike, draws, confidence.level)
            widen_for_unseen_mistakes(bounds, draws, confidence.level)
    for bounds in found.values():
        # Student's far tails are not reliable, so no p-value goes below that of the sign test.
        least = np.where(bounds.method == "mcnemar", 0, sign_test(draws.count))
        bounds.p_value = np.maximum(bounds.p_value, least)
    return found


def _settle_by_formula(
    bounds: Bounds, identical: Bools, draws: Draws, confidence: Confidence
) -> None:
    ours, theirs = bounds.scores
    bounds.decline(draws.count < 2, f"One {draws.noun} gives no interval.")
    if ours.outcomes and theirs.outcomes and draws.are_plain.any():
        _settle_by_mcnemar(bounds, ours.outcomes(), theirs.outcomes(), draws, confidence.z)
    too_few = draws.are_too_few(confidence.level)
    bounds.decline(too_few, f"So few {draws.noun}s cannot show a difference at this confidence.")
    settle_unanimous(bounds, identical, draws, confidence.level)
    bounds.decline_a_maximum()
    if ours.roc and theirs.roc:
        _settle_by_delong(bounds, ours.roc, theirs.roc, draws, confidence.z)
    elif ours.medians:
        settle_median(bounds, draws, confidence.level)


def _settle_by_mcnemar(bounds: Bounds, ours: Bools, theirs: Bools, draws: Draws, z: float) -> None:
    rows = draws.unweighted
    interval = mcnemar(rows.sum(ours > theirs), rows.sum(theirs > ours), rows.total, z)
    bounds.settle(draws.are_plain, "mcnemar", interval)


def _settle_by_delong(
    bounds: Bounds, ours: Thresholds, theirs: Thresholds, draws: Draws, z: float
) -> None:
    suited = draws.are_plain & (roc.class_sizes(ours, draws).min(axis=1) >= roc.FEW)
    if (suited & bounds.pending).any():
        bounds.models[0].reserve_summary(16 * len(draws.rows))  # each row's step in both curves
        bounds.models[0].reserve_scratch(50 * len(draws.rows))
        error = roc.paired_error(ours, theirs, bounds.value, draws)
        interval = roc.normal_interval(bounds.value, error, z)
        bounds.settle(suited & ~bounds.is_rounding(error), "delong", interval)
