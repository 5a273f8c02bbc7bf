"""Five metrics of a large run: over HTTP, beside pytrec_eval on trec_eval's two files."""

import argparse
import io
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import polars as pl
import pytrec_eval

from benchmarks.servers import Server, running
from benchmarks.timing import check_agreement, milliseconds, print_table

MEASURES = {
    "ndcg_score@10": "ndcg_cut_10",
    "mean_average_precision": "map",
    "mean_reciprocal_rank": "recip_rank",
    "precision_at_k@10": "P_10",
    "recall_at_k@100": "recall_100",
}
PATH = f"/v1/ranking/evaluate?metrics={','.join(MEASURES)}"

_COLLECTION = 8_800_000  # documents, as in MS MARCO, so that most ids occur once
_JUDGED = 20  # for each query, of which half were retrieved


def simulate(n_queries: int, depth: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A run, best first, and its judgements."""
    random = np.random.default_rng(0)
    size = depth + _JUDGED // 2
    items = np.stack([random.choice(_COLLECTION, size, replace=False) for _ in range(n_queries)])
    scores = (30 - random.uniform(0.001, 0.04, (n_queries, depth)).cumsum(axis=1)).round(4)
    early = random.geometric(0.1, (n_queries, _JUDGED // 2)).cumsum(axis=1).clip(max=depth) - 1
    judged = np.hstack([np.take_along_axis(items, early, axis=1), items[:, depth:]])

    def table(ids: np.ndarray, **column: np.ndarray) -> pl.DataFrame:
        query = np.arange(n_queries).repeat(ids.shape[1])
        numbered = pl.DataFrame({"query": query, "item": ids.ravel(), **column})
        return numbered.with_columns(query=pl.format("q{}", "query"), item=pl.format("D{}", "item"))

    qrels = table(judged, y_true=random.integers(4, size=judged.size))
    run = table(items[:, :depth], y_score=scores.ravel())
    return run, qrels.unique(["query", "item"], maintain_order=True)


def bodies(run: pl.DataFrame, qrels: pl.DataFrame) -> dict[str, bytes]:
    long = run.join(qrels, ["query", "item"], "full", coalesce=True, maintain_order="left_right")
    retrieved = run.group_by("query", maintain_order=True).agg(retrieved="item")
    relevant = qrels.group_by("query").agg(relevant="item", relevance="y_true")
    writers = {
        "long table, CSV": long.write_csv,
        "long table, Parquet": long.write_parquet,
        "lists of ids, Parquet": retrieved.join(relevant, "query").write_parquet,
    }
    files = {name: io.BytesIO() for name in writers}
    for name, write in writers.items():
        write(files[name])
    return {name: file.getvalue() for name, file in files.items()}


def write_trec_files(run: pl.DataFrame, qrels: pl.DataFrame, folder: Path) -> None:
    rank = pl.int_range(1, pl.len() + 1).over("query").alias("rank")
    lines = run.select("query", pl.lit("Q0"), "item", rank, "y_score", tag=pl.lit("run"))
    lines.write_csv(folder / "run", separator=" ", include_header=False)
    lines = qrels.select("query", pl.lit(0), "item", "y_true")
    lines.write_csv(folder / "qrels", separator=" ", include_header=False)


def with_pytrec_eval(folder: Path) -> tuple[float, dict[str, Any]]:
    start = time.perf_counter()
    with open(folder / "qrels") as qrels, open(folder / "run") as run:
        evaluator = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(qrels), MEASURES.values())
        queries = evaluator.evaluate(pytrec_eval.parse_run(run)).values()
    means = {ours: np.mean([each[name] for each in queries]) for ours, name in MEASURES.items()}
    metrics = {name: {"value": float(mean)} for name, mean in means.items()}
    return time.perf_counter() - start, {"metrics": metrics}


def over_http(server: Server, body: bytes) -> tuple[float, dict[str, Any]]:
    seconds, answer = server.post(PATH, body, {})
    return seconds, orjson.loads(answer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=7000)
    parser.add_argument("--depth", type=int, default=1000)
    arguments = parser.parse_args()
    run, qrels = simulate(arguments.queries, arguments.depth)
    with tempfile.TemporaryDirectory() as folder, running("scoreline") as server:
        write_trec_files(run, qrels, Path(folder))
        calls = {"pytrec_eval, from files": partial(with_pytrec_eval, Path(folder))}
        calls |= {
            name: partial(over_http, server, body) for name, body in bodies(run, qrels).items()
        }
        turns = [{name: call() for name, call in calls.items()} for _ in range(3)]
    seconds = {name: float(np.median([turn[name][0] for turn in turns])) for name in calls}
    peer = next(iter(calls))
    for name, (_, answer) in turns[0].items():
        check_agreement(name, answer, turns[0][peer][1])
    rows = (
        [name, milliseconds(each), f"{each / seconds[peer]:.2f}"] for name, each in seconds.items()
    )
    print_table(["", "ms", "share of pytrec_eval's time"], rows)


if __name__ == "__main__":
    main()
