"""Short cuts through FastAPI for the metric routes, where a small request feels each step."""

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
        self._routes = {route.path: route for route in routes if isinstance(route, DirectRoute)}

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        route = self._routes.get(scope["path"])
        if route is None or scope.get("method") != "POST":
            return Match.NONE, {}
        return Match.FULL, {"route": route, "endpoint": route.endpoint}

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        await scope["route"].handle(scope, receive, send)
