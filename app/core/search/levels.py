"""A feature as a few levels, and the subsets of them that make a condition.

Each subset has a cost: about the score that the best of its kind would get from noise. So a more
detailed condition is chosen only on more evidence.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from app.core.arrays import Array, Bools, Floats, Ints
from app.core.columns import Coded, Column
from app.core.cuts import even_shares, quantile_cuts, range_codes
from app.core.search.conditions import Condition

_FINE_RANGES = 100
_COARSE_RANGES = 10
_SLACK = 0.003  # the share of the rows that a cut may pass over to be a rounder number
_COMMON_CATEGORIES = 12
_WORST_CATEGORIES = 12
_MOST_VALUES = 8  # in one condition


@dataclass(frozen=True)
class Subsets:
    """Each subset is a run of the levels, once they are put in `order`."""

    order: Ints
    starts: Ints
    stops: Ints
    costs: Floats

    def sums(self, table: Floats) -> Floats:
        """From a line for each level to a line for each subset."""
        running = np.zeros((len(self.order) + 1, *table.shape[1:]))
        table.take(self.order, axis=0).cumsum(axis=0, out=running[1:])
        return running.take(self.stops, axis=0) - running.take(self.starts, axis=0)

    def members(self, subset: int) -> Bools:
        marks = np.zeros(len(self.order), bool)
        marks[self.order[self.starts[subset] : self.stops[subset]]] = True
        return marks


class Levels(ABC):
    codes: Array  # each searched row's level, in one byte
    size: int

    @abstractmethod
    def subsets(self, weight: Floats, excess: Floats) -> Subsets:
        """Given the sums of each level."""

    @abstractmethod
    def condition(self, members: Bools) -> Condition: ...

    def coarse(self) -> "Levels":
        """Few enough levels to try each subset with each of another feature."""
        return self


def levels_of(name: str, column: Column, rows: Ints, weight: Floats, excess: Floats) -> Levels:
    """`weight` and `excess` are those of `rows`, which are the ones that are searched."""
    if isinstance(column, Coded):
        return Categories(name, column.codes[rows], column.values, weight, excess)
    values = column.array[rows]
    cuts = quantile_cuts(values, even_shares(_FINE_RANGES), slack=_SLACK)
    return Ranges(name, range_codes(values, cuts).astype(np.uint8), cuts)


class Ranges(Levels):
    """The ranges between the cuts, and then the missing values."""

    def __init__(self, name: str, codes: Array, cuts: Floats) -> None:
        self.name = name
        self.codes = codes
        self.cuts = cuts
        self.size = len(cuts) + 2
        self._subsets = _runs(len(cuts) + 1)

    def subsets(self, weight: Floats, excess: Floats) -> Subsets:  # noqa: ARG002
        return self._subsets

    def condition(self, members: Bools) -> Condition:
        if members[-1] or members[:-1].all():  # the missing values, or every number
            return {"feature": self.name, "missing": bool(members[-1])}
        condition: Condition = {"feature": self.name}
        first, last = np.flatnonzero(members)[[0, -1]]
        if first > 0:
            condition["at_least"] = float(self.cuts[first - 1])
        if last < len(self.cuts):
            condition["below"] = float(self.cuts[last])
        return condition

    def coarse(self) -> "Ranges":
        if len(self.cuts) < _COARSE_RANGES:
            return self
        kept = (even_shares(_COARSE_RANGES) * len(self.cuts)).astype(np.intp)
        merged = np.append(np.searchsorted(kept, np.arange(self.size - 1)), len(kept) + 1)
        return Ranges(self.name, merged.astype(np.uint8).take(self.codes), self.cuts[kept])


class Categories(Levels):
    """The commonest values and the worst, then the missing ones, and then all others as one."""

    def __init__(
        self, name: str, codes: Ints, values: list[str | None], weight: Floats, excess: Floats
    ) -> None:
        weights = np.bincount(codes, weight, len(values))
        excesses = np.bincount(codes, excess, len(values))
        gap = [values.index(None)] if None in values else []
        weights[gap] = 0
        kept = _worth_a_level(weights, excesses)
        levels = np.full(len(values), len(kept) + 1, np.uint8)
        levels[kept] = np.arange(len(kept))
        levels[gap] = len(kept)
        self.name = name
        self.codes = levels[codes]
        self.size = len(kept) + 2
        self.values = [str(values[code]) for code in kept.tolist()]
        self._n_values = int(np.count_nonzero(weights))

    def subsets(self, weight: Floats, excess: Floats) -> Subsets:
        """Each value alone, the missing ones, and the worst few together."""
        n = len(self.values)
        worst_first = np.argsort(-excess[:n] / (weight[:n] + 1), kind="stable")
        several = np.arange(2, min(n, self._n_values - 1, _MOST_VALUES) + 1)
        starts = np.append(np.arange(n + 1), np.zeros_like(several))
        stops = np.append(np.arange(n + 1) + 1, several)
        ways = [max(math.comb(self._n_values, k), 1) for k in (stops - starts).tolist()]
        costs = 2 * np.array(list(map(math.log, ways)))
        costs[n] = 0
        return Subsets(np.append(worst_first, [n, n + 1]), starts, stops, costs)

    def condition(self, members: Bools) -> Condition:
        if members[len(self.values)]:
            return {"feature": self.name, "missing": True}
        values = sorted(self.values[level] for level in np.flatnonzero(members).tolist())
        return {"feature": self.name, "values": values}


def _runs(n_ranges: int) -> Subsets:
    """Every run of neighbouring ranges, and the missing values."""
    starts, stops = np.triu_indices(n_ranges + 1, 1)
    n_ends = (starts > 0).astype(np.intp) + (stops < n_ranges)
    costs = 2 * math.log(2 * min(n_ranges, _COARSE_RANGES)) * n_ends
    return Subsets(
        np.arange(n_ranges + 1),
        np.append(starts, n_ranges),
        np.append(stops, n_ranges + 1),
        np.append(costs, 0),
    )


def _worth_a_level(weights: Floats, excesses: Floats) -> Ints:
    present = np.flatnonzero(weights)
    common = np.argsort(-weights[present], kind="stable")[:_COMMON_CATEGORIES]
    others = np.delete(present, common)
    evidence = excesses[others] / np.sqrt(weights[others] + 10)  # one bad row is not much
    worst = np.argsort(-evidence, kind="stable")[:_WORST_CATEGORIES]
    return np.append(present[common], others[worst])
