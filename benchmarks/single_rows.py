"""One row a request, beside a bare logger. Both answer only once the row is on disk. Needs wrk.

On PostgreSQL it also weighs the write-ahead log of a row, and of a late label.
"""

import argparse
import json
import os
import sys
from collections.abc import Iterator, Sequence
from itertools import count

import httpx
import numpy as np

from app.settings import Settings
from benchmarks.servers import Server, running
from benchmarks.timing import print_table, verdict
from benchmarks.wrk import Load, post_json

MONITOR = "/v1/monitors/single-rows"
DEFINITION = {"task": "classification", "labels": [0, 1], "segments": ["region"]}
JSON = {"Content-Type": "application/json"}
N_WEIGHED = 1000
LOG_OF_FORMAT_1 = {"predictions": 9800, "actuals": 4000}  # bytes for a row

_ROWS = """
    local function digits() return string.format("%08x", math.random(0, 2^31 - 1)) end
    function request()
      local id = digits() .. digits() .. digits() .. digits()
      local row = '{"id": "%s", "y_score": %.6f, "region": "r%d"}'
      return wrk.format(nil, nil, nil, string.format(row, id, math.random(), math.random(5)))
    end
"""
_seeds = count(1)


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database-url", help="a scratch database, in place of a new SQLite file")
    url = parser.parse_args(arguments).database_url
    if url:
        os.environ["SCORELINE_DATABASE_URL"] = url
    with running("scoreline", Settings().workers) as ours, running("logger") as bare:
        httpx.put(ours.url + MONITOR, json=DEFINITION).raise_for_status()
        if url and url.startswith("postgres"):
            header = ["log for one row of", "bytes", "target: less than in format 1"]
            print_table(header, _weigh_log(ours, url))
        _load(ours, connections=32)  # each worker opens the store
        rows = [
            _rates(ours, bare, 32, n_rounds=9, targets=(1, 2)),
            _rates(ours, bare, 1, n_rounds=3),
        ]
        print_table(["work", "Scoreline", "bare logger", "ratio", "target, and goal"], rows)
        httpx.delete(ours.url + MONITOR).raise_for_status()


def _rates(
    ours: Server, bare: Server, connections: int, n_rounds: int, targets: Sequence[int] = ()
) -> list[str]:
    """Short rounds in turns, so that a slow spell of the machine hits both."""
    n_before = _n_stored(ours)
    rounds = np.array(
        [[_load(each, connections) for each in (ours, bare)] for _ in range(n_rounds)]
    )
    if _n_stored(ours) - n_before < rounds[:, 0, 0].sum():
        raise RuntimeError("Fewer rows were stored than acknowledged.")
    ratios = rounds[:, 0, 1] / rounds[:, 1, 1]
    ratio = np.median(ratios)
    loads = (Load(*each) for each in np.median(rounds, axis=0))
    return [
        f"one row a request, {connections} at once",
        *(f"{each.rate:,.0f}/s, p99 {each.p99:.0f} ms" for each in loads),
        f"{ratio:.2f} ({ratios.min():.2f} to {ratios.max():.2f})",
        ", ".join(f"{target}: {verdict(ratio >= target)}" for target in targets),
    ]


def _load(server: Server, connections: int) -> Load:
    lua = f"math.randomseed({next(_seeds)}) {_ROWS}"
    return post_json(f"{server.url}{MONITOR}/predictions", lua, connections, seconds=1)


def _n_stored(server: Server) -> int:
    return int(httpx.get(server.url + MONITOR).json()["n_predictions"])


def _weigh_log(server: Server, url: str) -> Iterator[list[str]]:
    """On one connection, so that no row shares its commit. The labels come in random order."""
    import psycopg

    random = np.random.default_rng(0)
    ids = [random.bytes(16).hex() for _ in range(N_WEIGHED)]
    requests: dict[str, list[object]] = {
        "predictions": [{"id": id, "y_score": random.random(), "region": "r1"} for id in ids],
        "actuals": [{"id": id, "y_true": 1} for id in random.permutation(ids).tolist()],
    }
    position = "SELECT pg_current_wal_insert_lsn() - '0/0'"
    with psycopg.connect(url, autocommit=True) as database:
        for route, rows in requests.items():
            [(before,)] = database.execute(position)
            for row in rows:
                server.post(f"{MONITOR}/{route}", json.dumps(row).encode(), JSON)
            [(after,)] = database.execute(position)
            size = (after - before) / N_WEIGHED
            limit = LOG_OF_FORMAT_1[route]
            yield [route, f"{size:,.0f}", f"{limit:,}: {verdict(size < limit)}"]


if __name__ == "__main__":
    main(sys.argv[1:])
