"""Weighted rows in consecutive groups.

Every reduction returns one result per group, along the first axis. A plain request is one
group; segments, time windows and resampled replicas are many, and run the same formulas.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from app.core.arrays import IN_CACHE, Array, Bools, Floats, Ints, any_in_row, combine, tally
from app.core.caching import cached

BLOCK = 2 * IN_CACHE  # values that `mean_of` takes at once: fewer would cost more calls


@dataclass(frozen=True)
class Rows:
    bounds: Ints  # group g is rows bounds[g]:bounds[g + 1], and is never empty
    weight: Floats | None = None  # positive
    frequencies: bool = False  # whether a weight is a count of rows
    origin: Ints | None = None  # each row's place in the request, where that differs
    unit: Ints | None = None  # rows with the same code are drawn together, as a user's are

    @classmethod
    def of_sizes(cls, sizes: Ints, weight: Floats | None = None) -> "Rows":
        return cls(np.concatenate(([0], sizes.cumsum())), weight)

    @classmethod
    def in_blocks(cls, n_groups: int, size: int) -> "Rows":
        return cls(np.arange(n_groups + 1) * size)

    def __len__(self) -> int:
        return int(self.bounds[-1])

    def take(self, index: Ints, bounds: Ints) -> "Rows":
        weight = None if self.weight is None else self.weight[index]
        origin = index if self.origin is None else self.origin[index]
        unit = None if self.unit is None else self.unit[index]
        return Rows(bounds, weight, self.frequencies, origin, unit)

    def regrouped(self, bounds: Ints) -> "Rows":
        return replace(self, bounds=bounds)

    def first_marked(self, marks: Bools) -> int:
        """The place in the request of the first row that has a mark in a column or a matrix."""
        return self.as_sent(any_in_row(marks).argmax())

    def as_sent(self, row: int | np.integer) -> int:
        return int(row if self.origin is None else self.origin[row])

    @property
    def n_groups(self) -> int:
        return len(self.bounds) - 1

    @property
    def starts(self) -> Ints:
        return self.bounds[:-1]

    @cached
    def sizes(self) -> Ints:
        return self.bounds[1:] - self.starts

    @cached
    def slices(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise(self.bounds.tolist())]

    @cached
    def group(self) -> Ints:
        return np.repeat(np.arange(self.n_groups), self.sizes)

    @cached
    def total(self) -> Floats:
        return self.sizes.astype(np.float64) if self.weight is None else self.add(self.weight)

    @property
    def n_samples(self) -> Array:
        return self.total if self.frequencies else self.sizes

    @property
    def counts(self) -> list[int]:
        """`n_samples`, for an answer."""
        counts: list[int] = self.n_samples.astype(np.int64).tolist()
        return counts

    @cached
    def unit_number(self) -> Ints:
        """Each row's unit, numbered group after group. A unit in two groups counts as two.

        The numbers follow the rows and not the codes, so they are the same in any request.
        """
        if self.unit is None:
            return np.arange(len(self))
        examples, codes = combine([self.group, self.unit])
        is_example = np.zeros(len(self), bool)
        is_example[examples] = True
        numbers: Ints = (is_example.cumsum() - 1)[examples][codes]
        return numbers

    @cached
    def units(self) -> "Rows | None":
        """The same groups, with one row for each unit."""
        if self.unit is None:
            return None
        return Rows(np.concatenate(([0], self.max(self.unit_number) + 1)))

    @cached
    def whole(self) -> bool:
        """Whether all weights are whole numbers, small enough for their sums to be exact."""
        weight = self.weight
        return weight is None or bool(
            (weight == np.rint(weight)).all() and self.total.max() < 2**53
        )

    @cached
    def repeats(self) -> Array:
        """The rows in each group, a whole weight counting as that many."""
        if self.weight is None:
            return self.sizes
        fractional = self.max(self.weight != np.rint(self.weight))
        return np.where(fractional, self.sizes, self.total)

    @cached
    def heaviest(self) -> Ints:
        if self.weight is None:
            return self.starts
        places = np.flatnonzero(self.weight == self.spread(self.max(self.weight)))
        return places[np.searchsorted(places, self.starts)]

    def add(self, values: Array) -> Floats:
        """Sums that ignore the weights."""
        if self.n_groups == 1:
            return _sum_of_all(values, None)
        return np.add.reduceat(_as_floats(values), self.starts)

    def sum(self, values: Array) -> Floats:
        if self.n_groups == 1:
            return _sum_of_all(values, self.weight)
        if self.weight is None:
            return self.add(values)
        return self.add((values.T * self.weight).T)

    def mean(self, values: Array) -> Floats:
        return (self.sum(values).T / self.total).T

    def mean_of(self, term: Callable[..., Array], *columns: Array) -> Floats:
        """The mean of `term(*columns)`, by blocks of rows whose temporaries stay in the cache.

        Terms are like the first column. Another may be a single row, as `spread` gives.
        """
        step = BLOCK * len(self) // columns[0].size + 1
        if step >= len(self):
            return self.mean(term(*columns))
        blocks = [slice(start, start + step) for start in range(0, len(self), step)]

        def terms(block: slice) -> Array:
            return term(*[each[block] if len(each) > 1 else each for each in columns])

        if self.n_groups > 1:
            whole = np.empty(columns[0].shape, columns[0].dtype)
            for block in blocks:
                whole[block] = terms(block)
            return self.mean(whole)
        weight = self.weight
        sums = [_sum_of_all(terms(at), None if weight is None else weight[at]) for at in blocks]
        mean: Floats = np.sum(sums, axis=0) / self.total
        return mean

    def max(self, values: Array) -> Array:
        return np.maximum.reduceat(values, self.starts)

    def tally(self, codes: Array, size: int, times: Array | None = None) -> Floats:
        """The weight on each of `size` codes in each group, each row's multiplied by `times`."""
        slots = codes if self.n_groups == 1 else self.group * size + codes
        weight = self.weight
        if times is not None:
            weight = times if weight is None else times * weight
        return tally(slots, weight, self.n_groups * size).reshape(-1, size)

    def spread(self, per_group: Array) -> Array:
        """One value per group, in a shape that broadcasts against the rows."""
        return per_group if self.n_groups == 1 else np.repeat(per_group, self.sizes, axis=0)

    def shift(self, values: Floats) -> Floats:
        """Values less their group's heaviest: an offset drops out before it can cost digits."""
        shifted: Floats = values - self.spread(values[self.heaviest])
        return shifted

    def centre(self, values: Floats) -> Floats:
        """Values less their group's mean. A constant gives exact zeros."""
        shifted = self.shift(values)
        shifted -= self.spread(self.mean(shifted))
        return shifted

    def within(self, along_last_axis: Callable[[Array], Array], values: Array) -> Array:
        """Apply a function that keeps the shape, such as a sort, to each group of a column."""
        runs = [along_last_axis(values[rows].reshape(n, -1)).ravel() for rows, n in self._runs]
        return runs[0] if len(runs) == 1 else np.concatenate(runs)

    @cached
    def _runs(self) -> list[tuple[slice, int]]:
        """The rows of neighbouring groups of one size, which make a matrix, and their number."""
        if self.n_groups == 1:
            return [(slice(None), 1)]
        edges = [0, *(np.flatnonzero(np.diff(self.sizes)) + 1).tolist(), self.n_groups]
        bounds = self.bounds.tolist()
        return [(slice(bounds[first], bounds[end]), end - first) for first, end in pairwise(edges)]

    def running(self, values: Floats) -> Floats:
        """The sum of each value and those before it in its group."""
        return self.within(lambda part: part.cumsum(axis=-1), values)

    def remaining(self, values: Floats) -> Floats:
        """The sum of the values after each in its group. A total less `running` would cancel."""
        onwards = self.within(lambda part: part[..., ::-1].cumsum(axis=-1)[..., ::-1], values)
        after = np.roll(onwards, -1)
        after[self.bounds[1:] - 1] = 0
        return after


def _as_floats(values: Array) -> Floats:
    return values if values.dtype.kind == "f" else values.astype(np.float64)


def _sum_of_all(values: Array, weight: Floats | None) -> Floats:
    """As that of a single group."""
    if weight is not None:
        return weight[None] @ values
    if values.ndim == 2 and values.shape[1] > 1:
        return np.ones((1, len(values))) @ values  # several times faster than a reduction
    if values.dtype == bool and values.ndim == 1:
        return np.array([float(np.count_nonzero(values))])
    sums: Floats = np.add.reduce(_as_floats(values), keepdims=True)
    return sums
