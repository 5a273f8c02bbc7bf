"""What a monitor is, and the shapes of the answers about one."""

from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal, NotRequired, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator, with_config
from typing_extensions import TypedDict

from app.core.classes import Label
from app.core.errors import InvalidInput
from app.core.messages import quote
from app.prepare.data_options import DataOptions
from app.prepare.labels import Vocabulary
from app.prepare.target import listed_classes
from app.prepare.times import duration
from app.prepare.values import folded
from app.schemas.batches import ClassificationPredictions
from app.schemas.body import Body
from app.schemas.classification import PosLabel, SentLabel

MonitorTask = Literal["classification", "regression"]

_LONGEST_NAME = 100
_SERIES_COLUMNS = {"time", "metric", "value", "lower", "upper", "n_samples", "n_unlabelled", "note"}
_BATCH_FIELDS = set(ClassificationPredictions.model_fields)


def _name(text: str) -> str:
    """Any text that can be one step of a URL's path."""
    fits = 0 < len(text) <= _LONGEST_NAME and text.isprintable() and text == text.strip()
    if not fits or "/" in text or text in (".", ".."):
        raise InvalidInput(
            f"{quote(text)} cannot be a name. Use 1 to {_LONGEST_NAME} printable characters, "
            "with no / and no spaces at the ends."
        )
    return text


def _segment_name(text: str) -> str:
    if folded(text) in _SERIES_COLUMNS | _BATCH_FIELDS:
        raise InvalidInput(f"{quote(text)} is a column of series or batches. Rename the segment.")
    if "," in text:
        raise InvalidInput("A comma separates names in group_by. Rename the segment.")
    return text


def _duration(text: str) -> str:
    duration(text)
    return text


Name = Annotated[str, AfterValidator(_name)]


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
    segments: list[Annotated[Name, AfterValidator(_segment_name)]] = Field(
        [], max_length=16, description="The columns to filter and group by."
    )
    retention_days: Annotated[int, Field(ge=1, le=36_500)] | None = Field(
        None, description="Delete rows that are older than this. By default they are kept."
    )
    window: Annotated[str, AfterValidator(_duration)] = Field(
        "7d", description="How far back the Prometheus gauges look, such as 1h or 7d."
    )

    @model_validator(mode="after")
    def _fits_its_task(self) -> Self:
        if len(set(map(folded, self.segments))) < len(self.segments):
            raise InvalidInput("A segment is listed twice. List each once.", "segments")
        if self.task == "regression":
            for field in ("labels", "pos_label", "threshold"):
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


class MonitorPage(TypedDict):
    """`inputs` are set by the first predictions. `last_label_time` is when a label last came."""

    name: str
    task: MonitorTask
    labels: list[Label] | None
    pos_label: Label | None
    threshold: float | None
    segments: list[str]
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
class SeriesPoint(TypedDict):
    """One metric in one window, plus a text column for each segment in `group_by`."""

    time: datetime
    metric: str
    value: float | None
    lower: float | None
    upper: float | None
    n_samples: int
    n_unlabelled: int
    n_units: NotRequired[int]
    note: NotRequired[str]
