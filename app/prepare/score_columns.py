"""A table's score columns may be named after the classes, plainly or as in `prob_cat`."""

import re
from collections.abc import Iterator
from itertools import product
from os.path import commonprefix

from app.core.arrays import Array
from app.core.classes import Classes, Label
from app.core.errors import InvalidInput, listing, quote
from app.prepare.frame import Frame
from app.prepare.labels import Vocabulary
from app.prepare.values import folded

_PROBABILITY_OF = re.compile(r"(?i)^\W?(probability|proba|prob|pred|score|p)[\W_]?")
_END_OF_WORD = re.compile(r"[\W_]|(?<=[a-z])(?=[A-Z0-9])")


def named_classes(
    frame: Frame, field: str, vocabulary: Vocabulary, found: list[Label]
) -> list[Label] | None:
    """The class of each column, or None if the names say nothing about that."""
    names = frame.numeric(field).names
    if not names:
        return None
    known = list(dict.fromkeys([*vocabulary.listed, *found]))
    exact = set(known)
    loose = {folded(str(label)): label for label in known}
    partly = False
    for spelling in _spellings(names):
        read = [vocabulary.of_name(name) for name in spelling]
        labels = [each if each in exact else loose.get(folded(str(each)), each) for each in read]
        matched = exact.intersection(labels)
        if matched and len(names) == 1:
            return list(matched)
        if matched == exact and None not in labels and len(set(labels)) == len(labels):
            return [label for label in labels if label is not None]
        partly |= bool(matched) and spelling is names
    if partly and not vocabulary.listed:
        raise InvalidInput(
            f"Only some of the columns {listing(names)} are named after the classes "
            f"{listing(known)}. Send a column for each class, or set labels.",
            field,
        )
    return None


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


def _spellings(names: list[str]) -> Iterator[list[str]]:
    """The names as they are, then without what they all begin or end with."""
    yield names
    if len(names) == 1:  # nothing to compare it with, so only a word for a probability can go
        yield [_PROBABILITY_OF.sub("", names[0], count=1).rstrip(")]")]
        return
    ends = _shared_lengths([name[::-1] for name in names])
    for start, end in product(_shared_lengths(names), ends):
        if start or end:
            yield [name[start : len(name) - end] for name in names]


def _shared_lengths(names: list[str]) -> list[int]:
    """Whole words first: the classes themselves may begin alike, as in `p_cat, p_cow`."""
    shared = commonprefix(names)  # noqa: RUF071
    at_words = [found.end() for found in _END_OF_WORD.finditer(shared[:200])]
    return list(dict.fromkeys([0, *at_words[:4], len(shared)]))
