"""Ranking: queries as rows. Each row only names its query, so taking rows copies no item."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from app.core.arrays import Bools, Floats, Ints
from app.core.caching import cached
from app.core.dataset import Dataset
from app.core.summaries.rankings import Rankings


@dataclass(frozen=True)
class Queries(Dataset):
    needs = "y_true and y_score"
    scratch_per_cell = 40

    query: Ints  # each row's place in the rankings
    rankings: Rankings
    truth: str = "y_true"  # the name of the grades in the request

    def each(self, measure: Callable[..., Floats], *options: object) -> Floats:
        """A measure of the rankings, for each row."""
        return self.rankings.figures(measure, *options)[self.query]

    def refuse_queries(self, faulty: Bools, detail: str) -> None:
        self.refuse(faulty[self.query], self.truth, detail)

    def may_differ(self, other: Self) -> Bools:
        return np.full(len(self.rows), self.rankings is not other.rankings)

    @cached
    def widened(self) -> Dataset:
        wide = super().widened
        assert isinstance(wide, Queries)
        return replace(wide, rankings=self.rankings.widened())
