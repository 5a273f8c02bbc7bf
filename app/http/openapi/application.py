"""The application's OpenAPI document, completed for the routes that read their own bodies."""

from collections.abc import Sequence
from typing import Any

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts
from pydantic import TypeAdapter

from app import __version__
from app.decoding.layout import OPTION_KINDS
from app.http.openapi.declarations import (
    BODY_REFUSALS,
    Exchange,
    Part,
    exchange_of,
    problem_response,
)
from app.http.openapi.parameters import QueryParameters
from app.http.openapi.tidying import Json, reachable, tidy_document
from app.http.openapi.unions import unwrap_unions
from app.schemas.body import Body
from app.schemas.problem import Problem

Exchanges = dict[tuple[str, str], Exchange]  # by path and method

_DESCRIPTION = (
    "Scores machine-learning predictions. An undefined value is null, with a note that says why. "
    "Errors are RFC 9457 problem details.\n\n"
    "A JSON object holds a whole request, and needs no query. The body may also be a table: CSV, "
    "NDJSON, a JSON array of records, Arrow or Parquet. The query then holds the options, and "
    "names the column of each field. Any body may be gzip-encoded."
)
_REFUSALS = {
    str(status): {"$ref": f"#/components/responses/Problem{status}"} for status in BODY_REFUSALS
}
_NAMED_COLUMNS = {"type": "object", "additionalProperties": {"type": "array", "items": {}}}
# Generators support few media types, and this one serves for every format.
_TABLE_CONTENT = {
    "application/octet-stream": {
        "schema": {
            "type": "string",
            "format": "binary",
            "description": "A table: CSV, NDJSON, JSON records, Arrow or Parquet. Its first bytes "
            "tell which. It may also be sent under its own media type, such as text/csv.",
        }
    }
}


class DocumentedApp(FastAPI):
    def __init__(self, **options: Any) -> None:
        super().__init__(
            title="Scoreline",
            version=__version__,
            description=_DESCRIPTION,
            openapi_url=None,
            docs_url=None,
            redoc_url=None,
            redirect_slashes=False,
            **options,
        )

    @property
    def route_paths(self) -> list[str]:
        return [route.path for route in iter_route_contexts(self.routes) if route.path]

    def openapi(self) -> Json:
        if self.openapi_schema is None:
            _complete(super().openapi(), self._exchanges("body"), self._exchanges("query"))
        return super().openapi()

    def _exchanges(self, part: Part) -> Exchanges:
        return {
            (route.path, method.lower()): exchange
            for route in iter_route_contexts(self.routes)
            if route.path and (exchange := exchange_of(route.endpoint, part))
            for method in route.methods or ()
        }


def _complete(document: Json, bodies: Exchanges, queries: Exchanges) -> None:
    requests = {request for each in bodies.values() for request in each.requests}
    answers = {each.response for each in (bodies | queries).values() if each.response}
    references = _add_schemas(document, {Problem, *requests, *answers})
    tidy_document(document, {request.__name__ for request in requests})
    components = document["components"]
    parameters = QueryParameters(components["schemas"])
    for (path, method), exchange in bodies.items():
        operation = document["paths"][path][method]
        operation["requestBody"] = _request_body(exchange.requests, references)
        responses = _REFUSALS | operation["responses"] | _result(exchange, references)
        operation["responses"] = dict(sorted(responses.items()))
        if _takes_tables(exchange.requests[0]):
            operation.setdefault("parameters", []).extend(parameters.of_table(exchange.requests))
    for (path, method), exchange in queries.items():
        operation = document["paths"][path][method]
        declared = {parameter["name"] for parameter in operation["parameters"]}
        operation["parameters"] += parameters.of_monitor(exchange.requests, declared)
        operation["responses"] |= _result(exchange, references)
    components["parameters"] = dict(sorted(parameters.components.items()))
    components["responses"] = {
        f"Problem{status}": problem_response(text) for status, text in BODY_REFUSALS.items()
    }
    unwrap_unions(document)


def _add_schemas(document: Json, types: set[Any]) -> dict[Any, Json]:
    """Add the types to the document's components, and return a reference to each."""
    ordered = sorted((each for each in types if not _is_table(each)), key=lambda t: t.__name__)
    found, definitions = TypeAdapter.json_schemas(
        [(each, "validation", TypeAdapter(each)) for each in ordered],
        ref_template="#/components/schemas/{model}",
    )
    components = document.setdefault("components", {})
    schemas = components.get("schemas", {}) | reachable(definitions["$defs"], list(found.values()))
    components["schemas"] = dict(sorted(schemas.items()))
    return {each: schema for (each, _), schema in found.items()}


def _request_body(requests: Sequence[type[Body]], references: dict[Any, Json]) -> Json:
    first = requests[0]
    schemas = [_NAMED_COLUMNS] if _is_table(first) else [references[each] for each in requests]
    as_json = {"schema": {"anyOf": schemas} if schemas[1:] else schemas[0]}
    if example := getattr(first, "example", None):
        as_json["example"] = example
    tables = _TABLE_CONTENT if _takes_tables(first) else {}
    return {"required": True, "content": {"application/json": as_json, **tables}}


def _result(exchange: Exchange, references: dict[Any, Json]) -> Json:
    if exchange.response is None:
        return {}
    content = {"application/json": {"schema": references[exchange.response]}}
    if exchange.has_text:
        content["text/plain"] = {"schema": {"type": "string"}}
    return {"200": {"description": "The result.", "content": content}}


def _is_table(schema: Any) -> bool:
    return issubclass(schema, Body) and "table" in schema.layout().values()


def _takes_tables(request: type[Body]) -> bool:
    return not set(request.layout().values()) <= set(OPTION_KINDS)
