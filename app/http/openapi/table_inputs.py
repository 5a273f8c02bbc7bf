"""Tables in the OpenAPI document: their bodies, and the query parameters that go with them."""

from collections.abc import Sequence
from itertools import count

from app.decoding.layout import COLUMN_KINDS, Kind
from app.decoding.query import DECIMAL, MARKS
from app.http.openapi.declarations import reference
from app.http.openapi.tidying import Json, without_null
from app.schemas.body import Body

_BINARY = {"type": "string", "format": "binary"}
_TEXT = {"type": "string"}

RECORDS: Json = {
    "type": "array",
    "minItems": 1,
    "items": {"type": "object", "additionalProperties": True},
}
TABLE_SCHEMAS: Json = {
    "Csv": _TEXT | {"description": "A header, then rows. Commas, semicolons, tabs or bars."},
    "Ndjson": _TEXT | {"description": "A JSON object on each line."},
    "Arrow": _BINARY | {"description": "Arrow IPC, as a stream or a file."},
    "Parquet": _BINARY | {"description": "A Parquet file."},
}
TABLE_CONTENT: Json = {
    media_type: {"schema": reference(name)}
    for media_type, name in {
        "text/csv": "Csv",
        "application/x-ndjson": "Ndjson",
        "application/vnd.apache.arrow.stream": "Arrow",
        "application/vnd.apache.arrow.file": "Arrow",
        "application/vnd.apache.parquet": "Parquet",
    }.items()
}
_DECIMAL_MARK = {
    "type": "string",
    "enum": list(MARKS),
    "description": "The decimal mark of a CSV file whose numbers do not show it, such as 1,234.",
}


class QueryParameters:
    """Each distinct parameter is a component, which operations refer to."""

    def __init__(self, schemas: Json) -> None:
        self.schemas = schemas
        self.components: Json = {}

    def of(self, requests: Sequence[type[Body]]) -> list[Json]:
        columns = {}
        options = {}
        for request in requests:
            for field, kind in request.layout().items():
                if kind in COLUMN_KINDS:
                    columns[field] = _column_names(field, kind)
                elif kind != "table":
                    options[field] = _option(self.schemas[request.__name__]["properties"][field])
        ordered = sorted(columns, key=lambda field: ("_true" not in field, "y_" not in field))
        parameters = {field: columns[field] for field in ordered} | options
        return [self._refer(*each) for each in (parameters | {DECIMAL: _DECIMAL_MARK}).items()]

    def _refer(self, name: str, schema: Json) -> Json:
        parameter: Json = {"name": name, "in": "query", "schema": dict(schema)}
        if description := parameter["schema"].pop("description", None):
            parameter["description"] = description
        keys = (name if number == 1 else f"{name}_{number}" for number in count(1))
        key = next(
            each for each in keys if self.components.setdefault(each, parameter) == parameter
        )
        return {"$ref": f"#/components/parameters/{key}"}


def _column_names(field: str, kind: Kind) -> Json:
    if kind == "groups":
        return _TEXT | {"description": "A table's columns of keys, separated by commas."}
    description = (
        f"The column of a table that holds {field}, if not one of that name. "
        "For a matrix, several, separated by commas. Empty for none."
    )
    return _TEXT | {"description": description}


def _option(schema: Json) -> Json:
    plain = without_null(schema)
    if "null" in plain.get("description", "") and None in schema.get("enum", ()):
        plain["enum"].append("null")  # it means something of its own
    return plain
