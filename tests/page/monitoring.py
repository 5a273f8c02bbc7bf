"""Monitors for the page to show, and what a user reads of them."""

import time
from urllib.parse import quote

import numpy as np
from playwright.sync_api import expect

from app.core.clock import DAY
from tests.page import browsing as user


def ago(days):
    return (time.time() * 1000 - np.multiply(days, DAY)).astype(np.int64)


def add(server, name, definition, headers=None, **columns):
    """Defines a monitor, and logs rows whose ids are their places unless given."""
    route = f"/v1/monitors/{quote(name, safe='')}"
    rows = {"id": range(len(columns["timestamp"])), **columns}
    rows = {column: np.asarray(values).tolist() for column, values in rows.items()}
    server.http.put(route, json=definition, headers=headers).raise_for_status()
    server.http.post(f"{route}/predictions", json=rows, headers=headers).raise_for_status()


def loaded(page):
    expect(page.locator("#monitors").get_by_role("status")).to_contain_text("As of")


def health(page):
    """The headline, then the findings."""
    return page.get_by_role("group", name="Health").locator("h3, li").all_inner_texts()


def legend(page, title):
    return user.figure(page, title).get_by_role("listitem").all_inner_texts()


def values(line):
    return [point["y"] for point in line["data"]]


def value_axis(page, title):
    read = """(canvas) => {
        const { min, max, ticks } = Chart.getChart(canvas).scales.y;
        return { min, max, labels: ticks.map((tick) => tick.label) };
    }"""
    return user.figure(page, title).locator("canvas").evaluate(read)


def return_to(page):
    """Coming back to the window makes the page look at the service again."""
    page.evaluate("dispatchEvent(new Event('focus'))")
