"""Ordinary requests that can be made in any size, from each family and in each format."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import httpx
import numpy as np
import orjson
import polars as pl

Columns = dict[str, np.ndarray | pl.Series]
Table = Callable[[int, np.random.Generator], Columns]

_WORDS = pl.Series(["cat", "dog", "bird", "fish", "horse", "sheep", "goat", "duck", "frog", "cow"])


@dataclass(frozen=True)
class Case:
    title: str
    path: str
    table: Table
    form: str
    probe: int = 100_000  # rows, in a request that is far from the limit
    has_store: bool = False  # whether the server has been keeping a monitor

    def body(self, n_rows: int) -> bytes:
        return _WRITERS[self.form](self.table(n_rows, np.random.default_rng(0)))


def fits(response: httpx.Response) -> bool:
    """Memory is the only reason for a refusal that is expected."""
    if response.status_code == 413 and "SCORELINE_MEMORY_BYTES" in response.text:
        return False
    assert response.status_code == 200, response.text
    return True


def amounts(n: int, random: np.random.Generator) -> Columns:
    truth = random.random(n) + 1
    return {"y_true": truth, "y_pred": truth + random.random(n) - 0.4}


def labels(n: int, random: np.random.Generator) -> Columns:
    return {"y_true": random.integers(2, size=n), "y_pred": random.integers(2, size=n)}


def words(n: int, random: np.random.Generator) -> Columns:
    return {name: _WORDS.gather(random.integers(10, size=n)) for name in ("y_true", "y_pred")}


def tags(n: int, random: np.random.Generator) -> Columns:
    def column() -> pl.Series:
        return pl.Series(random.integers(500, size=(n, 3))).arr.to_list().cast(pl.List(pl.String))

    return {"y_true": column(), "y_pred": column()}


def classes(n: int, random: np.random.Generator) -> Columns:
    return {name: random.integers(4000, size=n) for name in ("y_true", "y_pred")}


def scores(n: int, random: np.random.Generator) -> Columns:
    score = random.random(n)
    return {"y_true": (random.random(n) < score).astype(int), "y_score": score}


def rounded_scores(n: int, random: np.random.Generator) -> Columns:
    columns = scores(n, random)
    return columns | {"y_score": np.round(columns["y_score"], 4)}


def score_matrix(n: int, random: np.random.Generator) -> Columns:
    return {"y_true": random.integers(10, size=n), "y_score": random.dirichlet(np.ones(10), n)}


def partitions(n: int, random: np.random.Generator) -> Columns:
    return {name: random.integers(50, size=n) for name in ("labels_true", "labels_pred")}


def embeddings(n: int, random: np.random.Generator) -> Columns:
    return {"X": random.normal(size=(n, 384)), "labels": random.integers(10, size=n)}


def ranked_items(n: int, random: np.random.Generator) -> Columns:
    grades = random.integers(4, size=n)
    items = {"query": np.arange(n) // 100, "item": random.permutation(n)}
    return items | {"y_true": grades, "y_score": grades + random.normal(size=n)}


def months(n: int, random: np.random.Generator) -> Columns:
    return _features(5, n, random) | {"month": np.arange(n) * 12 // n}


def in_groups(table: Table, count: Callable[[int], int]) -> Table:
    return lambda n, random: table(n, random) | {"shop": random.integers(count(n), size=n)}


def with_baseline(table: Table, field: str) -> Table:
    def both(n: int, random: np.random.Generator) -> Columns:
        columns = table(n, random)
        theirs = columns[f"y_{field}"] ** random.lognormal(0, 0.2, n)
        return columns | {f"baseline_{field}": theirs}

    return both


def with_features(table: Table, count: int) -> Table:
    return lambda n, random: table(n, random) | _features(count, n, random)


def _features(count: int, n: int, random: np.random.Generator) -> Columns:
    return {f"x{number}": random.random(n) for number in range(count)}


def _json(columns: Columns) -> bytes:
    plain = {k: v.to_list() if isinstance(v, pl.Series) else v for k, v in columns.items()}
    return orjson.dumps(plain, option=orjson.OPT_SERIALIZE_NUMPY)


def _keyed(columns: Columns) -> bytes:
    return pl.DataFrame(columns).to_pandas().to_json().encode()


def _file(write: Callable[[pl.DataFrame, io.BytesIO], object]) -> Callable[[Columns], bytes]:
    def as_bytes(columns: Columns) -> bytes:
        write(pl.DataFrame(columns), file := io.BytesIO())
        return file.getvalue()

    return as_bytes


_WRITERS = {
    "JSON": _json,
    "keyed JSON": _keyed,
    "records": _file(pl.DataFrame.write_json),
    "CSV": _file(pl.DataFrame.write_csv),
    "Arrow": _file(pl.DataFrame.write_ipc_stream),
    "Parquet": _file(pl.DataFrame.write_parquet),
}

_REGRESSION = "regression/evaluate"
_CLASSIFICATION = "classification/evaluate"
_BY_SHOP = "?group_by=shop"
_INTERVALS = "?confidence=0.95"

CASES = [
    *(Case("regression", _REGRESSION, amounts, form) for form in _WRITERS),
    Case("regression, 2 of 40 columns", _REGRESSION, with_features(amounts, 38), "CSV", 30_000),
    Case(
        "regression, 100 groups",
        _REGRESSION + _BY_SHOP,
        in_groups(amounts, lambda _: 100),
        "Parquet",
    ),
    Case("regression, intervals", _REGRESSION + _INTERVALS, amounts, "Arrow"),
    Case("regression, compare", "regression/compare", with_baseline(amounts, "pred"), "Parquet"),
    Case("regression, weak segments", "regression/weak_segments", with_features(amounts, 5), "CSV"),
    Case("0/1 labels", _CLASSIFICATION, labels, "JSON"),
    Case("0/1 labels", _CLASSIFICATION, labels, "keyed JSON"),
    Case("0/1 labels, intervals", _CLASSIFICATION + _INTERVALS, labels, "Parquet"),
    Case("ten words", _CLASSIFICATION, words, "CSV"),
    Case(
        "ten words, 100 groups",
        _CLASSIFICATION + _BY_SHOP,
        in_groups(words, lambda _: 100),
        "Parquet",
    ),
    Case(
        "4,000 classes, groups of 100",
        _CLASSIFICATION + _BY_SHOP,
        in_groups(classes, lambda n: n // 100),
        "CSV",
        20_000,
    ),
    Case("three tags of 500", _CLASSIFICATION, tags, "Parquet", 30_000),
    Case("scores", _CLASSIFICATION, scores, "JSON"),
    Case("scores, 4 decimals", _CLASSIFICATION, rounded_scores, "Parquet"),
    Case(
        "scores, groups of 20",
        _CLASSIFICATION + _BY_SHOP,
        in_groups(scores, lambda n: n // 20),
        "JSON",
        20_000,
    ),
    Case("scores, 100 groups", _CLASSIFICATION + _BY_SHOP, in_groups(scores, lambda _: 100), "CSV"),
    Case("scores, intervals", _CLASSIFICATION + _INTERVALS, scores, "CSV"),
    Case("scores, compare", "classification/compare", with_baseline(scores, "score"), "Arrow"),
    Case(
        "scores, weak segments", "classification/weak_segments", with_features(scores, 5), "Parquet"
    ),
    Case("scores of ten classes", _CLASSIFICATION, score_matrix, "JSON", 30_000),
    Case("two partitions", "clustering/evaluate", partitions, "JSON"),
    Case(
        "silhouette, 384 features",
        "clustering/silhouette_score?sample_size=2000",
        embeddings,
        "JSON",
        3000,
    ),
    Case("ranking, 100 items a query", "ranking/evaluate", ranked_items, "CSV"),
    Case("drift, 5 features", "drift/evaluate?group_by=month&reference=0", months, "Parquet"),
    Case("scores, beside a monitor", _CLASSIFICATION, scores, "JSON", has_store=True),
]
