"""What the labels of a request mean: their one type, and which spellings are the same class."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from app.core.classes import Label
from app.core.errors import InvalidInput, quote
from app.core.results import Note, note
from app.prepare.frame import Frame
from app.prepare.values import GAP_WORDS, folded, read_value

_NA_CLASS = note("na_class", 'Among text labels "NA" and "NaN" are classes. Send null for missing.')


@dataclass(frozen=True)
class Vocabulary:
    """Turns cells into the classes of one request, or of one monitor."""

    kind: type[Label]
    listed: list[Label] = field(default_factory=list)  # the classes that `labels` names
    spellings: Mapping[str, str] | None = None  # when folding, the one that stands for the others

    @classmethod
    def of(
        cls, listed: Sequence[Any], columns: Sequence[list[Any]] = (), *, fold: bool = False
    ) -> "Vocabulary":
        """From `labels`, and the distinct cells of each label column."""
        kind = _common_kind([*listed, *chain(*columns)], listed)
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
        return text if self.spellings is None else self.spellings.get(folded(text), text)

    def _listed_class(self, cell: Any, place: int) -> Label:
        try:
            label = self.of_cell(cell)
        except InvalidInput as fault:
            raise InvalidInput(fault.detail, "labels", place) from None
        if label is None:
            raise InvalidInput("A class cannot be missing.", "labels", place)
        return label


def with_typed_labels(frame: Frame, fields: Sequence[str], vocabulary: Vocabulary) -> Frame:
    is_typed = vocabulary.kind is int and all(
        _are_integers(frame.coded(name).values) for name in fields
    )
    if is_typed:
        return frame
    return frame.with_columns({name: frame.converted(name, vocabulary.of_cell) for name in fields})


def found_classes(frame: Frame, fields: Sequence[str], vocabulary: Vocabulary) -> list[Label]:
    """The classes in the rows, sorted. Two spellings of one are refused."""
    found = sorted({label for name in fields for label in frame.coded(name).values})
    if vocabulary.kind is str:
        _refuse_twins(frame, fields, found, vocabulary.listed)
    return found


def class_notes(found: list[Label]) -> list[Note]:
    return [] if GAP_WORDS.isdisjoint(found) else [_NA_CLASS]


def fault_at_label(frame: Frame, fields: Sequence[str], label: Label, detail: str) -> InvalidInput:
    name = next(name for name in fields if label in frame.coded(name).values)
    column = frame.coded(name)
    return frame.fault(name, column.first_row(column.values.index(label)), detail)


def _refuse_twins(
    frame: Frame, fields: Sequence[str], found: Iterable[Any], listed: list[Label]
) -> None:
    allowed = set(listed)
    seen = {folded(str(label)): label for label in listed}
    for label in found:
        twin = seen.setdefault(folded(label), label)
        if twin != label and label not in allowed:
            detail = (
                f"{quote(label)} and {quote(twin)} differ only by case, spaces or Unicode form. "
                "Set fold_labels to true to merge them, or list both in labels."
            )
            raise fault_at_label(frame, fields, label, detail)


def _common_kind(cells: list[Any], listed: Sequence[Any]) -> type[Label]:
    if _are_integers(cells):
        return int
    kinds: set[type] = set()
    for value in map(read_value, cells):
        if isinstance(value, str):
            return str
        if value is not None:
            kinds.add(type(value))
    # Fractions are scores sent by mistake, unless `labels` lists them as text.
    lists_fractions = any(type(cell) is str and type(read_value(cell)) is float for cell in listed)
    if lists_fractions or not kinds:
        return str
    return bool if kinds == {bool} else int


def _are_integers(cells: list[Any]) -> bool:
    """The usual case, found without a call for each class."""
    return set(map(type, cells)) == {int}


def _kept_spellings(listed: Sequence[Any], columns: Sequence[list[Any]]) -> dict[str, str]:
    """A listed spelling is kept, or else one without stray spaces."""

    def untidiness(cell: Any) -> tuple[bool, str]:
        return str(cell) != str(cell).strip(), str(cell)

    spellings: dict[str, str] = {}
    for cell in chain(listed, *(sorted(cells, key=untidiness) for cells in columns)):
        if isinstance(cell, str):
            spellings.setdefault(folded(cell), cell)
    return spellings
