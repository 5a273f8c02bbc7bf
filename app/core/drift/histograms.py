"""A reference's rows and a window's, counted in the same bins."""

import math

import numpy as np

from app.core.arrays import Floats
from app.core.uncertainty import chi_square

_LEAST_SHARE = 1e-4  # stands in for an empty bin, where the stability index would be infinite
_RISK_OF_TREND = 0.8  # the share of the risk of a false alarm that the test for a shift takes


class Histograms:
    def __init__(self, reference: Floats, window: Floats, n_ordered: int = 0) -> None:
        """The first `n_ordered` bins are ranges of numbers, in order."""
        counts = np.array([reference, window], np.float64)
        self._ordered = counts[:, :n_ordered]
        self._counts = counts[:, counts.any(axis=0)]
        self._shares = self._counts / self._counts.sum(axis=1, keepdims=True)

    def stability_index(self) -> float:
        before, after = np.maximum(self._shares, _LEAST_SHARE)
        return float((after - before) @ np.log(after / before))

    def jensen_shannon_distance(self) -> float:
        divergence = _log_terms(self._shares, self._shares.mean(axis=0)).sum() / 2
        return math.sqrt(max(divergence, 0))

    def p_value(self) -> float:
        """The chance of so large a change, if both have the same source.

        A shift is the commonest change of numbers, so it has a keener test of its own, and the
        two tests share the risk.
        """
        any_change = _homogeneity(self._counts)
        can_shift = self._ordered.any(axis=1).all() and self._ordered.any(axis=0).sum() > 2
        if not can_shift:
            return any_change
        return min(_trend(self._ordered) / _RISK_OF_TREND, any_change / (1 - _RISK_OF_TREND), 1.0)


def _homogeneity(counts: Floats) -> float:
    """Pearson's statistic runs high when a bin is rare on one side, and G when both are small."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    pearson = ((counts - expected) ** 2 / expected).sum()
    g = 2 * _log_terms(counts, expected).sum()
    return chi_square.tail(float(min(pearson, g)), counts.shape[1] - 1)


def _trend(counts: Floats) -> float:
    """The rank-sum test, where the rows of a bin are tied."""
    n_reference, n_window = counts.sum(axis=1)
    pooled = counts.sum(axis=0)
    total = n_reference + n_window
    ranks = pooled.cumsum() - pooled / 2 - total / 2
    variance = pooled @ ranks**2 * n_reference * n_window / (total * (total - 1))
    return chi_square.tail(float((counts[1] @ ranks) ** 2 / variance), 1)


def _log_terms(observed: Floats, expected: Floats) -> Floats:
    terms: Floats = observed * np.log(np.where(observed > 0, observed / expected, 1))
    return terms
