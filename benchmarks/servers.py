"""The service and its peers, each as a real server with the same number of workers."""

import http.client
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent


@dataclass
class Server:
    port: int
    pid: int

    def __post_init__(self) -> None:
        self.url = f"http://127.0.0.1:{self.port}"
        self._connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=900)
        self._last_used = 0.0

    def post(self, path: str, body: bytes, headers: Mapping[str, str]) -> tuple[float, bytes]:
        """The seconds that a whole request takes on an open connection, and its answer."""
        if time.monotonic() - self._last_used > 3:  # the server may have closed it by now
            self._connection.close()
            self._connection.connect()
        start = time.perf_counter()
        self._connection.request("POST", path, body, headers)
        response = self._connection.getresponse()
        answer = response.read()
        seconds, self._last_used = time.perf_counter() - start, time.monotonic()
        if response.status != 200:
            raise RuntimeError(f"{self.url}{path} answered {response.status}: {answer[:500]!r}")
        return seconds, answer

    def peak(self) -> int:
        """The most bytes that its first process has held, by the kernel's own record."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])

    def forget_peak(self) -> None:
        Path(f"/proc/{self.pid}/clear_refs").write_text("5")


@contextmanager
def running(
    kind: str,
    workers: int = 1,
    *,
    python: Path | str = sys.executable,
    source: Path = ROOT,
    **settings: object,
) -> Iterator[Server]:
    """`kind` is "scoreline", or a module of `peers`. The settings are Scoreline's."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    peer = ["uvicorn", f"benchmarks.peers.{kind}:app", "--no-access-log", "--log-level", "warning"]
    module = ["app", "serve"] if kind == "scoreline" else peer
    command = [str(python), "-m", *module, "--port", str(port), "--workers", str(workers)]
    # Importing the tests' helpers pins BLAS to one thread; the peers must not inherit that.
    environment = {k: v for k, v in os.environ.items() if k != "OPENBLAS_NUM_THREADS"}
    environment |= {f"SCORELINE_{name.upper()}": str(value) for name, value in settings.items()}
    environment["PYTHONPATH"] = str(source)
    with tempfile.TemporaryDirectory() as folder, open(Path(folder, "log"), "wb") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        try:
            _wait_until_live(port, process, Path(log.name))
            yield Server(port, process.pid)
        finally:
            process.terminate()
            process.wait()


@contextmanager
def running_release(commit: str) -> Iterator[Server]:
    """Scoreline as it was at a commit, on today's libraries."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit, "app"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        with running("scoreline", source=Path(folder)) as server:
            yield server


def _wait_until_live(port: int, process: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        try:
            connection.request("GET", "/health/live")
            connection.getresponse()
            return
        except ConnectionError:
            time.sleep(0.005)
        finally:
            connection.close()
    raise RuntimeError(f"The server did not start:\n{log.read_text()}")
