"""What a table holds, so that a client can propose which column is which field."""

import math
from typing import Any, Literal

import numpy as np
from typing_extensions import TypedDict

from app.core.arrays import Array
from app.core.budget import Budget
from app.core.columns import Coded
from app.core.errors import InvalidInput
from app.core.resources import NUMBERS, RECORDS, SCRATCH
from app.core.results import number
from app.decoding.table import Pick, RawColumn, Table
from app.prepare.values import read_value

ColumnKind = Literal["number", "integer", "text", "boolean", "list"]

_MOST_EXAMPLES = 20
_LONGEST_EXAMPLE = 200


class ColumnSummary(TypedDict):
    """Missing values are left out. Only numbers have `min` and `max`, and lists only a kind."""

    name: str
    kind: ColumnKind
    n_distinct: int
    examples: list[bool | int | float | str]
    min: float | None
    max: float | None


class TableSummary(TypedDict):
    n_rows: int
    columns: list[ColumnSummary]


def summarise(table: Table, budget: Budget) -> TableSummary:
    picks = [Pick(position, "any") for position in range(len(table.names))]
    columns = table.read(picks) if picks else []
    if len(set(map(len, columns))) != 1:
        raise InvalidInput("Send a table: one or more columns, with a value for each row in all.")
    summaries = [_summary(*each, budget) for each in zip(table.names, columns, strict=True)]
    return {"n_rows": len(columns[0]), "columns": summaries}


def _summary(name: str, column: RawColumn, budget: Budget) -> ColumnSummary:
    assert isinstance(column, Coded | np.ndarray | list)
    items = column.values if isinstance(column, Coded) else column
    budget.reserve(SCRATCH, len(items) * (28 if isinstance(column, np.ndarray) else 160))
    budget.spend(RECORDS, 2)
    budget.spend(NUMBERS, min(len(items), _MOST_EXAMPLES))
    kind, values = (
        _of_array(column) if isinstance(column, np.ndarray) else _of_items(column, budget)
    )
    is_numeric = kind in ("number", "integer") and len(values)
    examples = np.asarray(values[:_MOST_EXAMPLES], object).tolist()
    return {
        "name": name,
        "kind": kind,
        "n_distinct": len(values),
        "examples": [
            _example(each, kind) for each in examples if each not in (math.inf, -math.inf)
        ],
        "min": _bound(values[0]) if is_numeric else None,
        "max": _bound(values[-1]) if is_numeric else None,
    }


def _of_array(column: Array) -> tuple[ColumnKind, Any]:
    """The kind, and the distinct values in order."""
    if column.ndim > 1:
        return "list", []
    values = np.unique(column[~np.isnan(column)])
    if not len(values):
        return "text", []
    if values.dtype.kind == "f" and not ((values == values.round()) & np.isfinite(values)).all():
        return "number", values
    return "boolean" if values.dtype == bool else "integer", values


def _of_items(column: Coded | list[Any], budget: Budget) -> tuple[ColumnKind, Any]:
    try:
        values = column.values if isinstance(column, Coded) else dict.fromkeys(column)
    except TypeError:
        return "list", []
    found = []
    for value in budget.paced(values):
        if isinstance(read := read_value(value), str):
            return "text", sorted({str(each) for each in values if each is not None} - {""})
        if read is not None:
            found.append(read)
    kinds = set(map(type, found))
    if kinds <= {bool}:
        return "boolean" if kinds else "text", sorted(set(found))
    return "number" if float in kinds else "integer", sorted(set(found))


def _example(value: Any, kind: ColumnKind) -> Any:
    if kind == "text":
        return value[:_LONGEST_EXAMPLE]
    return int(value) if kind == "integer" else value


def _bound(value: Any) -> float | None:
    try:
        return number(value)
    except OverflowError:
        return None
