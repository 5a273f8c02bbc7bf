"""Rules give a verdict that a release can be gated on."""

import numpy as np
import pytest

EVALUATE = "classification/evaluate"
COMPARE = "classification/compare"


def right(n_right, n):
    """Rows with both classes, of which so many are predicted rightly."""
    y_true = np.arange(n) % 2
    return {"y_true": y_true, "y_pred": np.where(np.arange(n) < n_right, y_true, 1 - y_true)}


def statuses(answer):
    assert answer["passed"] == all(check["status"] == "passed" for check in answer["checks"])
    return [check["status"] for check in answer["checks"]]


def test_without_confidence_the_value_decides(client):
    rules = ["accuracy_score>=0.85", "accuracy_score >= .86", "zero_one_loss<=0.15"]
    answer = client.result(EVALUATE, **right(17, 20), metrics=["f1_score"], require=rules)
    assert statuses(answer) == ["passed", "failed", "passed"]
    assert list(answer["metrics"]) == ["f1_score", "accuracy_score", "zero_one_loss"]
    assert answer["checks"][1] == {
        "rule": "accuracy_score>=.86",
        "key": None,
        "value": 0.85,
        "lower": None,
        "upper": None,
        "status": "failed",
    }


def test_with_confidence_the_whole_interval_decides(client):
    rules = [f"accuracy_score{bound}" for bound in (">=0.8", ">=0.88", ">=0.96", "<=0.96")]
    answer = client.result(EVALUATE, **right(90, 100), confidence=0.95, require=rules)
    assert statuses(answer) == ["passed", "inconclusive", "failed", "passed"]
    assert answer["checks"][0]["lower"] == answer["metrics"]["accuracy_score"]["lower"]


def test_no_rule_no_verdict(client):
    assert "passed" not in client.result(EVALUATE, **right(9, 10))


def test_what_is_undefined_or_has_no_interval_never_passes(client):
    one_class = {"y_true": [1, 1], "y_score": [0.9, 0.8], "require": ["roc_auc_score>=0"]}
    assert statuses(client.result(EVALUATE, **one_class)) == ["inconclusive"]
    rows = {"y_true": [1, 2, 3], "y_pred": [1, 2, 4], "require": ["max_error<=5"]}
    assert statuses(client.result("regression/evaluate", **rows)) == ["passed"]
    assert statuses(client.result("regression/evaluate", **rows, confidence=0.9)) == [
        "inconclusive"
    ]


def test_a_rule_applies_overall_and_to_each_group(client):
    groups = {"shift": ["day"] * 16 + ["night"] * 4}
    answer = client.result(
        EVALUATE, **right(17, 20), group_by=groups, require="accuracy_score>=0.8"
    )
    assert statuses(answer) == ["passed", "passed", "failed"]
    assert [check["key"] for check in answer["checks"]] == [
        None,
        {"shift": "day"},
        {"shift": "night"},
    ]


def test_a_rules_metric_takes_its_options(client):
    answer = client.result(EVALUATE, **right(17, 20), require=["fbeta_score>=0.5"], beta=2)
    alone = client.result("classification/fbeta_score", **right(17, 20), beta=2)
    assert answer["checks"][0]["value"] == alone["value"]


def test_clusters_can_be_required_too(client):
    rows = {"labels_true": [0, 0, 1, 1], "labels_pred": [1, 1, 0, 0]}
    assert client.result("clustering/evaluate", **rows, require=["rand_score>=1"])["passed"]


def test_a_baseline_rule_reads_the_paired_interval_and_a_fixed_one_the_models(client):
    rows = right(900, 1000) | {"baseline_pred": right(850, 1000)["y_pred"]}
    bounds = ["baseline", "baseline+0.05", "baseline+0.1", "0.87", "0.89"]
    rules = [f"accuracy_score>={bound}" for bound in bounds]
    answer = client.result(COMPARE, **rows, metrics=["accuracy_score"], require=rules)
    assert statuses(answer) == ["passed", "inconclusive", "failed", "passed", "inconclusive"]
    paired = answer["metrics"]["accuracy_score"]
    alone = client.result("classification/accuracy_score", **right(900, 1000), confidence=0.95)
    relative, *_, fixed = answer["checks"]
    assert (relative["value"], relative["lower"]) == (paired["difference"], paired["lower"])
    assert (fixed["value"], fixed["lower"]) == (alone["value"], alone["lower"])


def test_a_comparison_is_checked_in_each_group(client):
    rows = right(1500, 2000) | {"baseline_pred": right(2000, 2000)["y_pred"]}
    rules = ["accuracy_score>=baseline-0.01", "accuracy_score>=0.7"]
    answer = client.result(
        COMPARE, **rows, group_by={"half": np.arange(2000) // 1000}, require=rules
    )
    assert statuses(answer) == ["failed", "passed", "passed", "passed", "failed", "failed"]


def test_a_plus_that_the_query_made_a_space(client):
    query = "require=zero_one_loss<=baseline+0.5,accuracy_score>=0.1"
    body = "y_true,y_pred,baseline_pred\n" + "1,1,1\n0,0,0\n" * 20
    answer = client.post(f"/v1/{COMPARE}?{query}", content=body).json()
    assert statuses(answer) == ["passed", "passed"]
    assert answer["checks"][0]["rule"] == "zero_one_loss<=baseline+0.5"


@pytest.mark.parametrize(
    ("route", "rule", "cause"),
    [
        (EVALUATE, "", "is not a rule"),
        (EVALUATE, "f1_score>0.8", "Write it like"),
        (EVALUATE, "f1_score>=85%", "is not a rule"),
        (EVALUATE, "f1>=0.8", "'f1_score'"),
        (EVALUATE, "confusion_matrix>=1", "not one number"),
        (EVALUATE, "false_positive_rate<=5", "as a fraction"),
        (EVALUATE, "log_loss<=1e999", "cannot bound it"),
        (EVALUATE, "log_loss<=0.4", "needs y_score"),
        (EVALUATE, "f1_score>=baseline", "Send this rule to compare"),
        (COMPARE, "f1_score<=baseline+0.01", "a worse model would pass"),
        (COMPARE, "zero_one_loss>=baseline-0.01", "a worse model would pass"),
        (COMPARE, "f1_score>=baseline-1", "too wide"),
        ("regression/compare", "mean_error<=baseline", "best near 0"),
    ],
)
def test_a_rule_that_would_mislead_is_refused(client, route, rule, cause):
    baseline = {"baseline_pred": [0, 1]} if "compare" in route else {}
    response = client.send(route, **right(2, 2), **baseline, require=[rule])
    assert response.status_code == 422
    assert response.json()["detail"].startswith("/require")
    assert cause in response.json()["detail"]


def test_a_rules_metric_is_never_quietly_left_out(client):
    response = client.send(EVALUATE, y_true=[0, 1], y_score=[-2, 3], require=["log_loss<=1"])
    assert "[0, 1]" in response.json()["detail"]


def test_each_model_may_have_its_own_threshold(client):
    scores = [0.1, 0.3, 0.6, 0.9]
    rows = {"y_true": [0, 1, 1, 1], "y_score": scores, "baseline_score": scores}

    def accuracies(**thresholds):
        found = client.result(COMPARE, **rows, **thresholds)["metrics"]["accuracy_score"]
        return found["value"], found["baseline"]

    assert accuracies(threshold=0.2) == (1, 1)
    assert accuracies(threshold=0.2, baseline_threshold=0.8) == (1, 0.5)
    assert accuracies(baseline_threshold=0.2) == (0.75, 1)


@pytest.mark.parametrize(
    ("fields", "pointer"),
    [
        ({"y_score": [0, 1], "baseline_pred": [0, 1]}, "/baseline_threshold"),
        ({"y_pred": [0, 1], "baseline_score": [0, 1], "threshold": 0.3}, "/threshold"),
    ],
)
def test_a_threshold_that_nothing_would_use_is_refused(client, fields, pointer):
    response = client.send(COMPARE, y_true=[0, 1], **fields, baseline_threshold=0.4)
    assert response.json()["errors"][0]["pointer"] == pointer


@pytest.mark.parametrize(
    ("most", "threshold", "recall", "rate"),
    [(0, 0.9, 1 / 3, 0), (0.25, 0.6, 2 / 3, 0.25), (1, 0.3, 1, 0.75)],
)
def test_the_best_threshold_under_a_false_positive_rate(client, most, threshold, recall, rate):
    rows = {"y_true": [1, 0, 1, 0, 0, 1, 0], "y_score": [0.9, 0.8, 0.6, 0.5, 0.4, 0.3, 0.1]}
    found = client.result("probability/best_threshold", **rows, max_false_positive_rate=most)
    assert (found["threshold"], found["value"], found["false_positive_rate"]) == (
        threshold,
        recall,
        rate,
    )
    assert found["criterion"] == "recall_at_fpr"
