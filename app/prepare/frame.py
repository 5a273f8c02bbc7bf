"""A request's columns side by side. A frame never changes: each step returns a new one."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.core.arrays import Array, Bools, Ints, any_in_row
from app.core.budget import Budget
from app.core.codes import Codes, code_type
from app.core.columns import AnyColumn, Coded, Columns, Lists, Numeric
from app.core.errors import InvalidInput
from app.core.resources import COPIED_VALUES, KEPT_ROWS, LABEL_TEXT, PARTS, VALUES


@dataclass(frozen=True)
class Frame:
    columns: Columns
    n_rows: int
    n_sent: int
    budget: Budget
    origin: Ints | None = None  # each row's place in the request, once some are left out
    n_dropped: int | None = None  # for their gaps, if the request allows that

    @classmethod
    def of(cls, columns: Columns, budget: Budget) -> "Frame":
        n_rows = _common_length(columns)
        n_values = n_parts = n_text_bytes = 0
        for column in columns.values():
            n_values += column.n_values
            if isinstance(column, Coded):
                n_parts += len(column.values)
                n_text_bytes += sum(map(sys.getsizeof, column.values))
            elif isinstance(column, Numeric):
                n_parts += column.array.size // n_rows
        budget.check(VALUES, n_values)
        budget.reserve(VALUES, _n_bytes(columns))
        budget.spend(PARTS, n_parts)
        budget.spend(LABEL_TEXT, n_text_bytes)
        return cls(columns, n_rows, n_rows, budget)

    def __contains__(self, field: str) -> bool:
        return field in self.columns

    def is_coded(self, field: str) -> bool:
        return isinstance(self.columns.get(field), Coded)

    def coded(self, field: str) -> Coded:
        column = self.columns[field]
        assert isinstance(column, Coded)
        return column

    def numeric(self, field: str) -> Numeric:
        column = self.columns[field]
        assert isinstance(column, Numeric)
        return column

    def lists(self, field: str) -> Lists[Any]:
        column = self.columns[field]
        assert isinstance(column, Lists)
        return column

    def array(self, field: str) -> Array:
        return self.numeric(field).array

    def matrix(self, field: str) -> Array:
        """Rows first, and a plain column as a matrix of one."""
        return self.numeric(field).array.reshape(self.n_rows, -1)

    def matrix_like(self, field: str, model: str) -> Array:
        """A matrix whose columns go with another's: by name if both have the same, or by place."""
        own = self.numeric(field)
        other = self.numeric(model)
        matrix = own.array.reshape(self.n_rows, -1)
        width = other.array.size // self.n_rows
        if matrix.shape[1] != width:
            raise InvalidInput(
                f"A row has {matrix.shape[1]} values, and one of {model} has {width}. Match them.",
                field,
            )
        if own.names and other.names and set(own.names) == set(other.names):
            places = {name: place for place, name in enumerate(own.names)}
            return self.reordered(field, [places[name] for name in other.names])
        if width > 1 and (own.is_keyed or other.is_keyed):
            detail = f"Keys have no order. Use the same names here as in {model}, or send lists."
            raise InvalidInput(detail, field)
        return matrix

    def reordered(self, field: str, places: list[int]) -> Array:
        """A matrix with its columns in another order."""
        matrix = self.matrix(field)
        if places == list(range(matrix.shape[1])):
            return matrix
        self.budget.spend(COPIED_VALUES, matrix.size)
        return matrix[:, places]

    def with_columns(self, columns: Columns) -> "Frame":
        return replace(self, columns={**self.columns, **columns}) if columns else self

    def where(self, wanted: Bools) -> "Frame":
        n_copies = 1 if self.origin is None else 2  # the earlier selection is still there
        self.budget.reserve(KEPT_ROWS, n_copies * (_n_bytes(self.columns) + 16 * self.n_rows))
        index = np.flatnonzero(wanted)
        columns = {field: column.take(index) for field, column in self.columns.items()}
        origin = index if self.origin is None else self.origin[index]
        return replace(self, columns=columns, n_rows=len(index), origin=origin)

    def converted(self, field: str, convert: Callable[[Any], Any]) -> Coded:
        """A coded column with each value converted. A refusal gets the field and the row."""
        self.budget.checkpoint()
        try:
            return self.coded(field).map(convert)
        except InvalidInput as fault:
            raise self.fault(field, int(fault.path[0]), fault.detail) from None

    def recoded(self, field: str, values: list[Any]) -> Codes:
        column = self.coded(field)
        narrow = code_type(len(values))
        if column.codes.dtype != narrow or column.values != values[: len(column.values)]:
            self.budget.reserve(COPIED_VALUES, self.n_rows * narrow.itemsize)
        return column.recoded(values)

    def fault(self, field: str, row: int, detail: str) -> InvalidInput:
        sent = row if self.origin is None else int(self.origin[row])
        return InvalidInput(detail, *path_of(field), sent)

    def refuse(self, faulty: Bools, field: str, detail: str, *options: str) -> None:
        if faulty.any():
            raise self.fault(field, int(any_in_row(faulty).argmax()), detail).offering(*options)


def path_of(field: str) -> list[str]:
    return field.split("/", 1)


def _n_bytes(columns: Columns) -> int:
    return sum(map(_bytes_of, columns.values()))


def _bytes_of(column: AnyColumn) -> int:
    if isinstance(column, Coded):
        return column.codes.nbytes
    return column.array.nbytes if isinstance(column, Numeric) else 8 * column.n_values


def _common_length(columns: Columns) -> int:
    first, *others = columns
    n_rows = len(columns[first])
    for field in others:
        if len(columns[field]) != n_rows:
            raise InvalidInput(
                f"This column has {len(columns[field]):,} rows and {first} has {n_rows:,}. "
                "Send one value for each row in both.",
                *path_of(field),
            )
    return n_rows
