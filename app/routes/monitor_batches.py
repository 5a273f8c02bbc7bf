"""The routes that fill a monitor. They take every format that the metric routes do."""

from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request

from app.http.access import may_write
from app.http.openapi.declarations import MONITOR_PROBLEMS, Exchange, reads_body
from app.http.routing import LeanRoute
from app.http.store_calls import store_batch
from app.monitors.batch import read_actuals, read_predictions
from app.operations.families import MONITORING
from app.prepare.ids import LONGEST_KEY
from app.routes.monitoring import MonitorName
from app.schemas.monitors import Receipt

Key = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=LONGEST_KEY,
        description="A batch that comes again with the same key is not stored again.",
    ),
]


router = APIRouter(
    prefix="/v1/monitors",
    tags=["monitors"],
    dependencies=[Depends(may_write)],
    responses=MONITOR_PROBLEMS,
    route_class=LeanRoute,
)


@router.post("/{name}/predictions", operation_id="log_predictions")
@reads_body(lambda: Exchange([each.predictions for each in MONITORING.values()]))
async def log_predictions(name: MonitorName, request: Request, key: Key = None) -> Receipt:
    """Store predictions, all or none. Each replaces any earlier one of its id."""
    return await store_batch(request, name, read_predictions, key)


@router.post("/{name}/actuals", operation_id="log_actuals")
@reads_body(lambda: Exchange([each.actuals for each in MONITORING.values()]))
async def log_actuals(name: MonitorName, request: Request, key: Key = None) -> Receipt:
    """Store true labels, before or after their predictions. Each replaces any earlier one."""
    return await store_batch(request, name, read_actuals, key)
