"""Each target, with the figures that are out of its reach and those that miss it."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from benchmarks.coverage import exact, obstacles
from benchmarks.coverage.exact import LEAST_COVERAGE, MOST_COVERAGE, MOST_PASSES, Proportion
from benchmarks.coverage.scenarios import Kind
from benchmarks.coverage.trials import Result

MOST_ALARMS = 0.07


class Figure(NamedTuple):
    name: str
    share: float
    n_trials: float = math.inf  # for an exact one
    if_high: str | None = None  # why no method could have a lower one
    if_low: str | None = None

    def __str__(self) -> str:
        error = math.sqrt(self.share * (1 - self.share) / self.n_trials)
        return f"{self.name}: {self.share:.2%}" + (f" ± {error:.1%}" if error else "")


def print_targets(results: list[Result]) -> None:
    def coverage(*kinds: Kind) -> list[Figure]:
        chosen = [each for each in results if each.scenario.kind in kinds]
        return [figure for each in chosen for figure in _coverage(each)]

    both = (LEAST_COVERAGE, MOST_COVERAGE)
    passes = [figure for each in results for figure in _passes(each)]
    _print("Coverage is 92 to 98% at each switch, and with units", coverage("switch"), *both)
    _print("ROC AUC with 3 to 20 positives covers 93%", coverage("few positives"), 0.93, 1)
    _print("The MSE under t with 5 d.f. covers 89%", coverage("heavy tails"), 0.89, 1)
    _print("Equal models are called different at most 7%", map(_alarms, results), 0, MOST_ALARMS)
    _print("A model at a bound passes at most 4%", [*passes, *_exact_passes()], 0, MOST_PASSES)
    _print("Coverage is at least 92% elsewhere", coverage("other"), LEAST_COVERAGE, 1)
    _print("Coverage is at most 98% elsewhere", coverage("other"), 0, MOST_COVERAGE)


def _print(target: str, all_figures: Iterable[Figure], low: float, high: float) -> None:
    figures = list(all_figures)
    if not figures:
        return
    beyond = [(each, each.if_high) for each in figures if round(each.share, 9) > high]
    beyond += [(each, each.if_low) for each in figures if round(each.share, 9) < low]
    missed = [figure for figure, reason in beyond if not reason]
    verdict = "MISSED" if missed else "met, where it is in reach" if beyond else "met"
    shares = [each.share for each in figures]
    print(f"{target}: {verdict}.", end=" ")
    print(f"{len(figures) - len(beyond)} of {len(figures)} figures meet it,", end=" ")
    print(f"and all lie between {min(shares):.1%} and {max(shares):.1%}.")
    for figure, reason in beyond:
        print(f"  out of reach: {figure}, as {reason}" if reason else f"  missed: {figure}")


def _coverage(result: Result) -> Iterator[Figure]:
    for is_paired, outcome in ((False, result.single), (True, result.against_better)):
        figure = _figure(result, "difference" if is_paired else "value", outcome.covers)
        if outcome.covers > MOST_COVERAGE:
            yield figure._replace(if_high=obstacles.to_narrower_bounds(result, is_paired=is_paired))
        else:
            yield figure._replace(if_low=obstacles.to_safer_bounds(result))


def _passes(result: Result) -> Iterator[Figure]:
    """On either side, whichever way the metric is better."""
    for name, outcome in (("value", result.single), ("difference", result.against_better)):
        figure = _figure(result, name, max(outcome.too_high, outcome.too_low))
        yield figure._replace(if_high=obstacles.to_safer_bounds(result))


def _exact_passes() -> Iterator[Figure]:
    for n in exact.SIZES:
        yield Figure(f"a proportion of {n} trials", Proportion.of(n).most_passes)
        yield Figure(f"a difference in accuracy on {n} rows", exact.most_paired_passes(n))


def _alarms(result: Result) -> Figure:
    return _figure(result, "difference", 1 - result.against_equal.covers)


def _figure(result: Result, part: str, share: float) -> Figure:
    scenario = result.scenario
    name = f"{scenario.title}, {scenario.design.n_rows:,} rows, {result.metric}, {part}"
    return Figure(name, share, scenario.n_trials)
