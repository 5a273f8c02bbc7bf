"""Metrics of scores and probabilities."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from annotated_types import Gt, Le
from typing_extensions import Doc

from app.core.arrays import Bools, Floats, any_in_row, factorize, row_sums
from app.core.catalog import LOSS, SHARE, SKILL, Scale, Section
from app.core.errors import InvalidInput
from app.core.options import Average, Normalize, TopK
from app.core.probabilities import outside_unit
from app.core.results import Choices
from app.core.scores import Flag, Scores
from app.core.summaries.scored import Scored
from app.core.summaries.thresholds import Thresholds

section = Section("probability")

ScaleByHalf = Annotated[
    Literal["auto"] | bool, Doc("Halve the score, to lie in [0, 1]. 'auto' does for two classes.")
]
MaxFpr = Annotated[
    Annotated[float, Gt(0), Le(1)] | None,
    Doc("Take the area up to this false positive rate, rescaled so that chance is 0.5."),
]
MultiClass = Annotated[
    Literal["ovr", "ovo"], Doc("Score each class against the rest, or against each other class.")
]

_EPSILON = float(np.finfo(np.float64).eps)
_ONE_CLASS = "It needs rows of two classes, and the truth holds only one."
_THREE_CLASSES = {
    "y_true": [0, 1, 2, 2],
    "y_score": [[0.5, 0.3, 0.2], [0.3, 0.4, 0.3], [0.2, 0.5, 0.3], [0.7, 0.2, 0.1]],
}


@section.metric(LOSS, default=True, is_mean=True)
def log_loss(data: Scored, *, normalize: Normalize = True) -> Scores:
    """The mean of -log(the probability given to the true class): the cross-entropy."""
    p = data.probabilities
    if data.is_per_label:
        data.reserve_scratch(32 * data.n_cells)
        log_p = _log_of_own_side(p, data.y_true)
    elif data.is_column:
        log_p = _log_of_own_side(p, data.is_positive)
    else:
        log_p = np.log(np.maximum(data.own_score, 0))
    floor = np.log(_EPSILON)
    message = "A true class has a probability below machine epsilon, and was clipped to it."
    flag = Flag(data.rows.sum(any_in_row(log_p < floor)) > 0, "clipped", message)
    total = -data.rows.sum(log_p.clip(floor, np.log1p(-_EPSILON), out=log_p))
    scores = _of_losses(data, (total.T / data.rows.total).T if normalize else total)
    scores.flags.append(flag)
    scores.is_total = not normalize
    scores.size = np.ones(len(total))
    n = 1.0 if normalize else data.rows.total
    scores.ceiling = -n * floor
    mean = scores.value / n
    scores.if_wrong = lambda: -n * np.log(-np.expm1(-mean))
    return scores


@section.metric(Scale(0, 2, "lower"), default=True, is_mean=True)
def brier_score_loss(data: Scored, *, scale_by_half: ScaleByHalf = "auto") -> Scores:
    """The mean squared error of the probabilities."""
    has_two_sides = data.width <= 2 or data.is_per_label
    halve = has_two_sides if scale_by_half == "auto" else scale_by_half
    return _brier(data, 1 if halve else 2)


@section.metric(SKILL, undefined=_ONE_CLASS)
def d2_log_loss_score(data: Scored) -> Scores:
    """The share of log loss that the model saves over predicting the class frequencies."""
    scores = log_loss(data)
    share, rest = _class_shares(data)
    entropy = _per_choice(data, np.where(share > 0, share * np.log1p(rest / share), 0))
    return _saved(scores, entropy)


@section.metric(SKILL, undefined=_ONE_CLASS)
def d2_brier_score(data: Scored) -> Scores:
    """The share of the Brier score that the model saves over predicting the class frequencies."""
    share, rest = _class_shares(data)
    return _saved(_brier(data, 2), _per_choice(data, share * rest))


@section.metric(SHARE, default=True, undefined=_ONE_CLASS, by_rank=True)
def roc_auc_score(
    data: Scored,
    *,
    average: Average = "auto",
    multi_class: MultiClass = "ovr",
    max_fpr: MaxFpr = None,
) -> Scores:
    """The chance that a positive row outscores a negative one: the area under the ROC curve."""
    if multi_class == "ovo" and data.width > 2 and not data.classes.multilabel:
        return _one_against_one(data, average, max_fpr)
    if max_fpr is not None and max_fpr < 1:
        data.reserve_scratch(64 * len(data.rows))
        return data.averaged(lambda steps: _partial_area(steps, max_fpr), average)
    scores = data.averaged(Thresholds.roc_area, average)
    if scores.choices and scores.choices["average"] == "binary":
        scores.roc = data.thresholds(data.classes.require_positive("ROC AUC"))
    return scores


@section.metric(SHARE, default=True, undefined="No row is truly of the class.", by_rank=True)
def average_precision_score(data: Scored, *, average: Average = "auto") -> Scores:
    """The mean precision at each positive row: the area under the precision-recall curve."""
    return data.averaged(Thresholds.average_precision, average)


@section.metric(SHARE, undefined=_ONE_CLASS, by_rank=True, inflated_by_noise=True)
def ks_statistic(data: Scored, *, average: Average = "auto") -> Scores:
    """The widest gap between the score distributions of the positive and the negative rows."""

    def widest_gap(at: Thresholds) -> Floats:
        tpr = at.tp / at.steps.spread(at.n_positive)
        return at.steps.max(np.abs(tpr - at.fp() / at.steps.spread(at.n_negative)))

    data.reserve_scratch(24 * len(data.rows))
    return data.averaged(widest_gap, average)


@section.metric(SHARE, example=_THREE_CLASSES, is_mean=True)
def top_k_accuracy_score(data: Scored, *, k: TopK = 2, normalize: Normalize = True) -> Scores:
    """The share of rows whose true class is among the `k` highest scores."""
    data.reserve_scratch(10 * data.n_cells + 40 * len(data.rows))
    if data.is_column:  # as in scikit-learn, the other class scores the middle of the scale
        score = data.y_score
        sign = np.where(data.is_positive, 1, -1)
        is_probability = ~data.rows.max(outside_unit(score))
        lead = sign * (score - data.rows.spread(0.5 * is_probability))
        above = lead < 0
        tied = 1 + (lead == 0)
    else:
        own = data.own_score[:, None]
        above = row_sums(data.y_score > own)
        tied = row_sums(data.y_score == own)
    credit = ((k - above) / tied).clip(0, 1)
    hits = data.rows.sum(credit)
    total = data.rows.total
    if not normalize:
        return Scores(hits, choices=_choices(data), is_total=True, ceiling=total)
    return Scores(hits / (hits + data.rows.sum(1 - credit)), choices=_choices(data), trials=total)


@section.metric(LOSS, is_mean=True)
def hinge_loss(data: Scored) -> Scores:
    """The mean shortfall of the true class's margin from 1, for decision values."""
    if data.is_column:
        shortfall = 1 - data.y_score * (2.0 * data.is_positive - 1)
    else:
        data.reserve_scratch(8 * data.n_cells + 32 * len(data.rows))
        rivals = data.y_score.copy()
        rivals[np.arange(len(rivals)), data.codes] = -np.inf
        shortfall = 1 - (data.own_score - rivals.max(axis=1))
    return Scores(data.rows.mean(np.maximum(shortfall, 0)), choices=_choices(data))


def _choices(data: Scored) -> Choices:
    """A matrix is scored whole, so only one column of scores involves the positive class."""
    if data.is_column:
        return {"average": "binary", "pos_label": data.classes.pos_label}
    return {"average": None, "pos_label": None}


def _of_losses(data: Scored, losses: Floats) -> Scores:
    """From each group's loss or, where labels are independent, from groups by labels."""
    if not data.is_per_label:
        return Scores(losses, choices=_choices(data))
    message = "A row may have several labels, so this is the mean of each label's binary loss."
    flag = Flag(np.ones(len(losses), bool), "per_label", message)
    choices: Choices = {"average": "macro", "pos_label": None}
    return Scores(losses.mean(axis=1), [flag], losses, data.classes.shown, choices=choices)


def _brier(data: Scored, worst: float) -> Scores:
    scores = _of_losses(data, _squared_error(data) * (worst / 2))
    scores.range = (0, worst)
    miss = np.sqrt(scores.value / worst)
    scores.if_wrong = lambda: worst * np.square(1 - miss)
    return scores


def _saved(loss: Scores, by_frequencies: Floats) -> Scores:
    """The share of the class frequencies' loss that the model saves."""
    value = 1 - loss.value / by_frequencies
    scores = replace(loss, value=value, parts=None, range=None, ceiling=np.inf)
    if if_wrong := loss.if_wrong:
        scores.if_wrong = lambda: 1 - if_wrong() / by_frequencies
    return scores


def _per_choice(data: Scored, terms: Floats) -> Floats:
    """A sum over the classes. Independent labels are each a choice of two, and are averaged."""
    total: Floats = terms.sum(axis=1) / (data.width if data.is_per_label else 1)
    return total


def _log_of_own_side(p: Floats, is_positive: Bools) -> Floats:
    """log(p) or log(1 - p), by arithmetic: choosing row by row costs more than the logarithm."""
    signed = p - ~is_positive
    lost = signed + ~is_positive - p  # to rounding in p - 1, which is all there is to a tiny p
    log_p: Floats = np.log(np.abs(signed, out=signed), out=signed)
    log_p += lost
    return log_p


def _squared_error(data: Scored) -> Floats:
    """Summed over the classes, of which one column stands for two."""
    if data.is_per_label:
        data.reserve_scratch(24 * data.n_cells)
        return 2 * data.rows.mean(np.square(data.probabilities - data.y_true))
    if data.is_column:
        return 2 * data.rows.mean(np.square(data.probabilities - data.is_positive))
    error = data.probabilities.copy()
    error[np.arange(len(error)), data.codes] -= 1
    per_class: Floats = data.rows.mean(np.square(error, out=error))
    return per_class.sum(axis=1)  # type: ignore[no-any-return]


def _class_shares(data: Scored) -> tuple[Floats, Floats]:
    """Each class's share of the weight, and the others' share, which `1 - share` could lose."""
    if data.is_per_label:
        sides = [data.rows.mean(data.y_true), data.rows.mean(~data.y_true)]
        return np.hstack(sides), np.hstack(sides[::-1])
    share = data.class_weights / data.class_weights.sum(axis=1, keepdims=True)
    largest = np.arange(share.shape[1]) == share.argmax(axis=1)[:, None]
    return share, np.where(largest, (share * ~largest).sum(axis=1, keepdims=True), 1 - share)


def _partial_area(at: Thresholds, max_fpr: float) -> Floats:
    """McClish's standardised area, up to `max_fpr`."""
    n_positive = at.steps.spread(at.n_positive)
    n_negative = at.steps.spread(at.n_negative)
    run = at.negative / n_negative
    rise = at.positive / n_positive
    start = np.roll(at.fp() / n_negative, 1)
    start[at.steps.starts] = 0
    width = np.clip(max_fpr - start, 0, run)
    height = at.tp / n_positive - rise * (1 - np.where(run > 0, width / run, 0) / 2)
    mean_height = at.steps.add(width * height) / max_fpr
    return 0.5 * (1 + (mean_height - max_fpr / 2) / (1 - max_fpr / 2))


def _one_against_one(data: Scored, average: Average, max_fpr: MaxFpr) -> Scores:
    """Hand and Till's mean over pairs of classes, with one sort per class rather than per pair."""
    if average not in ("auto", "macro", "weighted") or max_fpr not in (None, 1):
        detail = "'ovo' takes average 'macro' or 'weighted', and no max_fpr. Use 'ovr' for those."
        raise InvalidInput(detail, "multi_class")
    data.reserve_scratch(100 * len(data.rows))
    present, places = factorize(data.codes)
    sizes = data.class_weights[:, present]
    weighted = average == "weighted"
    total = weight = np.zeros(len(sizes))
    for place, code in enumerate(data.budget.paced(present)):
        at = Thresholds.of(data.rows, *data.against_rest(code), locate=True)
        areas = data.rows.tally(places, len(present), at.by_row(at.positives_above())) / sizes
        areas[:, place] = np.nan
        pair = ~np.isnan(areas) * (sizes + sizes[:, [place]] if weighted else 1)
        total = total + np.nansum(areas * pair, axis=1)
        weight = weight + pair.sum(axis=1)
    flag = Flag(
        any_in_row(data.class_weights == 0), "undefined_part", "A class with no rows is left out."
    )
    choices: Choices = {"average": "weighted" if weighted else "macro", "pos_label": None}
    return Scores(total / weight, [flag], choices=choices)
