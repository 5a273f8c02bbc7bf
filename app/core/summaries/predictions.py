"""Classification: each class's true and false positives and negatives."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from app.core.arrays import Array, Bools, Floats, Ints, any_in_row, row_sums
from app.core.caching import cached
from app.core.classes import Classes
from app.core.codes import Codes, code_type, paired
from app.core.dataset import Dataset
from app.core.resources import GROUP_COUNTS
from app.core.rows import Rows


@dataclass(frozen=True)
class Counts:
    """Weights, with the classes along the last axis."""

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
        return Counts(*(each[:, classes] for each in self.all_four))

    @property
    def all_four(self) -> tuple[Floats, Floats, Floats, Floats]:
        return self.tp, self.fp, self.fn, self.tn

    def pooled(self, included: Bools) -> "Counts":
        return Counts(*((each * included).sum(axis=1) for each in self.all_four))


@dataclass(frozen=True)
class Predictions(Dataset):
    """Columns are class codes, or boolean matrices of rows by labels."""

    needs = "y_pred, or y_score, with a threshold for scores outside [0, 1]"

    y_true: Array
    y_pred: Array
    classes: Classes

    @property
    def n_parts(self) -> int:
        return len(self.classes) + self.classes.has_unknown

    def reserve_usual_scratch(self) -> None:
        is_counted = self.rows.weight is None and self.rows.n_groups == self.y_true.ndim == 1
        self.reserve_scratch((1 if is_counted else 14) * self.n_cells)

    def regrouped(self, rows: Rows, order: Ints | None) -> Self:
        """Four counts for each class in each group can outgrow the rows."""
        self.budget.spend(GROUP_COUNTS, 4 * rows.n_groups * self.n_parts)
        return super().regrouped(rows, order)

    @property
    def class_columns(self) -> list[Array]:
        return [self.y_true, self.y_pred]

    @cached
    def hits(self) -> Bools:
        """Whether each row is wholly right."""
        self.reserve_summary(len(self.rows))
        return ~any_in_row(self.y_true != self.y_pred)

    @cached
    def decided(self) -> "Predictions":
        """For what counts true negatives. Of two classes, a wrong answer stands for the other."""
        if not self.classes.has_unknown or len(self.classes) != 2:
            return self
        self.reserve_summary(8 * len(self.rows))
        self.reserve_scratch(9 * len(self.rows))
        y_pred = np.where(self.hits, self.y_true, 1 - self.y_true)
        return replace(self, y_pred=y_pred, classes=replace(self.classes, has_unknown=False))

    @property
    def _has_small_table(self) -> bool:
        return self.rows.n_groups * self.n_parts**2 <= len(self.rows)

    @cached
    def table(self) -> Floats:
        """Groups by true classes by predicted classes."""
        n = self.n_parts
        if n == 2 and self.rows.n_groups == 1 and self.rows.weight is None:
            self.reserve_scratch(max(self.y_true.nbytes, self.y_pred.nbytes))
            return _two_by_two(self.y_true, self.y_pred)
        self.reserve_summary(8 * self.rows.n_groups * n * n)
        to_pair = code_type(n * n).itemsize * len(self.rows)
        self.reserve_scratch(to_pair + 8 * self.rows.n_groups * n * n)
        cells = paired(self.y_true, n, self.y_pred, n)
        return self.rows.tally(cells, n * n).reshape(-1, n, n)

    @cached
    def counts(self) -> Counts:
        """Groups by classes."""
        if self.classes.multilabel:
            return Counts(*map(self.rows.sum, _outcomes(self.y_true, self.y_pred)))
        n = self.n_parts
        if self._has_small_table:
            table = self.table
            tp = table.diagonal(axis1=1, axis2=2)
            errors = table * (1 - np.eye(n))
            fp = errors.sum(axis=1)
            fn = errors.sum(axis=2)
        else:
            self.reserve_scratch(24 * len(self.rows))
            if_right = n * self.hits
            fn, tp = np.hsplit(self.rows.tally(self.y_true + if_right, 2 * n), 2)
            fp = self.rows.tally(self.y_pred + if_right, 2 * n)[:, :n]
        return Counts(tp, fp, fn, self._true_negatives(tp + fp + fn))

    @cached
    def shown_counts(self) -> Counts:
        return self.counts[: self.classes.n_shown]

    @cached
    def counts_by_row(self) -> Counts:
        """Each row's counts over its labels."""
        self.reserve_summary(48 * len(self.rows))
        return Counts(*map(row_sums, _outcomes(self.y_true, self.y_pred)))

    def _true_negatives(self, involved: Floats) -> Floats:
        total = self.rows.total[:, None]
        tn: Floats = total - involved
        if self.rows.weight is None or (tn > 1e-3 * total).all():
            return tn
        # The subtraction cancels for a class that nearly all the weight involves. A row involves
        # two classes at most, so only the two heaviest can be such a class.
        for heavy in np.argsort(involved, axis=1).T[-2:]:
            each = self.rows.spread(heavy)
            apart = (self.y_true != each) & (self.y_pred != each)
            tn[np.arange(len(tn)), heavy] = self.rows.sum(apart)
        return tn


def _two_by_two(y_true: Codes, y_pred: Codes) -> Floats:
    """Three counts settle the commonest table, several times faster than counting into it."""
    both = np.count_nonzero(y_true & y_pred)
    true = np.count_nonzero(y_true)
    predicted = np.count_nonzero(y_pred)
    neither = len(y_true) - true - predicted + both
    return np.array([[[neither, predicted - both], [true - both, both]]], np.float64)


def _outcomes(y_true: Bools, y_pred: Bools) -> tuple[Bools, ...]:
    return y_true & y_pred, y_pred > y_true, y_true > y_pred, ~(y_true | y_pred)
