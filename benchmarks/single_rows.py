"""One row a request, beside a bare logger. Both answer only once the row is on disk. Needs wrk.

On PostgreSQL it also weighs the write-ahead log of a row, and of a late label.
"""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from itertools import count

import httpx
import numpy as np

from app.settings import Settings
from benchmarks.servers import Server, running
from benchmarks.wrk import Load, post_json

MONITOR = "/v1/monitors/single-rows"
DEFINITION = {"task": "classification", "labels": [0, 1], "segments": ["region"]}
JSON = {"Content-Type": "application/json"}
ROUNDS = 3
N_WEIGHED = 1000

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
            _weigh_log(ours, url)
        print("| work | Scoreline | bare logger | ratio | target |\n|---|---|---|---|---|")
        _rates(ours, bare, connections=32, target=1)
        _rates(ours, bare, connections=1)
        httpx.delete(ours.url + MONITOR).raise_for_status()


def _rates(ours: Server, bare: Server, connections: int, target: float | None = None) -> None:
    _load(ours, connections, seconds=1)  # each worker opens the store
    n_before = _n_stored(ours)
    rounds = np.array([[_load(each, connections) for each in (ours, bare)] for _ in range(ROUNDS)])
    if _n_stored(ours) - n_before < rounds[:, 0, 0].sum():
        raise RuntimeError("Fewer rows were stored than acknowledged.")
    mine, theirs = (Load(*each) for each in np.median(rounds, axis=0))
    ratio = mine.rate / theirs.rate
    verdict = f"{target}: {'met' if ratio >= target else '**missed**'}" if target else ""
    rates = " | ".join(f"{each.rate:,.0f}/s, p99 {each.p99:.0f} ms" for each in (mine, theirs))
    print(f"| one row a request, {connections} at once | {rates} | {ratio:.2f} | {verdict} |")


def _load(server: Server, connections: int, seconds: int = 3) -> Load:
    lua = f"math.randomseed({next(_seeds)}) {_ROWS}"
    return post_json(f"{server.url}{MONITOR}/predictions", lua, connections, seconds)


def _n_stored(server: Server) -> int:
    return int(httpx.get(server.url + MONITOR).json()["n_predictions"])


def _weigh_log(server: Server, url: str) -> None:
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
            print(f"Log for one row of {route}: {(after - before) / N_WEIGHED:,.0f} bytes\n")


if __name__ == "__main__":
    main(sys.argv[1:])
