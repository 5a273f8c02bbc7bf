"""Long runs of records take a quicker reader, which must change no answer and no refusal."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.core.budget import Budget
from app.core.columns import Coded
from app.core.errors import Refusal
from app.decoding.json import records
from app.decoding.table import Pick

ROWS = [{"y_true": i % 7, "y_pred": i / 3, "group": "ab"[i % 2]} for i in range(1500)]
REGULAR_LAST_ROWS = [
    '{"y_true": 1, "y_pred": 2, "group": "a"}',
    '{"y_pred": 2.5, "group": "a,b", "y_true": 1}',
    '{"y_pred": 2.5, "group": "a},b: c", "y_true": 1}',
    '{"y_true": 1, "y_pred": 2, "group": null}',
    '{"y_true": 1, "group": "a"}',
    '{"y_true": 1, "y_pred": NaN, "group": "a"}',
    '{"y_true": 1.5, "y_pred": "2", "group": 3}',
    '{"y_true": true, "y_pred": 2, "group": "a"}',
]
OTHER_LAST_ROWS = [
    '{"y_true": 1, "y_pred": 2, "group": "a", "sample_weight": 2}',
    '{"y_true": 1, "y_true": 2, "y_pred": 2, "group": "a"}',
    '{"y_true": 1, "y_pred": 2, "group": "a"} {"y_true": 1, "y_pred": 2, "group": "a"}',
    '{"y_true": 1, 2, "y_pred": 2, "group": "a"}',
    '{"y_true": 1, "y_pred": 2',
    "{}",
    "7",
]
CELLS = st.one_of(
    st.integers(-20, 20),
    st.floats(-1e9, 1e9),
    st.text('a,:"}{[]\\ é', max_size=4),
    st.none(),
    st.lists(st.integers(0, 3), max_size=2),
    st.dictionaries(st.sampled_from("ab"), st.integers(0, 3), max_size=2),
)
RECORDS = st.lists(st.dictionaries(st.sampled_from(["a", "b", 'x"a']), CELLS), min_size=2)


@pytest.mark.parametrize("last", [*REGULAR_LAST_ROWS, *OTHER_LAST_ROWS])
@pytest.mark.parametrize("form", ["array", "lines"])
def test_both_readers_give_one_answer(client, monkeypatch, form, last):
    rows = [*map(json.dumps, ROWS), last]
    body = f"[{', '.join(rows)}]" if form == "array" else "\n".join(rows)
    general_reads = []
    collect = records.Records._collect

    def counted(table, batches):
        general_reads.append(table)
        collect(table, batches)

    def answer():
        return client.post("/v1/regression/evaluate?group_by=group", content=body).json()

    monkeypatch.setattr(records.Records, "_collect", counted)
    quick = answer()
    assert bool(general_reads) == (last in OTHER_LAST_ROWS)
    monkeypatch.setattr(records, "_FEWEST_REGULAR", len(body))
    assert quick == answer()


def read(reader, text, *, quickly, wanted=()):
    """The columns as lists, or None for a refusal."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(records, "_FEWEST_REGULAR", 0 if quickly else len(text) * 4)
        patch.setattr(records, "_REGULAR_SLICE", 30)
        try:
            table = reader(text.encode(), set(wanted), Budget())
        except Refusal:
            return None
    names = [name for name in table.names if name in wanted or not wanted]
    columns = table.read([Pick(table.names.index(name), "any") for name in names])
    as_lists = json.dumps(dict(zip(names, columns, strict=True)), default=listed)
    return json.loads(as_lists)


def listed(column):
    assert isinstance(column, np.ndarray | Coded)
    return column.tolist()


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(RECORDS, st.sampled_from([(",", ":"), (", ", ": ")]), st.sampled_from([None, 1]))
def test_any_records(sent, separators, indent):
    array = json.dumps(sent, separators=separators, indent=indent)
    lines = "\n".join(json.dumps(record, separators=separators) for record in sent)
    for reader, text in (records.Records, array), (records.Lines, lines):
        assert read(reader, text, quickly=True) == read(reader, text, quickly=False)


@pytest.mark.parametrize("wanted", [(), ("a",)])
@pytest.mark.parametrize("reader", [records.Records, records.Lines])
def test_any_damage(reader, wanted):
    rows = ['{"a":1,"b":"x"}', '{"a":2.5,"b":"y"}', '{"a":3,"b":"z"}']
    whole = f"[{','.join(rows)}]" if reader is records.Records else "\n".join(rows)
    for at in range(1, len(whole)):
        for inserted in ["", *'{}],":\n\0']:
            for text in whole[:at] + inserted + whole[at:], whole[:at] + inserted + whole[at + 1 :]:
                general = read(reader, text, quickly=False, wanted=wanted)
                assert read(reader, text, quickly=True, wanted=wanted) == general, text


@pytest.mark.parametrize("wanted", [(), ("y_true",)])
@pytest.mark.parametrize("gap", [",\n", "\n,"])
def test_lines_with_a_break_in_every_record_are_refused(gap, wanted):
    text = "\n".join([f'{{"y_pred":1{gap}"y_true":2}}'] * 9)
    assert read(records.Lines, text, quickly=True, wanted=wanted) is None
    assert read(records.Lines, text.replace(gap, ","), quickly=True, wanted=wanted)
