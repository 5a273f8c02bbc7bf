"""Finding one's way around the monitors, while they and the service change."""

import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.page import browsing as user
from tests.page import monitoring as monitor
from tests.page.monitoring import add, ago
from tests.support import ROOT, free_port, serve

pytestmark = pytest.mark.system

# Chooses a month, and a day as soon as that series is asked for. It gives the cancelled address.
CHANGE_WHILE_LOADING = """(menu) => new Promise((resolve) => {
    const choose = (value) => Object.assign(menu, { value }).dispatchEvent(new Event("change"));
    const { open } = XMLHttpRequest.prototype;
    XMLHttpRequest.prototype.open = function (method, address) {
        open.call(this, method, address);
        if (!/series.*step=1mo/.test(address)) return;
        this.onabort = () => resolve(address);
        this.onload = () => resolve("It was answered.");
        queueMicrotask(() => choose("1d"));
    };
    choose("1mo");
})"""


def add_prices(server, name="prices", headers=None):
    """Half of the rows have a label."""
    rows = {"y_true": [2, 4, None, None], "y_pred": [1, 2, 3, 4], "shop": list("abab")}
    definition = {"task": "regression", "segments": ["shop"]}
    add(server, name, definition, headers, timestamp=ago([1] * 4), **rows)


def test_the_empty_view_leads_to_the_demo_whose_two_faults_show(visit, tmp_path):
    with serve(tmp_path) as server:
        page = visit(server.url)
        page.get_by_role("link", name="Monitors").click()
        program, *arguments = page.locator("#monitors pre").first.inner_text().split()
        assert program == ".venv/bin/scoreline"  # where `make run` installs it
        installed = Path(sys.executable).with_name("scoreline")
        subprocess.run([installed, *arguments], cwd=ROOT, check=True)
        monitor.return_to(page)
        monitor.loaded(page)

        headline, _, by_region, _, drift = monitor.health(page)
        assert headline == "Needs a look"
        assert by_region.startswith("ROC AUC (class 1) got worse by region: south (")
        assert drift == "Drifted in the last 7 days: income, y_score."
        tested = server.http.get("/v1/monitors/demo/drift?step=1d").json()
        strips = page.get_by_role("list", name="Drift").get_by_role("listitem")
        for column in ("income", "tenure"):
            marks = strips.filter(has_text=column).locator(".strip span")
            flagged = marks.evaluate_all("all => all.map((mark) => mark.className === 'drifted')")
            assert flagged == [row["drifted"] for row in tested if row["column"] == column]
        worst = server.http.get("/v1/monitors/demo/rows?order=worst&limit=10").json()
        assert list(user.table(page, "The worst rows")) == [row["id"] for row in worst]

        user.select(page, "Metric", "Accuracy")
        user.select(page, "Split by", "Nothing")
        user.select(page, "Window", "6 hours")
        query = "metrics=accuracy_score&step=6h&confidence=0.95&estimate=true"
        rows = server.http.get(f"/v1/monitors/demo/series?{query}").json()
        measured, estimated = user.series(page, "Accuracy")
        for drawn, given in [("y", "value"), ("lower", "lower"), ("provisional", "provisional")]:
            assert [point[drawn] for point in measured["data"]] == [row[given] for row in rows]
        waiting = [row["estimate"] for row in rows if row["value"] is None]
        assert monitor.values(estimated)[-len(waiting) :] == waiting
        assert monitor.legend(page, "Accuracy") == ["provisional", "estimated"]
        page.close()


def test_the_address_keeps_the_view_and_a_change_cancels_its_requests(visit, tmp_path):
    def menus():
        return [user.chosen(page, label) for label in ("Metric", "Period", "Only shop")]

    with serve(tmp_path) as server:
        add_prices(server)
        page = visit(f"{server.url}/#monitors")
        monitor.loaded(page)
        user.select(page, "Metric", "MAE")
        user.select(page, "Period", "Last 7 days")
        user.select(page, "Only shop", "b")
        assert page.url.endswith("/prices?metric=mean_absolute_error&period=7d&segment.shop=b")
        page.reload()
        monitor.loaded(page)
        assert menus() == ["MAE", "Last 7 days", "b"]
        page.evaluate("history.back()")
        expect(user.figure(page, "MAE").get_by_role("listitem")).to_have_count(2)
        assert menus() == ["MAE", "Last 7 days", "All"]

        window = user.menu(page, "Window")
        window.focus()
        assert "step=1mo" in window.evaluate(CHANGE_WHILE_LOADING)
        expect(user.figure(page, "MAE")).to_contain_text("Each point is a day")
        expect(window).to_be_focused()
        page.close()


def test_late_labels_a_deletion_a_stop_and_a_new_token_each_leave_a_way_on(visit, tmp_path):
    def enter(token):
        expect(page.get_by_label("Token")).to_be_focused()
        page.keyboard.type(token)
        page.keyboard.press("Enter")

    port = free_port()
    writer = {"Authorization": "Bearer secret-for-writing"}
    settings = {"port": port, "token": "secret-for-writing"}
    with serve(tmp_path, read_token="secret-for-reading", **settings) as server:
        add_prices(server, "other", writer)
        add_prices(server, "prices", writer)
        page = visit(f"{server.url}/#monitors/prices", expects=["status of 401", "ERR_CONNECTION"])
        addresses = []
        page.on("request", lambda request: addresses.append(request.url))
        enter("secret-for-reading")
        monitor.loaded(page)

        labels = {"id": [2, 3], "y_true": [3, 4]}
        server.http.post("/v1/monitors/prices/actuals", json=labels, headers=writer)
        monitor.return_to(page)
        expect(page.get_by_role("status")).to_contain_text("has changed")
        assert user.table(page, "Monitors")["prices"][2] == "100%"
        page.get_by_role("button", name="Refresh").click()
        monitor.loaded(page)
        assert user.cards(page)["Labelled"][0] == "100%"

    page.get_by_role("button", name="Refresh").click()
    silence = "There was no answer. Check that the service is running."
    expect(page.get_by_role("alert")).to_have_text(silence)

    with serve(tmp_path, read_token="secret-that-is-new", **settings) as server:
        page.get_by_role("button", name="Try again").click()
        expect(page.get_by_role("alert")).to_contain_text("did not accept that token")
        enter("secret-that-is-new")
        monitor.loaded(page)

        server.http.delete("/v1/monitors/prices", headers=writer).raise_for_status()
        for look_again in (monitor.return_to, lambda page: page.reload()):
            look_again(page)
            expect(page.get_by_role("alert")).to_contain_text("There is no monitor of this name")
            assert list(user.table(page, "Monitors")) == ["other"]
            assert not page.get_by_role("figure").count()
        assert "secret" not in "".join([*addresses, page.url, page.content()])
        assert page.evaluate("localStorage.length") == 0
        page.close()
