"""What a labelled reference says of a model's scores, in a summary that any window can use."""

import numpy as np

from app.core.arrays import Bools, Floats, Ints, row_sums
from app.core.drift.distribution import Distribution
from app.core.estimates.isotonic import Isotonic
from app.core.rows import Rows
from app.core.summaries.scored import Scored

LEAST_ROWS = 100
LEAST_OF_A_CLASS = 10

# Bands narrow towards the ends, where a changed population gathers and errors cost the most.
_BAND_LEVELS = np.array([0.5, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 98, 99.5]) / 100
_LEAST_JUDGED = 5  # rows in a window, for its scores to be called unfamiliar
_STRETCH_SHARE = 0.1  # of a window's rows
_STRETCH_ROWS = 20
_MOST_CROWDING = 40  # times the share that a stretch has in the reference
_MOST_STICKING = 4  # likewise for one score that half of a window has


def top_score(y_score: Floats) -> Floats:
    """One number for each row: its only score, or its highest."""
    return y_score if y_score.ndim == 1 else y_score.max(axis=1)


def can_calibrate(reference: Scored) -> bool:
    sizes = np.bincount(_outcomes(reference))
    return len(reference.rows) >= LEAST_ROWS and int((sizes >= LEAST_OF_A_CLASS).sum()) >= 2


class Calibrator:
    """An outcome is a class; for one column of scores, it is the rest or the positive class."""

    def __init__(self, reference: Scored) -> None:
        codes = list(range(reference.width))
        if reference.is_column:
            codes = [reference.classes.require_positive("One column of scores")]
        self._curves = [Isotonic.fit(reference.thresholds(code)) for code in codes]
        self._scores = Distribution.of(np.sort(top_score(reference.y_score))).summary()
        self._edges = self._scores.cuts(_BAND_LEVELS)
        self.base_rates = reference.class_weights[0] / reference.rows.total[0]
        self.n_bands = (len(self._edges) + 1) * reference.width
        self.band_sizes = effective_sizes(reference.rows, self.bands(reference), self.n_bands)[0]

    def chances(self, data: Scored) -> Floats:
        """Rows by outcomes."""
        if data.is_column:
            positive = self._curves[0](data.y_score)
            return np.column_stack([1 - positive, positive])
        pairs = zip(self._curves, data.y_score.T, strict=True)
        chances = np.column_stack([curve(scores) for curve, scores in pairs])
        chances[row_sums(chances) == 0] = self.base_rates
        chances /= row_sums(chances)[:, None]
        return chances

    def bands(self, data: Scored) -> Ints:
        """Rows of one band have like scores, and the same class in the lead."""
        bands = self._edges.searchsorted(top_score(data.y_score), "right")
        return bands if data.is_column else bands * data.width + data.y_score.argmax(axis=1)

    def are_unfamiliar(self, data: Scored) -> Bools:
        """The groups whose scores crowd where the reference has next to none.

        That holds for scores beyond its range, and for scores that are stuck within it.
        """
        scores = top_score(data.y_score)
        return np.array([self._is_unfamiliar(np.sort(scores[each])) for each in data.rows.slices])

    def _is_unfamiliar(self, ordered: Floats) -> bool:
        if len(ordered) < _LEAST_JUDGED:
            return False
        return self._is_stuck(ordered) or self._is_crowded(ordered)

    def _is_stuck(self, ordered: Floats) -> bool:
        """Rounded scores repeat in the reference too, so this asks for less than crowding does."""
        middle = ordered[[len(ordered) // 2]]
        n_equal = np.count_nonzero(ordered == middle)
        if n_equal < max(len(ordered) / 2, min(_STRETCH_ROWS, len(ordered))):
            return False
        return bool(n_equal / len(ordered) > _MOST_STICKING * self._share(middle, middle)[0])

    def _is_crowded(self, ordered: Floats) -> bool:
        n_rows = len(ordered)
        length = min(max(int(_STRETCH_SHARE * n_rows), _STRETCH_ROWS), n_rows)
        firsts = np.linspace(0, n_rows - length, 40).astype(np.intp)
        usual = self._share(ordered[firsts], ordered[firsts + length - 1])
        return bool(length / n_rows > _MOST_CROWDING * usual.min())

    def _share(self, lows: Floats, highs: Floats) -> Floats:
        """Of the reference's scores, in each range that includes both its ends."""
        return self._scores.up_to(highs) - self._scores.below(lows)


def effective_sizes(rows: Rows, codes: Ints, size: int) -> Floats:
    """Groups by codes: how many rows of equal weight would tell as much."""
    totals = rows.tally(codes, size)
    if rows.weight is None or rows.frequencies:
        return totals
    squares = rows.tally(codes, size, rows.weight / rows.weight.max())
    sizes: Floats = totals / rows.weight.max() * (totals / np.where(squares > 0, squares, 1))
    return sizes


def _outcomes(reference: Scored) -> Ints:
    return reference.is_positive.astype(np.intp) if reference.is_column else reference.codes
