"""Every shape of ranking request becomes a row for each item: its query, score, grade and id."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.core.arrays import Bools, Floats, Ints, stable_order
from app.core.budget import Budget, Holding
from app.core.columns import Coded
from app.core.resources import SCRATCH
from app.core.results import Note
from app.core.rows import Rows
from app.core.spans import Spans
from app.core.summaries.rankings import Judgements, Rankings
from app.core.texts import Texts
from app.prepare.frame import Frame

_TO_MATCH = 34  # bytes for each item
_TO_COMPARE = 240  # bytes for each item that seems to be there twice, beside its id
_TO_REORDER = 24  # bytes for each item, and as many again for its id
_FILTER_BITS = 22


class Ranked(NamedTuple):
    """A clean row for each query, and each model's rankings of them."""

    frame: Frame
    rows: Rows
    models: Mapping[str, Rankings]  # by their field, and the baseline's last
    notes: Sequence[Note] = ()
    truth: str = "y_true"  # the field that holds the grades


@dataclass(frozen=True)
class Items:
    query: Ints
    scores: Floats  # NaN where the item was not retrieved
    grades: Floats  # NaN where it was not judged
    ids: Texts | None

    def take(self, index: Ints) -> "Items":
        ids = None if self.ids is None else self.ids.take(index)
        return Items(self.query[index], self.scores[index], self.grades[index], ids)

    def ranked(self, n_queries: int, budget: Budget, *, ties_by_id: bool = False) -> Rankings:
        graded, lists = _by_query(self.query, (self.grades > 0) | (self.grades < 0), n_queries)
        judgements = Judgements(lists, self.grades[graded])
        rows, lists = _by_query(self.query, ~np.isnan(self.scores), n_queries)
        copies = Holding(budget)
        if not isinstance(rows, slice):
            copies.add(_TO_REORDER * len(rows) * (2 if ties_by_id else 1))
        grades = np.zeros(len(self.grades))
        grades[graded] = judgements.grades
        ids = self.ids.take(rows) if self.ids and ties_by_id else None
        return Rankings.of(lists, self.scores[rows], grades[rows], budget, judgements, ids)


@dataclass(frozen=True)
class Repeats:
    """The rows whose query and id another row has too, in order. One item's rows share a code."""

    rows: Ints
    codes: Ints

    @classmethod
    def none(cls) -> "Repeats":
        return cls(np.empty(0, np.intp), np.empty(0, np.intp))

    @classmethod
    def among(cls, query: Ints, ids: Texts, budget: Budget) -> "Repeats":
        """Fingerprints find the few rows that may be equal, and then their text decides."""
        budget.reserve(SCRATCH, _TO_MATCH * len(ids))
        rows = _sharing_a_value(ids.fingerprints(query))
        rows = rows[ids.sizes[rows] > 0]
        budget.reserve(SCRATCH, _TO_COMPARE * len(rows) + int(ids.sizes[rows].sum()))
        pairs = zip(query[rows].tolist(), ids.take(rows).tolist(), strict=True)
        return cls(rows, Coded.of(list(pairs)).codes)

    def repeating(self, values: Floats) -> Ints:
        """The rows that give their item a value when an earlier row has."""
        is_later = self.rows != self._firsts(values)[self.codes]
        rows: Ints = self.rows[is_later & ~np.isnan(values[self.rows])]
        return rows

    def contradicting(self, values: Floats) -> Ints:
        """The rows that give their item another value than an earlier row has."""
        own = values[self.rows]
        rows: Ints = self.rows[(own != values[self._firsts(values)[self.codes]]) & ~np.isnan(own)]
        return rows

    def graded_once(self, scores: Floats, grades: Floats) -> Floats:
        """Each item's grade on one row alone: the first that retrieves it, if any does."""
        if not len(self.rows):
            return grades
        judged = self._firsts(grades)
        retrieved = self._firsts(scores)
        holders = np.where(retrieved < 0, judged, retrieved)
        moved = grades.copy()
        moved[self.rows] = np.nan
        moved[holders[judged >= 0]] = grades[judged[judged >= 0]]
        return moved

    def _firsts(self, values: Floats) -> Ints:
        """For each item, its first row that has a value, or -1."""
        has_value = ~np.isnan(values[self.rows])
        codes, places = np.unique(self.codes[has_value], return_index=True)
        firsts = np.full(len(self.rows), -1)
        firsts[codes] = self.rows[has_value][places]
        return firsts


def _sharing_a_value(prints: Ints) -> Ints:
    ordered = np.sort(prints)
    shared = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(shared):
        return np.empty(0, np.intp)
    # A table of their top bits spares nearly all the other rows a search.
    shift = np.uint64(64 - min(_FILTER_BITS, len(prints).bit_length()))
    is_possible = np.zeros(1 << (64 - int(shift)), bool)
    is_possible[shared >> shift] = True
    rows = np.flatnonzero(is_possible[(prints >> shift).view(np.int64)])
    nearest = np.searchsorted(shared, prints[rows]).clip(max=len(shared) - 1)
    sharing: Ints = rows[shared[nearest] == prints[rows]]
    return sharing


def _by_query(query: Ints, wanted: Bools, n_queries: int) -> tuple[Ints | slice, Spans]:
    """Some of the rows, query after query. They are often the first ones, and in that order."""
    n_wanted = np.count_nonzero(wanted)
    rows = slice(n_wanted) if wanted[:n_wanted].all() else np.flatnonzero(wanted)
    owners = query[rows]
    if (owners[1:] < owners[:-1]).any():
        rows = np.flatnonzero(wanted)[stable_order(owners)]
        return rows, Spans.of_sizes(np.bincount(owners, minlength=n_queries))
    return rows, Spans(np.searchsorted(owners, np.arange(n_queries + 1)))
