"""A monitor of a language model, whose answers may be no class."""

import numpy as np
import pytest

from tests.metrics.agreement import difference
from tests.monitors.support import DAY, REGRESSION, START, Monitor, ok, refusal

SENTIMENT = {"task": "classification", "labels": ["bad", "fine", "good"]}
WRONG = {"unknown_predictions": "wrong"}
BATCH = {
    "y_true": ["bad", "bad", "fine", "fine", "good", "good"],
    "y_pred": ["bad", "I cannot say", "fine", None, "good", "hm " * 500],
}


def test_they_count_as_in_a_request(each_store):
    monitor = Monitor(each_store, **SENTIMENT, **WRONG)
    monitor.predict(**BATCH)
    report = monitor.report()
    expected = ok(each_store.post("/v1/classification/evaluate", json=BATCH | WRONG))
    assert (report["score"], report["n_unknown"]) == (0.5, 3)
    for field in ("metrics", "confusion_matrix", "classification_report"):
        assert difference(report[field], expected[field]) is None
    assert monitor.series(metrics="f1_score")[-1]["value"] == pytest.approx(2 / 3)


def test_exported_rows_give_the_same_report(service):
    monitor = Monitor(service, **SENTIMENT, **WRONG)
    monitor.predict(**BATCH)
    monitor.predict(y_true="bad", y_pred=None)
    copy = Monitor(service, "copy", **SENTIMENT, **WRONG)
    ok(service.post(f"{copy.path}/predictions", json=monitor.rows()))
    assert copy.report() == monitor.report()
    assert copy.report()["n_unknown"] == 4


@pytest.mark.parametrize("answer", ["I cannot say", None])
def test_a_refusal_names_the_option_which_can_then_be_set(service, answer):
    monitor = Monitor(service, **SENTIMENT)
    monitor.predict(y_true=["bad"], y_pred=["bad"])
    batch = {"y_true": ["good"], "y_pred": [answer]}
    assert "unknown_predictions" in refusal(monitor.post("predictions", **batch))
    assert ok(monitor.define(**SENTIMENT, **WRONG))["unknown_predictions"] == "wrong"
    monitor.predict(**batch)
    assert monitor.report()["score"] == 0.5
    assert "unknown_predictions" in refusal(monitor.define(**SENTIMENT), 409)


def test_more_of_them_is_drift_and_lowers_the_estimate(service):
    reference = {"from": START, "to": START + DAY}
    definition = {**SENTIMENT, **WRONG, "segments": ["plan"], "reference": reference}
    monitor = Monitor(service, **definition)
    truth = SENTIMENT["labels"] * 400
    rows = {"y_score": np.tile(np.eye(3) * 0.85 + 0.05, (400, 1)), "plan": ["a", "b"] * 600}
    monitor.predict(**rows, timestamp=[START] * 1200, y_true=truth, y_pred=truth)
    answers = truth[:600] + ["hm"] * 600
    monitor.predict(**rows, id=np.arange(1200), timestamp=[START + DAY] * 1200, y_pred=answers)
    later = {"from": START + DAY, "to": START + 2 * DAY}
    (drift,) = ok(monitor.get("drift", **later, step="1d", columns="y_pred"))
    assert drift["drifted"]
    accuracy = monitor.report(**later, estimate=True)["metrics"]["accuracy_score"]
    assert accuracy["estimate"] == pytest.approx(0.5, abs=0.02)
    assert ok(monitor.get("weak_segments"))["value"] == 1


def test_the_truth_still_has_to_be_a_class(service):
    monitor = Monitor(service, **SENTIMENT, **WRONG)
    assert "not a class" in refusal(monitor.post("predictions", y_true=["meh"], y_pred=["bad"]))


def test_it_is_for_classification(service):
    assert "classification" in refusal(Monitor(service).define(**REGRESSION, **WRONG))
