"""Request counts and latencies by route template, summed over all workers, for Prometheus."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from http import HTTPStatus
from itertools import product
from typing import TYPE_CHECKING

from app.capacity.counters import Counters

if TYPE_CHECKING:
    from prometheus_client import Metric

UNMATCHED = "unmatched"
CLIENT_GONE = 499  # as nginx has it

_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS", "other")
_STATUSES = (*map(int, HTTPStatus), CLIENT_GONE)
_BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0)

# A route's counters: one for each outcome, one for each latency bucket, then its microseconds.
_OUTCOMES = {outcome: place for place, outcome in enumerate(product(_METHODS, _STATUSES))}
_FIRST_BUCKET = len(_OUTCOMES)
_WIDTH = _FIRST_BUCKET + len(_BOUNDS) + 2


class Traffic:
    def __init__(self, routes: Iterable[str], n_workers: int) -> None:
        self._starts = {route: n * _WIDTH for n, route in enumerate(sorted({*routes, UNMATCHED}))}
        self._counters = Counters(n_workers, len(self._starts) * _WIDTH)

    def assign_worker(self, worker: int) -> None:
        self._counters.assign_worker(worker)

    def count(self, route: str, method: str, status: int, seconds: float) -> None:
        own = self._counters.own
        start = self._starts[route]
        own[start + _OUTCOMES[method if method in _METHODS else "other", status]] += 1
        own[start + _FIRST_BUCKET + bisect_left(_BOUNDS, seconds)] += 1
        own[start + _WIDTH - 1] += round(seconds * 1e6)

    def exposition(self) -> str:
        """Prometheus's text format, with the routes that have been called."""
        from prometheus_client import generate_latest

        return generate_latest(self).decode()

    def collect(self) -> Iterator["Metric"]:
        from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily

        requests = CounterMetricFamily(
            "scoreline_http_requests", "Requests answered.", labels=["route", "method", "status"]
        )
        durations = HistogramMetricFamily(
            "scoreline_http_request_duration_seconds",
            "Time from a request's headers to its answer.",
            labels=["route"],
        )
        for route, row in zip(
            self._starts, self._counters.totals().reshape(-1, _WIDTH), strict=True
        ):
            if row.any():
                for (method, status), place in _OUTCOMES.items():
                    if row[place]:
                        requests.add_metric([route, method, str(status)], row[place])
                so_far = row[_FIRST_BUCKET:-1].cumsum()
                buckets = list(zip([*map(str, _BOUNDS), "+Inf"], so_far, strict=True))
                durations.add_metric([route], buckets, row[-1] / 1e6)
        yield from (requests, durations)
