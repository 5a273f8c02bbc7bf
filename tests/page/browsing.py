"""What a user does on the page, and what they read there."""

import base64
import json
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support import program

DRAG = """([name, content]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name));
    return transfer;
}"""
CELLS = "rows => rows.map((row) => [...row.cells].map((cell) => cell.textContent))"
SERIES = """(canvas) => Chart.getChart(canvas).data.datasets.map(
    ({label, data, borderColor, silent}) => ({label, data, color: borderColor, silent}))"""

# In Firefox, Playwright cannot set the theme, slow the network or see the download of a blob.
chromium_only = pytest.mark.parametrize("browser", ["chromium"], indirect=True)


def drop(page, path):
    content = base64.b64encode(path.read_bytes()).decode()
    transfer = page.evaluate_handle(DRAG, [path.name, content])
    page.dispatch_event("#drop", "drop", {"dataTransfer": transfer})
    page.get_by_role("heading", name=path.name, exact=True).wait_for()


def choose(page, path):
    if page.context.browser.browser_type.name == "firefox":  # it reports a page's first dialog only
        page.set_input_files("#file", path)
    else:
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Choose a file").click()
        chooser.value.set_files(path)
    page.get_by_role("heading", name=path.name, exact=True).wait_for()


def add_options(page, query):
    page.get_by_text("More options").click()
    page.get_by_role("textbox").fill(query)


def tick(page, label, *names):
    """Tick or untick some columns in one of the lists that fold away."""
    picker = page.get_by_role("group", name=label, exact=True)
    picker.locator("summary").click()
    for name in names:
        picker.get_by_role("checkbox", name=name, exact=True).click()
    picker.locator("summary").click()


def evaluate(page):
    page.get_by_role("button", name="Evaluate").click()
    settle(page)


def settle(page):
    expect(page.get_by_role("progressbar")).to_have_count(0)


def menu(page, label):
    return page.get_by_role("combobox", name=label, exact=True)


def select(page, label, option):
    menu(page, label).select_option(label=option)
    settle(page)


def chosen(page, label):
    return menu(page, label).locator("option:checked").text_content()


def cards(page):
    """Each headline's value, and the interval or reason under it."""
    found = page.locator(".cards > div").all()
    return {each.locator("dt").inner_text(): each.locator("dd").all_inner_texts() for each in found}


def table(page, name):
    """The rows under the headings, each by its first cell."""
    found = page.get_by_role("table", name=name, exact=True)
    found.wait_for()
    rows = found.locator("tbody tr, tfoot tr").evaluate_all(CELLS)
    return {first: rest for first, *rest in rows}


def figure(page, title):
    return page.get_by_role("figure").filter(has=page.get_by_text(title, exact=True))


def series(page, title, *, guides=False):
    """What a chart draws: its data, or else its bands and guides."""
    drawn = figure(page, title).locator("canvas").evaluate(SERIES)
    return [each for each in drawn if bool(each["silent"]) == guides]


def run_shown_command(page, folder, place=0):
    program("curl")
    command = page.locator("#report pre").nth(place).text_content()
    done = subprocess.run(["sh", "-c", command], cwd=folder, capture_output=True, check=True)
    return json.loads(done.stdout)


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
