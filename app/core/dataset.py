"""The base of all summaries: validated columns over the same rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from app.core.arrays import Array, Bools, Ints, any_in_row
from app.core.budget import Budget, Holding
from app.core.caching import cached
from app.core.errors import UnsuitedRows
from app.core.resources import SCRATCH
from app.core.rows import Rows


@dataclass(frozen=True)
class Dataset:
    """Subclasses add columns as array fields, rows first, and cache what formulas share."""

    needs: ClassVar[str]  # the request's fields that make one, for messages
    scratch_per_cell: ClassVar[int] = 16  # bytes of temporary arrays that most formulas stay within
    _float_size: ClassVar[int] = 8  # sizes are stated for float64, and `widened` doubles them

    rows: Rows
    budget: Budget

    @property
    def columns(self) -> dict[str, Array]:
        held = vars(self)
        names = self.__dataclass_fields__
        return {name: held[name] for name in names if isinstance(held.get(name), np.ndarray)}

    @property
    def width(self) -> int:
        """The widest column, which the cost of a row follows."""
        return self.n_cells // len(self.rows)

    @property
    def n_parts(self) -> int:
        """The classes or outputs that a summary holds for each group."""
        return self.width

    @property
    def class_columns(self) -> list[Array]:
        """The columns of class codes, or matrices of labels. The truth comes first."""
        return []

    @cached
    def n_cells(self) -> int:
        return max(column.size for column in self.columns.values())

    def reserve_summary(self, n_bytes: int) -> None:
        """For arrays that are about to be cached, and so live as long as this dataset."""
        self._holding.add(n_bytes * self._float_size // 8)

    def reserve_scratch(self, n_bytes: int) -> None:
        """For the temporary arrays of a step that takes more than most formulas do."""
        to_spread = 8 * self.n_cells if self.rows.n_groups > 1 else 0
        self.budget.reserve(SCRATCH, (n_bytes + to_spread) * self._float_size // 8)

    def reserve_usual_scratch(self) -> None:
        self.reserve_scratch(self.scratch_per_cell * self.n_cells)

    @cached
    def _holding(self) -> Holding:
        return Holding(self.budget)

    def take(self, index: Ints, rows: Rows) -> Self:
        columns = self.columns
        holding = Holding(self.budget)
        holding.add(
            sum(column.nbytes for column in columns.values()) * len(index) // len(self.rows)
        )
        taken = {name: column.take(index, axis=0) for name, column in columns.items()}
        data = replace(self, rows=rows, **taken)  # type: ignore[arg-type]
        vars(data)["_holding"] = holding
        return data

    def regrouped(self, rows: Rows, order: Ints | None) -> Self:
        return replace(self, rows=rows) if order is None else self.take(order, rows)

    def may_differ(self, other: Self) -> Bools:
        """The rows of which another model's dataset is not known to say the same."""
        differs = np.zeros(len(self.rows), bool)
        for name, column in self.columns.items():
            if column.shape != other.columns[name].shape:
                return np.ones(len(self.rows), bool)
            differs |= any_in_row(column != other.columns[name])
        return differs

    def group(self, number: int) -> Self:
        if self.rows.n_groups == 1:
            return self
        index = np.arange(*self.rows.bounds[number : number + 2])
        return self.take(index, self.rows.take(index, np.array([0, len(index)])))

    @cached
    def widened(self) -> "Dataset":
        """The same data in long doubles, whose range holds any product of float64 values."""
        self.reserve_summary(16 * (len(self.columns) * self.n_cells + len(self.rows)))
        weight = self.rows.weight
        rows = self.rows if weight is None else replace(self.rows, weight=np.longdouble(weight))  # type: ignore[arg-type]
        floats = {
            name: column.astype(np.longdouble)
            for name, column in self.columns.items()
            if column.dtype.kind == "f"
        }
        data = replace(self, rows=rows, **floats)  # type: ignore[arg-type]
        vars(data)["_float_size"] = 16
        return data

    def refuse(self, faulty: Bools, field: str, detail: str) -> None:
        """Refuse the rows of `field` that a metric cannot take, if there are any."""
        if faulty.any():
            first = self.rows.first_marked(faulty)
            raise UnsuitedRows(detail, field, first, rows=any_in_row(faulty))


Datasets = Mapping[type[Dataset], Dataset]  # one model's datasets, all over the same rows


def rows_of(datasets: Datasets) -> Rows:
    return next(iter(datasets.values())).rows


def budget_of(datasets: Datasets) -> Budget:
    return next(iter(datasets.values())).budget
