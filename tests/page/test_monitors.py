"""What the monitors' view shows, in a browser, against the API's own answers."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.page import browsing as user
from tests.page import monitoring as monitor
from tests.page.monitoring import add, ago

pytestmark = pytest.mark.system

REGRESSION = {"task": "regression"}
PHONE = {"viewport": {"width": 360, "height": 740}, "timezone_id": "America/Los_Angeles"}


def test_a_collapsed_store_stands_out_and_keeps_its_color(show, server):
    random = np.random.default_rng(0)
    n = 24_000
    age = random.uniform(0, 30, n)
    store = random.integers(1, 13, n)
    truth = random.normal(50_000, 9000, n)
    # Store 12 has always been poor, and is poorer than store 3 even now.
    spread = np.where(store == 12, 3000, 1000) * np.where((store == 3) & (age < 4), 2.5, 1)
    rows = {"y_true": truth, "y_pred": random.normal(truth, spread), "store": store}
    add(server, "stores", REGRESSION | {"segments": ["store"]}, timestamp=ago(age), **rows)

    page = show("stores?metric=mean_squared_error")
    assert monitor.health(page)[0] == "Needs a look"
    [by_store] = [each for each in monitor.health(page) if "by store" in each]
    assert by_store.startswith("MSE got worse by store: 3 (from ")
    assert by_store.count("from") == 1
    assert monitor.legend(page, "MSE") == ["3: got worse", "11 others"]
    assert re.fullmatch(r"\d\d?M", monitor.value_axis(page, "MSE")["labels"][-1])
    color = user.series(page, "MSE")[0]["color"]

    user.select(page, "Metric", "MAE")
    assert user.series(page, "MAE")[0]["color"] == color
    user.select(page, "Only store", "3")
    assert [each["color"] for each in user.series(page, "MAE")] == [color]
    user.select(page, "Only store", "12")
    assert not any("got worse" in each for each in monitor.health(page))


def test_a_slight_fall_among_many_rows_is_no_alarm(show, server):
    """The MAE grows by 4%, and in the other shop by 10%. Both are beyond chance."""
    errors = np.linspace(0.9, 1.1, 1000)
    rows = {
        "timestamp": ago(np.repeat([10, 0.5, 10, 0.5], 1000)),
        "y_true": np.concatenate([errors, 1.04 * errors, errors, 1.1 * errors]),
        "y_pred": np.zeros(4000),
        "shop": np.repeat(["slight", "plain"], 2000),
    }
    add(server, "shops", REGRESSION | {"segments": ["shop"]}, **rows)
    page = show("shops?metric=mean_absolute_error")
    assert "MAE got worse by shop: plain (from 1.000 to 1.100)." in monitor.health(page)


def test_models_side_by_side_have_the_verdicts_of_compare(show, server):
    random = np.random.default_rng(0)
    n = 18_000
    age = random.uniform(0, 20, n)
    logit = random.normal(0, 2, n)
    truth = np.where(age > 0.5, (random.logistic(size=n) < logit).astype(int), None)
    definition = {"task": "classification", "labels": [0, 1], "segments": ["model"]}
    rows = {
        "id": np.tile(np.arange(n), 2),
        "timestamp": np.tile(ago(age), 2),
        "y_true": np.tile(truth, 2),
        "y_score": 1 / (1 + np.exp(-np.r_[random.normal(logit, 1.5), logit])),
        "model": np.repeat(["v1", "v2"], n),
    }
    add(server, "fraud:eu+uk", definition | {"label_delay": "2d"}, **rows)

    page = show("fraud:eu+uk?metric=f1_score", **PHONE)  # as typed, with nothing escaped
    assert monitor.health(page)[0] == "No fall or drift found"
    assert monitor.legend(page, "F1 (class 1)") == ["v1", "v2", "provisional", "estimated"]
    with page.expect_response("**/compare?*") as asked:
        user.select(page, "Model", "v1")
    answer = server.http.get(asked.value.url).json()["metrics"]["accuracy_score"]
    figures = [f"{answer[name]:.3f}" for name in ("value", "baseline", "difference")]
    assert user.table(page, "Models")["Accuracy"][:4] == ["Worse", *figures]
    assert user.fits_the_screen(page)

    user.select(page, "Period", "Since yesterday")  # no label is due yet
    assert user.table(page, "Models")["Accuracy"][0] == "Can\N{RIGHT SINGLE QUOTATION MARK}t tell"


def test_a_gap_is_not_bridged_and_a_row_of_the_future_is_left_out(show, server):
    random = np.random.default_rng(0)
    times = [*ago([61] * 50 + [1] * 50), 3_219_000_000_000]
    add(
        server, "gap", REGRESSION, timestamp=times, y_true=random.normal(size=101), y_pred=[0] * 101
    )
    page = show("gap?metric=mean_absolute_error&window=1h")
    series = "/v1/monitors/gap/series?metrics=mean_absolute_error&step=1h&confidence=0.95"
    first, second, future = server.http.get(series).json()

    assert monitor.values(user.series(page, "MAE")[0]) == [first["value"], None, second["value"]]
    assert monitor.values(user.series(page, "Label coverage")[0]) == [1, None, 1]
    *band, strokes = map(monitor.values, user.series(page, "MAE", guides=True))
    assert [edge[1] for edge in band] == [None, None]
    assert strokes == [first["lower"], first["upper"], None, second["lower"], second["upper"], None]
    expect(user.figure(page, "MAE")).to_contain_text("Each point is an hour")

    user.select(page, "Period", "Last 7 days")
    assert monitor.values(user.series(page, "MAE")[0]) == [second["value"]]
    expect(page.locator("#monitors")).to_contain_text("dated in the future, up to 2072")
    user.select(page, "Period", "All, with the future")
    assert monitor.values(user.series(page, "MAE")[0])[-1] == future["value"]


def test_one_wide_band_does_not_flatten_the_axis(show, server):
    random = np.random.default_rng(0)
    days = np.repeat(np.arange(1, 11), [20] + [2000] * 9)
    truth = (random.random(len(days)) < 0.9).astype(int)
    truth[:20] = [0, 0] + [1] * 18
    definition = {"task": "classification", "labels": [0, 1]}
    add(server, "band", definition, timestamp=ago(days), y_true=truth, y_pred=[1] * len(days))
    page = show("band?window=1d")
    points = user.series(page, "Accuracy")[0]["data"]
    axis = monitor.value_axis(page, "Accuracy")
    assert points[-1]["lower"] < 0.75
    assert 0.85 < axis["min"] < min(point["y"] for point in points)


def test_an_empty_chart_gives_its_reason_and_no_clean_bill(show, server):
    classes = {"task": "classification", "labels": ["a", "b", "c"]}
    add(server, "waiting", classes, timestamp=ago([0, 1, 2]), y_pred=["a", "b", "c"])
    add(server, "sparse", REGRESSION, timestamp=ago(range(12)), y_true=range(12), y_pred=[1] * 12)

    page = show("waiting?metric=f1_score")
    over_time = page.get_by_role("region", name="Over time")
    expect(over_time).to_contain_text("F1 (macro average): no window has a value")
    expect(over_time).to_contain_text("There are no labelled rows")
    assert monitor.health(page)[0] == "Not everything can be judged"

    page.goto(f"{server.url}/#monitors/sparse?window=1d")
    expect(over_time).to_contain_text("It needs two or more rows")
    expect(over_time).to_contain_text("Choose a longer window")
    assert all("judged" in each for each in monitor.health(page))


def test_users_text_stays_text_on_a_phone_far_from_utc(visit, server):
    name, segment, feature = "<b>50% off? #1 & é", "<i>a=b&c", "<b>size"
    values = ["x, y", "<img src=x>+"]
    server.http.put("/v1/monitors/0-unused", json=REGRESSION).raise_for_status()
    rows = {
        "id": [f"<b>{row}" for row in range(6)],
        "timestamp": [f"2025-03-0{day}T00:00:00Z" for day in (1, 1, 2, 2, 9, 9)],
        "y_true": [2, 4, None, None, 8, 10],
        "y_pred": [1, 2, 3, 4, 5, 6],
        segment: values * 3,
        feature: ["<img src=y>"] * 6,
    }
    add(server, name, REGRESSION | {"segments": [segment], "features": [feature]}, **rows)
    page = visit(f"{server.url}/#monitors", **PHONE)
    expect(page.locator("#monitors")).to_contain_text("There are no predictions yet")
    assert user.table(page, "Monitors")[name][:3] == ["regression", "6", "66.7%"]

    page.get_by_role("link", name=name).press("Enter")
    monitor.loaded(page)
    expect(page.get_by_role("link", name=name)).to_be_focused()
    user.select(page, "Metric", "MAE")
    user.select(page, "Window", "A day")
    assert monitor.legend(page, "MAE") == values[::-1]
    assert user.table(page, "The worst rows")["<b>5"][-2:] == [values[1], "<img src=y>"]
    user.select(page, f"Only {segment}", values[1])
    assert monitor.legend(page, "MAE") == values[1:]
    user.select(page, f"Only {segment}", values[0])
    page.get_by_text("The figures as a table").click()
    figures = user.table(page, "The figures")
    assert {time: cells[:2] for time, cells in figures.items()} == {
        "2025-03-09 00:00 UTC": [values[0], "3.000"],
        "2025-03-02 00:00 UTC": [values[0], "undefined"],
        "2025-03-01 00:00 UTC": [values[0], "1.000"],
    }
    assert "label" in figures["2025-03-02 00:00 UTC"][-1]
    assert page.locator("main :is(img, b, i)").count() == 0
    assert user.fits_the_screen(page)
    user.select(page, "Period", "Last 7 days")
    expect(page.locator("#monitors")).to_contain_text("no predictions in this period")
