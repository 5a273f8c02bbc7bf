"""Schemas as code generators like them: one `type` for a union, and no titles or defaults."""

import json
import re
from collections.abc import Collection
from typing import Any

Json = dict[str, Any]

_REFERENCE = re.compile(r'"#/components/schemas/([^"]+)"')
_WORDING = {"description", "examples"}


def tidy_document(document: Json, requests: Collection[str]) -> None:
    """`requests` names the schemas of bodies."""
    schemas = document["components"]["schemas"]
    for name, schema in schemas.items():
        schemas[name] = tidy_request(schema) if name in requests else _tidy(schema)
    _tidy_below(document["paths"])


def reachable(schemas: Json, roots: list[Json]) -> Json:
    """On Python 3.14, pydantic also lists the classes that columns are validated into."""
    kept: Json = {}
    pending = list(roots)
    while pending:
        for name in _REFERENCE.findall(json.dumps(pending.pop())):
            if name not in kept:
                kept[name] = schemas[name]
                pending.append(schemas[name])
    return kept


def tidy_request(schema: Json) -> Json:
    """No field allows null, since some clients would send it for a field that was left out."""
    tidy = _tidy(schema)
    fields = {name: _without_null(field) for name, field in tidy["properties"].items()}
    return tidy | {"properties": fields}


def _without_null(schema: Json) -> Json:
    plain = dict(schema)
    if isinstance(plain.get("type"), list):
        plain["type"] = _one_or_all([each for each in plain["type"] if each != "null"])
    if "enum" in plain:
        plain["enum"] = [each for each in plain["enum"] if each is not None]
    if "anyOf" in plain:
        arms = [_without_null(arm) for arm in plain.pop("anyOf") if arm != {"type": "null"}]
        plain = ({"anyOf": arms} if arms[1:] else arms[0]) | plain
    return plain


def _tidy_below(node: Any) -> None:
    if isinstance(node, dict) and "schema" in node:
        is_parameter = "in" in node
        schema = node["schema"]
        node["schema"] = _without_null(_property(schema)) if is_parameter else _tidy(schema)
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            _tidy_below(child)


def _tidy(schema: Json) -> Json:
    tidy = {key: value for key, value in schema.items() if key != "title"}
    for key in ("items", "additionalProperties"):
        if isinstance(tidy.get(key), dict):
            tidy[key] = _tidy(tidy[key])
    if "properties" in tidy:
        # What must be sent comes first.
        names = sorted(tidy["properties"], key=lambda name: name not in tidy.get("required", ()))
        tidy["properties"] = {name: _property(tidy["properties"][name]) for name in names}
    if "anyOf" in tidy:
        arms = list(map(_tidy, tidy.pop("anyOf")))
        tidy = (_merged(arms) or {"anyOf": arms}) | tidy
    return tidy


def _property(schema: Json) -> Json:
    """Some generators make a property with a `default` a required one, so it is told in words."""
    tidy = _tidy(schema)
    if (default := tidy.pop("default", None)) is not None:
        told = f"{tidy.get('description', '')} Default: `{json.dumps(default)}`."
        tidy["description"] = told.strip()
    return tidy


def _merged(arms: list[Json]) -> Json | None:
    """One schema that says what the arms do, if there is one."""
    arms = [_as_enum(arm) for arm in arms]
    if not all(isinstance(arm.get("type"), str) for arm in arms):
        return None
    types = list(dict.fromkeys(arm["type"] for arm in arms))
    values = [arm for arm in arms if arm["type"] != "null"]
    if all(arm.keys() - _WORDING == {"type", "enum"} for arm in values):
        names = [name for arm in values for name in arm["enum"]]
        return {"type": _one_or_all(types), "enum": names + [None] * ("null" in types)}
    if len(values) == 1:
        return values[0] | {"type": _one_or_all(types)}
    if all(arm.keys() == {"type"} for arm in values):
        return {"type": _one_or_all([t for t in types if t != "integer" or "number" not in types])}
    return None


def _as_enum(arm: Json) -> Json:
    return {"type": arm.get("type"), "enum": [arm["const"]]} if "const" in arm else arm


def _one_or_all(types: list[str]) -> str | list[str]:
    return types[0] if len(types) == 1 else types
