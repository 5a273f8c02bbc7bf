"""Requests of one row each, read as one batch: it takes little longer than one of them alone.

A row must mean the same either way, so only flat JSON objects with plain values are put together,
and only with those that have the same fields and types.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from pydantic_core import from_json, to_json

from app.core.budget import Budget
from app.core.errors import Refusal
from app.decoding.payload import Payload
from app.monitors.batch import Batch, SentBatch
from app.monitors.definition import Definition
from app.operations.validation import Validated
from app.prepare.features import is_number_or_gap

Row = dict[str, Any]

_JSON_TYPES = ("", "application/json", "application/json;charset=utf-8")


def read_together(
    batches: Sequence[SentBatch], definition: Definition, budget: Budget
) -> Iterator[tuple[int, Validated[Batch]]]:
    """Some of the batches, with their places. After a refusal, each must get its own answer."""
    for rows in _alike(batches, definition):
        read = batches[min(rows)].read
        payload = Payload(to_json(_columns(list(rows.values()), definition)), "", "", "")
        with suppress(Refusal):
            whole = read(payload, definition, budget)
            for place, batch in zip(rows, whole.body.rows(), strict=True):
                yield place, Validated(batch, whole.decoded)


def _alike(batches: Sequence[SentBatch], definition: Definition) -> list[dict[int, Row]]:
    if len(batches) == 1:
        return []
    by_form: dict[Hashable, dict[int, Row]] = defaultdict(dict)
    for place, (payload, read, _) in enumerate(batches):
        row = _flat_object(payload)
        if row and _stands_alone(row, definition):
            by_form[read, *row, *map(type, row.values())][place] = row
    return [rows for rows in by_form.values() if len(rows) > 1]


def _flat_object(payload: Payload) -> Row:
    """Empty for any other body. A key that comes twice shows as a comma too many."""
    body = payload.body[:]
    is_flat = body.rfind(b"{") == 0 and b"[" not in body
    is_json = payload.content_type.lower().replace(" ", "") in _JSON_TYPES
    if is_flat and is_json and not (payload.query or payload.content_encoding):
        with suppress(ValueError):
            row: Row = from_json(body)
            return row if len(row) == body.count(b",") + 1 else {}
    return {}


def _stands_alone(row: Row, definition: Definition) -> bool:
    """Whether no value depends on the rest of its column, as "N/A" in a feature does."""
    outputs = () if definition.labels else ("y_true", "y_pred")
    if any(type(row.get(name)) is str for name in ("y_score", "sample_weight", *outputs)):
        return False  # it may spell a list of numbers
    texts = (cell for cell in map(row.get, definition.features) if type(cell) is str)
    return not any(map(is_number_or_gap, texts))


def _columns(rows: list[Row], definition: Definition) -> dict[str, list[Any] | None]:
    """A null is a missing value of a segment or a feature. Any other field is then absent."""
    own = {*definition.segments, *definition.features}
    return {
        name: [row[name] for row in rows] if cell is not None or name in own else None
        for name, cell in rows[0].items()
    }
