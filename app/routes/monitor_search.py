"""The route that finds weak segments among a monitor's rows."""

from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from app.core.budget import Budget
from app.http.access import may_read
from app.http.openapi.declarations import MONITOR_PROBLEMS, Exchange, reads_query
from app.http.store_calls import call_store
from app.http.writing import json_response
from app.routes.monitors import MonitorName, parameters_of
from app.schemas.monitor_queries import SearchParameters
from app.schemas.responses import MonitorWeakSegments

if TYPE_CHECKING:
    from app.monitors.store import Store

router = APIRouter(prefix="/v1/monitors", tags=["monitors"], responses=MONITOR_PROBLEMS)


@router.get(
    "/{name}/weak_segments", operation_id="monitor_weak_segments", dependencies=[Depends(may_read)]
)
@reads_query(lambda: Exchange([], MonitorWeakSegments))
async def weak_segments(
    name: MonitorName, declared: Annotated[SearchParameters, Query()], request: Request
) -> Response:
    """Where a model fails in a range of time, by the monitor's segments and features."""

    def respond(store: "Store", budget: Budget) -> Response:
        answer = store.weak_segments(name, declared, parameters_of(request), budget)
        return json_response(answer, budget)

    return await call_store(request, respond)
