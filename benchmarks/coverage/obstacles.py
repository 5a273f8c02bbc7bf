"""Why no method could meet a target in a population. Each gives the reason, or None."""

import numpy as np
from scipy import stats

from app.core.summaries.predictions import Predictions
from app.core.summaries.residuals import Residuals
from benchmarks.coverage import exact
from benchmarks.coverage.populations import Amounts, Design, Models, TwoClasses
from benchmarks.coverage.scenarios import MEDIAN, MSE
from benchmarks.coverage.trials import Result

_ROWS = 1_000_000
_FEWEST_TO_DIFFER = 5  # rows: fewer all favour one of two equal models over 4% of the time


def to_narrower_bounds(result: Result, *, is_paired: bool) -> str | None:
    population = result.scenario.population
    least = 0.0
    if result.metric == MEDIAN and isinstance(population, Amounts) and population.decimals:
        reason = "the errors are tied"
        least = _among_ties(result, population.decimals, is_paired)
    elif result.metric == "recall_score" and isinstance(population, TwoClasses):
        reason = "the models seldom differ on five positives" if is_paired else "positives are few"
        least = (_of_paired_recall if is_paired else _of_recall)(result, population.share)
    if least <= exact.MOST_COVERAGE:
        return None
    return f"{reason}, so any method covers {least:.1%} or more"


def to_safer_bounds(result: Result) -> str | None:
    population = result.scenario.population
    if result.metric == MSE and isinstance(population, Amounts) and population.freedom == 3:
        return "the squared errors have no finite variance"
    return None


def _among_ties(result: Result, decimals: int, is_paired: bool) -> float:
    """To leave out a tied median, a method must show that over half of the errors are beyond it."""
    n = result.scenario.design.n_rows
    models = _models(result)
    misses = 0.0
    for datasets in (models.model, models.better)[: 1 + is_paired]:
        data = datasets[Residuals]
        assert isinstance(data, Residuals)
        errors = data.absolute.round(decimals)
        for beyond in (errors < np.median(errors), errors > np.median(errors)):
            misses += float(exact.most_misses(n, beyond.mean(), 0.5))
    return 1 - misses


def _of_recall(result: Result, share: float) -> float:
    n = result.scenario.design.n_rows
    positives = np.arange(1.0, n + 1)
    covers = exact.least_coverage(positives, result.single.truth)
    return float(np.average(covers, weights=stats.binom.pmf(positives, n, share)))


def _of_paired_recall(result: Result, share: float) -> float:
    """The chance that too few positives differ to rule out a difference near 0."""
    models = _models(result)
    ours = models.model[Predictions]
    theirs = models.better[Predictions]
    assert isinstance(ours, Predictions)
    assert isinstance(theirs, Predictions)
    differ = share * np.mean((ours.hits != theirs.hits)[ours.y_true == 1])
    return float(stats.binom.cdf(_FEWEST_TO_DIFFER - 1, result.scenario.design.n_rows, differ))


def _models(result: Result) -> Models:
    random = np.random.default_rng(0)
    return result.scenario.population(Design(_ROWS).rows(1, random), random)
