"""The sliced reader has to give what an ordinary JSON parser gives, or refuse what it refuses."""

import json
import re
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.core.budget import Budget
from app.core.columns import Coded
from app.core.errors import Refusal
from app.decoding.json import coded_items, document, number_arrays

NUMBERS = st.integers(-(2**53), 2**53) | st.floats(allow_nan=False)
TEXT = st.text('a1,[]{}":\\ é', max_size=5)
CELLS = NUMBERS | TEXT | st.none() | st.booleans()
COLUMNS = st.one_of(
    *(
        st.lists(cells, max_size=9)
        for cells in (NUMBERS, TEXT, CELLS, st.integers(), st.integers(0, 10))
    ),
    st.lists(CELLS, max_size=3).map(lambda few: few * 4),
    st.integers(0, 3).flatmap(lambda n: st.lists(st.lists(NUMBERS, min_size=n, max_size=n))),
    st.recursive(NUMBERS, st.lists, max_leaves=8),
)
DOCUMENTS = st.dictionaries(TEXT, COLUMNS | CELLS | st.dictionaries(TEXT, COLUMNS), max_size=3)


def read(text):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(document, "_SLICE", 6)  # so that these small arrays are cut many times
        patch.setattr(coded_items, "_SHORTEST", 2)
        patch.setattr(number_arrays, "_FEWEST_DIGITS", 3)
        patch.setattr(number_arrays, "_DIGITS_OR_GAPS", re.compile(b""))
        found = document.read_json(text.encode(), Budget())
    return json.loads(json.dumps(found, default=lambda column: column.tolist()))


@settings(derandomize=True, deadline=None, database=None, max_examples=250)
@given(DOCUMENTS, st.sampled_from([None, 1]))
def test_any_document(sent, indent):
    for separators in (None, (",", ":")):
        assert read(json.dumps(sent, indent=indent, separators=separators)) == sent


def test_any_damage():
    whole = '{"a": [1, 2.5, 3, 4], "b": [[1, 2], [3, 4], [5, 6]], "c": ["x", "y,", "z"], "d": 1, '
    whole += '"e": [0,1,9,0], "g": [0,null,9], "f": ["x","x","x","x",null]}'
    for at in range(len(whole)):
        for text in (
            whole[:at] + each + whole[at + cut :] for each in ["", *'[],"'] for cut in (0, 1)
        ):
            try:
                expected = json.loads(text)
            except ValueError:
                with pytest.raises(Refusal):
                    read(text)
            else:
                assert read(text) == expected


@pytest.mark.parametrize(
    ("items", "form"),
    [
        ([n / 7 for n in range(50_000)], np.ndarray),
        ([[n, 0.5] for n in range(50_000)], np.ndarray),
        ([10, 200], np.ndarray),
        (["cat", "dog", None] * 10_000, Coded),
        ([True, False] * 10_000, Coded),
    ],
    ids=["floats", "rows", "few", "text", "booleans"],
)
def test_a_column_is_read_without_an_object_for_each_row(items, form):
    column = document.read_json(json.dumps({"a": items}).encode(), Budget())["a"]
    assert isinstance(column, form)
    assert column.tolist() == items


@pytest.mark.parametrize("gap", [None, float("nan")])
@pytest.mark.parametrize("number", [0.25, 17])
def test_a_gap_leaves_a_column_of_numbers_an_array(number, gap):
    items = [number] * 60_000
    items[1] = items[-1] = gap
    column = document.read_json(json.dumps({"a": items}).encode(), Budget())["a"]
    np.testing.assert_array_equal(column, np.array(items, float), strict=True)


@pytest.mark.parametrize("place", [0, -1])
@pytest.mark.parametrize("exact", [2**53 + 1, 2**70, sys.float_info.max])
def test_a_gap_changes_no_other_number(exact, place):
    items = [None, *range(60_000)]
    items.insert(place, exact)
    column = document.read_json(json.dumps({"a": items}).encode(), Budget())["a"]
    cells = column.tolist() if isinstance(column, np.ndarray) else column
    assert [cell if cell == cell else None for cell in cells] == items


@pytest.mark.parametrize("gap", [None, float("nan")])
@pytest.mark.parametrize("n_classes", [3, 300])
def test_a_gap_among_integer_labels_only_drops_its_row(client, n_classes, gap):
    y_true = [row % n_classes for row in range(3000)]
    y_pred = [row * row % n_classes for row in range(3000)]

    def report(**fields):
        body = json.dumps(fields | {"missing": "drop"})
        return client.post("/v1/classification/classification_report", content=body).json()

    whole = report(y_true=y_true, y_pred=y_pred)
    assert report(y_true=[*y_true, gap], y_pred=[*y_pred, 1]) == whole | {"n_dropped": 1}


@pytest.mark.parametrize("separator", [",", ", "])
@pytest.mark.parametrize("last", [[], [None, 3, None]])
def test_single_digits_need_no_parser(monkeypatch, separator, last):
    monkeypatch.delattr(number_arrays.NumberParser, "parse")
    items = [0, 1, 9] * 1000 + last
    body = json.dumps({"a": items}, separators=(separator, ":")).encode()
    assert document.read_json(body, Budget())["a"].tolist() == items


def test_a_large_body_through_a_real_server(live):
    y_true = np.arange(300_000) / 4
    body = {"y_true": y_true.tolist(), "y_pred": (y_true + 0.5).tolist()}
    found = live.http.post("/v1/regression/mean_squared_error", json=body).json()
    assert found == {
        "metric": "mean_squared_error",
        "value": 0.25,
        "n_samples": 300_000,
        "notes": [],
    }
