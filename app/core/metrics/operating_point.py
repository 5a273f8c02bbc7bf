"""The best threshold for a purpose."""

from collections.abc import Callable
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le
from typing_extensions import Doc

from app.core import results
from app.core.arrays import Floats
from app.core.catalog import Section
from app.core.errors import InvalidInput
from app.core.metrics.curves import Curve, false_negatives, from_zero
from app.core.options import Beta
from app.core.results import note
from app.core.summaries.class_counts import Counts
from app.core.summaries.rates import PRECISION, RECALL, f_measure
from app.core.summaries.scored import Scored

section = Section("probability")

Criterion = Literal[
    "fbeta", "youden", "cost", "recall_at_precision", "precision_at_recall", "recall_at_fpr"
]
Cost = Annotated[Annotated[float, Ge(0), Le(1e100)] | None, Doc("The cost of one such error.")]
Floor = Annotated[Annotated[float, Ge(0), Le(1)] | None, Doc("The least that is acceptable.")]
Ceiling = Annotated[Annotated[float, Ge(0), Le(1)] | None, Doc("The most that is acceptable.")]


class BestThreshold(Curve):
    """`value` is the criterion's at the threshold: for 'cost', the mean cost of a row."""

    threshold: float | None
    value: float | None
    precision: float | None
    recall: float | None
    false_positive_rate: float | None
    criterion: Criterion


@section.metric()
def best_threshold(
    data: Scored,
    *,
    criterion: Annotated[
        Criterion | None, Doc("What is best. By default the other options tell, or else 'fbeta'.")
    ] = None,
    beta: Beta = 1.0,
    cost_fp: Cost = None,
    cost_fn: Cost = None,
    min_precision: Floor = None,
    min_recall: Floor = None,
    max_false_positive_rate: Ceiling = None,
) -> BestThreshold:
    """The threshold with the best F-beta, Youden's J, cost, recall or precision."""
    at = data.thresholds(data.classes.require_positive("A threshold"))
    data.reserve_scratch(96 * len(data.rows))
    tn = np.concatenate((at.n_negative, at.tn()))
    c = Counts(from_zero(at.tp), from_zero(at.fp()), false_negatives(at), tn)
    criterion = _criterion(
        criterion,
        {
            "cost": {"cost_fp": cost_fp, "cost_fn": cost_fn},
            "recall_at_precision": {"min_precision": min_precision},
            "precision_at_recall": {"min_recall": min_recall},
            "recall_at_fpr": {"max_false_positive_rate": max_false_positive_rate},
        },
    )
    merits: dict[Criterion, Callable[[], Floats]] = {
        "fbeta": lambda: f_measure(beta).of(c) if at.n_positive[0] else np.full(len(tn), np.nan),
        "youden": lambda: RECALL.of(c) - _fpr(c),
        "cost": lambda: -(c.fp * (cost_fp or 0) + c.fn * (cost_fn or 0)) / data.rows.total,
        "recall_at_precision": lambda: _meeting(RECALL.of(c), PRECISION.of(c), min_precision or 0),
        "precision_at_recall": lambda: _meeting(PRECISION.of(c), RECALL.of(c), min_recall or 0),
        "recall_at_fpr": lambda: _meeting(RECALL.of(c), -_fpr(c), -(max_false_positive_rate or 0)),
    }
    merit = merits[criterion]()
    tie_break = PRECISION.of(c) if min_precision else RECALL.of(c) if min_recall else None
    best = _first_best(merit, tie_break)
    found: list[Floats | float] = [np.nan] * 4
    if best is not None:
        there = Counts(*(each[best] for each in c.all_four))
        found = [merit[best], PRECISION.of(there), RECALL.of(there), _fpr(there)]
    value, at_precision, at_recall, at_fpr = map(results.number, found)
    return {
        "threshold": results.number(at.score[best - 1] + 0.0) if best else None,
        "value": abs(value) if value is not None and criterion == "cost" else value,
        "precision": at_precision,
        "recall": at_recall,
        "false_positive_rate": at_fpr,
        "criterion": criterion,
        "pos_label": data.classes.pos_label,
        "notes": _threshold_notes(best, at_recall, at_fpr),
    }


def _criterion(
    asked: Criterion | None, needs: dict[Criterion, dict[str, float | None]]
) -> Criterion:
    """`needs` has the options of each criterion that takes any, as they were given."""
    given = [name for name, each in needs.items() if any(v is not None for v in each.values())]
    chosen = asked or (given[0] if given else "fbeta")
    for name, options in needs.items():
        for option, value in options.items():
            if (value is None) == (name == chosen):
                verb = "needs" if value is None else "does not take"
                raise InvalidInput(f"The criterion {chosen!r} {verb} {option}.", option)
    return chosen


def _fpr(c: Counts) -> Floats:
    rate: Floats = c.fp / (c.fp + c.tn)
    return rate


def _meeting(merit: Floats, other: Floats, least: float) -> Floats:
    return np.where(other >= least - 1e-14 * abs(least), merit, np.nan)


def _first_best(merit: Floats, tie_break: Floats | None) -> int | None:
    """The highest threshold among those that are best to within rounding."""
    top = np.fmax.reduce(merit)
    if np.isnan(top):
        return None
    best = np.flatnonzero(merit >= top - 1e-14 * abs(top))
    return int(best[0] if tie_break is None else best[tie_break[best].argmax()])


def _threshold_notes(
    best: int | None, recall: float | None, fpr: float | None
) -> list[results.Note]:
    if best is None:
        message = "No threshold meets the criterion, or the truth lacks a class that it needs."
        return [note("undefined", message)]
    if best == 0:
        return [note("no_positives", "It is best to call no row positive, so precision is 0/0.")]
    if recall is None:
        return [note("undefined", "No row is positive, so recall is 0/0.")]
    if fpr is None:
        return [note("undefined", "No row is negative, so the false positive rate is 0/0.")]
    return []
