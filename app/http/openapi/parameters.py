"""The query parameters that FastAPI does not see: those of a table, and those of a monitor."""

from collections.abc import Collection, Sequence
from itertools import count

from app.decoding.layout import COLUMN_KINDS, Kind
from app.decoding.query import DECIMAL, MARKS
from app.http.openapi.tidying import Json, tidy_request
from app.schemas.body import Body

_TEXT = {"type": "string"}
_DECIMAL_MARK = {
    "type": "string",
    "enum": list(MARKS),
    "description": "The decimal mark of a CSV file whose numbers do not show it, such as 1,234.",
}
# Each key of an object in the query is a parameter of its own.
_FILTERS = {
    "type": "object",
    "additionalProperties": _TEXT,
    "examples": [{}],  # otherwise the page at /docs makes one up, and sends it
    "description": 'The values to keep of each segment: `{"segment.region": "north,south"}` '
    "is sent as `segment.region=north,south`.",
}


class QueryParameters:
    """Each distinct parameter is a component, which operations refer to."""

    def __init__(self, schemas: Json) -> None:
        self.schemas = schemas
        self.components: Json = {}

    def of_table(self, requests: Sequence[type[Body]]) -> list[Json]:
        columns = {}
        options = {}
        for request in requests:
            for field, kind in request.layout().items():
                if kind in COLUMN_KINDS:
                    columns[field] = _column_names(field, kind)
                elif kind != "table":
                    options[field] = self.schemas[request.__name__]["properties"][field]
        ordered = sorted(columns, key=lambda field: ("_true" not in field, "y_" not in field))
        parameters = {field: columns[field] for field in ordered} | options
        return [self._refer(*each) for each in (parameters | {DECIMAL: _DECIMAL_MARK}).items()]

    def of_monitor(self, options: Sequence[type[Body]], declared: Collection[str]) -> list[Json]:
        """The filters, and the options of every task but those that the route has `declared`."""
        parameters = {"filters": _FILTERS}
        for schema in options:
            parameters |= tidy_request(schema.model_json_schema())["properties"]
        return [
            self._refer(name, each) for name, each in parameters.items() if name not in declared
        ]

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
    if kind == "features":
        description = "A table's columns, separated by commas. By default, all that are not "
        return _TEXT | {"description": description + "otherwise used, ids or predictions."}
    if kind == "groups":
        return _TEXT | {"description": "A table's columns of keys, separated by commas."}
    description = (
        f"The column of a table that holds {field}, if not one of that name. "
        "For a matrix, several, separated by commas. Empty for none."
    )
    return _TEXT | {"description": description}
