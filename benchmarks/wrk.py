"""Load from wrk."""

import subprocess
import tempfile
from typing import NamedTuple

_SCRIPT = """
    wrk.method = "POST"
    wrk.headers["Content-Type"] = "application/json"
    function done(total, latency)
      local failed = total.errors.status + total.errors.timeout + total.errors.read
      print(total.requests, total.duration / 1e6, latency:percentile(99) / 1e3, failed)
    end
"""


class Load(NamedTuple):
    n_answered: float
    rate: float  # requests a second
    p99: float  # of their latency, in milliseconds


def post_json(url: str, lua: str, connections: int, seconds: int = 3) -> Load:
    """`lua` sets wrk.body, or defines request()."""
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as file:
        print(_SCRIPT + lua, file=file, flush=True)
        options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=10s", "-s", file.name]
        output = subprocess.check_output(["wrk", *options, url])
    n_answered, duration, p99, failed = map(float, output.splitlines()[-1].split())
    if failed:
        raise RuntimeError(f"{failed:.0f} requests to {url} failed")
    return Load(n_answered, n_answered / duration, p99)
