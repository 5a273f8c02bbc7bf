"""The rising curve that best turns a score into the chance of a class."""

from dataclasses import dataclass

import numpy as np

from app.core.arrays import Floats, Ints
from app.core.summaries.thresholds import Thresholds


@dataclass(frozen=True)
class Isotonic:
    scores: Floats
    chances: Floats

    @classmethod
    def fit(cls, thresholds: Thresholds) -> "Isotonic":
        """From one group of rows."""
        score = thresholds.score[::-1]
        positive = thresholds.positive[::-1]
        weight = positive + thresholds.negative[::-1]
        runs = _falling_runs(positive, weight)
        starts = runs[_pools(np.add.reduceat(positive, runs), np.add.reduceat(weight, runs))]
        ends = np.append(starts[1:], len(score)) - 1
        chances = np.add.reduceat(positive, starts) / np.add.reduceat(weight, starts)
        return cls(np.column_stack([score[starts], score[ends]]).ravel(), chances.repeat(2))

    def __call__(self, scores: Floats) -> Floats:
        chances: Floats = np.interp(scores, self.scores, self.chances)
        return chances


def _falling_runs(positive: Floats, weight: Floats) -> Ints:
    """Most of the pooling, a whole array at a time, for as long as that pays."""
    starts: Ints = np.arange(len(weight))
    share_kept = 0.0
    while share_kept < 0.9:
        shares = np.add.reduceat(positive, starts) / np.add.reduceat(weight, starts)
        rises = np.append(True, shares[1:] > shares[:-1])
        starts = starts[rises]
        share_kept = rises.mean()
    return starts


def _pools(positives: Floats, weights: Floats) -> list[int]:
    """Pool adjacent violators: where each pool starts, once their shares of positives rise."""
    pools: list[tuple[int, float, float]] = []  # start, positive weight and all weight
    runs = zip(positives.tolist(), weights.tolist(), strict=True)
    for start, (positive, weight) in enumerate(runs):
        while pools and pools[-1][1] / pools[-1][2] >= positive / weight:
            start, more_positive, more_weight = pools.pop()
            positive += more_positive
            weight += more_weight
        pools.append((start, positive, weight))
    return [start for start, _, _ in pools]
