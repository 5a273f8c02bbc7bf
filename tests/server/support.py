"""Raw connections, and work that takes exactly as long as a test wants."""

import asyncio
import http.client
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx
from fastapi import Request

from app.capacity.budgets import CountingBudget
from app.core.limits import Limits
from app.core.resources import SCRATCH
from app.http.intake import on_thread
from tests.support import Client

MSE = "/v1/regression/mean_squared_error"
SMALL = b'{"y_true": [1, 2], "y_pred": [1, 4]}'  # its error is 2


def rows(n):
    """A body whose error is 4."""
    return b'{"y_true": [%b1], "y_pred": [%b3]}' % (b"1," * (n - 1), b"3," * (n - 1))


def head(length, *headers, path=MSE):
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", f"Content-Length: {length}", *headers]
    return "\r\n".join([*lines, "", ""]).encode()


@contextmanager
def connected(server):
    with socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=20) as line:
        yield line


def answer(line):
    with http.client.HTTPResponse(line) as response:
        response.begin()
        return httpx.Response(
            response.status, headers=response.getheaders(), content=response.read()
        )


def refusal(response, status):
    """The detail of a problem+json answer."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    assert ("retry-after" in response.headers) == (status == 503)
    assert response.headers["x-request-id"]
    return response.json()["detail"]


def log_lines(server):
    return [json.loads(line) for line in server.log.read_text().splitlines()]


def eventually(look):
    deadline = time.monotonic() + 20
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


class Gauge(CountingBudget):
    """Grants everything, and remembers the most that was reserved at once."""

    def __init__(self):
        super().__init__(Limits())
        self.most = 0

    def hold(self, n_bytes):
        self.most = max(self.most, n_bytes)


def prove_slow(budget):
    """Work that has a helper thread counts as slow, however little time it has taken."""
    with ThreadPoolExecutor(1) as helper:
        helper.submit(budget.checkpoint).result()


class Held(Client):
    """GET /hold/{lane}?megabytes=&slow= keeps a thread and memory until `release` is set."""

    def __init__(self, **settings):
        super().__init__(workers=1, threads=2, **settings)
        self.release, self.started = threading.Event(), []

        @self.app.get("/hold/{lane}")
        async def hold(request: Request, lane: str, megabytes: int = 0, slow: bool = False):
            def work(budget):
                budget.reserve(SCRATCH, megabytes << 20)
                if slow:
                    prove_slow(budget)
                self.started.append(lane)
                return self.release.wait(20)

            return await on_thread(request, lane, work)

    def during(self, holds, scenario):
        """Run `scenario(http)` once all the holds have started."""

        async def run():
            transport = httpx.ASGITransport(self.app)
            async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as http:
                holding = asyncio.gather(*(http.get(f"/hold/{each}") for each in holds))
                try:
                    await asyncio.to_thread(eventually, lambda: len(self.started) >= len(holds))
                    return await scenario(http)
                finally:
                    self.release.set()
                    assert all(each.status_code == 200 for each in await holding)

        return asyncio.run(run())
