"""Work with a target of its own. Libraries run in this process, with no HTTP to pay for."""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import orjson
import rapidstats
from sklearn import metrics as sk
from threadpoolctl import threadpool_limits

from benchmarks.bodies import Body, encode
from benchmarks.routes import contenders
from benchmarks.servers import Server
from benchmarks.timing import Call, check_agreement, milliseconds, print_table, race, ratio
from benchmarks.workloads import CLASSIFICATION_DEFAULTS, Workload, in_groups, with_labels

MILLION = 1_000_000
Row = tuple[str, str, str, float, float]  # work, peer, target, our seconds, the peer's
Servers = dict[str, Server]


def _body(work: Workload, n_rows: int, form: str = "JSON") -> Body:
    return encode(work.columns(n_rows, seed=0), form).with_options(work.options)


def _request(server: Server, route: str, body: Body) -> Call:
    def call() -> tuple[float, Any]:
        seconds, answer = server.post(f"{route}{body.query}", body.content, body.headers)
        return seconds, orjson.loads(answer)

    return call


def _in_process(function: Callable[[], dict[str, Any]]) -> Call:
    def call() -> tuple[float, Any]:
        with threadpool_limits(os.cpu_count()):  # the tests' helpers pin BLAS to one thread
            start, answer = time.perf_counter(), function()
            return time.perf_counter() - start, answer

    return call


def _duel(title: str, ours: Call, peer: Call) -> tuple[float, float]:
    seconds, answers = race({"ours": ours, "peer": peer}, patience=4)
    check_agreement(title, answers["ours"], answers["peer"])
    return seconds["ours"], seconds["peer"]


def _against_plain(servers: Servers) -> Iterator[Row]:
    mse = Workload("regression/mean_squared_error", "amounts")
    evaluate = partial(Workload, "classification/evaluate", "scores", CLASSIFICATION_DEFAULTS)
    for title, work, form, target in (
        ("MSE, 1M rows as Arrow", mse, "Arrow", "40"),
        ("MSE, 1M rows as CSV", mse, "CSV", "5"),
        ("classification `evaluate`, 1M rows", evaluate(change=with_labels), "JSON", "30"),
        ("the same with 1,000 groups", evaluate(change=in_groups), "JSON", "30"),
    ):
        ours = _request(servers["scoreline"], f"/v1/{work.route}", _body(work, MILLION, form))
        plain = _request(servers["plain"], f"/v1/{work.route}", _body(work, MILLION))
        yield title, "plain, JSON", target, *_duel(title, ours, plain)


def _against_the_floor(servers: Servers) -> Iterator[Row]:
    for name in ("mean_squared_error", "mean_absolute_error"):
        body = _body(Workload(f"regression/{name}", "amounts"), MILLION, "Arrow")
        ours = _request(servers["scoreline"], f"/v1/regression/{name}", body)
        floor = _request(servers["tuned"], "/receive", body)
        yield f"{name}, 1M rows as Arrow", "only receiving it", "0.33", *_duel(name, ours, floor)


def _against_scikit_learn(servers: Servers) -> Iterator[Row]:
    points = Workload(
        "clustering/silhouette_score", "points", sampling=(("width", 16), ("classes", 10))
    )
    clusters = Workload(
        "clustering/adjusted_mutual_info_score", "partitions", sampling=(("classes", 300),)
    )
    for title, work, n_rows, target in (
        ("silhouette, 20,000 x 16", points, 20_000, "8"),
        ("AMI, 100,000 rows, 300 clusters", clusters, 100_000, "50"),
    ):
        compute = partial(getattr(sk, work.name), *work.columns(n_rows, seed=0).values())
        ours = _request(servers["scoreline"], f"/v1/{work.route}", _body(work, n_rows))
        peer = _in_process(lambda compute=compute: {"value": compute()})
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
        peer = _in_process(
            lambda f=interval: dict(zip(("lower", "value", "upper"), f(), strict=True))
        )
        seconds, answers = race({"ours": ours, "peer": peer}, patience=4)
        check_agreement(route, answers["ours"], answers["peer"], tolerance=1e-3)  # other draws
        yield (
            f"interval for {work.name}, 100,000 rows",
            "rapidstats' bootstrap",
            "20",
            *seconds.values(),
        )


def main() -> None:
    parts = _against_the_floor, _against_plain, _against_scikit_learn, _against_rapidstats
    with contenders() as servers:
        rows = [row for part in parts for row in part(servers)]
    print_table(
        ["work", "ms", "peer", "its ms", "ratio", "target", ""],
        (
            [
                work,
                milliseconds(ours),
                peer,
                milliseconds(theirs),
                ratio(theirs / ours),
                target,
                "met" if theirs / ours >= float(target) else "**missed**",
            ]
            for work, peer, target, ours, theirs in rows
        ),
    )


if __name__ == "__main__":
    main()
