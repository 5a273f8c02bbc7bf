import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx
import psutil
import pytest

from app.server.workers import listening_sockets
from tests.server.support import (
    MSE,
    SMALL,
    answer,
    connected,
    eventually,
    head,
    log_lines,
    refusal,
)
from tests.support import ROOT, serve


def begin(line, body, path=MSE):
    """Once this returns, the request is in flight."""
    line.sendall(head(len(body), "Expect: 100-continue", path=path))
    assert line.recv(100).startswith(b"HTTP/1.1 100")


def is_listening(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(server.url).port)) == 0


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_finishes_the_requests_in_flight(tmp_path, workers):
    with serve(tmp_path, workers=workers) as server, connected(server) as line:
        begin(line, SMALL)
        server.process.terminate()
        eventually(lambda: not is_listening(server))
        line.sendall(SMALL)
        assert answer(line).json()["value"] == 2
        assert server.process.wait(20) == 0
    assert {each["level"] for each in log_lines(server)} == {"info"}


def test_sigterm_does_not_wait_for_ever(tmp_path):
    n = 200_000  # many seconds of work
    body = json.dumps({"X": [[row] for row in range(n)], "labels": [0, 1] * (n // 2)}).encode()
    with serve(tmp_path, shutdown_timeout=0.2, threads=1) as server, connected(server) as line:
        begin(line, body, "/v1/clustering/silhouette_score")
        line.sendall(body)
        server.process.terminate()
        assert "stopping" in refusal(answer(line), 503)
        assert server.process.wait(20) == 0


def test_counts_cover_all_workers_and_outlive_one(tmp_path):
    def call(_):
        with connected(server) as line:
            line.sendall(head(len(SMALL)) + SMALL)
            assert answer(line).status_code == 200

    def is_counted(n):
        series = f'scoreline_http_requests_total{{method="POST",route="{MSE}",status="200"}}'
        return f"{series} {n}.0\n" in httpx.get(f"{server.url}/metrics", trust_env=False).text

    with serve(tmp_path, workers=2) as server, ThreadPoolExecutor(8) as pool:
        supervisor = psutil.Process(server.process.pid)
        for done in 0, 50:
            workers = eventually(lambda: len(found := supervisor.children()) == 2 and found)
            list(pool.map(call, range(50)))
            eventually(lambda: is_counted(done + 50))  # noqa: B023
            for worker in workers:
                worker.kill()
            psutil.wait_procs(workers, timeout=20)


def test_workers_do_not_outlive_their_supervisor(tmp_path):
    with serve(tmp_path, workers=2) as server:
        server.process.kill()
        eventually(lambda: not is_listening(server))


def test_on_windows_the_listener_is_not_duplicated(monkeypatch):
    with socket.socket() as listener:
        monkeypatch.setattr(sys, "platform", "win32")
        assert listening_sockets(listener) == [listener]


def test_a_port_in_use_gets_a_short_message(live):
    command = [sys.executable, "-m", "app", "serve", "--port", str(urlsplit(live.url).port)]
    ended = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1
    assert ended.stderr.startswith("scoreline: cannot listen on 127.0.0.1:")
    assert ended.stderr.count("\n") == 1


def test_a_worker_that_starts_leaves_the_others_sockets_not_blocking():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        os.set_blocking(listener.fileno(), False)  # as another worker's event loop has done
        with ExitStack() as opened:
            for each in listening_sockets(listener):
                opened.enter_context(each)
            assert not os.get_blocking(listener.fileno())
