"""JSON written a piece at a time, so that its memory is reserved and other threads may run."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

import orjson

from app.core.budget import Budget
from app.core.resources import ANSWER_BYTES
from app.core.results import CountMatrix
from app.operations.answer_json import to_json

_PIECE = 1 << 18  # bytes
_MOST_RECORDS = 64  # in a piece: some may be far longer than those before them


def to_json_in_pieces(answer: object, budget: Budget) -> bytes:
    """An answer may repeat long keys and labels, so only writing it tells how large it is."""
    text = BytesIO()
    reserved = _PIECE
    for piece in _pieces(answer):
        if text.tell() + len(piece) > reserved:
            reserved = text.tell() + len(piece) + _PIECE
            budget.spend(ANSWER_BYTES, reserved)
        text.write(piece)
    return text.getvalue()


def _pieces(value: object) -> Iterator[bytes]:
    if isinstance(value, dict) and any(map(_is_nested, value.values())):
        yield from _object_pieces(value)
    elif isinstance(value, list) and value:
        yield from _list_pieces(value)
    elif isinstance(value, CountMatrix):
        yield from _matrix_pieces(value)
    else:
        yield to_json(value)


def _is_nested(value: object) -> bool:
    return isinstance(value, dict | list | CountMatrix) and bool(value)


def _object_pieces(fields: dict[str, Any]) -> Iterator[bytes]:
    for number, (name, value) in enumerate(fields.items()):
        yield b"%b%b:" % (b"," if number else b"{", to_json(name))
        yield from _pieces(value)
    yield b"}"


def _list_pieces(items: list[Any]) -> Iterator[bytes]:
    """The first item shows how many make a piece, unless items hold tables of their own."""
    yield b"["
    size = 0
    for piece in _pieces(items[0]):
        size += len(piece)
        yield piece
    most = _PIECE // 32 if isinstance(items[0], int | float) else _MOST_RECORDS
    step = min(_PIECE // size + 1, most)
    if step == 1 or _holds_tables(items[0]):
        for item in items[1:]:
            yield b","
            yield from _pieces(item)
    else:
        for start in range(1, len(items), step):
            yield b"," + to_json(items[start : start + step])[1:-1]
    yield b"]"


def _matrix_pieces(matrix: CountMatrix) -> Iterator[bytes]:
    step = _PIECE // matrix.cells[0].nbytes + 1
    for start in range(0, len(matrix), step):
        rows = orjson.dumps(matrix.cells[start : start + step], option=orjson.OPT_SERIALIZE_NUMPY)
        yield (b"," if start else b"[") + rows[1:-1]
    yield b"]"


def _holds_tables(item: object) -> bool:
    fields = item.values() if isinstance(item, dict) else ()
    nested = (value for field in fields if isinstance(field, dict) for value in field.values())
    return any(isinstance(value, list | CountMatrix) for value in nested)
