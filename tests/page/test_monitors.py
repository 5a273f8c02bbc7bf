"""The monitors' view, in a browser."""

import subprocess
import sys
from urllib.parse import quote

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.page import browsing as user
from tests.support import ROOT, serve

pytestmark = pytest.mark.system

NAME, SEGMENT = "<b>50% off? #1 & é", "<i>a=b&c"
VALUES = ["x, y", "<img src=x>"]


@pytest.fixture
def server(tmp_path):
    with serve(tmp_path) as started:
        yield started


def add_monitor(server, name, headers=None):
    """Three days with a gap after the second, which has no labels yet."""
    route = f"/v1/monitors/{quote(name, safe='')}"
    rows = {
        "id": list(range(6)),
        "timestamp": [f"2025-03-0{day}T00:00:00Z" for day in (1, 1, 2, 2, 9, 9)],
        "y_pred": [1, 2, 3, 4, 5, 6],
        "segments": {SEGMENT: VALUES * 3},
    }
    for method, path, body in [
        ("PUT", "", {"task": "regression", "segments": [SEGMENT]}),
        ("POST", "/predictions", rows),
        ("POST", "/actuals", {"id": [0, 1, 4, 5], "y_true": [2, 4, 8, 10]}),
    ]:
        server.http.request(method, route + path, json=body, headers=headers).raise_for_status()


def select(page, label, option):
    user.menu(page, label).select_option(label=option)
    user.settle(page)


def test_the_empty_state_leads_to_the_demo_whose_bad_segment_stands_out(visit, server):
    page = visit(server.url)
    page.get_by_role("link", name="Monitors").click()
    _, *arguments = page.locator("#monitors pre").inner_text().split()
    subprocess.run([sys.executable, "-m", "app", *arguments], cwd=ROOT, check=True)
    page.reload()

    worst, *others = user.series(page, "Accuracy")
    assert worst["label"] == "south"
    assert len({each["color"] for each in [worst, *others]}) == 4

    def lately(line):
        return pd.DataFrame(line["data"]).query("n_samples > 100").tail(5)

    assert all(lately(worst).upper.mean() < lately(other).lower.mean() for other in others)
    lower, upper, *_ = user.series(page, "Accuracy", guides=True)
    drawn = [(a["y"], b["y"]) for a, b in zip(lower["data"], upper["data"], strict=True)]
    assert drawn == [(point["lower"], point["upper"]) for point in worst["data"]]
    [coverage] = user.series(page, "Label coverage")
    assert coverage["data"][0]["y"] == 1
    assert coverage["data"][-1]["y"] < 0.5

    select(page, "Metric", "ROC AUC")
    select(page, "Window", "A day")
    select(page, "Split by", "Nothing")
    select(page, "Only region", "south")
    query = "metrics=roc_auc_score&step=1d&segment.region=south"
    expected = [row["value"] for row in server.http.get(f"/v1/monitors/demo/series?{query}").json()]
    assert [point["y"] for point in user.series(page, "ROC AUC")[0]["data"]] == expected
    select(page, "Period", "Last 7 days")
    week = [point["y"] for point in user.series(page, "ROC AUC")[0]["data"]]
    assert week in (expected[-7:], expected[-8:])  # today may have no rows yet


def test_odd_names_gaps_and_missing_labels_on_a_phone_far_from_utc(visit, server):
    server.http.put("/v1/monitors/0-unused", json={"task": "regression"}).raise_for_status()
    add_monitor(server, NAME)
    phone = {"viewport": {"width": 360, "height": 740}, "timezone_id": "America/Los_Angeles"}
    page = visit(f"{server.url}/#monitors", **phone)
    expect(page.locator("#monitors")).to_contain_text("There are no predictions yet")
    assert user.table(page, "Monitors")[NAME][:3] == ["regression", "6", "66.7%"]

    page.get_by_role("link", name=NAME).press("Enter")
    expect(page.get_by_role("link", name=NAME)).to_be_focused()
    select(page, "Metric", "MAE")
    select(page, "Window", "A day")
    assert [each["label"] for each in user.series(page, "MAE")] == VALUES[::-1]
    select(page, f"Only {SEGMENT}", VALUES[0])
    page.get_by_text("The figures as a table").click()
    figures = user.table(page, "The figures")
    assert {time: cells[:2] for time, cells in figures.items()} == {
        "2025-03-09 00:00 UTC": [VALUES[0], "3.000"],
        "2025-03-02 00:00 UTC": [VALUES[0], "undefined"],
        "2025-03-01 00:00 UTC": [VALUES[0], "1.000"],
    }
    assert "label" in figures["2025-03-02 00:00 UTC"][-1]
    assert page.locator("main :is(img, b, i)").count() == 0
    assert user.fits_the_screen(page)
    select(page, "Period", "Last 7 days")
    expect(page.locator("#monitors")).to_contain_text("no predictions in this period")


def test_the_token_is_asked_for_and_stays_out_of_addresses(visit, tmp_path):
    tokens = {"token": "secret-for-writing", "read_token": "secret-for-reading"}
    with serve(tmp_path, **tokens) as server:
        add_monitor(server, "prices", {"Authorization": f"Bearer {tokens['token']}"})
        page = visit(f"{server.url}/#monitors", expects=["status of 401"])
        addresses = []
        page.on("request", lambda request: addresses.append(request.url))
        for token in ("secret-mistyped", tokens["read_token"]):
            expect(page.get_by_label("Token")).to_be_focused()
            assert page.get_by_role("alert").count() == (token == tokens["read_token"])
            page.keyboard.type(token)
            with page.expect_response("**/v1/monitors"):
                page.keyboard.press("Enter")
        assert list(user.table(page, "Monitors")) == ["prices"]
        page.reload()
        assert user.series(page, "Label coverage")
        assert "secret" not in "".join([*addresses, page.url, page.content()])
        assert page.evaluate("localStorage.length") == 0
