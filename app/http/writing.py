"""Answers as responses. The thread that computed a long answer also writes it out."""

from fastapi import Request, Response
from pydantic_core import to_json


def json_response(answer: object) -> Response:
    return Response(to_json(answer), media_type="application/json")


def text_response(text: str) -> Response:
    return Response(text, headers={"X-Content-Type-Options": "nosniff"}, media_type="text/plain")


def prefers_text(request: Request) -> bool:
    """Libraries such as axios list text/plain after JSON, and mean JSON."""
    accepted = request.headers.get("accept", "")
    return "text/plain" in accepted.partition("application/json")[0]
