"""A JSON array of numbers, or of equally long rows of them, as a numpy array."""

import sys
from contextlib import suppress
from typing import Any

import numpy as np

from app.core.arrays import Array
from app.core.budget import Budget
from app.core.resources import PARSED, SCRATCH

_FEWEST_DIGITS = 2000  # bytes, below which the parser is as quick
_NOT_STRUCTURE = bytes(set(range(256)) - set(b"[],"))

if sys.version_info < (3, 14):
    from simdjson import Parser

    class NumberParser:
        def __init__(self) -> None:
            self._parser = Parser()

        def parse(self, text: bytes) -> Array | None:
            """None if the text is anything else, which a general parser should then look at."""
            if b'"' in text:
                return None
            try:
                values = _flattened(self._parser.parse(text), has_point=b"." in text)
            except (TypeError, ValueError, RuntimeError):
                return None
            return _shaped(values, text) if len(values) else None

else:  # pysimdjson has no wheels from Python 3.14 on

    class NumberParser:
        def parse(self, text: bytes) -> Array | None:  # noqa: ARG002
            return None


def single_digits(items: memoryview, budget: Budget) -> Array | None:
    """The commonest column of all, labels from 0 to 9, has its values at a fixed stride."""
    separator = b", " if bytes(items[2:3]) == b" " else b","
    stride = len(separator) + 1
    if len(items) < _FEWEST_DIGITS or items[1] != ord(",") or len(items) % stride != 1:
        return None
    text = np.frombuffer(items, np.uint8)
    budget.reserve(SCRATCH, 2 * len(items) // stride)
    digits = text[::stride] - np.uint8(ord("0"))
    between = ((text[at::stride] == byte).all() for at, byte in enumerate(separator, 1))
    if digits.max() > 9 or not all(between):
        return None
    budget.reserve(PARSED, len(digits))
    return digits.view(np.int8)


def _flattened(array: Any, *, has_point: bool) -> Array:
    """Integers stay exact. One past 64 bits raises, and is not rounded to a float."""
    if not has_point:
        with suppress(TypeError):
            return np.frombuffer(array.as_buffer(of_type="i"), np.int64)
    return np.frombuffer(array.as_buffer(of_type="d"), np.float64)


def _shaped(values: Array, text: bytes) -> Array | None:
    """The parser flattens any nesting, so brackets and commas have to show a rectangle."""
    if text.find(b"[", 1) < 0:
        return values
    structure = text.translate(None, _NOT_STRUCTURE)
    width = structure.index(b"]") - 1
    n_rows = len(values) // width
    row = b"[" + b"," * (width - 1) + b"]"
    regular = structure == b"[" + (row + b",") * (n_rows - 1) + row + b"]"
    return values.reshape(n_rows, width) if regular and n_rows * width == len(values) else None
