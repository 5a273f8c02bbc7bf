"""Rates such as precision, and the rules for averaging them over classes."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from app.core.arrays import Bools, Floats
from app.core.errors import InvalidInput
from app.core.messages import listing
from app.core.options import Average, ZeroDivision, with_zero_division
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
            return replace(self, undefined_is_zero=False).averaged(data, asked, None)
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
            scores = self._over_classes(data, average, zero_division, by_class=asked == "none")
        pos_label = classes.pos_label if average == "binary" else None
        scores.choices = {"average": average, "pos_label": pos_label}
        scores.parts_asked = asked == "none"
        return scores

    def _of_positive(self, data: Predictions, zero_division: ZeroDivision) -> Scores:
        counts = data.compact_counts[data.classes.require_positive("average 'binary'")]
        trials = np.add(*self.terms(counts)) if self.is_proportion else None
        return Scores(self.of(counts, zero_division), trials=trials)

    def _over_rows(self, data: Predictions, zero_division: ZeroDivision) -> Scores:
        rates = self.of(data.counts_by_row, zero_division)
        undefined = np.isnan(rates)
        counted = data.rows.sum(~undefined | self.undefined_is_zero)
        value = data.rows.sum(np.where(undefined, 0, rates)) / counted
        return Scores(value, [self._flag(data.rows.max(undefined), "row")])

    def _over_classes(
        self, data: Predictions, average: str, zero_division: ZeroDivision, *, by_class: bool
    ) -> Scores:
        """Of several groups, each has a figure for every class only if `by_class` asks for it."""
        has_parts = by_class or data.rows.n_groups == 1
        counts = data.shown_counts if has_parts else data.compact_counts[: data.classes.n_shown]
        counted, rest = self.terms(counts)
        parts = _share(counted, rest, zero_division)
        present = counts.present
        included = present | (zero_division is not None)
        is_null = np.isnan(parts)
        flags = [] if included.all() else [Flag(counts.any(~included), "absent_class", _ABSENT)]
        if is_null.any():
            applies = counts.any(is_null & present)
            own = Flag(applies, "undefined_part", _NULL)
            flags.append(own if average == "micro" else self._flag(applies, "class"))
        if average == "micro":
            value = _share(
                counts.sum(counted * included), counts.sum(rest * included), zero_division
            )
        else:
            filled = np.where(is_null, 0, parts) if self.undefined_is_zero else parts
            value = counts.mean(filled, counts.actual if average == "weighted" else included)
            if average == "weighted":
                flags.append(Flag(~counts.any(counts.actual > 0), "no_support", _NO_SUPPORT))
            if zero_division is not None:  # scikit-learn's answer when no class has support
                value = np.where(np.isnan(value), counts.mean(parts), value)
        scores = Scores(value, flags, parts if has_parts else None, data.classes.shown)
        if average not in ("micro", "weighted") and self.undefined_is_zero:
            scores.bias = lambda: (
                value - counts.mean(filled, included & ~self._unseen(counts, data))
            )
        return scores

    def _unseen(self, counts: Counts, data: Predictions) -> Bools:
        """The rare classes that count as 0, or as `zero_division`, for want of rows."""
        rows_per_weight = counts.spread(data.rows.n_samples / data.rows.total)
        is_rare = counts.present & ((counts.actual + counts.fp) * rows_per_weight < RARE)
        unseen: Bools = is_rare & ((counts.actual == 0) | np.isnan(self.of(counts)))
        return unseen

    def _flag(self, applies: Bools, part: str) -> Flag:
        treatment = "counts as 0 in" if self.undefined_is_zero else "is left out of"
        return Flag(applies, "undefined_part", f"A {part}'s 0/0 {treatment} the average.")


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
