"""Weak segments: proposed on some of the rows, and confirmed on the others.

The test never sees the rows that were searched, so it need only allow for the few proposals.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from app.core.arrays import Bools, Floats, unit_scale
from app.core.budget import Budget
from app.core.caching import cached
from app.core.columns import FeatureColumns
from app.core.resources import TESTED_ROWS
from app.core.rows import Rows
from app.core.search.conditions import Condition, rows_meeting
from app.core.search.proposals import propose
from app.core.search.split import Part, split_rows, to_search, winsorized
from app.core.uncertainty.bounds import Confidence
from app.core.uncertainty.draws import Draws
from app.core.uncertainty.excess import ExcessTest

_WORSE_WITHIN = 2  # within a weak segment, another needs this many times its excess loss
_WINSORIZED_SHARE = 0.001  # so that a stray row elsewhere does not drown a segment
_LEAST_P_VALUE = 1e-300


class Finding(NamedTuple):
    conditions: list[Condition]
    inside: Bools
    p_value: float  # adjusted for the proposals


@dataclass(frozen=True)
class Losses:
    """Each row's loss. Against a baseline, that is how much worse the model is on it."""

    rows: Rows
    values: Floats
    are_paired: bool

    def scaled(self) -> "Losses":
        """By a power of two, so that no square overflows or vanishes."""
        return replace(self, values=np.ldexp(self.values, unit_scale(self.values)))

    def excess(self, inside: Bools) -> float:
        """How much worse a segment is than the other rows, or than the baseline is on it."""
        return self._mean(inside) - (0 if self.are_paired else self._mean(~inside))

    def harm(self, inside: Bools) -> float:
        """The loss that would go with that excess."""
        return self.excess(inside) * float(self.weight @ inside)

    @cached
    def weight(self) -> Floats:
        """As a share of the largest, so that sums of it do not overflow."""
        weight = self.rows.weight
        return np.ones(len(self.rows)) if weight is None else weight / weight.max()

    def _mean(self, chosen: Bools) -> float:
        weight = self.weight * chosen
        return float(weight @ self.values / weight.sum())


def find_weak(
    losses: Losses,
    features: FeatureColumns,
    least_size: int,
    confidence: Confidence,
    budget: Budget,
) -> list[Finding]:
    """The most harmful first. Noise gives one no more often than `confidence.tail`."""
    are_equal = losses.rows.weight is None and losses.rows.unit is None
    budget.spend(TESTED_ROWS, len(losses.rows) * (1 if are_equal else 1.4))
    losses = losses.scaled()
    searched, held_out = split_rows(losses.rows, confidence.random_state)
    if not (len(searched.index) and len(held_out.index)):
        return []
    floor = 0 if losses.are_paired else -math.inf
    least_share = least_size / losses.rows.counts[0]
    excesses = to_search(searched, losses.values, floor, least_share)
    proposals = list(propose(features, excesses, budget))
    confirmation = _Confirmation(losses, held_out, confidence.tail)
    unweighted = Draws(losses.rows).unweighted
    for conditions, factor in zip(proposals, _adjustments(len(proposals)), strict=True):
        budget.checkpoint()
        inside = rows_meeting(conditions, features)
        if unweighted.sum(inside)[0] >= least_size:
            confirmation.consider(conditions, inside, factor)
    return sorted(confirmation.findings, key=lambda finding: -losses.harm(finding.inside))


def _adjustments(n_proposals: int) -> Iterator[float]:
    """Bonferroni's factors, with more of the risk spent on the earlier proposals."""
    ranks = range(1, n_proposals + 1)
    total = sum(1 / rank for rank in ranks)
    return (rank * total for rank in ranks)


class _Confirmation:
    """Keeps the proposals that are weak in the held-out rows, and add to those kept before."""

    def __init__(self, losses: Losses, held_out: Part, risk: float) -> None:
        self.losses = losses
        self.held_out = held_out
        self.risk = risk
        self.raw_test = ExcessTest(held_out.rows, losses.values[held_out.index])
        self.test = ExcessTest(held_out.rows, winsorized(self.raw_test.losses, _WINSORIZED_SHARE))
        self.unexplained = self.test.losses.copy()
        self.findings: list[Finding] = []

    def consider(self, conditions: list[Condition], inside: Bools, factor: float) -> None:
        tested = inside[self.held_out.index]
        p_value = self.test.above_the_rest(tested)
        if self.losses.are_paired:
            p_value = max(p_value, self.raw_test.above_zero(tested))
        is_weak = p_value * factor < self.risk and self.losses.excess(inside) > 0
        if is_weak and self._is_new(inside, tested):
            self.findings.append(Finding(conditions, inside, max(p_value * factor, _LEAST_P_VALUE)))
            self._explain(tested)

    def _is_new(self, inside: Bools, tested: Bools) -> bool:
        earlier = [each.inside for each in self.findings if (each.inside & inside).any()]
        if not earlier:
            return True
        if any(self._is_near_copy(inside, other) for other in earlier):
            return False
        return ExcessTest(self.held_out.rows, self.unexplained).above_the_rest(tested) < self.risk

    def _is_near_copy(self, inside: Bools, other: Bools) -> bool:
        shared = np.count_nonzero(inside & other)
        if 2 * shared > np.count_nonzero(inside | other):
            return True
        is_mostly_within = bool(2 * shared > np.count_nonzero(inside))
        return is_mostly_within and self.losses.excess(inside) < _WORSE_WITHIN * self.losses.excess(
            other
        )

    def _explain(self, tested: Bools) -> None:
        def mean(chosen: Bools) -> float:
            return float(np.average(self.unexplained[chosen], weights=self.test.weight[chosen]))

        self.unexplained[tested] -= mean(tested) - mean(~tested)
