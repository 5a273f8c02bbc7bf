"""Requests about predicted numbers."""

from pydantic import Field

from app.schemas.column_types import Numbers
from app.schemas.data import Compared, Grouped, Uncertain, Weighted


class RegressionData(Weighted):
    example = {"y_true": [3, -0.5, 2, 7], "y_pred": [2.5, 0.0, 2, 8]}

    y_true: Numbers = Field(description="The true values: a list, or a row of outputs for each.")
    y_pred: Numbers = Field(description="The predictions, in the shape of y_true.")


class RegressionEvaluation(Grouped, Uncertain, RegressionData):
    pass


class RegressionComparison(Compared, RegressionData):
    example = RegressionData.example | {"baseline_pred": [2, 1, 3, 5]}

    baseline_pred: Numbers = Field(description="The other model's predictions for the same rows.")
