"""Draws that nearly all agree show no more than those that do, and shortcuts change nothing."""

import numpy as np
import pytest
from scipy import stats

from app.core.budget import Budget
from app.core.rows import Rows
from app.core.uncertainty import resampling
from app.core.uncertainty.dealing import merge_equal
from app.core.uncertainty.shortcuts import Job

BALANCED = "balanced_accuracy_score"


@pytest.fixture
def random():
    return np.random.default_rng(5)


def bounds(figure):
    return figure["lower"], figure["upper"]


def missed_by(n):
    return stats.binomtest(0, n).proportion_ci().high


def frauds(n_caught, n_false_alarms):
    """Ten frauds among 2,000 rows."""
    rows = np.arange(2000)
    return 1 * (rows < 10), 1 * ((rows < n_caught) | (rows >= 2000 - n_false_alarms))


@pytest.mark.parametrize(("n_caught", "end", "side"), [(10, "lower", -1), (0, "upper", 1)])
def test_a_class_that_is_all_right_or_all_wrong_is_still_uncertain(client, n_caught, end, side):
    y_true, y_pred = frauds(n_caught, 100)
    fields = {"y_true": y_true, "y_pred": y_pred, "confidence": 0.95}
    found = client.result(f"classification/{BALANCED}", **fields)
    assert found[end] == pytest.approx(found["value"] + side * missed_by(10) / 2)


def test_a_likelihood_ratio_of_0_may_truly_be_large(client):
    y_true, y_pred = frauds(0, 100)
    fields = {"y_true": y_true, "y_pred": y_pred, "confidence": 0.95}
    found = client.result("classification/positive_likelihood_ratio", **fields)
    assert found["upper"] == pytest.approx(missed_by(10) / (100 / 1990))


@pytest.mark.parametrize(("false_alarms", "verdict"), [(100, "inconclusive"), (900, "better")])
def test_models_that_agree_on_a_few_positives_may_differ_on_others(client, false_alarms, verdict):
    y_true, y_pred = frauds(10, 40)
    fields = {"y_true": y_true, "y_pred": y_pred, "baseline_pred": frauds(10, false_alarms)[1]}
    found = client.result("classification/compare", **fields)["metrics"][BALANCED]
    assert found["lower"] == pytest.approx(found["difference"] - missed_by(10) / 2)
    assert (found["verdict"], found["p_value"] < 0.05) == (verdict, verdict == "better")


def test_each_group_has_its_own_unanimous_class(client):
    y_true, y_pred = frauds(10, 100)
    parts = [(y_true, y_pred), (y_true, frauds(6, 100)[1]), (1 - y_true, 1 - frauds(0, 9)[1])]
    y_true, y_pred = np.hstack(parts)
    options = {"metrics": [BALANCED], "confidence": 0.95}
    group_by = {"part": np.arange(6000) // 2000}
    found = client.result(
        "classification/evaluate", y_true=y_true, y_pred=y_pred, group_by=group_by, **options
    )
    for group, (truth, guess) in zip(found["groups"], parts, strict=True):
        alone = client.result("classification/evaluate", y_true=truth, y_pred=guess, **options)
        assert bounds(group["metrics"][BALANCED]) == pytest.approx(
            bounds(alone["metrics"][BALANCED])
        )


@pytest.mark.parametrize("n_worse", [0, 1, 2])
@pytest.mark.parametrize("units", [{}, {"resample_by": np.arange(60) // 2}])
def test_a_worse_row_does_not_pass_what_an_identical_model_cannot(client, random, n_worse, units):
    baseline = random.exponential(size=60)
    y_pred = baseline + 0.01 * (np.arange(60) < n_worse)
    fields = {"y_true": [0] * 60, "y_pred": y_pred, "baseline_pred": baseline, **units}
    rule = "mean_absolute_error<=baseline+0.01"
    found = client.result("regression/compare", **fields, require=[rule])
    assert found["checks"][0]["status"] == "inconclusive"


def test_five_heavy_rows_that_are_right_do_not_show_a_high_accuracy(client):
    fields = {"y_true": [1] * 200, "y_pred": [1] * 190 + [0] * 10, "confidence": 0.95}
    found = client.result(
        "classification/accuracy_score", **fields, sample_weight=[1000] * 5 + [1] * 195
    )
    assert found["lower"] == pytest.approx(1 - missed_by(5), abs=0.03)


def test_a_few_large_units_leave_few_degrees_of_freedom(client):
    users = np.repeat(np.arange(42), [100] * 2 + [1] * 40)
    errors = np.where(users < 2, 0, users % 2 - 0.5)
    fields = {"y_true": [0] * 240, "y_pred": errors, "resample_by": users, "confidence": 0.95}
    found = client.result("regression/mean_error", **fields)
    error = 0.5 * 40**0.5 / 240
    assert found["upper"] == pytest.approx(stats.t.ppf(0.975, 2) * error, rel=0.03)


def test_a_balanced_accuracy_is_negative_only_when_adjusted(client):
    fields = {"y_true": [0] * 50 + [1] * 2, "y_pred": [0] * 52, "confidence": 0.95}
    assert client.result(f"classification/{BALANCED}", **fields)["lower"] >= 0
    assert client.result(f"classification/{BALANCED}", **fields, adjusted=True)["lower"] < 0


def test_the_r2_that_stands_in_for_a_constant_target_has_no_bounds(client):
    found = client.result("regression/r2_score", y_true=[1] * 50, y_pred=[1] * 50, confidence=0.95)
    assert (found["value"], *bounds(found)) == (1, None, None)
    assert "0/0" in found["notes"][-1]["message"]


def test_a_squared_error_at_its_bound_seldom_passes(client, random):
    n = 20 * 5000
    fields = {"y_true": [0] * n, "y_pred": random.standard_t(5, n).round(3), "confidence": 0.95}
    fields |= {"metrics": ["mean_squared_error"], "group_by": {"trial": np.arange(n) // 20}}
    groups = client.result("regression/evaluate", **fields)["groups"]
    uppers = np.array([group["metrics"]["mean_squared_error"]["upper"] for group in groups])
    assert np.mean(uppers <= 5 / 3) <= 0.04


@pytest.mark.parametrize("route", ["evaluate", "compare"])
@pytest.mark.parametrize("weighted", [False, True])
def test_shortcuts_change_no_figure(client, random, monkeypatch, route, weighted):
    y_true = 1 * (random.random(1500) < 0.03)
    ours, theirs = (1 / (1 + np.exp(1 - 2 * y_true - random.normal(size=(2, 1500))))).round(2)
    names = ["f1_score", "log_loss", "roc_auc_score", "average_precision_score"]
    fields = {"y_true": y_true, "y_score": ours, "confidence": 0.9, "n_resamples": 100}
    names += ["d2_brier_score", "ks_statistic"] if route == "compare" else ["d2_brier_score"]
    fields |= {"metrics": names, "group_by": {"half": np.arange(1500) % 2}}
    fields |= {"baseline_score": theirs} if route == "compare" else {}
    fields |= {"sample_weight": random.uniform(0.5, 2, 1500)} if weighted else {}

    def all_bounds():
        found = client.result(f"classification/{route}", **fields)
        groups = (found, *found["groups"])
        return [
            end for group in groups for each in group["metrics"].values() for end in bounds(each)
        ]

    quick = all_bounds()
    monkeypatch.setattr(resampling, "jobs", lambda *whole: [Job(*whole)])
    assert quick == pytest.approx(all_bounds(), rel=1e-9)


def test_many_sorted_rows_are_dealt_at_random(client, random):
    errors = np.sort(random.normal(size=50_000)).round(3)
    fields = {"y_true": [0] * 50_000, "y_pred": errors, "confidence": 0.95}
    found = [client.result("regression/mean_error", **fields, random_state=n) for n in range(6)]
    width = np.mean([np.diff(bounds(each)) for each in found])
    assert width == pytest.approx(2 * 1.96 * stats.sem(errors), rel=0.15)


def test_rows_of_millions_of_classes_are_merged():
    column = np.array([3_000_000, 7, 3_000_000, 7])
    kept, rows = merge_equal(Rows(np.array([0, 3, 4])), [column] * 3, np.arange(4), Budget())
    assert (column[kept].tolist(), rows.weight.tolist()) == ([7, 3_000_000, 7], [1, 2, 1])


@pytest.mark.parametrize("unit", [1e-7, 1e7])
def test_no_error_at_all_gives_no_bound_in_the_units_of_the_target(client, unit):
    amounts = np.arange(1, 201) * unit
    fields = {"y_true": amounts, "y_pred": amounts, "confidence": 0.95}
    found = client.result("regression/mean_absolute_error", **fields)
    assert (found["value"], found["upper"]) == (0, None)
    assert [note["code"] for note in found["notes"]] == ["no_interval"]


@pytest.mark.parametrize(
    ("route", "options", "most"),
    [
        ("probability/brier_score_loss", {}, 1),
        ("probability/brier_score_loss", {"scale_by_half": False}, 2),
        ("probability/log_loss", {}, -np.log(np.finfo(float).eps)),
        ("probability/top_k_accuracy_score", {"k": 1, "normalize": False}, 4),
    ],
)
def test_no_bound_passes_the_most_that_the_rows_could_give(client, route, options, most):
    fields = {"y_true": [1, 0, 1, 0], "y_score": [1e-9, 0.95, 0.9, 0.2], "confidence": 0.99}
    found = client.result(route, **fields, **options)
    assert found["value"] < found["upper"] <= most


def test_a_count_of_right_rows_is_bounded_by_the_rows(client):
    fields = {"y_true": [1, 0, 1, 0], "y_pred": [1, 0, 0, 1], "confidence": 0.95}
    assert client.result("classification/accuracy_score", **fields, normalize=False)["upper"] == 4
