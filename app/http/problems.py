"""Refusals as problem+json."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from pydantic_core import to_json
from starlette.exceptions import HTTPException

from app.core import errors
from app.core.errors import InvalidFields, Refusal
from app.core.messages import clip, nearest_path
from app.schemas.faults import as_fault
from app.schemas.problem import Fault, Problem

MEDIA_TYPE = "application/problem+json"

_STATUSES: dict[type[Refusal], int] = {
    errors.Unreadable: 400,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.LimitExceeded: 413,
    errors.UnknownFormat: 415,
    errors.Unavailable: 503,
}
_TITLES = {413: "Content Too Large", 422: "Unprocessable Content"}  # as Python 3.13 has them
_MOST_BYTES = 4000
_LONGEST_DETAIL = 900


def problem(
    status: int,
    detail: str,
    faults: list[Fault] | None = None,
    headers: Mapping[str, str] | None = None,
    options: Sequence[str] = (),
) -> Response:
    content: Problem = {
        "type": "about:blank",
        "title": _TITLES.get(status) or HTTPStatus(status).phrase,
        "status": status,
        "detail": clip(detail, _LONGEST_DETAIL),
        "errors": faults or [],
    }
    if options:
        content["options"] = list(options)
    while len(body := to_json(content)) > _MOST_BYTES and content["errors"]:
        content["errors"].pop()
    if status == 503:
        headers = {"Retry-After": "1", **(headers or {})}
    return Response(body, status, headers, MEDIA_TYPE)


async def _refused(_request: Request, refusal: Refusal) -> Response:
    status = next((s for kind, s in _STATUSES.items() if isinstance(refusal, kind)), 422)
    faults: list[Fault] = [
        {"pointer": fault.pointer, "detail": clip(fault.detail, _LONGEST_DETAIL)}
        for fault in refusal.faults
        if fault.path
    ]
    return problem(status, refusal.message, faults, options=refusal.options)


async def _invalid_parameters(request: Request, error: RequestValidationError) -> Response:
    # FastAPI's first step says which part of the request holds the parameter.
    inner: list[Any] = [each | {"loc": each["loc"][1:]} for each in error.errors()]
    faults = list(map(as_fault, inner))
    return await _refused(request, InvalidFields(faults))


async def _http_error(request: Request, error: HTTPException) -> Response:
    if error.status_code == 404 and error.detail == "Not Found":
        hint = nearest_path(request.scope["path"].rstrip("/"), request.app.route_paths)
        return problem(404, f"There is no such route. {hint}".rstrip())
    if error.status_code == 405:
        allowed = ", ".join(_allowed_methods(request))
        return problem(405, f"This route takes {allowed}.", headers={"Allow": allowed})
    return problem(error.status_code, error.detail, headers=error.headers)


def _allowed_methods(request: Request) -> list[str]:
    """The router names only those of the first route that has the path."""
    template = request.scope["route"].path
    routes = iter_route_contexts(request.app.routes)
    return sorted(
        {method for each in routes if each.path == template for method in each.methods or ()}
    )


PROBLEM_HANDLERS: dict[Any, Any] = {
    Refusal: _refused,
    RequestValidationError: _invalid_parameters,
    HTTPException: _http_error,
}
