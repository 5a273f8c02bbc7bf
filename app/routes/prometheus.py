"""`/metrics`: the service's traffic, and the monitors for whoever may read them."""

import asyncio
from contextlib import suppress

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse

from app.core.errors import Unavailable
from app.http.access import may_read
from app.http.openapi.declarations import MONITOR_PROBLEMS
from app.http.store_calls import call_store
from app.monitors.scrape import Scrape

router = APIRouter(tags=["service"])

_MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_MONITORS_TIMEOUT = 8  # seconds: Prometheus gives up on the whole scrape after 10
_STORE_UP = (
    "# HELP scoreline_store_up Whether the monitors could be read for this scrape.\n"
    "# TYPE scoreline_store_up gauge\n"
    "scoreline_store_up {}\n"
)


@router.get(
    "/metrics",
    operation_id="prometheus",
    response_class=PlainTextResponse,
    responses={401: MONITOR_PROBLEMS[401]},
    openapi_extra={"security": [{"token": []}, {}]},
)
async def prometheus(request: Request) -> Response:
    """Request counts and latencies. With access to the monitors, their gauges too."""
    text = request.app.state.traffic.exposition()
    if await _may_see_monitors(request):
        text += await _monitors(request)
    return Response(text, media_type=_MEDIA_TYPE)


async def _may_see_monitors(request: Request) -> bool:
    try:
        await may_read(request)
    except HTTPException as refusal:
        if refusal.status_code == 401 and "authorization" in request.headers:
            raise  # a wrong token should fail the scrape, not quietly halve it
        return False
    return True


async def _monitors(request: Request) -> str:
    """The counts come first, on threads that slow work never has. The windows get what is left."""
    scrape = Scrape()
    is_up = False
    with suppress(Unavailable, TimeoutError):
        async with asyncio.timeout(_MONITORS_TIMEOUT):
            await call_store(request, lambda store, _: store.scrape_counts(scrape), "store_counts")
            is_up = True
            await call_store(request, lambda store, budget: store.scrape_windows(scrape, budget))
    gauges = scrape.finish() if is_up else ""
    return gauges + _STORE_UP.format(int(is_up))
