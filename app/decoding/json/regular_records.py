"""Regular records, read by pyarrow: flat, with the keys and the types that the first ones have."""

from collections.abc import Iterable
from types import NoneType
from typing import Any

import pyarrow as pa
from pyarrow import json as arrow_json

from app.core.budget import Budget
from app.core.resources import PARSED, SCRATCH, VALUES
from app.decoding.arrow.to_numpy import convert
from app.decoding.buffers import count_lines, use_threads
from app.decoding.table import Pick, RawColumn, Table

_MOST_COLUMNS = 24  # all are read, and take memory even in the records that lack them
_TYPES = {
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
    frozenset({str}): pa.string(),
    frozenset({bool}): pa.bool_(),
}


class RegularRecords(Table):
    def __init__(self, table: pa.Table, budget: Budget) -> None:
        self._table = table
        self._budget = budget
        self.names = table.column_names

    def read(self, picks: list[Pick]) -> list[RawColumn]:
        self._budget.spend(VALUES, self._table.num_rows * len(picks))
        return [convert(self._table.column(at), kind, self._budget) for at, kind in picks]


def read_regular(pieces: Iterable[bytes], sample: list[Any], budget: Budget) -> Table | None:
    """From runs of lines. None for anything else, which the general reader takes or explains."""
    schema = _schema(sample)
    if schema is None:
        return None
    tables = []
    n_rows = 0
    for lines in pieces:
        n_lines = count_lines(lines)
        n_rows += n_lines
        if n_rows * len(schema) > budget.limits.max_cells:
            return None
        budget.reserve(SCRATCH, 5 * len(lines) + 16 * n_lines * len(schema))
        table = _parsed(lines, schema, budget)
        if table is None or table.num_rows != n_lines:
            return None
        budget.reserve(PARSED, table.get_total_buffer_size())
        tables.append(table)
    return RegularRecords(pa.concat_tables(tables), budget)


def _schema(sample: list[Any]) -> pa.Schema | None:
    names = dict.fromkeys(name for record in sample for name in record)
    if not 0 < len(names) <= _MOST_COLUMNS:
        return None
    kinds = {
        name: frozenset(type(each.get(name)) for each in sample) - {NoneType} for name in names
    }
    if not all(each in _TYPES for each in kinds.values()):
        return None
    return pa.schema({name: _TYPES[each] for name, each in kinds.items()})


def _parsed(lines: bytes, schema: pa.Schema, budget: Budget) -> pa.Table | None:
    parsing = arrow_json.ParseOptions(schema, unexpected_field_behavior="error")
    options = arrow_json.ReadOptions(use_threads=use_threads(lines, budget), block_size=1 << 18)
    try:
        return arrow_json.read_json(pa.BufferReader(lines), options, parsing)
    except pa.ArrowException:
        return None
