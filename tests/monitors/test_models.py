"""Several models in one monitor, features, and a definition that grows."""

import numpy as np
import pytest

from app.core.budget import Budget
from app.monitors.models import in_step
from app.monitors.monitor_query import trailing_query
from app.monitors.stored_rows import StoredRows
from tests.monitors.support import BINARY, DAY, REGRESSION, START, Monitor, ok, refusal


def table(monitor, *fields, **parameters):
    return [tuple(row[field] for field in fields) for row in monitor.rows(**parameters)]


def test_a_shadow_model_keeps_its_own_rows_and_an_actual_serves_all(each_store):
    monitor = Monitor(each_store, **REGRESSION, segments=["version"])
    assert monitor.page()["model_segment"] == "version"
    monitor.label(id=["early"], y_true=[5])
    monitor.predict(id=["a", "early", "a"], y_pred=[1, 2, 3], version=["v1", "v1", "v2"])
    assert monitor.label(id=["a"], y_true=[4])["n_replaced"] == 0
    late = monitor.predict(
        id=["a", "early", "a"], y_pred=[6, 7, 8], y_true=[0, 0, 0], version=["v3", "v2", "v1"]
    )
    assert late["n_replaced"] == 1
    assert sorted(table(monitor, "id", "version", "y_pred", "y_true")) == [
        ("a", "v1", 8, 4),
        ("a", "v2", 3, 4),
        ("a", "v3", 6, 4),
        ("early", "v1", 2, 5),
        ("early", "v2", 7, 5),
    ]
    twice = monitor.post("predictions", id=["b", "b"], y_pred=[1, 2], version=["v1", "v1"])
    assert "twice" in refusal(twice)


@pytest.mark.parametrize("none", [None, ""])
def test_a_monitor_can_be_told_to_have_no_model_segment(service, none):
    monitor = Monitor(service, **REGRESSION, segments=["model"], model_segment=none)
    monitor.predict(id=[1], y_pred=[1], model=["a"])
    assert ok(monitor.define(**REGRESSION, segments=["model"]))["model_segment"] is None
    assert monitor.predict(id=[1], y_pred=[2], model=["b"])["n_replaced"] == 1


def test_the_model_segment_can_change_unless_that_merges_rows(each_store):
    definition = {**REGRESSION, "segments": ["arm", "build", "area"]}
    monitor = Monitor(each_store, **definition, model_segment="arm")
    monitor.predict(id=[1, 1], y_pred=[1, 2], arm=["a", "b"], build=[7, 8], area=["x", "x"])
    for merging in ("area", None):
        assert "several models" in refusal(monitor.define(**definition, model_segment=merging), 409)
    ok(monitor.define(**definition, model_segment="build"))
    monitor.predict(id=[1], y_pred=[3], arm=["c"], build=[8], area=["x"])
    assert table(monitor, "arm", "y_pred") == [("a", 1), ("c", 3)]


def test_a_definition_grows_and_older_rows_have_the_new_columns_missing(each_store):
    monitor = Monitor(each_store, **BINARY, segments=["region"], features=["b"])
    old = {"timestamp": [START], "y_score": [0.4], "y_true": [1], "region": ["north"], "b": [2]}
    monitor.predict(key="once", id=["old"], **old)
    grown = {**BINARY, "segments": ["area", "region"], "features": ["a", "b"], "threshold": 0.3}
    reference = {"from": "2026-01-01", "to": START + DAY}
    page = ok(monitor.define(**grown, label_delay="30d", reference=reference))
    assert page["reference"] == {"from": "2026-01-01T00:00:00Z", "to": "2026-01-02T00:00:00Z"}
    assert (page["label_delay"], monitor.report()["confusion_matrix"]["matrix"][1]) == (
        "30d",
        [0, 1],
    )

    assert monitor.predict(key="once", id=["old"], **old)["replayed"]
    assert table(monitor, "area", "region", "a", "b") == [(None, "north", None, 2)]
    monitor.predict(id=["unaware"], **old)
    monitor.predict(id=["new"], **old | {"region": None}, area=["x"], a=["gold"])
    assert table(monitor, "area", "region", "a", "b")[1:] == [
        (None, "north", None, 2),
        ("x", None, "gold", 2),
    ]
    groups = monitor.report(group_by="area")["groups"]
    assert [(each["key"]["area"], each["n_samples"]) for each in groups] == [("x", 1), (None, 2)]
    assert table(monitor, "id", **{"segment.region": "null"}) == [("new",)]
    assert "features" in refusal(monitor.define(**grown | {"features": ["a"]}), 409)


def test_a_threshold_cannot_overrule_stored_predictions(service):
    monitor = Monitor(service, **BINARY)
    monitor.predict(id=[1], y_pred=[1], y_score=[0.7])
    assert "y_pred" in refusal(monitor.define(**BINARY, threshold=0.9), 409)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"features": ["y_score"]}, "column of batches"),
        ({"features": ["a"], "segments": ["A"]}, "as a segment too"),
        ({"features": [f"f{n}" for n in range(201)]}, "200"),
        ({"segments": ["estimate"]}, "column of series"),
        ({"model_segment": "arm"}, "not a segment"),
        ({"label_delay": "a month"}, "not a duration"),
        ({"reference": {"from": "2026-02-01", "to": "2026-01-01"}}, "end after"),
        ({"reference": {"from": "2026-02-01", "to": "soon"}}, "not a time"),
    ],
)
def test_a_faulty_definition_is_refused(service, fields, cause):
    assert cause in refusal(Monitor(service).define(**BINARY, **fields))


def test_features_come_as_segments_do_and_a_row_replaces_them_all(service):
    monitor = Monitor(service, **REGRESSION, features=["age", "plan"])
    path = f"{monitor.path}/predictions"
    monitor.predict(id=[1, 2], y_pred=[0, 0], features={"age": [30, None], "plan": [3, 4.5]})
    ok(service.post(path, json=[{"id": 3, "y_pred": 0, "features": {"plan": "gold"}}]))
    ok(service.post(f"{path}?age=years", content="id,y_pred,years,Plan\n4,0,NA,3\n5,0,1.5,x"))
    monitor.predict(id=[5], y_pred=[1], age=[2])
    expected = [(30, "3"), (None, "4.5"), (None, "gold"), (None, "3"), (2, None)]
    assert table(monitor, "age", "plan") == expected
    assert "no such feature" in refusal(
        monitor.post("predictions", id=1, y_pred=1, features={"x": 1})
    )
    assert "infinite" in refusal(
        service.post(path, content='{"id": 1, "y_pred": 1, "age": [1e999]}')
    )
    monitor.predict(key="k", id=[6], y_pred=[1], age=[2])
    refusal(monitor.post("predictions", key="k", id=[6], y_pred=[1], age=[3]), 409)


def test_any_of_the_stored_records_lead_to_their_features_and_their_pairs(each_store):
    random = np.random.default_rng(0)
    monitor = Monitor(each_store, **REGRESSION, segments=["model"], features=["n", "parity"])
    for model, ids in (("a", random.permutation(900)), ("b", 600 + random.permutation(900))):
        times = START + random.integers(DAY // 8, size=900)
        features = {"n": ids, "parity": np.array(["even", "odd"])[ids % 2]}
        monitor.predict(id=ids, timestamp=times, y_pred=ids, model=[model] * 900, **features)
    store = each_store.app.state.store
    stored = store.monitor("model")
    query = trailing_query(stored.definition, [], 0, START + DAY)
    with store.database.reading() as connection:
        rows = StoredRows(connection, stored, query, Budget())
        records = random.permutation(rows.read_all())
        columns = rows.features(records, ["parity", "n"])
        is_a = np.array(rows.segment(records, "model").tolist()) == "a"
        one, other = in_step(rows, records[is_a], records[~is_a])
        forced = rows.features(records[:1], ["parity", "n"], text={"n"})
    ids = records["y_pred"][:, 0].astype(int)
    assert columns["n"].array.tolist() == ids.tolist()
    assert columns["parity"].tolist() == [("even", "odd")[id % 2] for id in ids]
    assert (forced["n"].tolist(), np.isnan(forced["parity"].array)) == ([str(ids[0])], [True])
    assert one["y_pred"].tolist() == other["y_pred"].tolist()
    assert sorted(one["y_pred"][:, 0]) == list(range(600, 900))
