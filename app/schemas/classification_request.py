"""Requests about predicted classes and their scores."""

from dataclasses import replace
from typing import Annotated, Self

from pydantic import Field, StrictBool, StrictInt, model_validator

from app.prepare.conversion import LONGEST_LABEL
from app.prepare.data_options import DataOptions, UnknownPredictions
from app.schemas.column_types import Numbers, Targets
from app.schemas.data import Compared, FoldLabels, Grouped, LabelSeparator, Uncertain, Weighted

SentLabel = StrictBool | StrictInt | Annotated[str, Field(max_length=LONGEST_LABEL)] | float
PosLabel = Annotated[
    SentLabel | None,
    Field(description="The class of interest. By default 1 or true, if the classes are 0/1."),
]
Unknowns = Annotated[
    UnknownPredictions | None,
    Field(description="Count a prediction that is missing or no class as wrong, not as a class."),
]

_PREDICTIONS = "The predicted labels, in the form of y_true."
_SCORES = "Scores or probabilities: a list for pos_label, or a row with one for each class."
_TRUTH = [0, 1, 1, 0, 1, 1]


class _Classes(Weighted):
    y_true: Targets = Field(
        description="The true labels. For several in a row, lists of names or a 0/1 matrix."
    )
    labels: list[SentLabel] | None = Field(
        None,
        min_length=1,
        description="The classes, in the order of the results and of y_score's columns. "
        "By default, those in the data, sorted.",
    )
    pos_label: PosLabel = None
    fold_labels: FoldLabels = False
    label_sets: bool = Field(
        False, description="Each row is a list of its labels' names, even if those are integers."
    )
    label_separator: LabelSeparator = None


class _Predicted(_Classes):
    unknown_predictions: Unknowns = None


class PredictionsData(_Predicted):
    example = {"y_true": _TRUTH, "y_pred": [0, 1, 0, 1, 1, 1]}

    y_pred: Targets = Field(description=_PREDICTIONS)


class ScoredData(_Classes):
    example = {"y_true": _TRUTH, "y_score": [0.1, 0.9, 0.4, 0.6, 0.8, 0.7]}

    y_score: Numbers = Field(description=_SCORES)


class _Model(_Predicted):
    y_pred: Targets | None = Field(None, description=_PREDICTIONS)
    y_score: Numbers | None = Field(None, description=_SCORES)
    threshold: float | None = Field(
        None,
        description="Without y_pred, a score of this or more predicts the positive class. "
        "By default 0.5, for scores in [0, 1].",
    )

    @model_validator(mode="after")
    def _has_a_model(self) -> Self:
        self.require_either("y_pred", "y_score")
        return self

    def data_options(self) -> DataOptions:
        macro_for_two = "average" not in self.model_fields_set
        return replace(super().data_options(), predicts_labels=True, macro_for_two=macro_for_two)


class ClassificationEvaluation(Grouped, Uncertain, _Model):
    example = PredictionsData.example | ScoredData.example


class TwoModels(_Model):
    baseline_pred: Targets | None = Field(None, description="The other model's y_pred.")
    baseline_score: Numbers | None = Field(None, description="The other model's y_score.")
    baseline_threshold: float | None = Field(
        None, description="The other model's threshold, if it is not the same."
    )


class ClassificationComparison(Compared, TwoModels):
    example = ScoredData.example | {"baseline_score": [0.4, 0.6, 0.3, 0.7, 0.45, 0.8]}

    @model_validator(mode="after")
    def _has_a_baseline(self) -> Self:
        self.require_either("baseline_pred", "baseline_score")
        return self
