"""The application, put together."""

import asyncio
from functools import partial

from fastapi.routing import iter_route_contexts

from app.capacity.admission import Admission
from app.http.middleware import CrossOrigin, Recorded
from app.http.openapi.application import DocumentedApp
from app.http.problems import PROBLEM_HANDLERS
from app.http.routing import RouteIndex
from app.http.store_calls import MOST_SNAPSHOTS, store_group
from app.http.traffic import Traffic
from app.http.write_groups import WriteGroups
from app.http.write_turns import WriteTurns
from app.process import configure_libraries
from app.routes import create_routers
from app.settings import Settings


def create_app(settings: Settings | None = None) -> DocumentedApp:
    if settings is None:  # some other server runs the application, on an address that may be public
        settings = Settings(host="0.0.0.0", workers=1)
        configure_libraries()
    app = DocumentedApp(
        exception_handlers=PROBLEM_HANDLERS,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    routers = create_routers()
    app.routes.append(RouteIndex(routers))
    for router in routers:
        app.include_router(router)
    routes = iter_route_contexts(app.routes)
    templates = {route.endpoint: route.path for route in routes if route.path}

    app.state.settings = settings
    app.state.admission = Admission(settings)
    app.state.write_turns = WriteTurns(settings)
    app.state.write_groups = WriteGroups(partial(store_group, app), settings.queue_timeout)
    app.state.snapshot_places = asyncio.Semaphore(MOST_SNAPSHOTS)
    app.state.traffic = Traffic(templates.values(), settings.workers)
    if settings.cors_origins:
        app.add_middleware(CrossOrigin, settings.cors_origins)
    app.add_middleware(Recorded, templates, app.state.traffic, log=settings.access_log)
    return app
