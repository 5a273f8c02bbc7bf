"""The OpenAPI document. FastAPI cannot see the schemas of routes that read their own bodies."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts
from pydantic import TypeAdapter

from app import __version__
from app.routes.openapi_schemas import Json, tidy_document
from app.routes.openapi_tables import RECORDS, TABLE_CONTENT, TABLE_SCHEMAS, QueryParameters
from app.routes.operation import Operation
from app.schemas.body import Body
from app.schemas.problem import Problem
from app.server.problems import MEDIA_TYPE

F = TypeVar("F", bound=Callable[..., Any])

_DESCRIPTION = (
    "Scores machine-learning predictions. An undefined value is null, with a note that says why. "
    "Errors are RFC 9457 problem details.\n\n"
    "A JSON object holds a whole request, and needs no query. The body may also be a table: CSV, "
    "NDJSON, a JSON array of records, Arrow or Parquet. The query then holds the options, and "
    "names the column of each field. Any body may be gzip-encoded."
)
_REFUSALS = {
    "400": "The body cannot be read.",
    "408": "The upload stalled.",
    "413": "The request is past a limit.",
    "415": "The format is unknown.",
    "422": "The request breaks a rule.",
    "503": "The service is busy. Try again after Retry-After.",
}


@dataclass(frozen=True)
class _Exchange:
    """The schemas that a route's body may follow, and its answer's if FastAPI has none."""

    requests: tuple[type[Body], ...]
    response: Any = None
    has_text: bool = False


_READERS: dict[Any, _Exchange] = {}


def reads(*requests: type[Body]) -> Callable[[F], F]:
    """Declare what an endpoint that reads its own body takes: any one of these."""

    def declare(endpoint: F) -> F:
        _READERS[endpoint] = _Exchange(requests)
        return endpoint

    return declare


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
            _complete(super().openapi(), dict(self._exchanges()))
        return super().openapi()

    def _exchanges(self) -> Iterator[tuple[tuple[str, str], _Exchange]]:
        for route in iter_route_contexts(self.routes):
            exchange = _READERS.get(route.endpoint)
            owner = getattr(route.endpoint, "__self__", None)
            if isinstance(owner, Operation):
                exchange = _Exchange((owner.request(),), owner.response(), bool(owner.as_text))
            if exchange and route.path:
                yield from (((route.path, each.lower()), exchange) for each in route.methods or ())


def _complete(document: Json, exchanges: dict[tuple[str, str], _Exchange]) -> None:
    types = {t for each in exchanges.values() for t in (*each.requests, each.response) if t}
    references = _add_schemas(document, {Problem, *types})
    tidy_document(document)
    components = document["components"]
    parameters = QueryParameters(components["schemas"])
    for (path, method), exchange in exchanges.items():
        operation = document["paths"][path][method]
        operation["requestBody"] = _request_body(exchange.requests, references)
        operation["responses"] = _responses(operation["responses"], exchange, references)
        if _takes_tables(exchange.requests[0]):
            operation.setdefault("parameters", []).extend(parameters.of(exchange.requests))
    problem = {MEDIA_TYPE: {"schema": references[Problem]}}
    components["parameters"] = dict(sorted(parameters.components.items()))
    components["responses"] = {
        f"Problem{status}": {"description": text, "content": problem}
        for status, text in _REFUSALS.items()
    }


def _add_schemas(document: Json, types: set[Any]) -> dict[Any, Json]:
    """Returns a reference to each."""
    ordered = sorted((each for each in types if not _is_table(each)), key=lambda t: t.__name__)
    found, definitions = TypeAdapter.json_schemas(
        [(each, "validation", TypeAdapter(each)) for each in ordered],
        ref_template="#/components/schemas/{model}",
    )
    components = document.setdefault("components", {})
    schemas = components.get("schemas", {}) | definitions["$defs"] | TABLE_SCHEMAS
    components["schemas"] = dict(sorted(schemas.items()))
    return {each: schema for (each, _), schema in found.items()}


def _request_body(requests: tuple[type[Body], ...], references: dict[Any, Json]) -> Json:
    first = requests[0]
    schemas = [RECORDS] if _is_table(first) else [references[each] for each in requests]
    as_json = {"schema": {"anyOf": schemas} if schemas[1:] else schemas[0]}
    if example := getattr(first, "example", None):
        as_json["example"] = example
    tables = TABLE_CONTENT if _takes_tables(first) else {}
    return {"required": True, "content": {"application/json": as_json, **tables}}


def _responses(declared: Json, exchange: _Exchange, references: dict[Any, Json]) -> Json:
    refusals = {status: {"$ref": f"#/components/responses/Problem{status}"} for status in _REFUSALS}
    responses = refusals | declared
    if exchange.response:
        content = {"application/json": {"schema": references[exchange.response]}}
        if exchange.has_text:
            content["text/plain"] = {"schema": {"type": "string"}}
        responses["200"] = {"description": "The result.", "content": content}
    return dict(sorted(responses.items()))


def _is_table(schema: Any) -> bool:
    return issubclass(schema, Body) and "table" in schema.layout().values()


def _takes_tables(request: type[Body]) -> bool:
    return not set(request.layout().values()) <= {"option", "list"}
