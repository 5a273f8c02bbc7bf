"""Short cuts through FastAPI for the busiest routes, where a small request feels each step."""

from collections.abc import Callable, Iterable
from typing import Any, cast

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic_core import to_json
from starlette.routing import BaseRoute, Match
from starlette.types import Receive, Scope, Send


class DirectRoute(APIRoute):
    """Its endpoint takes only the request, so FastAPI need not resolve parameters on each call."""

    def get_route_handler(self) -> Callable[..., Any]:
        return self.endpoint


class LeanRoute(DirectRoute):
    """It runs the declared dependencies and validators, without FastAPI's general resolver.

    A dependency takes only the request. The endpoint takes `request` and parameters of the path
    or the headers, where one that is absent is None.
    """

    def get_route_handler(self) -> Callable[..., Any]:
        async def respond(request: Request) -> Response:
            for dependency in self.dependant.dependencies:
                await cast(Callable[..., Any], dependency.call)(request)
            answer = await self.endpoint(request=request, **self._parameters(request))
            return Response(to_json(answer), media_type="application/json")

        return respond

    def _parameters(self, request: Request) -> dict[str, Any]:
        values = {}
        for part, fields, sent in (
            ("path", self.dependant.path_params, request.path_params),
            ("header", self.dependant.header_params, request.headers),
        ):
            for field in fields:
                value, faults = field.validate(sent.get(field.alias), loc=(part, field.alias))
                if faults:
                    raise RequestValidationError(faults)
                values[field.name] = value
        return values


class RouteIndex(BaseRoute):
    """Looks a direct route up by its path, where FastAPI would try each pattern in turn.

    Whatever it does not find, such as a wrong method, is left to the routers that follow it.
    """

    def __init__(self, routers: Iterable[APIRouter]) -> None:
        routes = (route for router in routers for route in router.routes)
        direct = [route for route in routes if isinstance(route, DirectRoute)]
        self._routes = {route.path: route for route in direct if not route.param_convertors}
        self._patterns = [route for route in direct if route.param_convertors]

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        if scope.get("method") != "POST":
            return Match.NONE, {}
        if route := self._routes.get(scope["path"]):
            return Match.FULL, {"route": route, "endpoint": route.endpoint}
        for route in self._patterns:
            match, found = route.matches(scope)
            if match is Match.FULL:
                return match, found
        return Match.NONE, {}

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        await scope["route"].handle(scope, receive, send)
