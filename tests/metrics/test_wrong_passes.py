"""A model that is exactly at a rule's bound passes it at most 4% of the time."""

import numpy as np
import pytest
from scipy import stats

from app.core.uncertainty.proportions import clopper_pearson, mcnemar, wilson
from tests.metrics.test_uncertainty import Z, bounds, coverage, scores_of, trials

ECE = "expected_calibration_error"
EVALUATE = "classification/evaluate"


@pytest.fixture
def random():
    return np.random.default_rng(3)


def too_high(figures, truth):
    return np.mean([each["lower"] > truth for each in figures])


@pytest.mark.parametrize("n", [2, 3, 7, 20, 50, 400, 5000])
def test_no_proportion_passes_often(n):
    hits = np.arange(1, n + 1)
    with np.errstate(all="ignore"):
        lower = wilson(hits / n, np.full(n, n), Z).lower
    assert 0.025 < stats.binom.sf(hits - 1, n, lower).max() <= 0.04


@pytest.mark.parametrize("risk", [0.25, 0.025, 1e-3, 1e-7])
@pytest.mark.parametrize("n", [2, 20, 1000])
def test_the_exact_bounds_err_no_more_than_they_may(n, risk):
    hits = np.arange(1, n + 1)
    with np.errstate(all="ignore"):
        lower = clopper_pearson(hits / n, np.full(n, n), stats.norm.isf(risk)).lower
    assert stats.binom.sf(hits - 1, n, lower).max() <= 1.03 * risk


@pytest.mark.parametrize(("n", "win", "loss"), [(10, 0.15, 0.85), (50, 0.1, 0.005), (100, 0.05, 0)])
def test_no_difference_of_few_rows_passes_often(n, win, loss):
    wins, losses = np.array([(i, j) for i in range(n + 1) for j in range(n + 1 - i)]).T
    with np.errstate(all="ignore"):
        lower, upper, p_value = mcnemar(wins, losses, np.full(len(wins), n), Z)
    chances = stats.binom.pmf(wins, n, win) * stats.binom.pmf(losses, n - wins, loss / (1 - win))
    assert chances[lower > win - loss].sum() <= 0.04
    assert ((lower > 0) | (upper < 0)).tolist() == (p_value < 0.05).tolist()


@pytest.mark.parametrize(("n_wins", "verdict"), [(4, "inconclusive"), (5, "better")])
def test_four_rows_do_not_show_a_better_model(client, n_wins, verdict):
    fields = {"y_true": [1] * 44, "y_pred": [1] * 44, "baseline_pred": np.arange(44) >= n_wins}
    found = client.result("classification/compare", **fields)["metrics"]["accuracy_score"]
    assert found["verdict"] == verdict


def test_a_high_roc_auc_seldom_passes_when_a_few_positives_rank_badly(client, random):
    y_true = np.tile(np.arange(150) < 50, 300)
    y_score = random.exponential(np.where(y_true, 99, 1)).round(3)
    figures = trials(client, EVALUATE, "roc_auc_score", 150, y_true=y_true, y_score=y_score)
    assert too_high(figures, 0.99) <= 0.04


def test_a_macro_average_allows_for_classes_without_rows(client, random):
    y_true = random.integers(60, size=10_000)
    y_pred = np.where(random.random(10_000) < 0.3, random.integers(60, size=10_000), y_true)
    figures = trials(client, EVALUATE, "recall_score", 60, y_true=y_true, y_pred=y_pred)
    assert coverage(figures, 0.7 + 0.3 / 60) >= 0.92


def test_a_class_that_is_often_predicted_and_never_true_is_no_doubt(client):
    y_true = np.arange(2000) % 2
    y_pred = np.where(np.arange(2000) < 100, 2, y_true)
    fields = {"y_true": y_true, "y_pred": y_pred, "average": "macro", "confidence": 0.95}
    found = client.result("classification/f1_score", **fields)
    assert found["upper"] < found["value"] + 0.02


@pytest.mark.parametrize("n_bins", [10, 1000])
def test_noise_is_not_taken_for_a_calibration_error(client, random, n_bins):
    y_score = random.random(20_000).round(4)
    fields = {"y_true": random.random(20_000) < y_score, "y_score": y_score, "n_bins": n_bins}
    assert too_high(trials(client, EVALUATE, ECE, 100, **fields), 0) <= 0.04


def test_a_frequency_that_is_met_exactly_is_still_uncertain(client):
    fields = {"y_true": [0, 1] * 50, "y_score": [0.5] * 100, "confidence": 0.95}
    found = client.result(f"probability/{ECE}", **fields)
    assert bounds(found) == pytest.approx((0, stats.t.ppf(0.975, 99) * 0.05), rel=0.02)


def test_ks_covers(client, random):
    y_true = np.arange(30_000) % 2
    fields = {"y_true": y_true, "y_score": scores_of(y_true, random).round(4)}
    figures = trials(client, EVALUATE, "ks_statistic", 100, **fields)
    assert coverage(figures, 2 * stats.norm.cdf(1) - 1) >= 0.95


@pytest.mark.parametrize(("power", "status"), [(1, "passed"), (2, "failed")])
def test_calibration_error_and_ks_can_gate_a_release(client, random, power, status):
    chance = random.random(5000)
    fields = {"y_true": random.random(5000) < chance, "y_score": chance**power, "confidence": 0.95}
    found = client.result(EVALUATE, **fields, require=[f"{ECE}<=0.05", "ks_statistic>=0.4"])
    assert [check["status"] for check in found["checks"]] == [status, "passed"]


@pytest.mark.parametrize(
    "rule", ["log_loss<=0.3", "brier_score_loss<=0.1", "d2_brier_score>=0.6", f"{ECE}<=0.1"]
)
@pytest.mark.parametrize(("n", "status"), [(30, "inconclusive"), (300, "passed")])
def test_few_confident_rows_may_hide_a_mistake(client, random, rule, n, status):
    y_true = np.arange(n) % 2
    fields = {"y_true": y_true, "y_score": abs(y_true - random.uniform(0.01, 0.03, n))}
    found = client.result(EVALUATE, **fields, confidence=0.95, require=[rule])
    assert found["checks"][0]["status"] == status


@pytest.mark.parametrize(("n", "verdict"), [(20, "inconclusive"), (400, "better")])
def test_boldness_is_not_better_on_few_rows_without_a_mistake(client, random, n, verdict):
    y_true = np.arange(n) % 2
    doubt = random.uniform(0.05, 0.1, n)
    fields = {"y_score": abs(y_true - doubt / 10), "baseline_score": abs(y_true - doubt)}
    found = client.result("classification/compare", y_true=y_true, **fields)["metrics"]["log_loss"]
    assert (found["verdict"], found["p_value"] < 0.05) == (verdict, verdict == "better")


def test_a_few_rows_without_a_rare_event_show_no_calibration_error(client):
    fields = {"y_true": [0] * 30, "y_score": np.linspace(0.01, 0.03, 30), "labels": [0, 1]}
    assert client.result(f"probability/{ECE}", **fields, confidence=0.95)["lower"] == 0


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        ("max_error<=1", "failed"),
        ("max_error<=3", "inconclusive"),
        ("max_error>=3", "inconclusive"),
    ],
)
def test_one_large_error_breaks_a_rule_on_the_largest(client, rule, status):
    fields = {"y_true": [0] * 9, "y_pred": np.linspace(0, 2, 9), "confidence": 0.95}
    found = client.result("regression/evaluate", **fields, require=[rule])
    assert found["checks"][0]["status"] == status
