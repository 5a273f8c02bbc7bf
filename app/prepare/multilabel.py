"""Rows that have several labels each, sent as a matrix of 0 and 1."""

from collections.abc import Sequence

from app.core.arrays import Bools
from app.core.classes import Classes, Label
from app.core.errors import InvalidInput
from app.core.resources import COPIED_VALUES
from app.prepare.data_options import DataOptions
from app.prepare.frame import Frame
from app.prepare.target import LABEL_FIELDS, SCORE_FIELDS, Target
from app.prepare.values import Value, read_value


def read_multilabel_target(frame: Frame, options: DataOptions) -> Target:
    if options.pos_label is not None and read_value(options.pos_label) != 1:
        raise InvalidInput("In a matrix of labels, 1 marks the positive. Remove it.", "pos_label")
    names, chosen = _chosen_columns(frame, options.labels)
    n_cells = frame.array("y_true").size
    # Marks take a byte a cell, and choosing among the columns copies the scores.
    frame.budget.reserve(COPIED_VALUES, n_cells * (4 if options.labels is None else 20))
    labels = {field: _marks(frame, field)[:, chosen] for field in LABEL_FIELDS if field in frame}
    scores = {
        field: frame.matrix_like(field, "y_true")[:, chosen]
        for field in SCORE_FIELDS
        if field in frame
    }
    return Target(Classes(names, len(names), multilabel=True), labels, scores)


def _marks(frame: Frame, field: str) -> Bools:
    matrix = frame.matrix_like(field, "y_true")
    marks: Bools = matrix == 1
    detail = (
        "A matrix of labels holds 0 and 1. Scores go in y_score. If these are the names of each "
        "row's labels, set label_sets to true."
    )
    frame.refuse(~marks & (matrix != 0), field, detail, "label_sets")
    return marks


def _chosen_columns(
    frame: Frame, listed: Sequence[Value] | None
) -> tuple[list[Label], slice | list[int]]:
    """`labels` picks columns by name, or by number as in scikit-learn, or else names them all."""
    width = frame.matrix("y_true").shape[1]
    names: list[Label] = list(frame.numeric("y_true").names or range(width))
    if listed is None:
        return names, slice(None)
    if len(set(listed)) == len(listed):
        by_name: dict[Value, int] = {name: place for place, name in enumerate(names)}
        numbers = [each for each in map(read_value, listed) if type(each) is int]
        for chosen in ([by_name[each] for each in listed if each in by_name], numbers):
            if len(set(chosen).intersection(range(width))) == len(listed):
                return [names[place] for place in chosen], chosen
        if len(listed) == width:
            return [str(each) for each in listed], slice(None)
    detail = f"List distinct columns from 0 to {width - 1}, or give {width} names, one for each."
    raise InvalidInput(detail, "labels")
