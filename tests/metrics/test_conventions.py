"""Small cases with known answers, where scikit-learn is wrong, silent, or has nothing to say."""

import numpy as np
import pytest

from app.core.metrics import CATALOG
from tests.metrics.agreement import mismatch
from tests.metrics.samples import simulate


def labels(y_true, y_pred, **options):
    return {"y_true": list(y_true), "y_pred": list(y_pred), **options}


def scores(y_true, y_score, **options):
    return {"y_true": y_true, "y_score": y_score, **options}


def points(X, clusters):
    return {"X": [[x] for x in X], "labels": clusters}


def partitions(true, pred, **options):
    return {"labels_true": true, "labels_pred": pred, **options}


RANKED = scores([1, 0, 1, 1, 0, 0], [0.9, 0.8, 0.7, 0.6, 0.5, 0.4])
NEVER_PREDICTED = {"y_true": [0, 1, 2, 1], "y_pred": [0, 1, 1, 1]}
ONE_EMPTY_QUERY = scores([[1, 0], [0, 0]], [[0.9, 0.1], [0.2, 0.3]])

# A metric, its request, the value or the fields expected, and the code of a note.
CASES = [
    (
        "f1_score",
        labels(["0", "1", "?"], ["0", "1", None], missing="drop"),
        {"value": 1.0, "n_dropped": 1},
        None,
    ),
    ("hinge_loss", scores([0, 0, 1], [None, [1, 0], [0, 0]], missing="drop"), 0.5, None),
    (
        "precision_score",
        labels([0, 0], [1, 2], labels=[1, 2], average="weighted"),
        None,
        "no_support",
    ),
    ("residual_sample", labels([-1e308], [1e308]), {"points": [{"error": None}]}, "overflow"),
    ("r2_score", labels([0.7] * 3, [0.7, 0.7, 0.8]), 0.0, "constant_target"),
    ("r2_score", labels([0.7] * 3, [0.7] * 3), 1.0, "constant_target"),
    ("r2_score", labels([0.7] * 3, [0.7] * 3, force_finite=False), None, "undefined"),
    ("r2_score", labels([1], [1]), None, "undefined"),
    ("explained_variance_score", labels([0.7] * 3, [0.9] * 3), 1.0, "constant_target"),
    ("d2_tweedie_score", labels([0, 0], [1, 2], power=1), 0.0, "constant_target"),
    ("adjusted_r2_score", labels([1, 2, 4], [1, 2, 3], n_features=2), None, "undefined"),
    ("mean_absolute_percentage_error", labels([0, 4], [0, 5]), 0.125, "zero_target"),
    ("mean_absolute_percentage_error", labels([0, 4], [1, 5]), None, "undefined"),
    ("mean_squared_error", labels([1e200], [-1e200]), None, None),
    ("median_absolute_error", labels([0] * 4, [1, 2, 30, 40], sample_weight=[0.1] * 4), 16.0, None),
    ("mean_tweedie_deviance", labels([-1, 0], [2, 2], power=-1), 22 / 3, None),
    ("mean_poisson_deviance", labels([0, 0], [2, 4]), 6.0, None),
    ("precision_score", labels([0, 1], [0, 0]), None, "undefined"),
    ("precision_score", labels([0, 1], [0, 0], zero_division=1), 1.0, None),
    (
        "precision_score",
        labels("abc", "abb"),
        {"value": 0.5, "values": [1.0, 0.5, None]},
        "undefined_part",
    ),
    ("recall_score", labels("abc", "abc", labels=list("abcd")), 1.0, "absent_class"),
    ("recall_score", labels("abc", "abc", labels=list("abcd"), zero_division=0), 0.75, None),
    (
        "recall_score",
        labels("aabc", "acbb", labels=["b", "a"]),
        {"values": [1.0, 0.5], "labels": ["b", "a"]},
        None,
    ),
    (
        "f1_score",
        labels("aabc", "acbb", pos_label="a"),
        {"value": 2 / 3, "average": "binary", "pos_label": "a"},
        None,
    ),
    (
        "f1_score",
        labels([0, 1, 1], [0, 1, 0], average="macro"),
        {"value": 2 / 3, "pos_label": None},
        None,
    ),
    ("f1_score", labels([-1, 1, 1], [-1, 1, -1]), {"value": 2 / 3, "pos_label": 1}, None),
    ("f1_score", labels(["TRUE", "false"], [True, False]), {"value": 1.0, "pos_label": True}, None),
    ("recall_score", labels("aa", "aa", pos_label="b"), None, "undefined"),
    (
        "specificity_score",
        labels("aa", "ab", average="macro"),
        {"value": 0.5, "values": [None, 0.5]},
        "undefined_part",
    ),
    ("balanced_accuracy_score", labels("aab", "acb"), 0.75, "undefined_part"),
    ("matthews_corrcoef", labels([0, 1], [1, 1]), 0.0, "constant_side"),
    ("matthews_corrcoef", labels([1, 1], [1, 1]), None, "undefined"),
    ("accuracy_score", labels(["7", "8.0", "0E+00", "1e+05"], [7.0, 8, 0, 100_000]), 1.0, None),
    ("accuracy_score", labels(["Cat ", "dog"], ["cat", "DOG"], fold_labels=True), 1.0, None),
    ("accuracy_score", labels("aA", "aa", labels=["a", "A"]), 0.5, None),
    ("confusion_matrix", labels(["007", "8"], ["8", "8"]), {"labels": ["007", "8"]}, None),
    ("confusion_matrix", labels(["10", "9"], ["10", "9"]), {"labels": [9, 10]}, None),
    ("confusion_matrix", labels(["NA", "EU"], ["NA", "NA"]), {"labels": ["EU", "NA"]}, "na_class"),
    (
        "confusion_matrix",
        labels([2**63, 2**63 + 1], [2**63] * 2),
        {"matrix": [[1, 0], [1, 0]]},
        None,
    ),
    (
        "confusion_matrix",
        labels("aa", "ab", normalize="true"),
        {"matrix": [[0.5, 0.5], [None, None]]},
        "undefined",
    ),
    ("classification_report", labels([0, 0], [0, 0]), {"labels": [0], "accuracy": 1.0}, None),
    ("log_loss", scores([1, 1], [[0.5, 0.5], [0.5, 0.5]]), 0.6931471805599453, None),
    ("log_loss", scores([1], [0]), 36.04365338911715, "clipped"),
    ("brier_score_loss", scores([0], [[0, 1, 0]], labels=[0, 1, 2]), 2.0, None),
    ("brier_score_loss", scores(["y", "x"], [[0.75, 0.25]] * 2, labels=["y", "x"]), 0.3125, None),
    ("roc_auc_score", scores([0, 0], [0.1, 0.2]), None, "undefined"),
    ("roc_auc_score", scores(list("abc"), [3, 1, 2], pos_label="c"), 0.5, None),
    (
        "roc_auc_score",
        scores([0, 1], [[9, 0, 0], [0, 9, 0]], labels=[0, 1, 2]),
        {"value": 1.0, "values": [1.0, 1.0, None]},
        "undefined_part",
    ),
    (
        "expected_calibration_error",
        scores([0, 2], [[0.6, 0.2, 0.2]] * 2, labels=[0, 1, 2]),
        0.1,
        "top_label",
    ),
    ("best_threshold", RANKED | {"criterion": "youden"}, {"threshold": 0.6, "value": 2 / 3}, None),
    (
        "best_threshold",
        RANKED | {"cost_fp": 5, "cost_fn": 1},
        {"threshold": 0.9, "value": 1 / 3},
        None,
    ),
    ("best_threshold", RANKED | {"min_precision": 0.75}, {"threshold": 0.6, "value": 1.0}, None),
    ("best_threshold", RANKED | {"min_recall": 0.5}, {"threshold": 0.6, "value": 0.75}, None),
    ("best_threshold", scores([0, 1], [0.9, 0.1], min_precision=0.9), None, "undefined"),
    ("silhouette_score", points([1, 2], [0, 0]), None, "undefined"),
    ("silhouette_samples", points([0, 1, 5], [0, 0, 1]), {"values": [0.8, 0.75, 0.0]}, "singleton"),
    (
        "silhouette_samples",
        points([0, 1, None, 5], [0, 0, 0, 1]) | {"missing": "drop"},
        {"values": [0.8, 0.75, None, 0.0]},
        None,
    ),
    ("davies_bouldin_score", points([-2, 2, -3, 3], [0, 0, 1, 1]), None, "undefined"),
    ("calinski_harabasz_score", points([0.1, 0.1, 0.1, 7], [0, 0, 0, 1]), None, "undefined"),
    ("adjusted_rand_score", partitions([0, 0, 1, 1], [0, 1, 0, 1]), -0.5, None),
    ("adjusted_mutual_info_score", partitions([0, 1, 2], list("abc")), 1.0, "identical"),
    ("fowlkes_mallows_score", partitions([0, 1, 2], [2, 1, 0]), 1.0, "identical"),
    (
        "normalized_mutual_info_score",
        partitions([0, 1], [0, 0], average_method="min"),
        None,
        "undefined",
    ),
    ("ndcg_score", ONE_EMPTY_QUERY, 0.5, "no_relevant_item"),
    ("ndcg_score", ONE_EMPTY_QUERY | {"zero_division": "skip"}, 1.0, "no_relevant_item"),
    ("label_ranking_average_precision_score", ONE_EMPTY_QUERY, 1.0, "undefined_part"),
    ("precision_score", NEVER_PREDICTED, 5 / 9, "undefined_part"),
    ("precision_score", NEVER_PREDICTED | {"zero_division": "skip"}, 5 / 6, "undefined_part"),
    ("mean_reciprocal_rank", ONE_EMPTY_QUERY, 0.5, "no_relevant_item"),
]


@pytest.mark.parametrize(("name", "fields", "expected", "code"), CASES)
def test_known_answer(client, name, fields, expected, code):
    found = client.result(f"{CATALOG[name].family}/{name}", **fields)
    assert mismatch(found, expected if isinstance(expected, dict) else {"value": expected}) is None
    assert code is None or code in [note["code"] for note in found["notes"]]


def test_a_thinned_curve_keeps_its_ends_and_its_area(client):
    fields = simulate("scores", 20_000, np.random.default_rng(0))
    points = client.result("probability/roc_curve", **fields, max_points=100)["points"]
    fpr, tpr = ([point[axis] for point in points] for axis in ("fpr", "tpr"))
    assert len(points) == 100
    assert (fpr[0], tpr[0], fpr[-1], tpr[-1]) == (0, 0, 1, 1)
    area = client.result("probability/roc_auc_score", **fields)["value"]
    assert np.trapezoid(tpr, fpr) == pytest.approx(area, abs=1e-3)
