"""The query parameters for reading a monitor."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.core.errors import InvalidInput
from app.prepare.data_options import DataOptions
from app.prepare.times import duration
from app.schemas.batches import Timezone
from app.schemas.classification import PosLabel
from app.schemas.data import FrequencyWeights, GroupOptions, IntervalOptions, Level


class ReportParameters(BaseModel):
    model_config = ConfigDict(extra="allow")  # filters, and the options of the monitor's metrics

    start: str | None = Field(
        None, alias="from", description="RFC 3339 or epoch milliseconds, inclusive."
    )
    end: str | None = Field(
        None, alias="to", description="RFC 3339 or epoch milliseconds, exclusive."
    )
    timezone: Timezone | None = Field(None, description="For a from or to that has no offset.")
    metrics: list[str] = Field([], description="By default, the usual ones that the data allows.")
    group_by: list[str] = Field([], description="Segments. Each combination gets its own figures.")
    confidence: Level | None = Field(None, description="Adds an interval at this level.")
    resample_by: str | None = Field(
        None, description="A segment. Rows with equal values of it are one draw in intervals."
    )

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A dashboard's variable that has no value is sent as an empty one."""
        return {name: value for name, value in given.items() if value != ""}

    @classmethod
    def names(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]


class SeriesParameters(ReportParameters):
    step: str = Field(
        "auto",
        description="A window's length, such as 5m, 1h or 1d. auto gives about 100 or fewer.",
    )

    def step_length(self) -> int | None:
        try:
            return None if self.step == "auto" else duration(self.step)
        except InvalidInput as error:
            raise InvalidInput(error.detail, "step") from None


class StoredRowOptions(GroupOptions, IntervalOptions):
    """The options of `evaluate` that apply to rows which are stored already."""

    frequency_weights: FrequencyWeights = False

    def data_options(self) -> DataOptions:
        return DataOptions(frequency_weights=self.frequency_weights, bins=self.bins)


class StoredClassOptions(StoredRowOptions):
    pos_label: PosLabel = None
    threshold: float | None = None

    def data_options(self) -> DataOptions:
        return DataOptions(
            frequency_weights=self.frequency_weights,
            bins=self.bins,
            pos_label=self.pos_label,
            threshold=self.threshold,
            predicts_labels=True,
            macro_for_two="average" not in self.model_fields_set,
        )
