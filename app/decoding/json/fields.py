"""A JSON object of fields, in the spellings of pandas, JavaScript and Go."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.core.arrays import Array
from app.core.budget import Budget
from app.core.columns import Coded
from app.core.errors import InvalidInput
from app.core.messages import quote
from app.core.resources import PARSED
from app.decoding.decoded import Decoded
from app.decoding.json.document import Keyed
from app.decoding.layout import COLUMN_KINDS, NAMED_KINDS, OPTION_KINDS, Layout
from app.decoding.mapping import decode_table
from app.decoding.query import Query
from app.decoding.table import Pick, RawColumn, Table

Path = tuple[str, ...]

_BYTES_FOR_AN_ITEM = 40
_BYTES_FOR_A_KEY = 300  # twice as text, in a dictionary and in a set
_PLAIN = {np.ndarray, int, float, bool}
_BASE64 = re.compile(r"(?:[\w+/]{4})*+(?:[\w+/]{2}==|[\w+/]{3}=)?", re.ASCII)
_BASE64_BITS = re.compile(r"(?=.)(?:A[AQ][AE][AB])*+(?:A[AQ]==|A[AQ][AE]=)?")
_WORD_OR_NUMBER = re.compile(r"[A-Z]?[a-z]*[0-9]*")
_MAY_LOOK_LIKE_BASE64 = ("ids", "keys", "feature", "times")  # as one row's text
_BYTES = "This looks like base64, as Go writes a []uint8. Send a list of integers, such as []int."


@dataclass(frozen=True)
class _ByKey(Decoded):
    keys: Array
    keyed: set[Path]

    def restate(self, fault: InvalidInput) -> InvalidInput:
        for depth, step in enumerate(fault.path):
            if isinstance(step, int) and fault.path[:depth] in self.keyed:
                before = fault.path[:depth]
                after = fault.path[depth + 1 :]
                keyed = InvalidInput(fault.detail, *before, self.keys[step], *after)
                return keyed.offering(*fault.options)
        return fault


class ObjectTable(Table):
    """A data frame as an object of columns."""

    def __init__(self, document: dict[str, Any], budget: Budget) -> None:
        self.budget = budget
        self.columns = {
            k: v
            for k, v in document.items()
            if isinstance(v, list | dict | np.ndarray | Coded | Keyed)
        }
        self.names = list(self.columns)
        self._leading: dict[Path, Any] = {}  # the column that set the order of the rows read

    def read(self, picks: list[Pick]) -> list[RawColumn]:
        names = [self.names[pick.position] for pick in picks]
        columns: dict[Path, Any] = {(name,): self.columns[name] for name in names}
        for path, column in columns.items():
            _refuse_base64(column, path)
        self._leading = dict([max(columns.items(), key=lambda each: _has_keys(each[1]))])
        _align(columns, self.budget)
        return [columns[name,] for name in names]

    def align(self, fields: dict[str, Any], layout: Layout) -> None:
        """Put named columns that came beside the table in the order of its rows, in place."""
        named = _named_columns(fields, layout)
        if not named:
            return
        columns = self._leading | named
        _align(columns, self.budget)
        for field, name in named:
            fields[field][name] = columns[field, name]


def decode_object(document: dict[str, Any], query: Query, budget: Budget) -> Decoded:
    spare = query.field_for_spare_columns()
    is_table = bool(query.mapping) or (spare is not None and spare not in document)
    if not (is_table or query.options) and set(map(type, document.values())) <= _PLAIN:
        return Decoded(document)
    if "data" in document and not document.keys().isdisjoint(("columns", "schema")):
        raise InvalidInput('Send a data frame as records: in pandas, to_json(orient="records").')
    if not is_table:
        return _respell(_merge(document, query.options), query.layout, budget)
    if spare in document:
        query.mapping[spare] = []
    no_columns = {k for k, kind in query.layout.items() if kind in OPTION_KINDS + NAMED_KINDS}
    table = ObjectTable({k: v for k, v in document.items() if k not in no_columns}, budget)
    lists = (k for k, kind in query.layout.items() if kind == "list")
    options = {k: _spelling(document[k]) for k in lists if document.get(k) is not None}
    decoded = decode_table(table, query, options | query.options, budget)
    others = {name: value for name, value in document.items() if name not in table.columns}
    table.align(others, query.layout)
    decoded.fields.update(_merge(others, decoded.fields))
    return decoded


def _merge(body: dict[str, Any], query: dict[str, Any]) -> dict[str, Any]:
    for name, value in query.items():
        if body.get(name) is not None and _spelling(body[name]) != _spelling(value):
            raise InvalidInput("The body and the query give different values. Keep one.", name)
    return body | query


def _spelling(option: Any) -> list[str]:
    plain = option.tolist() if isinstance(option, np.ndarray | Coded) else option
    items = plain if isinstance(plain, list) else [plain]
    return [str(each).lower() if isinstance(each, bool) else str(each) for each in items]


def _respell(fields: dict[str, Any], layout: Layout, budget: Budget) -> Decoded:
    columns: dict[Path, Any] = {}
    for field, value in fields.items():
        kind = layout.get(field)
        if kind in NAMED_KINDS:
            columns |= _named_columns({field: value}, layout)
        elif kind in COLUMN_KINDS and value is not None:
            columns[field,] = value
    for path, column in columns.items():
        if layout[path[0]] not in _MAY_LOOK_LIKE_BASE64:
            _refuse_base64(column, path)
    keyed = {path for path, column in columns.items() if _has_keys(column)}
    if not keyed:
        return Decoded(fields)
    keys = _align(columns, budget)
    for path in keyed:
        (fields if len(path) == 1 else fields[path[0]])[path[-1]] = columns[path]
    return _ByKey(fields, keys, keyed)


def _named_columns(fields: dict[str, Any], layout: Layout) -> dict[Path, Any]:
    return {
        (field, name): column
        for field, value in fields.items()
        if layout.get(field) in NAMED_KINDS and isinstance(value, dict)
        for name, column in value.items()
    }


def _align(columns: dict[Path, Any], budget: Budget) -> Array:
    """Turn columns keyed by row into plain ones, in place, in the order of the first one's keys."""
    keyed = {path: _as_keyed(each, budget) for path, each in columns.items() if _has_keys(each)}
    if not keyed:
        return np.empty(0, "T")
    first = next(iter(keyed))
    keys = keyed[first].keys
    if len(keyed) < len(columns) and (keys != np.arange(len(keys)).astype("T")).any():
        detail = "Rows with keys cannot be matched to a plain list. Send every column as a list."
        raise InvalidInput(detail, *first)
    for path, column in keyed.items():
        columns[path] = column.values
        if not np.array_equal(column.keys, keys):
            rows = _as_row(column, budget)
            if odd := rows.keys() ^ keys.tolist():
                detail = f"Only one of this column and {first[-1]} has the row {quote(min(odd))}."
                raise InvalidInput(f"{detail} Send the same rows in both.", *path)
            columns[path] = [rows[key] for key in keys]
    return keys


def _has_keys(column: Any) -> bool:
    return isinstance(column, dict | Keyed)


def _as_keyed(column: dict[str, Any] | Keyed, budget: Budget) -> Keyed:
    if isinstance(column, Keyed):
        return column
    return Keyed(np.array(list(column), "T"), [_as_row(row, budget) for row in column.values()])


def _as_row(row: Any, budget: Budget) -> Any:
    """The parser takes each list in an object for a column, and a long object too."""
    if isinstance(row, Keyed):
        budget.reserve(PARSED, _BYTES_FOR_A_KEY * len(row.keys))
        return dict(zip(row.keys, _as_row(row.values, budget), strict=True))
    if not isinstance(row, np.ndarray | Coded):
        return row
    budget.reserve(PARSED, _BYTES_FOR_AN_ITEM * (len(row) if isinstance(row, Coded) else row.size))
    return row.tolist()


def _refuse_base64(column: Any, path: Path) -> None:
    """Otherwise it would pass for R's column of one row, or a matrix for a column of text."""
    column = column.values if isinstance(column, Coded) else column
    if isinstance(column, str):
        if _BASE64.fullmatch(column) and not _WORD_OR_NUMBER.fullmatch(column):
            raise InvalidInput(f"{_BYTES} If it is one row's value, put it in a list.", *path)
    elif isinstance(column, list) and all(map(_is_bits, column)) and set(column) - {"AAAA"}:
        raise InvalidInput(_BYTES, *path, 0)


def _is_bits(row: Any) -> bool:
    return isinstance(row, str) and _BASE64_BITS.fullmatch(row) is not None
