"""Pages of rows as one stream of JSON records, NDJSON or Parquet."""

from collections.abc import Callable
from io import BytesIO
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from pydantic_core import to_json

from app.decoding.payload import MEDIA_TYPES, Format

if TYPE_CHECKING:
    from app.monitors.export import Page


class RowWriter(Protocol):
    def write(self, page: "Page", *, is_last: bool) -> bytes: ...


class _JsonRecords:
    def __init__(self) -> None:
        self._has_begun = False
        self._has_rows = False

    def write(self, page: "Page", *, is_last: bool) -> bytes:
        records = to_json(_records(page))[1:-1]
        opening = b"" if self._has_begun else b"["
        comma = b"," if self._has_rows and records else b""
        self._has_begun = True
        self._has_rows |= bool(records)
        return opening + comma + records + (b"]" if is_last else b"")


class _JsonLines:
    def write(self, page: "Page", *, is_last: bool) -> bytes:  # noqa: ARG002
        return b"".join(to_json(record) + b"\n" for record in _records(page))


class _Parquet:
    """A row group for each page. pyarrow is imported on first use, to keep start-up short."""

    def __init__(self) -> None:
        self._sink = BytesIO()
        self._writer: Any = None

    def write(self, page: "Page", *, is_last: bool) -> bytes:
        import pyarrow as pa
        from pyarrow.parquet import ParquetWriter

        types = {
            str: pa.string(),
            int: pa.int64(),
            bool: pa.bool_(),
            float: pa.float64(),
            list: pa.list_(pa.float64()),
            np.datetime64: pa.timestamp("ms", "UTC"),
        }
        table = pa.table(
            {name: pa.array(values, types[kind]) for name, (kind, values) in page.items()}
        )
        self._writer = self._writer or ParquetWriter(self._sink, table.schema)
        self._writer.write_table(table)
        if is_last:
            self._writer.close()
        written = self._sink.getvalue()
        self._sink.seek(0)
        self._sink.truncate()
        return written


_WRITERS: dict[Format, Callable[[], RowWriter]] = {
    "json": _JsonRecords,
    "ndjson": _JsonLines,
    "parquet": _Parquet,
}
ROW_WRITERS = {name: _WRITERS[each] for name, each in MEDIA_TYPES.items() if each in _WRITERS}


def _records(page: "Page") -> list[dict[str, Any]]:
    columns = [
        _rfc3339(values) if kind is np.datetime64 else values for kind, values in page.values()
    ]
    return [dict(zip(page, row, strict=True)) for row in zip(*columns, strict=True)]


def _rfc3339(times: list[int]) -> list[str]:
    texts: list[str] = np.datetime_as_string(np.array(times, "M8[ms]"), timezone="UTC").tolist()
    return texts
