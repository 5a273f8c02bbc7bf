"""Columns as a request in each input format."""

import gzip
import io
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlencode

import numpy as np
import orjson
import polars as pl

from benchmarks.workloads import Columns

_TABLES = {
    "CSV": ("text/csv", pl.DataFrame.write_csv),
    "CSV gzip": ("text/csv", pl.DataFrame.write_csv),
    "NDJSON": ("application/x-ndjson", pl.DataFrame.write_ndjson),
    "records": ("application/json", pl.DataFrame.write_json),
    "Arrow": ("application/vnd.apache.arrow.stream", pl.DataFrame.write_ipc_stream),
    "Parquet": ("application/vnd.apache.parquet", pl.DataFrame.write_parquet),
}
FORMATS = ("JSON", *_TABLES)


@dataclass(frozen=True)
class Body:
    content: bytes
    headers: dict[str, str]
    names: dict[str, list[str]] | None = None  # for a table, each field's columns
    query: str = ""

    def with_options(self, options: dict[str, Any]) -> "Body":
        if self.names is None:
            rest = b"," + orjson.dumps(options)[1:] if options else b"}"
            return replace(self, content=self.content[:-1] + rest)
        headers = self.headers | {"x-fields": orjson.dumps([self.names, options]).decode()}
        return replace(self, headers=headers, query="?" + urlencode(self.names | options, True))


def encode(columns: Columns, form: str) -> Body:
    if form == "JSON":
        fields: dict[str, Any] = {name: column.tolist() for name, column in columns.items()}
        if "group_by" in fields:
            fields["group_by"] = {"group_by_c0": fields["group_by"]}
        return Body(orjson.dumps(fields), {"content-type": "application/json"})
    parts = {name: np.atleast_2d(column.T) for name, column in columns.items()}
    names = {name: [f"{name}_c{i}" for i in range(len(each))] for name, each in parts.items()}
    table = pl.DataFrame({n: c for f in parts for n, c in zip(names[f], parts[f], strict=True)})
    (media_type, write), file = _TABLES[form], io.BytesIO()
    write(table, file)
    if form.endswith("gzip"):
        headers = {"content-type": media_type, "content-encoding": "gzip"}
        return Body(gzip.compress(file.getvalue(), 1), headers, names)
    return Body(file.getvalue(), {"content-type": media_type}, names)
