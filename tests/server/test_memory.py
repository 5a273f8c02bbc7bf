"""The estimates that admission rests on, held against real memory."""

import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import psutil
import pytest

from tests.monitors.support import BINARY, REGRESSION, Monitor
from tests.server import costly
from tests.server.support import MSE, SMALL, eventually, refusal
from tests.support import serve

pytestmark = [
    pytest.mark.system,
    pytest.mark.skipif(sys.platform != "linux", reason="reads memory as Linux reports it"),
]

SMALL_CONTAINER = 512 << 20
ALL_ERRORS = [
    "max_error",
    "mean_error",
    "mean_absolute_error",
    "median_absolute_error",
    "mean_squared_error",
    "root_mean_squared_error",
]
TWO_AT_REST = 320 << 20  # what admission allows two idle workers and their libraries
UNCLAIMED = 32 << 20  # what a worker is allowed beyond its reservations


@pytest.mark.parametrize("name", costly.REQUESTS)
def test_no_request_takes_more_than_it_reserves(name):
    """`pytest -rP` shows the figures."""
    status, sent, taken, reserved, in_cycles = costly.weigh(name)
    print(f"MB: {sent / 1e6:.1f} sent, {taken / 1e6:.0f} taken, {reserved / 1e6:.0f} reserved")
    assert status in (200, 400, 413, 422)
    assert taken <= reserved + UNCLAIMED
    assert not in_cycles, "their memory would outlive its reservation"


def peak(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1])


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """One server for all, so each request also meets what those before it left behind."""
    with serve(tmp_path_factory.mktemp("small"), memory_bytes=SMALL_CONTAINER) as server:
        yield server


def post(server, request):
    route, body, headers = request
    return server.http.post(f"/v1/{route}", content=body, headers=headers)


@pytest.mark.parametrize("name", costly.ORDINARY)
def test_an_ordinary_request_that_fits_is_served(small, name):
    response = post(small, costly.ORDINARY[name]())
    assert response.status_code == 200, response.text
    assert peak(small) < SMALL_CONTAINER


@pytest.mark.parametrize("name", costly.TOO_LARGE)
def test_what_does_not_fit_is_refused_within_the_memory(small, name):
    assert "SCORELINE_MEMORY_BYTES" in refusal(post(small, costly.TOO_LARGE[name]()), 413)
    assert peak(small) < SMALL_CONTAINER


def test_the_objects_of_a_large_answer_go_back_to_the_system(small):
    post(small, costly.curves(2))
    before = memory(small)
    assert post(small, costly.curves(300)).status_code == 200
    eventually(lambda: memory(small) < before + UNCLAIMED)


def test_a_file_is_not_refused_where_one_twice_as_long_passes(small):
    n = 17_000
    for times in 1, 2:
        columns = costly.pair(costly.floats, n * times)
        request = costly.as_csv(
            "regression/evaluate?group_by=key", **columns, **costly.groups(n, times)
        )
        assert len(post(small, request).json()["groups"]) == n


def test_a_million_rows_in_a_window_keep_their_gauges(small):
    monitor = Monitor(small.http, "busy", **BINARY, segments=["region"])
    n = 200_000
    for _ in range(5):
        regions = costly.words(costly.digits(n))
        monitor.predict(y_true=costly.digits(n, 2), y_score=costly.floats(n), region=regions)
    gauges = small.http.get("/metrics").text
    assert 'scoreline_monitor_samples{monitor="busy"} 1000000.0' in gauges
    assert "scoreline_monitor_segment_metric{" in gauges
    assert peak(small) < SMALL_CONTAINER


def test_a_series_that_repeats_long_keys_stays_within_the_memory(tmp_path):
    limit = 256 << 20
    segments = [f"s{n}" for n in range(8)]
    with serve(tmp_path, memory_bytes=limit) as server:
        monitor = Monitor(server.http, **REGRESSION, segments=segments)
        times = int(time.time() * 1000) - 60_000 * np.arange(9000)
        keys = dict.fromkeys(segments, ["😀" * 200] * len(times))
        for part in np.split(times, 90):
            rows = {name: column[: len(part)] for name, column in keys.items()}
            monitor.predict(**costly.pair(costly.floats, len(part)), timestamp=part, **rows)
        asked = {"step": "1m", "group_by": segments, "metrics": ALL_ERRORS}
        assert "SCORELINE_MEMORY_BYTES" in refusal(monitor.get("series", **asked), 413)
        assert len(monitor.series(**asked | {"metrics": "max_error", "step": "10m"})) >= 900
        assert peak(server) < limit


def memory(server):
    family = psutil.Process(server.process.pid)
    return sum(each.memory_full_info().pss for each in (family, *family.children()))


def test_a_flood_stays_within_the_memory_and_gives_it_back(tmp_path):
    names = (
        "floats",
        "keyed objects",
        "normalised matrix",
        "csv of strings",
        "gzip of spaces",
        "groups",
    )
    requests, limit = [costly.REQUESTS[name]() for name in names] * 6, 900 << 20

    def send(request):
        route, body, headers = request
        return http.post(f"/v1/{route}", content=body, headers=headers)

    settings = {"memory_bytes": limit, "queue_timeout": 3, "release_interval": 1}
    with (
        serve(tmp_path, workers=2, **settings) as server,
        httpx.Client(base_url=server.url, timeout=120) as http,
        ThreadPoolExecutor(len(requests)) as pool,
    ):
        peak = memory(server)
        sent = [pool.submit(send, each) for each in requests]
        while not all(each.done() for each in sent):
            peak = max(peak, memory(server))
            assert server.http.post(MSE, content=SMALL).json()["value"] == 2
            time.sleep(0.01)
        eventually(lambda: memory(server) < TWO_AT_REST)
    assert TWO_AT_REST < peak < limit
    answers = [each.result() for each in sent]
    assert {200, 503} <= {each.status_code for each in answers}
    for name, answer in zip(names * 6, answers, strict=True):
        if_admitted = 413 if name == "gzip of spaces" else 200  # unpacked, it can never fit
        assert answer.status_code in (if_admitted, 503), name
    refusal(next(each for each in answers if each.status_code == 503), 503)


def test_ten_million_rows_of_json_fit_in_eight_gigabytes(tmp_path):
    columns = (b",".join([b"%d.2345678901234567" % each] * 10_000_000) for each in (1, 3))
    with serve(tmp_path, memory_bytes="8GiB") as server:
        answer = server.http.post(MSE, content=b'{"y_true":[%b],"y_pred":[%b]}' % tuple(columns))
    assert answer.json()["n_samples"] == 10_000_000
    assert answer.json()["value"] == pytest.approx(4)
