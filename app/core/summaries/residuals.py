"""Regression: the errors of the predictions, and the spread of the target."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.core.arrays import Floats, Ints, exact_dot, unit_scale
from app.core.caching import cached
from app.core.dataset import Dataset
from app.core.rows import Rows


@dataclass(frozen=True)
class Residuals(Dataset):
    """Columns are rows by outputs, and summaries groups by outputs."""

    needs = "y_true and y_pred"

    y_true: Floats
    y_pred: Floats
    field: str = "y_pred"  # the predictions' name in the request

    @cached
    def error(self) -> Floats:
        self.reserve_summary(8 * self.n_cells)
        return self.y_pred - self.y_true

    @cached
    def absolute(self) -> Floats:
        self.reserve_summary(8 * self.n_cells)
        return np.abs(self.error)

    @cached
    def mean_absolute(self) -> Floats:
        return self.rows.mean(self.absolute)

    @cached
    def mean_square(self) -> Floats:
        return self.rows.mean(np.square(self.error))

    @cached
    def variance(self) -> Floats:
        return variance(self.rows, self.y_true)

    @cached
    def bias(self) -> Floats:
        """The mean error. Where the errors all but cancel, they are summed again exactly."""
        bias = self.rows.mean(self.error)
        rounding = 1e-15 * self.mean_absolute
        if bias.dtype == np.float64:
            for group, output in np.argwhere(rounding > np.maximum(1e-10 * np.abs(bias), 1e-13)):
                bias[group, output] = self._exact_sum(group, output) / self.rows.total[group]
        return bias

    def by_output(self, summarise: Callable[[Floats], Floats], values: Floats) -> Floats:
        """Groups by outputs, for a summary that sorts one output at a time."""
        self.reserve_scratch((16 if self.rows.weight is None else 64) * len(self.rows))
        return np.stack([summarise(output) for output in self.budget.paced(values.T)], axis=1)

    def _exact_sum(self, group: int, output: int) -> float:
        self.reserve_scratch(160 * int(self.rows.sizes[group]))
        rows = self.rows.slices[group]
        terms = np.stack([self.y_pred[rows, output], -self.y_true[rows, output]], axis=1).ravel()
        if self.rows.weight is None:
            return math.fsum(terms.tolist())
        return exact_dot(terms, self.rows.weight[rows].repeat(2))


def variance(rows: Rows, values: Floats) -> Floats:
    centred = rows.centre(values)
    return rows.mean(np.square(centred, out=centred))


def quantile(rows: Rows, values: Floats, level: float) -> Floats:
    """A value with at most `level` of its group's weight below it, and the rest at most above."""
    if rows.weight is None:
        rank: Ints = np.maximum(np.ceil(level * rows.sizes).astype(np.intp) - 1, 0)
        return rows.within(np.sort, values).take(rows.starts + rank)
    order = rows.argsort(values)
    return values[order[_first_reaching(rows, _balance(rows, rows.weight[order], level), 0)]]


def median(rows: Rows, values: Floats) -> Floats:
    """The middle value, or the mean of two where the weight splits exactly in half."""
    if rows.weight is None:
        ordered = rows.within(np.sort, values)
        low = rows.starts + (rows.sizes - 1) // 2
        high = rows.starts + rows.sizes // 2
    else:
        order = rows.argsort(values)
        ordered = values[order]
        low, high = _weighted_middle(rows, rows.weight[order])
    middle: Floats = (ordered[low] + ordered[high]) / 2
    return middle


def _balance(rows: Rows, weight: Floats, level: float) -> Floats:
    """Rises through each group, and passes zero at the quantile."""
    return (1 - level) * rows.running(weight) - level * rows.remaining(weight)


def _first_reaching(rows: Rows, balance: Floats, bar: Floats | float) -> Ints:
    return rows.starts + rows.add(balance < bar).astype(np.intp)


def _weighted_middle(rows: Rows, weight: Floats) -> tuple[Ints, Ints]:
    balance = _balance(rows, weight, 0.5)
    if rows.whole:
        low = _first_reaching(rows, balance, 0)
        return low, low + (balance[low] == 0)
    rounding = rows.spread(rows.total * rows.sizes * np.finfo(np.float64).eps)
    low = _first_reaching(rows, balance, -rounding)
    high = _first_reaching(rows, balance, rounding)
    for group in np.flatnonzero(low < high):
        start = rows.starts[group]
        part = weight[rows.slices[group]]
        candidates = range(low[group] - start, high[group] - start)
        low[group], high[group] = start + _exact_middle(part, candidates)
    return low, high


def _exact_middle(weight: Floats, candidates: range) -> Ints:
    """Settle a near tie between the two halves without rounding."""
    weight = np.ldexp(weight, unit_scale(weight)).astype(np.float64)

    def balance(last: int) -> float:
        return math.fsum([*weight[: last + 1].tolist(), *(-weight[last + 1 :]).tolist()])

    low = candidates.start + bisect_left(candidates, 0.0, key=balance)
    return np.array([low, low + (balance(low) == 0)])
