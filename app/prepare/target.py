"""A request's classes, decided once: their order, the positive one, and the encoded columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from app.core.arrays import Array
from app.core.classes import Classes, Label, is_zero_one
from app.core.errors import InvalidInput
from app.core.messages import listing, quote
from app.core.results import Note
from app.core.summaries.tags import TagSets
from app.prepare.data_options import IF_NO_CLASS, DataOptions
from app.prepare.frame import Frame
from app.prepare.labels import Vocabulary, class_notes
from app.prepare.mistaken_labels import (
    fault_at_label,
    found_classes,
    predicted_only_notes,
    refuse_foreign_predictions,
    refuse_joined_tags,
)
from app.prepare.score_columns import (
    named_classes,
    ordered_scores,
    refuse_scores_of_predicted_class,
)
from app.prepare.values import Value

LABEL_FIELDS = ("y_true", "y_pred", "baseline_pred")
SCORE_FIELDS = ("y_score", "baseline_score")
MODELS = (("y_pred", "y_score"), ("baseline_pred", "baseline_score"))


@dataclass(frozen=True)
class Target:
    classes: Classes
    labels: dict[str, Array]  # each label field, as codes or as a boolean matrix
    scores: dict[str, Array]  # each score field, a matrix's columns in the order of the classes
    notes: Sequence[Note] = ()
    tag_sets: TagSets | None = None  # if there are any, `labels` holds places among them


def read_target(frame: Frame, vocabulary: Vocabulary, options: DataOptions) -> Target:
    """For rows that have one label each."""
    fields = [field for field in LABEL_FIELDS if frame.is_coded(field)]
    found = checked_classes(frame, fields, vocabulary)
    named = {
        field: named_classes(frame, field, vocabulary, found)
        for field in SCORE_FIELDS
        if field in frame
    }
    orders = [order for order in named.values() if order and len(order) > 1]
    shown = vocabulary.listed or (orders[0] if orders else _implied(frame, found))

    classes = choose_classes(vocabulary, shown, found, options)
    if outside := _not_among(found, shown):
        detail = f"The class {quote(outside[0])} is not in labels. Add it there"
        is_true = outside[0] in frame.coded("y_true").values
        detail += ", or drop its rows." if is_true else f". {IF_NO_CLASS}"
        fault = fault_at_label(frame, fields, outside[0], detail)
        unlisted = fault if is_true else fault.offering("unknown_predictions")
        classes = replace(classes, unlisted=unlisted)

    labels = {field: frame.recoded(field, classes.labels) for field in fields}
    scores = {field: ordered_scores(frame, field, classes, order) for field, order in named.items()}
    for label_field, score_field in MODELS:
        if label_field in labels and score_field in scores:
            refuse_scores_of_predicted_class(
                labels[label_field], scores[score_field], classes, score_field
            )
    notes = class_notes(found, vocabulary.listed)
    if not (vocabulary.listed or orders):
        notes += predicted_only_notes(frame, found)
    return Target(classes, labels, scores, notes)


def choose_classes(
    vocabulary: Vocabulary, shown: list[Label], found: list[Label], options: DataOptions
) -> Classes:
    """Those that results show, then any others in the rows, then an absent positive one."""
    labels = shown + _not_among(found, shown)
    positive = _positive(vocabulary, labels, options.pos_label, n_found=len(found))
    if positive is not None and positive not in labels:
        labels.append(positive)
    place = None if positive is None else labels.index(positive)
    return Classes(labels, len(shown), place, macro_for_two=options.macro_for_two)


def listed_classes(vocabulary: Vocabulary, options: DataOptions) -> Classes:
    """Where every class is known before any row, as in a monitor."""
    return choose_classes(vocabulary, vocabulary.listed, vocabulary.listed, options)


def checked_classes(frame: Frame, fields: list[str], vocabulary: Vocabulary) -> list[Label]:
    found = found_classes(frame, fields, vocabulary)
    listed = set(vocabulary.listed)
    refuse_joined_tags(frame, fields, found, listed)
    for field in fields[1:]:
        refuse_foreign_predictions(frame, field, listed)
    return found


def _not_among(labels: list[Label], others: list[Label]) -> list[Label]:
    known = set(others)
    return [label for label in labels if label not in known]


def _positive(
    vocabulary: Vocabulary, labels: list[Label], stated: Value, n_found: int
) -> Label | None:
    if stated is None:
        return vocabulary.of_name(1) if is_zero_one(labels) else None
    label = vocabulary.of_name(stated)
    if label is None and n_found < 2:  # the rows' one class is a number, and the positive is text
        return str(stated)
    if label not in labels and n_found > 1:
        detail = f"{quote(stated)} is not one of the classes. Use one of {listing(labels)}."
        raise InvalidInput(detail, "pos_label")
    return label


def _implied(frame: Frame, found: list[Label]) -> list[Label]:
    """Two columns of scores beside only 0s, or only 1s, are still those of 0 and 1."""
    has_pair = any(field in frame and frame.matrix(field).shape[1] == 2 for field in SCORE_FIELDS)
    if len(found) == 1 and has_pair and is_zero_one(found):
        kind = type(found[0])
        return [-1, 1] if found[0] == -1 else [kind(0), kind(1)]
    return found
