"""Where each query ranks its graded items. No metric needs more, however long the lists are."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from app.core.arrays import Array, Bools, Floats, Ints, tally
from app.core.budget import Budget, Holding
from app.core.caching import cached
from app.core.resources import SCRATCH
from app.core.sorting import is_sorted, sort_with_order, starts_of_ties
from app.core.spans import Spans
from app.core.texts import Texts

_TO_SORT = 42  # bytes for each item
_TO_GATHER = 24  # bytes for each place, once the sort's arrays are freed
_TO_ORDER_BY_ID = 160  # bytes for each tied item, beside its id
_TO_PLACE = 44  # bytes for each place
_TO_JUDGE = 24  # bytes for each graded item and each query
_TO_SCORE = 48  # bytes more for each of those


class Judgements(NamedTuple):
    """Each query's grades other than 0, whether their items were retrieved or not."""

    lists: Spans
    grades: Floats


@dataclass(frozen=True)
class Rankings:
    """A place is a rank that holds a graded item, or shares its score with one.

    Figures are means over all the orders of each tie. A place on its own is a tie of one.
    """

    n_retrieved: Ints
    judgements: Judgements
    places: Spans  # each query's, in order
    queries: Ints  # of the places
    ranks: Ints  # of the places, from 1
    place_grades: Floats  # in any one order of the ties
    ties: Spans  # over the places
    holding: Holding

    @classmethod
    def of(
        cls,
        lists: Spans,
        scores: Floats,
        grades: Floats,
        budget: Budget,
        judgements: Judgements | None = None,
        ids: Texts | None = None,
    ) -> "Rankings":
        """From the items that each query retrieved, in any order. `ids` break their ties.

        Without `judgements`, these are all the items that have a grade.
        """
        budget.reserve(SCRATCH, _TO_SORT * lists.n_items)
        items, positions, ties = _find_places(lists, scores, grades != 0)
        budget.release(SCRATCH)
        budget.reserve(SCRATCH, _TO_GATHER * len(items))
        holding = Holding(budget)
        n_graded = len(items) if judgements is None else len(judgements.grades)
        holding.add(_TO_PLACE * len(items) + _TO_JUDGE * (n_graded + len(lists)))
        if ids is not None:
            items = items[_order_by_id(ties, ids.take(items), budget)]
            ties = Spans.regular(len(items), 1)
        queries = lists.owners_of(positions)
        places = Spans.of_sizes(np.bincount(queries, minlength=len(lists)))
        ranks = positions - (lists.starts - 1).take(queries)
        place_grades = grades.take(items)
        judgements = judgements or _judgements_among(places, place_grades)
        return cls(lists.sizes, judgements, places, queries, ranks, place_grades, ties, holding)

    def reserve_for_scoring(self) -> None:
        """A step of its own, so that it can have the memory that ranking the items has freed."""
        n_entries = len(self.ranks) + len(self.judgements.grades) + len(self.places)
        self.holding.add(_TO_SCORE * n_entries)

    def widened(self) -> "Rankings":
        judgements = self.judgements._replace(grades=self.judgements.grades.astype(np.longdouble))
        place_grades = self.place_grades.astype(np.longdouble)
        return replace(self, judgements=judgements, place_grades=place_grades)

    def figures(self, measure: Callable[..., Floats], *options: object) -> Floats:
        """A figure for each query. It is computed once, for all groups and replicas."""
        key = measure, *options
        if key not in self._figures:
            self.holding.add(8 * len(self.places))
            self._figures[key] = measure(self, *options)
        return self._figures[key]

    @cached
    def _figures(self) -> dict[object, Floats]:
        return {}

    @cached
    def n_relevant(self) -> Floats:
        return self.judgements.lists.add(self.judgements.grades > 0)

    @cached
    def n_found(self) -> Floats:
        return self.places.add(self._is_relevant)

    @cached
    def has_negative_grades(self) -> Bools:
        return self.judgements.lists.add(self.judgements.grades < 0) > 0

    @cached
    def has_grades(self) -> Bools:
        """Whether a query has any but 0 and 1."""
        return self.judgements.lists.add(self.judgements.grades != 1) > 0

    @cached
    def _is_relevant(self) -> Bools:
        return self.place_grades > 0

    @cached
    def gains(self) -> Floats:
        """The grade to expect at each place."""
        return self._mean_over_ties(self.place_grades)

    @cached
    def chances(self) -> Floats:
        """That each place holds a relevant item."""
        return self._mean_over_ties(self._is_relevant)

    @cached
    def n_tied(self) -> Ints:
        """The size of each place's tie."""
        return self._for_each_place(self.ties.sizes)

    @cached
    def relevant_tied(self) -> Floats:
        return self._sum_over_ties(self._is_relevant)

    @cached
    def relevant_above(self) -> Ints:
        """The relevant items that outscore each place."""
        before = np.concatenate(([0], self._is_relevant)).cumsum()
        above = (
            self._for_each_place(before.take(self.ties.starts)) if self.has_ties else before[:-1]
        )
        own: Ints = above - before.take(self.places.starts).take(self.queries)
        return own

    def last_tied_ranks(self) -> Ints:
        return self._for_each_place(self.ranks[self.ties.bounds[1:] - 1])

    def add_to_rank(self, values: Floats, k: Floats | int | None) -> Floats:
        """Each query's sum over its places, down to the rank `k`."""
        counted = values if k is None else values * (self.ranks <= k)
        return tally(self.queries, counted, len(self.places))

    @property
    def has_ties(self) -> bool:
        return len(self.ties) < self.ties.n_items

    def _for_each_place(self, of_ties: Array) -> Array:
        return of_ties.repeat(self.ties.sizes) if self.has_ties else of_ties

    def _sum_over_ties(self, values: Floats) -> Floats:
        if not self.has_ties:
            return values.astype(np.result_type(values, np.float64), copy=False)
        return self._for_each_place(self.ties.add(values))

    def _mean_over_ties(self, values: Floats) -> Floats:
        sums = self._sum_over_ties(values)
        return sums / self.n_tied if self.has_ties else sums


def _find_places(lists: Spans, scores: Floats, is_graded: Bools) -> tuple[Ints, Ints, Spans]:
    """Each place's item, its position once the lists are sorted, and the ties."""
    if is_sorted(lists, scores, descending=True):  # as a run is mostly written
        positions, ties = _graded_ties(starts_of_ties(lists, scores), is_graded)
        return positions, positions, ties
    order, _, is_new = sort_with_order(lists, scores, descending=True)
    positions, ties = _graded_ties(is_new, is_graded.take(order))
    return order.take(positions), positions, ties


def _judgements_among(places: Spans, grades: Floats) -> Judgements:
    is_graded = grades != 0
    if is_graded.all():
        return Judgements(places, grades)
    graded = np.flatnonzero(is_graded)
    return Judgements(places.where(graded), grades.take(graded))


def _graded_ties(is_new: Bools, is_graded: Bools) -> tuple[Ints, Spans]:
    """Among sorted items, the runs of one score that hold a graded one, and their positions."""
    is_new = np.append(is_new, True)
    if is_new.all() or not (is_graded > (is_new[:-1] & is_new[1:])).any():
        positions = np.flatnonzero(is_graded)
        return positions, Spans(np.arange(len(positions) + 1))
    bounds = np.flatnonzero(is_new)
    runs = np.flatnonzero(np.logical_or.reduceat(is_graded, bounds[:-1]))
    firsts = bounds.take(runs)
    ties = Spans.of_sizes(bounds[1:].take(runs) - firsts)
    return ties.ranges(firsts), ties


def _order_by_id(ties: Spans, ids: Texts, budget: Budget) -> Ints:
    """trec_eval's order within each tie: the ids as text, descending."""
    order = np.arange(ties.n_items)
    tied = np.flatnonzero(ties.sizes.repeat(ties.sizes) > 1)
    budget.reserve(SCRATCH, _TO_ORDER_BY_ID * len(tied) + int(ids.sizes[tied].sum()))
    texts = ids.take(tied).tolist()
    by_id = tied[sorted(range(len(tied)), key=texts.__getitem__, reverse=True)]
    order[tied] = by_id[np.argsort(ties.owners()[by_id], kind="stable")]
    return order
