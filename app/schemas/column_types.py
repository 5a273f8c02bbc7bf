"""The types of column fields: what the decoders are told, the validator, and the JSON schema."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import PlainValidator, WithJsonSchema

from app.core.columns import Coded, Column, Numeric
from app.decoding.layout import Kind
from app.prepare.conversion import to_groups, to_labels, to_numbers, to_targets
from app.prepare.features import to_features
from app.prepare.ids import to_ids
from app.prepare.times import to_times


@dataclass(frozen=True)
class Holds:
    """Marks a field as a column, and tells the decoders which kind."""

    kind: Kind


def _list_of(*types: str) -> dict[str, Any]:
    return _rows_of({"anyOf": [{"type": each} for each in types]})


def _rows_of(row: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "minItems": 1, "items": row}


_NUMBERS = _list_of("number", "null")
_LABELS = _list_of("integer", "string", "boolean", "null")
_MARKS = _rows_of(_list_of("number", "boolean", "null"))
_KEYS = _list_of("string", "number", "boolean", "null")
_IDS = _list_of("string", "integer")
_TIMES = _list_of("string", "integer", "null")

_numbers = PlainValidator(lambda column: to_numbers(column))
_marks = PlainValidator(lambda column: to_numbers(column, booleans=True))

NumberList = Annotated[Numeric, Holds("numbers"), _numbers, WithJsonSchema(_NUMBERS)]
Matrix = Annotated[Numeric, Holds("numbers"), _numbers, WithJsonSchema(_rows_of(_NUMBERS))]
Numbers = Annotated[
    Numeric, Holds("numbers"), _numbers, WithJsonSchema({"anyOf": [_NUMBERS, _rows_of(_NUMBERS)]})
]
Relevances = Annotated[Numeric, Holds("numbers"), _marks, WithJsonSchema(_MARKS)]
Labels = Annotated[Coded, Holds("labels"), PlainValidator(to_labels), WithJsonSchema(_LABELS)]
Targets = Annotated[
    Coded | Numeric,
    Holds("labels"),
    PlainValidator(to_targets),
    WithJsonSchema({"anyOf": [_LABELS, _MARKS]}),
]
Keys = Annotated[Coded, Holds("labels"), PlainValidator(to_labels), WithJsonSchema(_KEYS)]
Groups = Annotated[
    dict[str, Coded],
    Holds("groups"),
    PlainValidator(to_groups),
    WithJsonSchema({"type": "object", "minProperties": 1, "additionalProperties": _KEYS}),
]
Features = Annotated[
    dict[str, Column],
    Holds("features"),
    PlainValidator(lambda columns: to_features(columns, codes=True)),
    WithJsonSchema({"type": "object", "minProperties": 1, "additionalProperties": _KEYS}),
]
Ids = Annotated[Coded, Holds("ids"), PlainValidator(to_ids), WithJsonSchema(_IDS)]
Times = Annotated[Numeric | Coded, Holds("times"), PlainValidator(to_times), WithJsonSchema(_TIMES)]
