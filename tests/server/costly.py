"""The requests that take the most memory for their size, and a way to weigh one."""

import asyncio
import gc
import gzip
import io
import json
import os
import re
from collections import namedtuple
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv as arrow_csv
from pyarrow import feather

from app.core.dataset import Dataset
from app.decoding.payload import Payload
from tests.support import Client

N = 500_000
MSE = "regression/mean_squared_error"
REPORT = "classification/classification_report"
EVALUATE = "classification/evaluate"
COMPARE = "classification/compare"
random = np.random.default_rng(0)


def digits(n=N, below=10):
    return random.integers(0, below, n).tolist()


def floats(*shape):
    return random.random(shape or N).tolist()


def shares(n, classes):
    return random.dirichlet(np.ones(classes), n).round(6).tolist()


def words(values):
    return [f"c{value}" for value in values]


def ids(n=N):
    return random.permutation(n).tolist()


def pair(column, *arguments):
    return {"y_true": column(*arguments), "y_pred": column(*arguments)}


def as_json(route, document=None, **fields):
    body = json.dumps(fields if document is None else document, separators=(",", ":"))
    return route, body.encode(), {}


def records(**columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def as_ndjson(route, **columns):
    body = "\n".join(map(json.dumps, records(**columns)))
    return route, body.encode(), {"content-type": "application/x-ndjson"}


def as_csv(route, **columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    body = "\n".join(",".join(map(str, row)) for row in rows)
    return route, body.encode(), {"content-type": "text/csv"}


def as_binary(kind, route, **columns):
    table, sink = pa.table(columns), io.BytesIO()
    if kind == "parquet":
        pq.write_table(table, sink, compression="zstd")
    else:
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
    return route, sink.getvalue(), {"content-type": f"application/vnd.apache.{kind}"}


def zipped(route, body, headers):
    return route, gzip.compress(body, 1), {**headers, "content-encoding": "gzip"}


def groups(n, size=2):
    return {"key": [row % n for row in range(size * n)]}


def in_batches(kind, route, n_rows, **columns):
    """Arrow batches, or Parquet row groups, of `n_rows` each."""
    table = pa.table(columns)
    sink = io.BytesIO()
    if kind == "parquet":
        pq.write_table(table, sink, row_group_size=n_rows)
    else:
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table, max_chunksize=n_rows)
    return route, sink.getvalue(), {}


def as_feather(route, **columns):
    sink = io.BytesIO()
    feather.write_feather(pa.table(columns), sink)
    return route, sink.getvalue(), {}


def as_large_csv(route, **columns):
    sink = io.BytesIO()
    arrow_csv.write_csv(pa.table(columns), sink)
    return route, sink.getvalue(), {"content-type": "text/csv"}


def unused(n_columns, n_rows):
    return {f"c{n}": random.random(n_rows) for n in range(n_columns)}


def long(values):
    return [f"{value:a>1000}" for value in values]


def curves(n_groups):
    return as_json(
        EVALUATE,
        y_true=digits(500 * n_groups, 2),
        y_score=floats(500 * n_groups),
        group_by=groups(n_groups, 500),
        metrics=["roc_curve", "precision_recall_curve", "det_curve", "gain_curve"],
    )


REQUESTS = {
    "floats": lambda: as_json(MSE, **pair(floats)),
    "digits": lambda: as_json(MSE, **pair(digits)),
    "digits, all regression": lambda: as_json("regression/evaluate", **pair(digits)),
    "digits, compared": lambda: as_json(
        "regression/compare", **pair(digits, N // 5), baseline_pred=digits(N // 5), n_resamples=50
    ),
    "digits, all classification": lambda: as_json(EVALUATE, **pair(digits)),
    "weak segments": lambda: as_json(
        "regression/weak_segments",
        y_true=floats(),
        y_pred=digits(),
        baseline_pred=floats(),
        resample_by=digits(N, 1000),
        features={"a": floats(), "b": words(digits()), "c": words(ids())},
    ),
    "weak segments of a table": lambda: as_csv(
        "classification/weak_segments",
        y_true=(truth := digits()),
        y_pred=digits(N, 3),
        copy=truth,
        a=floats(),
        b=words(digits()),
        c=words(ids()),
    ),
    "bins": lambda: as_json(EVALUATE, **pair(digits), group_by={"a": floats()}, bins=5),
    "digits with nulls": lambda: as_json(
        MSE, y_true=[None, *digits()], y_pred=[1, *digits()], missing="drop"
    ),
    "numbers as text": lambda: as_json(MSE, **pair(lambda: list(map(str, ids())))),
    "scores": lambda: as_json(EVALUATE, y_true=digits(N, 2), y_score=floats()),
    "scores, with intervals": lambda: as_json(
        EVALUATE, y_true=digits(N, 2), y_score=floats(), confidence=0.9, n_resamples=50
    ),
    "score matrix": lambda: as_json(EVALUATE, y_true=digits(N // 5), y_score=shares(N // 5, 10)),
    "multi-label": lambda: as_json(
        EVALUATE, **pair(lambda: random.integers(0, 2, (N // 10, 10)).tolist())
    ),
    "one wide row": lambda: as_json("regression/evaluate", **pair(lambda: [digits(N // 5)] * 2)),
    "wide multi-label": lambda: as_json(EVALUATE, **pair(lambda: [digits(N // 5, 2)] * 2)),
    "rows of one": lambda: as_json(MSE, **pair(lambda: [[each] for each in digits()])),
    "ragged rows": lambda: as_json(MSE, **pair(lambda: [[1, 2], *([1] for _ in range(N))])),
    "empty lists": lambda: as_json(MSE, y_true=[[]] * N),
    "empty objects": lambda: as_json(MSE, y_true=[{}] * N),
    "nested lists": lambda: as_json(MSE, y_true=[[[[[[[[[1]]]]]]]]] * (N // 5)),
    "nested objects": lambda: as_json(MSE, y_true=[{"": {"": {"": {"": 1}}}}] * (N // 5)),
    "many fields": lambda: as_json(MSE, {f"{each:x}": [1] for each in range(N // 5)}),
    "keyed objects": lambda: as_json(MSE, **pair(lambda: dict(enumerate(digits())))),
    "keyed objects out of step": lambda: as_json(
        MSE, y_true=dict(enumerate(floats())), y_pred=dict(reversed([*enumerate(floats())]))
    ),
    "long keys": lambda: as_json(MSE, y_true={f"{n:😀>100}": 1 for n in range(N // 5)}),
    "records": lambda: as_json(MSE, records(**pair(digits))),
    "one long string": lambda: as_json(REPORT, y_true=["😀" + "a" * 20 * N], y_pred=["b"]),
    "long strings": lambda: as_json(REPORT, **pair(lambda: [f"{n:a>900}" for n in range(N // 25)])),
    "strings": lambda: as_json(REPORT, **pair(lambda: words(digits()))),
    "distinct strings": lambda: as_json(
        "classification/accuracy_score", **pair(lambda: words(ids(N // 2)))
    ),
    "distinct integers": lambda: as_json("classification/f1_score", **pair(ids, N // 2)),
    "distinct integers, reported": lambda: as_json(EVALUATE, **pair(ids, N // 5)),
    "distinct clusters": lambda: as_json(
        "clustering/evaluate", labels_true=ids(N // 2), labels_pred=ids(N // 2)
    ),
    "ranking": lambda: as_json(
        "ranking/ndcg_score",
        y_true=[digits(10) for _ in range(N // 10)],
        y_score=[digits(10) for _ in range(N // 10)],
    ),
    "many tags": lambda: as_json(
        EVALUATE,
        y_true=[words(digits(5, 20_000)) for _ in range(N // 5)],
        y_pred=[words(digits(5, 20_000)) for _ in range(N // 5)],
    ),
    "joined tags": lambda: as_json(
        REPORT,
        y_true=["|".join(words(digits(5, 60))) for _ in range(N // 5)],
        y_pred=["a|b|c|d|e|f|g|h|c1"] * (N // 5),
        label_separator="|",
    ),
    "lists of ids": lambda: as_json(
        "ranking/evaluate",
        retrieved=[[f"d{n}" for n in digits(20, 100_000)] for _ in range(N // 20)],
        relevant=[digits(2) for _ in range(N // 20)],
    ),
    "repeated and tied items": lambda: as_json(
        "ranking/evaluate",
        query=[n // 100 for n in range(N)],
        item=[n // 2 for n in range(N)],
        y_true=[1, None] * (N // 2),
        y_score=[None, 1] * (N // 2),
        ties="by_id",
    ),
    "silhouette": lambda: as_json(
        "clustering/silhouette_samples", X=floats(10_000, 2), labels=digits(10_000, 400)
    ),
    "silhouette of pairs": lambda: as_json(
        "clustering/silhouette_score", X=floats(20_000, 1), labels=digits(20_000, 20_000)
    ),
    "confusion matrix": lambda: as_json("classification/confusion_matrix", **pair(ids, 2000)),
    "normalised matrix": lambda: as_json(
        "classification/confusion_matrix", **pair(ids, 2000), normalize="all"
    ),
    "curve": lambda: as_json(
        "probability/roc_curve", y_true=digits(N, 2), y_score=floats(), max_points=100_000
    ),
    "groups": lambda: as_json(
        EVALUATE, y_true=digits(20_000, 2), y_score=floats(20_000), group_by=groups(10_000)
    ),
    "groups, compared": lambda: as_json(
        COMPARE,
        **pair(digits, 10_000, 2),
        baseline_pred=digits(10_000, 2),
        group_by=groups(5_000),
        n_resamples=50,
    ),
    "groups of classes": lambda: as_json(
        EVALUATE, **pair(digits, 4000, 1000), group_by=groups(2000)
    ),
    "groups with tables": lambda: as_json(
        EVALUATE,
        **pair(digits, 4000, 30),
        group_by=groups(2000),
        metrics=["classification_report", "confusion_matrix"],
    ),
    "resamples": lambda: as_json(
        EVALUATE, **pair(digits, 200), confidence=0.9, n_resamples=100_000
    ),
    "units": lambda: as_json(
        "regression/evaluate", **pair(digits), resample_by=digits(N, N // 2), confidence=0.9
    ),
    "split counts": lambda: as_json(
        "regression/evaluate",
        **pair(digits, 20_000),
        sample_weight=digits(20_000, 10_000),
        frequency_weights=True,
        confidence=0.9,
    ),
    "jackknives of many groups": lambda: as_json(
        COMPARE,
        **pair(digits, N, 2),
        baseline_pred=digits(N, 2),
        group_by={"key": digits(N, N // 50)},
    ),
    "medians of many outputs": lambda: as_json(
        "regression/compare",
        **pair(floats, N // 50, 50),
        baseline_pred=floats(N // 50, 50),
        metrics=["median_absolute_error"],
    ),
    "csv": lambda: as_csv(MSE, **pair(digits)),
    "csv of strings": lambda: as_csv(
        "classification/accuracy_score", **pair(lambda: words(ids(N // 2)))
    ),
    "wide csv": lambda: as_csv(MSE, **pair(digits, 2), **{f"c{n}": [1, 2] for n in range(N // 5)}),
    "ndjson": lambda: as_ndjson(MSE, **pair(digits)),
    "gzip": lambda: zipped(*as_json(MSE, y_true=[[]] * N)),
    "gzip of spaces": lambda: zipped(MSE, b" " * 200 * N + b"{}", {}),
    "arrow": lambda: as_binary("arrow.stream", MSE, **pair(floats)),
    "arrow of booleans": lambda: as_binary(
        "arrow.stream", EVALUATE, **pair(lambda: random.random(4 * N) < 0.5)
    ),
    "parquet of zeros": lambda: as_binary("parquet", MSE, **pair(np.zeros, 4 * N)),
    "parquet of strings": lambda: as_binary(
        "parquet", REPORT, **pair(lambda: [f"{n % 2000}" + "a" * 1000 for n in range(N // 10)])
    ),
    "curves of groups": lambda: curves(300),
    "curves of long labels": lambda: as_json(
        "probability/precision_recall_curve",
        y_true=long(digits(500, 200)),
        y_score=shares(500, 200),
        labels=long(range(200)),
    ),
    "groups with long labels": lambda: as_json(
        EVALUATE,
        **pair(lambda: long(digits(4000, 10))),
        group_by=groups(2000),
        average=None,
    ),
    "groups with long keys": lambda: as_json(
        "regression/evaluate",
        **pair(digits, 10_000),
        group_by={name: list(range(10_000)) for name in long(range(10))},
    ),
    "tiny arrow batches": lambda: in_batches("arrow", MSE, 1, **pair(floats, N // 5)),
    "tiny arrow batches of strings": lambda: in_batches(
        "arrow", REPORT, 1, **pair(lambda: words(digits(N // 10)))
    ),
    "unused parquet columns": lambda: in_batches(
        "parquet", MSE, 1, **pair(floats, 100), **unused(1000, 100)
    ),
    "wide parquet": lambda: as_binary("parquet", MSE, **pair(floats, 2), **unused(20_000, 2)),
    "wide arrow": lambda: as_binary("arrow.stream", MSE, **pair(floats, 2), **unused(N // 5, 2)),
    "distinct floats as labels": lambda: as_binary("arrow.stream", REPORT, **pair(floats, 2 * N)),
    "arrow of distinct strings": lambda: as_binary(
        "arrow.stream", "classification/accuracy_score", **pair(lambda: words(ids()))
    ),
    "csv with decimal commas": lambda: (MSE, b"y_true;y_pred\n" + b"1.000,5;2,5\n" * 2 * N, {}),
    "csv with an open quote": lambda: (MSE, b'y_true,y_pred\n1,"2\n' + b"1,2\n" * 4 * N, {}),
    "csv of empty rows": lambda: (MSE, b"y_true,y_pred\n1,2\n" + b",\n" * 2 * N + b"1,2", {}),
    "irregular records": lambda: as_json(
        MSE, [{"y_true": 1, "y_pred": 2, "about": {"a": 1}}, *records(**pair(floats))]
    ),
    "records with a number as text": lambda: as_json(
        MSE, [{"y_true": 1, "y_pred": "2"}, *records(**pair(floats))]
    ),
    "described": lambda: as_csv("tables/columns", a=floats(), b=words(ids())),
    "described, wide": lambda: as_csv("tables/columns", **unused(30_000, 2)),
}

# Each needs less than two thirds of 512 MiB, the idle service included.
ORDINARY = {
    "3M labels": lambda: as_json(EVALUATE, **pair(digits, 3_000_000, 2)),
    "3M words": lambda: as_json(EVALUATE, **pair(lambda: words(digits(3_000_000)))),
    "4,000 groups of 4,000 classes": lambda: as_json(
        EVALUATE, **pair(digits, 400_000, 4000), group_by=groups(4000, 100)
    ),
    "2M floats": lambda: as_json("regression/evaluate", **pair(floats, 2_000_000)),
    "2M scores": lambda: as_json(EVALUATE, y_true=digits(2_000_000, 2), y_score=floats(2_000_000)),
    "25,000 groups": lambda: as_json(
        EVALUATE, y_true=digits(N, 2), y_score=floats(), group_by=groups(25_000, 20)
    ),
    "embeddings": lambda: as_json(
        "clustering/silhouette_score",
        X=floats(10_000, 384),
        labels=digits(10_000),
        sample_size=2000,
    ),
    "two columns of a csv file": lambda: as_large_csv(
        MSE, **pair(floats, 200_000), **unused(38, 200_000)
    ),
    "two columns of a feather file": lambda: as_feather(MSE, **pair(floats, N), **unused(38, N)),
    "2M rows of csv": lambda: as_large_csv("regression/evaluate", **pair(floats, 2_000_000)),
    "1M records": lambda: as_json("regression/evaluate", records(**pair(floats, 2 * N))),
    "3M rows of parquet": lambda: as_binary(
        "parquet", "regression/evaluate", **pair(random.random, 3_000_000)
    ),
    "4M rows of arrow": lambda: as_binary(
        "arrow.stream", "regression/evaluate", **pair(random.random, 4_000_000)
    ),
}


# Each would take more than 512 MiB.
TOO_LARGE = {
    "curves of groups": lambda: curves(1200),
    "groups with long labels": lambda: as_json(
        EVALUATE, **pair(lambda: long(digits(40_000, 10))), group_by=groups(20_000), average=None
    ),
    "groups with long keys": lambda: as_json(
        "regression/evaluate",
        **pair(digits, 50_000),
        group_by={name: list(range(50_000)) for name in long(range(10))},
    ),
    "tiny arrow batches": lambda: in_batches("arrow", MSE, 1, **pair(floats, 300_000)),
    "unused parquet columns": lambda: in_batches(
        "parquet", MSE, 1, **pair(floats, 500), **unused(1000, 500)
    ),
}

Weight = namedtuple("Weight", "status sent taken reserved in_cycles")


def weigh(name):
    """In a new process, which has no freed memory to reuse."""
    processes = get_context("forkserver")
    processes.set_forkserver_preload([__name__, "app.decoding.csv.reader"])
    # One arena, as in the service, which asks for that before pyarrow starts a thread.
    with (
        patch.dict(os.environ, MALLOC_ARENA_MAX="1", ARROW_DEFAULT_MEMORY_POOL="system"),
        processes.Pool(1) as pool,
    ):
        return pool.apply(_weigh, (REQUESTS | ORDINARY)[name]())


def _weigh(route, body, headers):
    app = Client(memory_bytes="16GiB", workers=1, access_log=False).app
    admission, reserved = app.state.admission, [0]
    admission.allocator.tune()
    add = admission.memory.add
    admission.memory.add = lambda n_bytes: (add(n_bytes), reserved.append(reserved[-1] + n_bytes))
    asyncio.run(_post(app, route, b"{}", {}))
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _memory("VmRSS")
    gc.set_debug(gc.DEBUG_SAVEALL)  # what only a collection could free is kept, in `gc.garbage`
    status = asyncio.run(_post(app, route, body, headers))
    taken = _memory("VmHWM") - before - len(body)
    gc.collect()
    in_cycles = {type(each).__name__ for each in gc.garbage if isinstance(each, Dataset | Payload)}
    return Weight(status, len(body), taken, max(reserved) - len(body), in_cycles)


async def _post(app, route, body, headers):
    """Straight to the application, so that no client's copies are weighed with it."""
    chunks = (body[at : at + 65536] for at in range(0, len(body), 65536))
    sent, messages = {**headers, "content-length": str(len(body))}, []

    async def receive():
        chunk = next(chunks, b"")
        return {"type": "http.request", "body": chunk, "more_body": bool(chunk)}

    async def send(message):
        messages.append(message)

    scope = {"type": "http", "method": "POST", "path": f"/v1/{route}", "query_string": b""}
    await app(
        {**scope, "headers": [(k.encode(), v.encode()) for k, v in sent.items()]}, receive, send
    )
    return messages[0]["status"]


def _memory(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])
