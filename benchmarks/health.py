"""Simulations: what the page's health banner says of steady monitors, and of planted faults.

Each trial fills a new monitor of a real server, and has Chromium run the page's own modules on it.
"""

import shutil
import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import httpx
import numpy as np
from playwright.sync_api import Page, sync_playwright
from pydantic_core import to_json

from benchmarks.health_cases import CASES, Traffic
from benchmarks.servers import running
from benchmarks.timing import print_table

STATES = {"bad": "red", "unknown": "gray", "good": "green"}
READ_BANNER = """async () => {
    const { select } = await import("./page/monitors/selection.js");
    const { runChecks } = await import("./page/monitors/health/checks.js");
    const { health } = await import("./page/monitors/health/banner.js");
    const monitor = await (await fetch("v1/monitors/trial")).json();
    const selection = await select(monitor, new URLSearchParams());
    const [banner] = health(selection, await runChecks(selection));
    return banner.classList[1];
}"""


@contextmanager
def opened(url: str) -> Iterator[Page]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(url)
        yield page


def banner(page: Page, http: httpx.Client, traffic: Traffic, seed: int) -> str:
    rows = traffic.rows(np.random.default_rng(seed), now=time.time() * 1000)
    http.put("/v1/monitors/trial", json=traffic.definition()).raise_for_status()
    http.post("/v1/monitors/trial/predictions", content=to_json(rows)).raise_for_status()
    state: str = page.evaluate(READ_BANNER)
    http.delete("/v1/monitors/trial").raise_for_status()
    return state


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100, help="for each case")
    n_trials = parser.parse_args().trials
    with (
        running("scoreline") as server,
        httpx.Client(base_url=server.url, timeout=600) as http,
        opened(server.url) as page,
    ):

        def shares(case: int, traffic: Traffic) -> list[str]:
            seeds = range(case * n_trials, (case + 1) * n_trials)
            seen = Counter(banner(page, http, traffic, seed) for seed in seeds)
            return [f"{seen[state] / n_trials:.0%}" for state in STATES]

        print_table(
            ["monitor", *STATES.values()],
            ([name, *shares(case, CASES[name])] for case, name in enumerate(CASES)),
        )


if __name__ == "__main__":
    main()
