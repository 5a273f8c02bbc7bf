"""Monitors: storing rows through HTTP, and a month's series while more rows arrive.

The peer keeps one SQLite row per prediction, as durably, with no HTTP in between. It answers
the series by reading the rows into pandas and calling scikit-learn for each day.
"""

import argparse
import json
import os
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any
from urllib.request import Request, urlopen

import numpy as np
import orjson
import pandas as pd
import psutil
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks.servers import Server, running

DAY, START = 86_400_000, 1_767_225_600_000
BATCH, LOAD_BATCH, ROUNDS = 10_000, 250_000, 3
DEFINITION = {"task": "classification", "labels": [0, 1]}
MONITOR = "/v1/monitors/benchmark"
SERIES = f"{MONITOR}/series?metrics=f1_score,roc_auc_score&step=1d"
JSON = {"Content-Type": "application/json"}

Columns = dict[str, list[Any]]


class Traffic:
    """Labelled predictions with random 32-character ids, evenly spread over 30 days."""

    def __init__(self, n_rows: int) -> None:
        self.random, self.n_rows, self.n_made = np.random.default_rng(0), n_rows, 0

    def next(self, n: int) -> Columns:
        rows = np.minimum(np.arange(self.n_made, self.n_made + n), self.n_rows - 1)
        self.n_made += n
        digits, score = self.random.bytes(16 * n).hex(), self.random.random(n)
        return {
            "id": [digits[at : at + 32] for at in range(0, 32 * n, 32)],
            "timestamp": (START + rows * 30 * DAY // self.n_rows).tolist(),
            "y_score": score.tolist(),
            "y_true": (self.random.random(n) < score).astype(int).tolist(),
        }


class Peer:
    def __init__(self, path: Path) -> None:
        self.database = sqlite3.connect(path)
        self.database.executescript(
            """
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = FULL;
            CREATE TABLE rows (id TEXT, timestamp INTEGER, y_score REAL, y_true INTEGER);
            CREATE UNIQUE INDEX ids ON rows (id);
            """
        )

    def store(self, columns: Columns) -> None:
        with self.database:
            rows = zip(*columns.values(), strict=True)
            self.database.executemany("INSERT OR REPLACE INTO rows VALUES (?, ?, ?, ?)", rows)

    def series(self) -> list[float]:
        rows = pd.read_sql("SELECT timestamp, y_score, y_true FROM rows", self.database)
        return [
            value
            for _, day in rows.groupby(rows.timestamp // DAY)
            for value in (
                f1_score(day.y_true, day.y_score >= 0.5),
                roc_auc_score(day.y_true, day.y_score),
            )
        ]

    def close(self) -> None:
        self.database.close()


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000, help="in the series")
    parser.add_argument("--database-url", help="a scratch database, in place of a new SQLite file")
    options = parser.parse_args(arguments)
    if options.database_url:
        os.environ["SCORELINE_DATABASE_URL"] = options.database_url
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Peer(Path(folder, "peer.db"))) as peer,
        running("scoreline") as server,
    ):
        _call(server, "PUT", MONITOR, DEFINITION)
        traffic = Traffic(options.rows)
        print("| work | Scoreline | peer | ratio | target |\n|---|---|---|---|---|")
        _batches(server, peer, traffic)
        _batches_with_features(server, traffic.n_made)
        _load_the_rest(server, peer, traffic)
        _series(server, peer, traffic)
        _memory(server, "the series", SERIES)
        _memory(server, "one report on all the rows", f"{MONITOR}/report")
        if options.database_url:
            _call(server, "DELETE", MONITOR)


def _batches(server: Server, peer: Peer, traffic: Traffic) -> None:
    ours = theirs = 0.0
    while traffic.n_made < min(traffic.n_rows, 1_000_000):
        columns = traffic.next(BATCH)
        ours += _post(server, columns)
        theirs += _timed(peer.store, columns)[0]
    work = f"the first {traffic.n_made:,} rows, in batches of {BATCH:,}"
    _print_rates(work, traffic.n_made, ours, theirs, "rows", target=100_000)


def _batches_with_features(server: Server, n_rows: int) -> None:
    """Each format fills a monitor of its own. Of the features, 16 are numbers and 4 are text."""
    names = [f"feature_{n}" for n in range(20)]
    random = np.random.default_rng(0)
    features = {name: random.normal(size=BATCH) for name in names[:16]}
    features |= {name: random.choice(list("abcdefgh"), BATCH) for name in names[16:]}
    writers: dict[str, Callable[[pd.DataFrame], bytes]] = {
        "JSON": lambda table: orjson.dumps(table.to_dict("list")),
        "Parquet": lambda table: table.to_parquet(),
    }
    path = f"{MONITOR}-features"
    for name, write in writers.items():
        _call(server, "PUT", path, {**DEFINITION, "features": names})
        traffic = Traffic(n_rows)
        seconds = 0.0
        while traffic.n_made < n_rows:
            body = write(pd.DataFrame(traffic.next(BATCH) | features))
            seconds += server.post(f"{path}/predictions", body, {})[0]
        rate = _call(server, "GET", path)["n_predictions"] / seconds
        work = f"the same with 20 features, as {name}"
        print(f"| {work} | {rate:,.0f} rows/s | | | 50,000: {_verdict(rate >= 50_000)} |")
        _call(server, "DELETE", path)


def _load_the_rest(server: Server, peer: Peer, traffic: Traffic) -> None:
    """Not timed, so the peer is spared its index."""
    peer.database.execute("DROP INDEX ids")
    while (left := traffic.n_rows - traffic.n_made) > 0:
        columns = traffic.next(min(left, LOAD_BATCH))
        _post(server, columns)
        peer.store(columns)


def _series(server: Server, peer: Peer, traffic: Traffic) -> None:
    """Before each round come new rows, all over the month, and corrections to their labels."""
    ours, theirs = [], []
    for _ in range(ROUNDS):
        columns = traffic.next(BATCH)
        columns["timestamp"] = (START + traffic.random.integers(30 * DAY, size=BATCH)).tolist()
        _post(server, columns)
        columns["y_true"] = [1 - label for label in columns["y_true"]]
        _post(server, {name: columns[name] for name in ("id", "y_true")}, "actuals")
        peer.store(columns)
        seconds, points = _timed(_call, server, "GET", SERIES)
        ours.append(seconds)
        seconds, expected = _timed(peer.series)
        theirs.append(seconds)
        np.testing.assert_allclose([point["value"] for point in points], expected, rtol=1e-9)
    work = f"30 daily F1 and ROC AUC over {traffic.n_rows:,} rows, after new rows and labels"
    a, b = median(ours), median(theirs)
    print(f"| {work} | {a:.2f} s | {b:.2f} s | {b / a:.1f} | ratio 10: {_verdict(b / a >= 10)} |")


def _memory(server: Server, work: str, path: str) -> None:
    time.sleep(3)  # an idle server gives back what earlier requests used
    process = psutil.Process(server.pid)
    idle = peak = process.memory_info().rss
    with ThreadPoolExecutor(1) as client:
        request = client.submit(_timed, _call, server, "GET", path)
        while not request.done():
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.005)
    cost = f"{request.result()[0]:.2f} s, {(peak - idle) / 1e6:,.0f} MB"
    print(f"| {work}: time, and memory above idle | {cost} | | | |")


def _print_rates(work: str, n: int, ours: float, theirs: float, unit: str, target: int) -> None:
    rates = f"{n / ours:,.0f} {unit}/s | {n / theirs:,.0f} | {theirs / ours:.2f}"
    print(f"| {work} | {rates} | {target:,}: {_verdict(n / ours >= target)} |", flush=True)


def _verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def _post(server: Server, columns: Columns, route: str = "predictions") -> float:
    seconds, answer = server.post(f"{MONITOR}/{route}", json.dumps(columns).encode(), JSON)
    if json.loads(answer)["n_stored"] != len(columns["id"]):
        raise RuntimeError(f"Not all rows were stored: {answer!r}")
    return seconds


def _call(server: Server, method: str, path: str, fields: Any = None) -> Any:
    body = None if fields is None else json.dumps(fields).encode()
    with urlopen(Request(server.url + path, body, JSON, method=method)) as response:
        return json.loads(response.read() or "null")


def _timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


if __name__ == "__main__":
    main(sys.argv[1:])
