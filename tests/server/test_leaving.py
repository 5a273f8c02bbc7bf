"""Every kind of long work stops within a second of its client leaving."""

import time

import numpy as np
import psutil
import pytest

from tests.monitors.support import BINARY, Monitor
from tests.server.costly import (
    EVALUATE,
    MSE,
    as_binary,
    as_csv,
    as_json,
    curves,
    digits,
    floats,
    groups,
    in_batches,
    pair,
    random,
    unused,
)
from tests.server.support import connected, eventually, head, log_lines
from tests.support import serve

pytestmark = pytest.mark.system

AT_WORK = 0.4  # seconds of processor time, after which the client leaves
WIDE = 40_000


def clusters_of_every_size(n):
    return random.permutation(np.arange(n).repeat(np.arange(n)))


LONG = {
    "silhouette": lambda: as_json(
        "clustering/silhouette_score", X=floats(100_000, 2), labels=digits(100_000)
    ),
    "manhattan silhouette": lambda: as_binary(
        "arrow.stream",
        "clustering/silhouette_score?metric=manhattan",
        X=list(random.random((8000, 300))),
        labels=digits(8000),
    ),
    "davies-bouldin": lambda: as_json(
        "clustering/davies_bouldin_score", X=floats(60_000, 2), labels=digits(60_000, 60_000)
    ),
    "adjusted mutual information": lambda: as_binary(
        "arrow.stream",
        "clustering/adjusted_mutual_info_score",
        labels_true=clusters_of_every_size(2500),
        labels_pred=clusters_of_every_size(2500),
    ),
    "curves of many classes": lambda: as_json(
        "probability/roc_curve", y_true=[0], y_score=[[0] * WIDE], labels=list(range(WIDE))
    ),
    "one against one": lambda: as_binary(
        "arrow.stream",
        "probability/roc_auc_score?multi_class=ovo",
        y_true=digits(200_000, 100),
        y_score=list(random.random((200_000, 100), np.float32)),
    ),
    "many outputs": lambda: as_json(
        "regression/median_absolute_error", **pair(lambda: [digits(500_000)])
    ),
    "curves of groups": lambda: curves(2400),
    "tables of groups": lambda: as_json(
        EVALUATE,
        **pair(digits, 80_000, 3),
        group_by=groups(40_000),
        metrics=["classification_report"],
    ),
    "resamples": lambda: as_json(
        "regression/evaluate",
        **pair(floats, 200_000),
        group_by=groups(100, 2000),
        confidence=0.9,
        n_resamples=2000,
    ),
    "irregular records": lambda: (
        MSE,
        b'[{"y_true":1,"y_pred":2,"about":{"a":1}}'
        + b',{"y_true":1,"y_pred":2}' * 5_000_000
        + b"]",
        {},
    ),
    "lines": lambda: (MSE, b'{"y_true":1.5,"y_pred":2.5}\n' * 14_000_000, {}),
    "csv": lambda: (MSE, b"y_true,y_pred\n" + b"1.5,2.5\n" * 30_000_000, {}),
    "a fault far down a csv file": lambda: (
        MSE,
        b"y_true,y_pred\n" + b"1,2\n" * 4_000_000 + b"1",
        {},
    ),
    "tiny arrow batches": lambda: in_batches("arrow", MSE, 1, **pair(floats, 300_000)),
    "columns of a wide file": lambda: as_csv("tables/columns", **unused(30_000, 20)),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("left"), memory_bytes="8GiB", threads=2) as server:
        yield server


def leave_during(server, request, name):
    """Send a request, and hang up once the server is well into it."""
    process = psutil.Process(server.process.pid)
    with connected(server) as line:
        line.sendall(request)
        before = process.cpu_times().user
        eventually(lambda: process.cpu_times().user > before + AT_WORK)
    left = time.monotonic()
    (logged,) = eventually(lambda: [x for x in log_lines(server) if x.get("request_id") == name])
    print(f"stopped after {time.monotonic() - left:.2f} s")
    assert time.monotonic() - left < 1
    assert logged["status"] == 499  # it is logged when its thread has ended


@pytest.mark.parametrize("kind", LONG)
def test_work_on_a_body_stops(server, kind):
    route, body, _ = LONG[kind]()
    name = kind.replace(" ", "-")
    leave_during(server, head(len(body), f"X-Request-ID: {name}", path=f"/v1/{route}") + body, name)


@pytest.fixture(scope="module")
def monitor(server):
    monitor = Monitor(server.http, **BINARY, segments=["shop"])
    n = 200_000
    times = int(time.time() * 1000) - 3000 * np.arange(n)
    monitor.predict(y_true=digits(n, 2), y_score=floats(n), timestamp=times, shop=digits(n, 40_000))
    return monitor


@pytest.mark.parametrize(
    "query",
    [
        "series?step=1h&metrics=average_precision_score&confidence=0.9&n_resamples=5000",
        "report?group_by=shop&metrics=classification_report,roc_curve",
    ],
)
def test_reading_a_monitor_stops(server, monitor, query):
    name = query.partition("?")[0]
    request = (
        f"GET {monitor.path}/{query} HTTP/1.1\r\nHost: localhost\r\nX-Request-ID: {name}\r\n\r\n"
    )
    leave_during(server, request.encode(), name)
