"""What every request passes through. Pure ASGI, because each microsecond is paid every time."""

import asyncio
import os
import re
import time
from collections.abc import Mapping
from typing import Any

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.capacity.turns import Abandoned
from app.http import logs
from app.http.problems import problem
from app.http.traffic import CLIENT_GONE, UNMATCHED, Traffic

# In the scope: the status and the request id with which the connection itself has answered.
CUT_OFF = "scoreline.cut_off"

_REQUEST_ID = re.compile(rb"[\w.-]{1,64}")


class Recorded:
    """Gives each request an id, an answer whatever happens, a line in the log and a count."""

    def __init__(
        self, app: ASGIApp, templates: Mapping[Any, str], traffic: Traffic, *, log: bool
    ) -> None:
        """`templates` has each route's path, by its endpoint."""
        self._app = app
        self._templates = templates
        self._traffic = traffic
        self._log = log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began = time.perf_counter()
        request_id, declared = _id_and_length(scope)
        status = CLIENT_GONE
        failure = {}

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except (ClientDisconnect, Abandoned):
            status, request_id = scope.get(CUT_OFF, (CLIENT_GONE, request_id))
        except asyncio.CancelledError:
            if status == CLIENT_GONE:
                stopping = problem(503, "The service is stopping. Send the request again.")
                await stopping(scope, receive, send_with_id)
            raise
        except Exception as error:
            failure = logs.describe(error)
            error.add_note(logs.LOGGED)
            if status == CLIENT_GONE:
                failed = problem(500, "The service failed on this request. Its log has the cause.")
                await failed(scope, receive, send_with_id)
            raise
        finally:
            seconds = time.perf_counter() - began
            route = self._templates.get(scope.get("endpoint"), UNMATCHED)
            self._traffic.count(route, scope["method"], status, seconds)
            if self._log or failure:
                logs.write(
                    "error" if failure else "info",
                    request_id=request_id,
                    method=scope["method"],
                    route=route,
                    status=status,
                    duration_ms=round(seconds * 1000, 2),
                    body_bytes=declared,
                    **failure,
                )


def _id_and_length(scope: Scope) -> tuple[bytes, int | None]:
    """A proxy's request id is kept, if it looks like one."""
    headers = dict(scope["headers"])
    given = headers.get(b"x-request-id", b"")
    length = headers.get(b"content-length")
    return given if _REQUEST_ID.fullmatch(given) else new_request_id(), length and int(length)


def new_request_id() -> bytes:
    return os.urandom(8).hex().encode()


class CrossOrigin(CORSMiddleware):
    """Lets pages from the listed origins call the service."""

    def __init__(self, app: ASGIApp, origins: list[str]) -> None:
        super().__init__(
            app,
            allow_origins=origins,
            allow_methods=["GET", "POST", "PUT", "DELETE"],
            allow_headers=["*"],
            expose_headers=["Retry-After", "X-Request-ID"],
        )

    def preflight_response(self, request_headers: Headers) -> Response:
        response = super().preflight_response(request_headers)
        if response.status_code < 400:
            return response
        return problem(
            403, "The origin is not in SCORELINE_CORS_ORIGINS, or the method is unknown."
        )
