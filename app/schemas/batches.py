"""Batches for a monitor: predictions, and the actuals that join them by id."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from app.core.columns import Column, Columns
from app.core.errors import InvalidInput
from app.decoding.layout import Layout
from app.decoding.table import plain_name
from app.prepare.conversion import to_groups
from app.prepare.data_options import Missing
from app.prepare.features import to_finite_features
from app.prepare.times import known_zone
from app.schemas.column_types import (
    Answers,
    Groups,
    Ids,
    Labels,
    LoggedFeatures,
    NumberList,
    Numbers,
    Times,
)
from app.schemas.data import Data

Timezone = Annotated[str, AfterValidator(known_zone)]

_IDS_TO_JOIN = "The ids of the predictions, which may come later."


class ClassificationActuals(Data):
    example = {"id": ["a", "b"], "y_true": [1, 0]}

    id: Ids = Field(description=_IDS_TO_JOIN)
    y_true: Labels = Field(description="The true labels.")


class RegressionActuals(Data):
    example = {"id": ["a", "b"], "y_true": [2.5, 7]}

    id: Ids = Field(description=_IDS_TO_JOIN)
    y_true: NumberList = Field(description="The true values.")


class LoggedPredictions(Data):
    id: Ids | None = Field(None, description="A row replaces any earlier one of its id.")
    timestamp: Times | None = Field(
        None, description="RFC 3339 or epoch milliseconds. By default, now."
    )
    timezone: Timezone | None = Field(None, description="For times that have no offset.")
    sample_weight: NumberList | None = Field(
        None, description="A weight for each row. 0 is no row."
    )
    segments: Groups | None = Field(None, description="A column for each segment of the monitor.")
    features: LoggedFeatures | None = Field(None, description="Columns for the monitor's features.")


class ClassificationPredictions(LoggedPredictions):
    example = {"id": ["a", "b"], "y_score": [0.9, 0.2], "segments": {"region": ["north", "south"]}}

    y_pred: Answers | None = Field(None, description="The predicted labels.")
    y_score: Numbers | None = Field(
        None, description="Scores: a list for pos_label, or a row with one for each class."
    )
    y_true: Labels | None = Field(None, description="The true labels, where they are known.")

    @model_validator(mode="after")
    def _has_a_model(self) -> Self:
        self.require_either("y_pred", "y_score")
        return self


class RegressionPredictions(LoggedPredictions):
    example = {"id": ["a", "b"], "y_pred": [2.4, 8]}

    y_pred: NumberList = Field(description="The predicted values.")
    y_true: NumberList | None = Field(None, description="The true values, where they are known.")


@dataclass(frozen=True)
class BatchRequest:
    columns: Columns  # under `segments/NAME` or `features/NAME`, or the bare name, as it was sent
    missing: Missing
    timezone: str | None = None


@dataclass(frozen=True)
class ActualsSchema:
    body: type[Data]

    def layout(self) -> Layout:
        return _with_labels_as_keys(self.body.layout())

    def parse(self, fields: dict[str, Any]) -> BatchRequest:
        body = self.body.parse(fields)
        return BatchRequest(body.columns(), body.missing)


@dataclass(frozen=True)
class PredictionsSchema:
    """Each segment and feature is also a field, so a column of its name needs no mapping."""

    body: type[LoggedPredictions]
    segments: tuple[str, ...]
    features: tuple[str, ...]
    keeps_unknown: bool = False

    def layout(self) -> Layout:
        return _layout(self)

    def parse(self, fields: dict[str, Any]) -> BatchRequest:
        fields = dict(fields)
        if fields.pop("time", None) is not None and "timestamp" not in fields:
            raise InvalidInput(
                "The rows' times are not read from 'time'. Name it timestamp to use it. "
                "In a table, add timestamp=time, or an empty time=.",
                "time",
            )
        if self.keeps_unknown and fields.get("y_pred", "") is None and "y_score" not in fields:
            fields["y_pred"] = [None]  # one row, whose model gave no answer
        segments = _take_out(fields, self.segments, to_groups)
        features = _take_out(fields, self.features, to_finite_features)
        for field, names in (("segments", self.segments), ("features", self.features)):
            if isinstance(nested := fields.get(field), dict):
                fields[field] = _by_name(nested, field, names)
        body = self.body.parse(fields)
        return BatchRequest({**body.columns(), **segments, **features}, body.missing, body.timezone)


@lru_cache(maxsize=256)
def _layout(schema: PredictionsSchema) -> Layout:
    own = dict(_with_labels_as_keys(schema.body.layout()))
    if not schema.features:  # a table's column of that name is then one more to ignore
        del own["features"]
    # "time" is read only in order to be refused, since ignoring it would misdate the rows.
    keys: Layout = dict.fromkeys([*schema.segments, "time"], "keys")
    features: Layout = dict.fromkeys(schema.features, "feature")
    return {**own, **keys, **features}


def _take_out(
    fields: dict[str, Any], names: tuple[str, ...], convert: Callable[[Any], Mapping[str, Column]]
) -> Columns:
    """The columns that came under their bare names. A bare null is one row's missing value."""
    bare = {name: fields.pop(name) for name in names if name in fields}
    return convert(bare) if bare else {}


def _by_name(columns: dict[str, Any], field: str, names: tuple[str, ...]) -> dict[str, Any]:
    """Under the monitor's own names, also where each of a table's records has an object."""
    objects = columns.get(field)
    if isinstance(objects, list) and all(isinstance(each, dict | None) for each in objects):
        return {name: [(each or {}).get(name) for each in objects] for name in names}
    unmatched = {plain_name(name): name for name in names if name not in columns}
    return {unmatched.pop(plain_name(name), name): column for name, column in columns.items()}


def _with_labels_as_keys(layout: Layout) -> Layout:
    """A monitor knows its classes, so the CSV reader need not look for false ones."""
    return {name: "keys" if kind == "labels" else kind for name, kind in layout.items()}
