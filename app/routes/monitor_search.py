"""The route that finds weak segments among a monitor's rows."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from app.http.access import may_read
from app.http.openapi.declarations import MONITOR_PROBLEMS, Exchange, reads_query
from app.routes.monitoring import MonitorName, answer_query
from app.schemas.monitor_queries import SearchParameters
from app.schemas.responses import MonitorWeakSegments

router = APIRouter(prefix="/v1/monitors", tags=["monitors"], responses=MONITOR_PROBLEMS)


@router.get(
    "/{name}/weak_segments", operation_id="monitor_weak_segments", dependencies=[Depends(may_read)]
)
@reads_query(lambda: Exchange([], MonitorWeakSegments))
async def weak_segments(
    name: MonitorName, declared: Annotated[SearchParameters, Query()], request: Request
) -> Response:
    """Where a model fails in a range of time, by the monitor's segments and features."""
    return await answer_query(request, name, declared, lambda store: store.weak_segments)
