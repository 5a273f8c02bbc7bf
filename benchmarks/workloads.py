"""What is sent: every route on its typical data, then the kinds of data that could be slow."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import sklearn.metrics

from app.core.metrics import CATALOG
from app.core.summaries.points import Points
from app.core.summaries.quantiles import Quantiles, ScaledErrors
from tests.metrics.oracles import ORACLES
from tests.metrics.samples import simulate, weights

Columns = dict[str, np.ndarray]
Change = Callable[[Columns, np.random.Generator], Columns]


@dataclass(frozen=True)
class Workload:
    route: str
    shape: str
    options: dict[str, Any] = field(default_factory=dict)
    variant: str = ""
    sampling: tuple[tuple[str, int], ...] = ()  # for `simulate`
    change: Change | None = None

    @property
    def name(self) -> str:
        return self.route.partition("/")[2]

    @property
    def title(self) -> str:
        name = self.name if self.name in CATALOG else self.route
        return f"{name}, {self.variant}" if self.variant else name

    @property
    def has_library_peer(self) -> bool:
        """Otherwise the peer is a bare numpy formula."""
        return hasattr(sklearn.metrics, self.name) or self.name in ("evaluate", "compare")

    @property
    def data_key(self) -> tuple[Any, ...]:
        return self.shape, self.sampling, self.change

    def n_rows(self, size: int) -> int | None:
        """Wide rows are fewer at the large sizes. None where the size makes no sense."""
        settings = dict(self.sampling)
        is_pairwise = self.name.startswith("silhouette")
        if (is_pairwise and size > 10_000) or settings.get("classes", 0) * 2 > size:
            return None
        if "groups" in self.variant and size < 100_000:
            return None
        width = settings.get("width") or (
            settings.get("classes", 1) if "matrix" in self.shape else 1
        )
        return min(size, max(size // width, 10_000 if width <= 20 else 100))

    def columns(self, n_rows: int, seed: int) -> Columns:
        random = np.random.default_rng(seed)
        columns = simulate(self.shape, n_rows, random, **dict(self.sampling))
        return self.change(columns, random) if self.change else columns


def _size(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def _weighted(columns: Columns, random: np.random.Generator) -> Columns:
    return columns | {"sample_weight": weights(_size(columns), random)}


def _sorted(columns: Columns, _random: np.random.Generator) -> Columns:
    order = np.argsort(list(columns.values())[1])
    return {name: column[order] for name, column in columns.items()}


def _logits(columns: Columns, _random: np.random.Generator) -> Columns:
    return columns | {"y_score": np.log(columns["y_score"] / (1 - columns["y_score"]))}


def with_labels(columns: Columns, _random: np.random.Generator) -> Columns:
    return columns | {"y_pred": (columns["y_score"] >= 0.5).astype(int)}


def in_groups(columns: Columns, random: np.random.Generator) -> Columns:
    labelled = with_labels(columns, random) if "y_score" in columns else columns
    return labelled | {"group_by": random.integers(1000, size=_size(columns))}


def _with_baseline(columns: Columns, random: np.random.Generator) -> Columns:
    name, ours = list(columns.items())[1]
    return columns | {name.replace("y", "baseline"): ours ** random.lognormal(0, 0.2, len(ours))}


def _defaults(*families: str) -> dict[str, list[str]]:
    usual = (m for m in CATALOG.values() if m.default and m.is_scalar and m.family in families)
    unsent = Points, Quantiles, ScaledErrors
    return {"metrics": [metric.name for metric in usual if metric.data not in unsent]}


CLASSIFICATION_DEFAULTS = _defaults("classification", "probability")


def every_route() -> Iterator[Workload]:
    for name, metric in CATALOG.items():
        shape, options = ORACLES[name].cases[0]
        sampling = (("width", 10),) if metric.family == "ranking" else ()
        yield Workload(f"{metric.family}/{name}", shape, options, sampling=sampling)
    yield Workload("regression/evaluate", "amounts", _defaults("regression"))
    yield Workload("classification/evaluate", "scores", CLASSIFICATION_DEFAULTS, change=with_labels)
    yield Workload("clustering/evaluate", "partitions", _defaults("clustering"))
    yield Workload(
        "ranking/evaluate", "grades", {"metrics": ["ndcg_score"]}, sampling=(("width", 10),)
    )
    yield Workload(
        "regression/compare",
        "amounts",
        {"metrics": ["mean_absolute_error"], "n_resamples": 50},
        change=_with_baseline,
    )
    yield Workload(
        "classification/compare", "scores", {"metrics": ["roc_auc_score"]}, change=_with_baseline
    )


def awkward_data() -> Iterator[Workload]:
    report, f1 = "classification/classification_report", "classification/f1_score"
    auc, mse = "probability/roc_auc_score", "regression/mean_squared_error"
    macro, median = {"average": "macro"}, "regression/median_absolute_error"
    for route, options in ((report, {}), (f1, macro), ("classification/matthews_corrcoef", {})):
        yield Workload(route, "text", options, "string labels", (("classes", 12),))
        for classes in (2, 1000, 20_000) if route == report else (1000,):
            shape = "binary" if classes == 2 else "classes"
            yield Workload(route, shape, options, f"{classes:,} classes", (("classes", classes),))
    yield Workload("classification/accuracy_score", "text", {}, "string labels", (("classes", 12),))
    yield Workload(
        "classification/confusion_matrix", "classes", {}, "1,000 classes", (("classes", 1000),)
    )
    yield Workload(f1, "multilabel", macro, "20 labels a row", (("width", 20),))
    for route, shape in ((mse, "amounts"), (median, "amounts"), (f1, "binary"), (auc, "scores")):
        yield Workload(route, shape, {}, "weights", change=_weighted)
    for route, shape in (
        (median, "amounts"),
        (auc, "scores"),
        ("probability/average_precision_score", "scores"),
    ):
        yield Workload(route, shape, {}, "heavy ties", (("decimals", 2),))
        yield Workload(route, shape, {}, "sorted rows", change=_sorted)
    yield Workload(auc, "scores", {}, "logits", change=_logits)
    for route, options in ((auc, {"multi_class": "ovr"}), ("probability/log_loss", {})):
        yield Workload(route, "score_matrix", options, "10 columns", (("classes", 10),))
    for route in (mse, "regression/r2_score"):
        yield Workload(route, "outputs", {}, "100 outputs", (("width", 100),))
    yield Workload(
        "ranking/ndcg_score", "grades", {}, "heavy ties", (("width", 10), ("decimals", 1))
    )
    yield Workload(
        "clustering/adjusted_rand_score",
        "partitions",
        {},
        "20,000 clusters",
        (("classes", 20_000),),
    )
    yield Workload("clustering/silhouette_score", "points", {"metric": "manhattan"}, "manhattan")
    yield Workload(
        "clustering/silhouette_score", "points", {}, "1,000 clusters", (("classes", 1000),)
    )
    yield Workload(
        "regression/evaluate", "amounts", _defaults("regression"), "1,000 groups", change=in_groups
    )
