"""Two partitions of the same rows, as the non-empty cells of their contingency table."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.core.arrays import Array, Bools, Floats, Ints
from app.core.budget import Budget
from app.core.caching import cached
from app.core.classes import Label
from app.core.codes import Codes, code_type, paired, widened
from app.core.dataset import Dataset
from app.core.resources import SCRATCH
from app.core.rows import Rows

_BATCH = 1 << 15  # terms of the expected entropy at a time, to stay in the cache


@dataclass(frozen=True)
class TableCells:
    """The cells of every group's table, with the sums of each cell's row and column."""

    groups: Rows
    count: Ints
    true_size: Ints
    pred_size: Ints
    true: Ints
    pred: Ints


class Pairs(NamedTuple):
    """Ordered pairs of rows, as Python integers, since their products pass 64 bits."""

    apart: Array
    only_pred: Array
    only_true: Array
    together: Array


@dataclass(frozen=True)
class Partitions(Dataset):
    needs = "labels_true"
    scratch_per_cell = 0  # formulas read the table's cells, and not the rows

    labels_true: Codes
    labels_pred: Codes
    true_names: list[Label]
    pred_names: list[Label]

    @property
    def n_parts(self) -> int:
        return math.isqrt(len(self.true_names) * len(self.pred_names))

    @cached
    def cells(self) -> TableCells:
        n_true = len(self.true_names)
        n_pred = len(self.pred_names)
        most_cells = min(self.rows.n_groups * n_true * n_pred, len(self.rows))
        self.reserve_summary(48 * most_cells)
        is_dense = self.rows.n_groups * n_true * n_pred <= 4 * len(self.rows)
        per_row = code_type(n_true * n_pred).itemsize if is_dense else 24
        self.reserve_scratch(per_row * len(self.rows) + 64 * most_cells)
        keys = paired(self.labels_true, n_true, self.labels_pred, n_pred)
        if is_dense:
            table = self.rows.tally(keys, n_true * n_pred)
            group, keys = np.nonzero(table)
            count = table[group, keys].astype(np.intp)
        else:
            keys = self.rows.within(np.sort, widened(keys))
            is_new = np.diff(keys, prepend=-1) != 0
            is_new[self.rows.starts] = True
            firsts = np.flatnonzero(is_new)
            count = np.diff(firsts, append=len(keys))
            group = self.rows.group[firsts]
            keys = keys[firsts]
        true, pred = np.divmod(keys, n_pred)
        sizes = _margin(group * n_true + true, count), _margin(group * n_pred + pred, count)
        return TableCells(Rows.of_sizes(np.bincount(group)), count, *sizes, true, pred)

    @cached
    def identical(self) -> Bools:
        c = self.cells
        return ~c.groups.max((c.count != c.true_size) | (c.count != c.pred_size))

    @cached
    def pairs(self) -> Pairs:
        c = self.cells
        n = self.rows.sizes.astype(object)
        both, in_true, in_pred = (
            np.add.reduceat(c.count * (size - 1), c.groups.starts).astype(object)
            for size in (c.count, c.true_size, c.pred_size)
        )
        return Pairs(n * (n - 1) - in_true - in_pred + both, in_pred - both, in_true - both, both)

    @cached
    def entropies(self) -> tuple[Floats, Floats]:
        """Of the true partition, and of the predicted one."""
        c = self.cells
        n = c.groups.spread(self.rows.sizes)
        return self._mean_log(n, c.true_size), self._mean_log(n, c.pred_size)

    @cached
    def conditional_entropies(self) -> tuple[Floats, Floats]:
        """Of the true partition given the predicted one, and the reverse."""
        c = self.cells
        return self._mean_log(c.pred_size, c.count), self._mean_log(c.true_size, c.count)

    @cached
    def mutual_information(self) -> Floats:
        c = self.cells
        information = self._mean_log(
            c.groups.spread(self.rows.sizes) * c.count, c.true_size * c.pred_size
        )
        return np.maximum(information, 0)

    @cached
    def expected_conditional_entropies(self) -> tuple[Floats, Floats]:
        """`conditional_entropies` of random partitions with the same cluster sizes."""
        c = self.cells
        each = [
            _expected(_cluster_sizes(c.true_size[at], c.count[at]),
                      _cluster_sizes(c.pred_size[at], c.count[at]), int(n), self.budget)
            for at, n in zip(c.groups.slices, self.rows.sizes, strict=True)
        ]  # fmt: skip
        true_given_pred, pred_given_true = np.transpose(each)
        return true_given_pred, pred_given_true

    def _mean_log(self, above: Ints, below: Ints) -> Floats:
        """The mean over rows of log(above / below), with the difference taken in integers."""
        c = self.cells
        return c.groups.add(c.count * np.log1p((above - below) / below)) / self.rows.sizes


def _margin(clusters: Ints, count: Ints) -> Ints:
    """For each cell, the total count of its cluster."""
    if clusters.max() > 4 * len(clusters) + 65_536:
        clusters = np.unique(clusters, return_inverse=True)[1]
    return np.bincount(clusters, count).astype(np.intp)[clusters]


def _cluster_sizes(size: Ints, count: Ints) -> tuple[Floats, Floats]:
    """The distinct sizes of clusters, and how many clusters have each."""
    rows_by_size = np.bincount(size, count)
    sizes = np.flatnonzero(rows_by_size)
    return sizes.astype(np.float64), rows_by_size[sizes] / sizes


def _expected(
    true: tuple[Floats, Floats], pred: tuple[Floats, Floats], n: int, budget: Budget
) -> Floats:
    """Sum over pairs of distinct sizes, those with overlaps of similar spread together."""
    budget.reserve(SCRATCH, 100 * (len(true[0]) * len(pred[0]) + _BATCH))
    a, b = (grid.ravel() for grid in np.meshgrid(true[0], pred[0], indexing="ij"))
    times = np.outer(true[1], pred[1]).ravel()
    mean = a * b / n
    # Beyond this reach from its mean, an overlap has a probability below 1e-16.
    reach = np.ceil(9 * np.sqrt(mean * (1 - a / n) * (1 - b / n)) + 14)
    low = np.maximum(np.maximum(a + b - n, 0), np.floor(mean) - reach)
    span = (np.minimum(np.minimum(a, b), np.floor(mean) + reach) - low + 1).astype(np.intp)
    order = np.argsort(-span)
    done = 0
    total = np.zeros(2)
    while done < len(order):
        budget.checkpoint()
        width = span[order[done]]
        batch = order[done : done + max(_BATCH // width, 1)]
        total += _expected_terms(a[batch], b[batch], low[batch], width, n) @ times[batch]
        done += len(batch)
    return total / n


def _expected_terms(a: Floats, b: Floats, low: Floats, width: int, n: int) -> Floats:
    """E[k log(b / k)] and E[k log(a / k)] for the hypergeometric overlap k of two clusters.

    Probabilities come from the ratios of neighbours: log-gamma would lose digits as n grows.
    """
    k = low + np.arange(width)[:, None]
    odds = np.ones_like(k)
    below = k[:-1]
    odds[1:] = np.maximum(a - below, 0) * (b - below) / (k[1:] * (n - a - b + k[1:]))
    with np.errstate(under="ignore"):
        odds = odds.cumprod(axis=0)
        mass = odds * k / odds.sum(axis=0)
        k = np.clip(k, 1, np.minimum(a, b))  # outside, the mass is 0
        return np.array([(mass * np.log1p((size - k) / k)).sum(axis=0) for size in (b, a)])
