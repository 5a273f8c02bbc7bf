"""How often 95% intervals hold the truth, and how often a verdict or a rule errs.

A rule whose bound is the true value passes when the interval is "too high", or for a loss "too
low". The paired columns are those of the difference from a somewhat better model.
"""

import argparse
from collections.abc import Iterator

from benchmarks.coverage import exact
from benchmarks.coverage.scenarios import SUITES
from benchmarks.coverage.targets import print_targets
from benchmarks.coverage.trials import Result, simulate
from benchmarks.timing import print_table

HEADER = [
    *("population", "rows", "metric", "has bounds"),
    *("method", "covers", "too high", "too low"),
    *("paired method", "covers", "too high", "too low"),
    "equal called different",
]


def line(result: Result) -> Iterator[str]:
    yield from (result.scenario.title, f"{result.scenario.design.n_rows:,}", result.metric)
    yield f"{result.single.has_bounds:.0%}"
    for each in (result.single, result.against_better):
        yield each.method
        yield from (f"{share:.1%}" for share in (each.covers, each.too_high, each.too_low))
    yield f"{1 - result.against_equal.covers:.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"by default, all of {', '.join(SUITES)}")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    results = []
    for suite in arguments.suites or SUITES:
        found = [each for scenario in SUITES[suite] for each in simulate(scenario, arguments.seed)]
        print_table(HEADER, [list(line(each)) for each in found])
        results += found
    exact.print_counts()
    print_targets(results)


if __name__ == "__main__":
    main()
