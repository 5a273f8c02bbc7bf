"""One model's intervals: Wilson for proportions, DeLong for ROC AUC, else the bootstrap."""

import numpy as np

from app.core.arrays import Floats
from app.core.dataset import Datasets, rows_of
from app.core.rows import Rows
from app.core.scorer import Scorer
from app.core.scores import Scores
from app.core.summaries.thresholds import Thresholds
from app.core.uncertainty import bootstrap
from app.core.uncertainty.bounds import Bounds, Confidence, draw_weight, normal_quantile


def intervals(
    scorers: list[Scorer], scores: dict[str, Scores], datasets: Datasets, confidence: Confidence
) -> dict[str, Bounds]:
    def summarise(name: str, group: int, replicas: Floats) -> tuple[float, float]:
        return bootstrap.percentiles(replicas[0], scores[name].value[group], confidence.level)

    rows = rows_of(datasets)
    with np.errstate(all="ignore"):
        bounds = {
            scorer.name: _by_formula(scorer, scores[scorer.name], rows, confidence.level)
            for scorer in scorers
        }
        bootstrap.resample(scorers, [datasets], bounds, confidence, summarise)
    return bounds


def _by_formula(scorer: Scorer, scores: Scores, rows: Rows, level: float) -> Bounds:
    bounds = Bounds.around(scores.value, scorer.metric, rows)
    unit = draw_weight(rows)
    z = normal_quantile(level)
    if scores.trials is not None:
        bounds.decline(bounds.pending & (scores.trials == 0), "The value stands in for a 0/0.")
        bounds.settle(~np.isnan(unit), "wilson", *_wilson(scores.value, scores.trials / unit, z))
    elif scores.roc is not None:
        bounds.settle(~np.isnan(unit), "delong", *_delong(scores.value, scores.roc, unit, z))
    return bounds


def _wilson(share: Floats, n: Floats, z: float) -> tuple[Floats, Floats]:
    def lower(p: Floats) -> Floats:
        # The smaller root of Wilson's quadratic, in the form that is exactly 0 at p = 0.
        root: Floats = (
            p * p / (p + z * z / (2 * n) + z * np.sqrt(p * (1 - p) / n + (z / n / 2) ** 2))
        )
        return root

    return np.minimum(lower(share), share), np.maximum(1 - lower(1 - share), share)


def _delong(area: Floats, at: Thresholds, unit: Floats, z: float) -> tuple[Floats, Floats]:
    """DeLong's variance on the logit scale, which keeps the bounds inside [0, 1]."""
    mean = at.steps.spread(area)
    n_positive = at.n_positive / unit
    n_negative = at.n_negative / unit
    variance = sum(
        at.steps.add(weight * np.square(placement - mean)) / total / (n - 1)
        for weight, placement, total, n in (
            (at.positive, at.negatives_below(), at.n_positive, n_positive),
            (at.negative, at.positives_above(), at.n_negative, n_negative),
        )
    )
    widening = np.exp(z * np.sqrt(variance) / (area * (1 - area)))
    lower, upper = (area / (area + (1 - area) * each) for each in (widening, 1 / widening))
    # With a perfect ranking, or a single row on one side, the data shows no variance. No AUC
    # varies more than a proportion of the smaller class does, so Wilson's bounds are safe there.
    fewer = np.minimum(n_positive, n_negative)
    usable = (variance > 1e-30) & (fewer > 1.5) & (area > 0) & (area < 1)
    safe_lower, safe_upper = _wilson(area, fewer, z)
    return np.where(usable, lower, safe_lower), np.where(usable, upper, safe_upper)
