"""`make bench`: each benchmark in turn, in a process of its own."""

import subprocess
import sys

for module in (
    "targets",
    "routes",
    "retrieval",
    "load",
    "monitors",
    "drift",
    "alarms",
    "single_rows",
    "intervals",
    "segments",
    "budget",
):
    print(f"## {module}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{module}"], check=True)
