"""What a monitor is, and the shapes of the answers about one."""

from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal, NotRequired, Self

import numpy as np
from pydantic import AfterValidator, ConfigDict, Field, model_validator, with_config
from typing_extensions import TypedDict

from app.core.arrays import cached
from app.core.classes import Classes, Label
from app.core.errors import InvalidInput, quote
from app.core.limits import Limits
from app.decoding.columns import Coded
from app.schemas.body import Body
from app.schemas.classes import read_target
from app.schemas.classification import SentLabel
from app.schemas.frame import Frame
from app.schemas.labels import Vocabulary, folded
from app.schemas.times import duration

MonitorTask = Literal["classification", "regression"]

_LONGEST_NAME = 100
_SERIES_COLUMNS = {"time", "metric", "value", "lower", "upper", "n_samples", "n_unlabelled", "note"}
_BATCH_FIELDS = {
    *("id", "timestamp", "y_true", "y_pred", "y_score", "sample_weight"),
    *("segments", "missing", "timezone"),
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
    model_config = ConfigDict(ignored_types=(cached,))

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
    pos_label: SentLabel | None = Field(
        None, description="The class of interest. By default 1 or true, if the classes are 0/1."
    )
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
        elif self.labels is None:
            raise InvalidInput("Classification needs its classes, such as [0, 1].", "labels")
        else:
            # One spelling, so that a repeated definition compares equal however it was written.
            self.labels = list(self.classes.labels)
            self.pos_label = self.classes.pos_label
            if self.threshold is not None:
                self.classes.require_positive("A threshold")
        return self

    @property
    def meaning(self) -> dict[str, str]:
        """The fields that say how stored rows are read. As text, where 1 is not true."""
        return {
            **{name: repr(getattr(self, name)) for name in ("task", "labels", "pos_label")},
            "threshold": repr(self.threshold),
            "segments": repr(sorted(self.segments)),
        }

    @cached
    def vocabulary(self) -> Vocabulary:
        """Of the listed classes alone: what a label means never depends on its batch."""
        return Vocabulary(self._frame_of_labels(), [], self.labels or (), fold=False)

    @cached
    def classes(self) -> Classes:
        stated = self.vocabulary.listed, self.pos_label, False
        return read_target(self._frame_of_labels(), Frame.rows, *stated, macro_for_two=True).classes

    def _frame_of_labels(self) -> Frame:
        labels = list(self.labels or ())
        return Frame({"y_true": Coded(np.arange(len(labels)), labels)}, Limits())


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
    note: NotRequired[str]
