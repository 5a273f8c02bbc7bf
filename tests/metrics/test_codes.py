"""Narrow codes, at the numbers of classes where a byte or two run out."""

import numpy as np
import pytest
from sklearn import metrics

from app.core.arrays import count_codes
from app.core.budget import Budget
from app.core.codes import encode
from app.operations.operation import OPERATIONS

random = np.random.default_rng(0)


def run(path, **fields):
    operation = OPERATIONS[path]
    return operation.run(operation.request.parse(fields), Budget())


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
@pytest.mark.parametrize("span", [1, 2, 3, 127, 128, 255, 32_767, 32_768])
def test_integers_of_any_type_get_the_codes_of_a_sort(dtype, span):
    limits = np.iinfo(dtype)
    span = min(span, limits.max)
    offsets = np.append(random.integers(span, size=300), [0, span - 1]).astype(dtype)
    for low in limits.min, 0, limits.max - span + 1:
        values = offsets + np.array(low, dtype)
        distinct, codes = encode(values)
        expected, places = np.unique(values, return_inverse=True)
        assert distinct.tolist() == expected.tolist()
        assert codes.tolist() == places.tolist()
        assert codes.itemsize == (1 if len(distinct) < 128 else 2)


@pytest.mark.parametrize("odd", [np.nan, 0.5, -1, 126, 127, 128, 256, np.inf, 1e300])
def test_floats_get_the_codes_of_a_sort(odd):
    values = np.tile([2, 0, odd, 2, np.nan, 1], 100)
    distinct, codes = encode(values)
    expected, places = np.unique(values, return_inverse=True)
    np.testing.assert_array_equal(distinct, expected, strict=True)
    assert codes.tolist() == places.tolist()


def test_narrow_codes_are_counted_across_parts():
    codes = random.integers(100, size=200_001).astype(np.int8)
    assert count_codes(codes, 101).tolist() == np.bincount(codes, minlength=101).tolist()


@pytest.mark.parametrize("n_classes", [11, 12, 127, 128, 181, 182])
def test_no_arithmetic_on_codes_wraps_round(n_classes):
    truth, guess = random.integers(n_classes, size=(2, 40_000))
    guess[::2] = truth[::2]
    asked = {"metrics": ["f1_score", "cohen_kappa_score"], "weights": "quadratic"}
    figures = run("classification/evaluate", y_true=truth, y_pred=guess, **asked)["metrics"]
    f1 = metrics.f1_score(truth, guess, average="macro")
    kappa = metrics.cohen_kappa_score(truth, guess, weights="quadratic")
    assert figures["f1_score"]["value"] == pytest.approx(f1, rel=1e-12)
    assert figures["cohen_kappa_score"]["value"] == pytest.approx(kappa, rel=1e-12)
    rand = run("clustering/adjusted_rand_score", labels_true=truth, labels_pred=guess)
    assert rand["value"] == pytest.approx(metrics.adjusted_rand_score(truth, guess), rel=1e-12)


def test_few_classes_in_the_rows_may_be_the_last_of_many_listed():
    rows = {"y_true": np.array([298, 299, 299]), "y_pred": np.array([299, 299, 0])}
    matrix = run("classification/confusion_matrix", **rows, labels=list(range(300)))["matrix"]
    assert np.argwhere(matrix).tolist() == [[298, 299], [299, 0], [299, 299]]
