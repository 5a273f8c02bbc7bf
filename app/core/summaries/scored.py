"""True classes beside a model's scores or probabilities."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.core.arrays import Array, Bools, Floats, Ints, any_in_row, mean_of_defined, row_sums
from app.core.caching import cached
from app.core.classes import Classes
from app.core.dataset import Dataset
from app.core.options import Average
from app.core.probabilities import outside_unit, rows_not_summing_to_one
from app.core.rows import Rows
from app.core.scores import Flag, Scores
from app.core.summaries.thresholds import Thresholds

_TO_SORT_EVERY_CELL = 80  # bytes for each


@dataclass(frozen=True)
class Scored(Dataset):
    needs = "y_score"
    scratch_per_cell = 9

    y_true: Array  # class codes, or a boolean matrix of rows by labels
    y_score: Floats  # a column for the positive class, or a matrix with one for each class shown
    classes: Classes
    field: str = "y_score"  # the scores' name in the request
    is_per_label: bool = False  # each label has a probability of its own, as from a sigmoid

    @property
    def is_column(self) -> bool:
        return self.y_score.ndim == 1

    @property
    def class_columns(self) -> list[Array]:
        return [self.y_true]

    def reserve_usual_scratch(self) -> None:
        per_row = 8 if self.is_column and self.rows.weight is None else 15
        self.reserve_scratch(self.scratch_per_cell * self.n_cells + per_row * len(self.rows))

    def against_rest(self, code: int) -> tuple[Bools, Floats]:
        """Which rows are of a class, and their scores for it."""
        is_class = self.y_true[:, code] if self.classes.multilabel else self.y_true == code
        return is_class, self.y_score if self.is_column else self.y_score[:, code]

    @cached
    def is_positive(self) -> Bools:
        return self.against_rest(self.classes.require_positive("One column of scores"))[0]

    @cached
    def codes(self) -> Ints:
        """Each row's one true class. A matrix of labels has to be one-hot for that."""
        if not self.classes.multilabel:
            return self.y_true
        detail = "This metric needs exactly one true class in each row."
        self.refuse(row_sums(self.y_true) != 1, "y_true", detail)
        codes: Ints = self.y_true.argmax(axis=1)
        return codes

    @cached
    def own_score(self) -> Floats:
        """The score that each row of a matrix gives its true class."""
        return self.y_score[np.arange(len(self.rows)), self.codes]

    @cached
    def class_weights(self) -> Floats:
        """Groups by classes; for one column of scores, by the rest and the positive class."""
        if self.is_column:
            return self.rows.tally(self.is_positive.view(np.int8), 2)
        return self.rows.tally(self.codes, self.width)

    @cached
    def probabilities(self) -> Floats:
        """The scores, once they are known to be probabilities."""
        p = self.y_score
        hint = "Turn logits into probabilities first, or use a ranking metric."
        if p.min() < 0 or p.max() > 1:
            self.refuse(outside_unit(p), self.field, f"A probability lies in [0, 1]. {hint}")
            p = p.clip(0, 1)
        if not (self.is_column or self.is_per_label):
            detail = f"A row's probabilities must sum to 1, to within rounding. {hint}"
            self.refuse(rows_not_summing_to_one(p), self.field, detail)
        return p

    @cached
    def _sorted(self) -> dict[int, Thresholds]:
        return {}

    def thresholds(self, code: int) -> Thresholds:
        if code not in self._sorted:
            self.reserve_scratch((17 if self.rows.weight is None else 34) * len(self.rows))
            sides = self.against_rest(code)
            self._sorted[code] = Thresholds.of(self.rows, *sides, reserve=self.reserve_summary)
        return self._sorted[code]

    def averaged(self, measure: Callable[[Thresholds], Floats], asked: Average) -> Scores:
        """A measure of one class against the rest, for the positive class or over all of them."""
        classes = self.classes
        average = "binary" if self.is_column else classes.averaging(asked)
        if average == "binary":
            scores = Scores(measure(self.thresholds(classes.require_positive("This metric"))))
        elif average == "micro":
            self.reserve_scratch(_TO_SORT_EVERY_CELL * self.n_cells)
            scores = Scores(measure(self._pooled()))
        elif average == "samples":
            self.reserve_scratch(_TO_SORT_EVERY_CELL * self.n_cells)
            by_row = Rows.in_blocks(*self.y_score.shape)
            each = measure(Thresholds.of(by_row, self.y_true.ravel(), self.y_score.ravel()))
            scores = mean_over_rows(self.rows, each)
        else:
            scores = self._over_classes(measure, weighted=average == "weighted")
        pos_label = classes.pos_label if average == "binary" else None
        scores.choices = {"average": average, "pos_label": pos_label}
        scores.parts_asked = asked == "none"
        return scores

    def _over_classes(self, measure: Callable[[Thresholds], Floats], *, weighted: bool) -> Scores:
        sizes = self.rows.sum(self.y_true) if self.classes.multilabel else self.class_weights
        parts = np.full_like(sizes, np.nan)
        weight = sizes if weighted else 1.0
        for code in self.budget.paced(np.flatnonzero(sizes.any(axis=0)).tolist()):  # others are 0/0
            parts[:, code] = measure(self.thresholds(code))
        message = "A class for which the metric is undefined is left out of the average."
        flag = Flag(any_in_row(np.isnan(parts)), "undefined_part", message)
        return Scores(mean_of_defined(parts, weight), [flag], parts, self.classes.shown)

    def _pooled(self) -> Thresholds:
        """Every cell of the matrix as a row of its own."""
        n = self.width
        weight = self.rows.weight
        truth = self.y_true if self.classes.multilabel else self.y_true[:, None] == np.arange(n)
        cells = Rows(self.rows.bounds * n, None if weight is None else weight.repeat(n))
        return Thresholds.of(cells, truth.ravel(), self.y_score.ravel())


def mean_over_rows(rows: Rows, each: Floats) -> Scores:
    """The mean of a figure per row, leaving out the rows where it is 0/0."""
    undefined = np.isnan(each)
    value = rows.sum(np.where(undefined, 0, each)) / rows.sum(~undefined)
    message = "Rows for which the metric is 0/0 are left out of the average."
    return Scores(value, [Flag(rows.max(undefined), "undefined_part", message)])
