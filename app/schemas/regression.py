"""Requests about predicted numbers."""

from pydantic import Field

from app.core.asks import Datasets
from app.core.rows import Rows
from app.core.summaries.residuals import Residuals
from app.schemas.columns import Numbers
from app.schemas.data import Compared, Grouped, Uncertain, Weighted
from app.schemas.frame import Frame


class RegressionData(Weighted):
    example = {"y_true": [3, -0.5, 2, 7], "y_pred": [2.5, 0.0, 2, 8]}

    y_true: Numbers = Field(description="The true values: a list, or a row of outputs for each.")
    y_pred: Numbers = Field(description="The predictions, in the shape of y_true.")

    def encode(self, frame: Frame) -> tuple[Rows, Datasets, Datasets]:
        rows = self.complete_rows(frame)

        def model(field: str) -> Datasets:
            if field not in frame:
                return {}
            y_true = frame.matrix("y_true")
            y_pred = frame.matrix_like(field, "y_true")
            return {Residuals: Residuals(rows, frame.limits, y_true, y_pred, field)}

        return rows, model("y_pred"), model("baseline_pred")


class RegressionEvaluation(Grouped, Uncertain, RegressionData):
    pass


class RegressionComparison(Compared, RegressionData):
    example = RegressionData.example | {"baseline_pred": [2, 1, 3, 5]}

    baseline_pred: Numbers = Field(description="The other model's predictions for the same rows.")
