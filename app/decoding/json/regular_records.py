"""Regular records, read by pyarrow: flat, with the keys and the types that the first ones have."""

from contextlib import suppress
from types import NoneType
from typing import Any

import pyarrow as pa
from pyarrow import json as arrow_json

from app.core.budget import Budget
from app.core.resources import VALUES
from app.decoding.arrow.to_numpy import convert
from app.decoding.buffers import Buffer, use_threads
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
    def __init__(self, table: pa.Table) -> None:
        self._table = table
        self.names = table.column_names

    def read(self, picks: list[Pick]) -> list[RawColumn]:
        return [convert(self._table.column(position), kind) for position, kind in picks]


def read_regular(lines: Buffer, n_rows: int, sample: list[Any], budget: Budget) -> Table | None:
    """None for anything else, which the general reader then takes or explains."""
    names = dict.fromkeys(name for record in sample for name in record)
    if not 0 < len(names) <= _MOST_COLUMNS:
        return None
    kinds = {
        name: frozenset(type(each.get(name)) for each in sample) - {NoneType} for name in names
    }
    if (
        all(each in _TYPES for each in kinds.values())
        and n_rows * len(names) <= budget.limits.max_cells
    ):
        budget.spend(VALUES, n_rows * len(names))
        schema = pa.schema({name: _TYPES[each] for name, each in kinds.items()})
        parsing = arrow_json.ParseOptions(schema, unexpected_field_behavior="error")
        options = arrow_json.ReadOptions(use_threads=use_threads(lines, budget), block_size=1 << 18)
        with suppress(pa.ArrowException):
            table = arrow_json.read_json(pa.BufferReader(lines), options, parsing)
            return RegularRecords(table) if table.num_rows == n_rows else None
    return None
