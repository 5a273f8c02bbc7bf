"""Predicted numbers as a sample."""

from app.core.budget import Budget
from app.core.columns import Columns
from app.core.dataset import Datasets
from app.core.rows import Rows
from app.core.summaries.residuals import Residuals
from app.prepare.cleaning import clean
from app.prepare.data_options import DataOptions
from app.prepare.frame import Frame
from app.prepare.sample import Sample


def prepare_regression(columns: Columns, options: DataOptions, budget: Budget) -> Sample:
    frame, rows, _ = clean(columns, options, budget)
    return regression_sample(frame, rows, budget)


def regression_sample(frame: Frame, rows: Rows, budget: Budget) -> Sample:
    """From a frame that is clean already."""

    def model(field: str) -> Datasets:
        if field not in frame:
            return {}
        y_pred = frame.matrix_like(field, "y_true")
        return {Residuals: Residuals(rows, budget, frame.matrix("y_true"), y_pred, field)}

    return Sample.of(frame, budget, model("y_pred"), model("baseline_pred"))
