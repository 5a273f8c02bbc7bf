"""Refusals as problem+json."""

from collections.abc import Mapping
from difflib import get_close_matches
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from pydantic_core import to_json
from starlette.exceptions import HTTPException

from app.core import errors
from app.core.errors import InvalidFields, Refusal, nearest_name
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


def problem(
    status: int,
    detail: str,
    faults: list[Fault] | None = None,
    headers: Mapping[str, str] | None = None,
) -> Response:
    content: Problem = {
        "type": "about:blank",
        "title": _TITLES.get(status) or HTTPStatus(status).phrase,
        "status": status,
        "detail": _clip(detail, 900),
        "errors": faults or [],
    }
    while len(body := to_json(content)) > _MOST_BYTES and content["errors"]:
        content["errors"].pop()
    if status == 503:
        headers = {"Retry-After": "1", **(headers or {})}
    return Response(body, status, headers, MEDIA_TYPE)


async def _refused(_request: Request, refusal: Refusal) -> Response:
    status = next((s for kind, s in _STATUSES.items() if isinstance(refusal, kind)), 422)
    causes = refusal.faults if isinstance(refusal, InvalidFields) else [refusal]
    faults = [_fault(cause) for cause in causes if cause.path]
    detail = f"{_pointer(refusal)}: {refusal.detail}" if refusal.path else refusal.detail
    return problem(status, detail, faults)


async def _invalid_parameters(request: Request, error: RequestValidationError) -> Response:
    # FastAPI's first step says which part of the request holds the parameter.
    inner: list[Any] = [each | {"loc": each["loc"][1:]} for each in error.errors()]
    faults = list(map(as_fault, inner))
    return await _refused(request, InvalidFields(faults))


async def _http_error(request: Request, error: HTTPException) -> Response:
    if error.status_code == 404 and error.detail == "Not Found":
        return problem(404, f"There is no such route. {_nearest_route(request)}".rstrip())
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


def _nearest_route(request: Request) -> str:
    """Paths all begin alike, so the last step decides. A metric may be of another family."""
    asked = request.scope["path"].rstrip("/")
    paths = request.app.route_paths
    last_step = nearest_name(asked.rpartition("/")[2], {path.rpartition("/")[2] for path in paths})
    alike = [path for path in paths if path.endswith(f"/{last_step}")]
    closest = get_close_matches(asked[:200], alike, n=1, cutoff=0)
    return f"The nearest one is {closest[0]}." if closest else ""


def _fault(cause: Refusal) -> Fault:
    return {"pointer": _pointer(cause), "detail": _clip(cause.detail, 900)}


def _pointer(cause: Refusal) -> str:
    steps = (_clip(str(step), 60).replace("~", "~0").replace("/", "~1") for step in cause.path)
    return "".join(f"/{step}" for step in steps)


def _clip(text: str, most_bytes: int) -> str:
    encoded = text.encode(errors="replace")
    return encoded[:most_bytes].decode(errors="ignore") + ("…" if len(encoded) > most_bytes else "")


PROBLEM_HANDLERS: dict[Any, Any] = {
    Refusal: _refused,
    RequestValidationError: _invalid_parameters,
    HTTPException: _http_error,
}
