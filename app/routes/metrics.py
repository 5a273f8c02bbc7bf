"""A family's router: `evaluate`, `compare`, and a route for each of its metrics."""

from collections.abc import Awaitable, Callable
from functools import partial

from fastapi import APIRouter, Request, Response

from app.core.budget import Budget
from app.http.intake import compute
from app.http.openapi.declarations import Exchange, reads_body
from app.http.routing import DirectRoute
from app.http.writing import json_response, prefers_text, text_response
from app.operations.families import Family
from app.operations.operation import OPERATIONS, Operation
from app.schemas.data import Data

Endpoint = Callable[[Request], Awaitable[Response]]


def family_router(family: Family) -> APIRouter:
    router = APIRouter(prefix=f"/v1/{family.name}", tags=[family.name], route_class=DirectRoute)
    for operation in OPERATIONS.values():
        if operation.family is family:
            router.add_api_route(
                f"/{operation.action}",
                _endpoint(operation),
                methods=["POST"],
                operation_id=operation.id,
                summary=operation.action,
                description=operation.description,
            )
    return router


def _endpoint(operation: Operation) -> Endpoint:
    @reads_body(lambda: Exchange([operation.request], operation.response, operation.has_text))
    async def endpoint(request: Request) -> Response:
        as_text = operation.has_text and prefers_text(request)
        respond = partial(_respond, operation, as_text)
        return await compute(request, operation.request, respond, operation.is_slow)

    return endpoint


def _respond(operation: Operation, as_text: bool, body: Data, budget: Budget) -> Response:
    answer = operation.run(body, budget)
    if as_text:
        return text_response(operation.as_text(answer, body))
    return json_response(answer, budget)
