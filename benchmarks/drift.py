"""Drift and estimates through HTTP, beside Evidently and NannyML if their Pythons are given."""

import argparse
import io
import json
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

import httpx
import numpy as np
import pandas as pd
import psutil

from benchmarks.monitors import DAY, START
from benchmarks.servers import ROOT, Server, running
from benchmarks.timing import print_table, ratio

PARQUET = {"Content-Type": "application/vnd.apache.parquet"}
FEATURES = [f"x{number}" for number in range(20)]
METRICS = ["roc_auc_score", "f1_score", "accuracy_score"]
BINARY = {"task": "classification", "labels": [0, 1]}
BATCH = 100_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evidently", help="a Python that has it, with pandas<3 and pyarrow")
    parser.add_argument("--nannyml", help="a Python that has it")
    parser.add_argument("--census", help="NannyML's employment data as Parquet, with `chunk`")
    parser.add_argument("--rows", type=int, default=5_000_000, help="in the month of windows")
    options = parser.parse_args()
    with (
        running("scoreline", release_interval=1) as server,  # so that its memory can be weighed
        httpx.Client(base_url=server.url, timeout=900) as http,
    ):
        one_request(server, options.evidently)
        if options.census:
            census(http, options.census, options.nannyml)
        if options.rows:
            a_month(server, http, options.rows)


def one_request(server: Server, python: str | None) -> None:
    """A million rows in two months. Three of the 20 columns shift by half a deviation."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1_000_000, 20)), columns=FEATURES)
    table["month"] = np.repeat(["2026-01", "2026-02"], 500_000)
    table.loc[500_000:, FEATURES[:3]] += 0.5
    body = _parquet(table)
    path = "/v1/drift/evaluate?group_by=month&reference=2026-01"
    server.post(path, body, PARQUET)  # the peer's time leaves out its imports too
    runs = [server.post(path, body, PARQUET) for _ in range(5)]
    seconds = median(seconds for seconds, _ in runs)
    n_drifted = sum(column["drifted"] for column in json.loads(runs[0][1])["columns"])
    rows = [["Scoreline", f"{seconds:.2f}", n_drifted, ""]]
    if python:
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(body)
            peer = _peer(python, "evidently", file.name)
        times = ratio(peer["seconds"] / seconds)
        rows.append(["Evidently", f"{peer['seconds']:.2f}", int(peer["n_drifted"]), times])
    print_table(["1M rows, 20 columns", "seconds", "drifted", "times ours"], rows)


def census(http: httpx.Client, path: str, python: str | None) -> None:
    """Each chunk is logged as a day. The time is that of the series, calibration included."""
    table = pd.read_parquet(path)
    names = {"predicted_probability": "y_score", "prediction": "y_pred", "employed": "y_true"}
    logged = table[list(names)].rename(columns=names)
    logged["timestamp"] = START + table.chunk * DAY
    logged["id"] = range(len(table))
    monitor = "/v1/monitors/census"
    http.put(monitor, json=BINARY | {"window": "1d"}).raise_for_status()
    _log(http, monitor, logged.assign(y_true=logged.y_true.where(table.chunk < 0)))
    series = f"{monitor}/series?metrics={','.join(METRICS)}&step=1d&from={START}"
    seconds = median(_timed(http, f"{series}&estimate=true") for _ in range(5))
    points = pd.DataFrame(http.get(f"{series}&estimate=true").json())
    _log(http, monitor, logged)
    points["value"] = [point["value"] for point in http.get(series).json()]
    by_metric = dict(list(points.groupby("metric")))

    def errors(estimates: Any) -> list[str]:
        return [f"{np.abs(by_metric[m].value - estimates[m]).mean():.6f}" for m in METRICS]

    held = points.value.between(points.estimate_lower, points.estimate_upper).mean()
    ours = errors({name: each.estimate for name, each in by_metric.items()})
    rows = [["Scoreline", f"{seconds:.3f}", *ours, f"{held:.0%}", ""]]
    if python:
        peer = _peer(python, "nannyml", path)
        times = ratio(peer["seconds"] / seconds)
        rows.append(["NannyML", f"{peer['seconds']:.3f}", *errors(peer["estimates"]), "", times])
    print_table(["census, mean error", "seconds", *METRICS, "in bounds", "times ours"], rows)


def a_month(server: Server, http: httpx.Client, n_rows: int) -> None:
    """Thirty days with 20 features. The first seven, the default reference, have their labels."""
    random = np.random.default_rng(0)
    monitor = "/v1/monitors/month"
    http.put(monitor, json=BINARY | {"features": FEATURES}).raise_for_status()
    for first in range(0, n_rows, BATCH):
        rows = np.arange(first, min(first + BATCH, n_rows))
        batch = pd.DataFrame(random.normal(size=(len(rows), 20)), columns=FEATURES)
        batch["id"] = rows
        batch["timestamp"] = START + rows * 30 * DAY // n_rows
        batch["y_score"] = random.random(len(rows))
        truth = random.random(len(rows)) < batch.y_score
        batch["y_true"] = truth.astype(float).where(batch.timestamp < START + 7 * DAY)
        _log(http, monitor, batch)
    queries = {
        "drift of the score and 20 features": "drift?step=1d",
        "drift of the score": "drift?step=1d&columns=y_score",
        "three estimates": f"series?step=1d&estimate=true&metrics={','.join(METRICS)}",
    }
    print_table(
        [f"30 daily windows of {n_rows:,} rows", "seconds", "more memory, MB"],
        ([work, *_weighed(server, http, f"{monitor}/{query}")] for work, query in queries.items()),
    )


def _weighed(server: Server, http: httpx.Client, path: str) -> tuple[str, int]:
    time.sleep(3)  # an idle server gives back what earlier work took
    process = psutil.Process(server.pid)
    before = peak = process.memory_info().rss
    with ThreadPoolExecutor(1) as pool:
        seconds = pool.submit(_timed, http, path)
        while not seconds.done():
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.005)
    return f"{seconds.result():.2f}", (peak - before) // 1_000_000


def _timed(http: httpx.Client, path: str) -> float:
    return http.get(path).raise_for_status().elapsed.total_seconds()


def _log(http: httpx.Client, monitor: str, rows: pd.DataFrame) -> None:
    http.post(f"{monitor}/predictions", content=_parquet(rows), headers=PARQUET).raise_for_status()


def _parquet(table: pd.DataFrame) -> bytes:
    file = io.BytesIO()
    table.to_parquet(file)
    return file.getvalue()


def _peer(python: str, name: str, path: str) -> Any:
    command = [python, "-I", str(ROOT / "benchmarks/peers/monitoring.py"), name, path]
    return json.loads(subprocess.check_output(command).splitlines()[-1])


if __name__ == "__main__":
    main()
