"""One model's columns as datasets, its labels predicted from its scores where it sent none."""

from dataclasses import replace

import numpy as np

from app.core.arrays import Array
from app.core.asks import Datasets
from app.core.classes import Classes, Label
from app.core.dataset import Dataset
from app.core.errors import InvalidInput
from app.core.results import note
from app.core.summaries.predictions import Predictions
from app.core.summaries.scored import Scored
from app.schemas.classes import Target

_AGAINST_REST = note(
    "one_against_rest",
    "One column of scores cannot tell the other classes apart, so predicted labels are judged "
    "as the positive class against all the rest.",
)


def model_datasets(
    target: Target,
    label_field: str,
    score_field: str,
    threshold: float | None = None,
    *,
    predict: bool = False,
) -> Datasets:
    common = (target.rows, target.frame.limits)
    y_true = target.labels["y_true"]
    y_score = target.scores.get(score_field)
    datasets: dict[type[Dataset], Dataset] = {}
    if label_field in target.labels:
        y_pred = target.labels[label_field]
        datasets[Predictions] = Predictions(*common, y_true, y_pred, target.classes)
    elif predict and y_score is not None and (found := _predict(target, y_score, threshold)):
        datasets[Predictions] = Predictions(target.rows, target.frame.limits, *found)
    if y_score is not None:
        datasets[Scored] = Scored(*common, y_true, y_score, target.classes, score_field)
    return datasets


def _predict(
    target: Target, y_score: Array, threshold: float | None
) -> tuple[Array, Array, Classes] | None:
    classes = target.classes
    y_true = target.labels["y_true"]
    if y_score.ndim == 2 and not classes.multilabel:
        if threshold is None:
            return y_true, y_score.argmax(axis=1), classes
        if classes.positive is None:
            raise InvalidInput("A threshold is for one class's scores. Set pos_label.", "threshold")
        y_score = y_score[:, classes.positive]
    if threshold is None and (y_score.min() < 0 or y_score.max() > 1):
        return None
    called = y_score >= (0.5 if threshold is None else threshold)
    return (y_true, called, classes) if classes.multilabel else _two_sides(target, called)


def on_equal_terms(target: Target, ours: Datasets, theirs: Datasets) -> tuple[Datasets, Datasets]:
    """What both models have. If one can only be judged against the rest, so is the other."""
    a, b = ({kind: each[kind] for kind in ours if kind in theirs} for each in (ours, theirs))
    pair = [data for each in (a, b) if isinstance(data := each.get(Predictions), Predictions)]
    if pair and pair[0].classes.labels != pair[1].classes.labels:
        for datasets, data in zip((a, b), pair, strict=True):
            sides = _two_sides(target, data.y_pred == data.classes.positive)
            datasets[Predictions] = Predictions(data.rows, data.limits, *sides)
    return a, b


def _two_sides(target: Target, called: Array) -> tuple[Array, Array, Classes]:
    classes = target.classes
    y_true = target.labels["y_true"]
    positive = classes.require_positive("A threshold")
    if len(classes) == 2:
        return y_true, np.where(called, positive, 1 - positive), replace(classes, n_shown=2)
    if len(classes) > 2 and _AGAINST_REST not in target.frame.notes:
        target.frame.notes.append(_AGAINST_REST)
    label = classes.labels[positive]
    sides = [_opposite(label) if len(classes) == 1 else f"not {label}", label]
    two = Classes(sides, 2, positive=1, unlisted=classes.unlisted)
    return (y_true == positive).astype(np.intp), called.astype(np.intp), two


def _opposite(label: Label) -> Label:
    return type(label)(not label) if label in (0, 1) else f"not {label}"
