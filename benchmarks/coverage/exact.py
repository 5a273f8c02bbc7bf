"""Exact chances for counts, and how far any method could bring their coverage down.

"Any method" is one whose bounds rise with the count, and that passes a model at a rule's bound at
most 4% of the time. It can leave out only a tail of the counts that is no likelier than that.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import stats

from app.core.arrays import Floats
from app.core.uncertainty.bounds import Confidence
from app.core.uncertainty.proportions import mcnemar, wilson
from benchmarks.timing import print_table

MOST_PASSES = 0.04
LEAST_COVERAGE = 0.92
MOST_COVERAGE = 0.98
SIZES = (5, 10, 20, 30, 50, 100, 300)
PROPORTIONS = np.arange(5, 96) / 100
RATES = np.append([0, 0.002, 0.005, 0.01, 0.02, 0.03], np.arange(1, 20) / 20)  # of wins or losses
Z = Confidence(0.95).z


class Proportion(NamedTuple):
    most_passes: float  # at any proportion
    covers: Floats  # each of PROPORTIONS
    any_method_covers: Floats  # at least

    @classmethod
    def of(cls, n: int) -> "Proportion":
        hits = np.arange(n + 1)
        with np.errstate(all="ignore"):
            lower, upper, _ = wilson(hits / n, np.full(n + 1, n), Z)
        truth = PROPORTIONS[:, None]
        covers = (stats.binom.pmf(hits, n, truth) * ((lower <= truth) & (truth <= upper))).sum(1)
        # The worst proportion lies just below a lower bound. Upper bounds mirror those.
        most_passes = stats.binom.sf(hits - 1, n, lower)[1:].max()
        return cls(most_passes, covers, least_coverage(n, PROPORTIONS))


def least_coverage(n: Floats | int, truth: Floats | float) -> Floats:
    """Of a proportion of n trials, by any method."""
    covers: Floats = 1 - most_misses(n, truth, truth) - most_misses(n, 1 - truth, 1 - truth)
    return covers


def most_misses(n: Floats | int, truth: Floats | float, bound: Floats | float) -> Floats:
    """How often any method can show a proportion to be above a bound."""
    chance: Floats = stats.binom.sf(stats.binom.isf(MOST_PASSES, n, bound), n, truth)
    return chance


@cache
def most_paired_passes(n: int) -> float:
    """Of a difference in accuracy, over the chances that a row favours each model."""
    wins, losses = np.array([(i, j) for i in range(n + 1) for j in range(n + 1 - i)]).T
    with np.errstate(all="ignore"):
        lower = mcnemar(wins, losses, np.full(len(wins), n), Z).lower

    def passes(win: float, loss: float) -> float:
        shown = lower > win - loss
        of_losses = stats.binom.pmf(losses[shown], n - wins[shown], min(loss / (1 - win), 1))
        return float(stats.binom.pmf(wins[shown], n, win) @ of_losses)

    return max(passes(win, loss) for win in RATES for loss in RATES if win + loss <= 1 + 1e-9)


def print_counts() -> None:
    header = ["trials", "passes, at most", "difference passes, at most", "covers, at least"]
    header += [f"of {len(PROPORTIONS)} proportions, covers over 98%", "any method does"]
    print_table(header, map(_line, SIZES))


def _line(n: int) -> list[object]:
    found = Proportion.of(n)
    shares = (found.most_passes, most_paired_passes(n), found.covers.min())
    counts = [(each > MOST_COVERAGE).sum() for each in (found.covers, found.any_method_covers)]
    return [n, *(f"{share:.2%}" for share in shares), *counts]
