"""Segments that look weak in the searched rows. Other rows have to confirm them.

Every subset of a feature is tried, alone and with every coarse subset of each other feature.
The best is refined on the fine levels and proposed. Its excess is then taken off its rows, so
that the next round finds what it does not explain.
"""

import math
from collections.abc import Iterator
from heapq import nlargest
from itertools import combinations
from typing import NamedTuple

import numpy as np

from app.core.arrays import Bools, Floats, Ints
from app.core.budget import Budget
from app.core.columns import FeatureColumns
from app.core.resources import PAIR_TABLES, SCRATCH, SEARCHED_VALUES
from app.core.search.conditions import Condition
from app.core.search.levels import Levels, Subsets, levels_of

MOST_PAIRED = 50  # features: the work grows with their square

_MOST_PROPOSALS = 12
_MOST_UNPROMISING = 2  # proposals that score no better than noise would
_REFINED = 3  # of the best pairs in each round


class Searched(NamedTuple):
    """The rows to search. A typical one weighs 1, and excess losses have a variance of 1."""

    rows: Ints
    weight: Floats
    excess: Floats
    least_weight: float  # of a segment


class _Choice(NamedTuple):
    """Some levels of one feature."""

    levels: Levels
    members: Bools
    cost: float

    @property
    def rows(self) -> Bools:
        return self.members.take(self.levels.codes)


class _Candidate(NamedTuple):
    score: float
    choices: dict[int, _Choice]  # by the feature's place


def propose(
    features: FeatureColumns, searched: Searched, budget: Budget
) -> Iterator[list[Condition]]:
    """The most promising first."""
    budget.spend(SEARCHED_VALUES, len(searched.rows) * len(features))
    budget.reserve(SCRATCH, 64 * len(searched.rows))
    search = _Search(features, searched, budget)
    n_unpromising = 0
    for _ in range(_MOST_PROPOSALS):
        best = search.best()
        if best.score == -math.inf:
            return
        choices = [best.choices[place] for place in sorted(best.choices)]
        yield [each.levels.condition(each.members) for each in choices]
        n_unpromising += best.score < 0
        if n_unpromising == _MOST_UNPROMISING:
            return
        search.explain(np.flatnonzero(np.all([each.rows for each in choices], axis=0)))


class _Search:
    """Its tables hold sums of the weight, and of the weighted excess, along their last axis."""

    def __init__(self, features: FeatureColumns, searched: Searched, budget: Budget) -> None:
        self.budget = budget
        self.least_weight = searched.least_weight
        self.weight = searched.weight
        self.excess = searched.weight * searched.excess
        self.skew = max(float(np.average(searched.excess**3, weights=self.weight)), 0)
        self.feature_cost = 2 * math.log(len(features))
        self.fine = [
            levels_of(name, column, searched.rows, self.weight, self.excess)
            for name, column in budget.paced(features.items())
        ]
        self.alone = [self._table(levels, slice(None)) for levels in self.fine]
        self.coarse = {place: self.fine[place].coarse() for place in self._places_to_pair()}
        self.pairs = self._pair_tables()

    def best(self) -> _Candidate:
        alone = [self._best_of(place, table, {}) for place, table in enumerate(self.alone)]
        subsets = {place: self._coarse_subsets(place) for place in self.coarse}
        paired = (self._best_pair(*pair, subsets) for pair in self.pairs)
        refined = map(self._refined, nlargest(_REFINED, paired, key=_score))
        return max([*alone, *refined], key=_score)

    def explain(self, rows: Ints) -> None:
        """Take the mean excess of these rows off each of them."""
        change = self.weight[rows] * (self.excess[rows].sum() / self.weight[rows].sum())
        self.excess[rows] -= change
        for levels, table in zip(self.fine, self.alone, strict=True):
            table[:, 1] -= np.bincount(levels.codes[rows], change, levels.size)
        for pair, sums in self._pair_sums(rows, [change]):
            self.pairs[pair][..., 1] -= sums[..., 0]

    def _places_to_pair(self) -> list[int]:
        """Of very many features, those that show most alone."""
        scores = [self._best_of(place, table, {}).score for place, table in enumerate(self.alone)]
        return sorted(nlargest(MOST_PAIRED, range(len(scores)), key=scores.__getitem__))

    def _pair_tables(self) -> dict[tuple[int, int], Floats]:
        self.budget.spend(PAIR_TABLES, sum(each.size for each in self.coarse.values()) ** 2)
        return dict(self._pair_sums(slice(None), [self.weight, self.excess]))

    def _pair_sums(
        self, rows: Ints | slice, columns: list[Floats]
    ) -> Iterator[tuple[tuple[int, int], Floats]]:
        codes = {place: levels.codes[rows] for place, levels in self.coarse.items()}
        for one, other in self.budget.paced(combinations(self.coarse, 2)):
            shape = self.coarse[one].size, self.coarse[other].size
            slots = (codes[one] * np.uint16(shape[1]) + codes[other]).astype(np.intp)
            sums = [np.bincount(slots, each, math.prod(shape)).reshape(shape) for each in columns]
            yield (one, other), np.stack(sums, axis=-1)

    def _table(self, levels: Levels, rows: Ints | slice) -> Floats:
        codes = levels.codes[rows]
        columns = self.weight[rows], self.excess[rows]
        return np.stack([np.bincount(codes, each, levels.size) for each in columns], axis=-1)

    def _coarse_subsets(self, place: int) -> Subsets:
        """The fine levels' sums will do: only categories use them, and theirs are the same."""
        return self.coarse[place].subsets(*self.alone[place].T)

    def _best_of(self, place: int, table: Floats, others: dict[int, _Choice]) -> _Candidate:
        """The best subset of a feature, from its table over the rows that `others` pick."""
        levels = self.fine[place]
        subsets = levels.subsets(*table.T)
        scores = self._evidence(subsets.sums(table)) - subsets.costs
        best = int(scores.argmax())
        choice = self._choice(levels, subsets, best)
        score = scores[best] - self.feature_cost - sum(each.cost for each in others.values())
        return _Candidate(score, {**others, place: choice})

    def _best_pair(self, one: int, other: int, subsets: dict[int, Subsets]) -> _Candidate:
        by_one = subsets[one].sums(self.pairs[one, other])
        scores = self._evidence(subsets[other].sums(by_one.swapaxes(0, 1)))
        scores -= subsets[other].costs[:, None] + subsets[one].costs
        of_other, of_one = divmod(int(scores.argmax()), scores.shape[1])
        choices = {
            one: self._choice(self.coarse[one], subsets[one], of_one),
            other: self._choice(self.coarse[other], subsets[other], of_other),
        }
        return _Candidate(scores[of_other, of_one] - 2 * self.feature_cost, choices)

    def _refined(self, candidate: _Candidate) -> _Candidate:
        """Choose each condition anew within the other, on the fine levels."""
        one, other = candidate.choices
        for free, held in [(one, other), (other, one)] * 2:
            choice = candidate.choices[held]
            table = self._table(self.fine[free], np.flatnonzero(choice.rows))
            candidate = self._best_of(free, table, {held: choice})
        return candidate

    def _choice(self, levels: Levels, subsets: Subsets, subset: int) -> _Choice:
        return _Choice(levels, subsets.members(subset), subsets.costs[subset] + self.feature_cost)

    def _evidence(self, sums: Floats) -> Floats:
        """A squared z-score, less where skewed losses make it easy, as in Bernstein's bound."""
        weight = sums[..., 0]
        excess = sums[..., 1]
        is_possible = (weight >= self.least_weight) & (excess > 1e-6)
        spread = weight + excess * (self.skew / 3)
        impossible = np.full(weight.shape, -np.inf)
        evidence: Floats = np.divide(excess * excess, spread, out=impossible, where=is_possible)
        return evidence


def _score(candidate: _Candidate) -> float:
    return candidate.score
