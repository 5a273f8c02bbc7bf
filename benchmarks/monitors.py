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
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from io import BytesIO
from pathlib import Path
from statistics import median
from typing import Any
from urllib.request import Request, urlopen

import numpy as np
import orjson
import pandas as pd
import psutil
import pyarrow as pa
from pyarrow.csv import write_csv
from pyarrow.parquet import write_table
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks.servers import Server, running
from benchmarks.timing import verdict

DAY, START = 86_400_000, 1_767_225_600_000
MILLION = 1_000_000
BATCH = 10_000
LOAD_BATCH = 250_000
ROUNDS = 3
DEFINITION = {"task": "classification", "labels": [0, 1]}
MONITOR = "/v1/monitors/benchmark"
SERIES = f"{MONITOR}/series?metrics=f1_score,roc_auc_score&step=1d"
JSON = {"Content-Type": "application/json"}
LONG_RETENTION = 10_000  # days

Columns = dict[str, list[Any]]


def _as_file(write: Callable[..., None], columns: Columns) -> bytes:
    write(pa.table(columns), file := BytesIO())
    return file.getvalue()


WRITERS: dict[str, Callable[[Columns], bytes]] = {
    "JSON": orjson.dumps,
    "CSV": partial(_as_file, write_csv),
    "Parquet": partial(_as_file, write_table),
}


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
    parser.add_argument("--rows", type=int, default=MILLION, help="in the series")
    parser.add_argument("--only", choices=["plain", "features"], help="the batches to send")
    parser.add_argument("--database-url", help="a scratch database, in place of a new SQLite file")
    options = parser.parse_args(arguments)
    if options.database_url:
        os.environ["SCORELINE_DATABASE_URL"] = options.database_url
    print("| work | Scoreline | peer | ratio | target |\n|---|---|---|---|---|")
    if options.only != "features":
        _plain_rows(options.rows)
    if options.only != "plain":
        for name in WRITERS:
            _batches_with_features(name, min(options.rows, MILLION))


@contextmanager
def _serving(**definition: Any) -> Iterator[Server]:
    with running("scoreline", release_interval=1) as server:  # so that its memory can be weighed
        _call(server, "PUT", MONITOR, DEFINITION | definition)
        yield server
        if "SCORELINE_DATABASE_URL" in os.environ:
            _call(server, "DELETE", MONITOR)


def _plain_rows(n_rows: int) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Peer(Path(folder, "peer.db"))) as peer,
        _serving(retention_days=LONG_RETENTION) as server,
    ):
        traffic = Traffic(n_rows)
        _batches(server, peer, traffic)
        _load_the_rest(server, peer, traffic)
        _series(server, peer, traffic)
        _memory(server, "the series", SERIES)
        _memory(server, "one report on all the rows", f"{MONITOR}/report")
        _expired_rows(server, traffic)


def _batches(server: Server, peer: Peer, traffic: Traffic) -> None:
    ours = theirs = 0.0
    while traffic.n_made < min(traffic.n_rows, MILLION):
        columns = traffic.next(BATCH)
        ours += _post(server, columns)
        theirs += _timed(peer.store, columns)[0]
    n = traffic.n_made
    rates = f"{n / ours:,.0f} rows/s | {n / theirs:,.0f} | {theirs / ours:.2f}"
    work = f"the first {n:,} rows, in batches of {BATCH:,}"
    print(f"| {work} | {rates} | 100,000: {verdict(n / ours >= 100_000)} |", flush=True)


def _batches_with_features(format_: str, n_rows: int) -> None:
    """Of the features, 16 are numbers and 4 are text."""
    names = [f"feature_{n}" for n in range(20)]
    random = np.random.default_rng(0)
    features = {name: random.normal(size=BATCH).tolist() for name in names[:16]}
    features |= {name: random.choice(list("abcdefgh"), BATCH).tolist() for name in names[16:]}
    traffic = Traffic(n_rows)
    seconds = 0.0
    with _serving(features=names) as server:
        while traffic.n_made < n_rows:
            body = WRITERS[format_](traffic.next(BATCH) | features)
            seconds += server.post(f"{MONITOR}/predictions", body, {})[0]
        rate = _call(server, "GET", MONITOR)["n_predictions"] / seconds
    work = f"the same with 20 features, as {format_}"
    print(f"| {work} | {rate:,.0f} rows/s | | | 50,000: {verdict(rate >= 50_000)} |", flush=True)


def _expired_rows(server: Server, traffic: Traffic) -> None:
    """One that is past its retention when it comes must not cost a search through all the ids."""
    live, expired = (
        median(_post(server, traffic.next(1) | {"timestamp": [time]}) for _ in range(50))
        for time in (START, START - LONG_RETENTION * DAY)
    )
    times = f"{expired * 1000:.1f} ms | {live * 1000:.1f} ms"
    work = "one row that has expired, beside one that has not"
    print(f"| {work} | {times} | {live / expired:.1f} | ratio 0.5: {verdict(expired < 2 * live)} |")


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
    print(f"| {work} | {a:.2f} s | {b:.2f} s | {b / a:.1f} | ratio 10: {verdict(b / a >= 10)} |")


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


def _post(server: Server, columns: Columns, route: str = "predictions") -> float:
    seconds, answer = server.post(f"{MONITOR}/{route}", orjson.dumps(columns), JSON)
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
