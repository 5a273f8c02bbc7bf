"""Predicted classes and scores as a sample. A model with only scores may get labels from them."""

from dataclasses import replace

import numpy as np

from app.core.arrays import Array, Bools, row_sums
from app.core.budget import Budget
from app.core.caching import cached
from app.core.classes import Classes, Label
from app.core.columns import Coded, Columns
from app.core.dataset import Dataset, Datasets
from app.core.errors import InvalidInput
from app.core.probabilities import are_within_unit, at_or_above, rows_not_summing_to_one
from app.core.results import note
from app.core.rows import Rows
from app.core.summaries.predictions import Predictions
from app.core.summaries.scored import Scored
from app.core.summaries.tags import TagPredictions
from app.prepare.cleaning import clean, clean_frame
from app.prepare.conversion import check_lengths
from app.prepare.data_options import DataOptions
from app.prepare.frame import Frame
from app.prepare.multilabel import read_multilabel_target
from app.prepare.sample import Sample
from app.prepare.tag_lists import are_tags, read_tag_target, with_tag_lists
from app.prepare.target import LABEL_FIELDS, Target, read_target
from app.prepare.unknown_predictions import (
    Answers,
    count_unknown,
    dropped_answer_notes,
    pointing_to_unknown_predictions,
    set_aside,
    with_answers,
)

USUAL_THRESHOLD = 0.5

_MACRO_AVERAGE = note(
    "macro_average", "There are two classes and no pos_label, so figures are their macro average."
)
_ONE_AGAINST_REST = note(
    "one_against_rest",
    "One column of scores cannot tell the other classes apart, so predicted labels are judged "
    "as the positive class against all the rest.",
)


def prepare_classification(columns: Columns, options: DataOptions, budget: Budget) -> Sample:
    fields = [field for field in LABEL_FIELDS if field in columns]
    if are_tags(columns, options):
        frame, rows, _ = clean_frame(with_tag_lists(Frame.of(columns, budget), options), options)
        target = read_tag_target(frame, options)
    elif _has_one_label_per_row(columns, fields):
        frame, rows, target = _with_single_labels(columns, fields, options, budget)
    else:
        frame, rows, _ = clean(columns, options, budget)
        target = read_multilabel_target(frame, options)
    if options.unknown_predictions and not target.classes.has_unknown:
        detail = "This option is for predicted labels, one in each row. Remove it."
        raise InvalidInput(detail, "unknown_predictions")
    return classification_sample(frame, rows, target, options, budget)


def _with_single_labels(
    columns: Columns, fields: list[str], options: DataOptions, budget: Budget
) -> tuple[Frame, Rows, Target]:
    answers: Answers = {}
    if options.unknown_predictions:
        columns, answers = set_aside(columns)
    fields = [field for field in fields if field not in answers]
    with pointing_to_unknown_predictions(columns):
        check_lengths({field: columns[field] for field in fields})
        frame, rows, (vocabulary,) = clean(columns, options, budget, fields)
    target = read_target(frame, vocabulary, options)
    if answers:
        target = with_answers(target, frame, answers, vocabulary)
    elif frame.n_dropped:
        target = replace(target, notes=[*target.notes, *dropped_answer_notes(columns)])
    return frame, rows, target


def classification_sample(
    frame: Frame, rows: Rows, target: Target, options: DataOptions, budget: Budget
) -> Sample:
    """From a frame that is clean already, and whose classes are decided."""
    _refuse_idle_thresholds(target, options)
    models = _Models(rows, target, options, budget)
    ours = models.datasets("y_pred", "y_score", options.threshold)
    theirs = models.datasets("baseline_pred", "baseline_score", options.threshold_for_baseline)
    if theirs:
        ours, theirs = models.on_equal_terms(ours, theirs)

    notes = list(target.notes)
    if target.classes.undecided and options.macro_for_two:
        notes.append(_MACRO_AVERAGE)
    predictions = ours.get(Predictions)
    if isinstance(predictions, Predictions) and len(predictions.classes) < len(target.classes):
        notes.append(_ONE_AGAINST_REST)
    sample = Sample.of(frame, budget, ours, theirs, notes)
    return replace(sample, tallies=count_unknown(target, rows))


def _refuse_idle_thresholds(target: Target, options: DataOptions) -> None:
    baseline_needs_one = "baseline_score" in target.scores and "baseline_pred" not in target.labels
    if options.baseline_threshold is not None and not baseline_needs_one:
        detail = "baseline_pred already holds the predictions. Send one of the two."
        raise InvalidInput(detail, "baseline_threshold")
    serves_baseline = baseline_needs_one and options.baseline_threshold is None
    if options.threshold is not None and "y_pred" in target.labels and not serves_baseline:
        detail = "y_pred already holds the predictions. Send one of the two."
        raise InvalidInput(detail, "threshold")


def _has_one_label_per_row(columns: Columns, fields: list[str]) -> bool:
    is_single = isinstance(columns["y_true"], Coded)
    for field in fields:
        if isinstance(columns[field], Coded) != is_single:
            raise InvalidInput(
                f"One of y_true and {field} is a matrix and the other is not. Send labels in "
                "both, or 0/1 matrices in both. A matrix of scores goes in y_score.",
                field,
            )
    return is_single


class _Models:
    """Makes the datasets of the model and of the baseline."""

    def __init__(self, rows: Rows, target: Target, options: DataOptions, budget: Budget) -> None:
        self.rows = rows
        self.target = target
        self.options = options
        self.budget = budget
        self.classes = target.classes
        self.y_true = target.labels["y_true"]

    def datasets(self, label_field: str, score_field: str, threshold: float | None) -> Datasets:
        y_pred = self.target.labels.get(label_field)
        y_score = self.target.scores.get(score_field)
        datasets: dict[type[Dataset], Dataset] = {}
        if y_pred is not None:
            datasets[Predictions] = self._predictions(y_pred)
        elif y_score is not None and (predicted := self._predicted_from(y_score, threshold)):
            predicted.reserve_summary(predicted.y_pred.nbytes)
            datasets[Predictions] = predicted
        if y_score is not None:
            datasets[Scored] = Scored(
                self.rows,
                self.budget,
                self.y_true,
                y_score,
                self.classes,
                score_field,
                self._are_labels_independent,
            )
        return datasets

    def on_equal_terms(self, ours: Datasets, theirs: Datasets) -> tuple[Datasets, Datasets]:
        """What both models have. If one can only be judged against the rest, so is the other."""
        shared = [kind for kind in ours if kind in theirs]
        if not shared:
            detail = "One model has only labels, the other only scores. Send a threshold."
            raise InvalidInput(detail, "threshold")
        ours = {kind: ours[kind] for kind in shared}
        theirs = {kind: theirs[kind] for kind in shared}
        match ours.get(Predictions), theirs.get(Predictions):
            case Predictions() as a, Predictions() as b if a.classes.labels != b.classes.labels:
                ours[Predictions] = self._against_rest(a.y_pred == a.classes.positive)
                theirs[Predictions] = self._against_rest(b.y_pred == b.classes.positive)
        return ours, theirs

    def _predicted_from(self, y_score: Array, threshold: float | None) -> Predictions | None:
        """None where there is no threshold, and the usual one would make no sense."""
        if not self.options.predicts_labels:
            return None
        if y_score.ndim == 2 and not self.classes.multilabel:
            if threshold is None:
                return self._predictions(y_score.argmax(axis=1))
            if self.classes.positive is None:
                detail = "A threshold is for one class's scores. Set pos_label."
                raise InvalidInput(detail, "threshold")
            y_score = y_score[:, self.classes.positive]
        elif threshold is None and self._has_one_class_per_row(y_score):
            return self._predictions(
                y_score.argmax(axis=1)[:, None] == np.arange(len(self.classes))
            )
        if threshold is None:
            if not are_within_unit(y_score):
                return None
            threshold = USUAL_THRESHOLD
        called = at_or_above(y_score, threshold)
        return self._predictions(called) if self.classes.multilabel else self._against_rest(called)

    def _has_one_class_per_row(self, y_score: Array) -> bool:
        """One-hot truth beside a softmax is a matrix of labels only in its form."""
        is_one_hot = self.classes.multilabel and (row_sums(self.y_true) == 1).all()
        return bool(is_one_hot and not rows_not_summing_to_one(y_score).any())

    @cached
    def _are_labels_independent(self) -> bool:
        """Decided once, so that every group, replica and model gets the same kind of loss."""
        if not self.classes.multilabel:
            return False
        y_score = next(iter(self.target.scores.values()))
        is_one_hot = (row_sums(self.y_true) == 1).all()
        return not is_one_hot or bool(rows_not_summing_to_one(y_score).mean() >= 0.5)

    def _predictions(self, y_pred: Array) -> Predictions:
        if sets := self.target.tag_sets:
            return TagPredictions(
                self.rows, self.budget, self.y_true, y_pred, self.classes, sets=sets
            )
        return Predictions(self.rows, self.budget, self.y_true, y_pred, self.classes)

    def _against_rest(self, called: Bools) -> Predictions:
        """Predictions of two classes, from the rows that are called positive."""
        classes = self.classes
        positive = classes.require_positive("A threshold")
        if len(classes) == 2:
            y_true = self.y_true
            y_pred = (called if positive else ~called).view(np.int8)
            sides = replace(classes, n_shown=2)
        else:
            y_true = (self.y_true == positive).view(np.int8)
            y_pred = called.view(np.int8)
            labels = [_name_of_rest(classes, positive), classes.labels[positive]]
            sides = Classes(labels, 2, positive=1, unlisted=classes.unlisted)
        return Predictions(self.rows, self.budget, y_true, y_pred, sides)


def _name_of_rest(classes: Classes, positive: int) -> Label:
    label = classes.labels[positive]
    is_zero_one = len(classes) == 1 and label in (0, 1)
    return type(label)(not label) if is_zero_one else f"not {label}"
