"""The documented answers that hold tables: an analysis's type, plus the fields of the tables."""

from collections.abc import Mapping, Sequence
from types import new_class
from typing import Any, Required

from typing_extensions import TypedDict

from app.analysis.answers import (
    Comparison,
    Evaluation,
    GroupComparison,
    GroupEvaluation,
    MetricAnswer,
)
from app.analysis.estimates import Estimated
from app.analysis.weak_segments import WeakSegments
from app.core.catalog import Metric
from app.core.results import Figure
from app.schemas.requests import title


class Labelling(TypedDict):
    """A provisional figure has no bounds, and passes no rule."""

    n_unlabelled: int
    provisional: bool


class MonitorWeakSegments(WeakSegments, Labelling):
    """While they are provisional, the segments have neither bounds nor p-values."""


class MonitorFigure(Figure, Estimated):
    """A metric's value for the labelled rows, and any estimate of it for all the rows."""


def table_answer(metric: Metric) -> type:
    return _joined(f"{title(metric.name)}Result", [MetricAnswer, metric.result], {})


def evaluation_answer(family: str, metrics: Sequence[Metric]) -> type:
    group = _joined(f"{title(family)}Group", [GroupEvaluation], _tables(metrics))
    return _joined(f"{title(family)}Evaluation", [Evaluation], _tables(metrics) | _groups(group))


def report_answer(metrics: Sequence[Metric]) -> type:
    """One type for monitors of every task, since a client cannot tell their reports apart."""
    fields = _tables(metrics) | {"metrics": Required[dict[str, MonitorFigure]]}
    group = _joined("MonitorGroup", [GroupEvaluation, Labelling], fields)
    return _joined("MonitorReport", [Evaluation, Labelling], fields | _groups(group))


def monitor_comparison_answer() -> type:
    group = _joined("MonitorGroupComparison", [GroupComparison, Labelling], {})
    return _joined("MonitorComparison", [Comparison, Labelling], _groups(group))


def _tables(metrics: Sequence[Metric]) -> dict[str, Any]:
    """A table or a curve is a field named after its metric, overall and in each group."""
    return {metric.name: metric.result for metric in metrics if not metric.is_scalar}


def _groups(group: type) -> dict[str, Any]:
    return {"groups": list[group]}  # type: ignore[valid-type]


def _joined(name: str, bases: Sequence[type], optional: Mapping[str, Any]) -> type:
    extra = TypedDict(name, optional, total=False)  # type: ignore[misc]
    return new_class(name, (*bases, extra), exec_body=lambda body: body.update(__module__=__name__))
