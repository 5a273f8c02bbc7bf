"""Rates such as precision, and the rules for averaging them over classes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from app.core.arrays import Array, Bools, Floats
from app.core.classes import Averaging
from app.core.errors import InvalidInput
from app.core.messages import listing
from app.core.options import Average, ZeroDivision, with_zero_division
from app.core.rows import Rows
from app.core.scores import RARE, Flag, Scores
from app.core.summaries.class_counts import Counts
from app.core.summaries.predictions import Predictions


@dataclass(frozen=True)
class Rate:
    """`counted / (counted + rest)`, for two terms of a class's counts."""

    terms: Callable[[Counts], tuple[Floats, Floats]]
    undefined_is_zero: bool = False  # in an average; otherwise a 0/0 is left out
    is_proportion: bool = True

    def of(self, counts: Counts, zero_division: ZeroDivision = None) -> Floats:
        return _share(*self.terms(counts), zero_division)

    def averaged(self, data: Predictions, asked: Average, zero_division: ZeroDivision) -> Scores:
        if zero_division == "skip":
            return self._skipping.averaged(data, asked, None)
        classes = data.classes
        if asked == "auto" and classes.undecided and not classes.macro_for_two:
            raise InvalidInput(
                f"Set pos_label to one of {listing(classes.labels)} to score that class, or set "
                "average to 'macro' to score both. The positive class is never guessed.",
                "pos_label",
            )
        average = classes.averaging(asked)
        if average == "binary":
            scores = self._of_positive(data, zero_division)
        elif average == "samples":
            scores = self._over_rows(data, zero_division)
        else:
            scores = self.by_class(data, zero_division, all_parts=asked == "none").averaged(average)
        pos_label = classes.pos_label if average == "binary" else None
        scores.choices = {"average": average, "pos_label": pos_label}
        scores.parts_asked = asked == "none"
        return scores

    def by_class(
        self, data: Predictions, zero_division: ZeroDivision, *, all_parts: bool = False
    ) -> "ClassRates":
        """Of several groups, each has a figure for every class only if `all_parts` asks for it."""
        if zero_division == "skip":
            return self._skipping.by_class(data, None, all_parts=all_parts)
        return ClassRates(self, data, zero_division, has_parts=all_parts or data.rows.n_groups == 1)

    def flag(self, applies: Bools, part: str) -> Flag:
        treatment = "counts as 0 in" if self.undefined_is_zero else "is left out of"
        return Flag(applies, "undefined_part", f"A {part}'s 0/0 {treatment} the average.")

    @property
    def _skipping(self) -> "Rate":
        return replace(self, undefined_is_zero=False)

    def _of_positive(self, data: Predictions, zero_division: ZeroDivision) -> Scores:
        counts = data.compact_counts[data.classes.require_positive("average 'binary'")]
        counted, rest = self.terms(counts)
        trials = counted + rest if self.is_proportion else None
        return Scores(_share(counted, rest, zero_division), trials=trials)

    def _over_rows(self, data: Predictions, zero_division: ZeroDivision) -> Scores:
        rates = self.of(data.counts_by_row, zero_division)
        undefined = np.isnan(rates)
        counted = data.rows.sum(~undefined | self.undefined_is_zero)
        value = data.rows.sum(np.where(undefined, 0, rates)) / counted
        return Scores(value, [self.flag(data.rows.max(undefined), "row")])


class ClassRates:
    """A rate for each class, and what its averages share."""

    def __init__(
        self, rate: Rate, data: Predictions, zero_division: ZeroDivision, *, has_parts: bool
    ) -> None:
        self.rate = rate
        self.data = data
        self.zero_division = zero_division
        self.has_parts = has_parts
        self.counts = (
            data.shown_counts if has_parts else data.compact_counts[: data.classes.n_shown]
        )
        self.counted, self.rest = rate.terms(self.counts)
        self.parts = _share(self.counted, self.rest, zero_division)
        self.included = self.counts.present | (zero_division is not None)
        self.is_null = np.isnan(self.parts)
        self.has_absent = np.count_nonzero(self.included) < self.included.size
        self.has_null = np.count_nonzero(self.is_null) > 0

    def averaged(self, average: Averaging) -> Scores:
        counts = self.counts
        if average == "micro":
            value = self._pooled()
        else:
            value = self._mean(counts.actual if average == "weighted" else self.included)
        parts = self.parts if self.has_parts else None
        scores = Scores(value, self._flags(average), parts, self.data.classes.shown)
        if average == "macro" and self.rate.undefined_is_zero:
            # Scores live long, so they keep only what this needs.
            mean = partial(counts.mean, self._filled)
            included = self.included
            unseen = partial(_unseen, self.rate, counts, self.data.rows)
            scores.bias = lambda: value - mean(included & ~unseen())
        return scores

    def _pooled(self) -> Floats:
        terms = self.counted, self.rest
        counted, rest = (each * self.included if self.has_absent else each for each in terms)
        return _share(self.counts.sum(counted), self.counts.sum(rest), self.zero_division)

    def _mean(self, weight: Array) -> Floats:
        value = self.counts.mean(self._filled, weight)
        if self.zero_division is None:
            return value
        # scikit-learn's answer when no class has support
        return np.where(np.isnan(value), self.counts.mean(self.parts), value)

    @property
    def _filled(self) -> Floats:
        has_zeros = self.has_null and self.rate.undefined_is_zero
        return np.where(self.is_null, 0, self.parts) if has_zeros else self.parts

    def _flags(self, average: Averaging) -> list[Flag]:
        counts = self.counts
        flags = []
        if self.has_absent:
            flags.append(Flag(counts.any(~self.included), "absent_class", _ABSENT))
        if self.has_null:
            applies = counts.any(self.is_null & counts.present)
            own = Flag(applies, "undefined_part", _NULL)
            flags.append(own if average == "micro" else self.rate.flag(applies, "class"))
        if average == "weighted":
            flags.append(Flag(counts.sum(counts.actual) == 0, "no_support", _NO_SUPPORT))
        return flags


def _unseen(rate: Rate, counts: Counts, rows: Rows) -> Bools:
    """The rare classes that count as 0, or as `zero_division`, for want of rows."""
    rows_per_weight = counts.spread(rows.n_samples / rows.total)
    is_rare = counts.present & ((counts.actual + counts.fp) * rows_per_weight < RARE)
    unseen: Bools = is_rare & ((counts.actual == 0) | np.isnan(rate.of(counts)))
    return unseen


def _share(counted: Floats, rest: Floats, zero_division: ZeroDivision) -> Floats:
    return with_zero_division(counted / (counted + rest), zero_division)


_ABSENT = "A class that is neither true nor predicted in any row is left out of the average."
_NO_SUPPORT = "No row is truly of these classes, so the average has nothing to weigh them by."
_NULL = "A class's own 0/0 is null."

PRECISION = Rate(lambda c: (c.tp, c.fp), undefined_is_zero=True)
RECALL = Rate(lambda c: (c.tp, c.fn), undefined_is_zero=True)


def f_measure(beta: float) -> Rate:
    square = beta * beta
    return Rate(
        lambda c: ((1 + square) * c.tp, square * c.fn + c.fp),
        undefined_is_zero=True,
        is_proportion=False,
    )


def stacked(rates: list[Rate]) -> Rate:
    """Several rates of one group, as if each were a group's: they then take one pass."""

    def terms(counts: Counts) -> tuple[Floats, Floats]:
        counted, rest = zip(*(rate.terms(counts) for rate in rates), strict=True)
        return np.concatenate(counted), np.concatenate(rest)

    return replace(rates[0], terms=terms)
