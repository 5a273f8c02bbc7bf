"""From a payload to a validated request."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from app.core.budget import Budget
from app.core.resources import PARSED, SCRATCH, UNPACKED_BYTES, VALUES
from app.decoding.costs import reserve_conversions
from app.decoding.decoded import Decoded
from app.decoding.formats import decode
from app.decoding.layout import Layout
from app.decoding.payload import Payload

B = TypeVar("B")
B_co = TypeVar("B_co", covariant=True)
T = TypeVar("T")


class Schema(Protocol[B_co]):
    """Such as a subclass of `Body`."""

    def layout(self) -> Layout: ...
    def parse(self, fields: dict[str, Any]) -> B_co: ...


@dataclass(frozen=True)
class Validated(Generic[B]):
    body: B
    decoded: Decoded

    def run(self, work: Callable[[B, Budget], T], budget: Budget) -> T:
        """A refusal from the work is restated too, with the line and the column of a table."""
        with self.decoded.explaining():
            return work(self.body, budget)


def validate(payload: Payload, schema: Schema[B], budget: Budget) -> Validated[B]:
    decoded = decode(payload, schema.layout(), budget)
    reserve_conversions(decoded.fields, schema.layout(), budget)
    with decoded.explaining():
        body = schema.parse(decoded.fields)
    decoded.fields.clear()  # the body has the columns now, and what they were made from can go
    budget.release(PARSED, UNPACKED_BYTES, SCRATCH, VALUES)
    return Validated(body, decoded)
