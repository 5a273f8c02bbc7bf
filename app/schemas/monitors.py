"""What a monitor is, and the shapes of the answers about one."""

from collections.abc import Collection
from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal, NotRequired, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator, with_config
from typing_extensions import TypedDict

from app.analysis.drift import ColumnDrift
from app.analysis.estimates import Estimated
from app.core.classes import Label
from app.core.clock import END_OF_TIME
from app.core.errors import InvalidInput
from app.core.messages import quote
from app.prepare.data_options import DataOptions, UnknownPredictions
from app.prepare.features import MOST_FEATURES
from app.prepare.labels import Vocabulary
from app.prepare.target import listed_classes
from app.prepare.times import duration, range_end
from app.prepare.values import folded
from app.schemas.batches import ClassificationPredictions
from app.schemas.body import Body
from app.schemas.classification_request import PosLabel, SentLabel, Unknowns

# The families that have `monitoring`. They are spelt out, as `operations` imports this module.
MonitorTask = Literal["classification", "regression"]

USUAL_MODEL_SEGMENTS = ("model", "model_version", "version")

_LONGEST_NAME = 100
_BATCH_FIELDS = {*ClassificationPredictions.model_fields, "time"}
# A segment in group_by is a column beside these.
_SERIES_COLUMNS = {
    *("metric", "value", "lower", "upper", "n_samples", "n_unlabelled", "note", "provisional"),
    *("estimate", "estimate_lower", "estimate_upper", "estimate_note"),
    *("column", "population_stability_index", "jensen_shannon_distance", "ks_statistic"),
    *("wasserstein_distance", "p_value", "drifted", "missing_share", "mean", "reference_mean"),
}


def _name(text: str) -> str:
    """Any text that can be one step of a URL's path."""
    fits = 0 < len(text) <= _LONGEST_NAME and text.isprintable() and text == text.strip()
    if not fits or "/" in text or text in (".", ".."):
        raise InvalidInput(
            f"{quote(text)} cannot be a name. Use 1 to {_LONGEST_NAME} printable characters, "
            "with no / and no spaces at the ends."
        )
    return text


def _column_name(text: str) -> str:
    if "," in text:
        raise InvalidInput("A comma separates names in a query. Rename the column.")
    return text


def _duration(text: str) -> str:
    duration(text)
    return text


Name = Annotated[str, AfterValidator(_name)]
_ColumnName = Annotated[Name, AfterValidator(_column_name)]
_Duration = Annotated[str, AfterValidator(_duration)]


class ReferenceRange(BaseModel):
    """Each end is RFC 3339, a date, or epoch milliseconds."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    start: str = Field(alias="from", description="Inclusive.")
    end: str = Field(alias="to", description="Exclusive.")

    def times(self) -> tuple[int, int]:
        return range_end(self.start, None), range_end(self.end, None)

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        start, end = self.times()
        if not start < end < END_OF_TIME:
            raise InvalidInput("The range must end after it starts, and before the year 10000.")
        return self


class MonitorDefinition(Body):
    example: ClassVar[dict[str, Any]] = {
        "task": "classification",
        "labels": [0, 1],
        "segments": ["region"],
    }

    task: MonitorTask
    labels: list[SentLabel] | None = Field(
        None,
        min_length=2,
        max_length=100_000,
        description="For classification: every class, in the order of y_score's columns.",
    )
    pos_label: PosLabel = None
    threshold: float | None = Field(
        None, description="Without y_pred, a score of this or more predicts the positive class."
    )
    unknown_predictions: Unknowns = None
    segments: list[_ColumnName] = Field(
        [], max_length=16, description="The columns to filter and group by."
    )
    features: list[_ColumnName] = Field(
        [], max_length=MOST_FEATURES, description="Columns of numbers or text, to watch for drift."
    )
    model_segment: str | None = Field(
        None,
        description='The segment that tells models apart, or "" for none. By default a monitor '
        "keeps the one it has, or takes a new segment named model, model_version or version.",
    )
    reference: ReferenceRange | None = Field(
        None,
        description="The rows that drift and estimates start from. By default, the first window.",
    )
    label_delay: _Duration | None = Field(
        None, description="How long labels take, such as 30d. Younger windows are provisional."
    )
    retention_days: Annotated[int, Field(ge=1, le=36_500)] | None = Field(
        None, description="Delete rows that are older than this. By default they are kept."
    )
    window: _Duration = Field(
        "7d", description="How far back the Prometheus gauges look, such as 1h or 7d."
    )

    @classmethod
    def parse(cls, fields: dict[str, Any]) -> Self:
        """Null is a way to say that there is no model_segment, and not the default."""
        is_null = fields.get("model_segment", "") is None
        return super().parse(fields | {"model_segment": ""} if is_null else fields)

    def check_names(self, known: Collection[str]) -> None:
        """Refuse a name that is taken, unless the monitor has such a column already."""
        for place, name in enumerate(self.segments):
            if name not in known and folded(name) in _SERIES_COLUMNS | _BATCH_FIELDS:
                detail = f"{quote(name)} is a column of series or batches. Rename the segment."
                raise InvalidInput(detail, "segments", place)
        for place, name in enumerate(self.features):
            if name not in known and folded(name) in _BATCH_FIELDS:
                detail = f"{quote(name)} is a column of batches. Rename the feature."
                raise InvalidInput(detail, "features", place)

    @model_validator(mode="after")
    def _has_distinct_columns(self) -> Self:
        if len(set(map(folded, self.segments))) < len(self.segments):
            raise InvalidInput("A segment is listed twice. List each once.", "segments")
        columns = self.segments + self.features
        if len(set(map(folded, columns))) < len(columns):
            detail = "A feature is listed twice, or as a segment too. List each column once."
            raise InvalidInput(detail, "features")
        if self.model_segment and self.model_segment not in self.segments:
            detail = f"{quote(self.model_segment)} is not a segment. Add it to segments."
            raise InvalidInput(detail, "model_segment")
        return self

    @model_validator(mode="after")
    def _fits_its_task(self) -> Self:
        if self.task == "regression":
            for field in ("labels", "pos_label", "threshold", "unknown_predictions"):
                if getattr(self, field) is not None:
                    raise InvalidInput("This is for classification. Remove it.", field)
        else:
            self._settle_classes()
        return self

    def _settle_classes(self) -> None:
        """One spelling, so that a repeated definition compares equal however it was written."""
        if self.labels is None:
            raise InvalidInput("Classification needs its classes, such as [0, 1].", "labels")
        vocabulary = Vocabulary.of(self.labels)
        classes = listed_classes(vocabulary, DataOptions(pos_label=self.pos_label))
        if self.threshold is not None:
            classes.require_positive("A threshold")
        self.labels = list(classes.labels)
        self.pos_label = classes.pos_label


ShownRange = TypedDict("ShownRange", {"from": datetime, "to": datetime})


class MonitorPage(TypedDict):
    """`inputs` are set by the first predictions. `last_label_time` is when a label last came."""

    name: str
    task: MonitorTask
    labels: list[Label] | None
    pos_label: Label | None
    threshold: float | None
    unknown_predictions: UnknownPredictions | None
    segments: list[str]
    features: list[str]
    model_segment: str | None
    reference: ShownRange | None
    label_delay: str | None
    retention_days: int | None
    window: str
    inputs: list[Literal["y_pred", "y_score"]]
    n_predictions: int
    n_labelled: int
    label_coverage: float | None
    n_unmatched_actuals: int
    first_prediction_time: datetime | None
    last_prediction_time: datetime | None
    last_label_time: datetime | None
    created_time: datetime


class Receipt(TypedDict):
    """Of the `n_stored` rows, `n_replaced` had a known id, and `n_expired` are already past the
    monitor's retention and will not be kept. A `replayed` batch was stored before.
    """

    n_stored: int
    n_replaced: int
    n_dropped: int
    n_expired: int
    replayed: bool


@with_config(ConfigDict(extra="allow"))
class SeriesPoint(Estimated):
    """One metric in one window, plus a text column for each segment in `group_by`."""

    time: datetime
    metric: str
    value: float | None
    lower: float | None
    upper: float | None
    n_samples: int
    n_unlabelled: int
    provisional: bool
    n_units: NotRequired[int]
    note: NotRequired[str]
    model: NotRequired[str | None]


@with_config(ConfigDict(extra="allow"))
class DriftPoint(ColumnDrift):
    """One column in one window, plus a text column for each segment in `group_by`."""

    time: datetime
    model: NotRequired[str | None]
