"""A JSON array of numbers, or of equally long rows of them, as a numpy array."""

import re
import struct
import sys
from itertools import chain
from typing import Any, Literal

import numpy as np

from app.core.arrays import Array
from app.core.budget import Budget
from app.core.columns import Coded
from app.core.resources import PARSED, SCRATCH

_FEWEST_DIGITS = 2000  # bytes, below which the parser is as quick
_FEWEST_WITH_GAPS = 2000  # bytes; a shorter array may be an option, whose null has to stay one
_DIGITS_OR_GAPS = re.compile(rb"(?:(?:[0-9]|null), ?){20}")
_GAP_DIGIT = b":"  # the byte after "9"
_NOT_STRUCTURE = bytes(set(range(256)) - set(b"[],"))
_GAPS = (b"null", b"NaN")
_STAND_IN = sys.float_info.max  # for a gap, which the parsers do not take
_STAND_IN_TEXT = b"%a" % _STAND_IN

if sys.version_info < (3, 14):
    from simdjson import Parser

    class _FlatParser:
        def __init__(self) -> None:
            self._parser = Parser()

        def parse(self, text: bytes, code: Literal["q", "d"]) -> Any:
            array: Any = self._parser.parse(text)
            return array.as_buffer(of_type="i" if code == "q" else "d")

else:  # pysimdjson has no wheels from Python 3.14 on
    import orjson

    class _FlatParser:
        def parse(self, text: bytes, code: Literal["q", "d"]) -> Any:
            if _has_any(text, b"{tf"):
                raise TypeError("struct would take a boolean for a number")
            items = orjson.loads(text)
            if text.find(b"[", 1) >= 0:
                items = list(chain.from_iterable(items))
            return struct.Struct(f"{len(items)}{code}").pack(*items)


class NumberParser:
    def __init__(self) -> None:
        self._parser = _FlatParser()

    def parse(self, text: bytes, *, whole_size: int) -> Array | None:
        """A slice of an array, with NaN for gaps. None for what a general parser should read."""
        if b'"' in text:
            return None
        if not _has_any(text, b"nN"):
            return self._without_gaps(text)
        return self._with_gaps(text) if whole_size >= _FEWEST_WITH_GAPS else None

    def _without_gaps(self, text: bytes) -> Array | None:
        """Integers stay exact: one past 64 bits is not rounded to a float."""
        code: Literal["q", "d"] = "d" if _has_any(text, b".eE") else "q"
        try:
            values = np.frombuffer(self._parser.parse(text, code), code)
        except (TypeError, ValueError, RuntimeError, struct.error):
            return None
        return _shaped(values, text) if len(values) else None

    def _with_gaps(self, text: bytes) -> Array | None:
        n_gaps = 0
        for gap in _GAPS:
            text, n_found = _with_stand_ins(text, gap, _STAND_IN_TEXT)
            n_gaps += n_found
        values = self._without_gaps(text)
        if values is None:
            return None
        is_gap = values == _STAND_IN
        values = np.where(is_gap, np.nan, values)
        return values if np.count_nonzero(is_gap) == n_gaps and are_exact(values) else None


def _with_stand_ins(text: bytes, gap: bytes, stand_in: bytes) -> tuple[bytes, int]:
    """Finding one letter is far quicker than finding a word, so that narrows the search."""
    start = text.find(gap[0])
    if start < 0:
        return text, 0
    end = min(text.rfind(gap[0]) + len(gap), len(text))
    filled = text[start:end].replace(gap, stand_in)
    n_gaps = (len(filled) - (end - start)) // (len(stand_in) - len(gap))
    view = memoryview(text)
    return b"".join([view[:start], filled, view[end:]]), n_gaps


def are_exact(values: Array) -> bool:
    """Whether any integers among them are the same as floats. A 64-bit id is not."""
    return not (np.abs(values) >= 2**53).any()


def single_digits(items: memoryview, budget: Budget) -> Array | Coded | None:
    """The commonest column of all, labels from 0 to 9, has its values at a fixed stride."""
    if len(items) < _FEWEST_DIGITS or not _DIGITS_OR_GAPS.match(items):
        return None
    if (digits := _strided(items, budget)) is not None and digits.max() <= 9:
        return digits.view(np.int8)
    return _digits_and_gaps(items, budget)


def _digits_and_gaps(items: memoryview, budget: Budget) -> Coded | None:
    budget.reserve(SCRATCH, 4 * len(items))
    text = bytes(items)
    if _GAP_DIGIT in text or b"n" not in text:
        return None
    text, _ = _with_stand_ins(text, b"null", _GAP_DIGIT)
    digits = _strided(memoryview(text), budget)
    if digits is None or digits.max() > 10:
        return None
    n_digits = int((digits * (digits < 10)).max()) + 1
    return Coded.compact(np.minimum(digits, n_digits).view(np.int8), [*range(n_digits), None])


def _strided(items: memoryview, budget: Budget) -> Array | None:
    """How far each item's one byte is past "0", if each has just one."""
    separator = b", " if bytes(items[2:3]) == b" " else b","
    stride = len(separator) + 1
    if len(items) % stride != 1:
        return None
    text = np.frombuffer(items, np.uint8)
    budget.reserve(SCRATCH, 2 * len(items) // stride)
    if not all((text[at::stride] == byte).all() for at, byte in enumerate(separator, 1)):
        return None
    budget.reserve(PARSED, len(items) // stride)
    return text[::stride] - np.uint8(ord("0"))


def _has_any(text: bytes, letters: bytes) -> bool:
    return any(map(text.__contains__, letters))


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
