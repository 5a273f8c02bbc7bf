"""Predictions that are missing or no class, as a language model's may be, counted as wrong."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from app.core.arrays import Array, count_codes
from app.core.classes import Classes
from app.core.codes import code_type
from app.core.columns import Coded, Columns, Numeric
from app.core.errors import InvalidInput
from app.core.messages import listing
from app.core.resources import COPIED_VALUES
from app.core.results import Note, Tallies, note
from app.core.rows import Rows
from app.prepare.data_options import IF_NO_CLASS
from app.prepare.frame import Frame
from app.prepare.labels import Vocabulary, spelling_key
from app.prepare.score_columns import refuse_scores_of_predicted_class
from app.prepare.target import LABEL_FIELDS, MODELS, Target
from app.prepare.values import is_blank, read_value

Answers = Mapping[str, Coded]  # the predictions as they were sent, by field

_MOST_QUOTED = 5


def set_aside(columns: Columns) -> tuple[Columns, Answers]:
    """As bare codes, the answers follow their rows, and have no say in the classes."""
    fields = [field for field, _ in MODELS]
    answers = {f: each for f, each in columns.items() if f in fields and isinstance(each, Coded)}
    return {**columns, **{field: Numeric(each.codes) for field, each in answers.items()}}, answers


def with_answers(target: Target, frame: Frame, answers: Answers, vocabulary: Vocabulary) -> Target:
    classes = replace(target.classes, has_unknown=True)
    labels = dict(target.labels)
    notes = list(target.notes)
    for field, score_field in MODELS:
        if field not in answers:
            continue
        sent = frame.array(field)
        n_bytes = sent.nbytes + len(sent) * code_type(len(classes)).itemsize
        frame.budget.reserve(COPIED_VALUES, n_bytes)
        kept = Coded.compact(sent, answers[field].values)
        codes = _class_codes(kept.values, vocabulary, classes)
        labels[field] = codes[kept.codes]
        notes += _notes(field, kept, codes == len(classes), classes)
        if (scores := target.scores.get(score_field)) is not None:
            refuse_scores_of_predicted_class(labels[field], scores, classes, score_field)
    return replace(target, classes=classes, labels=labels, notes=notes)


def count_unknown(target: Target, rows: Rows) -> Tallies:
    """Rows count as they do in `n_samples`."""

    def count(field: str) -> int:
        is_unknown = target.labels[field] == len(target.classes)
        return int(rows.sum(is_unknown).sum() if rows.frequencies else is_unknown.sum())

    tallies: Tallies = {}
    if target.classes.has_unknown and "y_pred" in target.labels:
        tallies["n_unknown"] = count("y_pred")
    if target.classes.has_unknown and "baseline_pred" in target.labels:
        tallies["baseline_n_unknown"] = count("baseline_pred")
    return tallies


def dropped_answer_notes(columns: Columns) -> list[Note]:
    if not any(is_blank(cell) for each in set_aside(columns)[1].values() for cell in each.values):
        return []
    message = "Rows with no prediction were dropped, which flatters a model that gave no answer."
    return [note("dropped_predictions", f"{message} {IF_NO_CLASS}")]


@contextmanager
def pointing_to_unknown_predictions(columns: Columns) -> Iterator[None]:
    """Free text among the predictions gets the labels refused: as too long, or of two kinds."""
    try:
        yield
    except InvalidInput as fault:
        cells = (cell for each in set_aside(columns)[1].values() for cell in each.values)
        has_text = any(isinstance(read_value(cell), str) for cell in cells)
        is_of_labels = len(fault.path) > 1 and fault.path[0] in LABEL_FIELDS
        if has_text and is_of_labels and "missing" not in fault.detail:
            advised = InvalidInput(f"{fault.detail} {IF_NO_CLASS}", *fault.path)
            raise advised.offering(*fault.options, "unknown_predictions") from None
        raise


def _class_codes(cells: list[Any], vocabulary: Vocabulary, classes: Classes) -> Array:
    codes: dict[Any, int] = {label: code for code, label in enumerate(classes.labels)}
    labels = (None if is_blank(cell) else vocabulary.of_name(cell) for cell in cells)
    return np.array([codes.get(label, len(classes)) for label in labels], code_type(len(classes)))


def _notes(field: str, answers: Coded, is_unknown: Array, classes: Classes) -> list[Note]:
    if not is_unknown.any():
        return []
    by_count = np.argsort(-count_codes(answers.codes, len(answers.values)), kind="stable")
    unknown = [answers.values[code] for code in by_count[is_unknown[by_count]].tolist()]
    shown = [None if is_blank(cell) else cell for cell in unknown[:_MOST_QUOTED]]
    message = f"Answers in {field} that are no class count as wrong, such as {listing(shown)}."
    spellings = {spelling_key(label) for label in classes.labels if isinstance(label, str)}
    if any(isinstance(cell, str) and spelling_key(cell) in spellings for cell in unknown):
        message += " Some differ from a class only by case or spaces: fold_labels accepts those."
    return [note("unknown_predictions", message)]
