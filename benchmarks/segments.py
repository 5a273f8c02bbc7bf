"""Weak segments and gaps over HTTP, against pysubgroup and fairlearn in process.

pysubgroup needs an older numpy, so it runs in an environment of its own:
`python -m benchmarks.segments [PYTHON_THAT_HAS_PYSUBGROUP]`
"""

import io
import json
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from fairlearn import metrics as fairlearn
from sklearn.metrics import accuracy_score, recall_score

from benchmarks.servers import Server, running
from benchmarks.timing import milliseconds, print_table, ratio

SEARCH = "/v1/classification/weak_segments"
FAIRNESS = {
    "selection_rate": fairlearn.selection_rate,
    "recall_score": recall_score,
    "accuracy_score": accuracy_score,
}
random = np.random.default_rng(0)


def planted(n: int, n_features: int) -> pd.DataFrame:
    """Seven in ten features are numbers. 4% of the rows have 30% errors, and the others 10%."""
    n_numbers = n_features * 7 // 10
    table = pd.DataFrame({f"x{i}": random.normal(size=n).round(4) for i in range(n_numbers)})
    for i in range(n_features - n_numbers):
        table[f"c{i}"] = pd.Categorical.from_codes(random.integers(0, 5, n), list("abcde"))
    is_weak = (table["x0"] > 0.84) & (table["c0"] == "a")
    y_true = random.integers(0, 2, n)
    is_wrong = random.random(n) < np.where(is_weak, 0.3, 0.1)
    return table.assign(y_true=y_true, y_pred=y_true ^ is_wrong)


def encoded(table: pd.DataFrame, format_: str) -> bytes:
    if format_ == "JSON":
        return json.dumps(table.to_dict("list"), separators=(",", ":")).encode()
    if format_ == "CSV":
        return table.to_csv(index=False).encode()
    buffer = io.BytesIO()
    table.to_parquet(buffer)
    return buffer.getvalue()


def timed(server: Server, path: str, body: bytes, repeats: int = 7) -> tuple[float, dict]:
    calls = [server.post(path, body, {}) for _ in range(repeats)]
    return statistics.median(seconds for seconds, _ in calls), json.loads(calls[0][1])


def pysubgroup_seconds(python: str, table: pd.DataFrame) -> float:
    script = Path(__file__).parent / "peers/subgroups.py"
    run = subprocess.run(
        [python, script], input=encoded(table, "CSV"), stdout=subprocess.PIPE, check=True
    )
    return float(run.stdout)


def search(server: Server, peer: str | None) -> None:
    table = planted(100_000, 10)
    theirs = pysubgroup_seconds(peer, table) if peer else None
    n = len(table)
    wide = table.assign(
        customer=[f"u{each}" for each in random.permutation(n)],
        shop=[f"s{each}" for each in random.integers(0, 5000, n)],
    )
    named = "?features=" + ",".join(wide.columns.drop(["y_true", "y_pred"]))
    cases = [
        *(("100,000 x 10", table, each, "") for each in ("Parquet", "CSV", "JSON")),
        ("and a column of ids, and 5,000 shops", wide, "Parquet", ""),
        ("the same, the ids named as a feature", wide, "Parquet", named),
        ("1,000,000 x 50", planted(1_000_000, 50), "Parquet", ""),
    ]
    lines = []
    for name, rows, format_, query in cases:
        repeats = 7 if len(rows) == n else 2
        seconds, answer = timed(server, SEARCH + query, encoded(rows, format_), repeats)
        speed = theirs / seconds if theirs and rows is table else None
        first = answer["segments"][0]["description"]
        lines.append([name, format_, milliseconds(seconds), ratio(speed), first])
    against = f"times as fast as pysubgroup ({milliseconds(theirs)} ms)" if theirs else ""
    print_table(["weak segments", "format", "ms", against, "first"], lines)


def gaps(server: Server, n: int = 10_000, n_boot: int = 100) -> None:
    y_true = random.integers(0, 2, n)
    group = random.choice(list("abcd"), n)
    table = pd.DataFrame({"y_true": y_true, "y_pred": y_true ^ (random.random(n) < 0.2)})
    frame = partial(fairlearn.MetricFrame, metrics=FAIRNESS, sensitive_features=group, **table)
    start = time.perf_counter()
    theirs = frame(n_boot=n_boot, ci_quantiles=[0.025, 0.975], random_state=0)
    theirs.difference_ci()
    their_seconds = time.perf_counter() - start

    query = f"group_by=group&confidence=0.95&metrics={','.join(FAIRNESS)}"
    body = encoded(table.assign(group=group), "CSV")
    seconds, answer = timed(server, f"/v1/classification/evaluate?{query}", body)
    for name, spread in answer["across_groups"].items():
        expected = theirs.difference()[name], theirs.ratio()[name]
        np.testing.assert_allclose([spread["gap"], spread["ratio"]], expected, rtol=1e-9)
    header = ["gaps with intervals", "ms", f"fairlearn's ms, {n_boot} resamples", "times as fast"]
    figures = milliseconds(seconds), milliseconds(their_seconds), ratio(their_seconds / seconds)
    print_table(header, [[f"{n:,} rows, 4 groups, 3 metrics", *figures]])


if __name__ == "__main__":
    with running("scoreline") as live:
        search(live, sys.argv[1] if sys.argv[1:] else None)
        gaps(live)
