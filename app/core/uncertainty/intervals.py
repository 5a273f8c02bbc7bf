"""One model's intervals, and the choice of a method for each metric and group."""

import numpy as np

from app.core.dataset import Datasets
from app.core.scorer import Scorer
from app.core.scores import Scores
from app.core.summaries.thresholds import Thresholds
from app.core.uncertainty import roc
from app.core.uncertainty.bounds import Bounds, Confidence, Interval
from app.core.uncertainty.draws import Draws
from app.core.uncertainty.medians import settle_median
from app.core.uncertainty.proportions import wilson
from app.core.uncertainty.resampling import settle_by_replicas
from app.core.uncertainty.unanimous import (
    ZERO_BY_ZERO,
    widen_for_unseen_draws,
    widen_for_unseen_mistakes,
)
from app.core.uncertainty.unanimous_class import widen_for_a_unanimous_class


def intervals(
    scorers: list[Scorer], scores: dict[str, Scores], datasets: Datasets, confidence: Confidence
) -> dict[str, Bounds]:
    draws = Draws.of(datasets)
    found = {
        scorer.name: Bounds(scorer, [datasets[scorer.metric.data]], [scores[scorer.name]])
        for scorer in scorers
    }
    with np.errstate(all="ignore"):
        for bounds in found.values():
            _settle_by_formula(bounds, draws, confidence)
        settle_by_replicas(list(found.values()), draws, confidence)
        widen_for_a_unanimous_class(list(found.values()), draws, confidence.level)
        for bounds in found.values():
            widen_for_unseen_mistakes(bounds, draws, confidence.level)
            if bounds.scores[0].trials is not None and draws.rows.unit is None:
                # If the few heavy rows agree, the light ones show too little of the spread.
                widen_for_unseen_draws(bounds, bounds.is_resampled, draws, confidence.level)
            if curve := bounds.scores[0].roc:
                _widen_for_few_misranked(bounds, curve, draws, confidence.z)
    return found


def _settle_by_formula(bounds: Bounds, draws: Draws, confidence: Confidence) -> None:
    scores = bounds.scores[0]
    bounds.decline_a_maximum()
    bounds.decline(draws.count < 2, f"One {draws.noun} gives no interval.")
    if scores.trials is not None:
        bounds.decline(scores.trials == 0, ZERO_BY_ZERO)
        interval = wilson(scores.value, draws.holding(scores.trials), confidence.z)
        bounds.settle(draws.are_plain, "wilson", interval)
    elif scores.roc and draws.are_plain.any():
        bounds.models[0].reserve_scratch(24 * len(draws.rows))
        sizes = roc.class_sizes(scores.roc, draws)
        interval = roc.delong(scores.value, scores.roc, sizes, confidence.z)
        bounds.settle(draws.are_plain, "delong", interval)
    elif scores.medians:
        too_few = draws.are_too_few(confidence.level)
        bounds.decline(too_few, f"So few {draws.noun}s cannot bound a median at this confidence.")
        settle_median(bounds, draws, confidence.level)


def _widen_for_few_misranked(bounds: Bounds, curve: Thresholds, draws: Draws, z: float) -> None:
    """The rarer class often ranks well by luck, and then shows too little variance."""
    area = bounds.value
    sizes = roc.class_sizes(curve, draws)
    fewer = sizes.min(axis=1)
    are_few = fewer * np.minimum(area, 1 - area) < roc.FEW_MISRANKED
    if are_few.any():
        lower, upper, _ = roc.newcombe(area, sizes, z)
        # Only the side towards 0.5 is widened, unless the class itself has very few rows.
        is_tiny = fewer < roc.FEW_MISRANKED
        lower = np.where(is_tiny | (area >= 0.5), lower, area)
        upper = np.where(is_tiny | (area <= 0.5), upper, area)
        bounds.widen(are_few, Interval(lower, upper))
