"""What routes tell the OpenAPI document that FastAPI cannot see for itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from app.http.problems import MEDIA_TYPE
from app.schemas.body import Body

F = TypeVar("F", bound=Callable[..., Any])
Part = Literal["body", "query"]

BODY_REFUSALS = {
    400: "The body cannot be read.",
    408: "The upload stalled.",
    413: "The request is past a limit.",
    415: "The format is unknown.",
    422: "The request breaks a rule.",
    431: "The address and headers are too long.",
    503: "The service is busy. Try again after Retry-After.",
}
_MONITOR_REFUSALS = {
    401: "The token is missing or wrong.",
    403: "The token only reads, or none is set and the caller is not local.",
    404: "There is no such monitor.",
    409: "The request is at odds with what is stored.",
    413: BODY_REFUSALS[413],
    422: BODY_REFUSALS[422],
    431: BODY_REFUSALS[431],
    503: "The service is busy, or the store is out of reach. Try again after Retry-After.",
}


def reference(name: str) -> dict[str, str]:
    return {"$ref": f"#/components/schemas/{name}"}


def problem_response(description: str) -> dict[str, Any]:
    return {"description": description, "content": {MEDIA_TYPE: {"schema": reference("Problem")}}}


MONITOR_PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: problem_response(description) for status, description in _MONITOR_REFUSALS.items()
}


@dataclass(frozen=True)
class Exchange:
    """The schemas that a request may follow, and the answer's if FastAPI does not know it."""

    requests: Sequence[type[Body]]
    response: type | None = None
    has_text: bool = False


def reads_body(exchange: Callable[[], Exchange]) -> Callable[[F], F]:
    """Declare an endpoint that reads its own body. `exchange` is called for the document only."""
    return _reads("body", exchange)


def reads_query(exchange: Callable[[], Exchange]) -> Callable[[F], F]:
    """Declare an endpoint that reads a monitor's filters and options from its own query."""
    return _reads("query", exchange)


def exchange_of(endpoint: object, part: Part) -> Exchange | None:
    declared: Callable[[], Exchange] | None = getattr(endpoint, f"reads_{part}", None)
    return declared() if declared else None


def _reads(part: Part, exchange: Callable[[], Exchange]) -> Callable[[F], F]:
    def declare(endpoint: F) -> F:
        vars(endpoint)[f"reads_{part}"] = exchange
        return endpoint

    return declare
