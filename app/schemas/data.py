"""What every request with rows has in common, and the fields that families mix in."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from app.analysis.question import Question
from app.core.catalog import Metric
from app.core.columns import AnyColumn, Columns
from app.core.errors import InvalidInput
from app.core.options import RandomState
from app.core.uncertainty.bounds import USUAL_LEVEL, Confidence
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
GroupSize = Annotated[int, Field(ge=1, le=2**53)]

_DATA_OPTIONS = {each.name for each in fields(DataOptions)}


class Asking(Body):
    """A request for metrics. `requests.py` adds `metrics`, `require` and their options."""

    def question(self, metrics: Sequence[Metric]) -> Question:
        given = self.model_fields_set
        names = (name for metric in metrics for name in metric.options if name in given)
        options = {name: getattr(self, name) for name in names}
        asked = vars(self)
        return Question(
            asked.get("metrics"),
            options,
            rules=asked.get("require") or (),
            min_group_size=asked.get("min_group_size"),
        )

    def data_options(self) -> DataOptions:
        """Each is set by the option of its name. The `labels` of clusters are a column."""
        given = self.model_fields_set.intersection(_DATA_OPTIONS).difference(self.column_fields())
        return DataOptions(**{name: getattr(self, name) for name in given})


class Data(Asking):
    example: ClassVar[dict[str, Any]]

    missing: Missing = Field("refuse", description="What to do with a row that lacks a value.")

    def columns(self) -> Columns:
        columns: dict[str, AnyColumn] = {}
        given = vars(self)
        for field in self.column_fields():
            value = given[field]
            if isinstance(value, dict):
                columns |= {f"{field}/{name}": column for name, column in value.items()}
            elif value is not None:
                columns[field] = value
        return columns


class Weighted(Data):
    sample_weight: NumberList | None = Field(
        None, description="A weight for each row. 2 is the row twice, and 0 is no row."
    )
    frequency_weights: FrequencyWeights = False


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


class GroupOptions(Body):
    bins: Annotated[int, Field(ge=2, le=1000)] | None = Field(
        None, description="Cuts each group_by column with more numbers than this at its quantiles."
    )
    min_group_size: GroupSize | None = Field(
        None, description="Groups with fewer rows are left out, but for the overall figures."
    )


class Grouped(GroupOptions, Data):
    group_by: Groups | None = Field(
        None, description="Named columns of keys. Each combination gets figures of its own."
    )

    @model_validator(mode="after")
    def _has_groups_for_its_options(self) -> Self:
        for option in GroupOptions.model_fields:
            if self.group_by is None and getattr(self, option) is not None:
                raise InvalidInput("This option is for groups. Add group_by, or remove it.", option)
        return self


class Compared(Grouped, Uncertain):
    confidence: Level = Field(
        USUAL_LEVEL, description="The level of the intervals and the verdicts."
    )
