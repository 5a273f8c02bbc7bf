from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.page import monitoring as monitor
from tests.support import program, serve

REPORT_VIOLATIONS = """document.addEventListener("securitypolicyviolation",
    (event) => console.error("Policy violation:", event.violatedDirective, event.blockedURI))"""

# Every wait is for a condition, so a long limit costs nothing, and spares a loaded machine.
LONGEST_WAIT = 120_000
expect.set_options(timeout=LONGEST_WAIT)


# Playwright runs an event loop, which other tests must not meet, so a browser serves one module.
@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    """The system's own browsers. The channel `moz-firefox` drives Firefox by WebDriver BiDi."""
    launch = {"executable_path": program(request.param)}
    if request.param == "firefox":
        launch["channel"] = "moz-firefox"
    with sync_playwright() as playwright:
        yield playwright[request.param].launch(**launch)


@pytest.fixture
def visit(browser):
    """Opens an address. Any error in the console or request to another host fails the test.

    Chromium logs each refusal as an error, so a test lists the texts that it `expects`.
    """
    faults = []

    def open_page(url, *, expects=(), **options):
        def log(message):
            expected = any(text in message.text for text in expects)
            if message.type in ("error", "warning") and not expected:
                faults.append(message.text)

        def check_host(request):
            if not request.url.removeprefix("blob:").startswith(origin):
                faults.append(request.url)

        origin = "/".join(url.split("/")[:3])
        options = {"viewport": {"width": 1280, "height": 900}, **options}
        page = stack.enter_context(browser.new_context(**options)).new_page()
        page.set_default_timeout(LONGEST_WAIT)
        page.add_init_script(REPORT_VIOLATIONS)
        page.on("console", log)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", check_host)
        page.goto(url)
        return page

    with ExitStack() as stack:
        yield open_page
    assert faults == []


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("monitors")) as started:
        yield started


@pytest.fixture
def show(visit, server):
    def open_monitor(address, **options):
        page = visit(f"{server.url}/#monitors/{address}", **options)
        monitor.loaded(page)
        return page

    return open_monitor
