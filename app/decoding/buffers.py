"""The bytes of a body, and counting in them without a copy."""

from collections.abc import Iterator
from mmap import mmap

import numpy as np

from app.core.budget import Budget

Buffer = bytes | mmap  # a large body is received into pages of its own

_COUNTED_AT_ONCE = 1 << 18
_WORTH_THREADS = 1 << 17


def count_byte(text: Buffer | memoryview, byte: bytes) -> int:
    """In slices, so that the comparison's result stays small and in the cache."""
    values = np.frombuffer(text, np.uint8)
    starts = range(0, len(values), _COUNTED_AT_ONCE)
    slices = (values[start : start + _COUNTED_AT_ONCE] for start in starts)
    return sum(int(np.count_nonzero(each == ord(byte))) for each in slices)


def count_lines(text: Buffer, start: int = 0, end: int | None = None) -> int:
    view = memoryview(text)[start:end]
    present = (mark for mark in (b"\r", b"\n") if text.find(mark, start, start + len(view)) >= 0)
    breaks = max((count_byte(view, mark) for mark in present), default=0)
    has_open_line = bytes(view[-1:]) not in b"\r\n"
    return breaks + has_open_line


def line_spans(text: Buffer, start: int, size: int) -> Iterator[tuple[int, int]]:
    """The starts and ends of runs of whole lines, each of about `size` bytes."""
    while start < len(text):
        end = text.find(b"\n", start + size) + 1 or len(text)
        yield start, end
        start = end


def is_ascii(text: Buffer) -> bool:
    if isinstance(text, bytes):
        return text.isascii()
    return bool(np.frombuffer(text, np.uint8).max() < 128)


def use_threads(body: Buffer, budget: Budget) -> bool:
    return budget.limits.threads > 1 and len(body) > _WORTH_THREADS
