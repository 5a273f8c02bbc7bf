"""Metrics of predicted labels."""

from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le
from typing_extensions import Doc

from app.core.arrays import Bools, Floats
from app.core.catalog import CORRELATION, ERROR_RATE, GAIN, LOSS, SHARE, Scale, Section
from app.core.codes import widened
from app.core.errors import UnsuitedData
from app.core.options import Average, Beta, Normalize, ZeroDivision
from app.core.scores import Flag, Scores
from app.core.summaries.class_counts import Counts
from app.core.summaries.predictions import Predictions
from app.core.summaries.rates import PRECISION, RECALL, Rate, f_measure

section = Section("classification")

Adjusted = Annotated[bool, Doc("Rescale so that chance scores 0.")]
KappaWeights = Annotated[
    Literal["linear", "quadratic"] | None,
    Doc("For ordered classes: weigh a disagreement by the distance between them in `labels`."),
]
REPLACES = Doc("The figure to give in place of an undefined one.")
Replacement = Annotated[Annotated[float, Ge(-1), Le(1)] | None, REPLACES]

_NONE_PREDICTED = "No row is predicted as the class."
_NO_POSITIVES = "No row is truly of the class."
_NO_NEGATIVES = "Every row is truly of the class."
_NOWHERE = "No row is of the class, in truth or in prediction."


@section.metric(SHARE, default=True, headline=True, is_mean=True)
def accuracy_score(data: Predictions, *, normalize: Normalize = True) -> Scores:
    """The share of rows that are right; for multi-label rows, right in every label."""
    return _share_of_rows(data, right=True, normalize=normalize)


@section.metric(ERROR_RATE, is_mean=True)
def zero_one_loss(data: Predictions, *, normalize: Normalize = True) -> Scores:
    """The share of rows that are wrong."""
    return _share_of_rows(data, right=False, normalize=normalize)


@section.metric(ERROR_RATE, is_mean=True)
def hamming_loss(data: Predictions) -> Scores:
    """The share of labels that are wrong."""
    if not data.classes.multilabel:
        return zero_one_loss(data)
    c = data.compact_counts
    return Scores(c.sum(c.fp + c.fn) / data.n_parts / data.rows.total)


@section.metric(Scale(-1, 1, "higher"), default=True, undefined="Adjusting needs two true classes.")
def balanced_accuracy_score(data: Predictions, *, adjusted: Adjusted = False) -> Scores:
    """The mean recall of the classes. It is negative only when adjusted and worse than chance."""
    counts = _single_label(data)[: len(data.classes)]
    value = counts.mean(RECALL.of(counts))
    seen = counts.actual > 0
    if adjusted:
        n = counts.sum(seen)
        value = (value * n - 1) / (n - 1)
    message = "A class that is predicted but never true has no recall, and is left out."
    flag = Flag(counts.any(counts.present & ~seen), "undefined_part", message)
    return Scores(value, [flag], range=None if adjusted else (0, 1))


@section.metric(SHARE, default=True, selects_classes=True, undefined=_NONE_PREDICTED)
def precision_score(
    data: Predictions, *, average: Average = "auto", zero_division: ZeroDivision = None
) -> Scores:
    """Of the rows predicted as a class, the share that truly are."""
    return PRECISION.averaged(data, average, zero_division)


@section.metric(SHARE, default=True, selects_classes=True, undefined=_NO_POSITIVES)
def recall_score(
    data: Predictions, *, average: Average = "auto", zero_division: ZeroDivision = None
) -> Scores:
    """Of the rows truly of a class, the share that are found: the sensitivity."""
    return RECALL.averaged(data, average, zero_division)


@section.metric(SHARE, default=True, selects_classes=True, undefined=_NOWHERE)
def f1_score(
    data: Predictions, *, average: Average = "auto", zero_division: ZeroDivision = None
) -> Scores:
    """The harmonic mean of precision and recall."""
    return f_measure(1).averaged(data, average, zero_division)


@section.metric(
    SHARE,
    selects_classes=True,
    undefined=_NOWHERE + " With beta 0, this is precision.",
    example={"beta": 2},
)
def fbeta_score(
    data: Predictions, *, beta: Beta, average: Average = "auto", zero_division: ZeroDivision = None
) -> Scores:
    """The harmonic mean of precision and recall, with recall `beta` times as important."""
    return f_measure(beta).averaged(data, average, zero_division)


@section.metric(SHARE, selects_classes=True, undefined=_NOWHERE)
def jaccard_score(
    data: Predictions, *, average: Average = "auto", zero_division: ZeroDivision = None
) -> Scores:
    """The rows both true and predicted for a class, over those that are either."""
    rate = Rate(lambda c: (c.tp, c.fp + c.fn), undefined_is_zero=True)
    return rate.averaged(data, average, zero_division)


@section.metric(SHARE, selects_classes=True, undefined=_NO_NEGATIVES)
def specificity_score(
    data: Predictions, *, average: Average = "auto", zero_division: ZeroDivision = None
) -> Scores:
    """Of the rows not of a class, the share that are not predicted as it."""
    return Rate(lambda c: (c.tn, c.fp)).averaged(data.decided, average, zero_division)


@section.metric(SHARE, selects_classes=True, undefined="Every row is predicted as the class.")
def negative_predictive_value(
    data: Predictions, *, average: Average = "auto", zero_division: ZeroDivision = None
) -> Scores:
    """Of the rows not predicted as a class, the share that truly are not."""
    return Rate(lambda c: (c.tn, c.fn)).averaged(data.decided, average, zero_division)


@section.metric(ERROR_RATE, selects_classes=True, undefined=_NO_NEGATIVES)
def false_positive_rate(
    data: Predictions, *, average: Average = "auto", zero_division: ZeroDivision = None
) -> Scores:
    """Of the rows not of a class, the share that are predicted as it."""
    return Rate(lambda c: (c.fp, c.tn)).averaged(data.decided, average, zero_division)


@section.metric(ERROR_RATE, selects_classes=True, undefined=_NO_POSITIVES)
def false_negative_rate(
    data: Predictions, *, average: Average = "auto", zero_division: ZeroDivision = None
) -> Scores:
    """Of the rows truly of a class, the share that are missed."""
    return Rate(lambda c: (c.fn, c.tp)).averaged(data, average, zero_division)


@section.metric(Scale(0, 1, None), needs_positive=True, is_mean=True)
def selection_rate(data: Predictions) -> Scores:
    """The share of rows that are predicted positive. Neither a high nor a low one is better."""
    positive = data.classes.require_positive("The selection rate")
    c = data.compact_counts[positive]
    scores = _for_positive(data, c.predicted / (c.predicted + c.tn + c.fn))
    scores.trials = data.rows.total
    scores.outcomes = lambda: data.y_pred == positive
    return scores


@section.metric(
    GAIN, needs_positive=True, undefined="It needs a positive row and a false positive."
)
def positive_likelihood_ratio(data: Predictions) -> Scores:
    """How much a positive prediction raises the odds: recall over the false positive rate."""
    c = data.decided.compact_counts[data.classes.require_positive("A likelihood ratio")]
    return _for_positive(data, c.tp * (c.fp + c.tn) / (c.fp * c.actual))


@section.metric(LOSS, needs_positive=True, undefined="It needs a positive row and a true negative.")
def negative_likelihood_ratio(data: Predictions) -> Scores:
    """How much of the odds a negative prediction leaves: the miss rate over specificity."""
    c = data.decided.compact_counts[data.classes.require_positive("A likelihood ratio")]
    return _for_positive(data, c.fn * (c.fp + c.tn) / (c.tn * c.actual))


@section.metric(CORRELATION, default=True, undefined="Both truth and prediction are constant.")
def matthews_corrcoef(data: Predictions) -> Scores:
    """The correlation of truth and prediction, which stays informative when classes are rare."""
    c = _single_label(data)
    true_spread = c.sum(c.actual * (c.tn + c.fp))
    predicted_spread = c.sum(c.predicted * (c.tn + c.fn))
    one_constant = (true_spread == 0) != (predicted_spread == 0)
    value = np.where(one_constant, 0, _covariance(c) / np.sqrt(true_spread * predicted_spread))
    message = "Either the truth or the prediction is constant, which counts as no correlation."
    return Scores(value, [Flag(one_constant, "constant_side", message)])


@section.metric(CORRELATION, default=True, undefined="Both sides hold one and the same class.")
def cohen_kappa_score(
    data: Predictions, *, weights: KappaWeights = None, replace_undefined_by: Replacement = None
) -> Scores:
    """Agreement beyond what chance would give."""
    c = _single_label(data)
    if weights is None:
        value = _covariance(c) / c.sum(c.actual * (c.tn + c.fn))
    else:
        data.reserve_scratch(24 * len(data.rows))
        detail = "An answer that is no class has no distance from the truth. Remove weights."
        data.refuse(data.y_pred == len(data.classes), "y_pred", detail)
        total = data.rows.total[:, None]
        gap = np.abs(widened(data.y_true) - data.y_pred) ** (1 if weights == "linear" else 2)
        by_chance = _chance_gap(data.counts.actual / total, data.counts.predicted / total, weights)
        value = 1 - data.rows.mean(gap) / by_chance
    if replace_undefined_by is not None:
        value = np.where(np.isfinite(value), value, replace_undefined_by)
    return Scores(value)


def _share_of_rows(data: Predictions, *, right: bool, normalize: bool) -> Scores:
    def outcomes() -> Bools:
        return data.hits if right else ~data.hits

    weight = data.rows.sum(outcomes())
    total = data.rows.total
    if not normalize:
        return Scores(weight, is_total=True, ceiling=total)
    # Dividing by the sum of both sides makes a perfect score exactly 1 under any weights.
    whole = total if data.rows.weight is None else weight + data.rows.sum(~outcomes())
    return Scores(weight / whole, trials=total, outcomes=outcomes)


def _for_positive(data: Predictions, value: Floats) -> Scores:
    return Scores(value, choices={"average": "binary", "pos_label": data.classes.pos_label})


def _single_label(data: Predictions) -> Counts:
    if data.classes.multilabel:
        raise UnsuitedData("This metric needs one label per row, not a matrix.", "y_true")
    return data.compact_counts


def _covariance(c: Counts) -> Floats:
    """Class by class, which spares the usual formula's difference of two huge squares."""
    return c.sum(c.tp * c.tn - c.fp * c.fn)


def _chance_gap(true: Floats, predicted: Floats, weights: str) -> Floats:
    """The expected (squared) distance between two independent classes, without their table."""

    def one_way(low: Floats, high: Floats) -> Floats:
        reach = low.cumsum(axis=1).cumsum(axis=1)  # sums of (j - i) * low[i], for j from 1
        if weights == "quadratic":
            reach = 2 * reach.cumsum(axis=1) - reach
        gap: Floats = (reach[:, :-1] * high[:, 1:]).sum(axis=1)
        return gap

    return one_way(true, predicted) + one_way(predicted, true)
