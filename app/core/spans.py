"""Lists of any length, laid end to end in one array. Unlike a group of `Rows`, one may be empty."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.core.arrays import Array, Floats, Ints, stable_order
from app.core.caching import cached


@dataclass(frozen=True)
class Spans:
    bounds: Ints  # list i is items bounds[i]:bounds[i + 1]

    @classmethod
    def of_sizes(cls, sizes: Ints) -> "Spans":
        return cls(np.concatenate(([0], sizes.cumsum())))

    @classmethod
    def regular(cls, n_lists: int, size: int) -> "Spans":
        return cls(np.arange(n_lists + 1) * size)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def n_items(self) -> int:
        return int(self.bounds[-1])

    @property
    def starts(self) -> Ints:
        return self.bounds[:-1]

    @cached
    def sizes(self) -> Ints:
        return self.bounds[1:] - self.starts

    @cached
    def _common_size(self) -> int | None:
        sizes = self.sizes
        return int(sizes[0]) if len(sizes) and (sizes == sizes[0]).all() else None

    def owners(self) -> Ints:
        """The list that each item is in."""
        return np.arange(len(self)).repeat(self.sizes)

    def owners_of(self, places: Ints) -> Ints:
        """The same for only some of the items, whose places are sorted."""
        return places // self._common_size if self._common_size else self.where(places).owners()

    def offsets(self) -> Ints:
        """Each item's place in its list."""
        return self.ranges(np.zeros(len(self), np.intp))

    def ranges(self, firsts: Ints) -> Ints:
        """For each list, consecutive numbers from its own first one."""
        numbers = (firsts - self.starts).repeat(self.sizes)
        numbers += np.arange(len(numbers))
        return numbers

    def locate(self, item: int) -> tuple[int, int]:
        """An item's list, and its place there."""
        owner = int(np.searchsorted(self.bounds, item, side="right")) - 1
        return owner, item - int(self.bounds[owner])

    def take(self, index: Ints) -> tuple["Spans", Ints]:
        """Some of the lists, and where their items are."""
        taken = Spans.of_sizes(self.sizes[index])
        return taken, taken.ranges(self.starts[index])

    def where(self, kept: Array) -> "Spans":
        """The same lists, with only the items whose places are in `kept`, which is sorted."""
        return Spans(np.searchsorted(kept, self.bounds))

    def add(self, values: Array) -> Floats:
        """Each list's sum."""
        dtype = np.result_type(values, np.float64)
        if values.dtype == bool and values.all():
            return self.sizes.astype(dtype)
        sums = np.zeros(len(self), dtype)
        if values.dtype == bool and not values.any():
            return sums
        filled = self.sizes > 0
        sums[filled] = np.add.reduceat(values, self.starts[filled], dtype=dtype)
        return sums

    def within(self, along_rows: Callable[[Array], Array], values: Array) -> Array:
        """Apply a function that keeps the shape, such as a sort, to each list.

        Lists of one size make a matrix, so the calls are as few as the distinct sizes.
        """
        sizes = self.sizes
        if self._common_size is not None:
            return along_rows(values.reshape(len(self), sizes[0])).ravel()
        results = np.empty(len(values), along_rows(values[None, :1]).dtype)
        by_size = stable_order(sizes)
        for lists in np.split(by_size, np.flatnonzero(np.diff(sizes[by_size])) + 1):
            cells = self.starts[lists, None] + np.arange(sizes[lists[0]])
            results[cells] = along_rows(values[cells])
        return results
