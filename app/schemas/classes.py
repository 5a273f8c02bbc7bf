"""A request's classes, decided once: their order, the positive one, and the encoded truth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from app.core.arrays import Array, Bools
from app.core.classes import Classes, Label
from app.core.errors import InvalidInput, listing, quote
from app.core.results import note
from app.core.rows import Rows
from app.schemas.frame import Frame
from app.schemas.labels import Vocabulary, reading
from app.schemas.score_columns import named_classes

_LABEL_FIELDS = ("y_true", "y_pred", "baseline_pred")
_SCORE_FIELDS = ("y_score", "baseline_score")
_MACRO = "There are two classes and no pos_label, so figures are their macro average."


@dataclass(frozen=True)
class Target:
    frame: Frame
    rows: Rows
    classes: Classes
    labels: dict[str, Array]  # each label field, as codes or as a boolean matrix
    scores: dict[str, Array]  # each score field, a matrix's columns in the order of the classes


def read_target(
    frame: Frame,
    complete_rows: Callable[[Frame], Rows],
    listed: list[Any] | None,
    pos_label: Any,
    fold: bool,
    *,
    macro_for_two: bool,
) -> Target:
    fields = [field for field in _LABEL_FIELDS if field in frame]
    for field in fields:
        if (field in frame.coded) != ("y_true" in frame.coded):
            raise InvalidInput(
                f"One of y_true and {field} is a matrix and the other is not. Send labels in "
                "both, or 0/1 matrices in both. A matrix of scores goes in y_score.",
                field,
            )
    if "y_true" not in frame.coded:
        return _multilabel(frame, complete_rows(frame), fields, listed, pos_label)
    words = Vocabulary(frame, fields, listed or (), fold=fold)
    rows = complete_rows(frame)
    found = words.classes()
    named = {field: named_classes(frame, field, words, found) for field in _SCORE_FIELDS}
    orders = [each for each in named.values() if each and len(each) > 1]
    shown = words.listed or (orders[0] if orders else _implied(frame, found))
    classes = _classes(words, found, shown, pos_label, macro_for_two)
    if classes.undecided and macro_for_two:
        frame.notes.append(note("macro_average", _MACRO))
    labels = {field: words.encode(field, classes.labels) for field in fields}
    scores = {f: ordered_scores(frame, f, classes, named[f]) for f in _SCORE_FIELDS if f in frame}
    return Target(frame, rows, classes, labels, scores)


def _classes(
    words: Vocabulary, found: list[Label], shown: list[Label], pos_label: Any, macro_for_two: bool
) -> Classes:
    known = set(shown)
    outside = [label for label in found if label not in known]
    unlisted = None
    if outside:
        detail = f"The class {quote(outside[0])} is not in labels. Add it there, or drop its rows."
        unlisted = words.locate(outside[0], detail)
    labels = shown + outside
    positive = _positive(words, labels, pos_label, n_found=len(found))
    if positive is not None and positive not in labels:
        labels.append(positive)
    place = None if positive is None else labels.index(positive)
    return Classes(labels, len(shown), place, unlisted=unlisted, macro_for_two=macro_for_two)


def _positive(words: Vocabulary, labels: list[Label], stated: Any, n_found: int) -> Label | None:
    if stated is None:
        return words.label(1) if _is_zero_one(labels) else None
    label = words.label(stated)
    if label is None and n_found < 2:  # one class, and a positive one of another type
        return str(stated)
    if label not in labels and n_found > 1:
        detail = f"{quote(stated)} is not one of the classes. Use one of {listing(labels)}."
        raise InvalidInput(detail, "pos_label")
    return label


def _is_zero_one(labels: Sequence[Label]) -> bool:
    return len(labels) <= 2 and (set(labels) <= {0, 1} or set(labels) <= {-1, 1})


def _implied(frame: Frame, found: list[Label]) -> list[Label]:
    """Two columns of scores beside only 0s, or only 1s, are still those of 0 and 1."""
    has_pair = any(field in frame and frame.matrix(field).shape[1] == 2 for field in _SCORE_FIELDS)
    if len(found) == 1 and has_pair and _is_zero_one(found):
        kind = type(found[0])
        return [-1, 1] if found[0] == -1 else [kind(0), kind(1)]
    return found


def ordered_scores(frame: Frame, field: str, classes: Classes, named: list[Label] | None) -> Array:
    matrix = frame.matrix(field)
    if matrix.shape[1] == 1:
        classes.require_positive("One column of scores")
        if named and named[0] != classes.pos_label:
            raise InvalidInput(
                f"The column is named after the class {quote(named[0])}, and the positive class "
                f"is {quote(classes.pos_label)}. Set pos_label to the class that it scores.",
                "pos_label",
            )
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
        return matrix[:, [places[label] for label in classes.shown]]
    return matrix


def _multilabel(
    frame: Frame, rows: Rows, fields: list[str], listed: list[Any] | None, pos_label: Any
) -> Target:
    if pos_label is not None and reading(pos_label) != 1:
        raise InvalidInput("In a matrix of labels, 1 marks the positive. Remove it.", "pos_label")
    names, chosen = _label_columns(frame, listed)
    labels = {field: _marks(frame, field)[:, chosen] for field in fields}
    scores = {f: frame.matrix_like(f, "y_true")[:, chosen] for f in _SCORE_FIELDS if f in frame}
    return Target(frame, rows, Classes(names, len(names), multilabel=True), labels, scores)


def _marks(frame: Frame, field: str) -> Bools:
    matrix = frame.matrix_like(field, "y_true")
    marks: Bools = matrix == 1
    detail = "A matrix of labels holds 0 and 1. Scores go in y_score."
    frame.refuse(~marks & (matrix != 0), field, detail)
    return marks


def _label_columns(frame: Frame, listed: list[Any] | None) -> tuple[list[Label], slice | list[int]]:
    """`labels` picks columns by number, as in scikit-learn, or by name, or else names them all."""
    width = frame.matrix("y_true").shape[1]
    names: list[Label] = list(frame.names.get("y_true") or range(width))
    if listed is None:
        return names, slice(None)
    if len(set(listed)) == len(listed):
        if set(listed) <= set(names):
            chosen = [names.index(each) for each in listed]
            return [names[place] for place in chosen], chosen
        numbers = [each for each in map(reading, listed) if type(each) is int and 0 <= each < width]
        if len(set(numbers)) == len(listed):
            return [names[place] for place in numbers], numbers
        if len(listed) == width:
            return [str(each) for each in listed], slice(None)
    detail = f"List distinct columns from 0 to {width - 1}, or give {width} names, one for each."
    raise InvalidInput(detail, "labels")
