"""Two ways to call the service: in this process, and through a real uvicorn."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import httpx
import numpy as np
import pytest
from pydantic import TypeAdapter

from app.main import create_app
from app.operations.operation import OPERATIONS
from app.settings import Settings

ROOT = Path(__file__).parent.parent


class Client:
    """The application in this process, with the given settings."""

    def __init__(self, **settings):
        self.app = create_app(Settings(**{"workers": 1, "access_log": False, **settings}))

    def connected(self):
        """For requests that overlap, which have to share an event loop as they do in a server."""
        transport = httpx.ASGITransport(self.app)
        return httpx.AsyncClient(transport=transport, base_url="http://localhost")

    def request(self, method, path, **options):
        async def send():
            async with self.connected() as http:
                return await http.request(method, path, **options)

        return asyncio.run(send())

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, **options):
        return self.request("POST", path, **options)

    def send(self, route, **fields):
        """POST fields, which may be numpy arrays, to a route under /v1."""
        content = json.dumps(fields, default=lambda value: np.asarray(value).tolist())
        return self.post(f"/v1/{route}", content=content)

    def result(self, route, **fields):
        """The answer of a metric route, which has to be a success and to match its schema."""
        response = self.send(route, **fields)
        assert response.status_code == 200, response.text
        _schema(route).validate_json(response.content, strict=True, extra="forbid")
        return response.json()


@cache
def _schema(route):
    return TypeAdapter(OPERATIONS[route].response)


@dataclass
class Server:
    url: str
    process: subprocess.Popen
    http: httpx.Client
    log: Path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serve(folder, **settings):
    """`scoreline serve` on a free port, working in `folder`, with one worker unless told."""
    settings = {"port": free_port(), "workers": 1, **settings}
    host = settings.get("host", "127.0.0.1").replace("0.0.0.0", "127.0.0.1")
    url = f"http://{host}:{settings['port']}"
    log = Path(folder) / f"{settings['port']}.log"
    environment = {k: v for k, v in os.environ.items() if not k.startswith("SCORELINE_")}
    environment |= {f"SCORELINE_{name.upper()}": str(value) for name, value in settings.items()}
    command = [sys.executable, "-m", "app", "serve"]
    with log.open("ab") as output, httpx.Client(base_url=url, timeout=60) as http:
        environment["PYTHONPATH"] = str(ROOT)
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        )
        try:
            _wait_until_live(http, process, log)
            yield Server(url, process, http, log)
        finally:
            process.terminate()
            process.wait(60)


def _wait_until_live(http, process, log):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline and process.poll() is None:
        try:
            return http.get("/health/live")
        except httpx.TransportError:
            time.sleep(0.05)
    raise RuntimeError(f"The server did not start:\n{log.read_text()}")


def program(name, *folders):
    """The path of a program that a system test needs."""
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    if found is None:
        unavailable(f"{name} is not installed")
    return found


def unavailable(reason):
    """Without what a system test needs, CI fails and others skip."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
