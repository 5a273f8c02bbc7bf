"""Predictions of many tags, as lists. A matrix of rows by tags would be nearly all zeros."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.core.arrays import Array, Bools, Floats, Ints, tally
from app.core.caching import cached
from app.core.spans import Spans
from app.core.summaries.class_counts import Counts, Mentions, SparseCounts
from app.core.summaries.predictions import Predictions

_TO_MATCH = 44  # bytes for each tag and each row


@dataclass(frozen=True)
class TagSets:
    """Each set has its tags' codes once, in rising order."""

    spans: Spans
    codes: Ints

    @classmethod
    def of(cls, owners: Ints, codes: Ints, n_sets: int, n_tags: int) -> "TagSets":
        cells = np.sort(owners * n_tags + codes)
        cells = cells[np.diff(cells, prepend=-1) > 0]
        return cls(Spans(np.searchsorted(cells, np.arange(n_sets + 1) * n_tags)), cells % n_tags)

    def take(self, index: Ints) -> "TagSets":
        spans, places = self.spans.take(index)
        return TagSets(spans, self.codes[places])

    def as_matrix(self, n_tags: int) -> Bools:
        marks = np.zeros((len(self.spans), n_tags), bool)
        marks[self.spans.owners(), self.codes] = True
        return marks


@dataclass(frozen=True, kw_only=True)
class TagPredictions(Predictions):
    """`y_true` and `y_pred` hold each row's place in `sets`."""

    sets: TagSets

    @property
    def width(self) -> int:
        return 1 + self.sets.spans.n_items // len(self.sets.spans)

    @property
    def class_columns(self) -> list[Array]:
        """Each row's rarest true tag: intervals need to know how rare a class can be."""
        true = self._sides[0]
        counts = np.bincount(true.codes, minlength=self.n_parts)
        rarest = np.full(len(self.rows), len(self.rows) * self.n_parts + counts.argmax())
        np.minimum.at(rarest, true.spans.owners(), (counts * self.n_parts)[true.codes] + true.codes)
        return [rarest % self.n_parts]

    @cached
    def hits(self) -> Bools:
        hits: Bools = self.counts_by_row.fp + self.counts_by_row.fn == 0
        return hits

    @cached
    def counts(self) -> Counts:
        self._reserve_for_dense_counts()
        tp, fp, fn = map(self._by_tag, self._mentions())
        return Counts(tp, fp, fn, np.maximum(self.rows.total[:, None] - (tp + fp + fn), 0))

    @cached
    def counts_by_row(self) -> Counts:
        true, predicted = self._sides
        self.reserve_summary(48 * len(self.rows))
        tp = true.spans.add(self._matches[0])
        fp = predicted.spans.sizes - tp
        fn = true.spans.sizes - tp
        return Counts(tp, fp, fn, self.n_parts - (tp + fp + fn))

    @cached
    def _sides(self) -> tuple[TagSets, TagSets]:
        sizes = self.sets.spans.sizes
        n_tags = int(sizes[self.y_true].sum() + sizes[self.y_pred].sum())
        self.reserve_summary(9 * (n_tags + 4 * len(self.rows)))
        self.reserve_scratch(_TO_MATCH * (n_tags + len(self.rows)))
        return self.sets.take(self.y_true), self.sets.take(self.y_pred)

    @cached
    def _matches(self) -> tuple[Bools, Bools]:
        """Which true tags are predicted, and which predicted ones are true."""
        true, predicted = (each.spans.owners() * self.n_parts + each.codes for each in self._sides)
        return _are_among(true, predicted), _are_among(predicted, true)

    def _sparse_counts(self) -> SparseCounts:
        return self._of_mentions(*self._mentions())

    def _mentions(self) -> Iterator[Mentions]:
        """The true positives, the false positives and the false negatives."""
        true, predicted = self._sides
        is_found, is_right = self._matches
        for side, counted in (true, is_found), (predicted, ~is_right), (true, ~is_found):
            yield Mentions(side.spans.owners()[counted], side.codes[counted])

    def _by_tag(self, mentions: Mentions) -> Floats:
        """Groups by tags."""
        slots = self.rows.group[mentions.rows] * self.n_parts + mentions.codes
        weight = None if self.rows.weight is None else self.rows.weight[mentions.rows]
        return tally(slots, weight, self.rows.n_groups * self.n_parts).reshape(-1, self.n_parts)


def _are_among(cells: Ints, ordered: Ints) -> Bools:
    found: Bools = np.append(ordered, -1)[np.searchsorted(ordered, cells)] == cells
    return found
