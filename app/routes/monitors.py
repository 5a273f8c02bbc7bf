"""Monitors: defining them, and reading them. `monitor_batches` has the routes that fill them."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from pydantic_core import to_json

from app.routes.monitor_access import may_read, may_write
from app.routes.monitor_store import PROBLEMS, as_statuses, ask, store_of
from app.routes.openapi import reads
from app.schemas.monitor_queries import ReportParameters, SeriesParameters
from app.schemas.monitors import MonitorDefinition, MonitorPage, Name, SeriesPoint
from app.server.intake import process

router = APIRouter(prefix="/v1/monitors", tags=["monitors"], responses=PROBLEMS)

_READ = [Depends(may_read)]
_WRITE = [Depends(may_write)]
_EVALUATIONS = [
    {"$ref": f"#/components/schemas/{task}Evaluation"} for task in ("Classification", "Regression")
]

MonitorName = Annotated[Name, Path(description="The monitor's name.", examples=["churn"])]


@router.get("", operation_id="list_monitors", dependencies=_READ)
async def list_monitors(request: Request) -> list[MonitorPage]:
    """Every monitor, by name."""
    return await ask(request, lambda store: store.pages())


@router.put(
    "/{name}",
    operation_id="define_monitor",
    dependencies=_WRITE,
    responses={201: {"model": MonitorPage, "description": "The monitor is new."}},
)
@reads(MonitorDefinition)
async def define_monitor(name: MonitorName, request: Request, response: Response) -> MonitorPage:
    """Create a monitor, or change its `retention_days` and `window`. A repeat is harmless."""

    def define(definition: MonitorDefinition) -> MonitorPage:
        store = store_of(request)
        response.status_code = 201 if store.define(name, definition) else 200
        return store.page(name)

    with as_statuses():
        return await process(request, MonitorDefinition, define, lane="store_write")


@router.get("/{name}", operation_id="get_monitor", dependencies=_READ)
async def get_monitor(name: MonitorName, request: Request) -> MonitorPage:
    """A monitor's definition, its row count and how its labels are keeping up."""
    return await ask(request, lambda store: store.page(name))


@router.delete("/{name}", operation_id="delete_monitor", dependencies=_WRITE, status_code=204)
async def delete_monitor(name: MonitorName, request: Request) -> None:
    """Delete a monitor and all its rows."""
    await ask(request, lambda store: store.delete(name), "store_write")


@router.get("/{name}/metrics", operation_id="list_monitor_metrics", dependencies=_READ)
async def list_metrics(name: MonitorName, request: Request) -> list[str]:
    """The metrics that a series of this monitor can show, the headline ones first."""
    return await ask(request, lambda store: store.metrics(name))


@router.get("/{name}/segments/{segment}", operation_id="list_segment_values", dependencies=_READ)
async def list_segment_values(name: MonitorName, segment: Name, request: Request) -> list[str]:
    """The values that a segment has had, sorted."""
    return await ask(request, lambda store: store.segment_values(name, segment))


@router.get(
    "/{name}/series",
    operation_id="monitor_series",
    dependencies=_READ,
    response_model=list[SeriesPoint],
)
async def series(
    name: MonitorName, asked: Annotated[SeriesParameters, Query()], request: Request
) -> Response:
    """Metrics over time: for each window, what `evaluate` gives for its rows.

    `segment.NAME=a,b` filters the rows. The options of `evaluate`, such as `average`, apply.
    """
    every = request.query_params.multi_items()
    return await ask(request, lambda store: _json(store.series(name, asked, every)))


@router.get(
    "/{name}/report",
    operation_id="monitor_report",
    dependencies=_READ,
    responses={200: {"content": {"application/json": {"schema": {"anyOf": _EVALUATIONS}}}}},
)
async def report(
    name: MonitorName, asked: Annotated[ReportParameters, Query()], request: Request
) -> Response:
    """What `evaluate` gives for the labelled rows in a range of time.

    `segment.NAME=a,b` filters the rows. The options of `evaluate`, such as `average`, apply.
    """
    every = request.query_params.multi_items()
    return await ask(request, lambda store: _json(store.report(name, asked, every)))


def _json(answer: object) -> Response:
    """Long answers are written on the store's thread, not on the event loop."""
    return Response(to_json(answer), media_type="application/json")
