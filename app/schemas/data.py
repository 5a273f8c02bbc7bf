"""What every request with rows has in common, and the fields that families mix in."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar

from pydantic import Field

from app.analysis.comparison import USUAL_LEVEL
from app.analysis.question import Question
from app.core.catalog import Metric
from app.core.columns import AnyColumn, Columns
from app.core.options import RandomState
from app.core.uncertainty.bounds import Confidence
from app.prepare.data_options import DataOptions, Missing
from app.schemas.body import Body
from app.schemas.column_types import Groups, Keys, NumberList

FoldLabels = Annotated[
    bool, Field(description="Merge labels that differ only by case, spaces or Unicode form.")
]
FrequencyWeights = Annotated[
    bool, Field(description="The weights are counts of rows, for intervals and n_samples too.")
]
LabelSeparator = Annotated[
    Annotated[str, Field(min_length=1, max_length=10)] | None,
    Field(description="The mark between the tags or ids that a cell of text joins, such as |."),
]
Level = Annotated[float, Field(ge=0.5, le=0.9999)]


class Asking(Body):
    """A request for metrics. `requests.py` adds `metrics`, `require` and their options."""

    def question(self, metrics: Sequence[Metric]) -> Question:
        given = self.model_fields_set
        names = (name for metric in metrics for name in metric.options if name in given)
        options = {name: getattr(self, name) for name in names}
        return Question(vars(self).get("metrics"), options, rules=vars(self).get("require") or ())


class Data(Asking):
    example: ClassVar[dict[str, Any]]

    missing: Missing = Field("refuse", description="What to do with a row that lacks a value.")

    def columns(self) -> Columns:
        columns: dict[str, AnyColumn] = {}
        for field in self.column_fields():
            value = getattr(self, field)
            if isinstance(value, dict):
                columns |= {f"{field}/{name}": column for name, column in value.items()}
            elif value is not None:
                columns[field] = value
        return columns

    def data_options(self) -> DataOptions:
        return DataOptions(missing=self.missing)


class Weighted(Data):
    sample_weight: NumberList | None = Field(
        None, description="A weight for each row. 2 is the row twice, and 0 is no row."
    )
    frequency_weights: FrequencyWeights = False

    def data_options(self) -> DataOptions:
        return DataOptions(missing=self.missing, frequency_weights=self.frequency_weights)


class IntervalOptions(Asking):
    confidence: Level | None = Field(None, description="Adds an interval at this level.")
    n_resamples: Annotated[int, Field(ge=50, le=100_000)] | None = Field(
        None, description="The most replicas of the jackknife. By default 100, and down to 20."
    )
    random_state: RandomState = Field(0, description="The seed that deals rows into blocks.")

    def question(self, metrics: Sequence[Metric]) -> Question:
        question = super().question(metrics)
        if self.confidence is None:
            return question
        confidence = Confidence(self.confidence, self.n_resamples, self.random_state)
        return replace(question, confidence=confidence)


class Uncertain(IntervalOptions):
    resample_by: Keys | None = Field(
        None, description="Rows with equal keys, such as a user's, are one draw in intervals."
    )


class Grouped(Body):
    group_by: Groups | None = Field(
        None, description="Named columns of keys. Each combination gets figures of its own."
    )


class Compared(Grouped, Uncertain):
    confidence: Level = Field(
        USUAL_LEVEL, description="The level of the intervals and the verdicts."
    )
