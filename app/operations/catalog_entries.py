"""Each metric described for clients: for menus, and for checks on their side."""

from typing import Annotated

from pydantic import WithJsonSchema
from typing_extensions import TypedDict

from app.core import results
from app.core.catalog import Direction, Metric
from app.operations.families import FAMILIES
from app.operations.operation import OPERATIONS
from app.prepare.weights import WEIGHT

_NAMES = [name for name, family in FAMILIES.items() if family.metrics]

FamilyName = Annotated[str, WithJsonSchema({"type": "string", "enum": _NAMES})]


class CatalogEntry(TypedDict):
    """An end of `range` is null where there is none. Tables and curves have no `direction`."""

    name: str
    family: FamilyName
    inputs: list[str]
    options: list[str]
    range: list[float | None]
    direction: Direction | None
    scalar: bool
    default: bool
    meaning: str


def describe(metric: Metric) -> CatalogEntry:
    request = OPERATIONS[f"{metric.family}/{metric.name}"].request
    inputs = sorted(request.column_fields(), key=lambda name: name == WEIGHT)
    others = [name for name in request.layout() if name not in (*inputs, *metric.options)]
    return {
        "name": metric.name,
        "family": metric.family,
        "inputs": inputs,
        "options": [*metric.options, *others],
        "range": [results.number(metric.scale.low), results.number(metric.scale.high)],
        "direction": metric.scale.direction,
        "scalar": metric.is_scalar,
        "default": metric.default,
        "meaning": metric.meaning,
    }
