"""Work with a target of its own. Libraries run in this process, with no HTTP to pay for."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import orjson
import rapidstats
from sklearn import metrics as sk
from threadpoolctl import threadpool_limits

from benchmarks.bodies import Body, encode
from benchmarks.floors import Floor, floor_calls, formula_seconds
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

_NEWEST = ROOT / ".venv/newest/bin/python"
_MSE = Workload("regression/mean_squared_error", "amounts")
_AUC = Workload("probability/roc_auc_score", "scores")
_REPORT = Workload("classification/classification_report", "classes")


@dataclass(frozen=True)
class Request:
    work: Workload
    n_rows: int
    form: str = "JSON"
    has_null: bool = False
    pause: float = 0  # seconds before each call

    def body(self) -> Body:
        columns = self.work.columns(self.n_rows, seed=0)
        if self.has_null:
            *_, field = columns
            columns[field] = columns[field].astype(object)
            columns[field][self.n_rows // 2] = None
        options = {"missing": "drop"} if self.has_null else {}
        return encode(columns, self.form).with_options(self.work.options | options)

    def to(self, server: Server) -> Call:
        body = self.body()

        def call() -> tuple[float, Any]:
            path = f"/v1/{self.work.route}{body.query}"
            seconds, answer = server.post(path, body.content, body.headers)
            return seconds, orjson.loads(answer)

        return self._paused(call)

    def floor(self, server: Server) -> Floor:
        calls = {
            step: self._paused(call) for step, call in floor_calls(server, self.body()).items()
        }
        formula = formula_seconds(self.work, self.work.columns(self.n_rows, seed=0))
        return Floor.of(race(calls, patience=0.1 if self.pause else 1)[0], formula)

    def _paused(self, call: Call) -> Call:
        def paused() -> tuple[float, Any]:
            if self.pause:
                time.sleep(self.pause)
            return call()

        return paused


@dataclass(frozen=True)
class Duel:
    title: str
    request: Request
    peer_name: str
    peer: Call
    target: float  # the least ratio of the peer's time to ours
    tolerance: float | None = 1e-9  # None where the answers may differ
    server: Server | None = None  # if it is not the usual one


def _on_all_cores(function: Callable[[], dict[str, Any]]) -> Call:
    def call() -> tuple[float, Any]:
        with threadpool_limits(os.cpu_count()):  # the tests' helpers pin BLAS to one thread
            return in_process(function)()

    return call


def _with_a_null(ours: Server) -> Iterator[Duel]:
    for work, n_rows in product((_MSE, _AUC, _REPORT), (20_000, MILLION)):
        title = f"{work.name}, {n_rows:,} rows with one null"
        whole = Request(work, n_rows).to(ours)
        yield Duel(title, Request(work, n_rows, has_null=True), "without it", whole, 1 / 1.3, None)


def _on_the_newest_python(ours: Server) -> Iterator[Duel]:
    peer = f"Python {sys.version_info.major}.{sys.version_info.minor}"
    with running("scoreline", python=_NEWEST) as newest:
        for work, n_rows in product((_MSE, _AUC), (20_000, MILLION)):
            request = Request(work, n_rows)
            title = f"{work.name}, {n_rows:,} rows on Python 3.14"
            yield Duel(title, request, peer, request.to(ours), 1 / 1.5, server=newest)


def _against_plain() -> Iterator[Duel]:
    evaluate = partial(Workload, "classification/evaluate", "scores", CLASSIFICATION_DEFAULTS)
    with running("plain") as plain:
        for title, request, target in (
            ("MSE, 1M rows as Arrow", Request(_MSE, MILLION, "Arrow"), 40),
            ("the same after a pause", Request(_MSE, MILLION, "Arrow", pause=1.5), 40),
            ("MSE, 1M rows as CSV", Request(_MSE, MILLION, "CSV"), 5),
            ("`evaluate`, 1M rows", Request(evaluate(change=with_labels), MILLION), 30),
            ("the same with 1,000 groups", Request(evaluate(change=in_groups), MILLION), 30),
        ):
            as_json = Request(request.work, MILLION).to(plain)
            yield Duel(title, request, "plain, JSON", as_json, target)


def _against_scikit_learn() -> Iterator[Duel]:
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
        peer = _on_all_cores(lambda compute=compute: {"value": compute()})
        yield Duel(title, Request(work, n_rows), "scikit-learn", peer, target)


def _against_rapidstats() -> Iterator[Duel]:
    bootstrap = rapidstats.Bootstrap(iterations=1000, seed=0)

    def f1_interval(*data: Any) -> Any:
        return bootstrap.confusion_matrix(*data).fbeta

    for route, shape, compute in (
        ("probability/roc_auc_score", "scores", bootstrap.roc_auc),
        ("classification/f1_score", "binary", f1_interval),
    ):
        work = Workload(route, shape, {"confidence": 0.95})
        interval = partial(compute, *work.columns(100_000, seed=0).values())
        peer = _on_all_cores(
            lambda f=interval: dict(zip(("lower", "value", "upper"), f(), strict=True))
        )
        title = f"interval for {work.name}, 100,000 rows"
        yield Duel(title, Request(work, 100_000), "rapidstats' bootstrap", peer, 20, 1e-3)


def _line(duel: Duel, ours: Server, floor_server: Server) -> list[str]:
    calls = {"ours": duel.request.to(duel.server or ours), "peer": duel.peer}
    seconds, answers = race(calls, patience=0.1 if duel.request.pause else 1)
    if duel.tolerance:
        check_agreement(duel.title, answers["ours"], answers["peer"], duel.tolerance)
    ratio = seconds["peer"] / seconds["ours"]
    outcome = verdict(ratio >= duel.target)
    if ratio < duel.target:
        floor = duel.request.floor(floor_server)
        outcome = floor.verdict(seconds["ours"], aim=seconds["peer"] / duel.target)
        outcome += f": {seconds['ours'] / floor.bare:.2f} times the floor"
    times = [milliseconds(seconds["ours"]), duel.peer_name, milliseconds(seconds["peer"])]
    return [duel.title, *times, f"{ratio:.3g}", f"{duel.target:.2g}", outcome]


def _duels(ours: Server) -> Iterator[Duel]:
    yield from _with_a_null(ours)
    if _NEWEST.exists():
        yield from _on_the_newest_python(ours)
    yield from _against_plain()
    yield from _against_scikit_learn()
    yield from _against_rapidstats()


def main() -> None:
    if not _NEWEST.exists():
        print("Python 3.14 is not measured: `make test-newest` makes its environment.\n")
    with running("scoreline") as ours, running("floor") as floor:
        lines = (_line(duel, ours, floor) for duel in _duels(ours))
        print_table(["work", "ms", "peer", "its ms", "ratio", "target", ""], lines)


if __name__ == "__main__":
    main()
