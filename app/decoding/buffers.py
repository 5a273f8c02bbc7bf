"""The bytes of a body, and counting in them without a copy."""

from mmap import mmap

import numpy as np

from app.core.budget import Budget

Buffer = bytes | mmap  # a large body is received into pages of its own

_COUNTED_AT_ONCE = 1 << 18
_WORTH_THREADS = 1 << 18


def count_byte(text: Buffer | memoryview, byte: bytes) -> int:
    """In slices, so that the comparison's result stays small and in the cache."""
    values = np.frombuffer(text, np.uint8)
    starts = range(0, len(values), _COUNTED_AT_ONCE)
    slices = (values[start : start + _COUNTED_AT_ONCE] for start in starts)
    return sum(int(np.count_nonzero(each == ord(byte))) for each in slices)


def count_lines(text: Buffer | memoryview) -> int:
    breaks = max(count_byte(text, b"\r"), count_byte(text, b"\n"))
    has_open_line = bytes(text[-1:]) not in b"\r\n"
    return breaks + has_open_line


def is_ascii(text: Buffer) -> bool:
    if isinstance(text, bytes):
        return text.isascii()
    return bool(np.frombuffer(text, np.uint8).max() < 128)


def use_threads(body: Buffer, budget: Budget) -> bool:
    return budget.limits.threads > 1 and len(body) > _WORTH_THREADS
