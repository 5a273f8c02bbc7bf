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
from app.core.sorting import sort_with_order


@dataclass(frozen=True)
class Residuals(Dataset):
    """Columns are rows by outputs, and summaries groups by outputs."""

    needs = "y_true and y_pred"

    y_true: Floats
    y_pred: Floats
    field: str = "y_pred"  # the predictions' name in the request

    def mean_of(self, loss: Callable[[Floats, Floats], Floats]) -> Floats:
        """For a function of the truth and the prediction."""
        return self.rows.mean_of(loss, self.y_true, self.y_pred)

    @cached
    def absolute(self) -> Floats:
        self.reserve_summary(8 * self.n_cells)
        return absolute_error(self.y_true, self.y_pred)

    @cached
    def mean_absolute(self) -> Floats:
        return self.mean_of(absolute_error)

    @cached
    def mean_square(self) -> Floats:
        return self.mean_of(squared_error)

    @cached
    def variance(self) -> Floats:
        return variance(self.rows, self.y_true)

    @cached
    def bias(self) -> Floats:
        """The mean error. Where the errors all but cancel, they are summed again exactly."""
        bias = self.rows.mean_of(np.subtract, self.y_pred, self.y_true)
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


def absolute_error(y_true: Floats, y_pred: Floats) -> Floats:
    error: Floats = y_pred - y_true
    return np.abs(error, out=error)


def squared_error(y_true: Floats, y_pred: Floats) -> Floats:
    error: Floats = y_pred - y_true
    return np.square(error, out=error)


def pinball_loss(error: Floats, level: Floats | float) -> Floats:
    return np.maximum((1 - level) * error, -level * error)


def variance(rows: Rows, values: Floats) -> Floats:
    """Around the float that is nearest to the mean, less what that rounding adds."""
    member = values[rows.heaviest]
    offset = rows.mean_of(np.subtract, values, rows.spread(member))
    nearest = member + offset
    rounding = member - nearest + offset
    square: Floats = rows.mean_of(squared_error, values, rows.spread(nearest))
    square -= np.square(rounding)
    return square


def quantile(rows: Rows, values: Floats, level: float) -> Floats:
    """A value with at most `level` of its group's weight below it, and the rest at most above."""
    if rows.weight is None:
        parted = rows.within(lambda part: np.partition(part, _rank(level, part.shape[1])), values)
        return parted.take(rows.starts + _rank(level, rows.sizes))
    order, ordered, _ = sort_with_order(rows, values)
    return ordered[_first_reaching(rows, _balance(rows, rows.weight.take(order), level), 0)]


def median(rows: Rows, values: Floats) -> Floats:
    """The middle value, or the mean of two where the weight splits exactly in half."""
    if rows.weight is None:
        low, high = _middle(rows, values)
    else:
        order, ordered, _ = sort_with_order(rows, values)
        low, high = ordered.take(_weighted_middle(rows, rows.weight.take(order)))
    middle: Floats = (low + high) / 2
    return middle


def _rank(level: float, size: Ints | int) -> Ints:
    rank: Ints = np.maximum(np.ceil(level * size).astype(np.intp) - 1, 0)
    return rank


def _middle(rows: Rows, values: Floats) -> tuple[Floats, Floats]:
    parted = rows.within(lambda part: np.partition(part, part.shape[1] // 2), values)
    highs = rows.starts + rows.sizes // 2
    greatest_before = np.maximum.reduceat(parted, np.stack([rows.starts, highs], axis=1).ravel())
    high = parted.take(highs)
    return np.where(rows.sizes % 2, high, greatest_before[::2]), high


def _balance(rows: Rows, weight: Floats, level: float) -> Floats:
    """Rises through each group, and passes zero at the quantile."""
    return (1 - level) * rows.running(weight) - level * rows.remaining(weight)


def _first_reaching(rows: Rows, balance: Floats, bar: Floats | float) -> Ints:
    return rows.starts + rows.add(balance < bar).astype(np.intp)


def _weighted_middle(rows: Rows, weight: Floats) -> tuple[Ints, Ints]:
    """One running sum will do: whatever its rounding leaves in doubt is settled exactly."""
    balance = rows.running(weight)
    balance -= rows.spread(rows.total / 2)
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
