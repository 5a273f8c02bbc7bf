"""A family's router: a route for each of its metrics, then `evaluate` and `compare`."""

from functools import partial
from typing import Any

from fastapi import APIRouter

from app.core.asks import Ask
from app.core.catalog import Family, Metric
from app.core.comparison import compare
from app.core.evaluation import Answer, evaluate, measure
from app.core.limits import Limits
from app.core.metrics import CATALOG
from app.core.selection import Task, metrics_of, select
from app.routes.operation import DirectRoute, Operation
from app.routes.report_text import report_text
from app.schemas import requests, responses
from app.schemas.data import Data, Uncertain


def family_router(family: Family) -> APIRouter:
    router = APIRouter(prefix=f"/v1/{family}", tags=[family], route_class=DirectRoute)
    for task in requests.EVALUATIONS.keys() & {family}:
        _evaluate(task).add_to(router, "/evaluate")
    for task in requests.COMPARISONS.keys() & {family}:
        _compare(task).add_to(router, "/compare")
    for metric in CATALOG.values():
        if metric.family == family:
            _one_metric(metric).add_to(router, f"/{metric.name}")
    return router


def _one_metric(metric: Metric) -> Operation:
    def answer(body: Data, limits: Limits) -> Answer:
        ask = Ask(metric, requests.given_options(body, [metric]))
        return measure(ask, body.sample(limits), _confidence(body))

    return Operation(
        metric.name,
        metric.meaning,
        partial(requests.metric_request, metric.name),
        partial(responses.metric_response, metric.name),
        answer,
        is_slow=lambda body: _confidence(body) is not None or _is_slow([metric], body),
        as_text=report_text if metric.name == "classification_report" else None,
    )


def _evaluate(task: Task) -> Operation:
    offered = metrics_of(task)

    def answer(body: Any, limits: Limits) -> Answer:
        sample = body.sample(limits)
        options = requests.given_options(body, offered)
        selection = select(offered, sample.datasets, body.metrics, options)
        return evaluate(selection, sample, _confidence(body))

    return Operation(
        f"evaluate_{task}",
        "Many metrics from one upload, overall and for each group.",
        partial(requests.evaluation_request, task),
        partial(responses.evaluation_response, task),
        answer,
        is_slow=lambda body: bool(_confidence(body) or body.group_by) or _is_slow(offered, body),
    )


def _compare(task: Task) -> Operation:
    offered = requests.comparable(task)

    def answer(body: Any, limits: Limits) -> Answer:
        sample = body.sample(limits)
        options = requests.given_options(body, offered)
        selection = select(offered, sample.datasets, body.metrics, options)
        return compare(selection, sample, body.asked_confidence())

    return Operation(
        f"compare_{task}",
        "Whether a model is better than a baseline on the same rows, metric by metric.",
        partial(requests.comparison_request, task),
        lambda: responses.Comparison,
        answer,
        is_slow=lambda _body: True,
    )


def _confidence(body: Data) -> Any:
    return body.asked_confidence() if isinstance(body, Uncertain) else None


def _is_slow(metrics: list[Metric], body: Data) -> bool:
    """A slow metric costs the square of its points or classes, so a few hundred are quick."""
    return any(metric.slow for metric in metrics) and body.extent() > 300
