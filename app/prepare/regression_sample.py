"""Predicted numbers, and predicted quantiles, as a sample."""

from collections.abc import Sequence

import numpy as np

from app.core.arrays import Floats
from app.core.budget import Budget
from app.core.columns import Columns
from app.core.dataset import Dataset, Datasets
from app.core.errors import InvalidInput
from app.core.rows import Rows
from app.core.summaries.quantiles import Quantiles, ScaledErrors
from app.core.summaries.residuals import Residuals
from app.prepare.cleaning import clean
from app.prepare.data_options import DataOptions
from app.prepare.frame import Frame
from app.prepare.sample import Sample
from app.prepare.values import read_number


def prepare_regression(columns: Columns, options: DataOptions, budget: Budget) -> Sample:
    frame, rows, _ = clean(columns, options, budget)
    return regression_sample(frame, rows, budget, options.quantiles)


def regression_sample(
    frame: Frame, rows: Rows, budget: Budget, levels: Sequence[float] = ()
) -> Sample:
    """From a frame that is clean already."""
    ours = _datasets(frame, rows, "y_pred", "y_quantiles", levels)
    theirs = _datasets(frame, rows, "baseline_pred", "baseline_quantiles", levels)
    if theirs:
        ours = {kind: data for kind, data in ours.items() if kind in theirs}
        theirs = {kind: theirs[kind] for kind in ours}
    return Sample.of(frame, budget, ours, theirs)


def _datasets(
    frame: Frame, rows: Rows, point_field: str, quantile_field: str, levels: Sequence[float]
) -> Datasets:
    y_true = frame.matrix("y_true")
    datasets: dict[type[Dataset], Dataset] = {}
    if point_field in frame:
        y_pred = frame.matrix_like(point_field, "y_true")
        datasets[Residuals] = Residuals(rows, frame.budget, y_true, y_pred, point_field)
        if "scale" in frame:
            datasets[ScaledErrors] = ScaledErrors(rows, frame.budget, y_true, y_pred, _scale(frame))
    if quantile_field in frame:
        if y_true.shape[1] > 1:
            detail = "Quantiles are of one output. Send a row for each output, and group by it."
            raise InvalidInput(detail, "y_true")
        predicted = _in_order_of_level(frame, quantile_field, levels)
        rising = tuple(sorted(levels))
        datasets[Quantiles] = Quantiles(rows, frame.budget, y_true[:, 0], predicted, rising)
    return datasets


def _scale(frame: Frame) -> Floats:
    scale = frame.matrix("scale")
    frame.refuse(scale < 0, "scale", "A scale is a mean absolute error, and cannot be negative.")
    return scale if scale.shape[1] == 1 else frame.matrix_like("scale", "y_true")


def _in_order_of_level(frame: Frame, field: str, levels: Sequence[float]) -> Floats:
    """Columns go with the levels by place, unless they are named after them."""
    matrix = frame.matrix(field)
    if matrix.shape[1] != len(levels):
        detail = f"A row has {matrix.shape[1]} values, and quantiles has {len(levels)}. Match them."
        raise InvalidInput(detail, field)
    column = frame.numeric(field)
    named = [read_number(name) or 0 for name in column.names or ()]
    if sorted(named) == sorted(levels):
        levels = named
    elif column.is_keyed and len(levels) > 1:
        raise InvalidInput("Keys have no order. Use the levels as keys, or send lists.", field)
    order: list[int] = np.argsort(levels).tolist()
    return matrix if order == sorted(order) else frame.reordered(field, order)
