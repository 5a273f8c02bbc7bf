"""Answers as responses. The thread that computed a long answer also writes it out."""

import re
from typing import NamedTuple

from fastapi import Request, Response

from app.core.budget import Budget
from app.core.resources import ANSWER_PARTS
from app.http.long_answers import to_json_in_pieces
from app.operations.answer_json import to_json

_SHORT_ANSWER = 1 << 17  # bytes of Python objects
_JSON_OR_TEXT = ["application/json", "text/plain"]
_QUALITY = re.compile(r";\s*q\s*=\s*([01]?\.[0-9]+|[01])")


def json_response(answer: object, budget: Budget) -> Response:
    is_short = sum(map(budget.reserved, ANSWER_PARTS)) < _SHORT_ANSWER
    text = to_json(answer) if is_short else to_json_in_pieces(answer, budget)
    return Response(text, media_type="application/json")


def text_response(text: str) -> Response:
    return Response(text, headers={"X-Content-Type-Options": "nosniff"}, media_type="text/plain")


def prefers_text(request: Request) -> bool:
    """Clients such as Spring's and axios accept both alike, and mean JSON."""
    names_a_type = request.headers.get("accept", "*/*") != "*/*"
    return names_a_type and preferred_type(request, _JSON_OR_TEXT) == "text/plain"


def preferred_type(request: Request, offered: list[str]) -> str | None:
    """The first of those that the client likes best, if it accepts any."""
    qualities = {}
    for item in (request.headers.get("accept") or "*/*").lower().split(","):
        stated = _QUALITY.search(item)
        qualities[item.partition(";")[0].strip()] = float(stated[1]) if stated else 1.0
    liked = {
        name: _preference(qualities, [name, f"{name.partition('/')[0]}/*", "*/*"])
        for name in offered
    }
    best = max(offered, key=liked.__getitem__)
    return best if liked[best].quality > 0 else None


class _Preference(NamedTuple):
    quality: float
    is_named: bool  # at the same quality, a type that is named beats one that a wildcard covers


def _preference(qualities: dict[str, float], ranges: list[str]) -> _Preference:
    """The most specific range that the client lists decides."""
    quality = next((qualities[each] for each in ranges if each in qualities), 0)
    return _Preference(quality, ranges[0] in qualities)
