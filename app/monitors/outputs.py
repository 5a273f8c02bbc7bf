"""What a model said of each stored row, as plain columns."""

from functools import partial

from app.core.arrays import Array
from app.core.budget import Budget
from app.core.columns import Coded, Column, Numeric
from app.core.estimates.calibrator import top_score
from app.core.resources import SCRATCH
from app.monitors.storage.monitor import Monitor


def output_names(monitor: Monitor) -> list[str]:
    inputs = monitor.inputs
    has = {"y_score": inputs.n_scores > 0, "y_pred": inputs.has_y_pred or inputs.n_scores > 1}
    return [name for name, does in has.items() if does]


def outputs(monitor: Monitor, records: Array, budget: Budget) -> dict[str, Column]:
    budget.reserve(SCRATCH, records["y_score"].nbytes + 16 * len(records))
    read = {"y_score": _score, "y_pred": _prediction}
    return {
        name: budget.allocate(8 * len(records), partial(read[name], monitor, records))
        for name in output_names(monitor)
    }


def _score(monitor: Monitor, records: Array) -> Column:
    """Of several scores it is the positive class's, or else the highest."""
    scores = records["y_score"]
    place = 0 if monitor.inputs.n_scores == 1 else monitor.definition.classes.positive
    return Numeric(top_score(scores) if place is None else scores[:, place].copy())


def _prediction(monitor: Monitor, records: Array) -> Column:
    """Without y_pred, it is the class that has the highest score."""
    labels = monitor.definition.labels
    if labels is None:
        return Numeric(records["y_pred"][:, 0].copy())
    if monitor.inputs.has_y_pred:
        return Coded.compact(records["y_pred"][:, 0], [*labels, None])  # last, an unknown one
    return Coded.compact(records["y_score"].argmax(axis=1), labels)
