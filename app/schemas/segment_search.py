"""Requests for weak segments."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from app.analysis.question import Question
from app.core.catalog import Metric
from app.core.options import RandomState
from app.core.uncertainty.bounds import USUAL_LEVEL
from app.prepare.data_options import DataOptions
from app.schemas.classification_request import TwoModels
from app.schemas.column_types import Features, Numbers
from app.schemas.data import Asking, GroupSize, Level, Uncertain
from app.schemas.regression_request import RegressionData

_PLANS = {"plan": ["free", "paid"] * 30}


class SearchOptions(Asking):
    """`requests.py` adds `metric` and its options."""

    confidence: Level = Field(
        USUAL_LEVEL,
        description="The level of the intervals, and of the test that a segment has to pass.",
    )
    min_group_size: GroupSize | None = Field(None, description="The fewest rows in a segment.")
    random_state: RandomState = Field(0, description="The seed that picks the rows to search.")

    def question(self, metrics: Sequence[Metric]) -> Question:
        return replace(super().question(metrics), metrics=[vars(self)["metric"]])


class _Search(SearchOptions, Uncertain):
    features: Features = Field(
        description="Named columns of numbers or text to search, in which values may be missing."
    )


class RegressionSearch(_Search, RegressionData):
    example = {"y_true": [3, 5] * 30, "y_pred": [1, 5] * 30, "features": _PLANS}

    baseline_pred: Numbers | None = Field(
        None, description="Another model's predictions, to find where this one is worse."
    )


class ClassificationSearch(_Search, TwoModels):
    example = {"y_true": [0, 1] * 30, "y_pred": [1, 1] * 30, "features": _PLANS}

    def data_options(self) -> DataOptions:
        return replace(super().data_options(), macro_for_two=False)
