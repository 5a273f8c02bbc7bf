"""Each JSON example again as CSV, TSV and NDJSON, for the page at /docs.

Generators warn of these media types, so the document that they read does not have them.
"""

import csv
import json
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from io import StringIO
from typing import Any

from app.http.openapi.tidying import Json

Table = dict[str, list[Any]]

_ANY_TABLE = "application/octet-stream"


def with_table_examples(document: Json) -> Json:
    copy = deepcopy(document)
    for operations in copy["paths"].values():
        for operation in operations.values():
            if _ANY_TABLE in operation.get("requestBody", {}).get("content", {}):
                _add_examples(operation, copy["components"]["parameters"])
    return copy


def _add_examples(operation: Json, shared_parameters: Json) -> None:
    """A table has no place for options, so they move to the query, which serves every format."""
    content = operation["requestBody"]["content"]
    example = content["application/json"]["example"]
    for place, reference in enumerate(operation["parameters"]):
        parameter = shared_parameters.get(reference.get("$ref", "").rpartition("/")[2])
        if parameter and _is_option(example, parameter["name"]):
            value = example.pop(parameter["name"])
            operation["parameters"][place] = parameter | {"example": value}
    table = _as_table(example)
    for media_type, write in _WRITERS.items():
        content[media_type] = {"schema": {"type": "string"}, "example": write(table)}
    content[_ANY_TABLE] = content.pop(_ANY_TABLE)  # last in the menu


def _is_option(example: Json, field: str) -> bool:
    return field in example and (
        field == "quantiles" or not isinstance(example[field], list | dict)
    )


def _as_table(example: Json) -> Table:
    """Each column is named so that it is found without the query."""
    table: Table = {}
    for field, value in example.items():
        if not isinstance(value, dict):
            table[field] = value
        elif field == "group_by":
            (table[field],) = value.values()
        else:
            table |= value
    return table


def _delimited(table: Table, separator: str) -> str:
    text = StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerow(table)
    writer.writerows(zip(*table.values(), strict=True))
    return text.getvalue()


def _json_lines(table: Table) -> str:
    rows = zip(*table.values(), strict=True)
    return "".join(json.dumps(dict(zip(table, row, strict=True))) + "\n" for row in rows)


_WRITERS: dict[str, Callable[[Table], str]] = {
    "text/csv": partial(_delimited, separator=","),
    "text/tab-separated-values": partial(_delimited, separator="\t"),
    # Swagger UI would send a quoted string under a media type that has "json" in its name.
    "text/plain": _json_lines,
}
