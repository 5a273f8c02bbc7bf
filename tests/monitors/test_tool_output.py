"""What tools write, logged to a monitor."""

import numpy as np
import pyarrow as pa
import pytest

from tests.formats.writers import parquet
from tests.monitors.support import BINARY, HOUR, REGRESSION, START, Monitor, ok, refusal, rfc3339


def upload(monitor, route, body):
    return monitor.http.post(f"{monitor.path}/{route}", content=body)


def test_score_columns_are_matched_to_the_classes(service):
    monitor = Monitor(service, task="classification", labels=["acute case", "mild case"])
    body = "y_true,p_mild_case,p_acute_case\nmild case,0.9,0.1\nacute case,0.2,0.8\n"
    ok(upload(monitor, "predictions?y_score=p_mild_case,p_acute_case", body))
    monitor.predict(y_true=["mild case"], y_score=[{"mild case": 0.7, "acute case": 0.3}])
    monitor.predict(y_true=["mild case"], y_score=["[0.4 0.6]"])
    assert monitor.report()["metrics"]["roc_auc_score"]["value"] == 1


def test_two_models_are_not_stored_as_two_classes(service):
    body = "y_true,new,old\n0,0.1,0.3\n1,0.9,0.6\n"
    response = upload(Monitor(service, **BINARY), "predictions?y_score=new,old", body)
    assert "two models" in refusal(response)


def test_a_plus_sign_and_words_for_null(service):
    monitor = Monitor(service, task="classification", labels=[-1, 1])
    ok(upload(monitor, "predictions", "id,y_pred,y_true\na,+1,1\nb,-1,\\N\nc,1,NULL\n"))
    assert (monitor.page()["n_labelled"], monitor.report()["score"]) == (1, 1)


@pytest.mark.parametrize("n_repeats", [1, 300])
@pytest.mark.parametrize(("missing", "n_kept"), [("refuse", 3), ("drop", 2)])
def test_columns_named_in_the_query_may_have_gaps(service, n_repeats, missing, n_kept):
    monitor = Monitor(service, **REGRESSION, segments=["shop"], features=["age"])
    rows = {"y_true": [1, 2, 3], "y_pred": [1, 2, 4], "shop": [10, None, 12], "age": [None, 30, 40]}
    columns = {name: cells * n_repeats for name, cells in rows.items()}
    route = f"predictions?segments=shop&features=age&missing={missing}"
    assert ok(monitor.post(route, **columns))["n_stored"] == n_kept * n_repeats


def test_a_float32_score_reaches_the_threshold(service):
    monitor = Monitor(service, **BINARY, threshold=0.7)
    ok(upload(monitor, "predictions", parquet({"y_true": [1], "y_score": np.float32([0.7])})))
    assert monitor.report()["score"] == 1


def test_scores_of_the_predicted_class_give_no_figure_however_they_arrive(service):
    monitor = Monitor(service, **BINARY)
    rows = {"y_true": [0, 0, 1, 1], "y_pred": [0, 0, 1, 1], "y_score": [0.95, 0.7, 0.9, 0.6]}
    assert "whichever class" in refusal(monitor.post("predictions", **rows))
    for row in range(4):
        monitor.predict(**{name: [each[row]] for name, each in rows.items()}, timestamp=[START])
    accuracy, area = monitor.series(metrics="accuracy_score,roc_auc_score")
    assert (accuracy["value"], area["value"]) == (1, None)
    assert "whichever class" in area["note"]
    assert "roc_auc_score" not in monitor.report()["metrics"]
    assert "whichever class" in refusal(monitor.get("report", metrics="log_loss"))


@pytest.mark.parametrize("query", ["", "?timezone=Asia/Tokyo"])
def test_sparks_timestamps_are_instants(service, query):
    monitor = Monitor(service, **REGRESSION)
    table = {"id": [1], "y_pred": [1], "timestamp": pa.array([START], pa.timestamp("ms", "UTC"))}
    body = parquet(table, use_deprecated_int96_timestamps=True, store_schema=False)
    ok(upload(monitor, f"predictions{query}", body))
    assert monitor.page()["first_prediction_time"] == rfc3339(START)


def test_an_offset_after_a_space(service):
    monitor = Monitor(service, **REGRESSION)
    monitor.predict(id=[1], y_pred=[1], timestamp=["2026-01-01 00:00:00.000 -0700"])
    assert monitor.page()["first_prediction_time"] == rfc3339(START + 7 * HOUR)


def test_a_range_may_begin_at_the_beginning(service):
    monitor = Monitor(service, **REGRESSION)
    monitor.predict(y_true=[1], y_pred=[1], timestamp=[START])
    for start in 0, "1970-01-01", "1900-01-01T00:00:00Z", "2026-01-01 01:00:00 +0100":
        assert monitor.report(**{"from": start})["n_samples"] == 1
    assert monitor.report(to=0)["n_samples"] == 0


def test_ids_that_pandas_wrote_as_floats_join_their_integers(each_store):
    monitor = Monitor(each_store, **REGRESSION)
    ok(upload(monitor, "predictions", "id,y_pred\n101,1\n1.02E2,1\n1.50,1\n"))
    ok(upload(monitor, "actuals", "id,y_true\n101.0,1\n102,1\n1.5,1\n"))
    assert (monitor.page()["n_labelled"], monitor.page()["n_unmatched_actuals"]) == (2, 1)
    assert "twice" in refusal(monitor.post("actuals", id=["101", "101.0"], y_true=[1, 2]))


def test_a_csv_files_word_for_null_is_no_id(service):
    monitor = Monitor(service, **REGRESSION)
    body = "id,y_pred\nNULL,1\nNA,2\nNA,3\na,4\n"
    assert "Line 2, column 'id': The value is missing" in refusal(
        upload(monitor, "predictions", body)
    )
    assert ok(upload(monitor, "predictions?missing=drop", body))["n_stored"] == 1


def test_ids_that_are_stored_as_floats_still_join(service, monkeypatch):
    monitor = Monitor(service, **REGRESSION)
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("app.monitors.storage.ingestion.integer_spellings", lambda _: {})
        monitor.predict(id=["7.0", "7", "9"], y_pred=[10, 20, 30])
        monitor.label(id=["8.0", "9.0"], y_true=[40, 0])
    monitor.label(id=["7.0", "7", "9.0"], y_true=[10, 20, 30])
    monitor.predict(id=["8.0"], y_pred=[40])
    report = monitor.report()
    assert (report["n_samples"], report["metrics"]["max_error"]["value"]) == (4, 0)


def test_segment_values_keep_their_spelling_in_a_report(service):
    monitor = Monitor(service, **REGRESSION, segments=["zone"])
    monitor.predict(y_true=[1, 2, 3], y_pred=[1, 2, 3], zone=["NA", "1", "2"])
    groups = monitor.report(group_by="zone")["groups"]
    assert [group["key"]["zone"] for group in groups] == ["1", "2", "NA"]


def test_a_bad_parameter_gets_a_plain_message(service):
    detail = refusal(Monitor(service, **REGRESSION).get("series", timezone="Paris"))
    assert detail == "/timezone: 'Paris' is not a time zone. Name one like UTC or Europe/Paris."
