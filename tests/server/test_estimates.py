"""Every formula's arrays and answers, held against what it reserves."""

import tracemalloc
from copy import deepcopy

import numpy as np
import pytest

from app.core.budget import Budget
from app.core.columns import Coded
from app.core.errors import InvalidFields, InvalidInput
from app.operations.operation import OPERATIONS, Compare
from tests.server.support import Gauge

N = 40_000  # cells in each column
SLACK = 4 * N  # bytes


def shapes():
    random = np.random.default_rng(0)
    wide = N // 10, 10

    def labels(n_classes, shape=N):
        return random.integers(n_classes, size=shape)

    def pairs(draw):
        return {"y_true": draw(), "y_pred": draw()}

    return {
        "regression": [
            pairs(lambda: random.random(N) + 1),
            pairs(lambda: random.random(wide) + 1),
            pairs(lambda: random.random(N)) | {"scale": random.random(N)},
            {
                "y_true": random.random(N // 2),
                "y_quantiles": random.random((N // 2, 2)),
                "quantiles": [0.1, 0.9],
            },
        ],
        "classification": [
            pairs(lambda: labels(2)),
            pairs(lambda: labels(10)),
            pairs(lambda: labels(300)),
            pairs(lambda: labels(2, wide)),
        ],
        "probability": [
            {"y_true": labels(2), "y_score": random.random(N)},
            {"y_true": labels(2), "y_score": random.random(N).round(5)},
            {"y_true": labels(2), "y_score": 1 - 1e-11 * random.random(N)},
            {"y_true": labels(10, N // 10), "y_score": random.dirichlet(np.ones(10), N // 10)},
            {"y_true": labels(2, wide), "y_score": random.random(wide)},
        ],
        "drift": [{}],  # its columns are the features
        "ranking": [
            {"y_true": labels(2, wide), "y_score": random.random(wide)},
            {"y_true": labels(2, wide), "y_score": random.random(wide).round(2)},
            {"y_true": labels(2, wide), "y_score": 1 - 1e-15 * random.random(wide)},
        ],
        "clustering": [
            {"labels_true": labels(10), "labels_pred": labels(10)},
            {"labels_true": labels(300), "labels_pred": labels(300)},
            {"X": random.random((N // 200, 200)), "labels": labels(10, N // 200)},
        ],
    }


SHAPES = shapes()
OPTIONS = [
    {"average": "micro"},
    {"max_fpr": 0.5},
    {"multi_class": "ovo"},
    {"strategy": "quantile"},
    {"weights": "quadratic"},
    {"power": 1.5},
    {"metric": "cosine"},
    {"normalize": "true"},
    {"samplewise": True},
]


def requests(operation):
    """Each shape that the operation takes: plain, weighted, in groups, and with costly options."""
    known = operation.request.layout().keys()
    example = getattr(getattr(operation, "metric", None), "example", None) or {}
    required = {name: value for name, value in example.items() if not isinstance(value, list)}
    for columns in own_shapes(operation):
        if columns.keys() <= known:
            n_rows = len(next(iter(columns.values()), range(N)))
            weights = {"sample_weight": np.linspace(1, 2, n_rows)}
            groups = {"group_by": {"key": np.arange(n_rows) % 7}}
            if "features" in known:
                required["features"] = {"number": np.linspace(0, 1, n_rows), **groups["group_by"]}
            if "reference" in known:
                required |= groups | {"reference": 0}
            for extra in {}, weights, groups, weights | groups, *OPTIONS:
                if extra.keys() <= known:
                    yield columns | required | extra


def own_shapes(operation):
    family = operation.family.name
    return SHAPES.get(family, []) + (SHAPES["probability"] if family == "classification" else [])


def weigh(operation, fields):
    body = operation.request.parse(fields)
    columns = body.columns().values()
    held = sum((each.codes if isinstance(each, Coded) else each.array).nbytes for each in columns)
    operation.run(body, Budget())  # the first run may import
    budget = Gauge()
    tracemalloc.start()
    try:
        operation.run(body, budget)
        return held + tracemalloc.get_traced_memory()[1], budget.most
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "path", [path for path, each in OPERATIONS.items() if not isinstance(each, Compare)]
)
def test_a_formula_takes_no_more_than_it_reserves(path):
    n_weighed = 0
    for fields in requests(OPERATIONS[path]):
        try:
            taken, reserved = weigh(OPERATIONS[path], fields)
        except (InvalidInput, InvalidFields):
            continue
        n_weighed += 1
        shape = {name: np.shape(value) for name, value in fields.items()}
        assert taken <= reserved + SLACK, f"{taken / N:.0f} > {reserved / N:.0f} a cell, {shape}"
    assert n_weighed


def assert_within_reservation(path, fields):
    """For lists and ids. Here the columns are weighed as they are made."""
    operation = OPERATIONS[path]
    operation.run(operation.request.parse(fields), Budget())
    budget = Gauge()
    tracemalloc.start()
    try:
        body = operation.request.parse(deepcopy(fields))
        tracemalloc.reset_peak()
        operation.run(body, budget)
        assert tracemalloc.get_traced_memory()[1] <= budget.most
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("sizes", [(3, 3), (40, 1), (1, 40)])
@pytest.mark.parametrize("options", [{}, {"confidence": 0.9, "n_resamples": 50}])
def test_tag_lists_take_no_more_than_they_reserve(sizes, options):
    random = np.random.default_rng(0)
    n_rows = N // sum(sizes)
    true, predicted = (random.integers(500, size=(n_rows, n)).astype(str).tolist() for n in sizes)
    fields = {"y_true": true, "y_pred": predicted, "metrics": ["f1_score"]}
    assert_within_reservation("classification/evaluate", fields | options)


@pytest.mark.parametrize("n_queries", [N // 100, N // 2])
@pytest.mark.parametrize("ties", [{}, {"ties": "by_id"}])
def test_a_shuffled_table_of_tied_items_takes_no_more_than_it_reserves(n_queries, ties):
    random = np.random.default_rng(0)
    fields = {
        "query": random.integers(n_queries, size=N),
        "item": random.permutation(N),
        "y_true": random.integers(1, 4, size=N),
        "y_score": random.random(N).round(2),
    }
    assert_within_reservation("ranking/evaluate", fields | ties)


ROWS = 200_000  # enough for the rows to outweigh a batch of replicas
COMPARED = {
    "median_absolute_error": ("regression", "pred", lambda random: random.random(ROWS)),
    "f1_score": ("classification", "pred", lambda random: random.integers(2, size=ROWS)),
    "roc_auc_score": ("classification", "score", lambda random: random.random(ROWS)),
    "average_precision_score": ("classification", "score", lambda random: random.random(ROWS)),
}


@pytest.mark.system
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("metric", COMPARED)
def test_an_interval_takes_no_more_than_it_reserves(metric, is_weighted):
    family, output, draw = COMPARED[metric]
    random = np.random.default_rng(0)
    fields = {"y_true": random.integers(2, size=ROWS), f"y_{output}": draw(random)}
    fields |= {"metrics": [metric], "confidence": 0.9, "n_resamples": 50}
    if is_weighted:
        fields["sample_weight"] = np.linspace(1, 2, ROWS)
    for action, more in ("evaluate", {}), ("compare", {f"baseline_{output}": draw(random)}):
        taken, reserved = weigh(OPERATIONS[f"{family}/{action}"], fields | more)
        assert taken <= reserved + 4 * ROWS, f"{taken / ROWS:.0f} > {reserved / ROWS:.0f} a row"
