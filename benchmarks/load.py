"""Throughput, memory, growth, start-up and health under load. Needs Linux and wrk."""

import json
import re
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import httpx
import numpy as np
import orjson

from benchmarks.floors import formula_seconds
from benchmarks.servers import Server, running, running_release
from benchmarks.timing import milliseconds, verdict
from benchmarks.workloads import Workload
from benchmarks.wrk import post_json

Row = tuple[
    str, str, str, bool
]  # the work, its target, what was measured, and whether that meets it

MSE = "/v1/regression/mean_squared_error"
REPORT = "/v1/classification/classification_report"
AUC = "/v1/probability/roc_auc_score"
SILHOUETTE = "/v1/clustering/silhouette_score"
JSON = {"Content-Type": "application/json"}

_FIRST = "f1a0818"  # version 1.0.0
_random = np.random.default_rng(0)


def main() -> None:
    print("| work | target | measured | |\n|---|---|---|---|")
    for measure in start_up, throughput, peak_memory, growth, silhouette_memory, health_under_load:
        for work, target, measured, is_met in measure():
            print(f"| {work} | {target} | {measured} | {verdict(is_met)} |", flush=True)


def start_up() -> Iterator[Row]:
    def once() -> float:
        began = time.perf_counter()
        with running("scoreline", workers=2) as server:
            server.post(REPORT, _labels(100), JSON)
            return time.perf_counter() - began

    seconds = median(once() for _ in range(5))
    yield "start to first report, median of 5", "under 1 s", f"{seconds:.2f} s", seconds < 1


def throughput() -> Iterator[Row]:
    work = "100-row reports under wrk, 64 connections"
    if not shutil.which("wrk"):
        yield work, "", "not measured: wrk is not installed", False
        return
    body = _labels(100)
    with running("scoreline") as ours, running("plain") as plain, running_release(_FIRST) as first:
        rounds = [[_wrk(server, body) for server in (ours, plain, first)] for _ in range(3)]
    (rate, p99), (plain_rate, plain_p99), (first_rate, _) = np.median(rounds, axis=0)
    measured = (
        f"{rate / plain_rate:.1f}x: {rate:,.0f} against {plain_rate:,.0f} a second; "
        f"p99 {p99:,.0f} against {plain_p99:,.0f} ms"
    )
    yield work, "4x plain, at a lower p99", measured, rate >= 4 * plain_rate and p99 < plain_p99
    measured = (
        f"{rate / first_rate:.2f}x: {rate:,.0f} against {first_rate:,.0f} a second; "
        f"the floor allows {1 / _floor_seconds(body):,.0f}"
    )
    yield "the same", "twice version 1.0.0", measured, rate >= 2 * first_rate


def _floor_seconds(body: bytes) -> float:
    with running("floor") as floor:
        rate, _ = _wrk(floor, body, "/parse")
    columns = {field: np.array(column) for field, column in orjson.loads(body).items()}
    report = Workload(REPORT.removeprefix("/v1/"), "classes")
    return 1 / rate + formula_seconds(report, columns)


def peak_memory() -> Iterator[Row]:
    for name, path, rows in ("MSE", MSE, _floats), ("report", REPORT, _labels):
        small, large = rows(100), rows(1_000_000)
        peak, left = _memory_above_idle("scoreline", path, small, large)
        plain, _ = _memory_above_idle("plain", path, small, large)
        yield (
            f"peak memory above idle, {name}, 1M rows of JSON",
            "at most 0.67 of plain's, and given back",
            f"{peak / plain:.2f}: {peak:.0f} against {plain:.0f} MB; {left:.0f} MB left after 2 s",
            peak <= plain * 2 / 3 and left < max(peak / 10, 2),
        )


def growth() -> Iterator[Row]:
    cases = ("MSE", MSE, _floats), ("report", REPORT, _labels), ("ROC AUC", AUC, _scores)
    for name, path, rows in cases:
        (time_1m, peak_1m), (time_10m, peak_10m) = (
            _time_and_peak(path, rows(100), rows(n_rows)) for n_rows in (1_000_000, 10_000_000)
        )
        measured = (
            f"time {time_10m / time_1m:.1f}x: {milliseconds(time_1m)} to {milliseconds(time_10m)} "
            f"ms; memory {peak_10m / peak_1m:.1f}x: {peak_1m:.0f} to {peak_10m:.0f} MB"
        )
        is_met = time_10m <= 15 * time_1m and peak_10m <= 15 * peak_1m
        yield f"{name}, from 1M to 10M rows of JSON", "at most 15x", measured, is_met


def _time_and_peak(path: str, small: bytes, large: bytes) -> tuple[float, float]:
    with running("scoreline") as server:
        server.post(path, small, JSON)
        idle = _reset_peak(server)
        server.post(path, large, JSON)
        peak = _megabytes(server, "VmHWM") - idle
        return median(server.post(path, large, JSON)[0] for _ in range(3)), peak


def silhouette_memory() -> Iterator[Row]:
    small, large = (
        _json(X=_random.normal(size=(n, 16)), labels=np.arange(n) % 10) for n in (100, 100_000)
    )
    peak, _ = _memory_above_idle("scoreline", SILHOUETTE, small, large)
    work = "peak memory above idle, silhouette, 100,000 x 16"
    yield work, "under 300 MB", f"{peak:.0f} MB", peak < 300


def health_under_load() -> Iterator[Row]:
    large, small, probes, reports = _floats(1_000_000), _labels(100), [], []
    with (
        running("scoreline") as server,
        httpx.Client(base_url=server.url) as http,
        ThreadPoolExecutor(12) as pool,
    ):
        clients = [Server(server.port, server.pid) for _ in range(12)]
        sent = [pool.submit(each.post, MSE, large, JSON) for each in clients]
        while not all(each.done() for each in sent):
            probes.append(http.get("/health/live").raise_for_status().elapsed.total_seconds())
            reports.append(server.post(REPORT, small, JSON)[0])
            time.sleep(0.01)
        longest = max(each.result()[0] for each in sent)
    yield (
        "slowest `/health/live` under a dozen 1M-row requests, one worker",
        "within 0.5 s, and small requests get through",
        f"{max(probes):.3f} s; small reports {max(reports):.3f} s; the dozen {longest:.1f} s",
        max(probes) < 0.5,
    )


def _wrk(server: Server, body: bytes, path: str = REPORT) -> tuple[float, float]:
    """Requests a second, and the 99th percentile of their latency in milliseconds."""
    server.post(path, body, JSON)
    load = post_json(server.url + path, f"wrk.body = {json.dumps(body.decode())}", 64)
    server.post(path, body, JSON)  # waits out the requests that wrk left behind
    return load.rate, load.p99


def _memory_above_idle(kind: str, path: str, small: bytes, large: bytes) -> tuple[float, float]:
    """The kernel's record of the peak during one request, and what is left after it, in MB."""
    with running(kind) as server:
        server.post(path, small, JSON)
        idle = _reset_peak(server)
        server.post(path, large, JSON)
        time.sleep(2)
        return _megabytes(server, "VmHWM") - idle, _megabytes(server, "VmRSS") - idle


def _reset_peak(server: Server) -> float:
    Path(f"/proc/{server.pid}/clear_refs").write_text("5")
    return _megabytes(server, "VmRSS")


def _megabytes(server: Server, field: str) -> float:
    status = Path(f"/proc/{server.pid}/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) * 1024 / 1e6


def _scores(n: int) -> bytes:
    return _json(y_true=_random.integers(2, size=n), y_score=_random.random(n))


def _labels(n: int) -> bytes:
    return _json(y_true=_random.integers(5, size=n), y_pred=_random.integers(5, size=n))


def _floats(n: int) -> bytes:
    return _json(y_true=_random.normal(size=n), y_pred=_random.normal(size=n))


def _json(**columns: np.ndarray) -> bytes:
    return orjson.dumps(columns, option=orjson.OPT_SERIALIZE_NUMPY)


if __name__ == "__main__":
    main()
