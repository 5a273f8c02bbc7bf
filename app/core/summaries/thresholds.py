"""Scores in descending order, with the positive and negative weight at each distinct one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.core.arrays import Array, Bools, Floats, Ints, tally, unit_scale
from app.core.caching import cached
from app.core.rows import Rows
from app.core.sorting import sort_in_place, sort_with_order, starts_of_ties

_MAGNITUDE = np.int64(2**63 - 1)
_SPARE_BIT = np.int64(2**62)


@dataclass(frozen=True)
class Thresholds:
    """One step per distinct score of each group. Tied rows share a step."""

    rows: Rows
    is_positive: Bools
    row_score: Floats

    steps: Rows
    score: Floats
    positive: Floats
    negative: Floats
    step_of_row: Ints | None  # known only where the rows were sorted by index

    @classmethod
    def of(
        cls,
        rows: Rows,
        is_positive: Bools,
        score: Floats,
        *,
        locate: bool = False,
        reserve: Callable[[int], None] = lambda _: None,
    ) -> "Thresholds":
        """`reserve` is told the bytes to keep. Only sorting shows how many steps there are."""
        reserve(10 * len(rows) + 2000)
        order = None
        weight = None
        step_of_row = None
        if rows.weight is None and score.dtype == np.float64 and not locate:
            ordered, flags = _sort_with_flags(rows, score, is_positive)
            is_new = starts_of_ties(rows, ordered)
        else:
            order, ordered, is_new = sort_with_order(rows, score, descending=True)
            flags = is_positive.take(order)
            weight = None if rows.weight is None else rows.weight.take(order)
        n_steps = int(np.count_nonzero(is_new))
        of_steps = (32 if n_steps == len(rows) else 40) * n_steps
        reserve(max(of_steps - 8 * len(rows), 0))  # the first reservation had this for `tp`
        if locate and order is not None:
            step_of_row = _steps_of_rows(order, is_new)
        merged = _merge_ties(rows, is_new, ordered, flags, weight)
        return cls(rows, is_positive, score, *merged, step_of_row)

    @cached
    def n_positive(self) -> Floats:
        return self.steps.add(self.positive)

    @cached
    def n_negative(self) -> Floats:
        return self.steps.add(self.negative)

    # Counts when everything from the top down to each step is called positive. Only `tp`, which
    # every metric reads, is cached: a matrix of scores has a summary for each class.

    @cached
    def tp(self) -> Floats:
        return self._running(self.positive)

    def fp(self) -> Floats:
        return self._running(self.negative)

    def tn(self) -> Floats:
        if self.rows.weight is not None:
            return self.steps.remaining(self.negative)
        counts: Floats = self.steps.spread(self.n_negative) - self.fp()
        return counts

    def fn(self) -> Floats:
        if self.rows.weight is not None:
            return self.steps.remaining(self.positive)
        counts: Floats = self.steps.spread(self.n_positive) - self.tp
        return counts

    def _running(self, amounts: Floats) -> Floats:
        """Without weights they are counts, which add up ten times as fast as integers."""
        if self.rows.weight is not None:
            return self.steps.running(amounts)
        return self.steps.running(amounts.astype(np.int64)).astype(amounts.dtype)

    def positives_above(self) -> Floats:
        """The share of the positive weight that outscores each step, a tie counting half."""
        above = self.positive * -0.5
        above += self.tp
        above /= self.steps.spread(self.n_positive)
        return above

    def negatives_below(self) -> Floats:
        below: Floats = (self.tn() + self.negative / 2) / self.steps.spread(self.n_negative)
        return below

    def by_row(self, per_step: Floats) -> Floats:
        return per_step[self.located]

    @cached
    def located(self) -> Ints:
        """Each row's step."""
        if self.step_of_row is not None:
            return self.step_of_row
        order, _, is_new = sort_with_order(self.rows, self.row_score, descending=True)
        return _steps_of_rows(order, is_new)

    def roc_area(self) -> Floats:
        areas = self.positives_above()
        areas *= self.negative
        return self.steps.add(areas) / self.n_negative

    def average_precision(self) -> Floats:
        taken = self.fp()
        taken += self.tp
        precision = np.divide(self.tp, taken, out=taken)
        precision *= self.positive
        return self.steps.add(precision) / self.n_positive


def _steps_of_rows(order: Ints, is_new: Bools) -> Ints:
    steps = np.empty(len(order), np.intp)
    steps[order] = np.arange(len(order)) if is_new.all() else is_new.cumsum() - 1
    return steps


def _merge_ties(
    rows: Rows, is_new: Bools, score: Floats, flags: Array, weight: Floats | None
) -> tuple[Rows, Floats, Floats, Floats]:
    if is_new.all():
        each = 1.0 if weight is None else weight
        positive = flags.astype(np.float64) if weight is None else flags * weight
        return Rows(rows.bounds), score, positive, each - positive
    firsts = np.flatnonzero(is_new)
    if weight is None:
        positive = np.add.reduceat(flags, firsts, dtype=np.float64)
        negative = np.diff(firsts, append=len(flags)) - positive
    else:
        slots = is_new.cumsum()
        slots += flags * len(firsts) - 1
        negative, positive = tally(slots, weight, 2 * len(firsts)).reshape(2, -1)
    return Rows(np.searchsorted(firsts, rows.bounds)), score[firsts], positive, negative


def _sort_with_flags(rows: Rows, score: Floats, flag: Bools) -> tuple[Floats, Array]:
    """Sort scores downwards, each carrying its flag: faster still than `sort_with_order`.

    Scaled below 1 by a power of two, a float has a spare top bit in its exponent. Doubling the
    bits of its magnitude uses that up, keeps the order, and frees the lowest bit for the flag.
    """
    power = min(unit_scale(score), 0)
    bits = (score * -(2.0**power)).view(np.int64)
    bits += bits & _MAGNITUDE
    bits += flag
    bits = rows.within(sort_in_place, bits.view(np.float64)).view(np.int64)
    flags = (bits.astype(np.uint8) & 1).view(bool)
    bits >>= 1  # which copies the sign into the spare bit
    bits &= ~_SPARE_BIT
    ordered = bits.view(np.float64)
    ordered /= -(2.0**power)
    return ordered, flags
