"""Mixed traffic, good and bad, from clients of whom some leave, on a server with little memory.

It fails on a 500, a wrong answer, a peak over the memory, memory that grows from round to round,
or a health check or a tiny request that takes half a second.
"""

import argparse
import random
import re
import socket
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import httpx
import numpy as np
import psutil

from benchmarks import soak_cases
from benchmarks.servers import Server, running
from benchmarks.soak_cases import MONITOR, Case

_CLIENTS = 6
_ROUND_SECONDS = 15
_MOST_GROWTH_MIB = 30
_MOST_SECONDS_FOR_TINY = 0.5
_FAULTLESS = {"right", "refused", "busy", "abandoned"}
_MIB = 1 << 20

_ROWS = {"y_true": [1, 2, 3, 4], "y_pred": [1, 2, 3, 6]}
_TINY = {
    "health": ("GET", "/health/live", None),
    "four rows": ("POST", "/v1/regression/evaluate", _ROWS),
    "four rows in groups": (
        "POST",
        "/v1/regression/evaluate",
        _ROWS | {"group_by": {"a": [*"xxyy"]}},
    ),
    "a monitor's page": ("GET", f"/v1/{MONITOR}", None),
}


@dataclass
class Findings:
    outcomes: Counter[str] = field(default_factory=Counter)
    seconds: dict[str, list[float]] = field(default_factory=lambda: {name: [] for name in _TINY})
    peak: float = 0  # MiB
    rests: list[float] = field(default_factory=list)  # MiB after each round

    @property
    def growth(self) -> float:
        settled = self.rests[1:]  # the first round loads libraries and builds schemas
        third = max(len(settled) // 3, 1)
        return median(settled[-third:]) - median(settled[:third])

    def show(self) -> None:
        print(
            f"{self.outcomes.total():,} requests in {len(self.rests)} rounds of {_ROUND_SECONDS} s"
        )
        for outcome, count in (+self.outcomes).most_common():
            print(f"{count:>9,} {outcome}")
        for name, each in self.seconds.items():
            print(f"{name}: {len(each):,}, median {median(each):.3f} s, slowest {max(each):.3f} s")
        print(
            f"Memory, MiB: peak {self.peak:.0f}; growth {self.growth:+.0f}; after each round",
            end=" ",
        )
        print(*map(round, self.rests))

    def has_fault(self, memory: int) -> bool:
        return (
            bool((+self.outcomes).keys() - _FAULTLESS)
            or max(map(max, self.seconds.values())) > _MOST_SECONDS_FOR_TINY
            or self.peak > memory
            or self.growth > _MOST_GROWTH_MIB
        )


class Traffic:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._usual = soak_cases.usual()
        self._heavy = list(soak_cases.heavy())
        self._endless = list(soak_cases.endless())

    def client(self, seed: int) -> Counter[str]:
        choices = random.Random(seed)
        end = time.monotonic() + _ROUND_SECONDS
        outcomes: Counter[str] = Counter()
        with httpx.Client(base_url=self._server.url, timeout=60) as http:
            while time.monotonic() < end:
                try:
                    outcomes[self._request(http, choices)] += 1
                except (httpx.TransportError, OSError) as error:
                    outcomes[type(error).__name__] += 1
        return outcomes

    def _request(self, http: httpx.Client, choices: random.Random) -> str:
        if choices.random() < 0.04:
            return self._abandon(choices.choice(self._endless), 1, after=choices.uniform(0.2, 2))
        case = choices.choice(self._heavy if choices.random() < 0.04 else self._usual)
        if choices.random() < 0.05:
            return self._abandon(case, choices.choice([0.5, 1]), after=choices.choice([0, 0, 1]))
        return case.outcome(http)

    def _abandon(self, case: Case, share: float, after: float) -> str:
        """Send a share of the body, and hang up some seconds later."""
        request_line = f"{'POST' if case.body else 'GET'} /v1/{case.route} HTTP/1.1"
        head = f"{request_line}\r\nHost: localhost\r\nContent-Length: {len(case.body)}\r\n\r\n"
        with socket.create_connection(("127.0.0.1", self._server.port), timeout=60) as line:
            line.sendall(head.encode())
            line.sendall(memoryview(case.body)[: int(len(case.body) * share)])
            time.sleep(after)
        return "abandoned"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="of traffic (default 600)")
    parser.add_argument("--memory", type=int, default=512, help="in MiB (default 512)")
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    n_rounds = max(round(arguments.seconds / _ROUND_SECONDS), 2)
    settings = {"memory_bytes": arguments.memory * _MIB, "release_interval": 1}
    with running("scoreline", arguments.workers, **settings) as server:
        _fill_monitor(server)
        findings = _soak(server, n_rounds)
    findings.show()
    sys.exit(findings.has_fault(arguments.memory))


def _soak(server: Server, n_rounds: int) -> Findings:
    traffic = Traffic(server)
    findings = Findings()
    processes = _processes(server)
    with (
        ThreadPoolExecutor(_CLIENTS) as threads,
        # In this process, a probe would also wait for the clients' threads.
        ProcessPoolExecutor(1, get_context("spawn")) as prober,
    ):
        prober.submit(_probe, server.url, 0).result()
        for number in range(n_rounds):
            probes = prober.submit(_probe, server.url, _ROUND_SECONDS)
            seeds = range(number * _CLIENTS, (number + 1) * _CLIENTS)
            clients = [threads.submit(traffic.client, seed) for seed in seeds]
            while not all(each.done() for each in clients):
                findings.peak = max(findings.peak, _in_use(server))
                time.sleep(0.25)
            findings.outcomes = sum((each.result() for each in clients), findings.outcomes)
            for name, status, seconds in probes.result():
                findings.seconds[name].append(seconds)
                findings.outcomes[f"status {status} for {name}"] += status != 200
            time.sleep(2)  # for the server to give its freed memory back
            findings.rests.append(_in_use(server))
    findings.outcomes["worker died"] = sum(not each.is_running() for each in processes)
    findings.outcomes["status 500"] = _n_failures(server)
    findings.peak = max(findings.peak, *map(_peak, _processes(server)))
    return findings


def _probe(url: str, seconds: float) -> list[tuple[str, int, float]]:
    """Each tiny request's name, status and seconds."""
    end = time.monotonic() + seconds
    found = []
    with httpx.Client(base_url=url, timeout=60) as http:
        while time.monotonic() < end:
            for name, (method, path, fields) in _TINY.items():
                began = time.perf_counter()
                status = http.request(method, path, json=fields).status_code
                found.append((name, status, time.perf_counter() - began))
            time.sleep(0.05)
    return found


def _fill_monitor(server: Server) -> None:
    n = 50_000
    truth, prediction = np.random.default_rng(0).random((2, n)).tolist()
    times = (int(time.time() * 1000) - 3000 * np.arange(n)).tolist()
    rows = {"y_true": truth, "y_pred": prediction, "timestamp": times}
    with httpx.Client(base_url=server.url, timeout=60) as http:
        http.put(f"/v1/{MONITOR}", json={"task": "regression"}).raise_for_status()
        http.post(f"/v1/{MONITOR}/predictions", json=rows).raise_for_status()


def _n_failures(server: Server) -> int:
    """By the server's count, which includes the requests whose clients had left."""
    counts = httpx.get(f"{server.url}/metrics", timeout=60).text
    return round(sum(map(float, re.findall(r'requests_total\{.*status="500".*\} (.+)', counts))))


def _processes(server: Server) -> list[psutil.Process]:
    first = psutil.Process(server.pid)
    return [first, *first.children()]


def _in_use(server: Server) -> float:
    """Pages that the workers share count once."""
    return sum(each.memory_full_info().pss for each in _processes(server)) / _MIB


def _peak(process: psutil.Process) -> float:
    """The kernel's own record, which misses no peak between two looks."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


if __name__ == "__main__":
    main()
