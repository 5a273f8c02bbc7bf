"""Intervals and p-values for the difference between two models on the same rows.

Each method takes both from one statistic, so the interval leaves out 0 exactly when the
p-value is below 1 - confidence.
"""

import math

import numpy as np

from app.core.arrays import Floats
from app.core.dataset import Datasets, rows_of
from app.core.rows import Rows
from app.core.scorer import Scorer
from app.core.scores import Scores
from app.core.summaries.thresholds import Thresholds
from app.core.uncertainty import bootstrap
from app.core.uncertainty.bounds import Bounds, Confidence, draw_weight, normal_quantile

Pair = tuple[Scores, Scores]  # the model's, and the baseline's


def difference(value: Floats, baseline: Floats) -> Floats:
    """What is only rounding is no difference."""
    with np.errstate(all="ignore"):
        gap = value - baseline
    return np.where(np.abs(gap) <= 1e-14 * np.abs(value), 0, gap)


def paired_intervals(
    scorers: list[Scorer], pairs: dict[str, Pair], models: list[Datasets], confidence: Confidence
) -> dict[str, Bounds]:
    gaps = {name: difference(ours.value, theirs.value) for name, (ours, theirs) in pairs.items()}
    around_zero = {scorer.name for scorer in scorers if scorer.metric.scale.direction == "zero"}
    rows = rows_of(models[0])
    level = confidence.level
    # Were the models alike, all rows would still favour the same one this often.
    least_p = 2.0 ** (1 - np.minimum(rows.n_samples, 1000))

    def summarise(name: str, group: int, replicas: Floats) -> tuple[float, float, float]:
        lower, upper, p_value = _by_replicas(replicas, gaps[name][group], level)
        if name in around_zero and p_value < 1 - level:
            sizes = difference(*(abs(each.value[group]) for each in pairs[name]))
            if _by_replicas(np.abs(replicas), sizes, level)[2] >= 1 - level:
                raise bootstrap.NoInterval("The two differ, but neither is shown to be nearer 0.")
        return lower, upper, max(p_value, least_p[group])

    bounds = {a.metric.name: Bounds.around(gaps[a.metric.name], a.metric, rows) for a in scorers}
    with np.errstate(all="ignore"):
        for name, each in bounds.items():
            _by_formula(each, pairs[name], gaps[name], rows, normal_quantile(level))
            too_few = each.pending & (least_p >= 1 - level)
            each.decline(too_few, "So few rows cannot show a difference at this confidence.")
        bootstrap.resample(scorers, models, bounds, confidence, summarise)
    return bounds


def _by_replicas(replicas: Floats, gap: Floats, level: float) -> tuple[float, float, float]:
    each = difference(*replicas)
    against = int(np.count_nonzero(each * np.sign(gap) <= 0))
    p_value = min(2 * (against + 1) / (len(each) + 1), 1)
    return *bootstrap.percentiles(each, float(gap), level), p_value


def _by_formula(bounds: Bounds, pair: Pair, gap: Floats, rows: Rows, z: float) -> None:
    ours, theirs = pair
    unit = draw_weight(rows)
    alike = ~np.isnan(unit)
    draws = Rows(rows.bounds, rows.weight if rows.frequencies else None)
    if ours.outcomes and theirs.outcomes:
        a = ours.outcomes()
        b = theirs.outcomes()
        bounds.settle(
            alike, "mcnemar", *_mcnemar(draws.sum(a > b), draws.sum(b > a), draws.total, z)
        )
    elif ours.roc and theirs.roc:
        error = _paired_delong_error(ours.roc, theirs.roc, draws, gap)
        reason = "No variance shows: every row gives the same difference, or a class has one row."
        bounds.decline(bounds.pending & alike & ~(np.isfinite(error) & (error > 1e-15)), reason)
        lower = np.maximum(gap - z * error, -1)
        upper = np.minimum(gap + z * error, 1)
        bounds.settle(alike, "delong", lower, upper, _two_sided(gap / error))


def _mcnemar(wins: Floats, losses: Floats, n: Floats, z: float) -> tuple[Floats, Floats, Floats]:
    """Tango's score interval, which inverts McNemar's test."""
    statistic = np.where(wins == losses, 0, (wins - losses) / np.sqrt(wins + losses))
    lower = _tango_lower(wins, losses, n, z)
    upper = -_tango_lower(losses, wins, n, z)
    return lower, upper, _two_sided(statistic)


def _tango_lower(wins: Floats, losses: Floats, n: Floats, z: float) -> Floats:
    low = np.full(len(n), -1.0)
    high = (wins - losses) / n
    for _ in range(80):
        gap = (low + high) / 2
        b = (2 * n - wins + losses) * gap - wins - losses
        loss_rate = (np.sqrt(b * b + 8 * n * losses * gap * (1 - gap)) - b) / (4 * n)
        rejected = wins - losses - n * gap > z * np.sqrt(n * (2 * loss_rate + gap * (1 - gap)))
        low = np.where(rejected, gap, low)
        high = np.where(rejected, high, gap)
    return low


def _paired_delong_error(ours: Thresholds, theirs: Thresholds, draws: Rows, gap: Floats) -> Floats:
    def placements(at: Thresholds) -> Floats:
        below = at.by_row(at.negatives_below())
        above = at.by_row(at.positives_above())
        return np.where(at.is_positive, below, above)

    squares = np.square(placements(ours) - placements(theirs) - draws.spread(gap))
    side = ours.is_positive.astype(np.intp)
    n = draws.tally(side, 2)
    error: Floats = np.sqrt((draws.tally(side, 2, squares) / (n * (n - 1))).sum(axis=1))
    return error


def _two_sided(statistic: Floats) -> Floats:
    return np.array([math.erfc(abs(float(each)) / math.sqrt(2)) for each in statistic])
