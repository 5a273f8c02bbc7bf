"""Groups that each have few of many classes get the figures that a full table would give."""

import tracemalloc

import numpy as np
import pytest

from app.core.metrics import CATALOG
from app.core.summaries import predictions
from app.core.summaries.predictions import Predictions
from tests.metrics.agreement import mismatch
from tests.metrics.test_codes import run

N_ROWS = 240
N_CLASSES = 90
SCALARS = [name for name, each in CATALOG.items() if each.data is Predictions and each.is_scalar]
RATES = [name for name in SCALARS if CATALOG[name].selects_classes]
AVERAGED = [name for name in SCALARS if not CATALOG[name].needs_positive]

random = np.random.default_rng(0)
TRUTH = random.integers(N_CLASSES, size=N_ROWS)
GUESS = np.where(random.random(N_ROWS) < 0.5, TRUTH, random.integers(N_CLASSES, size=N_ROWS))
ROWS = {"y_true": TRUTH, "y_pred": GUESS, "group_by": {"g": random.integers(30, size=N_ROWS)}}
TAGS = {
    field: [[f"t{tag}" for tag in random.integers(size, size=2)] for size in [3, 9000] * 120]
    for field in ("y_true", "y_pred")
}

REQUESTS = {
    "macro": {"metrics": AVERAGED},
    "positive class": {"metrics": SCALARS, "pos_label": int(TRUTH[0])},
    "micro": {"metrics": RATES, "average": "micro", "zero_division": 1},
    "weighted": {"metrics": RATES, "average": "weighted", "zero_division": 0},
    "zero division": {"metrics": RATES, "zero_division": 1},
    "each class": {"metrics": RATES, "average": "none"},
    "some classes": {"metrics": RATES, "labels": [7, 3, 50], "zero_division": 1},
    "adjusted": {"metrics": AVERAGED, "adjusted": True, "weights": "linear"},
    "unknown": {"metrics": AVERAGED, "y_pred": GUESS + 5, "unknown_predictions": "wrong"},
    "ruling weights": {"metrics": AVERAGED, "sample_weight": 10 ** random.uniform(0, 60, N_ROWS)},
    "tags": {"metrics": [*RATES, "hamming_loss"], **TAGS},
    "intervals": {"metrics": ["f1_score", "fbeta_score", "matthews_corrcoef"], "confidence": 0.9},
}


@pytest.mark.parametrize("name", REQUESTS)
def test_sparse_counts_give_the_figures_of_dense_ones(name, monkeypatch):
    def with_most_dense_cells(limit):
        monkeypatch.setattr(predictions, "_MOST_DENSE_CELLS", limit)
        return run("classification/evaluate", **ROWS | REQUESTS[name], beta=2)["groups"]

    assert not mismatch(with_most_dense_cells(1), with_most_dense_cells(np.inf), 1e-9)


def test_thousands_of_groups_of_thousands_of_classes_take_little_memory():
    rows = np.arange(8000)
    fields = {"y_true": rows % 4000, "y_pred": rows // 2, "group_by": {"g": rows % 4000}}
    tracemalloc.start()
    try:
        groups = run("classification/evaluate", **fields, metrics=["f1_score"])["groups"]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(groups) == 4000
    assert peak < 20e6  # one dense table would take 128 MB
