"""The documented answers that hold tables: an analysis's type, plus the fields of the tables."""

from collections.abc import Mapping, Sequence
from types import new_class
from typing import Any

from typing_extensions import TypedDict

from app.analysis.answers import Evaluation, GroupEvaluation, MetricAnswer
from app.core.catalog import Metric
from app.schemas.requests import title


def table_answer(metric: Metric) -> type:
    return _joined(f"{title(metric.name)}Result", [MetricAnswer, metric.result], {})


def evaluation_answer(family: str, metrics: Sequence[Metric]) -> type:
    return _with_tables(f"{title(family)}Evaluation", f"{title(family)}Group", metrics)


def report_answer(metrics: Sequence[Metric]) -> type:
    """One type for monitors of every task, since a client cannot tell their reports apart."""
    return _with_tables("MonitorReport", "MonitorGroup", metrics)


def _with_tables(name: str, group_name: str, metrics: Sequence[Metric]) -> type:
    """A table or a curve is a field named after its metric, overall and in each group."""
    tables = {metric.name: metric.result for metric in metrics if not metric.is_scalar}
    group = _joined(group_name, [GroupEvaluation], tables)
    groups = list[group]  # type: ignore[valid-type]
    return _joined(name, [Evaluation], {**tables, "groups": groups})


def _joined(name: str, bases: Sequence[type], optional: Mapping[str, Any]) -> type:
    extra = TypedDict(name, optional, total=False)  # type: ignore[misc]
    return new_class(name, (*bases, extra), exec_body=lambda body: body.update(__module__=__name__))
