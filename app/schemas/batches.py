"""Batches for a monitor: predictions, and the actuals that join them by id."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from app.core.arrays import Floats
from app.core.errors import InvalidInput, listing, quote
from app.core.limits import Limits
from app.decoding.columns import Coded, Layout, Named
from app.decoding.table import plain_name
from app.schemas.classes import ordered_scores
from app.schemas.columns import Column, Groups, Labels, Numbers, to_groups
from app.schemas.data import Data
from app.schemas.frame import WEIGHT, Frame
from app.schemas.groups import as_keys
from app.schemas.ids import KEY_RULE, Ids, distinct_ids, is_storable
from app.schemas.labels import reading
from app.schemas.monitors import MonitorDefinition, MonitorTask
from app.schemas.score_columns import named_classes
from app.schemas.times import Times, Timezone, instants


@dataclass(frozen=True)
class Batch:
    """Rows that are ready to be stored."""

    ids: list[str] | None
    columns: dict[str, Floats]  # a class as its place in `labels`; y_true is NaN where unknown
    segments: dict[str, Coded]
    n_rows: int
    n_dropped: int


def segment_value(value: Any) -> str | None:
    """Spelt on its own, so that the rest of its batch has no say."""
    return as_keys([value])[0]


class _BatchFrame(Frame):
    def check_weights(self) -> None:
        """A row of weight 0 stays, because it withdraws any earlier row of its id."""
        self.refuse(self.numbers[WEIGHT] < 0, WEIGHT, "A weight cannot be negative.")


class BatchBody(Data):
    _loose_segments: dict[str, Coded] = {}  # those sent as fields of their own

    def batch(self, definition: MonitorDefinition, limits: Limits) -> Batch:
        frame = _BatchFrame(self.columns(), limits)
        for field in ("y_true", "y_pred", WEIGHT):
            if field in frame.coded:
                frame.numbers[field] = _class_codes(frame, field, definition)
                del frame.coded[field]
            elif field in frame:
                frame.numbers[field] = _one_column(frame, field)
        segments = self._complete(frame, definition)
        return Batch(
            distinct_ids(frame), frame.numbers, segments, frame.n_rows, frame.n_dropped or 0
        )

    def _complete(self, frame: Frame, _definition: MonitorDefinition) -> dict[str, Coded]:
        """Bring the frame's columns into their stored form, and return those of the segments."""
        frame.settle_missing(self.missing)
        return {}


class ClassificationActuals(BatchBody):
    example = {"id": ["a", "b"], "y_true": [1, 0]}

    id: Ids = Field(description="The ids of the predictions, which may come later.")
    y_true: Labels = Field(description="The true labels.")


class RegressionActuals(BatchBody):
    example = {"id": ["a", "b"], "y_true": [2.5, 7]}

    id: Ids = Field(description="The ids of the predictions, which may come later.")
    y_true: Column = Field(description="The true values.")


class _Predictions(BatchBody):
    id: Ids | None = Field(None, description="A row replaces any earlier one of its id.")
    timestamp: Times | None = Field(
        None, description="RFC 3339 or epoch milliseconds. By default, now."
    )
    timezone: Timezone | None = Field(None, description="For times that have no offset.")
    sample_weight: Column | None = Field(None, description="A weight for each row. 0 is no row.")
    segments: Groups | None = Field(None, description="A column for each segment of the monitor.")

    def columns(self) -> dict[str, Named | Coded]:
        own = super().columns() | ({"timestamp": self.timestamp} if self.timestamp else {})
        if "y_pred" not in own and "y_score" not in own:
            raise InvalidInput("Send y_pred, y_score or both.", "y_pred")
        if "id" not in own and "y_true" not in own:
            raise InvalidInput("No label could ever join these rows. Send id, or y_true.", "id")
        return own | self._loose_segments

    def _complete(self, frame: Frame, definition: MonitorDefinition) -> dict[str, Coded]:
        segments = self._segment_fields(definition.segments)
        for field in segments.values():
            _spell_segment(frame, field)
        # A row that has an id may get its truth later, so there a gap is not a fault.
        truth = frame.numbers.pop("y_true", None) if self.id else None
        if truth is not None:
            frame.refuse(np.isinf(truth), "y_true", "The value is infinite. Send a finite number.")
        frame.settle_missing(self.missing)
        if truth is not None:
            frame.numbers["y_true"] = truth if frame.origin is None else truth[frame.origin]
        if "timestamp" in frame:
            frame.numbers["timestamp"] = instants(frame, "timestamp", self.timezone)
        if "y_score" in frame:
            frame.numbers["y_score"] = _class_scores(frame, definition)
        return {name: frame.coded[field] for name, field in segments.items()}

    def _segment_fields(self, names: list[str]) -> dict[str, str]:
        nested = self.segments or {}
        for name in nested:
            if name not in names:
                known = listing(names) or "none"
                raise InvalidInput(
                    f"There is no such segment. This monitor has {known}.", "segments", name
                )
        for name in names:
            sent = [each[name] for each in (nested, self._loose_segments) if name in each]
            if not sent or not _are_equal(sent[0], sent[-1]):
                raise InvalidInput(f"Send one column for the segment {quote(name)}.", name)
        return {name: f"segments/{name}" if name in nested else name for name in names}


class ClassificationPredictions(_Predictions):
    example = {"id": ["a", "b"], "y_score": [0.9, 0.2], "segments": {"region": ["north", "south"]}}

    y_pred: Labels | None = Field(None, description="The predicted labels.")
    y_score: Numbers | None = Field(
        None, description="Scores: a list for pos_label, or a row with one for each class."
    )
    y_true: Labels | None = Field(None, description="The true labels, where they are known.")


class RegressionPredictions(_Predictions):
    example = {"id": ["a", "b"], "y_pred": [2.4, 8]}

    y_pred: Column = Field(description="The predicted values.")
    y_true: Column | None = Field(None, description="The true values, where they are known.")


ACTUALS: dict[MonitorTask, type[BatchBody]] = {
    "classification": ClassificationActuals,
    "regression": RegressionActuals,
}
PREDICTIONS: dict[MonitorTask, type[BatchBody]] = {
    "classification": ClassificationPredictions,
    "regression": RegressionPredictions,
}


@dataclass(frozen=True)
class BatchSchema:
    """The schema of one monitor's batches. Its definition is fetched when the body is decoded.

    Each segment is also a field of its own, so a table's column of that name needs no mapping.
    """

    bodies: Mapping[MonitorTask, type[BatchBody]]
    definition: Callable[[], MonitorDefinition]

    def layout(self) -> Layout:
        body = self.bodies[self.definition().task]
        # As keys, a table's labels are not second-guessed: the monitor knows its classes.
        fields: Layout = {k: "keys" if v == "labels" else v for k, v in body.layout().items()}
        if self.bodies is not PREDICTIONS:
            return fields
        return {**fields, **dict.fromkeys([*self._segments(), "time"], "keys")}

    def parse(self, fields: dict[str, Any]) -> BatchBody:
        fields = dict(fields)
        segments = self._segments()
        has_time = self.bodies is PREDICTIONS and fields.pop("time", None) is not None
        if has_time and "timestamp" not in fields:
            detail = (
                "Name it timestamp to use it. In a table, add timestamp=time, or an empty time=."
            )
            raise InvalidInput(f"The rows' times are not read from 'time'. {detail}", "time")
        loose = {name: each for name in segments if (each := fields.pop(name, None)) is not None}
        if isinstance(nested := fields.get("segments"), dict):
            fields["segments"] = _by_segment(nested, segments)
        body = self.bodies[self.definition().task].parse(fields)
        if loose:
            body._loose_segments = to_groups(loose)
        return body

    def _segments(self) -> list[str]:
        return self.definition().segments if self.bodies is PREDICTIONS else []


def _by_segment(columns: dict[str, Any], segments: list[str]) -> dict[str, Any]:
    """Under the segments' own names, also where each of a table's records has an object."""
    objects = columns.get("segments")
    if isinstance(objects, list) and all(isinstance(each, dict) for each in objects):
        return {name: [each.get(name) for each in objects] for name in segments}
    own = {plain_name(name): name for name in segments if name not in columns}
    return {own.pop(plain_name(name), name): column for name, column in columns.items()}


def _one_column(frame: Frame, field: str) -> Floats:
    if frame.numbers[field].size != frame.n_rows:
        raise InvalidInput(
            "Send one value per row. For several outputs, use several monitors.", field
        )
    return frame.numbers[field].ravel()


def _class_codes(frame: Frame, field: str, definition: MonitorDefinition) -> Floats:
    column = frame.coded[field]
    labels = definition.classes.labels
    places: dict[object, int] = {label: place for place, label in enumerate(labels)}
    codes = []
    for code, value in enumerate(column.values):
        read = reading(value)
        is_gap = read is None  # "NA" too, unless the monitor has such a class
        spelt = value if isinstance(value, str) else read
        label = spelt if is_gap else definition.vocabulary.label(spelt)
        place = places.get(label)
        if place is None and not is_gap:
            detail = f"{quote(value)} is not a class of this monitor. Use {listing(labels)}."
            raise frame.fault(field, column.first_row(code), detail)
        codes.append(np.nan if place is None else place)
    return np.array(codes, np.float64)[column.codes]


def _class_scores(frame: Frame, definition: MonitorDefinition) -> Floats:
    if definition.threshold is not None and "y_pred" in frame:
        raise InvalidInput("This monitor predicts by its threshold. Leave y_pred out.", "y_pred")
    named = named_classes(frame, "y_score", definition.vocabulary, [])
    return ordered_scores(frame, "y_score", definition.classes, named).reshape(frame.n_rows, -1)


def _are_equal(one: Coded, other: Coded) -> bool:
    return one.values == other.values and np.array_equal(one.codes, other.codes)


def _spell_segment(frame: Frame, field: str) -> None:
    column = frame.coded[field]
    values = list(map(segment_value, column.values))
    for code, value in enumerate(values):
        if value and not is_storable(value):
            detail = f"{quote(value)} cannot be a segment's value. {KEY_RULE}"
            raise frame.fault(field, column.first_row(code), detail)
    frame.coded[field] = Coded(column.codes, values)
