"""Arrow IPC and Parquet: tables whose columns have types."""

import struct
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import compress, product

import pyarrow as pa

from app.core.budget import Budget
from app.core.errors import InvalidInput, Refusal, Unreadable
from app.core.messages import quote
from app.core.resources import PARSED, SCHEMA_BYTES, SCRATCH, UNPACKED_BYTES, VALUES
from app.decoding.arrow import sizes
from app.decoding.arrow.id_columns import plain_size
from app.decoding.arrow.to_numpy import convert, viewed_bytes
from app.decoding.buffers import Buffer, use_threads
from app.decoding.table import Pick, RawColumn, Table, spend_on_columns

_DELTA_TEXT = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}
_OF_ITEMS = ("items", "item_lists")
_BYTES_FOR_A_CHUNK = 800  # a column's part of one batch, however short
_BYTES_IN_A_BATCH = 1 << 26
_MANY_CHUNKS = 1000  # past which they are joined, to spare Python a step for each


class _TypedTable(Table):
    format: str

    def __init__(self, body: Buffer, budget: Budget) -> None:
        self.body = body
        self.budget = budget
        with self._refusing_damage():
            schema = self._schema()
            spend_on_columns(len(schema), budget)
            self.names = schema.names

    def read(self, picks: list[Pick]) -> list[RawColumn]:
        positions = sorted({pick.position for pick in picks})
        with self._refusing_damage():
            table = self._load(positions, {at for at, kind in picks if kind in _OF_ITEMS})
            self.budget.check(VALUES, table.num_rows * len(positions))
            table.validate()
            columns = dict(zip(positions, table.columns, strict=True))
            texts = (each for each in columns.values() if not pa.types.is_primitive(each.type))
            chunks = (chunk for column in texts for chunk in column.chunks)
            n_viewed = sum(map(viewed_bytes, self.budget.paced(chunks)))
            self.budget.check(UNPACKED_BYTES, n_viewed)
            self.budget.reserve(PARSED, n_viewed)
            table.validate(full=True)  # the reader trusts offsets, which would crash the process
        if not table.num_rows:
            return [[] for _ in picks]
        return [self._convert(columns[pick.position], pick) for pick in picks]

    @abstractmethod
    def _schema(self) -> pa.Schema: ...

    @abstractmethod
    def _load(self, positions: list[int], of_items: set[int]) -> pa.Table:
        """`of_items` are the columns whose texts may be nearly all distinct."""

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


class Arrow(_TypedTable):
    format = "Arrow"

    def _schema(self) -> pa.Schema:
        self._batches = []
        size = n_values = 0
        for batch in sizes.batches(self.body):
            self.budget.reserve(PARSED, _BYTES_FOR_A_CHUNK + 40 * len(batch.unpacked))
            self._batches.append(batch)
            size += batch.size
            n_values += batch.n_values
        self.budget.check(UNPACKED_BYTES, size)
        self.budget.check(VALUES, n_values)
        self.budget.spend(SCHEMA_BYTES, sizes.schema_size(self.body))
        self._whole = self._open([])
        self.schema = self._whole.schema
        return self.schema

    def _load(self, positions: list[int], of_items: set[int]) -> pa.Table:  # noqa: ARG002
        """Plain buffers are read where they lie, and only the wanted ones are unpacked."""
        n_leaves = sum(1 + self.schema.field(at).type.num_fields for at in positions)
        self.budget.reserve(PARSED, _BYTES_FOR_A_CHUNK * len(self._batches) * n_leaves)
        wanted = _buffers_of(self.schema, set(positions))
        size = 0
        for batch in self.budget.paced(self._batches):
            is_known = not batch.is_dictionary and len(wanted) == len(batch.unpacked)
            size += sum(compress(batch.unpacked, wanted) if is_known else batch.unpacked)
        self.budget.spend(UNPACKED_BYTES, size)
        self._batches.clear()
        reader = self._whole if len(positions) == len(self.schema) else self._open(positions)
        if isinstance(reader, pa.ipc.RecordBatchFileReader):
            batches = map(reader.get_batch, range(reader.num_record_batches))
        else:
            batches = iter(reader)
        return pa.Table.from_batches(self.budget.paced(batches), reader.schema)

    def _open(self, positions: list[int]) -> pa.RecordBatchReader:
        is_file = self.body[:8] == sizes.FILE_MAGIC
        threads = use_threads(self.body, self.budget)
        options = pa.ipc.IpcReadOptions(included_fields=positions, use_threads=threads)
        open_ = pa.ipc.open_file if is_file else pa.ipc.open_stream
        return open_(pa.py_buffer(self.body), options=options)


class Parquet(_TypedTable):
    format = "Parquet"

    def _schema(self) -> pa.Schema:
        footer_size = min(int.from_bytes(self.body[-8:-4], "little"), len(self.body))
        self.budget.spend(SCHEMA_BYTES, footer_size)
        self.file = self._open(pa.BufferReader(self.body))
        return self.file.schema_arrow

    def _load(self, positions: list[int], of_items: set[int]) -> pa.Table:
        wanted = set(positions)
        metadata = self.file.metadata
        owners = [n for n, field in enumerate(self.file.schema_arrow) for _ in _leaves(field.type)]
        leaves = [leaf for leaf, owner in enumerate(owners) if owner in wanted]
        self._check_chunks(leaves)
        cells = size = largest = 0
        encodings = set()
        for group, leaf in self.budget.paced(product(range(metadata.num_row_groups), leaves)):
            chunk = metadata.row_group(group).column(leaf)
            n_values = abs(chunk.num_values)
            width = max(8, metadata.schema.column(leaf).length)
            cells += n_values
            size += max(chunk.total_uncompressed_size, n_values * width)
            largest = max(largest, chunk.total_uncompressed_size, 1)
            encodings.update(chunk.encodings)
        self.budget.check(VALUES, cells)
        self.budget.spend(UNPACKED_BYTES, size)
        self.budget.reserve(PARSED, _BYTES_FOR_A_CHUNK * metadata.num_row_groups * len(leaves))
        to_grow = size // max(len(leaves), 1)  # a column is copied whenever it outgrows its buffer
        n_threads = min(len(leaves), self.budget.limits.threads)
        self.budget.reserve(SCRATCH, (largest + to_grow) * n_threads)
        if encodings & _DELTA_TEXT:
            return self._with_instants(self._load_by_batch(leaves, largest))
        # As a dictionary, a text that many rows repeat is held once.
        file = self._open(pa.BufferReader(self.body), metadata=metadata, read_dictionary=leaves)
        plain = {at: plain_size(file, at, self.budget) for at in leaves if owners[at] in of_items}
        if any(plain.values()):
            self.budget.reserve(PARSED, sum(plain.values()))
            coded = [leaf for leaf in leaves if not plain.get(leaf)]
            file = self._open(pa.BufferReader(self.body), metadata=metadata, read_dictionary=coded)
        threads = use_threads(self.body, self.budget)
        return self._with_instants(file.reader.read_all(leaves, use_threads=threads))

    def _with_instants(self, table: pa.Table) -> pa.Table:
        """Spark's INT96 timestamps are instants in UTC, which pyarrow reads with no zone."""
        instants = {leaf.path for leaf in self.file.schema if leaf.physical_type == "INT96"}
        for position, field in enumerate(table.schema):
            if field.name in instants and pa.types.is_timestamp(field.type):
                in_utc = table.column(position).cast(pa.timestamp(field.type.unit, "UTC"))
                table = table.set_column(position, field.name, in_utc)
        return table

    def _load_by_batch(self, leaves: list[int], longest_text: int) -> pa.Table:
        """Only reading tells the size of text that is stored as changes from row to row."""
        n_rows = max(min(1 << 16, _BYTES_IN_A_BATCH // longest_text), 1)
        self.budget.reserve(SCRATCH, 2 * n_rows * longest_text)
        groups = range(self.file.num_row_groups)
        batches = []
        size = 0
        for batch in self.file.reader.iter_batches(n_rows, groups, leaves, use_threads=False):
            size += batch.nbytes
            self.budget.spend(UNPACKED_BYTES, size)
            self.budget.reserve(PARSED, _BYTES_FOR_A_CHUNK * len(leaves))
            batches.append(batch)
        return pa.Table.from_batches(batches)

    def _check_chunks(self, leaves: list[int]) -> None:
        """Looking at a damaged chunk's metadata from Python aborts the process (pyarrow 27).

        A pre-buffered read looks at all of it safely. From a closed source, it then stops.
        """
        with pa.BufferReader(self.body) as source:
            file = self._open(source, metadata=self.file.metadata, pre_buffer=True)
        with suppress(pa.ArrowInvalid):  # the closed source; damage is an OSError
            file.reader.read_all(leaves, use_threads=False)

    def _open(self, source: pa.BufferReader, **options: object) -> "pa.parquet.ParquetFile":
        from pyarrow.parquet import ParquetFile

        return ParquetFile(source, **{"pre_buffer": False} | options)


def _buffers_of(schema: pa.Schema, positions: set[int]) -> list[bool]:
    """Whether each buffer of a batch is of those columns. Empty if the schema cannot tell."""
    counts = [_n_buffers(field.type) for field in schema]
    if not all(counts):
        return []
    return [at in positions for at, count in enumerate(counts) for _ in range(count)]


def _n_buffers(type_: pa.DataType) -> int:
    """0 for the rarer types, some of which have as many as a batch likes."""
    if pa.types.is_primitive(type_) and not pa.types.is_null(type_):
        return 2
    if pa.types.is_dictionary(type_):
        return 2
    return 3 if type_ in (pa.string(), pa.large_string()) else 0


def _leaves(type_: pa.DataType) -> Iterator[pa.DataType]:
    """Parquet stores a nested column as one column for each of its plain parts."""
    type_ = getattr(type_, "storage_type", type_)
    if not type_.num_fields:
        yield type_
    for number in range(type_.num_fields):
        yield from _leaves(type_.field(number).type)
