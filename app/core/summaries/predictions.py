"""Classification: predicted labels beside the true ones."""

from dataclasses import dataclass, replace

import numpy as np

from app.core.arrays import Array, Bools, Floats, Ints, any_in_row, row_sums
from app.core.caching import cached
from app.core.classes import Classes
from app.core.codes import Codes, code_type, paired
from app.core.dataset import Dataset
from app.core.resources import GROUP_COUNTS
from app.core.summaries.class_counts import Counts, Mentions, SparseCounts

_MOST_DENSE_CELLS = 4  # for each row; past that, sorting the rows is less work
_KEPT_FOR_A_CELL = 58  # bytes
_TO_AVERAGE_A_CELL = 48  # bytes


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
        is_counted = self.rows.weight is None and self.y_true.ndim == 1
        self.reserve_scratch((1 if is_counted else 14) * self.n_cells)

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
        self._reserve_for_dense_counts()
        if self.classes.multilabel:
            return Counts(*map(self.rows.sum, _outcomes(self.y_true, self.y_pred)))
        n = self.n_parts
        if self._has_small_table:
            table = self.table
            tp = table.diagonal(axis1=1, axis2=2)
            errors = table.copy()
            errors.reshape(-1, n * n)[:, :: n + 1] = 0  # the diagonal
            fp = errors.sum(axis=1)
            fn = errors.sum(axis=2)
        else:
            self.reserve_scratch(24 * len(self.rows))
            if_right = n * self.hits
            fn, tp = np.hsplit(self.rows.tally(self.y_true + if_right, 2 * n), 2)
            fp = self.rows.tally(self.y_pred + if_right, 2 * n)[:, :n]
        return Counts(tp, fp, fn, self._true_negatives(tp + fp + fn))

    @cached
    def compact_counts(self) -> Counts:
        """Sparse, where groups have few of the classes each."""
        n_cells = self.rows.n_groups * self.n_parts
        if self.rows.n_groups == 1 or n_cells <= _MOST_DENSE_CELLS * len(self.rows) * self.width:
            return self.counts
        return self._sparse_counts()

    @cached
    def shown_counts(self) -> Counts:
        return self.counts[: self.classes.n_shown]

    @cached
    def counts_by_row(self) -> Counts:
        """Each row's counts over its labels."""
        self.reserve_summary(48 * len(self.rows))
        return Counts(*map(row_sums, _outcomes(self.y_true, self.y_pred)))

    def _sparse_counts(self) -> SparseCounts:
        right = np.flatnonzero(self.hits)
        wrong = np.flatnonzero(~self.hits)
        counts = self._of_mentions(
            tp=Mentions(right, self.y_true[right]),
            fp=Mentions(wrong, self.y_pred[wrong]),
            fn=Mentions(wrong, self.y_true[wrong]),
        )
        if self.rows.weight is not None:
            # As in `_true_negatives`. A group has two such classes at most.
            heavy = np.flatnonzero(counts.tn <= 1e-3 * counts.spread(self.rows.total))
            for cells in heavy[::2], heavy[1::2]:
                groups = counts.cells.group[cells]
                codes = np.zeros(self.rows.n_groups, np.intp)
                codes[groups] = counts.codes[cells]
                counts.tn[cells] = self._weight_apart_from(codes)[groups]
        return counts

    def _of_mentions(self, tp: Mentions, fp: Mentions, fn: Mentions) -> SparseCounts:
        n_mentions = len(tp.rows) + len(fp.rows) + len(fn.rows) + self.rows.n_groups
        self._reserve_for_counts(n_mentions)
        return SparseCounts.of(self.rows, self.n_parts, tp, fp, fn)

    def _reserve_for_dense_counts(self) -> None:
        n_cells = self.rows.n_groups * self.n_parts
        self.budget.check(GROUP_COUNTS, 4 * n_cells)
        self._reserve_for_counts(n_cells)

    def _reserve_for_counts(self, n_cells: int) -> None:
        self.reserve_summary(_KEPT_FOR_A_CELL * n_cells)
        self.reserve_scratch(_TO_AVERAGE_A_CELL * n_cells)

    def _true_negatives(self, involved: Floats) -> Floats:
        total = self.rows.total[:, None]
        tn: Floats = total - involved
        if self.rows.weight is None or (tn > 1e-3 * total).all():
            return tn
        # The subtraction cancels for a class that nearly all the weight involves. A row involves
        # two classes at most, so only the two heaviest can be such a class.
        for heavy in np.argsort(involved, axis=1).T[-2:]:
            tn[np.arange(len(tn)), heavy] = self._weight_apart_from(heavy)
        return tn

    def _weight_apart_from(self, codes: Ints) -> Floats:
        """Of the rows that have nothing to do with one class of each group."""
        each = self.rows.spread(codes)
        return self.rows.sum((self.y_true != each) & (self.y_pred != each))


def _two_by_two(y_true: Codes, y_pred: Codes) -> Floats:
    """Three counts settle the commonest table, several times faster than counting into it."""
    both = np.count_nonzero(y_true & y_pred)
    true = np.count_nonzero(y_true)
    predicted = np.count_nonzero(y_pred)
    neither = len(y_true) - true - predicted + both
    return np.array([[[neither, predicted - both], [true - both, both]]], np.float64)


def _outcomes(y_true: Bools, y_pred: Bools) -> tuple[Bools, ...]:
    return y_true & y_pred, y_pred > y_true, y_true > y_pred, ~(y_true | y_pred)
