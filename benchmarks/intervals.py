"""What intervals cost: the same request or series with `confidence`, and without."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import httpx
import numpy as np

from benchmarks.bodies import Body, encode
from benchmarks.servers import Server, running
from benchmarks.timing import milliseconds, print_table, race, ratio
from benchmarks.workloads import Columns

HOUR = 3_600_000
START = 1_767_225_600_000
BATCH = 250_000
PATIENCE = 3  # seconds
CONFIDENCE = {"confidence": 0.95}


def _amounts(n: int) -> Columns:
    random = np.random.default_rng(0)
    y_true = random.normal(10, 2, n)
    ours, theirs = y_true + random.normal(size=(2, n))
    return {"y_true": y_true, "y_pred": ours, "baseline_pred": theirs}


def _scores(n: int, share: float = 0.4) -> Columns:
    random = np.random.default_rng(0)
    y_true = (random.random(n) < share).astype(int)
    ours, theirs = 1 / (1 + np.exp(1 - 2 * y_true - random.normal(size=(2, n))))
    return {"y_true": y_true, "y_score": ours, "baseline_score": theirs}


def _rare(n: int) -> Columns:
    """Too few positives for sections."""
    return _scores(n, 100 / n)


def _users(n: int) -> Columns:
    return _scores(n) | {"resample_by": np.random.default_rng(1).integers(n // 20, size=n)}


REQUESTS = [
    ("regression", "regression", _amounts),
    ("two classes", "classification", _scores),
    ("two classes, 20 rows a unit", "classification", _users),
    ("two classes, 100 positives", "classification", _rare),
]
SERIES = [
    ("1,000,000 rows in 30 windows", 1_000_000, 30 * 24, "1d"),
    ("a year of hours, 3 rows each", 3 * 8760, 8760, "1h"),
]


def _one_model(columns: Columns) -> Columns:
    return {name: column for name, column in columns.items() if "baseline" not in name}


def _post(server: Server, route: str, body: Body) -> tuple[float, bytes]:
    return server.post(f"/v1/{route}{body.query}", body.content, body.headers)


def _requests(server: Server) -> Iterator[list[str]]:
    for title, task, make in REQUESTS:
        for n in (100_000, 1_000_000):
            columns = make(n)
            one = encode(_one_model(columns), "Arrow")
            both = encode(columns, "Arrow")
            evaluate = partial(_post, server, f"{task}/evaluate")
            calls = {
                "plain": partial(evaluate, one.with_options({})),
                "confidence": partial(evaluate, one.with_options(CONFIDENCE)),
                "compare": partial(_post, server, f"{task}/compare", both.with_options({})),
            }
            yield [title, f"{n:,}", *_against_plain(race(calls, PATIENCE)[0])]


def _series(client: httpx.Client) -> Iterator[list[str]]:
    for task, make in (("regression", _amounts), ("classification", _scores)):
        for title, n, n_hours, step in SERIES:
            monitor = f"/v1/monitors/{task}-{step}"
            times = START + np.arange(n) * (n_hours * HOUR) // n
            _fill(client, monitor, task, _one_model(make(n)) | {"timestamp": times})
            get = partial(_get, client, f"{monitor}/series")
            calls = {
                "plain": partial(get, {"step": step}),
                "confidence": partial(get, {"step": step, **CONFIDENCE}),
            }
            yield [task, title, *_against_plain(race(calls, PATIENCE)[0])]


def _fill(client: httpx.Client, monitor: str, task: str, columns: Columns) -> None:
    labels = {"labels": [0, 1]} if task == "classification" else {}
    client.put(monitor, json={"task": task, **labels}).raise_for_status()
    for start in range(0, len(columns["y_true"]), BATCH):
        batch = {name: column[start : start + BATCH].tolist() for name, column in columns.items()}
        client.post(f"{monitor}/predictions", json=batch).raise_for_status()


def _get(client: httpx.Client, path: str, parameters: dict[str, Any]) -> tuple[float, bytes]:
    start = time.perf_counter()
    answer = client.get(path, params=parameters).raise_for_status().content
    return time.perf_counter() - start, answer


def _against_plain(seconds: dict[str, float]) -> Iterator[str]:
    plain, *others = seconds.values()
    yield milliseconds(plain)
    for each in others:
        yield milliseconds(each)
        yield ratio(each / plain)


def main() -> None:
    costs = ["without, ms", "with, ms", "times"]
    with running("scoreline") as server, httpx.Client(base_url=server.url, timeout=600) as client:
        print_table(["evaluate", "rows", *costs, "compare, ms", "times"], _requests(server))
        print_table(["series", "rows", *costs], _series(client))


if __name__ == "__main__":
    main()
