"""The requests that take the most memory for their size, and a way to weigh one."""

import asyncio
import gc
import gzip
import io
import json
import math
import os
import re
from collections import namedtuple
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from app.capacity import text_costs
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


def groups(n):
    return {"key": [row % n for row in range(2 * n)]}


REQUESTS = {
    "floats": lambda: as_json(MSE, **pair(floats)),
    "digits": lambda: as_json(MSE, **pair(digits)),
    "digits, all regression": lambda: as_json("regression/evaluate", **pair(digits)),
    "digits, compared": lambda: as_json(
        "regression/compare", **pair(digits, N // 5), baseline_pred=digits(N // 5), n_resamples=50
    ),
    "digits, all classification": lambda: as_json(EVALUATE, **pair(digits)),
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
}


Weight = namedtuple("Weight", "status sent taken reserved in_cycles")


def weigh(name):
    """In a new process, which has no freed memory to reuse."""
    processes = get_context("forkserver")
    processes.set_forkserver_preload([__name__, "app.decoding.csv.reader"])
    # One arena, as in the service, which asks for that before pyarrow starts a thread.
    with patch.dict(os.environ, MALLOC_ARENA_MAX="1"), processes.Pool(1) as pool:
        return pool.apply(_weigh, REQUESTS[name]())


def _weigh(route, body, headers):
    app = Client(memory_bytes="16GiB", workers=1, access_log=False).app
    admission, reserved = app.state.admission, [0]
    text_costs.worst_cost = lambda _size: math.inf  # so that the closer estimate is the one used
    admission.allocator.tune()
    add = admission.work.add
    admission.work.add = lambda n_bytes: (add(n_bytes), reserved.append(reserved[-1] + n_bytes))
    asyncio.run(_post(app, route, b"{}", {}))
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _memory("VmRSS")
    gc.set_debug(gc.DEBUG_SAVEALL)  # what only a collection could free is kept, in `gc.garbage`
    status = asyncio.run(_post(app, route, body, headers))
    taken = _memory("VmHWM") - before - len(body)
    gc.collect()
    in_cycles = {type(each).__name__ for each in gc.garbage if isinstance(each, Dataset | Payload)}
    return Weight(status, len(body), taken, max(reserved), in_cycles)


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
