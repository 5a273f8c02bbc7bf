"""Weak segments: proposed on some of the rows, and confirmed on the others.

The test never sees the rows that were searched, so it need only allow for the few proposals.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.core.arrays import Bools, Floats, unit_scale
from app.core.budget import Budget
from app.core.columns import Columns
from app.core.resources import TESTED_ROWS
from app.core.rows import Rows
from app.core.search.conditions import Condition, rows_meeting
from app.core.search.halves import Half, deal, to_search
from app.core.search.proposals import propose
from app.core.uncertainty.bounds import Confidence
from app.core.uncertainty.draws import Draws
from app.core.uncertainty.excess import ExcessTest

_NEAR_COPY = 0.5  # the rows that two segments share, over those in either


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

    def harm(self, inside: Bools) -> float:
        """The loss that would go, were a segment as good as the rest or as the baseline."""
        weight = np.ones(len(inside)) if self.rows.weight is None else self.rows.weight
        weight = weight / weight.max()
        bar = 0 if self.are_paired else np.average(self.values[~inside], weights=weight[~inside])
        return float(weight[inside] @ (self.values[inside] - bar))


def find_weak(
    losses: Losses, features: Columns, least_size: int, confidence: Confidence, budget: Budget
) -> list[Finding]:
    """The most harmful first. On noise, there is one in at most 1 - confidence of all samples."""
    budget.spend(TESTED_ROWS, len(losses.rows))
    values = np.ldexp(losses.values, unit_scale(losses.values))  # so that no square overflows
    losses = Losses(losses.rows, values, losses.are_paired)
    searched, held_out = deal(losses.rows, confidence.random_state)
    if not (len(searched.index) and len(held_out.index)):
        return []
    floor = 0 if losses.are_paired else -math.inf
    least_share = least_size / losses.rows.counts[0]
    proposals = list(propose(features, to_search(searched, values, floor, least_share), budget))
    jury = _Jury(losses, held_out, 1 - confidence.level)
    for conditions, factor in zip(proposals, _adjustments(len(proposals)), strict=True):
        budget.checkpoint()
        inside = rows_meeting(conditions, features)
        if Draws(losses.rows).unweighted.sum(inside)[0] >= least_size:
            jury.hear(conditions, inside, factor)
    return sorted(jury.findings, key=lambda finding: -losses.harm(finding.inside))


def _adjustments(n_proposals: int) -> Iterator[float]:
    """Bonferroni's factors, with more of the risk spent on the earlier proposals."""
    ranks = range(1, n_proposals + 1)
    total = sum(1 / rank for rank in ranks)
    return (rank * total for rank in ranks)


class _Jury:
    """Keeps the proposals that are weak in the held-out rows, and add to those kept before."""

    def __init__(self, losses: Losses, held_out: Half, risk: float) -> None:
        self.losses = losses
        self.held_out = held_out
        self.risk = risk
        self.test = ExcessTest(held_out.rows, losses.values[held_out.index])
        self.unexplained = self.test.losses.copy()
        self.findings: list[Finding] = []

    def hear(self, conditions: list[Condition], inside: Bools, factor: float) -> None:
        tested = inside[self.held_out.index]
        p_value = self.test.above_the_rest(tested)
        if self.losses.are_paired:
            p_value = max(p_value, self.test.above_zero(tested))
        is_weak = p_value * factor < self.risk and self.losses.harm(inside) > 0
        if is_weak and self._is_new(inside, tested):
            self.findings.append(Finding(conditions, inside, p_value * factor))
            self._explain(tested)

    def _is_new(self, inside: Bools, tested: Bools) -> bool:
        overlap = max((_overlap(inside, each.inside) for each in self.findings), default=0)
        if overlap == 0 or overlap > _NEAR_COPY:
            return overlap == 0
        return ExcessTest(self.held_out.rows, self.unexplained).above_the_rest(tested) < self.risk

    def _explain(self, tested: Bools) -> None:
        def mean(chosen: Bools) -> float:
            return float(np.average(self.unexplained[chosen], weights=self.test.weight[chosen]))

        self.unexplained[tested] -= mean(tested) - mean(~tested)


def _overlap(one: Bools, other: Bools) -> float:
    return float(np.count_nonzero(one & other) / np.count_nonzero(one | other))
