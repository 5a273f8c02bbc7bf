"""Rows that have several labels each, sent as lists of names."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from app.core.arrays import Array
from app.core.classes import Classes, Label
from app.core.columns import AnyColumn, Coded, Columns, Lists, Numeric
from app.core.errors import InvalidInput
from app.core.messages import listing
from app.core.resources import COPIED_VALUES, PARTS, SCRATCH
from app.core.results import Note, note
from app.core.summaries.tags import TagSets
from app.prepare.conversion import check_lengths
from app.prepare.data_options import DataOptions
from app.prepare.frame import Frame
from app.prepare.labels import Vocabulary, class_notes, with_typed_labels
from app.prepare.list_cells import is_list_of_names, lists_in
from app.prepare.list_columns import to_lists
from app.prepare.score_columns import named_classes, ordered_scores
from app.prepare.target import LABEL_FIELDS, SCORE_FIELDS, Target, checked_classes
from app.prepare.values import is_blank

_MOST_IN_A_MATRIX = 64  # tags. With more, lists take less memory


def are_tags(columns: Columns, options: DataOptions) -> bool:
    """Lists of integers may as well be a faulty matrix, so those take `label_sets`."""
    if options.label_sets or options.label_separator:
        return True
    labels = {field: columns[field] for field in LABEL_FIELDS if field in columns}
    lists = {field: each for field, each in labels.items() if isinstance(each, Lists)}
    for field, column in lists.items():
        _refuse_numbers(field, column)
    return bool(lists) or _spell_lists(list(labels.values()), options)


def with_tag_lists(frame: Frame, options: DataOptions) -> Frame:
    if options.pos_label is not None:
        raise InvalidInput("Each tag is scored for itself. Remove it.", "pos_label")
    lists = {}
    for field in filter(frame.__contains__, LABEL_FIELDS):
        if isinstance(matrix := frame.columns[field], Numeric):
            _refuse_matrix(field, matrix, options)
            frame.budget.spend(COPIED_VALUES, 4 * matrix.n_values)
            lists[field] = to_lists(matrix)
        else:
            lists[field] = lists_in(frame, field, options.label_separator)
    return frame.with_columns(lists)


def read_tag_target(frame: Frame, options: DataOptions) -> Target:
    fields = [field for field in LABEL_FIELDS if field in frame]
    lists = {field: _without_blanks(frame.lists(field)) for field in fields}
    n_values = sum(each.n_values for each in lists.values())
    frame.budget.spend(COPIED_VALUES, 2 * n_values)
    frame.budget.reserve(SCRATCH, 48 * n_values)
    frame.budget.spend(PARTS, sum(len(each.items.values) for each in lists.values()))

    # As columns of single labels, the tags get the same type and the same checks.
    tags = replace(frame, columns={field: each.items for field, each in lists.items()}, origin=None)
    with _faults_by_row(frame, lists):
        check_lengths(tags.columns)
        coded = [tags.coded(field) for field in fields]
        vocabulary = Vocabulary.of(options.labels or (), coded, fold=options.fold_labels)
        tags = with_typed_labels(tags, fields, vocabulary)
        for field in fields:
            is_gap = np.array([tag is None for tag in tags.coded(field).values], bool)
            tags.refuse(is_gap[tags.coded(field).codes], field, "A tag is missing. Remove it.")
        found = checked_classes(tags, fields, vocabulary)

    classes, scores = _classes_and_scores(frame, vocabulary, found)
    sets = _tag_sets(tags, lists, classes.labels)
    notes = class_notes(found, vocabulary.listed) + _unlisted_notes(found, classes.labels)
    places = dict(zip(fields, np.arange(len(sets.spans)).reshape(len(fields), -1), strict=True))
    if len(classes) > _MOST_IN_A_MATRIX and not scores:
        return Target(classes, places, scores, notes, sets)
    frame.budget.spend(COPIED_VALUES, len(sets.spans) * len(classes) // 8)
    labels = {field: sets.take(own).as_matrix(len(classes)) for field, own in places.items()}
    return Target(classes, labels, scores, notes)


def _spell_lists(columns: list[AnyColumn], options: DataOptions) -> bool:
    """Whether every cell is a list as text, such as "['a', 'b']", that `labels` lacks."""
    cells = (cell for each in columns if isinstance(each, Coded) for cell in each.values)
    is_coded = all(isinstance(each, Coded) for each in columns)
    filled = (cell for cell in cells if not is_blank(cell))
    if not is_coded or not is_list_of_names(next(filled, None)):
        return False
    return all(map(is_list_of_names, filled)) and not any(
        map(is_list_of_names, options.labels or ())
    )


def _refuse_numbers(field: str, column: Lists[Coded]) -> None:
    items = [item for item in column.items.values if item is not None]
    if items and str not in map(type, items):
        sizes = column.spans.sizes
        detail = (
            f"The first row has {sizes[0]} values. Give every row as many or, if these are the "
            "names of each row's labels, set label_sets to true."
        )
        row = int((sizes != sizes[0]).argmax())
        raise InvalidInput(detail, field, row).offering("label_sets")


def _refuse_matrix(field: str, matrix: Numeric, options: DataOptions) -> None:
    if not options.label_sets:
        detail = "This is a matrix, and other labels are lists of names. Send such lists in all."
        raise InvalidInput(detail, field)
    if matrix.array.shape[-1] > 2 and np.isin(matrix.array, (0, 1)).all():
        detail = "This looks like a matrix of 0 and 1, not like names. Remove label_sets."
        raise InvalidInput(detail, field)


def _without_blanks(lists: Lists[Coded]) -> Lists[Coded]:
    """A null or an empty name only pads its list."""
    is_kept = np.array([not is_blank(tag) for tag in lists.items.values], bool)
    if is_kept.all():
        return lists
    kept = np.flatnonzero(is_kept[lists.items.codes])
    return Lists(lists.spans.where(kept), lists.items.take(kept))


@contextmanager
def _faults_by_row(frame: Frame, lists: dict[str, Lists[Any]]) -> Iterator[None]:
    try:
        yield
    except InvalidInput as fault:
        match fault.path:
            case str(field), int(tag) if field in lists:
                raise frame.fault(field, lists[field].spans.locate(tag)[0], fault.detail) from None
        raise


def _classes_and_scores(
    frame: Frame, vocabulary: Vocabulary, found: list[Label]
) -> tuple[Classes, dict[str, Array]]:
    fields = [field for field in SCORE_FIELDS if field in frame]
    known = [] if vocabulary.listed else found
    named = {
        field: named_classes(frame, field, vocabulary, known, are_tags=True) for field in fields
    }
    shown = vocabulary.listed or next(filter(None, named.values()), found)
    if not shown:
        raise InvalidInput("No row has a tag. List the tags in labels.", "y_true")
    classes = Classes(shown, len(shown), multilabel=True)
    return classes, {field: ordered_scores(frame, field, classes, named[field]) for field in fields}


def _tag_sets(tags: Frame, lists: dict[str, Lists[Any]], shown: list[Label]) -> TagSets:
    """The rows of each field, one field after another."""
    places = {label: place for place, label in enumerate(shown)}
    owners = []
    codes = []
    for number, (field, each) in enumerate(lists.items()):
        column = tags.coded(field)
        own = np.array([places.get(tag, -1) for tag in column.values], np.intp)[column.codes]
        owners.append(each.spans.owners()[own >= 0] + number * tags.n_rows)
        codes.append(own[own >= 0])
    n_sets = len(lists) * tags.n_rows
    return TagSets.of(np.concatenate(owners), np.concatenate(codes), n_sets, len(shown))


def _unlisted_notes(found: list[Label], shown: list[Label]) -> list[Note]:
    unlisted = sorted(set(found).difference(shown))
    message = f"Tags that are not in labels are left out of every metric: {listing(unlisted)}."
    return [note("unlisted_tags", message)] if unlisted else []
