"""What the labels of a request mean: their one type, and which spellings are the same class."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from app.core.arrays import count_codes
from app.core.classes import Label
from app.core.columns import Coded
from app.core.errors import InvalidInput
from app.core.messages import quote
from app.core.results import Note, note
from app.prepare.frame import Frame
from app.prepare.values import GAP_WORDS, folded, read_value, spell_integers

_WHOLE_NUMBER = re.compile(r"([-+]?[0-9]{1,40})(?:\.0*)?")
_NA_CLASS = note("na_class", 'Among text labels "NA" and "NaN" are classes. Send null for missing.')


@dataclass(frozen=True)
class Vocabulary:
    """Turns cells into the classes of one request, or of one monitor."""

    kind: type[Label]
    listed: list[Label] = field(default_factory=list)  # the classes that `labels` names
    spellings: Mapping[str, str] | None = None  # when folding, the one that stands for the others

    @classmethod
    def of(
        cls, listed: Sequence[Any], columns: Sequence[Coded] = (), *, fold: bool = False
    ) -> "Vocabulary":
        """From `labels`, and the label columns."""
        kind = _common_kind([*listed, *(cell for each in columns for cell in each.values)], listed)
        spellings = _kept_spellings(listed, columns) if fold and kind is str else None
        vocabulary = cls(kind, spellings=spellings)
        classes = [vocabulary._listed_class(cell, place) for place, cell in enumerate(listed)]
        if len(set(classes)) < len(classes):
            raise InvalidInput("A class is listed twice. List each once.", "labels")
        return replace(vocabulary, listed=classes)

    def of_cell(self, cell: Any) -> Label | None:
        """The class of a cell, or None for a gap."""
        if self.kind is str and isinstance(cell, str):
            return self._kept(cell) if cell.strip() else None
        value = read_value(cell)
        if value is None:
            return None
        if self.kind is str:
            raise InvalidInput(
                f"{quote(cell)} is not text, as other labels are. Send labels of one kind."
            )
        if isinstance(value, float):
            raise InvalidInput(
                f"{quote(cell)} is not a whole number that can be a class. "
                "If these are scores, send them as y_score, or use a regression metric."
            )
        return self.kind(value)

    def of_name(self, name: Any) -> Label | None:
        """The class that an option or a column's name stands for, if it is of the right type."""
        if self.kind is str:
            return self._kept(str(name).lower() if isinstance(name, bool) else str(name))
        value = read_value(name)
        if not isinstance(value, int):
            return None
        return bool(value) if self.kind is bool and value in (0, 1) else int(value)

    def _kept(self, text: str) -> str:
        return text if self.spellings is None else self.spellings.get(spelling_key(text), text)

    def _listed_class(self, cell: Any, place: int) -> Label:
        try:
            label = self.of_cell(cell)
        except InvalidInput as fault:
            raise InvalidInput(fault.detail, "labels", place) from None
        if label is None:
            raise InvalidInput("A class cannot be missing.", "labels", place)
        return label


def with_typed_labels(frame: Frame, fields: Sequence[str], vocabulary: Vocabulary) -> Frame:
    cells = [cell for name in fields for cell in frame.coded(name).values]
    if vocabulary.kind is int and _are_integers(cells):
        return frame
    convert = int if vocabulary.kind is int and spell_integers(cells) else vocabulary.of_cell
    return frame.with_columns({name: frame.converted(name, convert) for name in fields})


def class_notes(found: list[Label], listed: Sequence[Label]) -> list[Note]:
    return [_NA_CLASS] if GAP_WORDS.intersection(found).difference(listed) else []


def spelling_key(text: str) -> str:
    """What two spellings of one class have in common, such as "Cat" and "cat", or "01" and "1"."""
    key = folded(text)
    whole = _WHOLE_NUMBER.fullmatch(key)
    return str(int(whole[1])) if whole else key


def count_labels(columns: Sequence[Coded]) -> Counter[Any]:
    counts: Counter[Any] = Counter()
    for column in columns:
        n_rows = count_codes(column.codes, len(column.values))
        for label, count in zip(column.values, n_rows.tolist(), strict=True):
            counts[label] += count
    return counts


def _common_kind(cells: list[Any], listed: Sequence[Any]) -> type[Label]:
    if _are_integers(cells) or spell_integers(cells):
        return int
    kinds: set[type] = set()
    for value in map(read_value, cells):
        if isinstance(value, str):
            return str
        if value is not None:
            kinds.add(type(value))
    if any(map(_is_listed_as_text, listed)) or not kinds:
        return str
    return bool if kinds == {bool} else int


def _are_integers(cells: list[Any]) -> bool:
    """The usual case, found without a call for each class."""
    return set(map(type, cells)) == {int}


def _is_listed_as_text(cell: Any) -> bool:
    """`labels` can make a class of "0.5" or "NA", and keep "+1" apart from "1"."""
    if not isinstance(cell, str) or not cell.strip():
        return False
    return not isinstance(read_value(cell), int) or cell.startswith("+")


def _kept_spellings(listed: Sequence[Any], columns: Sequence[Coded]) -> dict[str, str]:
    """A listed spelling is kept, or else the commonest that has no stray spaces."""
    counts = count_labels(columns)
    texts = [cell for cell in counts if isinstance(cell, str)]
    texts.sort(key=lambda text: (text != text.strip(), -counts[text], text))
    spellings: dict[str, str] = {}
    for cell in [*listed, *texts]:
        if isinstance(cell, str):
            spellings.setdefault(spelling_key(cell), cell)
    return spellings
