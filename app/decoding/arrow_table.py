"""Arrow IPC and Parquet: tables whose columns have types."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product

import pyarrow as pa

from app.core.errors import InvalidInput, Refusal, Unreadable, quote
from app.core.limits import Limits
from app.decoding import arrow_sizes
from app.decoding.arrow_columns import convert, viewed_bytes
from app.decoding.columns import Column
from app.decoding.json_body import Buffer
from app.decoding.payload import check_decoded_size
from app.decoding.table import Pick, Table, check_columns

_WORTH_THREADS = 1 << 18
_DELTA_TEXT = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}


def use_threads(body: Buffer, limits: Limits) -> bool:
    return limits.threads > 1 and len(body) > _WORTH_THREADS


class _Typed(Table):
    format: str

    def __init__(self, body: Buffer, limits: Limits) -> None:
        self.body = body
        self.limits = limits
        with self._reading():
            schema = self._schema()
            check_columns(len(schema), limits)
            self.names = schema.names

    def read(self, picks: list[Pick]) -> list[Column]:
        positions = sorted({pick.position for pick in picks})
        with self._reading():
            table = self._load(positions)
            self.limits.check_values(table.num_rows * len(positions))
            table.validate()
            columns = dict(zip(positions, table.columns, strict=True))
            texts = (each for each in columns.values() if not pa.types.is_primitive(each.type))
            chunks = (chunk for column in texts for chunk in column.chunks)
            check_decoded_size(sum(map(viewed_bytes, chunks)), self.limits)
            table.validate(full=True)  # the reader trusts offsets, which would crash the process
        if not table.num_rows:
            return [[] for _ in picks]
        return [self._convert(columns[pick.position], pick) for pick in picks]

    def _schema(self) -> pa.Schema:
        raise NotImplementedError

    def _load(self, positions: list[int]) -> pa.Table:
        raise NotImplementedError

    def _convert(self, column: pa.ChunkedArray, pick: Pick) -> Column:
        try:
            return convert(column, pick.kind)
        except (pa.ArrowException, ValueError, OverflowError):
            if pick.kind == "any":
                return [[]] * len(column)
            raise InvalidInput(
                f"The column {quote(self.names[pick.position])} is of type "
                f"{quote(str(column.type))}. Send numbers, text, booleans or lists of numbers."
            ) from None

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Refusal:
            raise
        except (pa.ArrowException, OSError, ValueError, struct.error) as error:
            raise Unreadable(
                f"The body is not valid {self.format}: {str(error)[:200].strip()!a}. "
                "Send the whole file unchanged; with curl, use --data-binary."
            ) from None


class Arrow(_Typed):
    format = "Arrow"

    def _schema(self) -> pa.Schema:
        size, cells = arrow_sizes.measure(self.body)
        check_decoded_size(size, self.limits)
        self.limits.check_values(cells)
        return self._open([]).schema

    def _load(self, positions: list[int]) -> pa.Table:
        return self._open(positions).read_all()

    def _open(self, positions: list[int]) -> pa.RecordBatchReader:
        is_file = self.body[:8] == arrow_sizes.FILE_MAGIC
        threads = use_threads(self.body, self.limits)
        options = pa.ipc.IpcReadOptions(included_fields=positions, use_threads=threads)
        open_ = pa.ipc.open_file if is_file else pa.ipc.open_stream
        return open_(pa.py_buffer(self.body), options=options)


class Parquet(_Typed):
    format = "Parquet"

    def _schema(self) -> pa.Schema:
        self.file = self._open(pa.BufferReader(self.body))
        return self.file.schema_arrow

    def _load(self, positions: list[int]) -> pa.Table:
        wanted = set(positions)
        metadata = self.file.metadata
        owners = [n for n, field in enumerate(self.file.schema_arrow) for _ in _leaves(field.type)]
        leaves = [leaf for leaf, owner in enumerate(owners) if owner in wanted]
        self._check_chunks(leaves)
        cells = size = largest = 0
        encodings = set()
        for group, leaf in product(range(metadata.num_row_groups), leaves):
            chunk = metadata.row_group(group).column(leaf)
            n_values = abs(chunk.num_values)
            width = max(8, metadata.schema.column(leaf).length)
            cells += n_values
            size += max(chunk.total_uncompressed_size, n_values * width)
            largest = max(largest, chunk.total_uncompressed_size, 1)
            encodings.update(chunk.encodings)
        self.limits.check_values(cells)
        check_decoded_size(size, self.limits)
        if encodings & _DELTA_TEXT:
            return self._load_by_batch(leaves, largest)
        # As a dictionary, a text that many rows repeat is held once.
        file = self._open(pa.BufferReader(self.body), metadata=metadata, read_dictionary=leaves)
        return file.reader.read_all(leaves, use_threads=use_threads(self.body, self.limits))

    def _load_by_batch(self, leaves: list[int], longest_text: int) -> pa.Table:
        """Only reading tells the size of text that is stored as changes from row to row."""
        n_rows = min(1 << 16, self.limits.max_body_bytes // longest_text)
        groups = range(self.file.num_row_groups)
        batches = []
        size = 0
        for batch in self.file.reader.iter_batches(n_rows, groups, leaves, use_threads=False):
            size += batch.nbytes
            check_decoded_size(size, self.limits)
            batches.append(batch)
        return pa.Table.from_batches(batches)

    def _check_chunks(self, leaves: list[int]) -> None:
        """Looking at a damaged chunk's metadata from Python aborts the process (pyarrow 27).

        A pre-buffered read looks at all of it safely, and here stops at its first byte of data.
        """
        with pa.BufferReader(self.body) as source:
            file = self._open(source, metadata=self.file.metadata, pre_buffer=True)
        try:
            file.reader.read_all(leaves, use_threads=False)
        except (pa.ArrowException, OSError) as error:
            if "closed BufferReader" not in str(error):
                raise

    def _open(self, source: pa.BufferReader, **options: object) -> "pa.parquet.ParquetFile":
        from pyarrow.parquet import ParquetFile

        return ParquetFile(source, **{"pre_buffer": False} | options)


def _leaves(type_: pa.DataType) -> Iterator[pa.DataType]:
    """Parquet stores a nested column as one column for each of its plain parts."""
    type_ = getattr(type_, "storage_type", type_)
    if not type_.num_fields:
        yield type_
    for number in range(type_.num_fields):
        yield from _leaves(type_.field(number).type)
