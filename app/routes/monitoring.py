"""Monitors: defining them, and reading them. `monitor_batches` has the routes that fill them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

from fastapi import APIRouter, Depends, Path, Query, Request, Response

from app.core.budget import Budget
from app.decoding.payload import Payload
from app.decoding.query import Parameters, read_parameters
from app.http.access import may_read, may_write
from app.http.openapi.declarations import MONITOR_PROBLEMS, Exchange, reads_body, reads_query
from app.http.store_calls import call_store, write_store
from app.http.writing import json_response
from app.monitors.monitor_query import comparison_schema, options_schema
from app.operations.families import FAMILIES, MONITORING
from app.operations.validation import validate
from app.schemas.monitor_queries import (
    CompareParameters,
    DriftParameters,
    ReportParameters,
    SeriesParameters,
    StoredRowOptions,
)
from app.schemas.monitors import DriftPoint, MonitorDefinition, MonitorPage, Name, SeriesPoint
from app.schemas.responses import monitor_comparison_answer, report_answer

if TYPE_CHECKING:
    from app.monitors.store import Store

D = TypeVar("D")

router = APIRouter(prefix="/v1/monitors", tags=["monitors"], responses=MONITOR_PROBLEMS)

_READ = [Depends(may_read)]
_WRITE = [Depends(may_write)]
_METRICS = [metric for task in MONITORING for metric in FAMILIES[task].offered]

MonitorName = Annotated[Name, Path(description="The monitor's name.", examples=["churn"])]


@router.get("", operation_id="list_monitors", dependencies=_READ)
async def list_monitors(request: Request) -> list[MonitorPage]:
    """Every monitor, by name."""
    return await call_store(request, lambda store, _: store.pages())


@router.put(
    "/{name}",
    operation_id="define_monitor",
    dependencies=_WRITE,
    responses={201: {"model": MonitorPage, "description": "The monitor is new."}},
)
@reads_body(lambda: Exchange([MonitorDefinition]))
async def define_monitor(name: MonitorName, request: Request, response: Response) -> MonitorPage:
    """Create a monitor, or change it. With rows, segments and features can only be added."""

    def define(store: "Store", payload: Payload, budget: Budget) -> MonitorPage:
        sent = validate(payload, MonitorDefinition, budget).body
        is_new = store.define(name, sent)
        response.status_code = 201 if is_new else 200
        return store.page(name)

    return await write_store(request, name, define)


@router.get("/{name}", operation_id="get_monitor", dependencies=_READ)
async def get_monitor(name: MonitorName, request: Request) -> MonitorPage:
    """A monitor's definition, its row count and how its labels are keeping up."""
    return await call_store(request, lambda store, _: store.page(name))


@router.delete("/{name}", operation_id="delete_monitor", dependencies=_WRITE, status_code=204)
async def delete_monitor(name: MonitorName, request: Request) -> None:
    """Delete a monitor and all its rows."""
    await write_store(request, name, lambda store, *_: store.delete(name))


@router.get("/{name}/metrics", operation_id="list_monitor_metrics", dependencies=_READ)
async def list_metrics(name: MonitorName, request: Request) -> list[str]:
    """The metrics that a series of this monitor can show, the headline ones first."""
    return await call_store(request, lambda store, _: store.metrics(name))


@router.get("/{name}/segments/{segment}", operation_id="list_segment_values", dependencies=_READ)
async def list_segment_values(name: MonitorName, segment: str, request: Request) -> list[str]:
    """The values that a segment has had, sorted. Deleting rows removes the unused ones."""
    return await call_store(request, lambda store, _: store.segment_values(name, segment))


@router.get(
    "/{name}/series",
    operation_id="monitor_series",
    dependencies=_READ,
    response_model=list[SeriesPoint],
)
@reads_query(lambda: Exchange(_option_schemas()))
async def series(
    name: MonitorName, declared: Annotated[SeriesParameters, Query()], request: Request
) -> Response:
    """Metrics over time: for each window, what `evaluate` gives for its rows."""
    return await answer_query(request, name, declared, lambda store: store.series)


@router.get("/{name}/report", operation_id="monitor_report", dependencies=_READ)
@reads_query(lambda: Exchange(_option_schemas(), report_answer(_METRICS)))
async def report(
    name: MonitorName, declared: Annotated[ReportParameters, Query()], request: Request
) -> Response:
    """What `evaluate` gives for the labelled rows in a range of time."""
    return await answer_query(request, name, declared, lambda store: store.report)


@router.get("/{name}/compare", operation_id="monitor_compare", dependencies=_READ)
@reads_query(
    lambda: Exchange(list(map(comparison_schema, MONITORING)), monitor_comparison_answer())
)
async def compare(
    name: MonitorName, declared: Annotated[CompareParameters, Query()], request: Request
) -> Response:
    """What `compare` gives for two models, on the labelled ids that both scored."""
    return await answer_query(request, name, declared, lambda store: store.compare)


@router.get(
    "/{name}/drift",
    operation_id="monitor_drift",
    dependencies=_READ,
    response_model=list[DriftPoint],
)
@reads_query(lambda: Exchange([]))
async def drift(
    name: MonitorName, declared: Annotated[DriftParameters, Query()], request: Request
) -> Response:
    """For each window, how the outputs, segments and features differ from the reference's."""
    return await answer_query(request, name, declared, lambda store: store.drift)


async def answer_query(
    request: Request,
    name: str,
    declared: D,
    query_of: Callable[["Store"], Callable[[str, D, Parameters, Budget], object]],
) -> Response:
    """The thread that reads the store also writes the answer out."""

    def respond(store: "Store", budget: Budget) -> Response:
        answer = query_of(store)(name, declared, parameters_of(request), budget)
        return json_response(answer, budget)

    return await call_store(request, respond)


def _option_schemas() -> list[type[StoredRowOptions]]:
    return list(map(options_schema, MONITORING))


def parameters_of(request: Request) -> Parameters:
    return read_parameters(request.scope["query_string"].decode("latin-1"))
