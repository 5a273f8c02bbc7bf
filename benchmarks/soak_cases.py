"""The soak's requests: good and bad, heavy ones, and ones too slow to wait for."""

import gzip
import io
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import httpx
import numpy as np
import orjson
import pandas as pd
import polars as pl
from sklearn import metrics

MONITOR = "monitors/soak"


@dataclass(frozen=True)
class Case:
    route: str
    body: bytes
    value: float | None = None  # by scikit-learn; None where the request must be refused
    status: int = 200
    content_type: str = ""

    def outcome(self, http: httpx.Client) -> str:
        headers = {"Content-Type": self.content_type}
        response = http.post(f"/v1/{self.route}", content=self.body, headers=headers)
        if response.status_code == 503 and "retry-after" in response.headers:
            return "busy"
        if response.status_code != self.status:
            return f"status {response.status_code} from {self.route}"
        if self.value is None:
            is_problem = response.headers["content-type"] == "application/problem+json"
            return "refused" if is_problem else f"no problem+json from {self.route}"
        answer = response.json()
        found = answer["score" if "score" in answer else "value"]
        is_right = math.isclose(found, self.value, rel_tol=1e-9, abs_tol=1e-12)
        return "right" if is_right else f"wrong answer from {self.route}"


def usual() -> list[Case]:
    return [case for n in (100, 10_000, 300_000) for case in (*_good(n), *_bad(n))]


def heavy() -> Iterator[Case]:
    """Each takes a third of 512 MiB or more, and the last would take twice as much as there is."""
    generator = np.random.default_rng(0)
    labels = dict(
        zip(["y_true", "y_pred"], generator.integers(2, size=(2, 3_000_000)), strict=True)
    )
    yield Case("classification/evaluate", _json(labels), metrics.accuracy_score(**labels))

    truth = labels["y_true"][:600_000]
    scores = {"y_true": truth, "y_score": generator.random(len(truth))}
    accuracy = metrics.accuracy_score(truth, scores["y_score"] >= 0.5)
    rows = np.arange(len(truth))
    grouped = scores | {"group_by": {"shop": rows % 25_000}}
    yield Case("classification/evaluate", _json(grouped), accuracy)

    names = ["y_true", "y_pred", *(f"x{number}" for number in range(38))]
    table = pl.DataFrame(generator.random((200_000, 40)).round(8), names)
    fit = metrics.r2_score(table["y_true"], table["y_pred"])
    yield Case("regression/r2_score", table.write_csv().encode(), fit)

    points = {"X": generator.normal(size=(10_000, 384)), "labels": rows[:10_000] % 10}
    sampled = points | {"sample_size": 2000, "random_state": 0}
    yield Case("clustering/silhouette_score", _json(sampled), metrics.silhouette_score(**sampled))

    curves = ["roc_curve", "precision_recall_curve", "det_curve", "gain_curve"]
    traced = scores | {"group_by": {"shop": rows % 1200}, "metrics": curves}
    yield Case("classification/evaluate", _json(traced), status=413)


def endless() -> Iterator[Case]:
    """Each would run for many seconds. One without a body is a GET."""
    generator = np.random.default_rng(0)
    points = {"X": generator.random((150_000, 2)), "labels": np.arange(150_000) % 10}
    yield Case("clustering/silhouette_score", _json(points))
    reals = dict(zip(["y_true", "y_pred"], generator.random((2, 200_000)), strict=True))
    intervals = {"group_by": {"shop": np.arange(200_000) % 100}, "confidence": 0.9}
    yield Case("regression/evaluate", _json(reals | intervals | {"n_resamples": 2000}))
    resampled = (
        "metrics=r2_score,d2_pinball_score,mean_pinball_loss&confidence=0.9&n_resamples=20000"
    )
    yield Case(f"{MONITOR}/series?step=1h&{resampled}", b"")


def _good(n: int) -> Iterator[Case]:
    generator = np.random.default_rng(n)
    truth, noise = generator.normal(size=(2, n))
    reals = {"y_true": truth, "y_pred": truth + noise}
    labels = {name: np.digitize(column, [-1, 0, 1]) for name, column in reals.items()}
    words = {name: np.array(["a", "b", "c", "d"])[codes].tolist() for name, codes in labels.items()}
    scores = {"y_true": (truth > 0).astype(int), "y_score": truth + noise}
    points = {"X": generator.normal(size=(min(n, 3000), 8)), "labels": labels["y_true"][:3000]}

    for write in _WRITERS:
        yield Case("regression/r2_score", write(reals), metrics.r2_score(**reals))
        yield Case("probability/roc_auc_score", write(scores), metrics.roc_auc_score(**scores))
        yield Case("classification/evaluate", write(words), metrics.accuracy_score(**labels))
    grouped = _json({**labels, "group_by": {"fold": np.arange(n) % 20}})
    yield Case("classification/evaluate", grouped, metrics.accuracy_score(**labels))
    with_interval = _json({**scores, "confidence": 0.95})
    yield Case("probability/roc_auc_score", with_interval, metrics.roc_auc_score(**scores))
    yield Case("clustering/silhouette_score", _json(points), metrics.silhouette_score(**points))


def _bad(n: int) -> Iterator[Case]:
    column, route = np.random.default_rng(n).normal(size=n), "regression/r2_score"
    whole = _json({"y_true": column, "y_pred": column})
    yield Case(route, whole[:-9], status=400)
    yield Case(route, gzip.compress(whole, 1)[:-9], status=400)
    yield Case(route, whole, status=415, content_type="image/png")
    yield Case("regression/r2", whole, status=404)
    yield Case(route, _json({"y_true": column, "y_pred": column[1:]}), status=422)
    yield Case(route, _json({"y_true": column, "y_pred": [*column[1:], None]}), status=422)
    yield Case(route, _json({"y_true": column, "y_prd": column}), status=422)
    classes = np.arange(max(n, 6000))
    too_many = _json({"y_true": classes, "y_pred": classes})
    yield Case("classification/confusion_matrix", too_many, status=413)


def _json(fields: dict) -> bytes:
    return orjson.dumps(fields, option=orjson.OPT_SERIALIZE_NUMPY)


def _arrow(columns: dict) -> bytes:
    pd.DataFrame(columns).to_feather(file := io.BytesIO())
    return file.getvalue()


_WRITERS: list[Callable[[dict], bytes]] = [
    _json,
    _arrow,
    lambda columns: gzip.compress(_json(columns), 1),
    lambda columns: pd.DataFrame(columns).to_csv(index=False).encode(),
    lambda columns: pd.DataFrame(columns).to_parquet(),
]
