"""The forms in which a batch may come, and those that are refused."""

import gzip
import io
import json

import pandas as pd
import pytest

from tests.monitors.support import BINARY, HOUR, REGRESSION, START, Monitor, ok, refusal, rfc3339

PETS = {"task": "classification", "labels": ["cat", "dog"], "segments": ["region"]}
TABLE = pd.DataFrame(
    {
        "id": [2**62 + 1, 2**62 + 2, 2**62 + 3],
        "timestamp": pd.to_datetime([START, START, START + HOUR], unit="ms", utc=True),
        "y_true": ["cat", None, "dog"],
        "p_dog": [0.25, 0.5, 0.75],
        "p_cat": [0.75, 0.5, 0.25],
        "region": ["NA", "EU", "NA"],
    }
)


def arrow(table):
    table.to_feather(file := io.BytesIO())
    return file.getvalue()


FORMATS = {
    "text/csv": lambda table: table.to_csv().encode(),
    "application/x-ndjson": lambda table: table.to_json(
        orient="records", lines=True, date_format="iso"
    ).encode(),
    "application/json": lambda table: table.to_json(orient="records", date_format="iso").encode(),
    "application/vnd.apache.arrow.file": arrow,
    "application/vnd.apache.parquet": lambda table: table.to_parquet(),
}


def upload(monitor, route, table, content_type):
    headers = {"Content-Type": content_type, "Content-Encoding": "gzip"}
    content = gzip.compress(FORMATS[content_type](table))
    return monitor.http.post(f"{monitor.path}/{route}", content=content, headers=headers)


@pytest.mark.parametrize("content_type", FORMATS)
def test_every_format_stores_the_same_rows(service, content_type):
    monitor = Monitor(service, **PETS)
    ok(upload(monitor, "predictions?y_score=p_dog,p_cat", TABLE, content_type))
    late = pd.DataFrame({"ticket": [str(2**62 + 2)], "y_true": ["dog"]})
    ok(upload(monitor, "actuals?id=ticket", late, content_type))
    points = monitor.series(metrics="accuracy_score", step="1h", group_by="region")
    assert [(each["time"], each["region"], each["value"]) for each in points] == [
        (rfc3339(START), "EU", 0),
        (rfc3339(START), "NA", 1),
        (rfc3339(START + HOUR), "NA", 1),
    ]


@pytest.mark.parametrize("content_type", ["text/csv", "application/vnd.apache.parquet"])
def test_a_table_of_times_without_a_zone_needs_one(service, content_type):
    monitor = Monitor(service, **PETS)
    naive = TABLE.assign(timestamp=TABLE.timestamp.dt.tz_localize(None))
    route = "predictions?y_score=p_dog,p_cat"
    assert "no offset" in refusal(upload(monitor, route, naive, content_type))
    ok(upload(monitor, f"{route}&timezone=Europe/Paris", naive, content_type))
    assert monitor.page()["first_prediction_time"] == rfc3339(START - HOUR)


def test_tables_as_people_write_them(service):
    monitor = Monitor(service, **REGRESSION, segments=["region"])
    path, csv = f"{monitor.path}/predictions", {"Content-Type": "text/csv"}
    table = "id,time,y_pred,Region\n1e+05,2026-01-01,1,a\n"
    assert "timestamp=time" in refusal(service.post(path, content=table, headers=csv))
    for query in ("time=", "timestamp=time", "timestamp=time&segments=Region"):
        ok(service.post(f"{path}?{query}", content=table, headers=csv))
    ok(service.post(f"{path}?time=&segments=region", content=table.lower(), headers=csv))
    ok(service.post(path, json=[{"id": 2, "y_pred": 1, "segments": {"region": "b"}}]))
    monitor.label(id=[100_000, 2], y_true=[1, 1])
    assert (monitor.page()["n_predictions"], monitor.page()["n_labelled"]) == (2, 2)
    assert ok(monitor.get("segments/region")) == ["a", "b"]


@pytest.mark.parametrize(
    "other", ["", "NULL", "1e-05", "12", "02139", "+4.5", "1E5", "N/A", "gold"]
)
def test_a_feature_in_csv_is_what_its_cells_are_as_text_in_json(service, other):
    cells = ["0.30000000000000004", "-1.5E+300", other]
    as_json, as_csv = (Monitor(service, name, **REGRESSION, features=["x"]) for name in "ab")
    rows = {"id": [1, 2, 3], "timestamp": [START] * 3, "y_pred": [1, 2, 3], "x": cells}
    as_json.predict(**rows)
    ok(upload(as_csv, "predictions", pd.DataFrame(rows), "text/csv"))
    assert as_csv.rows() == as_json.rows()


def test_a_faulty_name_or_key_is_refused(service):
    row = {"y_true": [1], "y_pred": [1]}
    long_key = Monitor(service, **REGRESSION).post("predictions", key="k" * 257, **row)
    assert "Idempotency-Key: String should have at most 256" in refusal(long_key)
    assert refusal(Monitor(service, "n" * 999).post("actuals", **row)).startswith("/name: ")


def test_a_fault_in_a_table_names_its_line_and_column(service):
    monitor = Monitor(service, **PETS)
    route = "predictions?y_score=p_dog,p_cat"
    gap = upload(monitor, route, TABLE.assign(region=["a", "x" * 300, "b"]), "text/csv")
    assert "Line 3, column 'region'" in refusal(gap)
    renamed = TABLE.rename(columns={"region": "area"})
    assert "?region=NAME" in refusal(upload(monitor, route, renamed, "text/csv"))
    ok(upload(monitor, f"{route}&region=area", renamed, "text/csv"))


@pytest.mark.parametrize(
    "spelling",
    [
        START,
        float(START),
        str(START),
        "1.7672256e+12",
        "2026-01-01T00:00:00Z",
        "2026-01-01t00:00:00z",
        "2026-01-01T05:30:00+05:30",
        "2026-01-01T00:00:00.000000999Z",
        "2026-01-01 00:00:00 UTC",
        "2026-01-01",
    ],
)
def test_spellings_of_one_time(service, spelling):
    monitor = Monitor(service, **REGRESSION)
    monitor.predict(id=[1], y_pred=[1], timestamp=[spelling])
    assert monitor.page()["first_prediction_time"] == "2026-01-01T00:00:00Z"


def test_labels_and_segments_do_not_depend_on_the_rest_of_their_batch(service):
    monitor = Monitor(service, task="classification", labels=["1", "2", "3+"], segments=["tier"])
    monitor.predict(y_true=[1, 2], y_pred=[1.0, 2.0], tier=[7, 7.0])
    monitor.predict(y_true=["1", "3+"], y_pred=["1", "3+"], tier=["7.0", "gold"])
    monitor.predict(y_true=["2"], y_pred=["2"], tier=["007"])
    assert ok(monitor.get("segments/tier")) == ["007", "7", "gold"]
    assert monitor.report()["confusion_matrix"]["matrix"] == [[2, 0, 0], [0, 2, 0], [0, 0, 1]]


@pytest.mark.parametrize(("labels", "n_labelled"), [(["EU", "US"], 1), (["EU", "NA"], 2)])
def test_na_is_a_gap_unless_it_is_a_class(service, labels, n_labelled):
    monitor = Monitor(service, task="classification", labels=labels)
    monitor.predict(id=[1, 2], y_pred=["EU", "EU"], y_true=["EU", "NA"])
    assert monitor.page()["n_labelled"] == n_labelled


def test_rows_with_gaps_can_be_dropped(service):
    monitor = Monitor(service, **REGRESSION)
    rows = {"id": [1, None, 3, 4], "y_pred": [None, 1, 5, 1], "y_true": [0, 0, 2, None]}
    receipt = monitor.predict(**rows, missing="drop")
    assert (receipt["n_stored"], receipt["n_dropped"]) == (2, 2)
    assert monitor.report()["metrics"]["mean_error"]["value"] == 3


FAULTS = [
    ({"id": ["7", 7]}, "/id/1", "twice"),
    ({"id": [1, 2.5]}, "/id/1", "exact id"),
    ({"id": [1.0, 2.0**60]}, "/id/1", "exact id"),
    ({"id": ["a", " "]}, "/id/1", "missing"),
    ({"id": ["a", "b\0"]}, "/id/1", "NUL"),
    ({"id": ["a", "b" * 257]}, "/id/1", "256"),
    ({"id": None}, "/id", "Send id, or y_true"),
    ({"id": None, "y_true": [1, None]}, "/y_true/1", "missing"),
    ({"y_true": [1, 2]}, "/y_true/1", "not a class"),
    ({"y_true": [1]}, "/id", "rows"),
    ({"y_score": None}, "/y_pred", "y_pred, y_score or both"),
    ({"y_score": [0.5, float("inf")]}, "/y_score/1", "infinite"),
    ({"y_score": [[1, 0, 0]] * 2}, "/y_score", "3 columns"),
    ({"y_score": [[1, 0]] * 2}, "/y_score", "same columns"),
    ({"y_pred": [1, 0]}, "/y_pred", "same columns"),
    ({"sample_weight": [1, -1]}, "/sample_weight/1", "negative"),
    ({"timestamp": [START, START // 1000]}, "/timestamp/1", "seconds"),
    ({"timestamp": [START, START * 1000]}, "/timestamp/1", "micro"),
    ({"timestamp": [START, "20260101"]}, "/timestamp/1", "not epoch"),
    ({"timestamp": [START, None]}, "/timestamp/1", "missing"),
    ({"timestamp": [START, True]}, "/timestamp/1", "not a time"),
    ({"timestamp": [START, "03/04/2026"]}, "/timestamp/1", "not a time"),
    ({"timestamp": [START, "2026-01-01T10:00:00"]}, "/timestamp/1", "no offset"),
    ({"timestamp": [START, "0001-01-01T00:00:00Z"]}, "/timestamp/1", "placeholder"),
    ({"timestamp": ["2026-10-25 02:30"] * 2, "timezone": "Europe/Paris"}, "/timestamp/0", "clocks"),
    ({"timestamp": [START, "20260101120000"]}, "/timestamp/1", "centuries"),
    ({"timestamp": [START, 202601011200]}, "/timestamp/1", "digits of a date"),
    ({"timestamp": [START, 20260101120000]}, "/timestamp/1", "centuries"),
    ({"timezone": "Paris"}, "/timezone", "not a time zone"),
    ({"segments": None}, "/region", "one column"),
    ({"region": ["b", "a"]}, "/region", "one column"),
    ({"segments": {"area": ["a", "b"]}}, "/segments/area", "no such segment"),
    ({"segments": {"region": ["a", "b\0"]}}, "/segments/region/1", "NUL"),
    ({"ids": [1, 2]}, "/ids", "'id'"),
]


def test_a_faulty_batch_is_refused_whole_with_its_cause(service):
    monitor = Monitor(service, **BINARY, segments=["region"])
    monitor.predict(id=["first"], y_score=[0.5], region=["a"])
    good = {"id": [1, 2], "y_score": [0.1, 0.9], "segments": {"region": ["a", "b"]}}
    for change, pointer, cause in FAULTS:
        detail = refusal(monitor.post("predictions", **good | change))
        assert detail.startswith(f"{pointer}:"), (change, detail)
        assert cause in detail, (change, detail)
    assert monitor.page()["n_predictions"] == 1


def test_no_odd_value_in_any_field_is_a_server_error(service):
    monitor = Monitor(service, **BINARY, segments=["region"])
    good = {"id": [1], "timestamp": [START], "y_score": [0.5], "y_true": [1], "region": ["a"]}
    odd = [[], {}, [[]], [[1, 2]], [{}], [10**400], [1e308], ["1e999"], ["\ud800"], "", [False]]
    for field in (*good, "sample_weight", "segments", "timezone"):
        for value in odd:
            content = json.dumps(good | {field: value})
            response = service.post(f"{monitor.path}/predictions", content=content)
            assert response.status_code in (200, 400, 422), (field, value)
    assert monitor.series()
