"""The reader of each format, and the way from a payload to a request's fields."""

import re
from typing import Any

from app.core.budget import Budget
from app.core.errors import InvalidInput
from app.decoding.buffers import Buffer
from app.decoding.decoded import Decoded
from app.decoding.json.document import read_json
from app.decoding.json.fields import ObjectTable, decode_object
from app.decoding.json.records import Lines, Records
from app.decoding.layout import Layout
from app.decoding.mapping import decode_table
from app.decoding.namesakes import drop_namesakes
from app.decoding.packed_cells import unpack_cells
from app.decoding.payload import Format, Payload
from app.decoding.query import Query
from app.decoding.table import Table

_ARRAY = re.compile(rb"\s*+\[")


def decode(payload: Payload, layout: Layout, budget: Budget) -> Decoded:
    query = Query.parse(payload.query, layout)
    format_, body = payload.unpack(budget)
    source = _open(format_, body, query, budget)
    if layout.get("table") == "table":
        return Decoded(
            {"table": source if isinstance(source, Table) else ObjectTable(source, budget)}
        )
    decoded: Decoded
    if isinstance(source, Table):
        decoded = decode_table(source, query, query.options, budget)
    else:
        decoded = decode_object(source, query, budget)
    with decoded.explaining():
        unpack_cells(decoded.fields, layout, budget)
    drop_namesakes(decoded.fields, decoded.doubtful, budget)
    return decoded


def _open(format_: Format, body: Buffer, query: Query, budget: Budget) -> Table | dict[str, Any]:
    """pyarrow is imported by the first request that needs it, to keep start-up short."""
    match format_:
        case "csv":
            from app.decoding.csv.reader import Csv

            return Csv(body, query, budget)
        case "arrow":
            from app.decoding.arrow.ipc import Arrow

            return Arrow(body, budget)
        case "parquet":
            from app.decoding.arrow.parquet import Parquet

            return Parquet(body, budget)
        case "ndjson":
            return Lines(body, _wanted(query), budget)
        case "json" if _ARRAY.match(body):
            return Records(body, _wanted(query), budget)
    document = read_json(body, budget)
    if not isinstance(document, dict):
        raise InvalidInput("Send a JSON object of columns, or a table.")
    return document


def _wanted(query: Query) -> set[str]:
    """The keys of records to keep. An empty set stands for all."""
    return set() if query.field_for_spare_columns() else query.names()
