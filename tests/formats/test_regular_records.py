"""Long runs of records take a quicker reader, which must change no answer and no refusal."""

import json

import pytest

from app.decoding.json import records, regular_records

ROWS = [{"y_true": i % 7, "y_pred": i / 3, "group": "ab"[i % 2]} for i in range(1500)]
REGULAR_LAST_ROWS = [
    '{"y_true": 1, "y_pred": 2, "group": "a"}',
    '{"y_pred": 2.5, "group": "a,b", "y_true": 1}',
    '{"y_true": 1, "y_pred": 2, "group": null}',
    '{"y_true": 1, "group": "a"}',
]
OTHER_LAST_ROWS = [
    '{"y_true": 1, "y_pred": NaN, "group": "a"}',
    '{"y_true": 1.5, "y_pred": "2", "group": 3}',
    '{"y_true": true, "y_pred": 2, "group": "a"}',
    '{"y_true": 1, "y_pred": 2, "group": "a", "sample_weight": 2}',
    '{"y_true": 1, "y_true": 2, "y_pred": 2, "group": "a"}',
    '{"y_true": 1, "y_pred": 2, "group": "a"} {"y_true": 1, "y_pred": 2, "group": "a"}',
    '{"y_true": 1, "y_pred": 2',
    "7",
]
BRACE_IN_TEXT = '{"y_pred": 2.5, "group": "a},b", "y_true": 1}'  # an array is cut at "},"


@pytest.mark.parametrize("last", [*REGULAR_LAST_ROWS, *OTHER_LAST_ROWS, BRACE_IN_TEXT])
@pytest.mark.parametrize("form", ["array", "lines"])
def test_both_readers_agree(client, monkeypatch, form, last):
    rows = [*map(json.dumps, ROWS), last]
    body = f"[{', '.join(rows)}]" if form == "array" else "\n".join(rows)
    quick_reads = []
    read = regular_records.RegularRecords.read

    def counted_read(table, picks):
        quick_reads.append(picks)
        return read(table, picks)

    def answer():
        return client.post("/v1/regression/evaluate?group_by=group", content=body).json()

    monkeypatch.setattr(regular_records.RegularRecords, "read", counted_read)
    quick = answer()
    monkeypatch.setattr(records, "_WORTH_ARROW", len(body))
    assert quick == answer()
    is_regular = last in REGULAR_LAST_ROWS or (last, form) == (BRACE_IN_TEXT, "lines")
    assert len(quick_reads) == is_regular
