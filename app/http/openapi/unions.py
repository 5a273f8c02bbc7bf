"""Unions that generated clients take and give as plain values.

openapi-generator makes a wrapper class of each union, and then refuses a plain list of labels.
It makes none for alternatives that stand beside `items: {}`. That keyword allows everything, so
validators and other generators still see the exact types.
"""

from typing import Any

from app.http.openapi.tidying import Json


def unwrap_unions(node: Any) -> None:
    """Rewrite each union in a part of the document, in place."""
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            unwrap_unions(child)
    if isinstance(node, dict):
        _unwrap(node)


def _unwrap(schema: Json) -> None:
    types = schema.get("type")
    if isinstance(types, list) and len(set(types) - {"null"}) > 1:
        schema["oneOf"] = [{"type": each} for each in schema.pop("type")]
    if "anyOf" in schema or "oneOf" in schema:
        schema.setdefault("items", {})
