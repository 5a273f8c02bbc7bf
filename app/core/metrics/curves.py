"""What happens as the threshold moves."""

from collections.abc import Callable
from typing import Annotated, Any, NotRequired

import numpy as np
from typing_extensions import Doc, TypedDict

from app.core import results
from app.core.arrays import Array, Bools, Floats, Ints, sorted_set
from app.core.catalog import Section
from app.core.classes import Label
from app.core.options import MaxPoints
from app.core.resources import NUMBERS, PLOT_POINTS, RECORDS
from app.core.results import Noted, note
from app.core.summaries.scored import Scored
from app.core.summaries.thresholds import Thresholds

section = Section("probability")

DropIntermediate = Annotated[bool, Doc("Leave out the points that do not change the shape.")]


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


Columns = dict[str, Floats]


@section.metric()
def roc_curve(
    data: Scored, *, max_points: MaxPoints = 500, drop_intermediate: DropIntermediate = True
) -> RocCurve:
    """The true positive rate against the false positive rate."""

    def trace(at: Thresholds) -> tuple[Columns, Array]:
        tp = from_zero(at.tp)
        fp = from_zero(at.fp())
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
        tp = from_zero(at.tp)
        fp = from_zero(at.fp())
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
        fp = from_zero(at.fp())
        fn = false_negatives(at)
        kept = np.flatnonzero(_at_positives(at) | (not drop_intermediate))
        first = np.count_nonzero(fp[kept] == 0) - 1
        last = np.count_nonzero(fn[kept])
        return {"fpr": fp / fp[-1], "fnr": fn / fn[0]}, kept[min(first, last) : last + 1][::-1]

    return _curves(data, trace, max_points)  # type: ignore[no-any-return]


@section.metric()
def gain_curve(data: Scored, *, max_points: MaxPoints = 500) -> GainCurve:
    """The share of positives among the highest scores, and its lift over a random choice."""

    def trace(at: Thresholds) -> tuple[Columns, Array]:
        tp = from_zero(at.tp)
        taken = tp + from_zero(at.fp())
        fraction = taken / taken[-1]
        gain = tp / tp[-1]
        return {"fraction": fraction, "gain": gain, "lift": gain / fraction}, np.arange(len(tp))

    curve: GainCurve = _curves(data, trace, max_points)
    curve["notes"].append(note("undefined_part", "With no rows taken, the lift is 0/0."))
    return curve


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
    data.reserve_scratch(72 * len(data.rows))
    for code in codes:
        at = data.thresholds(code)
        columns, shown = trace(at)
        x, y, *_ = columns.values()
        undefined |= bool(np.isnan(x[-1] + y[-1]))
        shown = _thin(shown, x, y, max_points)
        data.budget.spend(RECORDS, len(shown))
        data.budget.spend(NUMBERS, len(shown) * len(columns))
        listed = {name: results.numbers(values.take(shown)) for name, values in columns.items()}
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
    length = np.zeros(len(shown))
    for axis in x, y:
        if not np.isnan(axis[-1]):
            moves = np.diff(axis.take(shown))
            length[1:] += np.abs(moves, out=moves)
    length.cumsum(out=length)
    places = np.searchsorted(length, np.linspace(0, length[-1], max_points))
    places[-1] = len(shown) - 1
    return shown[sorted_set(places)]


def from_zero(counts: Floats) -> Floats:
    return np.concatenate(([0], counts))


def false_negatives(at: Thresholds) -> Floats:
    return np.concatenate((at.n_positive, at.fn()))


def _at_positives(at: Thresholds) -> Bools:
    """Both ends of the curve, and the points on either side of a step that holds a positive."""
    has_positive = at.positive > 0
    return np.concatenate(([True], has_positive[:-1] | has_positive[1:], [True]))
