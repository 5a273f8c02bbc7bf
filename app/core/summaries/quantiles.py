"""Forecasts: predicted quantiles, and point forecasts beside a scale for their errors."""

from dataclasses import dataclass

import numpy as np

from app.core.arrays import Bools, Floats
from app.core.caching import cached
from app.core.dataset import Dataset
from app.core.errors import UnsuitedData
from app.core.summaries.residuals import pinball_loss


@dataclass(frozen=True)
class Quantiles(Dataset):
    needs = "y_quantiles and quantiles"
    scratch_per_cell = 32

    y_true: Floats
    y_quantiles: Floats  # rows by levels
    levels: tuple[float, ...]  # rising

    @cached
    def pinball(self) -> Floats:
        """Groups by levels."""
        levels = np.array(self.levels)

        def losses(y_quantiles: Floats, y_true: Floats) -> Floats:
            error = np.subtract(y_quantiles, y_true, order="F")  # numpy is slow along short rows
            return pinball_loss(error, levels)

        return self.rows.mean_of(losses, self.y_quantiles, self.y_true[:, None])

    @cached
    def crosses(self) -> Bools:
        """Whether each group has a row in which a higher level has a lower quantile."""
        cells = self.y_quantiles.ravel()
        falls = np.empty(len(cells), bool)
        np.less(cells[1:], cells[:-1], out=falls[:-1])
        falls[len(self.levels) - 1 :: len(self.levels)] = False
        return np.logical_or.reduceat(falls, self.rows.starts * len(self.levels))

    def interval(self) -> tuple[Floats, Floats]:
        """Each row's outermost quantiles."""
        if len(self.levels) < 2:
            raise UnsuitedData("An interval needs two quantiles. Send another.", "quantiles")
        return self.y_quantiles[:, 0], self.y_quantiles[:, -1]


@dataclass(frozen=True)
class ScaledErrors(Dataset):
    """Columns are rows by outputs."""

    needs = "y_pred and scale"

    y_true: Floats
    y_pred: Floats
    scale: Floats  # one column may serve all the outputs
