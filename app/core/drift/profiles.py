"""A reference column in at most 10,000 entries, which any number of windows are held against."""

import math
from dataclasses import dataclass, replace

import numpy as np

from app.core.arrays import Floats
from app.core.columns import Coded, Column, Numeric
from app.core.cuts import even_shares
from app.core.drift.distribution import Distribution, ks_statistic, wasserstein_distance
from app.core.drift.histograms import Histograms

_FREQUENT = 0.05  # a number that has this share of the rows gets a bin to itself
_LEAST_REPEATS = 10  # and this many rows, since among a few any number has that share
_MOST_CATEGORIES = 10_000
_LEAST_EXPECTED = 5  # rows of a category on the smaller side, for a bin of its own
_PLAINLY_COMMON = 15  # rows there that give it a bin, whatever was expected
_FEW_UNIQUE = 0.01  # of the reference's rows


@dataclass(frozen=True)
class Change:
    """How a window's column differs from the reference's. NaN for what needs numbers."""

    histograms: Histograms
    n_rows: int
    n_missing: int
    mean: float = math.nan
    reference_mean: float = math.nan
    ks_statistic: float = math.nan
    wasserstein_distance: float = math.nan


class NumberProfile:
    def __init__(self, reference: Numeric) -> None:
        ordered = _ordered(reference.array)
        self._distribution = None
        self._edges = np.empty(0)
        if len(ordered):
            self._distribution = Distribution.of(ordered).summary()
            self._edges = _edges(self._distribution, len(ordered))
        self._counts = self._count(ordered, len(reference))
        self.n_rows = len(reference)
        self.has_values = len(ordered) > 0

    def change(self, window: Column) -> Change:
        assert isinstance(window, Numeric)
        ordered = _ordered(window.array)
        counts = self._count(ordered, len(window))
        before = self._distribution
        after = Distribution.of(ordered) if len(ordered) else None
        change = Change(
            Histograms(self._counts, counts, n_ordered=len(self._edges) + 1),
            n_rows=len(window),
            n_missing=len(window) - len(ordered),
            mean=after.mean if after else math.nan,
            reference_mean=before.mean if before else math.nan,
        )
        if before is None or after is None:
            return change
        return replace(
            change,
            ks_statistic=ks_statistic(before, after),
            wasserstein_distance=wasserstein_distance(before, after),
        )

    def _count(self, ordered: Floats, n_rows: int) -> Floats:
        """The last bin is for the gaps."""
        return np.diff([0, *ordered.searchsorted(self._edges).tolist(), len(ordered), n_rows])


class TextProfile:
    def __init__(self, reference: Coded) -> None:
        counts = np.bincount(reference.codes)
        listed = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
        self._places = {reference.values[code]: at for at, code in enumerate(listed.tolist())}
        self._counts = counts[listed]
        self.n_rows = len(reference)
        self.has_values = reference.values != [None]
        self.seldom_repeats = int((counts == 1).sum()) > len(reference) / 2

    def change(self, window: Column) -> Change:
        assert isinstance(window, Coded)
        counts = np.bincount(window.codes, minlength=len(window.values))
        n_missing = sum(int(counts[at]) for at, each in enumerate(window.values) if each is None)
        return Change(self._histograms(*self._aligned(window, counts)), len(window), n_missing)

    def _aligned(self, window: Coded, counts: Floats) -> tuple[Floats, Floats]:
        """The reference's counts and the window's, for each category of either."""
        places = np.array([self._places.get(value, -1) for value in window.values])
        is_known = places >= 0
        known = np.bincount(places[is_known], counts[is_known], len(self._counts))
        unseen = counts[~is_known]
        return np.append(self._counts, np.zeros(len(unseen))), np.append(known, unseen)

    def _histograms(self, reference: Floats, window: Floats) -> Histograms:
        """A bin for each common category, one for those never seen before, and one for the rest."""
        n_window = window.sum()
        smaller = window if n_window <= self.n_rows else reference
        expected = (reference + window) * smaller.sum() / (self.n_rows + n_window)
        is_common = (expected >= _LEAST_EXPECTED) | (smaller >= _PLAINLY_COMMON)

        # The rows that were unique in the reference tell how many unseen ones are usual.
        n_unique = self.n_rows - reference[is_common | (reference > 1)].sum()
        n_unseen = window[~is_common & (reference == 0)].sum()
        if n_unique > _FEW_UNIQUE * self.n_rows:  # as among ids, where unseen values are no change
            n_unique = n_unseen = 0
        before = np.append(reference[is_common], n_unique)
        after = np.append(window[is_common], n_unseen)
        return Histograms(
            np.append(before, self.n_rows - before.sum()), np.append(after, n_window - after.sum())
        )


Profile = NumberProfile | TextProfile


def profile(reference: Column) -> Profile:
    return TextProfile(reference) if isinstance(reference, Coded) else NumberProfile(reference)


def _ordered(numbers: Floats) -> Floats:
    """Without the gaps, which sort last."""
    ordered = np.sort(numbers)
    return ordered[: ordered.searchsorted(np.nan)]


def _edges(distribution: Distribution, n_values: int) -> Floats:
    repeats = np.rint(distribution.heights * n_values)
    is_constant = len(distribution.values) == 1 and n_values > 2
    is_frequent = repeats >= max(_FREQUENT * n_values, _LEAST_REPEATS)
    frequent = distribution.values[is_frequent | is_constant]
    deciles = distribution.cuts(even_shares(10))
    return np.unique(np.concatenate([deciles, frequent, np.nextafter(frequent, np.inf)]))
