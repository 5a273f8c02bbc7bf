"""Days, weeks and months are those of the query's time zone."""

import numpy as np
import pandas as pd
import pytest

from tests.monitors.support import HOUR, REGRESSION, START, Monitor, refusal

TIMES = START + np.arange(0, 330 * 24 * HOUR, 50 * 60_000)


@pytest.fixture
def monitor(service):
    monitor = Monitor(service, **REGRESSION)
    monitor.predict(timestamp=TIMES, y_true=np.ones(len(TIMES)), y_pred=np.ones(len(TIMES)))
    return monitor


@pytest.mark.parametrize("zone", [None, "Europe/Paris", "America/Santiago", "Asia/Kathmandu"])
def test_windows_follow_the_calendar(monitor, zone):
    """Santiago's clocks change at midnight."""
    times = pd.Series(pd.to_datetime(TIMES, unit="ms", utc=True))
    local = times.dt.tz_convert(zone or "UTC").dt.tz_localize(None)
    for step, period in {"1d": "D", "1w": "W-SUN", "1mo": "M", "3mo": "Q"}.items():
        counts = local.dt.to_period(period).value_counts().sort_index()
        starts = counts.index.start_time.tz_localize(zone or "UTC", nonexistent="shift_forward")
        points = monitor.series(step=step, metrics="mean_error", timezone=zone or "")
        found = [(pd.Timestamp(point["time"]), point["n_samples"]) for point in points]
        assert found == list(zip(starts, counts, strict=True))


def test_other_steps_count_from_1970(monitor):
    def second_start(**query):
        return monitor.series(metrics="mean_error", **query)[1]["time"]

    assert second_start(step="7d") == "2026-01-08T00:00:00Z"  # a Thursday
    assert second_start(step="7d", timezone="Europe/Paris") == "2026-01-07T23:00:00Z"
    assert second_start(step="24h", timezone="Europe/Paris") == "2026-01-02T00:00:00Z"
    for step in ("999999mo", "999999w", "999999d"):
        assert len(monitor.series(step=step, metrics="mean_error", timezone="Asia/Tokyo")) == 1
    assert "1mo" in refusal(monitor.get("series", step="1month"))
