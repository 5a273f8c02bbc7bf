"""What is independent in the data: each row, each count of a row, or each unit of rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.core.arrays import Array, Bools, Floats, combine
from app.core.budget import Budget
from app.core.caching import cached
from app.core.dataset import Dataset, Datasets, budget_of, rows_of
from app.core.resources import GROUP_COUNTS, SCRATCH, UNEQUAL_DRAWS
from app.core.rows import Rows
from app.core.summaries.predictions import Predictions


@dataclass(frozen=True)
class Draws:
    """The draws of each group. Every figure here is an array with one entry for each group."""

    rows: Rows

    @classmethod
    def of(cls, datasets: Datasets) -> "Draws":
        """With memory reserved for what it keeps about each row."""
        rows = rows_of(datasets)
        budget = budget_of(datasets)
        budget.reserve(SCRATCH, 16 * len(rows))
        if rows.weight is not None or rows.unit is not None:
            budget.spend(UNEQUAL_DRAWS, len(rows))
        return cls(rows)

    @property
    def noun(self) -> str:
        return "row" if self.rows.unit is None else "unit"

    @property
    def are_counts(self) -> bool:
        return self.rows.frequencies and self.rows.unit is None

    @property
    def _weigh_one(self) -> bool:
        return self.are_counts or (self.rows.weight is None and self.rows.unit is None)

    @cached
    def count(self) -> Array:
        units = self.rows.units
        return self.rows.n_samples if units is None else units.sizes

    def count_marked(self, marks: Bools) -> Floats:
        """The draws that hold a marked row."""
        units = self.rows.units
        if units is None:
            return self.unweighted.sum(marks)
        return units.add(np.bincount(self.rows.unit_number, marks) > 0)

    def holding(self, weight: Floats) -> Floats:
        """The number of draws that have this much of their group's weight."""
        n_draws: Floats = weight / self.rows.total * self.count
        return n_draws

    def are_too_few(self, level: float) -> Bools:
        """Whether even a unanimous result could be chance, at this confidence."""
        return sign_test(self.count) >= 1 - level

    @cached
    def unweighted(self) -> Rows:
        """The rows with no weights, but for those that are counts."""
        return Rows(self.rows.bounds, self.rows.weight if self.rows.frequencies else None)

    @cached
    def are_plain(self) -> Bools:
        """Whether the draws are rows of one weight, which the textbook formulas assume."""
        rows = self.rows
        if rows.unit is not None:
            return np.zeros(rows.n_groups, bool)
        if rows.weight is None or rows.frequencies:
            return np.ones(rows.n_groups, bool)
        equal: Bools = rows.max(rows.weight) == -rows.max(-rows.weight)
        return equal

    @cached
    def effective(self) -> Floats:
        """As many equal draws as would be as precise: fewer, where some outweigh others."""
        if self.are_plain.all():
            return self.count.astype(np.float64)
        return np.where(self.are_plain, self.count, self.error(np.ones(len(self.rows))) ** -2)

    @cached
    def _shares(self) -> Floats:
        """Each row's share of its group's weight."""
        weight = 1.0 if self.rows.weight is None else self.rows.weight
        return weight / self.rows.spread(self.rows.total)

    def error(self, centred: Floats) -> Floats:
        """The standard error of the mean of a column, whose own mean is taken out."""
        rows = self.rows
        if self._weigh_one:
            return np.sqrt(rows.mean(np.square(centred)) / rows.total)
        parts = centred * self._shares
        if rows.units is None:
            return np.sqrt(rows.add(np.square(parts)))
        return np.sqrt(rows.units.add(np.square(np.bincount(rows.unit_number, parts))))

    @cached
    def _weights(self) -> tuple[Rows, Floats]:
        """The draws in their groups, and the weight of each. Not for counts."""
        rows = self.rows
        if rows.units is not None:
            return rows.units, np.bincount(rows.unit_number, rows.weight).astype(np.float64)
        return rows, np.ones(len(rows)) if rows.weight is None else rows.weight

    @cached
    def heaviest(self) -> Floats:
        """The weight of the heaviest draw."""
        if self._weigh_one:
            return np.ones(self.rows.n_groups)
        groups, weight = self._weights
        return groups.max(weight)

    @cached
    def freedom(self) -> Floats:
        """Satterthwaite's degrees of freedom: few, where a few heavy draws make the variance."""
        most = self.count - 1.0
        if self.are_plain.all():
            return most
        groups, weight = self._weights
        squares = np.square(weight / groups.spread(self.heaviest))
        freedom: Floats = np.square(groups.add(squares)) / groups.add(np.square(squares))
        return np.minimum(np.maximum(freedom, 2), most)

    def by_class(self, data: Dataset) -> Floats:
        """Groups by true classes: the draws that hold each. Data with no classes counts as one."""
        if not data.class_columns:
            return self.count[:, None]
        truth = data.class_columns[0]
        counted = self.unweighted
        if self.rows.unit is not None and truth.ndim == 1:
            is_counted = np.zeros(len(truth))
            is_counted[combine([self.rows.unit_number, truth])[0]] = 1
            counted = Rows(self.rows.bounds, is_counted)
        return np.minimum(class_weights(truth, counted, data.budget), self.count[:, None])


def class_columns(models: Sequence[Dataset]) -> list[Array]:
    """The truth, which the models share, and each one's predicted classes."""
    predicted = [column for data in models for column in data.class_columns[1:]]
    return models[0].class_columns[:1] + predicted


def has_only_classes(data: Dataset) -> bool:
    """Whether a row is no more than a true class and a predicted one."""
    return sum(column.ndim == 1 for column in data.class_columns) == len(data.columns)


def has_one_label_per_row(data: Dataset) -> bool:
    return isinstance(data, Predictions) and not data.classes.multilabel


def class_weights(column: Array, rows: Rows, budget: Budget) -> Floats:
    """Groups by classes."""
    if column.ndim == 2:
        return rows.sum(column)
    n_classes = int(column.max()) + 1
    budget.spend(GROUP_COUNTS, rows.n_groups * n_classes)
    return rows.tally(column, n_classes)


def sign_test(n_draws: Array) -> Floats:
    """Were two models alike, all draws would still favour the same one this often."""
    p_value: Floats = np.minimum(2.0 ** (1 - np.minimum(n_draws, 1000)), 1)
    return p_value


def rarest(by_class: Floats) -> Floats:
    """The least figure among the classes that each group has."""
    fewest: Floats = np.where(by_class > 0, by_class, np.inf).min(axis=1)
    return np.where(np.isfinite(fewest), fewest, 1)
