"""What the labels of a request mean: their one type, and which spellings are the same class."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from app.core.arrays import Ints
from app.core.classes import Label
from app.core.errors import InvalidInput, quote
from app.core.results import note
from app.decoding.columns import Coded
from app.schemas.columns import MISSING_WORDS, TRUTH_WORDS
from app.schemas.frame import Frame

_INTEGER = re.compile(r"(-?(?:0|[1-9][0-9]{0,39}))(?:\.0*)?")
# With a point or a signed exponent, as R and Java write numbers. "1E5" may well be a name.
_DECIMAL = re.compile(r"-?(?:(?:0|[1-9][0-9]*)?\.[0-9]+(?:[eE][-+]?[0-9]+)?|[0-9][eE][-+][0-9]+)")

Reading = bool | int | float | str | None


def reading(value: Any) -> Reading:
    """What a value spells, were it among numbers: None if missing, and text only if nothing."""
    if isinstance(value, str):
        text = value.strip()
        if not text or text in MISSING_WORDS:
            return None
        if whole := _INTEGER.fullmatch(text):
            return int(whole[1])
        if not _DECIMAL.fullmatch(text):
            return TRUTH_WORDS.get(text.lower(), value)
        value = float(text)
    if isinstance(value, float):
        exact = value.is_integer() and abs(value) < 2**53
        return int(value) if exact else None if math.isnan(value) else value
    return value  # type: ignore[no-any-return]


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()


class Vocabulary:
    """Gives the label columns of a frame one type, in place, together with any `labels`."""

    def __init__(
        self, frame: Frame, fields: Sequence[str], listed: Sequence[Any] = (), *, fold: bool
    ) -> None:
        self.frame = frame
        self.fields = fields
        self.fold = fold
        self.kind: type[Label] = int
        self.listed: list[Label] = list(listed)
        self._spellings: dict[str, str] = {}
        values = [*listed, *(value for field in fields for value in frame.coded[field].values)]
        if set(map(type, values)) != {int}:
            self.kind = _kind(values, listed)
            self._convert()
        if len(set(self.listed)) < len(self.listed):
            raise InvalidInput("A class is listed twice. List each once.", "labels")

    def label(self, value: Any) -> Label | None:
        """The class that an option or a column's name stands for, if it is of their type."""
        if self.kind is str:
            text = str(value).lower() if isinstance(value, bool) else str(value)
            return self._spellings.get(folded(text), text) if self.fold else text
        read = reading(value)
        if not isinstance(read, int):
            return None
        return bool(read) if self.kind is bool and read in (0, 1) else int(read)

    def classes(self) -> list[Label]:
        """Those in the rows that are left, sorted. Two spellings of one are refused."""
        found = sorted({v for field in self.fields for v in self.frame.coded[field].values})
        if self.kind is str:
            self._check_spellings(found)
            if not MISSING_WORDS.isdisjoint(found):
                message = 'Among text labels "NA" and "NaN" are classes. Send null for missing.'
                self.frame.notes.append(note("na_class", message))
        return found

    def encode(self, field: str, classes: list[Label]) -> Ints:
        column = self.frame.coded[field]
        if column.values == classes[: len(column.values)]:
            return column.codes
        places = dict(zip(classes, range(len(classes)), strict=True))
        return np.array([places[value] for value in column.values], np.intp)[column.codes]

    def locate(self, label: Label, detail: str) -> InvalidInput:
        """A fault at the first row that holds a label."""
        field = next(each for each in self.fields if label in self.frame.coded[each].values)
        column = self.frame.coded[field]
        return self.frame.fault(field, column.first_row(column.values.index(label)), detail)

    def _convert(self) -> None:
        for place, value in enumerate(self.listed):
            if (detail := self._objection(value)) or (label := self._typed(value)) is None:
                raise InvalidInput(detail or "A class cannot be missing.", "labels", place)
            self.listed[place] = label
        for field in self.fields:
            column = self.frame.coded[field]
            for code, value in enumerate(column.values):
                if detail := self._objection(value):
                    raise self.frame.fault(field, column.first_row(code), detail)
            # Spellings without stray spaces come first, to be the ones that folding keeps.
            order = sorted(column.values, key=_tidiness) if self.fold else column.values
            typed = dict(zip(map(id, order), map(self._typed, order), strict=True))
            self.frame.coded[field] = Coded(column.codes, [typed[id(v)] for v in column.values])

    def _objection(self, value: Any) -> str | None:
        if self.kind is str:
            if isinstance(value, str) or reading(value) is None:
                return None
            return f"{quote(value)} is not text, as other labels are. Send labels of one kind."
        if isinstance(reading(value), float):
            return (
                f"{quote(value)} is not a whole number that can be a class. "
                "If these are scores, send them as y_score, or use a regression metric."
            )
        return None

    def _typed(self, value: Any) -> Label | None:
        if self.kind is not str:
            read = reading(value)
            return None if read is None else self.kind(read)
        if not isinstance(value, str) or not value.strip():
            return None
        return self._spellings.setdefault(folded(value), value) if self.fold else value

    def _check_spellings(self, found: Iterable[Any]) -> None:
        listed = set(self.listed)
        seen = {folded(str(label)): label for label in self.listed}
        for label in found:
            if label not in listed and (twin := seen.setdefault(folded(label), label)) != label:
                raise self.locate(
                    label,
                    f"{quote(label)} and {quote(twin)} differ only by case, spaces or Unicode "
                    "form. Set fold_labels to true to merge them, or list both in labels.",
                )


def _kind(values: list[Any], listed: Sequence[Any]) -> type[Label]:
    kinds: set[type] = set()
    for value in values:
        read = reading(value)
        if isinstance(read, str):
            return str
        if read is not None:
            kinds.add(type(read))
    # Fractions are scores sent by mistake, unless `labels` vouches for them as text.
    vouched = any(isinstance(each, str) and isinstance(reading(each), float) for each in listed)
    return str if vouched or not kinds else bool if kinds == {bool} else int


def _tidiness(value: Any) -> tuple[bool, str]:
    return str(value) != str(value).strip(), str(value)
