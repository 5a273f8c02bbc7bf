"""One-sided tests of whether some rows have a higher mean loss than the others, or than 0."""

import math

import numpy as np

from app.core.arrays import Bools, Floats
from app.core.caching import cached
from app.core.rows import Rows
from app.core.uncertainty import fisher, student
from app.core.uncertainty.draws import Draws

_MOST_EXACT = 1e11  # draws: beyond this, the logarithms of factorials lose too many digits


class ExcessTest:
    """For the rows of one group.

    With long tails, a few rows often miss the rare extremes, and then show too little variance.
    So a test takes the variance that its rows show, or what all rows suggest if that is more.
    """

    def __init__(self, rows: Rows, losses: Floats) -> None:
        self.rows = rows
        self.losses = losses
        self.draws = Draws(rows)
        self.weight = np.ones(len(rows)) if rows.weight is None else rows.weight

    def above_the_rest(self, inside: Bools) -> float:
        if inside.all() or not inside.any():
            return 1.0
        if self._is_exact:
            is_high = self.losses == self.losses.max()
            return fisher.upper_tail(
                hits=self._count(is_high & inside),
                size=self._count(inside),
                all_hits=self._count(is_high),
                total=int(self.draws.count[0]),
            )
        return self._p_value([self._shares(inside), -self._shares(~inside)])

    def above_zero(self, inside: Bools) -> float:
        return self._p_value([self._shares(inside)]) if inside.any() else 1.0

    @cached
    def _is_exact(self) -> bool:
        """Whether the draws are plain rows, each with one of two losses."""
        losses = self.losses
        has_two = ((losses == losses.min()) | (losses == losses.max())).all()
        return bool(has_two and self.draws.are_plain[0] and self.draws.count[0] < _MOST_EXACT)

    def _count(self, chosen: Bools) -> int:
        return int(self.draws.count_marked(chosen)[0])

    def _shares(self, chosen: Bools) -> Floats:
        weight = self.weight * chosen
        shares: Floats = weight / weight.sum()
        return shares

    def _p_value(self, sides: list[Floats]) -> float:
        """Each side is the rows' shares in a mean, with the sign that it has in the excess."""
        means = [float(np.abs(side) @ self.losses) for side in sides]
        excess = means[0] - sum(means[1:])
        sizes = [1 / self._sum_of_squares(side) for side in sides]  # in equal draws
        if excess <= 1e-12 * abs(means[0]) or min(sizes) < 1.5:
            return 1.0
        influences = [
            side * (self.losses - mean) * math.sqrt(size / (size - 1))
            for side, mean, size in zip(sides, means, sizes, strict=True)
        ]
        shown = self._sum_of_squares(np.sum(influences, axis=0))
        variance = max(shown, self._suggested_variance(np.sum(sides, axis=0)))
        if variance == 0:  # every draw agrees, which leaves the sign test
            return float(0.5 ** min(sizes))
        statistic = np.array([excess / math.sqrt(variance)])
        return float(student.p_value(statistic, np.array([min(sizes) - 1]))[0]) / 2

    def _sum_of_squares(self, parts: Floats) -> float:
        """Over the draws, from each row's part in them."""
        if self.rows.unit is None:
            return self._by_row(parts)
        of_units = np.bincount(self.rows.unit, parts)
        return float(of_units @ of_units)

    def _by_row(self, parts: Floats) -> float:
        """The same, were each row drawn alone."""
        return float(parts @ (parts / self.weight if self.draws.are_counts else parts))

    def _suggested_variance(self, shares: Floats) -> float:
        variance, covariance = self._moments
        by_row = self._by_row(shares)
        return variance * by_row + covariance * (self._sum_of_squares(shares) - by_row)

    @cached
    def _moments(self) -> tuple[float, float]:
        """The variance of a row's loss, and its covariance with another of its unit."""
        shares = self.weight / self.weight.sum()
        centred = self.losses - shares @ self.losses
        variance = float(shares @ np.square(centred))
        pairs = self._sum_of_squares(shares) - self._by_row(shares)
        products = self._sum_of_squares(shares * centred) - self._by_row(shares * centred)
        return variance, min(max(products / pairs, 0), variance) if pairs > 0 else 0
