"""The routes that fill a monitor. They take every format that the metric routes do."""

from collections.abc import Callable, Coroutine
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request, Response
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from app.http.access import may_write
from app.http.openapi.declarations import MONITOR_PROBLEMS, Exchange, reads_body
from app.http.routing import DirectRoute
from app.http.store_calls import store_batch
from app.monitors.batch import read_actuals, read_predictions
from app.operations.families import MONITORING
from app.prepare.ids import LONGEST_KEY
from app.routes.monitoring import MonitorName
from app.schemas.faults import explained
from app.schemas.monitors import Receipt

_KEY = "Idempotency-Key"

Key = Annotated[
    str | None,
    Header(
        alias=_KEY,
        min_length=1,
        max_length=LONGEST_KEY,
        description="A batch that comes again with the same key is not stored again.",
    ),
]


class _Parameters(BaseModel):
    name: MonitorName
    key: Key = None


class _BatchRoute(DirectRoute):
    """It does what FastAPI would for these routes, in a fraction of the time."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[None, None, Response]]:
        async def respond(request: Request) -> Response:
            await may_write(request)
            sent = _parameters_of(request)
            receipt = await self.endpoint(sent.name, request, sent.key)
            return Response(to_json(receipt), media_type="application/json")

        return respond


def _parameters_of(request: Request) -> _Parameters:
    try:
        return _Parameters.model_validate({**request.path_params, _KEY: request.headers.get(_KEY)})
    except ValidationError as error:
        raise explained(error) from None


router = APIRouter(
    prefix="/v1/monitors",
    tags=["monitors"],
    dependencies=[Depends(may_write)],
    responses=MONITOR_PROBLEMS,
    route_class=_BatchRoute,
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
