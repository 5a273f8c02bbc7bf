"""Ill-conditioned inputs, against exact arithmetic on the very floats that were sent."""

import math
from itertools import permutations

import numpy as np
import pytest
from sklearn import metrics as sk

from app.core.metrics import CATALOG
from tests.metrics import exact
from tests.metrics.oracles import ORACLES
from tests.metrics.samples import simulate

pytestmark = pytest.mark.usefixtures("long_doubles")

N = 12
WEIGHTS = {
    "equal": lambda _: np.full(N, 0.3),
    "one huge": lambda r: np.where(np.arange(N) == r.integers(N), 1e30, 1.0),
    "two huge": lambda r: r.permutation([1e16, 1e16, *np.ones(N - 2)]),
    "any scale": lambda r: 10.0 ** r.uniform(-150, 150, N),
}
AMOUNTS = {
    "offset": lambda t, p: (t + 1e15, p + 1e15),
    "close": lambda t, p: (t * 1e9, t * 1e9 + p - 6),
    "tiny": lambda t, p: (t * 1e-200, p * 1e-200),
    "huge": lambda t, p: (t * 1e306, p * 1e306),
    "biased": lambda t, p: (t, p + 1e13),
    "far apart": lambda t, p: (t**30, p**-30),
}
POINTS = {
    "offset": lambda X, _: X + 1.7e9,
    "tiny": lambda X, _: X * 1e-200,
    "huge": lambda X, _: X * 1e300,
    "tight and far": lambda X, labels: X * 1e-3 + (labels[:, None] > 0) * 1e8,
    "one far away": lambda X, _: np.vstack([X[:1] + 1e12, X[1:]]),
}
OPTIONS = {
    "mean_tweedie_deviance": [{"power": p} for p in (-1.5, 1 + 1e-9, 1.5, 2 - 1e-9, 3)],
    "d2_tweedie_score": [{"power": p} for p in (0, 1, 2)],
    "d2_pinball_score": [{"alpha": 0.25}],
    "cohen_kappa_score": [{}, {"weights": "linear"}, {"weights": "quadratic"}],
    "silhouette_score": [{"metric": m} for m in ("euclidean", "manhattan", "cosine")],
}


def check(client, name, formula, fields, *, absolute=1e-12):
    for options in OPTIONS.get(name, [{}]):
        expected = exact.exactly(formula)(*fields.values(), **options)
        found = client.result(f"{CATALOG[name].family}/{name}", **fields, **options)
        if math.isinf(expected):
            assert (found["value"], bool(found["notes"])) == (None, True), options
        else:
            assert found["value"] == pytest.approx(expected, rel=1e-9, abs=absolute), options


@pytest.mark.parametrize("name", exact.REGRESSION)
@pytest.mark.parametrize("kind", AMOUNTS)
def test_regression(client, name, kind):
    random = np.random.default_rng(1)
    for weight in WEIGHTS.values():
        y_true, y_pred = AMOUNTS[kind](*simulate("amounts", N, random).values())
        fields = {"y_true": y_true, "y_pred": y_pred, "sample_weight": weight(random)}
        # A loss has to be right to its own digits, however small it is.
        absolute = 1e-12 if name.endswith("_score") else 1e-320
        check(client, name, exact.REGRESSION[name], fields, absolute=absolute)


@pytest.mark.parametrize("name", exact.CLASSIFICATION)
@pytest.mark.parametrize("kind", WEIGHTS)
def test_classification(client, name, kind):
    for seed in range(4):
        random = np.random.default_rng(seed)
        fields = simulate("classes", N, random, classes=3) | {
            "sample_weight": WEIGHTS[kind](random)
        }
        check(client, name, exact.CLASSIFICATION[name], fields)


@pytest.mark.parametrize("name", exact.PROBABILITY)
@pytest.mark.parametrize("kind", WEIGHTS)
def test_probability(client, name, kind):
    random = np.random.default_rng(2)
    for sharpen in (
        lambda s: s.round(1).clip(0.1, 0.9),
        lambda s: s * 1e-12,
        lambda s: 1 - s * 1e-12,
    ):
        y_true, y_score = simulate("scores", N, random).values()
        fields = {
            "y_true": y_true,
            "y_score": sharpen(y_score),
            "sample_weight": WEIGHTS[kind](random),
        }
        check(client, name, exact.PROBABILITY[name], fields)


@pytest.mark.parametrize("name", exact.GEOMETRY)
@pytest.mark.parametrize("kind", POINTS)
def test_geometry(client, name, kind):
    labels = np.arange(N) % 3
    X = np.random.default_rng(3).normal(size=(N, 3)) + 3 * np.eye(3)[labels]
    check(client, name, exact.GEOMETRY[name], {"X": POINTS[kind](X, labels), "labels": labels})


@pytest.mark.parametrize("kind", ["nearly all alone", "nearly all together"])
def test_partitions_whose_formulas_cancel_or_overflow(client, kind):
    n = 120_000
    true, pred = np.tile(np.arange(n) if kind == "nearly all alone" else np.zeros(n, int), (2, 1))
    true[[1, 2, 3]], pred[[2, 3, 4, 5]] = -1, -1
    expected = exact.agreement(true.tolist(), pred.tolist())
    found = client.result("clustering/evaluate", labels_true=true, labels_pred=pred)["metrics"]
    assert {name: found[name]["value"] for name in expected} == pytest.approx(expected, rel=1e-11)


def test_errors_that_cancel_are_summed_exactly(client):
    fields = {"y_true": [0.1, 0.2, 0.3], "y_pred": [1e17, 1.0, -1e17]}
    assert client.result("regression/mean_error", **fields)["value"] == pytest.approx(0.4 / 3)
    weighted = client.result("regression/mean_error", **fields, sample_weight=[0.7, 1, 0.7])
    assert weighted["value"] == pytest.approx((0.8 - 0.7 * 0.4) / 2.4)


@pytest.mark.parametrize("scale", [5e-324, 1e-300, 1, 1e307])
def test_scores_of_any_size_and_sign_keep_their_order(client, scale):
    y_true, y_score = [0, 1, 0, 1, 0, 1, 1], np.array([-9, -2, -0.0, 0.0, 3, 3, 17]) * scale
    assert (
        client.result("probability/roc_auc_score", y_true=y_true, y_score=y_score)["value"]
        == 8 / 12
    )
    points = client.result("probability/gain_curve", y_true=y_true, y_score=y_score)["points"]
    assert [point["threshold"] for point in points[1:]] == np.unique(y_score)[::-1].tolist()


@pytest.mark.parametrize(
    "name",
    [name for name, metric in CATALOG.items() if "k" in metric.options] + ["r_precision"],
)
def test_a_tie_counts_as_the_mean_over_its_orders(client, name):
    random = np.random.default_rng(4)
    fields = simulate("score_matrix" if name.startswith("top") else "grades", N, random)
    tied = random.integers(3, size=(N, 4))
    if "k" in CATALOG[name].options:
        fields["k"] = 2
    orders = (fields | {"y_score": tied + np.array(order) / 10} for order in permutations(range(4)))
    expected = np.mean([ORACLES[name].expected(each)["value"] for each in orders])
    found = client.result(f"{CATALOG[name].family}/{name}", **fields | {"y_score": tied})
    assert found["value"] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "chebyshev", "precomputed"])
@pytest.mark.parametrize("classes", [3, 400])
def test_silhouettes_across_many_tiles(client, metric, classes):
    X, labels = simulate(
        "points",
        600 if metric == "precomputed" else 1300,
        np.random.default_rng(5),
        classes=classes,
    ).values()
    X = sk.pairwise_distances(X, metric="manhattan") if metric == "precomputed" else X
    found = client.result("clustering/silhouette_samples", X=X, labels=labels, metric=metric)
    assert found["values"] == pytest.approx(
        sk.silhouette_samples(X, labels, metric=metric), abs=1e-9
    )


@pytest.mark.parametrize("average", ["macro", "weighted"])
def test_one_against_one(client, average):
    fields = simulate("score_matrix", 90, np.random.default_rng(6)) | {"average": average}
    expected = sk.roc_auc_score(**fields, multi_class="ovo")
    found = client.result("probability/roc_auc_score", **fields, multi_class="ovo")
    assert found["value"] == pytest.approx(expected, rel=1e-12)


def test_many_classes_need_no_square_table(client):
    fields = simulate("classes", 40_000, np.random.default_rng(8), classes=20_000)
    found = client.result("classification/evaluate", **fields)
    assert found["metrics"]["f1_score"]["value"] == pytest.approx(
        sk.f1_score(**fields, average="macro")
    )
    assert "confusion_matrix" not in found
