import os
import random

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.formats.writers import WRITERS
from tests.support import ROOT

DATA = ROOT.parent / "shared" / "data"
CLASSES = [[0, 1], [True, False], [-3, 2**62, 7], ["007", "08", "09"], ['a,"b"', "é;\t", "c\nd"]]


@st.composite
def tables(draw):
    n_rows, classes = draw(st.integers(3, 12)), draw(st.sampled_from(CLASSES))

    def column(values):
        rows = draw(st.lists(values, min_size=n_rows, max_size=n_rows))
        gap = draw(st.integers(1, 3 * n_rows))
        return [None if row == gap else value for row, value in enumerate(rows)]

    label, number = st.sampled_from(classes), st.floats(-1e100, 1e100)
    return {
        "id": list(range(n_rows)),  # in CSV, a row with no value at all is no row
        "true": column(label),
        "pred": column(label),
        "y": column(number),
        "fit": column(number),
        "weight": column(st.floats(0.001, 1000)),
        "part": column(st.sampled_from(["north", "1.10", "1.1"])),
    }


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(table=tables())
def test_all_formats_give_identical_results(client, result, table):
    shared = {"sample_weight": table["weight"], "group_by": {"part": table["part"]}}
    for task, true, pred in (("classification", "true", "pred"), ("regression", "y", "fit")):
        fields = {"y_true": table[true], "y_pred": table[pred], "missing": "drop", **shared}
        expected = client.result(f"{task}/evaluate", **fields)
        query = f"y_true={true}&y_pred={pred}&sample_weight=weight&group_by=part&missing=drop"
        for name, write in WRITERS.items():
            assert result(f"{task}/evaluate?{query}", write(table)) == expected, name


@pytest.mark.parametrize("format_", WRITERS)
def test_a_damaged_body_is_answered_or_refused(post, format_):
    chance = random.Random(format_)
    body = WRITERS[format_]({"y_true": ["a", "b", None] * 3, "y_score": [0.5, 0.25, 1] * 3})
    routes = ["classification/evaluate?pos_label=a&missing=drop", "tables/columns"]
    for _ in range(int(os.environ.get("FUZZ_ROUNDS", 40))):
        damaged = bytearray(body)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(body))
            damaged[at] = chance.choice([*b'\0\xff\x7f",;\r\n[{', chance.randrange(256)])
        assert post(chance.choice(routes), bytes(damaged)).status_code < 500


@pytest.mark.skipif(not DATA.exists(), reason="the real data sets are not here")
@pytest.mark.parametrize(
    ("file", "route", "columns"),
    [
        ("hpc_cv", "classification", {"y_true": "obs", "y_pred": "pred"}),
        ("pathology", "classification", {"y_true": "pathology", "y_pred": "scan"}),
        ("solubility_test", "regression", {"y_true": "solubility", "y_pred": "prediction"}),
        ("two_class_example", "regression", {"y_true": "Class1", "y_pred": "Class2"}),
        ("two_class_example.semicolons", "regression", {"y_true": "Class1", "y_pred": "Class2"}),
    ],
)
def test_files_saved_by_r_work_unedited(client, result, file, route, columns):
    frame = pd.read_csv(DATA / f"{file.partition('.')[0]}.csv")
    fields = {field: frame[name].tolist() for field, name in columns.items()}
    query = "&".join(f"{field}={name}" for field, name in columns.items())
    answer = result(f"{route}/evaluate?{query}", (DATA / f"{file}.csv").read_bytes())
    assert answer == client.result(f"{route}/evaluate", **fields)
