"""The base of all summaries: validated columns over the same rows."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import ClassVar, Self

import numpy as np

from app.core.arrays import Array, Bools, Ints, any_in_row
from app.core.budget import Budget
from app.core.caching import cached
from app.core.errors import UnsuitedRows
from app.core.rows import Rows


@dataclass(frozen=True)
class Dataset:
    """Subclasses add columns as array fields, rows first, and cache what formulas share."""

    needs: ClassVar[str]  # the request's fields that make one, for messages

    rows: Rows
    budget: Budget

    @property
    def columns(self) -> dict[str, Array]:
        values = ((field.name, getattr(self, field.name)) for field in fields(self))
        return {name: value for name, value in values if isinstance(value, np.ndarray)}

    @property
    def width(self) -> int:
        """The widest column, which the cost of a row follows."""
        return max(column.size // len(column) for column in self.columns.values())

    @property
    def n_parts(self) -> int:
        """The classes or outputs that a summary holds for each group."""
        return self.width

    @property
    def class_columns(self) -> list[Array]:
        """The columns of class codes, or matrices of labels. The truth comes first."""
        return []

    def take(self, index: Ints, rows: Rows) -> Self:
        taken = {name: column.take(index, axis=0) for name, column in self.columns.items()}
        return replace(self, rows=rows, **taken)  # type: ignore[arg-type]

    def regrouped(self, rows: Rows, order: Ints | None) -> Self:
        return replace(self, rows=rows) if order is None else self.take(order, rows)

    def group(self, number: int) -> Self:
        if self.rows.n_groups == 1:
            return self
        index = np.arange(*self.rows.bounds[number : number + 2])
        return self.take(index, self.rows.take(index, np.array([0, len(index)])))

    @cached
    def widened(self) -> "Dataset":
        """The same data in long doubles, whose range holds any product of float64 values."""
        weight = self.rows.weight
        rows = self.rows if weight is None else replace(self.rows, weight=np.longdouble(weight))  # type: ignore[arg-type]
        floats = {
            name: column.astype(np.longdouble)
            for name, column in self.columns.items()
            if column.dtype.kind == "f"
        }
        return replace(self, rows=rows, **floats)  # type: ignore[arg-type]

    def refuse(self, faulty: Bools, field: str, detail: str) -> None:
        """Refuse the rows of `field` that a metric cannot take, if there are any."""
        if faulty.any():
            first = self.rows.first_marked(faulty)
            raise UnsuitedRows(detail, field, first, rows=any_in_row(faulty))


Datasets = Mapping[type[Dataset], Dataset]  # one model's datasets, all over the same rows


def rows_of(datasets: Datasets) -> Rows:
    return next(iter(datasets.values())).rows
