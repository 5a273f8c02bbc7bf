"""What a monitor knows before its labels come: drift, estimates, and which figures to doubt."""

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression

from benchmarks import alarms
from tests.monitors.support import BINARY, DAY, HOUR, REGRESSION, START, Monitor, now, ok, refusal

LATER = {"from": START + DAY, "step": "1d"}


def traffic(day, n=1000, shift=0.0, *, labelled=True, start=START, **fields):
    """A day of an overconfident model. `shift` changes the population."""
    random = np.random.default_rng(day)
    logit = random.normal(shift, 1.5, n)
    truth = (random.logistic(size=n) < logit).astype(int)
    rows = {
        "id": [f"{day}-{row}" for row in range(n)],
        "timestamp": start + day * DAY + np.arange(n),
        "y_score": 1 / (1 + np.exp(-1.5 * logit)),
    }
    return rows | ({"y_true": truth} if labelled else {}) | fields


def gauges(service):
    families = text_string_to_metric_families(service.get("/metrics").text)
    return {
        (family.name.removeprefix("scoreline_monitor_"), *labels): sample.value
        for family in families
        for sample in family.samples
        if sample.labels.pop("monitor", None)
        for labels in [sample.labels.values()]
    }


@pytest.fixture
def monitor(service):
    """Its first day is its reference."""
    monitor = Monitor(service, **BINARY, window="1d")
    monitor.predict(**traffic(0))
    return monitor


def test_an_estimate_is_the_metric_of_rows_weighted_by_an_isotonic_fit(monitor):
    reference, window = traffic(0), traffic(1, shift=1, labelled=False)
    monitor.predict(**window)
    fit = IsotonicRegression(out_of_bounds="clip").fit(reference["y_score"], reference["y_true"])
    chance = fit.predict(window["y_score"])
    truth, scores = np.repeat([1, 0], 1000), np.tile(window["y_score"], 2)
    weights = {"sample_weight": np.r_[chance, 1 - chance]}
    expected = {
        "f1_score": metrics.f1_score(truth, scores >= 0.5, **weights),
        "roc_auc_score": metrics.roc_auc_score(truth, scores, **weights),
        "log_loss": metrics.log_loss(truth, scores, **weights),
    }
    points = monitor.series(**LATER, estimate=True, metrics=",".join(expected))
    assert {each["metric"]: each["estimate"] for each in points} == pytest.approx(expected)
    report = monitor.report(**{"from": START + DAY}, metrics=",".join(expected))
    assert (report["n_samples"], report["n_unlabelled"]) == (0, 1000)
    for point in points:
        assert point["estimate_lower"] < point["estimate"] < point["estimate_upper"]
        assert report["metrics"][point["metric"]].items() <= point.items()
    assert monitor.report(**{"from": START + DAY}, estimate=False)["metrics"] == {}
    assert "estimate" not in monitor.series(**LATER)[0]


def test_an_estimate_does_not_depend_on_the_other_windows_or_on_labels(monitor):
    monitor.predict(**traffic(1, labelled=False))
    fields = "estimate", "estimate_lower", "estimate_upper"

    def estimates(**query):
        points = monitor.series(estimate=True, step="1d", **query)
        return [p[name] for p in points if p["time"][:10] == "2026-01-02" for name in fields]

    alone = estimates(**{"from": START + DAY})
    monitor.predict(**traffic(1))
    monitor.predict(**traffic(2, y_score=np.r_[1.5, traffic(2)["y_score"][1:]]))
    assert None not in alone
    assert estimates() == pytest.approx(alone)


@pytest.mark.parametrize(("n_classes", "n_reference"), [(2, 2000), (3, 600)])
def test_the_bounds_hold_under_a_change_of_population(n_classes, n_reference):
    """A coarse run of the benchmark's simulation."""
    *held, estimated = alarms.coverage(n_classes, n_reference, 400, offset=0, n_trials=60)
    assert np.mean(held) >= 0.9
    assert estimated == 1


def test_several_classes_by_segment_and_with_weights(service):
    monitor = Monitor(
        service, task="classification", labels=["a", "b", "c"], segments=["shop"], window="1d"
    )
    random = np.random.default_rng(0)
    scores = random.dirichlet([0.5, 0.5, 0.5], 6000)
    shop = random.choice(["good", "bad"], 6000)
    chances = np.where((shop == "good")[:, None], scores, 1 / 3)
    truth = np.array(list("abc"))[random.multinomial(1, chances).argmax(axis=1)]
    shop[-10:] = "new"
    monitor.predict(
        timestamp=START + np.repeat([0, DAY], 3000),
        y_score=scores,
        y_true=truth,
        sample_weight=random.integers(1, 4, 6000),
        segments={"shop": shop},
    )
    asked = {"estimate": True, "metrics": "accuracy_score,roc_auc_score", "group_by": "shop"}
    points = monitor.series(**LATER, **asked)
    for point in points:
        if point["shop"] == "new":
            assert "needs a reference" in point["estimate_note"]
        else:
            assert point["estimate"] == pytest.approx(point["value"], abs=0.05)
    groups = monitor.report(**{"from": START + DAY}, **asked)["groups"]
    found = [figure["estimate"] for group in groups for figure in group["metrics"].values()]
    assert found == [point["estimate"] for point in points]


@pytest.mark.parametrize("scores", [[0.001] * 300, np.linspace(2, 9, 300), [0.5] * 300])
def test_unfamiliar_scores_get_no_estimate(monitor, scores):
    monitor.predict(**traffic(1, 300, labelled=False, y_score=scores))
    for point in monitor.series(**LATER, estimate=True):
        assert point["estimate"] is None
        assert "stuck" in point["estimate_note"]


def test_a_poor_reference_gives_no_estimate(service):
    monitor = Monitor(service, **BINARY)
    assert monitor.series(estimate=True) == ok(monitor.get("drift")) == []
    monitor.predict(**traffic(0, labelled=False))
    assert "100 labelled rows" in monitor.series(estimate=True)[0]["estimate_note"]
    day = traffic(0)
    is_early = (day["y_true"] == 1) | (np.arange(1000) % 5 == 0)
    monitor.label(id=np.array(day["id"])[is_early], y_true=day["y_true"][is_early])
    assert "biased" in monitor.series(estimate=True, step="1d")[0]["estimate_note"]
    assert "estimate" not in monitor.report()["metrics"]["f1_score"]
    prices = Monitor(service, "prices", **REGRESSION)
    assert "classification" in refusal(prices.get("series", estimate=True))
    assert "classification" in refusal(prices.get("report", estimate=True))


def test_stuck_scores_show_a_month_before_their_labels(each_store):
    monitor = Monitor(each_store, **BINARY, label_delay="30d")
    start = now() - 44 * DAY - HOUR
    for day in range(45):
        stuck = {"y_score": [0.001] * 200} if day >= 40 else {}
        monitor.predict(**traffic(day, 200, labelled=day <= 14, start=start, **stuck))
    drift = ok(monitor.get("drift", step="1d", min_effect=0.3))
    assert [row["drifted"] for row in drift] == [False] * 40 + [True] * 5
    assert drift[-1]["mean"] == pytest.approx(0.001)
    assert [row for row in drift if "note" in row] == drift[:7]
    points = monitor.series(step="1d", metrics="f1_score", confidence=0.9)
    assert [point["provisional"] for point in points] == [False] * 15 + [True] * 30

    found = gauges(each_store)
    assert (found["drifted", "y_score"], found["samples",], found["provisional",]) == (1, 1400, 0)
    assert found["metric", "roc_auc_score"] > 0.7
    assert ("estimate", "accuracy_score") not in found


def test_bad_outcomes_that_are_labelled_first_give_provisional_figures(service):
    monitor = Monitor(service, **BINARY, segments=["shop"])
    start = now() - HOUR
    rows = traffic(0, labelled=False, start=start, segments={"shop": ["a", "b"] * 500})
    monitor.predict(**rows)
    ids, truth = np.array(rows["id"]), traffic(0)["y_true"]
    is_early = (truth == 1) | (np.arange(1000) % 2 == 1)
    monitor.label(id=ids[is_early], y_true=truth[is_early])
    asked = {"metrics": "precision_score", "confidence": 0.95}

    report = monitor.report(**asked, group_by="shop", require="precision_score>=0.6")
    assert [
        (each["provisional"], each["notes"][:1] != []) for each in (report, *report["groups"])
    ] == [
        (True, True),
        (True, True),
        (False, False),
    ]
    assert report["n_unlabelled"] == report["groups"][0]["n_unlabelled"] == (~is_early).sum()
    assert report["metrics"]["precision_score"]["lower"] is None
    assert [check["status"] for check in report["checks"]] == [*["inconclusive"] * 2, "passed"]
    assert not report["passed"]
    (point,) = monitor.series(**asked, step="1000d")
    assert (point["provisional"], point["lower"], point["upper"]) == (True, None, None)
    found = gauges(service)
    assert found["provisional",] == 1
    assert not [key for key in found if key[0] in ("metric", "segment_metric")]

    monitor.label(id=ids, y_true=truth)
    assert monitor.report(require="precision_score>=0.6")["passed"]
    assert ("metric", "accuracy_score") in gauges(service)


def test_labels_that_come_at_random_are_seldom_doubted():
    assert alarms.provisional_rate(200, kept=(0.5, 0.5), n_trials=300) <= 0.01


def test_stored_drift_is_that_of_the_route(each_store):
    reference = {"from": "2026-01-02", "to": "2026-01-03"}
    monitor = Monitor(
        each_store, **REGRESSION, segments=["shop"], features=["age", "plan"], reference=reference
    )
    random = np.random.default_rng(0)
    day = np.repeat([0, 1, 2], 400)
    columns = {
        "y_pred": random.normal(size=1200),
        "shop": random.choice(["a", "b", None], 1200),
        "age": np.where(random.random(1200) < 0.1, None, random.normal(day == 2)),
        "plan": np.where(day == 0, "old", random.choice(["free", "paid"], 1200)),
    }
    monitor.predict(
        timestamp=START + day * DAY,
        y_true=day,
        y_pred=columns["y_pred"],
        segments={"shop": columns["shop"]},
        features={name: columns[name] for name in ("age", "plan")},
    )
    direct = each_store.result(
        "drift/evaluate", features=columns, group_by={"day": day}, reference=1
    )
    rows = [row for row in ok(monitor.get("drift", step="1d")) if "note" not in row]
    for row, expected in zip(rows, direct["columns"], strict=True):
        assert int(row.pop("time")[8:10]) - 1 == int(expected.pop("key")["day"])
        assert row == pytest.approx(expected)
    assert [row["column"] for row in rows if row["drifted"]] == ["plan", "age"]

    grouped = ok(monitor.get("drift", **LATER, group_by="shop", columns="age"))
    filtered = ok(monitor.get("drift", **LATER, columns="age", **{"segment.shop": "a"}))
    assert [row.pop("shop") for row in grouped] == ["a", "b", None] * 2
    assert grouped[::3] == filtered
    assert "'age'" in refusal(monitor.get("drift", columns="height"))
    assert "Unknown parameter" in refusal(monitor.get("drift", metrics="r2_score"))


def test_a_feature_that_came_after_the_reference_raises_no_alarm(monitor):
    ok(monitor.define(**BINARY, window="1d", features=["plan"]))
    monitor.predict(**traffic(1, features={"plan": ["free"] * 1000}))
    (row,) = ok(monitor.get("drift", **LATER, columns="plan"))
    assert (row["drifted"], row["p_value"]) == (False, None)
    assert "no value" in row["note"]


def test_columns_that_were_added_during_the_reference_raise_no_alarm(service):
    monitor = Monitor(service, **BINARY, window="2d")
    monitor.predict(**traffic(0))
    ok(monitor.define(**BINARY, window="2d", segments=["plan"], features=["age"]))
    for day in (1, 2):
        monitor.predict(**traffic(day, plan=["free", "paid"] * 500, age=np.arange(1000) % 60))
    monitor.predict(**traffic(3))
    rows = ok(monitor.get("drift", step="1d", columns="plan,age", **{"from": START + 2 * DAY}))
    assert [row["drifted"] for row in rows] == [False, False, True, True]


def test_a_small_reference_is_said_to_be_small(service):
    monitor = Monitor(service, **BINARY, window="1d")
    monitor.predict(**traffic(0, 30))
    monitor.predict(**traffic(1))
    (row,) = ok(monitor.get("drift", **LATER))
    assert "under 100" in row["note"]


def test_scores_that_stick_at_a_familiar_value_get_no_estimate(service):
    monitor = Monitor(service, **BINARY, window="1d")
    for day in (0, 1):
        rows = traffic(day, shift=-1)
        monitor.predict(**rows | {"y_score": rows["y_score"].round(2)})
    monitor.predict(**traffic(2, labelled=False, y_score=[0.01] * 1000))
    usual, stuck = monitor.series(**LATER, estimate=True, metrics="accuracy_score")
    assert usual["estimate"] == pytest.approx(usual["value"], abs=0.05)
    assert "stuck" in stuck["estimate_note"]


def test_an_estimate_is_not_calibrated_on_labels_that_are_still_coming(service):
    """The scores say so little that the early labels do not look skewed."""
    monitor = Monitor(service, **BINARY, label_delay="5d")
    start = now() - 6 * DAY
    weak = {"y_score": np.linspace(0.2, 0.3, 1000)}
    truth = (np.arange(1000) % 4 == 0).astype(int)
    early = [y if y or row % 5 == 0 else None for row, y in enumerate(truth.tolist())]
    asked = {"estimate": True, "metrics": "accuracy_score"}
    monitor.predict(**traffic(3, start=start, **weak, y_true=early))
    assert "younger" in monitor.report(**asked)["metrics"]["accuracy_score"]["estimate_note"]
    monitor.predict(**traffic(0, start=start, **weak, y_true=truth))
    estimate = monitor.report(**asked)["metrics"]["accuracy_score"]["estimate"]
    assert estimate == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize("rule", ["accuracy_score>=0.5", "accuracy_score.gap<=0.5"])
def test_a_group_with_no_label_does_not_pass_a_gate(service, rule):
    monitor = Monitor(service, **BINARY, segments=["region"])
    truth = [1, 1, None] * 30 + [1, 1] * 5
    monitor.predict(
        id=np.arange(100), y_pred=[1] * 100, y_true=truth, region=[*"abc" * 30, *"ab" * 5]
    )
    report = monitor.report(group_by="region", require=rule)
    assert not report["passed"]
    assert [each["key"] for each in report["checks"] if each["status"] != "passed"] == [
        {"region": "c"}
    ]
    assert monitor.report(group_by="region", require=rule, min_group_size=31)["passed"]
