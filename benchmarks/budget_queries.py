"""Ordinary queries of one large monitor, each over any number of its latest rows."""

import io
import time
from dataclasses import dataclass

import httpx
import numpy as np
import polars as pl

from benchmarks.budget_cases import fits, in_groups, scores, with_features
from benchmarks.servers import Server

_N_ROWS = 4_000_000
_BATCH = 200_000
_ROWS_IN_A_MINUTE = 200  # rows are tallied by the hour, so an hour has under 2% of any range
_MINUTE = 60_000
_END = int(time.time()) * 1000
_START = _END - _N_ROWS * _MINUTE // _ROWS_IN_A_MINUTE
_MONITOR = "/v1/monitors/large"
_DEFINITION = {
    "task": "classification",
    "labels": [0, 1],
    "segments": ["shop"],
    "features": [f"x{number}" for number in range(5)],
    "reference": {"from": _START, "to": _START + 24 * 60 * _MINUTE},
}
_ONE_WINDOW = "step=99999h"


@dataclass(frozen=True)
class Query:
    title: str
    route: str
    n_rows: int  # where the search for the most begins
    is_paged: bool = False

    def is_served(self, server: Server, n_rows: int) -> bool:
        assert n_rows <= _N_ROWS, "The monitor needs more rows."
        start = _END - n_rows * _MINUTE // _ROWS_IN_A_MINUTE
        url = httpx.URL(f"{server.url}{_MONITOR}/{self.route}").copy_add_param("from", start)
        return fits(httpx.get(url, timeout=600))


class _Scrape(Query):
    def is_served(self, server: Server, n_rows: int) -> bool:
        """A scrape is never refused, but leaves out the gauges that it has no memory for."""
        _define(server, window=f"{n_rows // _ROWS_IN_A_MINUTE}m")
        return "scoreline_monitor_estimate{" in httpx.get(f"{server.url}/metrics", timeout=60).text


def fill_monitor(server: Server) -> None:
    """Scores, four shops and five features. A tenth of the rows still wait for their label."""
    _define(server)
    random = np.random.default_rng(0)
    table = with_features(in_groups(scores, lambda _: 4), 5)
    for first in range(0, _N_ROWS, _BATCH):
        numbers = np.arange(first, first + _BATCH)
        times = _START + numbers * _MINUTE // _ROWS_IN_A_MINUTE
        rows = pl.DataFrame(table(_BATCH, random) | {"id": numbers, "timestamp": times})
        is_waiting = pl.col("id") % 10 == 0
        _store(server, rows.filter(is_waiting).drop("y_true"))
        _store(server, rows.filter(~is_waiting).drop("id"))


def _define(server: Server, **more: str) -> None:
    httpx.put(server.url + _MONITOR, json=_DEFINITION | more, timeout=60).raise_for_status()


def _store(server: Server, rows: pl.DataFrame) -> None:
    rows.write_parquet(file := io.BytesIO())
    server.post(f"{_MONITOR}/predictions", file.getvalue(), {})


QUERIES = [
    Query("report", "report", 2_800_000),
    Query("report, 4 groups", "report?group_by=shop", 1_670_000),
    Query("series, one window", f"series?{_ONE_WINDOW}", 2_700_000),
    Query("series, intervals", f"series?{_ONE_WINDOW}&confidence=0.95", 2_300_000),
    Query("series, by day", "series?step=1d&estimate=true", _N_ROWS, is_paged=True),
    Query("estimates", "report?estimate=true", 1_245_000),
    Query("estimates, 4 groups", f"series?{_ONE_WINDOW}&estimate=true&group_by=shop", 2_060_000),
    Query("drift", f"drift?{_ONE_WINDOW}", 1_920_000),
    Query("drift, 4 groups", f"drift?{_ONE_WINDOW}&group_by=shop", 2_130_000),
    Query("weak segments", "weak_segments", 2_130_000),
    Query("export", "rows", 500_000, is_paged=True),
    Query("worst rows", "rows?order=worst&limit=20000", _N_ROWS, is_paged=True),
    _Scrape("gauges", "", 2_070_000),
]
