"""A server that scores nothing. It shows what a request costs before any formula runs.

`/parse` receives a body and parses it strictly. `/check` adds the least that the service
promises, each in a line or two: a query, Arrow's size before it is unpacked, a schema, finite
numbers, a JSON answer and a line in the log.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import parse_qs

import numpy as np
import orjson
import pyarrow as pa
import simdjson
from fastapi import FastAPI, Request, Response
from isal import igzip
from pyarrow import csv, parquet
from pydantic import BaseModel, ConfigDict, field_validator
from starlette.datastructures import Headers

from app.capacity.allocator import Allocator
from app.decoding.arrow import sizes

app = FastAPI()
Allocator(spare=sys.maxsize).tune()

_BUFFER = memoryview(bytearray(1 << 28))  # one for all bodies, so that none pays for new pages
_PARSER = simdjson.Parser()


class _Columns(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    options: dict[str, list[str]]
    arrays: list[np.ndarray]

    @field_validator("arrays")
    @classmethod
    def _are_finite(cls, arrays: list[np.ndarray]) -> list[np.ndarray]:
        if not all(np.isfinite(each).all() for each in arrays if each.dtype.kind == "f"):
            raise ValueError("A value is missing or infinite.")
        return arrays


@app.get("/health/live")
async def live() -> None:
    return None


@app.post("/parse")
async def parse(request: Request) -> Response:
    _arrays(await _receive(request), request.headers)
    return Response()


@app.post("/check")
async def check(request: Request) -> Response:
    options = parse_qs(request.scope["query_string"].decode())
    body = await _receive(request)
    if sizes.is_arrow(bytes(body[:8])) and _unpacked_size(body) > len(_BUFFER):
        return Response(status_code=413)
    columns = _Columns(options=options, arrays=_arrays(body, request.headers))
    request_id = os.urandom(8).hex()
    line = {"time": datetime.now(UTC), "request_id": request_id, "route": "/check", "status": 200}
    os.write(sys.stdout.fileno(), orjson.dumps(line) + b"\n")
    answer = orjson.dumps({"value": len(columns.arrays)})
    return Response(answer, headers={"x-request-id": request_id}, media_type="application/json")


async def _receive(request: Request) -> memoryview:
    size = 0
    async for chunk in request.stream():
        _BUFFER[size : size + len(chunk)] = chunk
        size += len(chunk)
    return _BUFFER[:size]


def _unpacked_size(body: Any) -> int:
    """No library tells this, so it is the service's own reading of the headers."""
    return sum(batch.size for batch in sizes.batches(body))


def _arrays(body: memoryview, headers: Headers) -> list[np.ndarray]:
    if "content-encoding" in headers:
        body = memoryview(igzip.decompress(body))
    if "x-fields" not in headers:
        return _json_columns(body)
    if headers["content-type"] not in _TABLES:
        return _json_records(body)
    table = _TABLES[headers["content-type"]](body)
    columns, _ = orjson.loads(headers["x-fields"])
    return [array for names in columns.values() for array in _numbers(table, names)]


def _json_columns(body: memoryview) -> list[np.ndarray]:
    """A column with text or a null stays in the parsed document, which can only lower the floor."""
    document: Any = _PARSER.parse(body)
    arrays = []
    for name in document:
        with suppress(TypeError, AttributeError):
            arrays.append(np.frombuffer(document[name].as_buffer(of_type="d")))
    return arrays


def _json_records(body: memoryview) -> list[np.ndarray]:
    """No value is taken out of the parsed records, which can only lower the floor."""
    if body[:1] == b"{":  # simdjson takes no lines, and is far quicker than a parser that does
        body = memoryview(b"[%b]" % body[:-1].tobytes().replace(b"\n", b","))
    _PARSER.parse(body)
    return []


def _numbers(table: pa.Table, names: list[str]) -> list[np.ndarray]:
    """A field as the one array that a formula takes. Text stays as it is."""
    if not pa.types.is_primitive(table[names[0]].type):
        return []
    arrays = [table[name].to_numpy() for name in names]
    return arrays if len(arrays) == 1 else [np.stack(arrays, axis=1)]


def _csv(body: memoryview) -> pa.Table:
    """polars is quicker, but takes true for 1.0 and pads short rows."""
    options = csv.ReadOptions(block_size=min(max(len(body) // 4, 1 << 14), 1 << 20))
    return csv.read_csv(pa.BufferReader(body), options)


def _arrow(body: memoryview) -> pa.Table:
    table = pa.ipc.open_stream(body).read_all()
    table.validate(full=True)  # the reader trusts offsets
    return table


def _parquet(body: memoryview) -> pa.Table:
    return parquet.ParquetFile(pa.BufferReader(body), pre_buffer=False).read()


_TABLES: dict[str, Callable[[memoryview], pa.Table]] = {
    "text/csv": _csv,
    "application/vnd.apache.arrow.stream": _arrow,
    "application/vnd.apache.parquet": _parquet,
}
