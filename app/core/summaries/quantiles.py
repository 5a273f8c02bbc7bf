"""Forecasts: predicted quantiles, and point forecasts beside a scale for their errors."""

from dataclasses import dataclass

import numpy as np

from app.core.arrays import Bools, Floats, any_in_row
from app.core.caching import cached
from app.core.dataset import Dataset
from app.core.errors import UnsuitedData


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
        error = self.y_quantiles - self.y_true[:, None]
        return self.rows.mean(np.maximum((1 - levels) * error, -levels * error))

    @cached
    def crosses(self) -> Bools:
        """Whether each group has a row in which a higher level has a lower quantile."""
        return self.rows.max(any_in_row(self.y_quantiles[:, 1:] < self.y_quantiles[:, :-1]))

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
