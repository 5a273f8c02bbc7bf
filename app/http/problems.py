"""Refusals as problem+json."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic_core import to_json
from starlette.exceptions import HTTPException

from app.core import errors
from app.core.errors import InvalidFields, InvalidInput, Refusal, nearest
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
    faults = [InvalidInput(f"{each['msg']}.", *each["loc"][1:]) for each in error.errors()]
    return await _refused(request, InvalidFields(faults))


async def _http_error(request: Request, error: HTTPException) -> Response:
    detail = error.detail
    if error.status_code == 404 and detail == "Not Found":
        detail = f"There is no such route. {_nearest_route(request)}"
    elif error.status_code == 405 and error.headers:
        detail = f"This route takes {error.headers['Allow']}."
    return problem(error.status_code, detail, headers=error.headers)


def _nearest_route(request: Request) -> str:
    """A metric asked of the wrong family is nearer than any other metric of that family."""
    paths = request.app.route_paths
    asked = request.scope["path"].rstrip("/")
    same_name = [path for path in paths if path.endswith("/" + asked.rpartition("/")[2])]
    return nearest(asked, same_name or paths)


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
