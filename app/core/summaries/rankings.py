"""Where each query ranks its graded items. No metric needs more, however long the lists are."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from app.core.arrays import Array, Bools, Floats, Ints
from app.core.budget import Budget, Holding
from app.core.caching import cached
from app.core.resources import SCRATCH
from app.core.spans import Spans
from app.core.texts import Texts

_TO_SORT = 42  # bytes for each item
_TO_ORDER_BY_ID = 160  # bytes for each tied item, beside its id
_TO_PLACE = 24  # bytes for each place, each graded item and each query
_TO_SCORE = 40  # bytes more for each of those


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
        judgements: Judgements,
        budget: Budget,
        ids: Texts | None = None,
    ) -> "Rankings":
        """From the items that each query retrieved, in any order. `ids` break their ties."""
        budget.reserve(SCRATCH, _TO_SORT * lists.n_items)
        order = _best_first(lists, scores)
        budget.checkpoint()
        firsts, ties = _graded_ties(lists, scores[order], (grades != 0)[order])
        holding = Holding(budget)
        holding.add(_TO_PLACE * (ties.n_items + len(judgements.grades) + len(lists)))
        is_untied = len(ties) == ties.n_items
        positions = firsts if is_untied else ties.ranges(firsts)
        items = positions if isinstance(order, slice) else order[positions]
        if ids is not None:
            items = items[_order_by_id(ties, ids.take(items), budget)]
            ties = Spans.regular(len(items), 1)
        has_all_graded = is_untied and len(positions) == len(judgements.grades)
        places = judgements.lists if has_all_graded else lists.where(positions)
        ranks = positions - (lists.starts - 1).repeat(places.sizes)
        return cls(lists.sizes, judgements, places, ranks, grades[items], ties, holding)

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
        return self.places.add(self.place_grades > 0)

    @cached
    def has_negative_grades(self) -> Bools:
        return self.judgements.lists.add(self.judgements.grades < 0) > 0

    @cached
    def has_grades(self) -> Bools:
        """Whether a query has any but 0 and 1."""
        return self.judgements.lists.add(self.judgements.grades != 1) > 0

    @cached
    def gains(self) -> Floats:
        """The grade to expect at each place."""
        return self._mean_over_ties(self.place_grades)

    @cached
    def chances(self) -> Floats:
        """That each place holds a relevant item."""
        return self._mean_over_ties(self.place_grades > 0)

    @cached
    def n_tied(self) -> Ints:
        """The size of each place's tie."""
        return self._for_each_place(self.ties.sizes)

    @cached
    def relevant_tied(self) -> Floats:
        return self._sum_over_ties(self.place_grades > 0)

    @cached
    def relevant_above(self) -> Ints:
        """The relevant items that outscore each place."""
        before = np.concatenate(([0], self.place_grades > 0)).cumsum()
        of_other_queries = before[self.places.starts].repeat(self.places.sizes)
        above: Ints = self._for_each_place(before[self.ties.starts]) - of_other_queries
        return above

    def last_tied_ranks(self) -> Ints:
        return self._for_each_place(self.ranks[self.ties.bounds[1:] - 1])

    def add_to_rank(self, values: Floats, k: Floats | int | None) -> Floats:
        """Each query's sum over its places, down to the rank `k`."""
        return self.places.add(values if k is None else values * (self.ranks <= k))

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


def _best_first(lists: Spans, scores: Floats) -> Ints | slice:
    """A run is mostly written in order, and then needs no sort."""
    is_in_order = np.ones(len(scores) + 1, bool)
    np.less_equal(scores[1:], scores[:-1], out=is_in_order[1:-1])
    is_in_order[lists.bounds] = True
    if is_in_order.all():
        return slice(None)
    order = lists.within(np.argsort, -scores)
    order += lists.starts.repeat(lists.sizes)
    return order


def _graded_ties(lists: Spans, scores: Floats, is_graded: Bools) -> tuple[Ints, Spans]:
    """Among sorted items, the runs of one score that hold a graded one: their starts and sizes."""
    is_new = np.ones(len(scores) + 1, bool)
    np.not_equal(scores[1:], scores[:-1], out=is_new[1:-1])
    is_new[lists.bounds] = True
    firsts = np.flatnonzero(is_graded)
    if not (is_graded > (is_new[:-1] & is_new[1:])).any():
        return firsts, Spans.regular(len(firsts), 1)
    bounds = np.flatnonzero(is_new)
    runs = np.flatnonzero(np.logical_or.reduceat(is_graded, bounds[:-1]))
    return bounds[runs], Spans.of_sizes(bounds[runs + 1] - bounds[runs])


def _order_by_id(ties: Spans, ids: Texts, budget: Budget) -> Ints:
    """trec_eval's order within each tie: the ids as text, descending."""
    order = np.arange(ties.n_items)
    tied = np.flatnonzero(ties.sizes.repeat(ties.sizes) > 1)
    budget.reserve(SCRATCH, _TO_ORDER_BY_ID * len(tied) + int(ids.sizes[tied].sum()))
    texts = ids.take(tied).tolist()
    by_id = tied[sorted(range(len(tied)), key=texts.__getitem__, reverse=True)]
    order[tied] = by_id[np.argsort(ties.owners()[by_id], kind="stable")]
    return order
