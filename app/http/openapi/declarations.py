"""What routes tell the OpenAPI document that FastAPI cannot see for itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from app.http.problems import MEDIA_TYPE
from app.schemas.body import Body

F = TypeVar("F", bound=Callable[..., Any])

BODY_REFUSALS = {
    400: "The body cannot be read.",
    408: "The upload stalled.",
    413: "The request is past a limit.",
    415: "The format is unknown.",
    422: "The request breaks a rule.",
    503: "The service is busy. Try again after Retry-After.",
}
_MONITOR_REFUSALS = {
    401: "The token is missing or wrong.",
    403: "The token only reads, or none is set and the caller is not local.",
    404: "There is no such monitor.",
    409: "The request is at odds with what is stored.",
    413: BODY_REFUSALS[413],
    422: BODY_REFUSALS[422],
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
    """The schemas that a body may follow, and the answer's if FastAPI does not know it."""

    requests: Sequence[type[Body]]
    response: type | None = None
    has_text: bool = False


def reads_body(exchange: Callable[[], Exchange]) -> Callable[[F], F]:
    """Declare an endpoint that reads its own body. `exchange` is called for the document only."""

    def declare(endpoint: F) -> F:
        vars(endpoint)["exchange"] = exchange
        return endpoint

    return declare


def exchange_of(endpoint: object) -> Exchange | None:
    declared: Callable[[], Exchange] | None = getattr(endpoint, "exchange", None)
    return declared() if declared else None
