"""A monitor's weak segments are those of a request with its labelled rows."""

import numpy as np
import pytest

from tests.monitors.support import BINARY, DAY, REGRESSION, START, Monitor, ok, refusal

N = 1200
RANDOM = np.random.default_rng(0)
AGE = RANDOM.integers(18, 81, N)
PLAN = RANDOM.choice(["free", "paid"], N)
Y_TRUE = RANDOM.integers(0, 2, N)
OLD = Y_TRUE ^ (RANDOM.random(N) < 0.05)
NEW = np.where((AGE >= 60) & (PLAN == "free"), 1 - Y_TRUE, OLD)


def log(monitor, y_pred, **segments):
    columns = {"plan": PLAN} | {name: [value] * N for name, value in segments.items()}
    rows = {"id": np.arange(N), "timestamp": START + np.arange(N), "y_pred": y_pred}
    monitor.predict(**rows, segments=columns, features={"age": AGE})


def found(monitor, **parameters):
    answer = ok(monitor.get("weak_segments", **parameters))
    return [segment["description"] for segment in answer["segments"]]


def test_it_gives_what_a_request_with_the_labelled_rows_does(service):
    monitor = Monitor(service, **BINARY, segments=["plan"], features=["age"])
    log(monitor, NEW)
    assert ok(monitor.get("weak_segments"))["notes"][0]["code"] == "no_rows"
    monitor.label(id=np.arange(1000), y_true=Y_TRUE[:1000])
    fields = {"y_true": Y_TRUE[:1000], "y_pred": NEW[:1000], "random_state": 3}
    features = {"plan": PLAN[:1000], "age": AGE[:1000]}
    expected = service.result("classification/weak_segments", **fields, features=features)
    labelling = {"n_unlabelled": N - 1000, "provisional": False}
    assert ok(monitor.get("weak_segments", random_state=3)) == expected | labelling
    assert found(monitor) == ["plan = free and age >= 60"]
    assert found(monitor, features="plan", metric="zero_one_loss") == ["plan = free"]
    assert found(monitor, **{"segment.plan": "free"}) == ["age >= 60"]
    assert found(monitor, **{"from": START + DAY}) == []
    by_plan = ok(monitor.get("weak_segments", resample_by="plan"))
    assert (by_plan["features"], by_plan["n_units"]) == (["age"], 2)


def test_it_says_when_labels_are_still_to_come(service):
    monitor = Monitor(service, **BINARY, segments=["plan"], features=["age"])
    log(monitor, NEW)
    flagged = np.flatnonzero(NEW)
    monitor.label(id=flagged, y_true=Y_TRUE[flagged])
    answer = ok(monitor.get("weak_segments"))
    assert answer["provisional"]
    assert answer["notes"][0]["code"] == "provisional"
    (segment,) = answer["segments"]
    assert segment["value"] == 0
    assert segment["lower"] is segment["upper"] is segment["p_value"] is None


def test_rows_from_before_there_were_models_are_the_model_null(service):
    monitor = Monitor(service, **BINARY, segments=["plan"], features=["age"])
    log(monitor, OLD)
    ok(monitor.define(**BINARY, segments=["plan", "version"], features=["age"]))
    log(monitor, NEW, version="v2")
    monitor.label(id=np.arange(N), y_true=Y_TRUE)
    for route in ("report", "weak_segments"):
        assert "'null', 'v2'" in refusal(monitor.get(route))
    assert "segment.version" in refusal(monitor.get("series", model="v2"))
    assert found(monitor, model="null") == []
    assert found(monitor, model="v2", baseline="null") == ["plan = free and age >= 60"]
    compared = ok(monitor.get("compare", model="v2", baseline="null"))
    assert compared["metrics"]["accuracy_score"]["verdict"] == "worse"


def test_models_are_kept_apart(service):
    monitor = Monitor(service, **BINARY, segments=["plan", "model"], features=["age"])
    log(monitor, OLD, model="v1")
    log(monitor, NEW, model="v2")
    monitor.label(id=np.arange(N), y_true=Y_TRUE)
    assert "model=NAME" in refusal(monitor.get("weak_segments"))
    assert "'v1', 'v2'" in refusal(monitor.get("weak_segments", model="v3"))
    weak = ["plan = free and age >= 60"]
    assert found(monitor, model="v2") == found(monitor, **{"segment.model": "v2"}) == weak
    assert found(monitor, model="v2", baseline="v1") == weak
    assert found(monitor, model="v1") == found(monitor, model="v1", baseline="v2") == []


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({}, "nothing to search"),
        ({"features": "age"}, "is not a column"),
        ({"metric": "r2_score"}, "mean_absolute_error"),
        ({"group_by": "age"}, "for a report"),
        ({"estimate": "true"}, "for a report"),
        ({"metrc": "max_error"}, "Unknown parameter"),
    ],
)
def test_refusals(service, parameters, words):
    assert words in refusal(Monitor(service, **REGRESSION).get("weak_segments", **parameters))
