"""The least that a request can take: receiving its body, a strict parse, and the bare formula."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl
import pyarrow as pa
import simdjson
from isal import igzip
from pyarrow import csv, parquet

from app.core.budget import Budget
from app.operations.operation import OPERATIONS
from benchmarks.bodies import Body
from benchmarks.peers.calls import rapidstats_has, with_rapidstats, with_scikit_learn
from benchmarks.servers import Server
from benchmarks.timing import Call, in_process, race
from benchmarks.workloads import Columns, Workload

NEAR_THE_FLOOR = 1.2

_PATIENCE = 0.03
_PARSER = simdjson.Parser()


def _read_csv(text: bytes) -> Any:
    options = csv.ReadOptions(block_size=min(max(len(text) // 4, 1 << 14), 1 << 20))
    return csv.read_csv(pa.BufferReader(text), options)


def _read_json(text: bytes) -> int:
    """Nothing is taken out of the parsed document, which can only lower the floor."""
    return len(_PARSER.parse(text))  # type: ignore[arg-type]


# polars is quicker on CSV, but takes true for 1.0 and pads short rows.
_STRICT_PARSERS: dict[str, Callable[[bytes], Any]] = {
    "JSON": _read_json,
    "records": _read_json,
    "CSV": _read_csv,
    "CSV gzip": lambda body: _read_csv(igzip.decompress(body)),
    "NDJSON": _read_json,
    "Arrow": lambda body: pa.ipc.open_stream(body).read_all(),
    "Parquet": lambda body: parquet.ParquetFile(pa.BufferReader(body)).read(),
}


def intake_seconds(tuned: Server, body: Body, form: str, pause: float = 0) -> float:
    def receive() -> tuple[float, bytes]:
        time.sleep(pause)
        return tuned.post("/receive", body.content, body.headers)

    # simdjson takes no lines, and is far quicker than a parser that does.
    text = b"[%b]" % b",".join(body.content.splitlines()) if form == "NDJSON" else body.content
    parse = in_process(partial(_STRICT_PARSERS[form], text))
    return sum(race({"part": call}, _PATIENCE)[0]["part"] for call in (receive, parse))


def formula_seconds(work: Workload, columns: Columns) -> float:
    """The quickest that there is, on arrays that are ready."""
    fields = columns | work.options
    if "group_by" in fields:
        fields["group_by"] = {"key": fields["group_by"]}
    calls = {
        "ours": _our_formula(work, fields),
        "peer": in_process(partial(with_scikit_learn, work.name, fields)),
    }
    if rapidstats_has(work.name, work.shape, weighted=work.variant == "weights"):
        series = {name: pl.Series(column) for name, column in columns.items()}
        calls["rapidstats"] = in_process(partial(with_rapidstats, work.name, fields | series))
    return min(race(calls, _PATIENCE)[0].values())


def _our_formula(work: Workload, fields: dict[str, Any]) -> Call:
    operation = OPERATIONS[work.route]
    body = operation.request.parse(fields)
    question = body.question(operation.metrics)

    def call() -> tuple[float, Any]:
        # A sample caches its summaries, so each call needs a new one.
        sample = operation.family.prepare(body.columns(), body.data_options(), Budget())
        return in_process(partial(operation.analyse, sample, question))()

    return call
