"""An answer, or a part of one, as JSON."""

import pydantic_core


def to_json(answer: object) -> bytes:
    """A `CountMatrix` is written as the list of its rows."""
    return pydantic_core.to_json(answer, fallback=list)
