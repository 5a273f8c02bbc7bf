"""What a table holds, so that a client can propose which column is which field."""

import math
from collections.abc import Sequence
from typing import Any, Literal, NotRequired, cast

import numpy as np
from typing_extensions import TypedDict

from app.core.arrays import Array
from app.core.budget import Budget
from app.core.columns import Coded
from app.core.errors import InvalidInput
from app.core.resources import NUMBERS, RECORDS, SCRATCH
from app.core.results import number
from app.decoding.table import Pick, RawColumn, Table
from app.prepare.values import NULL_WORDS, Value, read_number, read_value

ColumnKind = Literal["number", "integer", "text", "boolean", "list"]

_MOST_EXAMPLES = 20
_LONGEST_EXAMPLE = 200
_SAMPLED_ROWS = 200
_MOST_PLACES = 10  # a CSV file is read again from its top to find each line


class ValueSummary(TypedDict):
    """Missing values are left out. Only numbers have `min` and `max`, and lists only a kind."""

    kind: ColumnKind
    n_distinct: int
    examples: list[bool | int | float | str]
    min: float | None
    max: float | None


class StrayWords(TypedDict):
    """The words in a column that is mostly numbers or booleans. `rest` describes those.

    `place` is the line or row of the first word, and null after ten such columns.
    """

    n_rows: int
    first: str
    place: str | None
    rest: ValueSummary


class ColumnSummary(ValueSummary):
    name: str
    stray_words: NotRequired[StrayWords]


class TableSummary(TypedDict):
    n_rows: int
    columns: list[ColumnSummary]


def summarise(table: Table, budget: Budget) -> TableSummary:
    picks = [Pick(position, "any") for position in range(len(table.names))]
    columns = table.read(picks) if picks else []
    if len(set(map(len, columns))) != 1:
        raise InvalidInput("Send a table: one or more columns, with a value for each row in all.")
    summaries: list[ColumnSummary] = []
    n_placed = 0
    for name, column in zip(table.names, columns, strict=True):
        summary = cast(ColumnSummary, {"name": name, **_of_column(column, budget)})
        if summary["kind"] == "text" and (found := _stray_words(column, budget)):
            strays, row = found
            strays["place"] = table.place(row) if n_placed < _MOST_PLACES else None
            summary["stray_words"] = strays
            n_placed += 1
        summaries.append(summary)
    return {"n_rows": len(columns[0]), "columns": summaries}


def _of_column(column: RawColumn, budget: Budget) -> ValueSummary:
    assert isinstance(column, Coded | np.ndarray | list)
    items = column.values if isinstance(column, Coded) else column
    budget.reserve(SCRATCH, len(items) * (28 if isinstance(column, np.ndarray) else 160))
    budget.spend(RECORDS, 2)
    budget.spend(NUMBERS, min(len(items), _MOST_EXAMPLES))
    if isinstance(column, np.ndarray):
        return _summary(*_of_array(column))
    try:
        values = column.values if isinstance(column, Coded) else list(dict.fromkeys(column))
    except TypeError:
        return _summary("list", [])
    return _summary(*_of_items(values, budget))


def _stray_words(column: RawColumn, budget: Budget) -> tuple[StrayWords, int] | None:
    """With the row of the first. None unless most of the filled cells are no words."""
    if isinstance(column, np.ndarray):
        return None
    assert isinstance(column, Coded | list)
    coded = column if isinstance(column, Coded) else Coded.of(column)
    if _is_plainly_text(coded):
        return None
    budget.reserve(SCRATCH, 2 * len(coded) + 160 * len(coded.values))
    read = list(map(_as_number, budget.paced(coded.values)))
    is_word = np.array([isinstance(value, str) for value in read], bool)[coded.codes]
    is_filled = np.array([value is not None for value in read], bool)[coded.codes]
    n_words = int(is_word.sum())
    if not 0 < 2 * n_words < is_filled.sum():
        return None
    row = int(is_word.argmax())
    first = coded.values[coded.codes[row]]
    rest = _of_column([value for value in read if not isinstance(value, str)], budget)
    return {"n_rows": n_words, "first": first[:_LONGEST_EXAMPLE], "place": None, "rest": rest}, row


def _is_plainly_text(column: Coded) -> bool:
    """A sample of the rows spares reading each of a million names."""
    sample = column.codes[:: len(column) // _SAMPLED_ROWS + 1].tolist()
    return all(isinstance(_as_number(column.values[code]), str) for code in sample)


def _as_number(cell: Any) -> Value:
    """As a column of numbers reads it, in which "007" is 7."""
    value = _read(cell)
    found = read_number(value) if isinstance(value, str) else None
    return value if found is None else read_value(found)


def _read(cell: Any) -> Value:
    """A word such as NULL does not make text of a column of numbers."""
    return None if isinstance(cell, str) and cell.strip() in NULL_WORDS else read_value(cell)


def _summary(kind: ColumnKind, values: Any) -> ValueSummary:
    is_numeric = kind in ("number", "integer") and len(values)
    examples = np.asarray(values[:_MOST_EXAMPLES], object).tolist()
    return {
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


def _of_items(values: Sequence[Any], budget: Budget) -> tuple[ColumnKind, Any]:
    found = []
    for value in budget.paced(values):
        if isinstance(read := _read(value), str):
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
