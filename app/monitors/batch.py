"""From a payload to rows that are ready to be stored."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from app.core.arrays import Floats
from app.core.budget import Budget
from app.core.columns import Coded, Numeric
from app.core.errors import InvalidInput
from app.core.messages import listing, quote
from app.decoding.payload import Payload
from app.monitors.definition import Definition
from app.operations.families import MONITORING
from app.operations.validation import validate
from app.prepare.frame import Frame
from app.prepare.gaps import without_gaps
from app.prepare.groups import as_key
from app.prepare.ids import KEY_RULE, distinct_ids, is_storable
from app.prepare.score_columns import (
    named_classes,
    ordered_scores,
    refuse_scores_of_predicted_class,
)
from app.prepare.times import instants
from app.prepare.values import NULL_WORDS, read_value
from app.prepare.weights import WEIGHT, checked_weights
from app.schemas.batches import ActualsSchema, BatchRequest, PredictionsSchema

_NESTED = "segments/"


@dataclass(frozen=True)
class Batch:
    ids: list[str] | None
    columns: dict[str, Floats]  # a class as its place in `labels`; y_true is NaN where unknown
    segments: dict[str, Coded]
    n_rows: int
    n_dropped: int


# Inside its context, the store's refusals are restated in the terms of the body too.
BatchReader = Callable[[Payload, Definition, Budget], AbstractContextManager[Batch]]


@contextmanager
def read_predictions(payload: Payload, definition: Definition, budget: Budget) -> Iterator[Batch]:
    schema = PredictionsSchema(MONITORING[definition.task].predictions, definition.segments)
    validated = validate(payload, schema, budget)
    with validated.decoded.explaining():
        yield _predictions(validated.body, definition, budget)


@contextmanager
def read_actuals(payload: Payload, definition: Definition, budget: Budget) -> Iterator[Batch]:
    validated = validate(payload, ActualsSchema(MONITORING[definition.task].actuals), budget)
    with validated.decoded.explaining():
        frame = _with_stored_targets(Frame.of(validated.body.columns, budget), definition)
        yield _batch(without_gaps(frame, validated.body.missing), {}, {})


def _predictions(request: BatchRequest, definition: Definition, budget: Budget) -> Batch:
    if "id" not in request.columns and "y_true" not in request.columns:
        raise InvalidInput("No label could ever join these rows. Send id, or y_true.", "id")
    frame = _with_stored_targets(Frame.of(request.columns, budget), definition)
    segment_fields = _segment_fields(frame, definition.segments)
    keys = {field: frame.converted(field, _segment_value) for field in segment_fields.values()}
    # A row that has an id may get its truth later, so there a gap is no fault.
    optional = ["y_true"] if "id" in frame else []
    frame = without_gaps(frame.with_columns(keys), request.missing, optional)

    columns = {}
    if WEIGHT in frame:  # a row of weight 0 stays, because it withdraws any earlier row of its id
        columns[WEIGHT] = checked_weights(frame)
    if "timestamp" in frame:
        columns["timestamp"] = instants(frame, "timestamp", request.timezone)
    if "y_score" in frame:
        columns["y_score"] = _class_scores(frame, definition)
    segments = {name: frame.coded(field) for name, field in segment_fields.items()}
    return _batch(frame, columns, segments)


def _batch(frame: Frame, columns: dict[str, Floats], segments: dict[str, Coded]) -> Batch:
    targets = {field: frame.array(field) for field in ("y_true", "y_pred") if field in frame}
    ids = distinct_ids(frame)
    return Batch(ids, columns | targets, segments, frame.n_rows, frame.n_dropped or 0)


def _with_stored_targets(frame: Frame, definition: Definition) -> Frame:
    targets = {
        field: Numeric(_stored_target(frame, field, definition))
        for field in ("y_true", "y_pred")
        if field in frame
    }
    return frame.with_columns(targets)


def _stored_target(frame: Frame, field: str, definition: Definition) -> Floats:
    if frame.is_coded(field):
        codes = frame.converted(field, partial(_class_code, definition))
        return np.array(codes.values, np.float64)[codes.codes]
    if frame.array(field).size != frame.n_rows:
        detail = "Send one value per row. For several outputs, use several monitors."
        raise InvalidInput(detail, field)
    return frame.array(field).ravel()


def _class_code(definition: Definition, cell: Any) -> float:
    """NaN for a gap. "NA" and "NULL" are gaps too, unless the monitor has such a class."""
    value = read_value(cell)
    spelt = cell if isinstance(cell, str) else value
    label = spelt if value is None else definition.vocabulary.of_name(spelt)
    if label in definition.class_codes:
        return definition.class_codes[label]
    if value is None or cell in NULL_WORDS:
        return np.nan
    classes = listing(definition.class_codes)
    raise InvalidInput(f"{quote(cell)} is not a class of this monitor. Use {classes}.")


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


def _segment_fields(frame: Frame, segments: list[str]) -> dict[str, str]:
    """The field that holds each segment."""
    for field in frame.columns:
        name = field.removeprefix(_NESTED)
        if field.startswith(_NESTED) and name not in segments:
            known = listing(segments) or "none"
            detail = f"There is no such segment. This monitor has {known}."
            raise InvalidInput(detail, "segments", name)
    fields = {}
    for name in segments:
        sent = [field for field in (_NESTED + name, name) if field in frame]
        if not sent or not _are_equal(frame.coded(sent[0]), frame.coded(sent[-1])):
            raise InvalidInput(f"Send one column for the segment {quote(name)}.", name)
        fields[name] = sent[0]
    return fields


def _are_equal(one: Coded, other: Coded) -> bool:
    return one is other or one.tolist() == other.tolist()


def _segment_value(cell: Any) -> str | None:
    value = as_key(cell)
    if value and not is_storable(value):
        raise InvalidInput(f"{quote(value)} cannot be a segment's value. {KEY_RULE}")
    return value
