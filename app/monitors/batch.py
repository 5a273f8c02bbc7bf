"""From a payload to rows that are ready to be stored."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from app.core.arrays import Floats
from app.core.budget import Budget
from app.core.columns import Coded, Column, Numeric
from app.core.errors import InvalidInput
from app.core.messages import listing, quote
from app.decoding.payload import Payload
from app.monitors.definition import Definition
from app.operations.families import MONITORING
from app.operations.validation import Validated, validate
from app.prepare.data_options import IF_NO_CLASS, Missing
from app.prepare.frame import Frame, path_of
from app.prepare.gaps import without_gaps
from app.prepare.groups import as_key
from app.prepare.ids import KEY_RULE, NO_ID, distinct_ids, is_storable
from app.prepare.score_columns import (
    named_classes,
    ordered_scores,
    refuse_scores_of_predicted_class,
)
from app.prepare.times import instants
from app.prepare.values import NULL_WORDS, is_blank, read_value
from app.prepare.weights import WEIGHT, checked_weights
from app.schemas.batches import ActualsSchema, BatchRequest, PredictionsSchema

_IF_NO_CLASS = f"{IF_NO_CLASS.removesuffix('.')} in the monitor's definition."
_FIRST_CODE = np.zeros(1, np.intp)


@dataclass(frozen=True)
class Batch:
    ids: list[str] | None
    columns: dict[str, Floats]  # a class as its place in `labels`; y_true is NaN where unknown
    segments: dict[str, Coded]
    features: dict[str, Column]
    n_rows: int
    n_dropped: int

    @classmethod
    def joined(cls, batches: Sequence["Batch"]) -> "Batch":
        """Of batches that have one shape."""
        first = batches[0]
        if len(batches) == 1:
            return first
        return cls(
            first.ids and [id for each in batches for id in each.ids or ()],
            {k: np.concatenate([each.columns[k] for each in batches]) for k in first.columns},
            {k: _joined_keys([each.segments[k] for each in batches]) for k in first.segments},
            {k: _joined_feature([each.features[k] for each in batches]) for k in first.features},
            sum(each.n_rows for each in batches),
            sum(each.n_dropped for each in batches),
        )

    def rows(self) -> Iterator["Batch"]:
        """Each as a batch of its own. None of them may have been dropped."""
        for row in range(self.n_rows):
            yield Batch(
                self.ids and [self.ids[row]],
                {field: column[row : row + 1] for field, column in self.columns.items()},
                {name: _key_at(column, row) for name, column in self.segments.items()},
                {name: _feature_at(column, row) for name, column in self.features.items()},
                n_rows=1,
                n_dropped=0,
            )

    @property
    def has_predictions(self) -> bool:
        return "y_pred" in self.columns or "y_score" in self.columns

    @property
    def shape(self) -> Hashable:
        columns = [(field, column.shape[1:]) for field, column in self.columns.items()]
        features = [(name, type(column)) for name, column in self.features.items()]
        return self.ids is None, *columns, *self.segments, *features


# What it gives can still restate the store's refusals in the terms of the body.
BatchReader = Callable[[Payload, Definition, Budget], Validated[Batch]]


class SentBatch(NamedTuple):
    payload: Payload
    read: BatchReader
    key: str | None  # its Idempotency-Key


def read_predictions(payload: Payload, definition: Definition, budget: Budget) -> Validated[Batch]:
    body = MONITORING[definition.task].predictions
    schema = PredictionsSchema(
        body, tuple(definition.segments), tuple(definition.features), definition.keeps_unknown
    )
    validated = validate(payload, schema, budget)
    return Validated(validated.run(partial(_predictions, definition), budget), validated.decoded)


def read_actuals(payload: Payload, definition: Definition, budget: Budget) -> Validated[Batch]:
    validated = validate(payload, ActualsSchema(MONITORING[definition.task].actuals), budget)
    return Validated(validated.run(partial(_actuals, definition), budget), validated.decoded)


def _actuals(definition: Definition, request: BatchRequest, budget: Budget) -> Batch:
    frame = _with_stored_targets(Frame.of(request.columns, budget), definition, request.missing)
    frame = without_gaps(frame, request.missing)
    return Batch(distinct_ids(frame), _targets(frame), {}, {}, frame.n_rows, frame.n_dropped or 0)


def _predictions(definition: Definition, request: BatchRequest, budget: Budget) -> Batch:
    if "id" not in request.columns and "y_true" not in request.columns:
        raise InvalidInput("No label could ever join these rows. Send id, or y_true.", "id")
    frame = _with_stored_targets(Frame.of(request.columns, budget), definition, request.missing)
    segment_fields = _segment_fields(frame, definition)
    feature_fields = _fields(frame, "feature", definition.features)
    keys = {field: frame.converted(field, _segment_value) for field in segment_fields.values()}
    # A row that has an id may get its truth later, so there a gap is no fault.
    optional = {"y_true"} if "id" in frame else set()
    # A column that the query names is also there under its bare name.
    optional.update(feature_fields.values(), feature_fields)
    if request.missing != "drop":
        optional.update(keys, segment_fields)
        frame = _with_ids_filled(frame)
    frame = without_gaps(frame.with_columns(keys), request.missing, optional)

    columns = {}
    if WEIGHT in frame:  # a row of weight 0 stays, because it withdraws any earlier row of its id
        columns[WEIGHT] = checked_weights(frame)
    if "timestamp" in frame:
        columns["timestamp"] = instants(frame, "timestamp", request.timezone)
    if "y_score" in frame:
        columns["y_score"] = _class_scores(frame, definition)
    segments = {name: frame.coded(field) for name, field in segment_fields.items()}
    features = {name: _feature(frame, field) for name, field in feature_fields.items()}
    ids = distinct_ids(frame, segments.get(definition.model_segment or ""))
    columns |= _targets(frame)
    return Batch(ids, columns, segments, features, frame.n_rows, frame.n_dropped or 0)


def _with_ids_filled(frame: Frame) -> Frame:
    """A row that has its truth needs no id, even beside rows that have one."""
    if "id" not in frame or "y_true" not in frame or None not in frame.coded("id").values:
        return frame
    ids = frame.coded("id")
    has_no_id = np.array([id is None for id in ids.values])[ids.codes]
    detail = "No label could ever join this row. Send its id, or its y_true."
    frame.refuse(has_no_id & np.isnan(frame.array("y_true")), "id", detail)
    return frame.with_columns({"id": ids.map(lambda id: id or NO_ID)})


def _targets(frame: Frame) -> dict[str, Floats]:
    return {field: frame.array(field) for field in ("y_true", "y_pred") if field in frame}


def _with_stored_targets(frame: Frame, definition: Definition, missing: Missing) -> Frame:
    targets = {
        field: Numeric(_stored_target(frame, field, definition, missing))
        for field in ("y_true", "y_pred")
        if field in frame
    }
    return frame.with_columns(targets)


def _stored_target(frame: Frame, field: str, definition: Definition, missing: Missing) -> Floats:
    if frame.is_coded(field):
        codes = frame.converted(field, partial(_class_code, definition, field, missing))
        return np.array(codes.values, np.float64)[codes.codes]
    if frame.array(field).size != frame.n_rows:
        detail = "Send one value per row. For several outputs, use several monitors."
        raise InvalidInput(detail, field)
    return frame.array(field).ravel()


def _class_code(definition: Definition, field: str, missing: Missing, cell: Any) -> float:
    """NaN for a gap. "NA" and "NULL" are gaps too, unless the monitor has such a class."""
    value = read_value(cell)
    spelt = cell if isinstance(cell, str) else value
    label = spelt if value is None else definition.vocabulary.of_name(spelt)
    if label in definition.class_codes:
        return definition.class_codes[label]
    is_prediction = field == "y_pred"
    if is_prediction and definition.keeps_unknown:
        return len(definition.class_codes)
    advice = _IF_NO_CLASS if is_prediction else ""
    if value is None or cell in NULL_WORDS:
        if is_prediction and missing == "refuse":
            raise InvalidInput(f"The prediction is missing. {advice}")
        return np.nan
    classes = listing(definition.class_codes)
    raise InvalidInput(f"{quote(cell)} is not a class of this monitor. Use {classes}. {advice}")


def _class_scores(frame: Frame, definition: Definition) -> Floats:
    if definition.threshold is not None and "y_pred" in frame:
        raise InvalidInput("This monitor predicts by its threshold. Leave y_pred out.", "y_pred")
    named = named_classes(frame, "y_score", definition.vocabulary, [])
    scores = ordered_scores(frame, "y_score", definition.classes, named)
    if "y_pred" in frame:
        refuse_scores_of_predicted_class(
            frame.array("y_pred"), scores, definition.classes, "y_score"
        )
    return scores.reshape(frame.n_rows, -1)


def _segment_fields(frame: Frame, definition: Definition) -> dict[str, str]:
    """A program that logs may not know yet of a segment that was added later."""
    fields = _fields(frame, "segment", definition.segments)
    for name in definition.segments:
        if name not in fields and name not in definition.added_segments:
            detail = f"Send one column for the segment {quote(name)}, with null for no value."
            raise InvalidInput(detail, name)
    return fields


def _fields(frame: Frame, noun: str, names: list[str]) -> dict[str, str]:
    """The field that holds each segment, or each feature, that was sent."""
    prefix = f"{noun}s/"
    fields = {name: name for name in names if name in frame}
    for field in (each for each in frame.columns if each.startswith(prefix)):
        name = field.removeprefix(prefix)
        if name not in names:
            detail = f"There is no such {noun}. This monitor has {listing(names) or 'none'}."
            raise InvalidInput(detail, *path_of(field))
        if name in fields and not _are_equal(frame.columns[name], frame.columns[field]):
            raise InvalidInput(f"Send one column for the {noun} {quote(name)}.", name)
        fields[name] = field
    return fields


def _are_equal(one: object, other: object) -> bool:
    if isinstance(one, Numeric) and isinstance(other, Numeric):
        return np.array_equal(one.array, other.array, equal_nan=True)
    return isinstance(one, Coded) and isinstance(other, Coded) and _cells(one) == _cells(other)


def _cells(column: Coded) -> list[Any]:
    """A gap among numbers is NaN, which equals nothing."""
    return column.map(lambda cell: None if is_blank(cell) else cell).tolist()


def _feature(frame: Frame, field: str) -> Column:
    return frame.converted(field, _storable) if frame.is_coded(field) else frame.numeric(field)


def _segment_value(cell: Any) -> str | None:
    return _storable(as_key(cell))


def _storable(value: str | None) -> str | None:
    if value and not is_storable(value):
        raise InvalidInput(f"{quote(value)} cannot be a segment's or feature's value. {KEY_RULE}")
    return value


def _key_at(column: Coded, row: int) -> Coded:
    return Coded(_FIRST_CODE, [column.values[column.codes[row]]])


def _feature_at(column: Column, row: int) -> Column:
    if isinstance(column, Coded):
        return _key_at(column, row)
    return Numeric(column.array[row : row + 1])


def _joined_keys(columns: Sequence[Coded]) -> Coded:
    return Coded.of([value for column in columns for value in column.tolist()])


def _joined_feature(columns: Sequence[Column]) -> Column:
    if texts := [column for column in columns if isinstance(column, Coded)]:
        return _joined_keys(texts)
    return Numeric(np.concatenate([each.array for each in columns if isinstance(each, Numeric)]))
