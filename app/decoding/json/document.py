"""JSON to columns, with no Python object made for a number.

Each array is cut out of the document and parsed in slices by a native parser. A slice stays in
the cache, bounds the parser's memory, and lets other threads have the interpreter in between.
The cuts are guesses that the parser confirms: one that falls inside a string leaves a slice
that does not parse, and the whole document is then read the ordinary way.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic_core import from_json, to_json

from app.core.arrays import Array
from app.core.budget import Budget
from app.core.errors import InvalidInput, Unreadable
from app.core.messages import quote
from app.core.resources import NESTING, PARSED, SCRATCH, VALUES
from app.decoding.buffers import Buffer, count_byte
from app.decoding.costs import json_cost
from app.decoding.json.coded_items import code_items
from app.decoding.json.number_arrays import NumberParser, are_exact, single_digits

_Text = Buffer | bytearray

_SLICE = 1 << 18
_SEPARATORS = {ord("["): b"],", ord('"'): b'",'}  # of items, by the first one's first byte
_LONG_AND_FLAT = rb"(?:[^][{},]*+,){2000}[^][{}]*+\}"  # the rest of an object
_OPENING = rb"(?:\A\s*+\{)?+"  # of the document, which is no column however long and flat
_TO_NEXT_COLUMN = re.compile(
    _OPENING + rb'(?:[^"\[{]++|"(?:[^"\\]++|\\.)*+"|\{(?!%b))*+([\[{])\s*+' % _LONG_AND_FLAT
)
_TO_PARSE_A_BYTE = 20  # natively
_IN_PLACE = 15  # bytes of a string that numpy keeps within the array
_MOST_ARRAYS = 1000
_DEEPEST_NATIVE = 200


@dataclass(frozen=True)
class Keyed:
    """A long object of plain values, such as a column that pandas has keyed by row."""

    keys: Array
    values: Any


def read_json(body: Buffer, budget: Budget) -> Any:
    """The document, with an array as a numpy array or a `Coded` where it can. Keys are unique."""
    _check_cells(body, budget)
    try:
        outline, arrays = _lift_arrays(body, budget)
        budget.reserve(PARSED, json_cost(outline) - 2 * len(outline))  # less the scratch
        from_json(outline)
    except ValueError:
        budget.reserve(PARSED, json_cost(body))
        outline = body[:]
        arrays = None
        _check_syntax(outline, budget)
    budget.checkpoint()
    return _fill(_DECODER.decode(outline.decode()), arrays, budget, depth=1)


def _lift_arrays(body: Buffer, budget: Budget) -> tuple[bytes, list[Any]]:
    """The document with `[i]` in place of its i-th outermost array or `Keyed`, and those."""
    view = memoryview(body)
    pieces: list[bytes | memoryview] = []
    arrays: list[Any] = []
    parser = NumberParser()
    position = 0
    while found := _TO_NEXT_COLUMN.match(body, position):
        if len(arrays) == _MOST_ARRAYS:
            raise ValueError("too many to be columns")
        pieces += view[position : found.start(1)], b"[%d]" % len(arrays)
        start = found.end()
        is_array = found[1] == b"["
        end = _end_of_array(body, start) if is_array else body.find(b"}", start)
        arrays.append((_array if is_array else _keyed)(body, start, end, parser, budget))
        position = end + 1
    pieces.append(view[position:])
    budget.reserve(SCRATCH, 2 * sum(map(len, pieces)))  # as bytes, and as text
    return b"".join(pieces), arrays


def read_items(text: bytearray, budget: Budget) -> Any:
    """An array, from its first item to its closing bracket. Raises ValueError if it is damaged."""
    return _array(text, 0, len(text) - 1, NumberParser(), budget)


def _end_of_array(body: Buffer, start: int) -> int:
    """Where the array whose items begin at `start` should close."""
    first = body[start : start + 1]
    if first == b"[":
        next_key = body.find(b'"', start)
        end = body.rfind(b"]", start, len(body) if next_key < 0 else next_key)
    else:
        end = body.find(b"]", start)
    if end < 0 or first == b"{":
        raise ValueError("not a column")
    return end


def _array(body: _Text, start: int, end: int, parser: NumberParser, budget: Budget) -> Any:
    if (digits := single_digits(memoryview(body)[start:end], budget)) is not None:
        return digits
    if (numbers := _numbers(body, start, end, parser, budget)) is not None:
        return numbers
    coded = code_items(memoryview(body)[start : end + 1], budget)
    return _items(body, start, end, budget) if coded is None else coded


def _keyed(body: _Text, start: int, end: int, parser: NumberParser, budget: Budget) -> Keyed:
    keys = []
    hashes = []
    values = bytearray()
    size = 0
    for text in _slices(body, start, end, budget, separator=b","):
        budget.reserve(SCRATCH, 2 * size + len(values) + json_cost(text))
        members = _DECODER.decode(f"{{{text[1:-1].decode()}}}")
        keys.append(np.array(list(members), "T"))
        hashes.append(np.fromiter(map(hash, members), np.int64))
        values += to_json(list(members.values()))[1:-1] + b","
        size += keys[-1].nbytes + sum(
            n for n in map(len, map(str.encode, members)) if n > _IN_PLACE
        )
    if not np.diff(np.sort(np.concatenate(hashes))).all():
        raise ValueError("a key may appear twice")
    values[-1:] = b"]"
    joined = budget.allocate(size, lambda: np.concatenate(keys))
    return Keyed(joined, _array(values, 0, len(values) - 1, parser, budget))


def _numbers(
    body: _Text, start: int, end: int, parser: NumberParser, budget: Budget
) -> Array | None:
    parts: list[Array] = []
    size = 0
    for text in _slices(body, start, end, budget):
        part = parser.parse(text, whole_size=end - start)
        if part is None or (parts and part.shape[1:] != parts[0].shape[1:]):
            return None
        size += part.nbytes
        budget.reserve(SCRATCH, size)
        parts.append(part)
    budget.reserve(PARSED, size)
    if len(parts) == 1:
        return parts[0]
    integers = [part for part in parts if part.dtype.kind == "i"]
    would_round = len(integers) < len(parts) and not all(map(are_exact, integers))
    return None if would_round else np.concatenate(parts)


def _items(body: _Text, start: int, end: int, budget: Budget) -> list[Any]:
    items: list[Any] = []
    for text in _slices(body, start, end, budget):
        budget.reserve(PARSED, json_cost(text))
        part = from_json(text)
        if not part and start < end:
            raise ValueError("a comma with no item beside it")
        items += part
    return items


def _slices(
    body: _Text, start: int, end: int, budget: Budget, separator: bytes = b""
) -> Iterator[bytes]:
    """Runs of whole items, each as an array of its own."""
    view = memoryview(body)
    separator = separator or _SEPARATORS.get(body[start], b",")
    while start <= end:
        cut = body.find(separator, min(start + _SLICE, end), end)
        cut = end if cut < 0 else cut + len(separator) - 1
        budget.reserve(SCRATCH, _TO_PARSE_A_BYTE * (cut - start))
        yield b"".join((b"[", view[start:cut], b"]"))
        start = cut + 1


def _fill(node: Any, arrays: list[Any] | None, budget: Budget, depth: int) -> Any:
    """Put the lifted arrays back in their places, and check the nesting on the way."""
    if isinstance(node, dict):
        budget.check(NESTING, depth)
        for key, value in node.items():
            if isinstance(value, dict | list):
                node[key] = _fill(value, arrays, budget, depth + 1)
    elif isinstance(node, list):
        if arrays is not None:
            node = arrays[node[0]]
        first = node
        while isinstance(first, list) and first:
            budget.check(NESTING, depth)
            first = first[0]
            depth = depth + 1
    return node


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        key = next(a for (a, _), b in zip(pairs, [*found, None], strict=False) if a != b)
        raise InvalidInput(f"The key {quote(key)} appears twice. Send it once.", key)
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_unique)


def _check_syntax(body: bytes, budget: Budget) -> None:
    try:
        from_json(body)
    except ValueError as error:
        if "recursion limit" in str(error):
            budget.check(NESTING, _DEEPEST_NATIVE)
        raise Unreadable(f"The body is not valid JSON: {error}.") from None


def _check_cells(body: Buffer, budget: Budget) -> None:
    """A value takes two bytes at least, so only a long body can hold too many."""
    if len(body) > 2 * budget.limits.max_cells:
        budget.check(VALUES, count_byte(body, b","))
