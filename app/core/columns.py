"""The forms of a validated column: codes for labels and keys, an array for numbers, and lists."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Generic, TypeVar

import numpy as np

from app.core.arrays import Array, Bools, Ints
from app.core.codes import Codes, code_type, encode, looked_up, widened
from app.core.errors import InvalidInput
from app.core.spans import Spans
from app.core.texts import Texts


@dataclass(frozen=True)
class Coded:
    """Row i holds `values[codes[i]]`. Every value is used by some row, and None is missing."""

    codes: Codes
    values: list[Any]

    @classmethod
    def of(cls, items: list[Any]) -> "Coded":
        numbering: dict[Any, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(numbering.__getitem__, items), np.intp, len(items))
        return cls(codes, list(numbering))

    @classmethod
    def compact(cls, codes: Array, values: Sequence[Any]) -> "Coded":
        """From codes that may leave some of the values unused."""
        if not len(codes):
            return cls(np.empty(0, np.intp), [])
        used, places = encode(codes if codes.dtype.kind in "iu" else codes.astype(np.intp))
        return cls(places, [values[code] for code in used.tolist()])

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def n_values(self) -> int:
        return len(self)

    def widened(self) -> "Coded":
        """For codes that take part in arithmetic."""
        return Coded(widened(self.codes), self.values)

    def map(self, convert: Callable[[Any], Any]) -> "Coded":
        """Convert each distinct value. A refusal points at the first row that holds it."""
        converted = []
        try:
            for value in self.values:
                converted.append(convert(value))
        except InvalidInput as fault:
            raise InvalidInput(fault.detail, self.first_row(len(converted))) from None
        return Coded(self.codes, converted)

    def take(self, index: Ints) -> "Coded":
        return Coded.compact(self.codes.take(index), self.values)

    def recoded(self, values: list[Any]) -> Codes:
        """Each row's place in another list, which holds all of this column's values."""
        narrow = code_type(len(values))
        if self.values == values[: len(self.values)]:
            return self.codes.astype(narrow, copy=False)
        places = {value: place for place, value in enumerate(values)}
        return looked_up(np.array([places[value] for value in self.values], narrow), self.codes)

    def tolist(self) -> list[Any]:
        return [self.values[code] for code in self.codes.tolist()]

    def first_row(self, code: int) -> int:
        return int((self.codes == code).argmax())


@dataclass(frozen=True)
class Numeric:
    """A column or a matrix, rows first, with NaN for what is missing."""

    array: Array
    names: list[str] | None = None  # of the table's columns that it was made from
    is_keyed: bool = False  # the names are the keys of objects, whose order means nothing

    def __len__(self) -> int:
        return len(self.array)

    @property
    def n_values(self) -> int:
        return self.array.size

    def take(self, index: Ints) -> "Numeric":
        return replace(self, array=self.array.take(index, axis=0))


Item = TypeVar("Item", Coded, Numeric, Texts)


@dataclass(frozen=True)
class Lists(Generic[Item]):
    """A list of any length in each row. It takes the memory of its items, and no more."""

    spans: Spans
    items: Item
    gaps: Bools | None = None  # the rows that have no list, not even an empty one

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def n_values(self) -> int:
        return len(self) + self.spans.n_items

    def take(self, index: Ints) -> "Lists[Item]":
        spans, places = self.spans.take(index)
        return Lists(
            spans, self.items.take(places), None if self.gaps is None else self.gaps[index]
        )


Column = Coded | Numeric
AnyColumn = Column | Texts | Lists[Any]
Columns = Mapping[str, AnyColumn]  # by field, or by `field/name` where a field holds several
FeatureColumns = Mapping[str, Column]  # by name
