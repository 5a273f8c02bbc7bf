"""A CSV file once its wanted columns are read, for finding the rows that are no data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.core.arrays import Array
from app.core.budget import Budget
from app.core.caching import cached
from app.core.columns import Coded
from app.core.resources import SCRATCH
from app.prepare.values import NULL_WORDS, read_number

_FEWEST_COUNTED_LABELS = 2  # a total of labels 0 and 1 is a third value


def is_filled(cell: str) -> bool:
    return bool(cell.strip()) and cell.strip() not in NULL_WORDS


class Stray(NamedTuple):
    row: int
    position: int
    detail: str
    options: tuple[str, ...] = ()  # those that the detail gives as a way on


@dataclass(frozen=True)
class Sheet:
    names: list[str]
    n_rows: int
    numbers: dict[int, Array]  # the wanted columns, by their positions
    labels: dict[int, Coded]
    first_rows: list[list[str]]  # the cells of a few
    read_last_rows: Callable[[], list[list[str]]]
    read_row: Callable[[int], list[str]]  # any other row's, which takes time
    budget: Budget

    @cached
    def rows_at_ends(self) -> dict[int, list[str]]:
        last_rows = self.read_last_rows()[-self.n_rows :]
        numbered = dict(enumerate(last_rows, self.n_rows - len(last_rows)))
        return numbered | dict(enumerate(self.first_rows))

    @property
    def may_have_words(self) -> bool:
        """Not if every column has been read, and holds only numbers or digits."""
        if len(self.numbers.keys() | self.labels.keys()) < len(self.names):
            return True
        return not all("".join(column.values).isdigit() for column in self.labels.values())

    def cells(self, row: int) -> list[str]:
        return self.rows_at_ends.get(row) or self.read_row(row)

    def n_uses(self, label: str) -> int:
        """In how many rows a text is a label."""
        self.budget.reserve(SCRATCH, 2 * self.n_rows)
        is_used = np.zeros(self.n_rows, bool)
        for column in self.labels.values():
            if label in column.values:
                is_used |= column.codes == column.values.index(label)
        return int(np.count_nonzero(is_used))

    def figures(self, n_rows: int | None = None) -> list[Array]:
        """The columns that a spreadsheet could add up: the numbers, or else labels that are."""
        n_summed = min(n_rows or self.n_rows, self.n_rows)
        self.budget.reserve(SCRATCH, n_summed * (32 + 8 * len(self.labels)))
        if self.numbers:
            return [column[:n_rows] for column in self.numbers.values()]
        figures = []
        for column in self.labels.values():
            values = list(map(read_number, column.values))
            if len(values) > _FEWEST_COUNTED_LABELS and None not in values:
                figures.append(np.array(values)[column.codes[:n_rows]])
        return figures
