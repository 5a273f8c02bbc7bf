"""Ranking: each query's items in order of score, and which of them are tied."""

from dataclasses import dataclass

import numpy as np

from app.core.arrays import Bools, Floats, Ints
from app.core.caching import cached
from app.core.dataset import Dataset
from app.core.rows import Rows
from app.core.summaries.thresholds import Thresholds


@dataclass(frozen=True)
class Queries(Dataset):
    """Columns are queries by items."""

    needs = "y_true and y_score"
    scratch_per_cell = 26

    y_true: Floats
    y_score: Floats

    @cached
    def _ranking(self) -> tuple[Floats, Rows | None]:
        self.reserve_summary(8 * self.n_cells)
        order = np.argsort(-self.y_score, axis=1)
        order += np.arange(len(order))[:, None] * self.width
        score = self.y_score.take(order)
        is_new = np.ones(score.shape, bool)
        is_new[:, 1:] = score[:, 1:] != score[:, :-1]
        if is_new.all():
            return self.y_true.take(order), None
        self.reserve_summary(24 * int(np.count_nonzero(is_new)))
        self.reserve_scratch(34 * self.n_cells)
        return self.y_true.take(order), Rows(np.append(np.flatnonzero(is_new), is_new.size))

    @property
    def ranked(self) -> Floats:
        """The relevance at each rank, in any one order of the ties."""
        return self._ranking[0]

    def expected(self, ranked: Floats | Bools) -> Floats:
        """The mean value at each rank over all orders of the ties."""
        ties = self._ranking[1]
        if ties is None:
            return ranked
        return ties.mean(ranked.ravel()).repeat(ties.sizes).reshape(ranked.shape)

    def chance_if_none_before(self, ranked: Bools) -> Floats:
        """The chance that each rank is relevant, given that no earlier one is."""
        ties = self._ranking[1]
        if ties is None:
            return ranked
        places_left: Ints = ties.bounds[1:].repeat(ties.sizes) - np.arange(ranked.size)
        relevant = ties.add(ranked.ravel()).repeat(ties.sizes)
        return np.minimum(relevant / places_left, 1).reshape(ranked.shape)

    @cached
    def relevant(self) -> Bools:
        """For the label-ranking metrics, which have no grades of relevance."""
        relevant: Bools = self.y_true == 1
        self.refuse(~relevant & (self.y_true != 0), "y_true", "This metric needs 0 or 1.")
        return relevant

    @cached
    def thresholds(self) -> Thresholds:
        """With each query as a group."""
        self.reserve_summary(Thresholds.size(self.n_cells) + 40 * len(self.rows))
        self.reserve_scratch(40 * self.n_cells)
        queries = Rows.in_blocks(*self.y_score.shape)
        return Thresholds.of(queries, self.relevant.ravel(), self.y_score.ravel())
