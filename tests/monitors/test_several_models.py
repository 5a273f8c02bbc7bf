"""Models that share a monitor are never mixed, and can be compared."""

from dataclasses import replace

import numpy as np
import pytest

from tests.monitors.support import BINARY, DAY, HOUR, REGRESSION, START, Monitor, now, ok, refusal
from tests.monitors.test_before_labels import gauges, traffic

PAIR = {"model": "v2", "baseline": "v1"}


def log(monitor, version, rows):
    n = len(rows["id"])
    monitor.predict(**rows, segments={"version": [version] * n, "user": np.arange(n) % 40})


@pytest.fixture
def two_models(each_store):
    """The second scores the first 600 ids only, less well."""
    monitor = Monitor(each_store, **BINARY, segments=["version", "user"])
    first = traffic(0, 800, start=now() - HOUR)
    truth = first.pop("y_true")
    second = {name: column[:600][::-1] for name, column in first.items()}
    second["y_score"] = (second["y_score"] + np.random.default_rng(1).random(600)) / 2
    log(monitor, "v1", first)
    log(monitor, "v2", second)
    monitor.label(id=first["id"][50:], y_true=truth[50:])
    shared = {
        "y_true": truth[50:600][::-1],
        "y_score": second["y_score"][:550],
        "baseline_score": first["y_score"][50:600][::-1],
    }
    return monitor, shared


def test_each_point_drift_row_and_gauge_is_of_one_model(two_models):
    monitor, _ = two_models
    points = monitor.series(metrics="roc_auc_score", step="1000d")
    found = [(each["model"], each["version"], each["n_samples"]) for each in points]
    assert found == [("v1", "v1", 750), ("v2", "v2", 550)]
    drift = ok(monitor.get("drift", step="1000d"))
    assert [(row["model"], row["column"]) for row in drift] == [
        (model, column) for model in ("v1", "v2") for column in ("y_score", "user")
    ]
    found = gauges(monitor.http)
    for point in points:
        model = point["model"]
        assert found["metric", "roc_auc_score", model] == pytest.approx(point["value"])
        assert found["estimate", "roc_auc_score", model] == pytest.approx(point["value"], abs=0.03)
        assert found["drifted", "y_score", model] == 0


def test_a_report_keeps_models_apart(two_models):
    monitor, _ = two_models
    assert "segment.version=NAME" in refusal(monitor.get("report"))
    assert "several models" in refusal(monitor.get("report", group_by="user"))
    alone = monitor.report(**{"segment.version": "v1"})
    grouped = monitor.report(group_by="version", require="roc_auc_score>=0.6")
    assert grouped["groups"][0]["metrics"]["f1_score"]["estimate"] == pytest.approx(
        alone["metrics"]["f1_score"]["estimate"]
    )
    assert grouped["groups"][0]["score"] == alone["score"]
    assert (grouped["score"], grouped["metrics"], grouped["passed"]) == (None, {}, True)
    assert "confusion_matrix" in alone.keys() - grouped.keys()
    assert [check["key"] for check in grouped["checks"]] == [{"version": "v1"}, {"version": "v2"}]

    log(monitor, "v3", traffic(1, 5, labelled=False))
    assert not monitor.report(group_by="version", require="roc_auc_score>=0.6")["passed"]


@pytest.mark.parametrize("units", [{}, {"resample_by": "user"}])
def test_compare_is_the_route_on_the_labelled_ids_that_both_scored(two_models, units):
    monitor, shared = two_models
    asked = {"metrics": "accuracy_score", "require": "roc_auc_score>=baseline-0.01"}
    found = ok(monitor.get("compare", **PAIR, **asked, **units, baseline_threshold=0.4))
    users = {"resample_by": np.arange(550) % 40} if units else {}
    direct = monitor.http.result(
        "classification/compare", **shared, **asked, **users, baseline_threshold=0.4
    )
    assert found == direct | {"n_unlabelled": 50, "provisional": False}
    assert found["checks"][0]["status"] == "failed"


def test_a_provisional_comparison_has_no_verdict(two_models):
    monitor, _ = two_models
    ok(monitor.define(**BINARY, segments=["version", "user"], label_delay="1d"))
    found = ok(monitor.get("compare", **PAIR, group_by="user", require="log_loss<=baseline+9"))
    for figures in (found, found["groups"][0]):
        area = figures["metrics"]["roc_auc_score"]
        assert (area["lower"], area["p_value"], area["verdict"]) == (None, None, "inconclusive")
    assert (found["provisional"], found["passed"]) == (True, False)


def test_compare_without_pairs_and_its_refusals(service):
    monitor = Monitor(service, **REGRESSION, segments=["version"])
    monitor.predict(id=[1, 2], y_true=[1, 2], y_pred=[1, 2], segments={"version": ["v1", "v2"]})
    found = ok(monitor.get("compare", **PAIR, require="r2_score>=baseline"))
    assert (found["n_samples"], found["passed"], found["metrics"]) == (0, False, {})
    for wrong, remedy in [
        ({"model": "v3"}, "'v1', 'v2'"),
        ({"model": "v1"}, "Name another"),
        ({"group_by": "version"}, "Remove 'version'"),
        ({"segment.version": "v1"}, "Remove it"),
    ]:
        assert remedy in refusal(monitor.get("compare", **PAIR | wrong))
    assert "model_segment" in refusal(Monitor(service, "one", **REGRESSION).get("compare", **PAIR))


def test_a_model_that_joins_late_is_its_own_reference(service):
    monitor = Monitor(service, **BINARY, segments=["version", "user"], window="1d")
    for day in range(4):
        log(monitor, "v1", traffic(day, 300))
    for day in (2, 3):
        log(monitor, "v2", traffic(day, 300, shift=2))
    rows = ok(monitor.get("drift", columns="y_score", step="1d", **{"from": START + 3 * DAY}))
    assert [(row["model"], row["drifted"]) for row in rows] == [("v1", False), ("v2", False)]
    assert rows[1]["reference_mean"] == pytest.approx(traffic(2, 300, shift=2)["y_score"].mean())


def test_segments_that_bear_the_names_of_columns_keep_their_values(service):
    """Only a monitor from an earlier release can have these."""
    names = ["model", "estimate", "provisional", "column"]
    monitor = Monitor(service, **BINARY)
    store = service.app.state.store
    old = replace(store.monitor("model").definition, segments=names)
    with store.database.writing() as connection:
        store.monitor("model").update(connection, definition=old.to_json())
    monitor.predict(**traffic(0, 1), segments={name: [name.upper()] for name in names})

    def texts(route, **query):
        row = ok(monitor.get(route, group_by=",".join(names), **query))[0]
        return [name for name, value in row.items() if value in map(str.upper, names)]

    assert texts("series") == names
    assert monitor.series(group_by="provisional")[0]["is_provisional"] is False
    assert texts("series", estimate=True)[1] == "segment.estimate"
    assert texts("drift") == ["model", "estimate", "provisional", "segment.column"]
