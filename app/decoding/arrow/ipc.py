"""Arrow IPC, as a stream or as a file."""

from itertools import compress

import pyarrow as pa

from app.core.resources import PARSED, SCHEMA_BYTES, UNPACKED_BYTES, VALUES
from app.decoding.arrow import sizes
from app.decoding.arrow.typed_table import BYTES_FOR_A_CHUNK, TypedTable


class Arrow(TypedTable):
    format = "Arrow"

    def _schema(self) -> pa.Schema:
        self._compressed = []
        self._n_batches = size = n_values = 0
        for batch in sizes.batches(self.body):
            self.budget.reserve(PARSED, BYTES_FOR_A_CHUNK + 40 * len(batch.unpacked))
            self._n_batches += 1
            size += batch.size
            n_values += batch.n_values
            if batch.unpacked:
                self._compressed.append(batch)
        self.budget.check(UNPACKED_BYTES, size)
        self.budget.check(VALUES, n_values)
        self.budget.spend(SCHEMA_BYTES, sizes.schema_size(self.body))
        self._use_threads = bool(self._compressed) and self._is_worth_threads(size)
        self._whole = self._open([])
        return self._whole.schema

    def _load(self, positions: list[int], of_items: set[int]) -> pa.Table:  # noqa: ARG002
        """Plain buffers are read where they lie, and only the wanted ones are unpacked."""
        types = self.schema.types
        n_leaves = sum(1 + types[at].num_fields for at in positions)
        self.budget.reserve(PARSED, BYTES_FOR_A_CHUNK * self._n_batches * n_leaves)
        if self._compressed:
            self._spend_on_unpacking(_buffers_of(types, set(positions)))
        reader = self._whole if len(positions) == len(types) else self._open(positions)
        if isinstance(reader, pa.ipc.RecordBatchFileReader):
            batches = map(reader.get_batch, range(reader.num_record_batches))
        else:
            batches = iter(reader)
        return pa.Table.from_batches(self.budget.paced(batches), reader.schema)

    def _spend_on_unpacking(self, wanted: list[bool]) -> None:
        size = 0
        for batch in self.budget.paced(self._compressed):
            is_known = not batch.is_dictionary and len(wanted) == len(batch.unpacked)
            size += sum(compress(batch.unpacked, wanted) if is_known else batch.unpacked)
        self.budget.spend(UNPACKED_BYTES, size)

    def _open(self, positions: list[int]) -> pa.RecordBatchReader:
        is_file = self.body[:8] == sizes.FILE_MAGIC
        options = pa.ipc.IpcReadOptions(included_fields=positions, use_threads=self._use_threads)
        open_ = pa.ipc.open_file if is_file else pa.ipc.open_stream
        return open_(pa.py_buffer(self.body), options=options)


def _buffers_of(types: list[pa.DataType], positions: set[int]) -> list[bool]:
    """Whether each buffer of a batch is of those columns. Empty if the schema cannot tell."""
    counts = list(map(_n_buffers, types))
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
