"""Prints the median seconds of pysubgroup's search, on a CSV table from standard input."""

import statistics
import sys
import time

import pandas as pd
import pysubgroup as ps


def seconds(table: pd.DataFrame) -> float:
    """Pairs of conditions and ten bins, by the quickest of its exhaustive searches."""
    start = time.perf_counter()
    selectors = ps.create_selectors(table, nbins=10, ignore=["wrong"])
    target = ps.BinaryTarget("wrong", True)
    task = ps.SubgroupDiscoveryTask(table, target, selectors, ps.StandardQF(0.5), depth=2)
    ps.DFS(ps.BitSetRepresentation).execute(task)
    return time.perf_counter() - start


if __name__ == "__main__":
    rows = pd.read_csv(sys.stdin)
    rows["wrong"] = rows.pop("y_true") != rows.pop("y_pred")
    print(statistics.median(seconds(rows) for _ in range(5)))
