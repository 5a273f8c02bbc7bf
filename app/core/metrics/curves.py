"""What happens as the threshold moves: the curves, and the best place on them."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, NotRequired

import numpy as np
from annotated_types import Ge, Le
from typing_extensions import Doc, TypedDict

from app.core import results
from app.core.arrays import Array, Bools, Floats, Ints
from app.core.catalog import Section
from app.core.classes import Label
from app.core.errors import InvalidInput
from app.core.options import Beta, MaxPoints
from app.core.resources import NUMBERS, PLOT_POINTS, RECORDS
from app.core.results import Noted, note
from app.core.summaries.class_counts import Counts
from app.core.summaries.rates import PRECISION, RECALL, f_measure
from app.core.summaries.scored import Scored
from app.core.summaries.thresholds import Thresholds

section = Section("probability")

DropIntermediate = Annotated[bool, Doc("Leave out the points that do not change the shape.")]
Criterion = Literal[
    "fbeta", "youden", "cost", "recall_at_precision", "precision_at_recall", "recall_at_fpr"
]
Cost = Annotated[Annotated[float, Ge(0), Le(1e100)] | None, Doc("The cost of one such error.")]
Floor = Annotated[Annotated[float, Ge(0), Le(1)] | None, Doc("The least that is acceptable.")]
Ceiling = Annotated[Annotated[float, Ge(0), Le(1)] | None, Doc("The most that is acceptable.")]


class Point(TypedDict):
    """Rows that score `threshold` or more are positive; null is above every score.

    With no positive class there is a curve for each class, and `label` says which.
    """

    threshold: float | None
    label: NotRequired[Label]


class RocPoint(Point):
    fpr: float | None
    tpr: float | None


class PrecisionRecallPoint(Point):
    precision: float | None
    recall: float | None


class DetPoint(Point):
    fpr: float | None
    fnr: float | None


class GainPoint(Point):
    """The top `fraction` of the rows holds the share `gain` of the positives."""

    fraction: float
    gain: float | None
    lift: float | None


class Curve(Noted):
    pos_label: Label | None


class RocCurve(Curve):
    points: list[RocPoint]


class PrecisionRecallCurve(Curve):
    points: list[PrecisionRecallPoint]


class DetCurve(Curve):
    points: list[DetPoint]


class GainCurve(Curve):
    points: list[GainPoint]


class BestThreshold(Curve):
    """`value` is the criterion's at the threshold: for 'cost', the mean cost of a row."""

    threshold: float | None
    value: float | None
    precision: float | None
    recall: float | None
    false_positive_rate: float | None
    criterion: Criterion


Columns = dict[str, Floats]


@section.metric()
def roc_curve(
    data: Scored, *, max_points: MaxPoints = 500, drop_intermediate: DropIntermediate = True
) -> RocCurve:
    """The true positive rate against the false positive rate."""

    def trace(at: Thresholds) -> tuple[Columns, Array]:
        tp = _from_zero(at.tp)
        fp = _from_zero(at.fp())
        keep = np.ones(len(tp), bool)
        if drop_intermediate:
            keep[2:-1] = (np.diff(at.positive)[1:] != 0) | (np.diff(at.negative)[1:] != 0)
        return {"fpr": fp / fp[-1], "tpr": tp / tp[-1]}, np.flatnonzero(keep)

    return _curves(data, trace, max_points)  # type: ignore[no-any-return]


@section.metric()
def precision_recall_curve(
    data: Scored, *, max_points: MaxPoints = 500, drop_intermediate: DropIntermediate = False
) -> PrecisionRecallCurve:
    """Precision against recall, from the lowest threshold up."""

    def trace(at: Thresholds) -> tuple[Columns, Array]:
        tp = _from_zero(at.tp)
        fp = _from_zero(at.fp())
        precision = tp / (tp + fp)
        precision[0] = 1  # where the curve is drawn from, as in scikit-learn
        keep = _at_positives(at) | (not drop_intermediate)
        keep[1] = True
        return {"precision": precision, "recall": tp / tp[-1]}, np.flatnonzero(keep)[::-1]

    return _curves(data, trace, max_points)  # type: ignore[no-any-return]


@section.metric()
def det_curve(
    data: Scored, *, max_points: MaxPoints = 500, drop_intermediate: DropIntermediate = False
) -> DetCurve:
    """The false negative rate against the false positive rate, from the lowest threshold up."""

    def trace(at: Thresholds) -> tuple[Columns, Array]:
        fp = _from_zero(at.fp())
        fn = _false_negatives(at)
        kept = np.flatnonzero(_at_positives(at) | (not drop_intermediate))
        first = np.count_nonzero(fp[kept] == 0) - 1
        last = np.count_nonzero(fn[kept])
        return {"fpr": fp / fp[-1], "fnr": fn / fn[0]}, kept[min(first, last) : last + 1][::-1]

    return _curves(data, trace, max_points)  # type: ignore[no-any-return]


@section.metric()
def gain_curve(data: Scored, *, max_points: MaxPoints = 500) -> GainCurve:
    """The share of positives among the highest scores, and its lift over a random choice."""

    def trace(at: Thresholds) -> tuple[Columns, Array]:
        tp = _from_zero(at.tp)
        taken = tp + _from_zero(at.fp())
        fraction = taken / taken[-1]
        gain = tp / tp[-1]
        return {"fraction": fraction, "gain": gain, "lift": gain / fraction}, np.arange(len(tp))

    curve: GainCurve = _curves(data, trace, max_points)
    curve["notes"].append(note("undefined_part", "With no rows taken, the lift is 0/0."))
    return curve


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
    c = Counts(_from_zero(at.tp), _from_zero(at.fp()), _false_negatives(at), tn)
    precision = PRECISION.of(c)
    recall = RECALL.of(c)
    fpr = c.fp / (c.fp + c.tn)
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
        "fbeta": lambda: np.where(c.actual > 0, f_measure(beta).of(c), np.nan),
        "youden": lambda: recall - fpr,
        "cost": lambda: -(c.fp * (cost_fp or 0) + c.fn * (cost_fn or 0)) / data.rows.total,
        "recall_at_precision": lambda: _meeting(recall, precision, min_precision or 0),
        "precision_at_recall": lambda: _meeting(precision, recall, min_recall or 0),
        "recall_at_fpr": lambda: _meeting(recall, -fpr, -(max_false_positive_rate or 0)),
    }
    merit = merits[criterion]()
    best = _first_best(merit, precision if min_precision else recall if min_recall else None)
    found = [np.nan if best is None else each[best] for each in (merit, precision, recall, fpr)]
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


def _curves(
    data: Scored, trace: Callable[[Thresholds], tuple[Columns, Array]], max_points: int
) -> Any:
    """Trace a curve for the positive class, or else for each class.

    `trace` gives the coordinates from above the top score down, and the places to show.
    """
    classes = data.classes
    points = []
    undefined = False
    codes = range(data.width) if classes.positive is None else [classes.positive]
    size = len(codes) * min(max_points, len(data.rows))
    data.budget.check(PLOT_POINTS, 20 * size)
    data.reserve_scratch(64 * len(data.rows))
    for code in codes:
        at = data.thresholds(code)
        columns, shown = trace(at)
        x, y, *_ = columns.values()
        undefined |= bool(np.isnan(x[-1] + y[-1]))
        shown = _thin(shown, x, y, max_points)
        data.budget.spend(RECORDS, len(shown))
        data.budget.spend(NUMBERS, len(shown) * len(columns))
        listed = {name: results.numbers(values[shown]) for name, values in columns.items()}
        if classes.positive is None:
            listed["label"] = [classes.labels[code]] * len(shown)
        threshold = np.where(shown > 0, at.score[shown - 1] + 0.0, np.inf)
        points += results.records(threshold=results.numbers(threshold), **listed)
    notes = [note("undefined", "A rate is 0/0: the rows are all of one side.")] if undefined else []
    return {"points": points, "pos_label": classes.pos_label, "notes": notes}


def _thin(shown: Ints, x: Floats, y: Floats, max_points: int) -> Ints:
    """Keep both ends and even steps along the line, which bounds how far it can stray."""
    if len(shown) <= max_points:
        return shown
    moves = sum(np.abs(np.diff(axis[shown])) for axis in (x, y) if not np.isnan(axis[-1]))
    length = _from_zero((moves + np.zeros(len(shown) - 1)).cumsum())
    places = np.searchsorted(length, np.linspace(0, length[-1], max_points))
    places[-1] = len(shown) - 1
    return shown[np.unique(places)]


def _from_zero(counts: Floats) -> Floats:
    return np.concatenate(([0], counts))


def _false_negatives(at: Thresholds) -> Floats:
    return _from_zero(at.positive[::-1].cumsum())[::-1]


def _at_positives(at: Thresholds) -> Bools:
    """Both ends of the curve, and the points on either side of a step that holds a positive."""
    has_positive = at.positive > 0
    return np.concatenate(([True], has_positive[:-1] | has_positive[1:], [True]))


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


def _meeting(merit: Floats, other: Floats, least: float) -> Floats:
    return np.where(other >= least - 1e-14 * abs(least), merit, np.nan)


def _first_best(merit: Floats, tie_break: Floats | None) -> int | None:
    """The highest threshold among those that are best to within rounding."""
    if np.isnan(merit).all():
        return None
    top = np.nanmax(merit)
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
