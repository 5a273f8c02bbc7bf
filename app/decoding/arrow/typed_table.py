"""What Arrow IPC and Parquet share: a table whose columns have types."""

import struct
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pyarrow as pa

from app.core.budget import Budget
from app.core.errors import InvalidInput, Refusal, Unreadable
from app.core.messages import quote
from app.core.resources import PARSED, UNPACKED_BYTES, VALUES
from app.decoding.arrow.to_numpy import convert, viewed_bytes
from app.decoding.buffers import Buffer
from app.decoding.table import Pick, RawColumn, Table, spend_on_columns

BYTES_FOR_A_CHUNK = 800  # a column's part of one batch, however short

_OF_ITEMS = ("items", "item_lists")
_MANY_CHUNKS = 1000  # past which they are joined, to spare Python a step for each
_WORTH_THREADS = 1 << 19  # bytes to unpack


class TypedTable(Table):
    format: str

    def __init__(self, body: Buffer, budget: Budget) -> None:
        self.body = body
        self.budget = budget
        with self._refusing_damage():
            self.schema = self._schema()
            spend_on_columns(len(self.schema), budget)
            self.names = self.schema.names

    def read(self, picks: list[Pick]) -> list[RawColumn]:
        positions = sorted({pick.position for pick in picks})
        with self._refusing_damage():
            table = self._load(positions, {at for at, kind in picks if kind in _OF_ITEMS})
            self.budget.check(VALUES, table.num_rows * len(positions))
            table.validate()
            columns = dict(zip(positions, table.columns, strict=True))
            self._reserve_for_views(columns.values())
            table.validate(full=True)  # the reader trusts offsets, which would crash the process
        if not table.num_rows:
            return [[] for _ in picks]
        return [self._convert(columns[pick.position], pick) for pick in picks]

    @abstractmethod
    def _schema(self) -> pa.Schema: ...

    @abstractmethod
    def _load(self, positions: list[int], of_items: set[int]) -> pa.Table:
        """`of_items` are the columns whose texts may be nearly all distinct."""

    def _is_worth_threads(self, n_unpacked_bytes: int) -> bool:
        return self.budget.limits.threads > 1 and n_unpacked_bytes > _WORTH_THREADS

    def _reserve_for_views(self, columns: Iterable[pa.ChunkedArray]) -> None:
        if texts := [each for each in columns if not pa.types.is_primitive(each.type)]:
            chunks = (chunk for column in texts for chunk in column.chunks)
            n_viewed = sum(map(viewed_bytes, self.budget.paced(chunks)))
            self.budget.check(UNPACKED_BYTES, n_viewed)
            self.budget.reserve(PARSED, n_viewed)

    def _convert(self, column: pa.ChunkedArray, pick: Pick) -> RawColumn:
        try:
            if column.num_chunks > _MANY_CHUNKS and not pa.types.is_dictionary(column.type):
                self.budget.reserve(PARSED, column.nbytes)
                column = pa.chunked_array([column.combine_chunks()])
            return convert(column, pick.kind, self.budget)
        except (pa.ArrowException, ValueError, OverflowError, KeyError, TypeError):
            if pick.kind in ("any", "features"):
                return [[]] * len(column)
            raise InvalidInput(
                f"The column {quote(self.names[pick.position])} is of type "
                f"{quote(str(column.type))}. Send numbers, text, booleans or lists of numbers."
            ) from None

    @contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        try:
            yield
        except Refusal:
            raise
        except (pa.ArrowException, OSError, ValueError, struct.error) as error:
            raise Unreadable(
                f"The body is not valid {self.format}: {str(error)[:200].strip()!a}. "
                "Send the whole file unchanged; with curl, use --data-binary."
            ) from None
