"""Labels that would be scored as classes and are probably none. Listing them vouches for them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from app.core.classes import Label, is_zero_one
from app.core.errors import InvalidInput
from app.core.messages import listing, quote
from app.core.results import Note, note
from app.prepare.data_options import IF_NO_CLASS
from app.prepare.frame import Frame
from app.prepare.labels import Vocabulary, count_labels, spelling_key
from app.prepare.values import read_value

_BETWEEN_TAGS = re.compile(r"[|;,]")
_ONLY_FOR_TAGS = re.compile(r"""\||^\[['"]""")  # commas and semicolons are in names too


def found_classes(frame: Frame, fields: Sequence[str], vocabulary: Vocabulary) -> list[Label]:
    """The classes in the rows, sorted. Two spellings of one are refused."""
    found = sorted({label for field in fields for label in frame.coded(field).values})
    if vocabulary.kind is str:
        _refuse_twins(frame, fields, found, vocabulary.listed)
    return found


def refuse_joined_tags(
    frame: Frame, fields: Sequence[str], found: list[Any], listed: Collection[Label]
) -> None:
    """A text such as "red|big" is several labels if its parts turn up in other ways too."""
    if not found or not isinstance(found[0], str) or not _BETWEEN_TAGS.search("".join(found)):
        return
    tags = {label: _tags_of(label) for label in found}
    tag_sets = Counter(tags.values())
    for label, own in tags.items():
        if len(own) < 2 or label in listed:
            continue
        stand_alone = [frozenset([tag]) in tag_sets for tag in own]
        enough = any if _ONLY_FOR_TAGS.search(label) else all
        if enough(stand_alone) or tag_sets[own] > 1:
            option = "label_sets" if label.startswith("[") else "label_separator"
            value = "true" if option == "label_sets" else "the mark in it"
            detail = (
                f"{quote(label)} looks like several labels. Send lists of names, or set {option} "
                f"to {value}. If it is one class, list the classes in labels."
            )
            raise fault_at_label(frame, fields, label, detail).offering(option, "labels")


def refuse_foreign_predictions(frame: Frame, field: str, listed: Collection[Label]) -> None:
    """Predictions that share no class with the truth are in other words, not all wrong."""
    true = set(frame.coded("y_true").values)
    predicted = set(frame.coded(field).values)
    if not true or not true.isdisjoint(predicted) or predicted.issubset(listed):
        return
    have_several = len(true) > 1 and len(predicted) > 1
    if have_several or _spell_numbers(true) != _spell_numbers(predicted):
        raise InvalidInput(
            f"The predictions are {listing(sorted(predicted))}, and the truth has none of those: "
            f"it has {listing(sorted(true))}. Use the same names in both or, if every prediction "
            "is wrong, list all the classes in labels.",
            field,
        )


def predicted_only_notes(frame: Frame, found: list[Label]) -> list[Note]:
    """Free text among the predictions drags an average over the classes down."""
    never_true = sorted(set(found).difference(frame.coded("y_true").values))
    if not never_true or is_zero_one(found):
        return []
    message = f"These are scored as classes, though only predicted: {listing(never_true)}."
    return [note("predicted_only", f"{message} {IF_NO_CLASS}")]


def fault_at_label(frame: Frame, fields: Sequence[str], label: Label, detail: str) -> InvalidInput:
    field = next(field for field in fields if label in frame.coded(field).values)
    column = frame.coded(field)
    return frame.fault(field, column.first_row(column.values.index(label)), detail)


def _refuse_twins(
    frame: Frame, fields: Sequence[str], found: list[Any], listed: list[Label]
) -> None:
    allowed = set(listed)
    seen = {spelling_key(str(label)): label for label in listed}
    for label in found:
        twin = seen.setdefault(spelling_key(label), label)
        if twin == label or label in allowed:
            continue
        counts = count_labels([frame.coded(field) for field in fields])
        if twin not in allowed and counts[twin] < counts[label]:
            label, twin = twin, label  # the rarer one is the slip
        detail = (
            f"{quote(label)} and {quote(twin)} differ only by case, spaces, Unicode form or how a "
            "number is written. Set fold_labels to true to merge them, or list both in labels."
        )
        raise fault_at_label(frame, fields, label, detail).offering("fold_labels", "labels")


def _spell_numbers(labels: Collection[Label]) -> bool:
    return not any(isinstance(read_value(label), str) for label in labels)


def _tags_of(label: str) -> frozenset[str]:
    parts = (part.strip(" []'\"") for part in _BETWEEN_TAGS.split(label))
    return frozenset(filter(None, parts))
