"""The metrics that a model's scores lead one to expect, before any label has come."""

from typing import NotRequired

import numpy as np
from typing_extensions import TypedDict

from app.core import results
from app.core.arrays import Floats
from app.core.dataset import Datasets
from app.core.errors import UnsuitedRows
from app.core.estimates.calibrator import LEAST_OF_A_CLASS, LEAST_ROWS, Calibrator, can_calibrate
from app.core.estimates.expectation import expected, scored_of
from app.core.estimates.simulation import Simulation
from app.core.grouping import Grouping
from app.core.resources import EXPECTED_CELLS, SCRATCH
from app.core.scorer import Scorer
from app.core.scores import Scores
from app.core.summaries.predictions import Predictions
from app.core.uncertainty.bounds import Confidence

SMALL_REFERENCE = (
    f"An estimate needs a reference with {LEAST_ROWS} labelled rows, and {LEAST_OF_A_CLASS} each "
    "of two classes. Send their labels, or set the monitor's reference to a range that has them."
)
_UNFAMILIAR = (
    "Many scores are stuck, or lie where the reference has next to none, so they give no "
    "estimate. Look at the drift of y_score."
)
_NEEDS_ALL_SCORES = "An estimate of this metric needs a score for every class."
_NOISE_ADDS = "Noise adds to this metric, so the scores alone cannot tell what it will be."
_UNDEFINED = "The metric is undefined for the labels that these scores lead one to expect."


class Estimate(TypedDict):
    """The bounds are for the value that the rows will have once they are all labelled."""

    estimate: float | None
    estimate_lower: float | None
    estimate_upper: float | None
    estimate_note: NotRequired[str]


class Estimated(TypedDict, total=False):
    """The fields of an `Estimate`, for a figure that may have one."""

    estimate: float | None
    estimate_lower: float | None
    estimate_upper: float | None
    estimate_note: str


Estimates = dict[str, list[Estimate]]  # by metric, then by group


def no_estimate(reason: str) -> Estimate:
    return {
        "estimate": None,
        "estimate_lower": None,
        "estimate_upper": None,
        "estimate_note": reason,
    }


def calibrate(reference: Datasets) -> Calibrator | None:
    scored = scored_of(reference)
    return Calibrator(scored) if can_calibrate(scored) else None


def estimate(
    scorers: list[Scorer], calibrator: Calibrator, model: Datasets, confidence: Confidence | None
) -> Estimates:
    """Each metric in each of the model's groups. Its y_true is not read."""
    scored = scored_of(model)
    is_familiar = ~calibrator.are_unfamiliar(scored)
    estimates = {each.name: [no_estimate(_UNFAMILIAR)] * len(is_familiar) for each in scorers}
    if not is_familiar.any():
        return estimates
    if not is_familiar.all():
        model = Grouping.of_chosen(scored.rows, is_familiar).apply(model)
    found = _estimate(scorers, calibrator, model, confidence or Confidence())
    for name, figures in found.items():
        for group, figure in zip(np.flatnonzero(is_familiar), figures, strict=True):
            estimates[name][group] = figure
    return estimates


def _estimate(
    scorers: list[Scorer], calibrator: Calibrator, model: Datasets, confidence: Confidence
) -> Estimates:
    rows = scored_of(model).rows
    outcomes = _outcomes(scorers, calibrator, model)
    estimates = {
        name: [no_estimate(reason)] * rows.n_groups
        for name, reason in outcomes.items()
        if isinstance(reason, str)
    }
    scores = {name: each for name, each in outcomes.items() if isinstance(each, Scores)}
    if suited := [scorer for scorer in scorers if scorer.name in scores]:
        simulation = Simulation(calibrator, model)
        margins = confidence.z * simulation.deviations(suited, confidence.random_state)
        for scorer, margin in zip(suited, margins, strict=True):
            estimates[scorer.name] = _figures(scorer, scores[scorer.name], margin)
    return estimates


def _outcomes(
    scorers: list[Scorer], calibrator: Calibrator, model: Datasets
) -> dict[str, Scores | str]:
    scored = scored_of(model)
    rows = scored.rows
    n_outcomes = max(scored.width, 2)
    scored.budget.check(EXPECTED_CELLS, scored.y_score.size * n_outcomes)
    scored.budget.reserve(SCRATCH, 16 * (n_outcomes + 1) * len(rows))
    weights = calibrator.chances(scored)
    if rows.weight is not None:
        weights *= rows.weight[:, None]
    datasets = expected(model, np.arange(len(rows)), rows.bounds, weights)
    del weights
    scored.budget.release(SCRATCH)
    return {scorer.name: _score(scorer, datasets) for scorer in scorers}


def _score(scorer: Scorer, datasets: Datasets) -> Scores | str:
    """The scores, or the reason why there are none."""
    if scorer.metric.inflated_by_noise:
        return _NOISE_ADDS
    if scorer.metric.data is Predictions:
        if Predictions not in datasets:
            return f"It needs {Predictions.needs}."
        if scored_of(datasets).is_column and datasets[Predictions].n_parts > 2:
            return _NEEDS_ALL_SCORES
    try:
        return scorer.score(datasets)
    except UnsuitedRows as fault:
        return fault.detail


def _figures(scorer: Scorer, scores: Scores, margin: Floats) -> list[Estimate]:
    low, high, _ = scorer.metric.scale_of(scores)
    ends = np.clip([scores.value - margin, scores.value + margin], low, high)
    columns = zip(results.numbers(scores.value), *results.numbers(ends), strict=True)
    return [
        no_estimate(_UNDEFINED)
        if value is None
        else {"estimate": value, "estimate_lower": lower, "estimate_upper": upper}
        for value, lower, upper in columns
    ]
