"""Requests about predicted numbers, and predicted quantiles."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from app.core.errors import InvalidInput
from app.schemas.column_types import Numbers
from app.schemas.data import Compared, Grouped, Uncertain, Weighted

_PREDICTIONS = "The predictions, in the shape of y_true."
_QUANTILES = "The predicted quantiles: a row with one for each level."
_LEVELS = "The level of each column of y_quantiles, such as 0.1, 0.5 and 0.9."
_SCALE = "For each row, the mean absolute error of the naive forecast on its series' past."


def _each_once(levels: list[float]) -> list[float]:
    if len(set(levels)) < len(levels):
        raise InvalidInput("A level is listed twice. List each once.")
    return levels


Levels = Annotated[
    list[Annotated[float, Field(gt=0, lt=1)]],
    Field(min_length=1, max_length=1000),
    AfterValidator(_each_once),
]


class _Amounts(Weighted):
    y_true: Numbers = Field(description="The true values: a list, or a row of outputs for each.")


class RegressionData(_Amounts):
    example = {"y_true": [3, -0.5, 2, 7], "y_pred": [2.5, 0.0, 2, 8]}

    y_pred: Numbers = Field(description=_PREDICTIONS)


class ScaledData(RegressionData):
    example = RegressionData.example | {"scale": [1, 1, 2.5, 2.5]}

    scale: Numbers = Field(description=_SCALE)


class QuantileData(_Amounts):
    example = {
        "y_true": [3, 7],
        "y_quantiles": [[1, 2, 4], [3, 5, 6]],
        "quantiles": [0.1, 0.5, 0.9],
    }

    y_quantiles: Numbers = Field(description=_QUANTILES)
    quantiles: Levels = Field(description=_LEVELS)


class _Forecast(_Amounts):
    example = RegressionData.example

    y_pred: Numbers | None = Field(None, description=_PREDICTIONS)
    y_quantiles: Numbers | None = Field(None, description=_QUANTILES)
    quantiles: Levels | None = Field(None, description=_LEVELS)
    scale: Numbers | None = Field(None, description=_SCALE)

    @model_validator(mode="after")
    def _has_a_model(self) -> Self:
        self.require_either("y_pred", "y_quantiles")
        if (self.y_quantiles is None) != (self.quantiles is None):
            absent = "quantiles" if self.quantiles is None else "y_quantiles"
            raise InvalidInput("Send y_quantiles together with its levels, as quantiles.", absent)
        return self


class RegressionEvaluation(Grouped, Uncertain, _Forecast):
    pass


class RegressionComparison(Compared, _Forecast):
    example = RegressionData.example | {"baseline_pred": [2, 1, 3, 5]}

    baseline_pred: Numbers | None = Field(None, description="The other model's y_pred.")
    baseline_quantiles: Numbers | None = Field(None, description="The other model's y_quantiles.")

    @model_validator(mode="after")
    def _has_a_baseline(self) -> Self:
        if self.baseline_quantiles is not None and self.y_quantiles is None:
            raise InvalidInput("Send y_quantiles, to compare with the baseline's.", "y_quantiles")
        if self.baseline_quantiles is None and None in (self.y_pred, self.baseline_pred):
            absent = "baseline_quantiles" if self.y_pred is None else "baseline_pred"
            raise InvalidInput(f"{absent} is required. Add it to the request.", absent)
        return self
