"""Each class's true and false positives and negatives, in each group."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.core.arrays import Array, Bools, Floats, Ints, any_in_row, mean_of_defined, tally
from app.core.caching import cached
from app.core.codes import Codes
from app.core.rows import Rows


@dataclass(frozen=True)
class Counts:
    """Weights, with the classes along the last axis.

    Formulas reduce over the classes through its methods, and so suit `SparseCounts` too.
    """

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats

    @cached
    def actual(self) -> Floats:
        return self.tp + self.fn

    @property
    def predicted(self) -> Floats:
        return self.tp + self.fp

    @cached
    def present(self) -> Bools:
        return (self.actual > 0) | (self.fp > 0)

    def __getitem__(self, classes: int | slice) -> "Counts":
        """One class, or the first few."""
        at = slice(None), classes
        return Counts(self.tp[at], self.fp[at], self.fn[at], self.tn[at])

    @property
    def all_four(self) -> tuple[Floats, Floats, Floats, Floats]:
        return self.tp, self.fp, self.fn, self.tn

    def sum(self, by_class: Array) -> Floats:
        sums: Floats = np.add.reduce(by_class, axis=1)
        return sums

    def any(self, by_class: Bools) -> Bools:
        return any_in_row(by_class)

    def mean(self, by_class: Floats, weight: Array | float = 1.0) -> Floats:
        """Leaving out NaN."""
        return mean_of_defined(by_class, weight)

    def spread(self, per_group: Array) -> Array:
        """One value per group, in a shape that broadcasts against the counts."""
        return per_group[:, None]


class Mentions(NamedTuple):
    """Rows, each with a class that it counts for."""

    rows: Ints
    codes: Codes


@dataclass(frozen=True)
class SparseCounts(Counts):
    """Group after group: the classes that its rows have, and then all the others as one.

    Those others have the same counts, since every row is a true negative for each of them.
    """

    cells: Rows
    codes: Ints  # each cell's class; past the last class, for the others
    n_classes: int

    @classmethod
    def of(
        cls, rows: Rows, n_classes: int, tp: Mentions, fp: Mentions, fn: Mentions
    ) -> "SparseCounts":
        stride = n_classes + 1
        slots = [rows.group[each.rows] * stride + each.codes for each in (tp, fp, fn)]
        firsts = np.arange(rows.n_groups + 1) * stride
        used, places = np.unique(np.concatenate([*slots, firsts[1:] - 1]), return_inverse=True)
        parts = np.split(places, np.cumsum([len(each) for each in slots]))
        found = [
            tally(part, None if rows.weight is None else rows.weight[each.rows], len(used))
            for each, part in zip((tp, fp, fn), parts, strict=False)
        ]
        cells = Rows(used.searchsorted(firsts))
        tn = np.maximum(cells.spread(rows.total) - sum(found), 0)
        return cls(found[0], found[1], found[2], tn, cells, used % stride, n_classes)

    def __getitem__(self, classes: int | slice) -> Counts:
        others = self.cells.bounds[1:] - 1
        if isinstance(classes, int):
            own = np.flatnonzero(self.codes == classes)
            others[self.cells.group[own]] = own
            return Counts(*(each[others] for each in self.all_four))
        if classes.stop >= self.n_classes:
            return self
        is_kept = self.codes < classes.stop
        is_kept[others] = True
        kept = np.flatnonzero(is_kept)
        tp, fp, fn, tn = (each[kept] for each in self.all_four)
        cells = Rows(kept.searchsorted(self.cells.bounds))
        return SparseCounts(tp, fp, fn, tn, cells, self.codes[kept], classes.stop)

    @cached
    def _n_alike(self) -> Floats:
        """The classes that each cell stands for."""
        n_alike = np.ones(len(self.cells))
        n_alike[self.cells.bounds[1:] - 1] = self.n_classes - (self.cells.sizes - 1)
        return n_alike

    def sum(self, by_class: Array) -> Floats:
        return self.cells.add(by_class * self._n_alike)

    def any(self, by_class: Bools) -> Bools:
        return self.sum(by_class) > 0

    def mean(self, by_class: Floats, weight: Array | float = 1.0) -> Floats:
        is_defined = ~np.isnan(by_class)
        weight = is_defined * weight
        return self.sum(np.where(is_defined, by_class, 0) * weight) / self.sum(weight)

    def spread(self, per_group: Array) -> Array:
        return self.cells.spread(per_group)
