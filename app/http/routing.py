"""Short cuts through FastAPI for the busiest routes, where a small request feels each step."""

from collections.abc import Callable, Iterable
from typing import Any

from fastapi import APIRouter
from fastapi.routing import APIRoute
from starlette.routing import BaseRoute, Match
from starlette.types import Receive, Scope, Send


class DirectRoute(APIRoute):
    """Its endpoint takes only the request, so FastAPI need not resolve parameters on each call."""

    def get_route_handler(self) -> Callable[..., Any]:
        return self.endpoint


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
