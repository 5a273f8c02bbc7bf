"""The hand-tuned wrapper: the raw body, orjson or polars, and no validation.

The header `X-Engine` chooses rapidstats or scikit-learn; the benchmark takes the faster.
"""

import gzip
import io
from typing import Any

import orjson
import polars as pl
from fastapi import FastAPI, Request, Response

from benchmarks.peers.calls import Fields, with_rapidstats, with_scikit_learn

app = FastAPI()

_READERS: dict[str, Any] = {
    "text/csv": pl.read_csv,
    "application/x-ndjson": pl.read_ndjson,
    "application/json": pl.read_json,
    "application/vnd.apache.arrow.stream": pl.read_ipc_stream,
    "application/vnd.apache.parquet": pl.read_parquet,
}


@app.get("/health/live")
async def live() -> None:
    return None


@app.post("/v1/{_family}/{name}")
async def score(request: Request) -> Response:
    body, headers = await request.body(), request.headers
    rapid = headers.get("x-engine") == "rapidstats"
    if "content-encoding" in headers:
        body = gzip.decompress(body)
    fields = _table(body, request, rapid) if "x-fields" in headers else orjson.loads(body)
    answer = (with_rapidstats if rapid else with_scikit_learn)(request.path_params["name"], fields)
    content = orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(content, media_type="application/json")


def _table(body: bytes, request: Request, as_series: bool) -> Fields:
    """`X-Fields` has each field's columns, and the options, ready typed."""
    table = _READERS[request.headers["content-type"]](io.BytesIO(body))
    columns, options = orjson.loads(request.headers["x-fields"])

    def column(names: list[str]) -> Any:
        if len(names) > 1:
            return table.select(names).to_numpy()
        return table[names[0]] if as_series else table[names[0]].to_numpy()

    fields = {field: column(names) for field, names in columns.items()} | options
    return fields | {"group_by": {"key": fields["group_by"]}} if "group_by" in fields else fields
