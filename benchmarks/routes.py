"""Every route beside the tuned wrapper, in every format and at every size."""

import argparse
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from statistics import geometric_mean
from typing import NamedTuple

import orjson

from benchmarks.bodies import FORMATS, Body, encode
from benchmarks.floors import NEAR, OUT_OF_REACH, Floor, floor_calls, formula_seconds
from benchmarks.peers.calls import rapidstats_has
from benchmarks.servers import Server, running
from benchmarks.timing import Call, check_agreement, milliseconds, print_table, race, ratio, verdict
from benchmarks.workloads import Columns, Workload, awkward_data, every_route

SIZES = (100, 10_000, 1_000_000)
_LARGE = 10_000
_SLOWEST_PEER = 0.75  # seconds: one that is this slow on JSON is not run on each table format
_PATIENCE = 0.06
_CLOSE = 1.3  # times its target, below which a case is timed again, for longer
_LONG_PATIENCE = 0.5
_ENGINES = {"scikit-learn": {}, "rapidstats": {"x-engine": "rapidstats"}}


@dataclass(frozen=True)
class Timing:
    title: str
    size: int
    form: str
    ours: float
    tuned: float
    target: float  # the least ratio that this case should have, or 0
    floor: Floor | None = None  # measured only where the case is close to its target

    @property
    def ratio(self) -> float:
        return self.tuned / self.ours

    @property
    def is_met(self) -> bool:
        return self.ratio >= self.target

    @property
    def verdict(self) -> str:
        if self.floor is None:
            return verdict(self.is_met)
        return self.floor.verdict(self.ours, aim=self.tuned / self.target)


def _target(work: Workload, columns: Columns, size: int, form: str) -> float:
    if size < _LARGE:
        return 1 if form == "JSON" and work.has_library_peer else 0
    if form != "JSON":
        return 1
    n_floats = sum(column.size for column in columns.values() if column.dtype.kind == "f")
    is_all_floats = n_floats >= 0.8 * sum(column.size for column in columns.values())
    return 1.5 if is_all_floats else 2


class Servers(NamedTuple):
    ours: Server
    tuned: Server
    floor: Server


class Contest:
    def __init__(self, servers: Servers) -> None:
        self._servers = servers
        self._engines: dict[tuple[str, int], list[str]] = {}  # those still worth running
        self._formulas: dict[tuple[str, int], float] = {}

    def time(self, work: Workload, columns: Columns, data: Body, size: int, form: str) -> Timing:
        body = data.with_options(work.options)
        target = _target(work, columns, size, form)
        seconds = self._race(work, body, size, {}, _PATIENCE)
        timing = Timing(work.title, size, form, seconds["ours"], seconds["tuned"], target)
        if timing.ratio >= _CLOSE * target:
            return timing
        if (work.title, size) not in self._formulas:
            self._formulas[work.title, size] = formula_seconds(work, columns)
        floors = floor_calls(self._servers.floor, body)
        seconds = self._race(work, body, size, floors, _LONG_PATIENCE)
        floor = Floor.of(seconds, self._formulas[work.title, size])
        return replace(timing, ours=seconds["ours"], tuned=seconds["tuned"], floor=floor)

    def _race(
        self, work: Workload, body: Body, size: int, others: dict[str, Call], patience: float
    ) -> dict[str, float]:
        has_both = rapidstats_has(work.name, work.shape, weighted=work.variant == "weights")
        engines = self._engines.get((work.title, size), list(_ENGINES)[: 1 + has_both])
        path = f"/v1/{work.route}{body.query}"
        calls = {"ours": partial(self._servers.ours.post, path, body.content, body.headers)}
        for engine in engines:
            headers = body.headers | _ENGINES[engine]
            calls[engine] = partial(self._servers.tuned.post, path, body.content, headers)
        seconds, answers = race(calls | others, patience)
        answer = orjson.loads(answers["ours"])
        for engine in engines:
            check_agreement(f"{work.title} ({engine})", answer, orjson.loads(answers[engine]))
        tuned = min(seconds[engine] for engine in engines)
        self._engines[work.title, size] = [each for each in engines if seconds[each] < 1.5 * tuned]
        return seconds | {"tuned": tuned}


def _warm_up(servers: Servers, n_rows: int) -> None:
    """No case should pay for a side's first imports, or for the first growth of its heap."""
    work = next(every_route())
    columns = work.columns(max(n_rows, _LARGE), seed=0)
    for form in FORMATS:
        Contest(servers).time(work, columns, encode(columns, form), n_rows, form)


def measure(workloads: list[Workload], arguments: argparse.Namespace) -> Iterator[Timing]:
    sharing_data = defaultdict(list)
    for size in arguments.sizes:
        for work in workloads:
            if n_rows := work.n_rows(size):
                sharing_data[size, n_rows, work.data_key].append(work)
    with running("scoreline") as ours, running("tuned") as tuned, running("floor") as floor:
        servers = Servers(ours, tuned, floor)
        _warm_up(servers, max(arguments.sizes))
        contest = Contest(servers)
        for (size, n_rows, _), works in sharing_data.items():
            columns = works[0].columns(n_rows, arguments.seed)
            for form in arguments.formats:
                data = encode(columns, form)
                found = [contest.time(work, columns, data, size, form) for work in works]
                print(*found, sep="\n", file=sys.stderr, flush=True)
                yield from found
                pairs = zip(works, found, strict=True)
                works = [work for work, timing in pairs if not _is_hopeless(timing)]
                if not works:
                    break


def _is_hopeless(timing: Timing) -> bool:
    return timing.form == "JSON" and timing.tuned > _SLOWEST_PEER and timing.ratio > 4


def _mean_ratio(timings: list[Timing]) -> float | None:
    return geometric_mean(each.ratio for each in timings) if timings else None


def print_means(timings: list[Timing], sizes: list[int], formats: list[str]) -> None:
    def line(form: str) -> list[object]:
        found = [each for each in timings if each.form == form]
        by_size = ([each for each in found if each.size == size] for size in sizes)
        large = _mean_ratio([each for each in found if each.size >= _LARGE])
        target = 4 if form == "JSON" else 2
        counts = Counter(each.verdict for each in found if each.target)
        return [
            form,
            *(ratio(_mean_ratio(each)) for each in by_size),
            f"{ratio(large)} of {target}: {verdict(large >= target)}" if large else "",
            *(counts[each] for each in verdicts),
        ]

    verdicts = [verdict(True), NEAR, OUT_OF_REACH, verdict(False)]
    header = ["format", *(f"{size:,} rows" for size in sizes), f"from {_LARGE:,} rows", *verdicts]
    print_table(header, map(line, formats))


def print_misses(timings: list[Timing]) -> None:
    def line(each: Timing) -> list[object]:
        assert each.floor
        times = map(milliseconds, (each.ours, each.tuned, *each.floor))
        ratios = f"{each.ratio:.2f} of {each.target}", f"{each.ours / each.floor.bare:.2f}"
        return [each.title, f"{each.size:,}", each.form, *times, *ratios, each.verdict]

    missed = sorted((each for each in timings if not each.is_met), key=lambda each: each.ratio)
    times = ["ms", "tuned", "floor", "with checks"]
    header = ["case", "rows", "format", *times, "ratio", "over the floor", ""]
    print_table(header, map(line, missed))


def print_cases(timings: list[Timing], size: int, formats: list[str]) -> None:
    """Our milliseconds, and the ratio in brackets."""
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    for each in timings:
        if each.size == size:
            cells[each.title][each.form] = f"{milliseconds(each.ours)} ({ratio(each.ratio)})"
    lines = ([title, *(row.get(form, "") for form in formats)] for title, row in cells.items())
    print_table([f"{size:,} rows", *formats], lines)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="words in a case's title")
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args(argv)
    everything = [*every_route(), *awkward_data()]
    workloads = [work for work in everything if any(w in work.title for w in arguments.only)]
    timings = list(measure(workloads, arguments))
    for size in arguments.sizes:
        print_cases(timings, size, arguments.formats)
    print_misses(timings)
    print_means(timings, arguments.sizes, arguments.formats)


if __name__ == "__main__":
    main()
