"""The most memory, in bytes, that work takes. Tests weigh the costliest requests against it."""

from collections.abc import Callable

import numpy as np

from app.decoding.columns import Coded, Named
from app.decoding.json_body import Buffer

# For an amount that is about to be allocated, by the limit that it was checked against.
OF_CHECKED: dict[str, Callable[[float], float]] = {
    "max_body_bytes": lambda unpacked: 3 * unpacked,
    "max_cells": lambda values: 100 * values,
    "max_groups": lambda groups: 16_000 * groups,
    "max_matrix_classes": lambda classes: 70 * classes**2,
    "max_pairwise_work": lambda steps: min(16 * steps, 64 << 20),  # done in tiles
    "max_bootstrap_work": lambda cells: min(16 * cells, 48 << 20),  # done in batches
}

_PER_BYTE = 5
_PER_WIDE_BYTE = 18  # one emoji makes a whole string four bytes a character
_PER_MARK = {bytes([mark]): 40 for mark in b',;\t\n\r":'} | {b"[": 200, b"{": 200}
_PER_PART = 500
_SLICE = 1 << 18


def most_for_text(size: int) -> int:
    """For any text of this size. A bracket takes a second byte to close it."""
    return size * (_PER_WIDE_BYTE + max(_PER_MARK.values()) // 2)


def of_text(body: Buffer) -> int:
    """Parsing costs by the value, the string and the container, and each has its mark."""
    text = np.frombuffer(body, np.uint8)
    of_marks = 0
    is_wide = False
    for start in range(0, len(text), _SLICE):
        stop = start + _SLICE
        part = text[start:stop]
        is_wide = is_wide or part.max() > 127 or body.find(b"\\", start, stop) >= 0
        for mark, each in _PER_MARK.items():
            if body.find(mark, start, stop) >= 0:  # much quicker than counting none
                of_marks += each * int(np.count_nonzero(part == ord(mark)))
    return of_marks + len(body) * (_PER_WIDE_BYTE if is_wide else _PER_BYTE)


def of_parts(body: object) -> int:
    """Each class and each output becomes Python objects, in the work and in the answer."""
    columns = vars(body).values()
    classes = sum(len(each.values) for each in columns if isinstance(each, Coded))
    outputs = sum(each.array[:1].size for each in columns if isinstance(each, Named))
    return _PER_PART * (classes + outputs)
