"""The shape of every error: RFC 9457 problem details."""

from typing import NotRequired

from typing_extensions import TypedDict


class Fault(TypedDict):
    """`pointer` is a JSON Pointer into the request, such as /y_pred/3."""

    pointer: str
    detail: str


class Problem(TypedDict):
    """`options` are those that `detail` gives as a way to read the data as it is."""

    type: str
    title: str
    status: int
    detail: str
    errors: list[Fault]
    options: NotRequired[list[str]]
