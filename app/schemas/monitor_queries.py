"""The query parameters for reading a monitor."""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.analysis.drift import USUAL_MIN_EFFECT
from app.core.uncertainty.bounds import USUAL_LEVEL
from app.prepare.data_options import DataOptions
from app.schemas.batches import Timezone
from app.schemas.classification_request import PosLabel
from app.schemas.data import FrequencyWeights, GroupOptions, GroupSize, IntervalOptions, Level
from app.schemas.drift_request import MinEffect


class RangeParameters(BaseModel):
    model_config = ConfigDict(extra="allow")  # filters, and the options of the monitor's metrics

    start: str | None = Field(
        None, alias="from", description="RFC 3339 or epoch milliseconds, inclusive."
    )
    end: str | None = Field(
        None, alias="to", description="RFC 3339 or epoch milliseconds, exclusive."
    )
    timezone: Timezone | None = Field(
        None, description="For a from or to that has no offset, and for days, weeks and months."
    )

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A dashboard's variable that has no value is sent as an empty one."""
        return {name: value for name, value in given.items() if value != ""}

    @classmethod
    def names(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]


class GroupParameters(RangeParameters):
    group_by: list[str] = Field([], description="Segments. Each combination gets its own figures.")


class WindowParameters(GroupParameters):
    step: str = Field(
        "auto",
        description="A window's length, such as 1h, 1d, 1w or 1mo. auto gives about 100 or fewer.",
    )


class MetricParameters(GroupParameters):
    metrics: list[str] = Field([], description="By default, the usual ones that the data allows.")
    confidence: Level | None = Field(None, description="Adds an interval at this level.")
    resample_by: str | None = Field(
        None, description="A segment. Rows with equal values of it are one draw in intervals."
    )


class ReportParameters(MetricParameters):
    estimate: bool | None = Field(
        None,
        description="Adds the metrics expected from the scores alone. By default it does while "
        "some rows have no label, if the reference allows and the rows are not too many.",
    )


class SeriesParameters(WindowParameters, MetricParameters):
    estimate: bool = Field(False, description="Adds the metrics expected from the scores alone.")


class CompareParameters(MetricParameters):
    model: str = Field(description="A value of the monitor's model_segment.")
    baseline: str = Field(description="Another, to compare it with.")
    confidence: Level = Field(USUAL_LEVEL, description="The level of the intervals and verdicts.")


class DriftParameters(WindowParameters):
    columns: list[str] = Field(
        [], description="By default y_score, y_pred, each segment and each feature."
    )
    min_effect: MinEffect = USUAL_MIN_EFFECT


class SearchParameters(RangeParameters):
    metric: str | None = Field(
        None, description="A mean over rows. By default accuracy, or the mean absolute error."
    )
    features: list[str] = Field([], description="Segments and features to search. By default, all.")
    model: str | None = Field(None, description="The model to search, where there are several.")
    baseline: str | None = Field(None, description="Another model, to find where it is better.")
    confidence: Level | None = Field(None, description="Of the intervals and the test: 0.95.")
    resample_by: str | None = Field(
        None, description="A segment. Rows with equal values of it are one draw."
    )
    min_group_size: GroupSize | None = Field(None, description="The fewest rows in a segment.")
    random_state: int | None = Field(None, description="The seed that picks the rows to search.")


class StoredRowOptions(GroupOptions, IntervalOptions):
    """The options of `evaluate` that apply to rows which are stored already."""

    frequency_weights: FrequencyWeights = False


class StoredClassOptions(StoredRowOptions):
    pos_label: PosLabel = None
    threshold: float | None = None

    def data_options(self) -> DataOptions:
        macro_for_two = "average" not in self.model_fields_set
        return replace(super().data_options(), predicts_labels=True, macro_for_two=macro_for_two)


class ComparedClassOptions(StoredClassOptions):
    baseline_threshold: float | None = None
