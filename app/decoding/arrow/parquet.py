"""Parquet, of which only the wanted columns are unpacked."""

from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa
from pyarrow.parquet import ParquetReader

from app.core.resources import PARSED, SCHEMA_BYTES, SCRATCH, UNPACKED_BYTES, VALUES
from app.decoding.arrow.id_columns import plain_size
from app.decoding.arrow.typed_table import BYTES_FOR_A_CHUNK, TypedTable

_DELTA_TEXT = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}
_BYTES_IN_A_BATCH = 1 << 26


class _Leaf(NamedTuple):
    """Parquet stores a nested column as one column for each of its plain parts."""

    position: int  # of the table's column that it is, or is a part of
    type: pa.DataType


class _Chunks(NamedTuple):
    """What the footer says of some columns. Each has a chunk in each group of rows."""

    size: int  # in bytes, once unpacked
    largest: int
    has_deltas: bool  # text that is stored as changes from row to row


class Parquet(TypedTable):
    format = "Parquet"

    def _schema(self) -> pa.Schema:
        footer_size = min(int.from_bytes(self.body[-8:-4], "little"), len(self.body))
        self.budget.spend(SCHEMA_BYTES, footer_size)
        self._reader = _open(pa.BufferReader(self.body))
        self._metadata = self._reader.metadata
        return self._reader.schema_arrow

    def _load(self, positions: list[int], of_items: set[int]) -> pa.Table:
        wanted = set(positions)
        types = enumerate(self.schema.types)
        every = (_Leaf(at, part) for at, type_ in types for part in _plain_parts(type_))
        leaves = {number: leaf for number, leaf in enumerate(every) if leaf.position in wanted}
        numbers = list(leaves)
        of_bytes = {at for at, leaf in leaves.items() if not pa.types.is_primitive(leaf.type)}
        self._check_chunks(numbers)
        chunks = self._measure(numbers, of_bytes)
        if chunks.has_deltas:
            return self._with_instants(self._load_by_batch(numbers, chunks.largest))
        of_ids = {at for at in of_bytes if leaves[at].position in of_items}
        reader = self._reader_of_texts(of_bytes, of_ids)
        table = reader.read_all(numbers, use_threads=self._is_worth_threads(chunks.size))
        return self._with_instants(table)

    def _measure(self, leaves: list[int], of_bytes: set[int]) -> _Chunks:
        """This also checks and reserves what reading them takes."""
        widths = {leaf: max(8, self._metadata.schema.column(leaf).length) for leaf in of_bytes}
        groups = range(self._metadata.num_row_groups)
        n_values = size = 0
        largest = 1
        has_deltas = False
        for group in map(self._metadata.row_group, groups):
            for leaf in self.budget.paced(leaves):
                chunk = group.column(leaf)
                count = abs(chunk.num_values)
                n_values += count
                size += max(chunk.total_uncompressed_size, count * widths.get(leaf, 8))
                largest = max(largest, chunk.total_uncompressed_size)
                has_deltas |= leaf in of_bytes and not _DELTA_TEXT.isdisjoint(chunk.encodings)
        self.budget.check(VALUES, n_values)
        self.budget.spend(UNPACKED_BYTES, size)
        self.budget.reserve(PARSED, BYTES_FOR_A_CHUNK * len(groups) * len(leaves))
        to_grow = size // max(len(leaves), 1)  # a column is copied whenever it outgrows its buffer
        n_threads = min(len(leaves), self.budget.limits.threads)
        self.budget.reserve(SCRATCH, (largest + to_grow) * n_threads)
        return _Chunks(size, largest, has_deltas)

    def _reader_of_texts(self, texts: set[int], of_ids: set[int]) -> ParquetReader:
        """As a dictionary, a text that many rows repeat is held once."""
        if not texts:
            return self._reader
        reader = _open(pa.BufferReader(self.body), metadata=self._metadata, read_dictionary=texts)
        plain = {leaf: size for leaf in of_ids if (size := plain_size(reader, leaf, self.budget))}
        if not plain:
            return reader
        self.budget.reserve(PARSED, sum(plain.values()))
        coded = texts - plain.keys()
        return _open(pa.BufferReader(self.body), metadata=self._metadata, read_dictionary=coded)

    def _with_instants(self, table: pa.Table) -> pa.Table:
        """Spark's INT96 timestamps are instants in UTC, which pyarrow reads with no zone."""
        if not any(map(pa.types.is_timestamp, self.schema.types)):
            return table
        instants = {leaf.path for leaf in self._metadata.schema if leaf.physical_type == "INT96"}
        for position, field in enumerate(table.schema):
            if field.name in instants and pa.types.is_timestamp(field.type):
                in_utc = table.column(position).cast(pa.timestamp(field.type.unit, "UTC"))
                table = table.set_column(position, field.name, in_utc)
        return table

    def _load_by_batch(self, leaves: list[int], longest_text: int) -> pa.Table:
        """Only reading tells the size of text that is stored as changes from row to row."""
        n_rows = max(min(1 << 16, _BYTES_IN_A_BATCH // longest_text), 1)
        self.budget.reserve(SCRATCH, 2 * n_rows * longest_text)
        groups = range(self._metadata.num_row_groups)
        batches = []
        size = 0
        for batch in self._reader.iter_batches(n_rows, groups, leaves, use_threads=False):
            size += batch.nbytes
            self.budget.spend(UNPACKED_BYTES, size)
            self.budget.reserve(PARSED, BYTES_FOR_A_CHUNK * len(leaves))
            batches.append(batch)
        return pa.Table.from_batches(batches)

    def _check_chunks(self, leaves: list[int]) -> None:
        """Looking at a damaged chunk's metadata from Python aborts the process (pyarrow 27).

        A pre-buffered read looks at all of it safely. From a closed source, it then stops.
        """
        with pa.BufferReader(self.body) as source:
            reader = _open(source, metadata=self._metadata, pre_buffer=True)
        with suppress(pa.ArrowInvalid):  # the closed source; damage is an OSError
            reader.read_all(leaves, use_threads=False)


def _open(source: pa.BufferReader, *, pre_buffer: bool = False, **options: object) -> ParquetReader:
    """`ParquetFile` would index the path of every column, each time."""
    reader = ParquetReader()
    reader.open(source, pre_buffer=pre_buffer, arrow_extensions_enabled=True, **options)
    return reader


def _plain_parts(type_: pa.DataType) -> list[pa.DataType]:
    if isinstance(type_, pa.BaseExtensionType):
        type_ = type_.storage_type
    if not type_.num_fields:
        return [type_]
    return [part for at in range(type_.num_fields) for part in _plain_parts(type_.field(at).type)]
