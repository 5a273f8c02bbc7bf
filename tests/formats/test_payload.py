"""Formats, encodings, and what a small body may expand to."""

import gzip
import subprocess
import sys
import tracemalloc

import numpy as np
import pyarrow as pa
import pytest

from app.core.budget import Budget
from app.decoding.formats import decode
from app.decoding.payload import Payload
from tests.formats.writers import WRITERS, arrow, parquet
from tests.support import ROOT, Client

MSE = "regression/mean_squared_error"
TABLE = {"y_true": [1.0, 2.0], "y_pred": [1.0, 4.0]}
CSV = b"y_true,y_pred\n1,1\n2,4\n"


@pytest.mark.parametrize(
    ("format_", "content_type"),
    [
        ("csv", "Text/CSV; header=present"),
        ("tsv", "text/tab-separated-values"),
        ("records", "application/json"),
        ("keyed", "application/json; charset=UTF-8"),
        ("ndjson", "application/x-ndjson"),
        ("arrow stream", "application/vnd.apache.arrow.stream"),
        ("arrow file", "application/vnd.apache.arrow.file"),
        ("parquet", "application/vnd.apache.parquet"),
    ],
)
def test_every_media_type_plain_or_gzip(result, format_, content_type):
    body = WRITERS[format_](TABLE)
    assert result(MSE, body, content_type)["value"] == 2
    assert result(MSE, gzip.compress(body), content_type, content_encoding="gzip")["value"] == 2


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        (CSV, {"content_type": "multipart/form-data; boundary=x"}, 415, "as the body itself"),
        (CSV, {"content_type": "text/csv; charset=klingon"}, 415, "'klingon'"),
        (CSV, {"content_type": "text/csv; charset=punycode"}, 415, "'punycode'"),
        (CSV, {"content_type": "application/json"}, 400, "not valid JSON"),
        (CSV, {"content_type": "application/vnd.apache.parquet"}, 400, "not valid Parquet"),
        (CSV, {"content_encoding": "br"}, 415, "Use gzip"),
        (CSV, {"content_encoding": "gzip"}, 400, "not valid gzip"),
        (gzip.compress(CSV, mtime=0)[:-9], {}, 400, "not valid gzip"),
        (b"PK\x03\x04", {}, 415, "workbook"),
        (b"", {}, 400, "empty"),
    ],
)
def test_refusals(refusal, body, headers, status, cause):
    assert cause in refusal(MSE, body, status=status, **headers)


def test_parquet_with_damaged_chunk_metadata(refusal):
    """The schema calls a column required, and its chunk has statistics of an optional one."""
    body, optional = parquet(TABLE), b"%\x02\x18\x06y_true"
    assert optional in body
    assert "Parquet" in refusal(MSE, body.replace(optional, b"%\x00\x18\x06y_true"), status=400)


def delta(texts, encoding="DELTA_BYTE_ARRAY"):
    table = dict.fromkeys(TABLE, texts)
    return parquet(table, use_dictionary=False, column_encoding=encoding, store_schema=False)


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_parquet_text_stored_as_differences(result, encoding):
    answer = result("classification/confusion_matrix", delta(["cat", "car", "cat"], encoding))
    assert answer["matrix"] == [[1, 0], [0, 2]]


def test_such_text_is_refused_once_it_passes_the_limit():
    client = Client(max_body_bytes=1 << 20)
    assert client.post(f"/v1/{MSE}", content=delta(["x" * 10_000] * 100)).status_code == 413


def zeros(n_rows):
    return {"y_true": np.zeros(n_rows), "y_pred": np.zeros(n_rows)}


def one_text_many_times():
    views = np.tile(np.array([100_000, 0, 0, 0], np.int32), 1000)
    buffers = [None, pa.py_buffer(views), pa.py_buffer(bytes(100_000))]
    return pa.Array.from_buffers(pa.string_view(), 1000, buffers)


BOMBS = {
    "views": lambda: arrow(dict.fromkeys(TABLE, one_text_many_times())),
    "gzip": lambda: gzip.compress(CSV + b"0,0\n" * 10_000_000, 1),
    "parquet": lambda: parquet(zeros(3_000_000)),
    "arrow stream": lambda: arrow(zeros(3_000_000), compression="zstd"),
    "arrow file": lambda: arrow(zeros(3_000_000), file=True, compression="zstd"),
    "nulls": lambda: arrow(dict.fromkeys(TABLE, pa.Array.from_buffers(pa.null(), 2**30, [None]))),
}


@pytest.mark.parametrize("bomb", BOMBS.values(), ids=BOMBS)
def test_a_body_that_would_expand_past_the_limit_is_refused_before_it_does(bomb):
    client, body = Client(max_body_bytes=1 << 20), bomb()
    assert len(body) < 1 << 20
    assert client.post(f"/v1/{MSE}", content=arrow(TABLE)).status_code == 200
    allocated = pa.default_memory_pool().total_bytes_allocated()
    tracemalloc.start()
    try:
        assert client.post(f"/v1/{MSE}", content=body).status_code == 413
        assert tracemalloc.get_traced_memory()[1] < 16 << 20
    finally:
        tracemalloc.stop()
    assert pa.default_memory_pool().total_bytes_allocated() - allocated < 1 << 20


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_the_limit_on_cells(write):
    assert Client(max_cells=150).post(f"/v1/{MSE}", content=write(zeros(100))).status_code == 413


def test_arrow_numbers_are_not_copied():
    body = arrow(TABLE)
    column = decode(Payload(body, "", "", ""), {"y_true": "numbers"}, Budget()).fields["y_true"]
    assert np.shares_memory(column, np.frombuffer(body, np.uint8))


def test_start_up_does_not_import_pyarrow_and_no_table_imports_pandas(tmp_path):
    table = {"y_true": ["a", None], "y_pred": [0.5, None]}
    for name in ("csv", "arrow stream", "parquet"):
        (tmp_path / name).write_bytes(WRITERS[name](table))
    (tmp_path / "commas").write_text("y_true;y_pred\na;1.000,5\n;\n")
    script = """
import pathlib, sys
from app.core.budget import Budget
from app.decoding.formats import decode
from app.decoding.payload import Payload
from app.main import create_app
create_app()
assert "pyarrow" not in sys.modules
for file in pathlib.Path(sys.argv[1]).iterdir():
    payload = Payload(file.read_bytes(), "", "", "")
    decode(payload, {"y_true": "labels", "y_pred": "numbers"}, Budget())
    assert "pandas" not in sys.modules, file
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], cwd=ROOT, check=True)
