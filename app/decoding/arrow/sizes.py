"""How large Arrow IPC data will be once read, which pyarrow cannot say before it has read it.

Batches may be compressed, and a column of nulls or runs takes no bytes at any length. Their
FlatBuffers headers tell both: see Message.fbs and File.fbs in the Arrow format.
"""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from app.decoding.buffers import Buffer

FILE_MAGIC = b"ARROW1\0\0"
_CONTINUATION = b"\xff\xff\xff\xff"
_DICTIONARY_BATCH = 2
_RECORD_BATCH = 3
_FIELDS_READ = 4  # of any table
_ABSENT = (0,) * _FIELDS_READ


def is_arrow(body: Buffer) -> bool:
    return body[:8].startswith((FILE_MAGIC, _CONTINUATION))


def schema_size(body: Buffer) -> int:
    """The bytes of a file's footer, or of a stream's first message."""
    size = _read(body, "<I", len(body) - 10 if body[:8] == FILE_MAGIC else 4)
    return min(size, len(body))


class BatchSize(NamedTuple):
    is_dictionary: bool
    n_values: int  # in its longest column
    unpacked: list[int]  # each buffer's bytes once unpacked; none if it is read where it lies
    size: int  # the bytes of all its buffers, packed or not


def batches(body: Buffer) -> Iterator[BatchSize]:
    """Raises `struct.error` or `ValueError` if the data is damaged."""
    for message, start in _file_messages(body) if body[:8] == FILE_MAGIC else _messages(body, 0):
        kind = message.scalar(1, "<B")
        if kind not in (_DICTIONARY_BATCH, _RECORD_BATCH):
            continue
        batch = message.table(2) if kind == _RECORD_BATCH else message.table(2).table(1)
        n_values = max((length for length, _ in batch.structs(1, "<QQ")), default=0)
        # If it is compressed, each buffer begins with its length, or with -1 if left plain.
        buffers = batch.structs(2, "<QQ") if batch.has(3) else ()
        unpacked = [n and max(n, _read(body, "<q", start + at)) for at, n in buffers]
        size = sum(unpacked) or message.scalar(3, "<Q")
        yield BatchSize(kind == _DICTIONARY_BATCH, n_values, unpacked, size)


class _Table:
    """The FlatBuffers table that a pointer leads to."""

    def __init__(self, body: Buffer, pointer: int) -> None:
        self._body = body
        self._start = pointer + _read(body, "<I", pointer)
        slots = self._start - _read(body, "<i", self._start)
        n_fields = min(_read(body, "<H", slots) // 2 - 2, _FIELDS_READ)
        self._offsets = struct.unpack_from(f"<{n_fields}H", body, slots + 4) + _ABSENT

    def has(self, field: int) -> bool:
        return bool(self._offsets[field])

    def scalar(self, field: int, code: str) -> int:
        offset: int = self._offsets[field]
        return offset and _read(self._body, code, self._start + offset)

    def table(self, field: int) -> "_Table":
        return _Table(self._body, self._start + self._offsets[field])

    def structs(self, field: int, codes: str) -> Iterator[tuple[Any, ...]]:
        start = self._start + self._offsets[field] + self.scalar(field, "<I") + 4
        count = _read(self._body, "<I", start - 4) if self.has(field) else 0
        return struct.iter_unpack(codes, self._body[start : start + count * struct.calcsize(codes)])


def _messages(body: Buffer, position: int) -> Iterator[tuple[_Table, int]]:
    """Each message's header, and where its buffers begin."""
    while position < len(body):
        position += 8 if body[position : position + 4] == _CONTINUATION else 4
        if not (length := _read(body, "<I", position - 4)):
            return
        message = _Table(body, position)
        yield message, position + length
        position += length + message.scalar(3, "<Q")


def _file_messages(body: Buffer) -> Iterator[tuple[_Table, int]]:
    footer = _Table(body, len(body) - 10 - _read(body, "<I", len(body) - 10))
    for number in (2, 3):
        for position, _, _ in footer.structs(number, "<QQQ"):
            yield from islice(_messages(body, position), 1)


def _read(body: Buffer, code: str, position: int) -> int:
    if not 0 <= position < len(body):
        raise ValueError("an offset points outside the data")
    value: int = struct.unpack_from(code, body, position)[0]
    return value
