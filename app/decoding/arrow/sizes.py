"""How large Arrow IPC data will be once read, which pyarrow cannot say before it has read it.

Batches may be compressed, and a column of nulls or runs takes no bytes at any length. Their
FlatBuffers headers tell both: see Message.fbs and File.fbs in the Arrow format.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from app.decoding.buffers import Buffer

FILE_MAGIC = b"ARROW1\0\0"
_CONTINUATION = b"\xff\xff\xff\xff"
_DICTIONARY_BATCH = 2
_RECORD_BATCH = 3


def is_arrow(body: Buffer) -> bool:
    return body[:8].startswith((FILE_MAGIC, _CONTINUATION))


def schema_size(body: Buffer) -> int:
    """The bytes of a file's footer, or of a stream's first message."""
    size = _read(body, "I", len(body) - 10 if body[:8] == FILE_MAGIC else 4)
    return min(size, len(body))


class Batch(NamedTuple):
    is_dictionary: bool
    n_values: int  # in its longest column
    unpacked: list[int]  # each buffer's bytes once unpacked; none if it is read where it lies
    size: int  # the bytes of all its buffers, packed or not


def batches(body: Buffer) -> Iterator[Batch]:
    """Raises `struct.error` or `ValueError` if the data is damaged."""
    for message, start in _file_messages(body) if body[:8] == FILE_MAGIC else _messages(body, 0):
        kind = message.scalar(1, "B")
        if kind not in (_DICTIONARY_BATCH, _RECORD_BATCH):
            continue
        batch = message.table(2) if kind == _RECORD_BATCH else message.table(2).table(1)
        n_values = max((length for length, _ in batch.structs(1, "QQ")), default=0)
        # If it is compressed, each buffer begins with its length, or with -1 if left plain.
        buffers = batch.structs(2, "QQ") if batch.field(3) else ()
        unpacked = [n and max(n, _read(body, "q", start + at)) for at, n in buffers]
        size = sum(unpacked) or message.scalar(3, "Q")
        yield Batch(kind == _DICTIONARY_BATCH, n_values, unpacked, size)


@dataclass(frozen=True)
class _Table:
    body: Buffer
    start: int

    @classmethod
    def at(cls, body: Buffer, pointer: int) -> "_Table":
        return cls(body, pointer + _read(body, "I", pointer))

    def field(self, number: int) -> int:
        """Where the field is, or 0 if it is absent."""
        slots = self.start - _read(self.body, "i", self.start)
        slot = 4 + 2 * number
        offset = _read(self.body, "H", slots + slot) if slot < _read(self.body, "H", slots) else 0
        return offset and self.start + offset

    def scalar(self, number: int, code: str) -> int:
        return (place := self.field(number)) and _read(self.body, code, place)

    def table(self, number: int) -> "_Table":
        return _Table.at(self.body, self.field(number))

    def structs(self, number: int, codes: str) -> Iterator[tuple[Any, ...]]:
        if not self.field(number):
            return iter(())
        start = self.table(number).start + 4
        size = _read(self.body, "I", start - 4) * struct.calcsize(f"<{codes}")
        return struct.iter_unpack(f"<{codes}", self.body[start : start + size])


def _messages(body: Buffer, position: int) -> Iterator[tuple[_Table, int]]:
    """Each message's header, and where its buffers begin."""
    while position < len(body):
        position += 8 if body[position : position + 4] == _CONTINUATION else 4
        if not (length := _read(body, "I", position - 4)):
            return
        message = _Table.at(body, position)
        yield message, position + length
        position += length + message.scalar(3, "Q")


def _file_messages(body: Buffer) -> Iterator[tuple[_Table, int]]:
    footer = _Table.at(body, len(body) - 10 - _read(body, "I", len(body) - 10))
    for number in (2, 3):
        for position, _, _ in footer.structs(number, "QQQ"):
            yield from islice(_messages(body, position), 1)


def _read(body: Buffer, code: str, position: int) -> int:
    if not 0 <= position < len(body):
        raise ValueError("an offset points outside the data")
    value: int = struct.unpack_from(f"<{code}", body, position)[0]
    return value
