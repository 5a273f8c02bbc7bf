"""A window's figure is what `evaluate` gives for its rows."""

import tracemalloc
from typing import get_args

import numpy as np
import pytest

from app.operations.families import MONITORING
from app.schemas.monitors import MonitorTask
from tests.monitors.support import (
    BINARY,
    DAY,
    HOUR,
    REGRESSION,
    START,
    Monitor,
    ok,
    refusal,
    rfc3339,
)

N = 600
RANDOM = np.random.default_rng(0)
TIMES = np.sort(START + RANDOM.integers(3 * DAY, size=N))
REGIONS, PETS = RANDOM.choice(["north", "south"], N), np.array(["dog", "cat", "bird"])
BITS, SCORES = RANDOM.integers(2, size=N), RANDOM.random(N)
MULTICLASS = {"task": "classification", "labels": PETS.tolist()}
MODELS = {
    "scores": (BINARY, {"y_true": BITS, "y_score": SCORES}),
    "threshold": ({**BINARY, "threshold": 1.5}, {"y_true": BITS, "y_score": 3 * SCORES}),
    "one against the rest": (
        {**MULTICLASS, "pos_label": "cat"},
        {"y_true": RANDOM.choice(PETS, N), "y_score": SCORES},
    ),
    "classes": (
        MULTICLASS,
        {
            "y_true": RANDOM.choice(PETS, N),
            "y_pred": RANDOM.choice(PETS, N),
            "y_score": RANDOM.dirichlet([1, 1, 1], N),
            "sample_weight": RANDOM.random(N),
        },
    ),
    "numbers": (REGRESSION, {"y_true": 1e9 + RANDOM.normal(size=N), "y_pred": 1e9 + SCORES}),
}


def filled(service, model):
    definition, columns = MODELS[model]
    monitor = Monitor(service, **definition, segments=["region"])
    monitor.predict(**columns, timestamp=TIMES, region=REGIONS)

    def evaluate(rows, **options):
        stated = {name: value for name, value in definition.items() if name != "task"}
        chosen = {name: column[rows] for name, column in columns.items()}
        return service.result(f"{definition['task']}/evaluate", **chosen, **stated, **options)

    return monitor, evaluate


@pytest.mark.parametrize("model", MODELS)
def test_each_point_is_what_evaluate_gives_bounds_included(service, model):
    monitor, evaluate = filled(service, model)
    options = {"confidence": 0.9, "n_resamples": 50}
    points = monitor.series(step="1d", group_by="region", **options)
    found = {(each["time"], each["region"], each["metric"]): each for each in points}
    for day in START + DAY * np.arange(3):
        for region in ("north", "south"):
            expected = evaluate((day // DAY == TIMES // DAY) & (region == REGIONS), **options)
            for name, figure in expected["metrics"].items():
                point = found.pop((rfc3339(day), region, name))
                assert point["n_samples"] == expected["n_samples"]
                for key in ("value", "lower", "upper"):
                    assert point[key] == (figure[key] and pytest.approx(figure[key], rel=1e-12))
    assert all(each["value"] is None for each in found.values())  # those that evaluate left out


def settled(evaluation):
    """With what a report adds when every row has its label."""
    groups = {"groups": list(map(settled, evaluation["groups"]))} if "groups" in evaluation else {}
    return evaluation | groups | {"n_unlabelled": 0, "provisional": False}


@pytest.mark.parametrize("model", MODELS)
def test_the_report_is_what_evaluate_gives(service, model):
    monitor, evaluate = filled(service, model)
    start, end = TIMES[100], TIMES[500]
    rows, options = (start <= TIMES) & (end > TIMES), {"confidence": 0.9, "n_resamples": 50}
    report = monitor.report(**{"from": start, "to": end}, group_by="region", **options)
    assert report == settled(evaluate(rows, group_by={"region": REGIONS[rows]}, **options))


@pytest.mark.parametrize("model", ["scores", "numbers"])
def test_resample_by_names_a_segment(service, model):
    definition, columns = MODELS[model]
    users = np.array([f"user {number}" for number in np.arange(N) * 7 % 250])
    monitor = Monitor(service, **definition, segments=["user"])
    monitor.predict(**columns, timestamp=TIMES, user=users)

    def evaluate(rows):
        chosen = {name: column[rows] for name, column in columns.items()}
        route = f"{definition['task']}/evaluate"
        return service.result(route, **chosen, resample_by=users[rows], confidence=0.9)

    options = {"confidence": 0.9, "resample_by": "user"}
    assert monitor.report(**options) == settled(evaluate(slice(None)))
    days = {
        rfc3339(day): evaluate(day // DAY == TIMES // DAY) for day in START + DAY * np.arange(3)
    }
    for point in monitor.series(step="1d", **options):
        expected = days[point["time"]]
        assert point["n_units"] == expected["n_units"]
        for key in ("lower", "upper"):
            assert point[key] == pytest.approx(expected["metrics"][point["metric"]][key])
    assert "not a segment" in refusal(monitor.get("series", resample_by="patient"))


def test_the_options_of_evaluate_apply(service):
    monitor, evaluate = filled(service, "classes")
    options = {"beta": 2, "pos_label": "bird"}
    (point,) = monitor.series(metrics="fbeta_score", step="365d", **options)
    expected = evaluate(slice(None), metrics=["fbeta_score"], **options)
    assert point["value"] == expected["metrics"]["fbeta_score"]["value"]
    assert "points" in monitor.report(metrics="roc_curve", pos_label="cat")["roc_curve"]


@pytest.mark.parametrize("step", ["7m", "1h", "100m", "1d"])
def test_scoring_in_parts_changes_nothing(service, monkeypatch, step):
    monitor, _ = filled(service, "scores")
    asked = {"metrics": "f1_score", "step": step, "from": TIMES[3], "to": TIMES[-3]}
    whole = monitor.series(**asked)
    monkeypatch.setattr("app.monitors.stored_rows._PART_BYTES", 500)
    assert monitor.series(**asked) == whole
    assert sum(point["n_samples"] for point in whole) == N - 6


def test_memory_follows_the_window_and_not_the_range(service, monkeypatch):
    monkeypatch.setattr("app.monitors.stored_rows._PART_BYTES", 1 << 16)
    monitor, n = Monitor(service, **BINARY), 100_000
    times = START + np.arange(n) * (20 * DAY // n)
    monitor.predict(timestamp=times, y_true=np.resize(BITS, n), y_score=np.resize(SCORES, n))

    def peak(step):
        tracemalloc.start()
        monitor.series(metrics="roc_auc_score", step=step)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak("365d") > 8 * peak("1d")


def test_windows_without_labels_are_null_and_those_without_rows_are_left_out(service):
    monitor = Monitor(service, **BINARY)
    assert monitor.series() == []
    assert monitor.report()["n_samples"] == 0
    times = START + HOUR * np.array([0, 5, 5])
    monitor.predict(id=[1, 2, 3], timestamp=times, y_score=[0.5] * 3, y_true=[1, None, None])
    first, second = monitor.series(metrics="roc_auc_score", step="1h")
    assert (first["value"], first["n_samples"], first["n_unlabelled"]) == (None, 1, 0)
    assert (second["value"], second["n_samples"], second["n_unlabelled"]) == (None, 0, 2)
    assert first["note"] != second["note"] == "There are no labelled rows."
    assert monitor.series(to=START) == monitor.series(**{"from": START + DAY}) == []


def test_a_row_that_a_metric_refuses_costs_only_its_own_window(service):
    monitor = Monitor(service, **BINARY)
    times = START + DAY * np.array([0, 0, 1, 1, 2, 2])
    monitor.predict(timestamp=times, y_true=[0, 1] * 3, y_score=[0, 1, -4, 4, 0, 1])
    points = monitor.series(metrics="brier_score_loss,roc_auc_score,f1_score", step="1d")
    assert [point["value"] for point in points] == [0, 1, 1, None, 1, None, 0, 1, 1]
    assert "[0, 1]" in points[3]["note"]
    assert "threshold" in points[5]["note"]
    points = monitor.series(metrics="f1_score", step="1d", threshold=0.1, confidence="")
    assert [point["value"] for point in points] == [1, 1, 1]


def test_weights_may_be_counts(service):
    monitor, rows = Monitor(service, **BINARY), {"y_pred": [1, 0], "sample_weight": [90, 10]}
    monitor.predict(**rows, y_true=[1, 1], timestamp=[START] * 2)
    monitor.predict(**rows, id=[1, 2], timestamp=[START] * 2)
    options = {"metrics": ["accuracy_score"], "frequency_weights": True, "confidence": 0.9}
    expected = service.result("classification/evaluate", **rows, y_true=[1, 1], **options)
    (point,) = monitor.series(**options)
    assert (point["n_samples"], point["n_unlabelled"]) == (100, 100)
    assert point["lower"] == expected["metrics"]["accuracy_score"]["lower"]


def test_filters(each_store):
    monitor = Monitor(each_store, **REGRESSION, segments=["city", "tier"])
    cities, tiers = ["Paris", "Paris, TX", "Rome", "Oslo"], [10, 10, 9, 10]
    monitor.predict(y_true=[0] * 4, y_pred=[1, 2, 4, 8], city=cities, tier=tiers)

    def total(**filters):
        report = monitor.report(**{f"segment.{name}": text for name, text in filters.items()})
        return (
            report["n_samples"] and report["n_samples"] * report["metrics"]["mean_error"]["value"]
        )

    assert total(city="Paris, Rome") == 5
    assert total(city="Paris, TX") == 2
    assert total(city=["Paris, TX", "Oslo"]) == 10
    assert total(city="Paris,Rome", tier="10.0") == 1
    assert total(city="Rome,Paris, TX,Oslo") == 14
    assert total(city="") == 15
    assert total(city="Bern") == 0
    assert ok(monitor.get("segments/tier")) == ["9", "10"]


def test_an_automatic_step_gives_a_chartful_of_windows(service):
    monitor, _ = filled(service, "scores")
    assert 30 < len(monitor.series(metrics="accuracy_score")) <= 101


def test_an_offset_may_be_left_unescaped(service):
    monitor, _ = filled(service, "scores")
    report = ok(service.get(f"{monitor.path}/report?from=2026-01-02T01:00:00+01:00"))
    assert report["n_samples"] == (TIMES >= START + DAY).sum()


@pytest.mark.parametrize(
    "classes",
    [
        {"labels": ["a", "b"]},
        {"labels": ["a", "b", "c"]},
        {"labels": ["a", "b", "c"], "pos_label": "b"},
    ],
)
def test_whatever_a_monitor_holds_its_listed_metrics_and_its_gauges_work(service, classes):
    labels = classes["labels"]
    inputs = [{"y_pred": labels}, {"y_score": np.eye(len(labels))}]
    inputs += [{"y_score": [0.1, 0.9, 0.3]}] if "pos_label" in classes else []
    for number, columns in enumerate(inputs):
        monitor = Monitor(service, str(number), task="classification", **classes)
        assert ok(monitor.get("metrics"))
        monitor.predict(y_true=labels, **columns)
        names = ok(monitor.get("metrics"))
        assert names[0] == "accuracy_score"
        assert ("roc_auc_score" in names) == ("y_score" in columns)
        assert [point["metric"] for point in monitor.series(metrics=",".join(names))] == names
        assert monitor.series()
    assert service.get("/metrics").text.count('metric="accuracy_score"') == len(inputs)


def test_only_windows_that_have_rows_count_towards_the_limit(configure):
    monitor = Monitor(configure(max_series_points=2), **REGRESSION)
    monitor.predict(timestamp=[START, START + DAY] * 9, y_true=[1] * 18, y_pred=[1] * 18)
    assert len(monitor.series(metrics="max_error", step="1m")) == 2


def test_faulty_queries_are_refused(service):
    monitor, _ = filled(service, "scores")
    for parameters, cause in [
        ({"metrics": "f1"}, "f1_score"),
        ({"metrics": "roc_curve"}, "not one number"),
        ({"metrics": "fbeta_score"}, "needs beta"),
        ({"metrics": "f1_score", "average": "samples"}, "multi-label"),
        ({"metric": "f1_score"}, "'metrics'"),
        ({"region": "north"}, "'segment.region'"),
        ({"y_true": "1"}, "Unknown parameter"),
        ({"pos_label": "0"}, "stored scores"),
        ({"group_by": "area"}, "not a segment"),
        ({"segment.area": "x"}, "not a segment"),
        ({"step": "0h"}, "not a duration"),
        ({"confidence": "95"}, "0.9999"),
        ({"from": START // 1000}, "seconds"),
        ({"from": "2026-01-01T00:00"}, "no offset"),
        ({"from": START + 1, "to": START}, "ends before"),
    ]:
        assert cause in refusal(monitor.get("series", **parameters)), parameters


@pytest.mark.parametrize(
    ("limit", "too_much", "enough"),
    [
        ({"max_query_rows": 300}, {}, {"to": START + DAY}),
        ({"max_series_points": 5}, {"step": "1h"}, {}),
        ({"max_series_points": 5}, {"group_by": "region"}, {}),
        (
            {"max_bootstrap_work": 30_000},
            {"confidence": 0.9},
            {"confidence": 0.9, "to": START + DAY},
        ),
    ],
)
def test_a_query_past_a_limit_is_refused(configure, monkeypatch, limit, too_much, enough):
    monkeypatch.setattr("app.monitors.stored_rows._PART_BYTES", 500)
    monitor, _ = filled(configure(**limit), "scores")
    asked = {"metrics": "d2_log_loss_score", "step": "1d"}
    assert next(iter(limit)).upper() in refusal(monitor.get("series", **asked | too_much), 413)
    assert monitor.series(**asked | enough)


def test_a_report_can_be_held_to_rules(service):
    monitor, evaluate = filled(service, "scores")
    rules = ["roc_auc_score>=0.3", "accuracy_score>=0.9"]
    report = monitor.report(require=",".join(rules), group_by="region")
    assert report == settled(evaluate(slice(None), require=rules, group_by={"region": REGIONS}))
    assert [check["status"] for check in report["checks"]] == ["passed", "failed"] * 3
    empty = monitor.report(require=rules[0], to=START)
    assert (empty["passed"], empty["checks"][0]["status"]) == (False, "inconclusive")
    assert "Ask the report" in refusal(monitor.get("series", require=rules[0]))


def test_a_report_takes_bins_small_groups_and_gaps(service):
    monitor = Monitor(service, **BINARY, segments=["age"])
    age = np.arange(100)
    monitor.predict(y_true=age % 2, y_pred=(age < 50) * 1, segments={"age": age})
    report = monitor.report(group_by="age", bins=2, require="selection_rate.gap<=0.1")
    assert [group["key"]["age"] for group in report["groups"]] == ["[0, 50)", "[50, 99]"]
    assert (report["checks"][0]["value"], report["checks"][0]["status"]) == (1, "failed")
    assert monitor.report(group_by="age", min_group_size=2)["groups"] == []
    assert "report" in refusal(monitor.get("series", group_by="age", bins=2))


def test_a_definition_offers_the_families_that_can_be_monitored():
    assert set(get_args(MonitorTask)) == set(MONITORING)
