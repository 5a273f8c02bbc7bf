"""Predictions and actuals join by id, in any order and however often they are sent."""

import asyncio

import numpy as np
import pytest

from tests.monitors.support import (
    BINARY,
    DAY,
    REGRESSION,
    START,
    Ledger,
    Monitor,
    now,
    ok,
    random_batch,
    refusal,
    rfc3339,
)


def errors(monitor):
    points = monitor.series(metrics="mean_error", step="1d")
    return [(point["time"], point["value"], point["n_samples"]) for point in points]


def test_series_equal_scikit_learn_through_early_late_repeated_and_corrected_labels(each_store):
    monitor, ledger = Monitor(each_store, **BINARY), Ledger()
    random, ids = np.random.default_rng(0), [f"id-{n}" for n in range(6000)]
    for step in range(1, 25):
        action, fields = random_batch(random, ids, size=random.choice([1, 50, 2000]))
        getattr(monitor, action)(**fields)
        getattr(ledger, action)(**fields)
        if step % 8 == 0:
            ledger.check(monitor)


def test_a_repeated_prediction_keeps_its_actual_and_its_time(each_store):
    monitor = Monitor(each_store, **REGRESSION)
    monitor.predict(id=["a"], timestamp=[START], y_pred=[5])
    monitor.label(id=["a"], y_true=[1])
    receipt = monitor.predict(id=["a"], y_pred=[3])
    assert receipt == {
        "n_stored": 1,
        "n_replaced": 1,
        "n_dropped": 0,
        "n_expired": 0,
        "replayed": False,
    }
    assert errors(monitor) == [(rfc3339(START), 2, 1)]
    monitor.predict(id=["a"], timestamp=[START + DAY], y_pred=[4])
    assert errors(monitor) == [(rfc3339(START + DAY), 3, 1)]


def test_a_retried_prediction_does_not_undo_a_corrected_label(service):
    monitor, rows = Monitor(service, **REGRESSION), {"id": [1, 2], "y_pred": [0, 0]}
    monitor.predict(**rows, y_true=[5, 9])
    monitor.label(id=[2], y_true=[0])
    monitor.predict(**rows, y_true=[2, 9])
    assert monitor.report()["metrics"]["max_error"]["value"] == 2


def test_the_page_counts_rows_labels_and_unmatched_actuals(each_store):
    monitor, before = Monitor(each_store, **REGRESSION), rfc3339(now())
    assert monitor.page()["label_coverage"] is monitor.page()["last_label_time"] is None
    monitor.label(id=[1, 9], y_true=[1, 1])
    assert monitor.label(id=[9], y_true=[2])["n_replaced"] == 1
    monitor.predict(id=["1", "2", "3", "4"], timestamp=START + np.arange(4) * DAY, y_pred=[1] * 4)
    page = monitor.page()
    assert (page["n_predictions"], page["n_labelled"], page["label_coverage"]) == (4, 1, 0.25)
    assert page["n_unmatched_actuals"] == 1
    assert page["first_prediction_time"] == rfc3339(START)
    assert page["last_prediction_time"] == rfc3339(START + 3 * DAY)
    assert before <= page["last_label_time"] <= rfc3339(now())
    assert ok(each_store.get("/v1/monitors")) == [page]


def test_ids_compare_as_text_and_keep_every_digit(each_store):
    monitor, large = Monitor(each_store, **REGRESSION), 2**63 - 1
    odd = [
        "007",
        "NA",
        "a",
        "A",
        " a",
        "é",
        "e\u0301",
        "'; DROP TABLE monitors; --",
        '"\\%s{}',
        "😀",
    ]
    monitor.predict(id=[7, large, large - 1, *odd], y_pred=[0] * 13)
    monitor.label(id=[7.0], y_true=[1])
    monitor.label(id=[str(large), *odd], y_true=[1] * 11)
    page = monitor.page()
    assert (page["n_predictions"], page["n_labelled"], page["n_unmatched_actuals"]) == (13, 12, 0)


def test_a_weight_of_zero_withdraws_a_row(service):
    monitor = Monitor(service, **REGRESSION)
    monitor.predict(id=["a", "b"], timestamp=[START] * 2, y_pred=[1, 9], y_true=[0, 0])
    monitor.predict(id=["b"], y_pred=[9], sample_weight=[0])
    assert errors(monitor) == [(rfc3339(START), 1, 1)]
    assert monitor.page()["n_predictions"] == 1


def test_an_idempotency_key_counts_a_batch_without_ids_once(each_store):
    monitor, rows = Monitor(each_store, **REGRESSION), {"y_pred": [1, 2], "y_true": [1, 3]}
    assert not monitor.predict(key="one", **rows)["replayed"]
    assert monitor.predict(key="one", **rows)["replayed"]
    other = monitor.post("predictions", key="one", y_pred=[1, 2], y_true=[1, 4])
    assert "other rows" in refusal(other, 409)
    monitor.predict(key="two", **rows)
    assert monitor.page()["n_predictions"] == 4


def test_a_batch_refused_half_way_leaves_nothing(configure, database_url):
    service = configure(database_url=database_url, max_groups=2)
    monitor = Monitor(service, **REGRESSION, segments=["a", "b"])
    response = monitor.post("predictions", id=[1, 2, 3], y_pred=[1] * 3, a=["x"] * 3, b=[1, 2, 3])
    assert "SCORELINE_MAX_GROUPS" in refusal(response, 413)
    assert (monitor.page()["inputs"], ok(monitor.get("segments/a"))) == ([], [])


def test_batches_that_share_a_commit_do_not_share_a_refusal(each_store):
    monitor = Monitor(each_store, **BINARY)
    monitor.predict(y_score=[0.5], y_true=[1])

    async def send_together(columns):
        path = f"{monitor.path}/predictions"
        async with each_store.connected() as http:
            sent = (http.post(path, json={"y_true": [1], column: [1]}) for column in columns)
            return [response.status_code for response in await asyncio.gather(*sent)]

    assert asyncio.run(send_together(["y_pred", "y_score", "y_score"] * 20)) == [422, 200, 200] * 20
    assert monitor.page()["n_predictions"] == 41


def test_rows_past_their_retention_are_deleted(each_store, monkeypatch):
    monitor, today = Monitor(each_store, **REGRESSION), now()
    ages = np.array([40, 9, 0])
    monitor.predict(id=list("abc"), timestamp=today - ages * DAY, y_pred=ages, y_true=[0] * 3)
    monitor.label(key="early", id=["z"], y_true=[0])
    assert len(errors(monitor)) == 3
    ok(monitor.define(**REGRESSION, retention_days=10))
    assert [value for _, value, _ in errors(monitor)] == [9, 0]
    receipt = monitor.predict(id=["a", "d"], y_pred=[1, 1], timestamp=[today, today - 40 * DAY])
    assert (receipt["n_replaced"], receipt["n_expired"]) == (0, 1)
    monkeypatch.setattr("app.monitors.storage.monitor.now", lambda: today + 12 * DAY)
    assert (monitor.page()["n_predictions"], monitor.page()["n_unmatched_actuals"]) == (0, 0)
    assert not monitor.label(key="early", id=["z"], y_true=[0])["replayed"]


def test_a_definition_can_be_repeated_but_not_reinterpreted(each_store):
    monitor = Monitor(each_store)
    assert monitor.define(**REGRESSION).status_code == 201
    assert monitor.define(**BINARY, segments=["a", "b"]).status_code == 200  # it is still empty
    monitor.predict(id=[1], y_score=[0.5], a=["x"], b=["y"])
    same = {**BINARY, "labels": ["0", 1.0], "pos_label": "1", "segments": ["b", "a"]}
    assert ok(monitor.define(**same, window="1h"))["window"] == "1h"
    assert ok(monitor.get("segments/a")) == ["x"]
    for change in ({"labels": [1, 0]}, {"pos_label": 0}, {"threshold": 0.3}, {"segments": ["a"]}):
        assert next(iter(change)) in refusal(monitor.define(**same | change), 409)
    assert each_store.request("DELETE", monitor.path).status_code == 204
    assert "no monitor" in refusal(monitor.get(), 404)
    assert ok(monitor.define(**REGRESSION))["n_predictions"] == 0


@pytest.mark.parametrize(
    ("definition", "cause"),
    [
        ({"task": "classification"}, "needs its classes"),
        ({**REGRESSION, "labels": [0, 1]}, "for classification"),
        ({**BINARY, "labels": [1, "1"]}, "listed twice"),
        ({**BINARY, "labels": [0.5, 1]}, "whole number"),
        ({**BINARY, "pos_label": 2}, "not one of the classes"),
        ({**BINARY, "labels": ["a", "b"], "threshold": 0.5}, "positive class"),
        ({**BINARY, "segments": ["Value"]}, "column of series"),
        ({**BINARY, "segments": ["a", "A"]}, "listed twice"),
        ({**BINARY, "segments": ["a/b"]}, "cannot be a name"),
        ({**BINARY, "window": "soon"}, "not a duration"),
        ({**BINARY, "retention": 3}, "retention_days"),
    ],
)
def test_a_faulty_definition_is_refused(service, definition, cause):
    assert cause in refusal(Monitor(service).define(**definition))


def test_the_number_of_monitors_is_limited(configure):
    service = configure(max_monitors=1)
    Monitor(service, "one", **REGRESSION)
    assert "SCORELINE_MAX_MONITORS" in refusal(Monitor(service, "two").define(**REGRESSION), 413)
