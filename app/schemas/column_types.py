"""The types of column fields: what the decoders are told, the validator, and the JSON schema."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import PlainValidator, WithJsonSchema

from app.core.columns import Coded, Column, Lists, Numeric
from app.core.texts import Texts
from app.decoding.layout import Kind
from app.prepare.conversion import to_codes, to_groups, to_labels, to_numbers
from app.prepare.features import to_features, to_finite_features
from app.prepare.ids import to_ids
from app.prepare.list_columns import to_lists, to_number_rows, to_targets, to_texts
from app.prepare.times import to_times


@dataclass(frozen=True)
class Holds:
    """Marks a field as a column, and tells the decoders which kind."""

    kind: Kind


def _list_of(*types: str) -> dict[str, Any]:
    return _rows_of({"anyOf": [{"type": each} for each in types]})


def _rows_of(row: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "minItems": 1, "items": row}


def _lists_of(*types: str) -> dict[str, Any]:
    """A list in each row, which may be empty."""
    return _rows_of({"type": "array", "items": _list_of(*types)["items"]})


def _column_or_lists(*types: str) -> WithJsonSchema:
    return WithJsonSchema({"anyOf": [_list_of(*types), _lists_of(*types)]})


_NUMBERS = _list_of("number", "null")
_LABELS = _list_of("integer", "string", "boolean", "null")
_KEYS = _list_of("string", "number", "boolean", "null")
_IDS = _list_of("string", "integer")
_TIMES = _list_of("string", "integer", "null")

_numbers = PlainValidator(lambda column: to_numbers(column))
_score_rows = PlainValidator(lambda column: to_number_rows(column))
_grade_rows = PlainValidator(lambda column: to_number_rows(column, booleans=True))

NumberList = Annotated[Numeric, Holds("numbers"), _numbers, WithJsonSchema(_NUMBERS)]
Numbers = Annotated[
    Numeric, Holds("numbers"), _numbers, WithJsonSchema({"anyOf": [_NUMBERS, _rows_of(_NUMBERS)]})
]
Labels = Annotated[Coded, Holds("labels"), PlainValidator(to_labels), WithJsonSchema(_LABELS)]
Answers = Annotated[Coded, Holds("labels"), PlainValidator(to_codes), WithJsonSchema(_LABELS)]
Targets = Annotated[
    Coded | Numeric | Lists[Coded],
    Holds("labels"),
    PlainValidator(to_targets),
    WithJsonSchema({"anyOf": [_LABELS, _lists_of("number", "string", "boolean", "null")]}),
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
LoggedFeatures = Annotated[
    dict[str, Column],
    Holds("groups"),  # a monitor names its own, so a table's spare columns are not taken
    PlainValidator(to_finite_features),
    WithJsonSchema({"type": "object", "minProperties": 1, "additionalProperties": _KEYS}),
]
Ids = Annotated[Coded, Holds("ids"), PlainValidator(to_ids), WithJsonSchema(_IDS)]
Times = Annotated[Numeric | Coded, Holds("times"), PlainValidator(to_times), WithJsonSchema(_TIMES)]

# Ranking
Relevances = Annotated[
    Numeric | Lists[Numeric],
    Holds("numbers"),
    _grade_rows,
    _column_or_lists("number", "boolean", "null"),
]
ScoreRows = Annotated[
    Numeric | Lists[Numeric], Holds("numbers"), _score_rows, _column_or_lists("number", "null")
]
QueryKeys = Annotated[Coded, Holds("ids"), PlainValidator(to_codes), WithJsonSchema(_KEYS)]
ItemIds = Annotated[Texts, Holds("items"), PlainValidator(to_texts), WithJsonSchema(_IDS)]
IdLists = Annotated[
    Lists[Any] | Coded,
    Holds("item_lists"),
    PlainValidator(to_lists),
    WithJsonSchema(_lists_of("string", "integer")),
]
GradeLists = Annotated[
    Lists[Any] | Coded, Holds("keys"), PlainValidator(to_lists), WithJsonSchema(_lists_of("number"))
]
