"""The routes that fill a monitor. They take every format that the metric routes do."""

from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Depends, Header, Request

from app.core.budget import Budget
from app.decoding.payload import Payload
from app.http.access import may_write
from app.http.openapi.declarations import MONITOR_PROBLEMS, Exchange, reads_body
from app.http.store_calls import write_store
from app.monitors.batch import BatchReader, read_actuals, read_predictions
from app.operations.families import MONITORING
from app.prepare.ids import LONGEST_KEY
from app.routes.monitors import MonitorName
from app.schemas.monitors import Receipt

if TYPE_CHECKING:
    from app.monitors.store import Store

router = APIRouter(
    prefix="/v1/monitors",
    tags=["monitors"],
    dependencies=[Depends(may_write)],
    responses=MONITOR_PROBLEMS,
)

Key = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=LONGEST_KEY,
        description="A batch that comes again with the same key is not stored again.",
    ),
]


@router.post("/{name}/predictions", operation_id="log_predictions")
@reads_body(lambda: Exchange([each.predictions for each in MONITORING.values()]))
async def log_predictions(name: MonitorName, request: Request, key: Key = None) -> Receipt:
    """Store predictions, all or none. Each replaces any earlier one of its id."""
    return await _ingest(request, name, read_predictions, key)


@router.post("/{name}/actuals", operation_id="log_actuals")
@reads_body(lambda: Exchange([each.actuals for each in MONITORING.values()]))
async def log_actuals(name: MonitorName, request: Request, key: Key = None) -> Receipt:
    """Store true labels, before or after their predictions. Each replaces any earlier one."""
    return await _ingest(request, name, read_actuals, key)


async def _ingest(request: Request, name: str, read: BatchReader, key: str | None) -> Receipt:
    def write(store: "Store", payload: Payload, budget: Budget) -> Receipt:
        monitor = store.monitor(name)
        with read(payload, monitor.definition, budget) as batch:
            return store.ingest(monitor, batch, key, budget)

    return await write_store(request, name, write)
