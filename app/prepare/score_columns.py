"""Scores in the order of the classes. Where their meaning is in doubt, they are refused."""

import numpy as np

from app.core.arrays import Array, Floats
from app.core.classes import Classes, Label
from app.core.errors import InvalidInput
from app.core.messages import listing, quote
from app.core.probabilities import are_within_unit, rows_not_summing_to_one
from app.prepare.class_names import ClassNames, are_counters
from app.prepare.frame import Frame
from app.prepare.labels import Vocabulary


def named_classes(
    frame: Frame, field: str, vocabulary: Vocabulary, found: list[Label], *, are_tags: bool = False
) -> list[Label] | None:
    """The class of each column, or None where the columns are taken in the classes' order."""
    column = frame.numeric(field)
    names = column.names
    if not names:
        if not are_tags:  # whose scores need not sum to 1
            _refuse_two_models(frame, field, is_listed=bool(vocabulary.listed))
        return None
    if names == [field]:  # the usual name, which stands for no class
        return None
    known = list(dict.fromkeys([*vocabulary.listed, *found]))
    class_names = ClassNames(vocabulary, known)
    if len(names) == 1:
        label = class_names.of_one(names[0])
        return None if label is None else [label]
    if labels := class_names.of_all(names):
        return labels

    listed = vocabulary.listed
    follows_labels = len(listed) == len(names) and not class_names.contradict(names, listed)
    if are_counters(names) or (follows_labels and not column.is_keyed):
        if not are_tags:
            _refuse_two_models(frame, field, is_listed=bool(listed))
        return None
    remedy = "Name each after its class"
    if not (listed or column.is_keyed):
        remedy += ", or set labels to the class of each, in order"
    if len(names) == 2:
        remedy += ". For two models, send one column for each"
    raise InvalidInput(
        f"The names {listing(names)} do not tell which of the classes {listing(known)} each "
        f"score is for. {remedy}.",
        field,
    )


def ordered_scores(frame: Frame, field: str, classes: Classes, named: list[Label] | None) -> Array:
    matrix = frame.matrix(field)
    if matrix.shape[1] == 1:
        _check_lone_column(classes, named)
        return matrix[:, 0]
    if matrix.shape[1] != classes.n_shown or (named and set(named) != set(classes.shown)):
        raise InvalidInput(
            f"There are {matrix.shape[1]} columns of scores, which do not match the "
            f"{classes.n_shown} classes {listing(classes.shown)}. Set labels to the class of each "
            "column, in order.",
            field,
        )
    if classes.positive is not None and classes.positive >= classes.n_shown:
        raise InvalidInput("The positive class has no column. Add it to labels.", "pos_label")
    if named and named != classes.shown:
        places = {label: place for place, label in enumerate(named)}
        return frame.reordered(field, [places[label] for label in classes.shown])
    return matrix


def refuse_scores_of_predicted_class(
    y_pred: Array, y_score: Floats, classes: Classes, field: str
) -> None:
    """Some tools write one score: how sure the model is of the label that it predicted.

    Such a score is never below chance, and is no lower where another class is predicted.
    """
    if y_score.ndim > 1 or y_score.min() < 1 / len(classes) or not are_within_unit(y_score):
        return
    is_called = y_pred == classes.positive
    is_other = ~is_called & (y_pred < len(classes))  # an answer that is no class says nothing
    has_both_sides = is_called.any() and is_other.any()
    if has_both_sides and np.median(y_score[is_other]) >= y_score[is_called].min():
        raise InvalidInput(
            "The scores look like the probability of whichever class was predicted. Send that of "
            "the positive class (of two classes, 1 - score where the other is predicted) or, if "
            "they are that already, leave out the predicted labels.",
            field,
        )


def _refuse_two_models(frame: Frame, field: str, *, is_listed: bool) -> None:
    """Two columns that no name ties to the classes may be the probabilities of two models."""
    matrix = frame.matrix(field)
    if matrix.shape[1] != 2 or not are_within_unit(matrix):
        return
    is_off = rows_not_summing_to_one(matrix)
    has_names = bool(frame.numeric(field).names)
    # Rows sent as lists are meant to be classes, unless their two scores rise and fall together.
    if not is_off.any():
        return
    if not has_names and (is_listed or not _move_together(matrix)):
        return
    vouch = "name each column after its class" if has_names else "list them in labels"
    detail = (
        "The two scores do not sum to 1, so they may be those of two models. Send one column for "
        f"each model or, if they are the scores of two classes, {vouch}."
    )
    frame.refuse(is_off, field, detail)


def _move_together(pairs: Floats) -> bool:
    one, other = (pairs - pairs.mean(axis=0)).T
    return bool(one @ other > 0)


def _check_lone_column(classes: Classes, named: list[Label] | None) -> None:
    classes.require_positive("One column of scores")
    if named and named[0] != classes.pos_label:
        raise InvalidInput(
            f"The column is named after the class {quote(named[0])}, and the positive class "
            f"is {quote(classes.pos_label)}. Set pos_label to the class that it scores, or "
            "rename it.",
            "pos_label",
        )
