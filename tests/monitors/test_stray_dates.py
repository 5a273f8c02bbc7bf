"""A row from a wrong clock costs only its own window."""

from datetime import datetime

import numpy as np
import pytest

from tests.monitors.support import BINARY, DAY, HOUR, Monitor, now, ok
from tests.monitors.test_before_labels import gauges, traffic

STRAYS = {"timestamp": ["1999-01-01", "2072-01-01"], "y_score": [0.2, 0.3], "y_true": [0, 0]}


@pytest.fixture(params=[[], ["version"]])
def log(service, request):
    monitor = Monitor(service, **BINARY, window="1d", segments=request.param, features=["age"])

    def logged(rows):
        n_rows = len(rows["y_true"])
        monitor.predict(**rows, **{name: ["v1"] * n_rows for name in request.param})
        return monitor

    return logged


def test_strays_change_neither_the_reference_nor_the_step_nor_the_gauges(service, log):
    start = (now() // DAY - 10) * DAY
    for day in range(4):
        monitor = log(traffic(day, 240, timestamp=start + day * DAY + np.arange(240) * HOUR // 10))
    series = monitor.series(estimate=True, metrics="f1_score")
    drift = ok(monitor.get("drift"))
    last = gauges(service)["last_prediction_timestamp_seconds",]
    log(STRAYS)
    assert monitor.series(estimate=True, metrics="f1_score")[1:-1] == series
    assert ok(monitor.get("drift"))[2:-2] == drift
    assert gauges(service)["last_prediction_timestamp_seconds",] == last


@pytest.mark.parametrize("route", ["report", "weak_segments"])
def test_a_range_with_no_end_says_that_it_has_future_rows(log, route):
    monitor = log(STRAYS)

    def codes(**parameters):
        return [each["code"] for each in ok(monitor.get(route, **parameters))["notes"]]

    assert "future_rows" in codes()
    assert "future_rows" not in codes(to=now())


def test_the_limit_on_points_counts_windows_that_have_rows(configure):
    monitor = Monitor(configure(max_series_points=20), **BINARY)
    monitor.predict(**traffic(0, 240, timestamp=now() // DAY * DAY - np.arange(1, 241) * HOUR))
    monitor.predict(**STRAYS)
    assert len(monitor.series(step="1d", metrics="accuracy_score")) == 12


def test_an_automatic_week_starts_on_monday(service):
    monitor = Monitor(service, **BINARY)
    monitor.predict(**traffic(0, 365, timestamp=now() - np.arange(365) * DAY))
    times = [datetime.fromisoformat(each["time"]) for each in monitor.series(metrics="log_loss")]
    assert {time.weekday() for time in times} == {0}
