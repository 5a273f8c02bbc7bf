"""Contenders timed in turns, so that a slow spell of the machine hits them all."""

import random
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from tests.metrics.agreement import mismatch

Call = Callable[[], tuple[float, Any]]

_SHORTEST_TURN = 0.01  # seconds
_FAR_BEHIND = 5  # times the quickest


def race(
    calls: Mapping[str, Call], patience: float = 0.5
) -> tuple[dict[str, float], dict[str, Any]]:
    """Each contender's median seconds, and its answer.

    After a call to warm up, each has 3 to 40 turns, as `patience` seconds allow. One that takes
    longer than that, and is too far behind for noise to matter, has only one.
    """
    first = {name: call() for name, call in calls.items()}
    times: dict[str, list[float]] = {name: [] for name in calls}
    running = list(calls)
    shuffler = random.Random(0)
    for turn in range(40):
        if turn >= 3 and sum(sum(times[name]) for name in running) > patience:
            break
        shuffler.shuffle(running)
        for name in running:
            times[name] += _turn(calls[name])
        hopeless = max(patience, _FAR_BEHIND * min(min(each) for each in times.values()))
        running = [name for name in running if min(times[name]) <= hopeless]
    seconds = {name: statistics.median(each) for name, each in times.items()}
    return seconds, {name: answer for name, (_, answer) in first.items()}


def _turn(call: Call) -> list[float]:
    """Quick calls come several in a row: the first meets the last contender's spinning threads."""
    times = [call()[0]]
    while sum(times) < _SHORTEST_TURN:
        times.append(call()[0])
    return times


def in_process(function: Callable[[], Any]) -> Call:
    def call() -> tuple[float, Any]:
        start = time.perf_counter()
        answer = function()
        return time.perf_counter() - start, answer

    return call


def verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def check_agreement(
    title: str, ours: dict[str, Any], theirs: dict[str, Any], tolerance: float = 1e-9
) -> None:
    if len(theirs.get("points", ())) > 400:  # each side keeps other points of a long curve
        axes = [axis for axis in theirs["points"][0] if axis != "threshold"]
        fault = mismatch(_outline(ours, axes), _outline(theirs, axes), tolerance=0.02)
    else:
        fault = mismatch(ours, theirs, tolerance)
    if fault:
        raise AssertionError(f"{title}: the answers differ at {fault}")


def _outline(answer: dict[str, Any], axes: list[str]) -> list[float]:
    """A curve's area, or a sample's worst errors."""
    columns = {axis: [point[axis] for point in answer["points"]] for axis in axes}
    if "error" in columns:
        return [min(columns["error"]), max(columns["error"])]
    return [abs(float(np.trapezoid(*columns.values())))]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print(flush=True)


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.0f}" if seconds >= 0.1 else f"{seconds * 1000:.3g}"


def ratio(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 20 else f"{value:.1f}"
