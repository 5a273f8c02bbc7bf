"""Rows rearranged into consecutive groups, such as segments or windows of time."""

from dataclasses import dataclass

import numpy as np

from app.core.arrays import Bools, Ints, stable_order
from app.core.dataset import Datasets
from app.core.rows import Rows


@dataclass(frozen=True)
class Grouping:
    rows: Rows
    order: Ints | None  # the rows' former places, or None where no row has to move

    @classmethod
    def by_codes(cls, rows: Rows, codes: Ints) -> "Grouping":
        """`codes` numbers each row's group from 0, with no number left out."""
        bounds = Rows.of_sizes(np.bincount(codes)).bounds
        if (codes[1:] >= codes[:-1]).all():
            return cls(rows.regrouped(bounds), None)
        order = stable_order(codes)
        return cls(rows.take(order, bounds), order)

    @classmethod
    def of_chosen(cls, rows: Rows, chosen: Bools) -> "Grouping":
        """Some of the groups that `rows` is in already."""
        order = np.flatnonzero(chosen[rows.group])
        bounds = Rows.of_sizes(rows.sizes[chosen]).bounds
        return cls(rows.take(order, bounds), order)

    def only(self, chosen: Bools) -> "Grouping":
        """Some of these groups, taken from the same rows as all of them are."""
        some = Grouping.of_chosen(self.rows, chosen)
        return some if self.order is None else Grouping(some.rows, self.order[some.order])

    def apply(self, datasets: Datasets) -> Datasets:
        return {kind: data.regrouped(self.rows, self.order) for kind, data in datasets.items()}
