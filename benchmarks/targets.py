"""Work with a target of its own. Libraries run in this process, with no HTTP to pay for."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import orjson
import rapidstats
from sklearn import metrics as sk
from threadpoolctl import threadpool_limits

from benchmarks.bodies import Body, encode
from benchmarks.servers import ROOT, Server, running
from benchmarks.timing import (
    Call,
    check_agreement,
    in_process,
    milliseconds,
    print_table,
    race,
    verdict,
)
from benchmarks.workloads import CLASSIFICATION_DEFAULTS, Workload, in_groups, with_labels

MILLION = 1_000_000
Row = tuple[str, str, float, float, float]  # work, peer, least ratio, our seconds, the peer's
Servers = dict[str, Server]

_NEWEST = ROOT / ".venv/newest/bin/python"
_WITH_A_NULL = (
    ("regression/mean_squared_error", "amounts"),
    ("probability/roc_auc_score", "scores"),
    ("classification/classification_report", "classes"),
)


def _body(work: Workload, n_rows: int, form: str = "JSON") -> Body:
    return encode(work.columns(n_rows, seed=0), form).with_options(work.options)


def _request(server: Server, route: str, body: Body) -> Call:
    def call() -> tuple[float, Any]:
        seconds, answer = server.post(f"{route}{body.query}", body.content, body.headers)
        return seconds, orjson.loads(answer)

    return call


def _on_all_cores(function: Callable[[], dict[str, Any]]) -> Call:
    def call() -> tuple[float, Any]:
        with threadpool_limits(os.cpu_count()):  # the tests' helpers pin BLAS to one thread
            return in_process(function)()

    return call


def _after_a_pause(call: Call) -> Call:
    """By then the service has given its memory back, and has to take it again."""

    def paused() -> tuple[float, Any]:
        time.sleep(1.5)
        return call()

    return paused


def _duel(title: str, ours: Call, peer: Call, patience: float = 1) -> tuple[float, float]:
    seconds, answers = race({"ours": ours, "peer": peer}, patience)
    check_agreement(title, answers["ours"], answers["peer"])
    return seconds["ours"], seconds["peer"]


def _against_plain(servers: Servers) -> Iterator[Row]:
    mse = Workload("regression/mean_squared_error", "amounts")
    evaluate = partial(Workload, "classification/evaluate", "scores", CLASSIFICATION_DEFAULTS)
    for title, work, form, target in (
        ("MSE, 1M rows as Arrow", mse, "Arrow", 40),
        ("the same after a pause", mse, "Arrow", 40),
        ("MSE, 1M rows as CSV", mse, "CSV", 5),
        ("classification `evaluate`, 1M rows", evaluate(change=with_labels), "JSON", 30),
        ("the same with 1,000 groups", evaluate(change=in_groups), "JSON", 30),
    ):
        ours = _request(servers["scoreline"], f"/v1/{work.route}", _body(work, MILLION, form))
        ours = _after_a_pause(ours) if "pause" in title else ours
        plain = _request(servers["plain"], f"/v1/{work.route}", _body(work, MILLION))
        patience = 0.05 if "pause" in title else 2
        yield title, "plain, JSON", target, *_duel(title, ours, plain, patience)


def _with_a_null(servers: Servers) -> Iterator[Row]:
    for (route, shape), n_rows in product(_WITH_A_NULL, (20_000, MILLION)):
        work = Workload(route, shape, {"missing": "drop"})
        fields = {name: column.tolist() for name, column in work.columns(n_rows, seed=0).items()}
        *_, predictions = fields.values()
        calls = []
        for cell in predictions[n_rows // 2], None:
            predictions[n_rows // 2] = cell
            body = Body(orjson.dumps(fields | work.options), {"content-type": "application/json"})
            calls.append(_request(servers["scoreline"], f"/v1/{route}", body))
        seconds, _ = race({"null": calls[1], "whole": calls[0]})
        title = f"{work.name}, {n_rows:,} rows with one null"
        yield title, "without it", 1 / 1.3, seconds["null"], seconds["whole"]


def _on_the_newest_python(servers: Servers) -> Iterator[Row]:
    if not _NEWEST.exists():
        print("Python 3.14 is not measured: `make test-newest` makes its environment.\n")
        return
    peer = f"Python {sys.version_info.major}.{sys.version_info.minor}"
    with running("scoreline", python=_NEWEST) as newest:
        for (route, shape), n_rows in product(_WITH_A_NULL[:2], (20_000, MILLION)):
            work = Workload(route, shape)
            body = _body(work, n_rows)
            calls = (
                _request(each, f"/v1/{route}", body) for each in (newest, servers["scoreline"])
            )
            title = f"{work.name}, {n_rows:,} rows on Python 3.14"
            yield title, peer, 1 / 1.5, *_duel(title, *calls)


def _against_scikit_learn(servers: Servers) -> Iterator[Row]:
    points = Workload(
        "clustering/silhouette_score", "points", sampling=(("width", 16), ("classes", 10))
    )
    clusters = Workload(
        "clustering/adjusted_mutual_info_score", "partitions", sampling=(("classes", 300),)
    )
    for title, work, n_rows, target in (
        ("silhouette, 20,000 x 16", points, 20_000, 7),
        ("AMI, 100,000 rows, 300 clusters", clusters, 100_000, 50),
    ):
        compute = partial(getattr(sk, work.name), *work.columns(n_rows, seed=0).values())
        ours = _request(servers["scoreline"], f"/v1/{work.route}", _body(work, n_rows))
        peer = _on_all_cores(lambda compute=compute: {"value": compute()})
        yield title, "scikit-learn", target, *_duel(title, ours, peer)


def _against_rapidstats(servers: Servers) -> Iterator[Row]:
    bootstrap = rapidstats.Bootstrap(iterations=1000, seed=0)
    for route, shape, compute in (
        ("probability/roc_auc_score", "scores", bootstrap.roc_auc),
        (
            "classification/f1_score",
            "binary",
            lambda *data: bootstrap.confusion_matrix(*data).fbeta,
        ),
    ):
        work = Workload(route, shape, {"confidence": 0.95})
        interval = partial(compute, *work.columns(100_000, seed=0).values())
        ours = _request(servers["scoreline"], f"/v1/{route}", _body(work, 100_000))
        peer = _on_all_cores(
            lambda f=interval: dict(zip(("lower", "value", "upper"), f(), strict=True))
        )
        seconds, answers = race({"ours": ours, "peer": peer}, patience=1)
        check_agreement(route, answers["ours"], answers["peer"], tolerance=1e-3)  # other draws
        yield (
            f"interval for {work.name}, 100,000 rows",
            "rapidstats' bootstrap",
            20,
            *seconds.values(),
        )


def main() -> None:
    parts = (
        _with_a_null,
        _on_the_newest_python,
        _against_plain,
        _against_scikit_learn,
        _against_rapidstats,
    )
    with running("scoreline") as ours, running("plain") as plain:
        servers = {"scoreline": ours, "plain": plain}
        rows = (_line(*row) for part in parts for row in part(servers))
        print_table(["work", "ms", "peer", "its ms", "ratio", "target", ""], rows)


def _line(work: str, peer: str, target: float, ours: float, theirs: float) -> list[str]:
    ratios = f"{theirs / ours:.3g}", f"{target:.2g}"
    outcome = verdict(theirs / ours >= target)
    return [work, milliseconds(ours), peer, milliseconds(theirs), *ratios, outcome]


if __name__ == "__main__":
    main()
