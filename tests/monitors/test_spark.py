"""The Spark example. PySpark is large, so only `make test-system` installs it."""

import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from threading import Thread

import pytest

from tests.support import ROOT, program, serve

pytestmark = pytest.mark.system


def test_the_report_is_exact_and_a_retried_task_counts_once(tmp_path):
    submit = program("spark-submit", Path(sys.executable).parent)
    environment = os.environ | {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    numbers = count()
    replaced = []

    class LosesAnAnswer(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            response = server.http.request(self.command, self.path, content=body)
            replaced.append(response.json().get("n_replaced", 0))
            self.send_response(502 if next(numbers) == 7 else response.status_code)
            self.end_headers()
            self.wfile.write(response.content)

        do_GET = do_PUT = do_POST = forward

    with serve(tmp_path) as server, ThreadingHTTPServer(("127.0.0.1", 0), LosesAnAnswer) as proxy:
        Thread(target=proxy.serve_forever, daemon=True).start()
        local = "--master=local[2,3]", "--conf=spark.ui.enabled=false"  # three tries for a task
        url = f"http://127.0.0.1:{proxy.server_port}"
        command = [submit, *local, ROOT / "examples/spark.py", url]
        printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
        proxy.shutdown()
    wrong = 10_000_000 - len(range(0, 100_000_000, 30))  # every tenth row, unless it is a 0 anyway
    assert f"accuracy {(100_000_000 - wrong) / 100_000_000} over 100,000,000 rows" in printed
    assert f"{len(range(0, 100_000_000, 101)):,} rows in the monitor" in printed
    assert sum(replaced) >= 10_000
