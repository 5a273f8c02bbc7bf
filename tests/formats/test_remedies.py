"""Any valid rows give one result in every format, or a refusal whose remedy gives that result."""

import csv
import io
import json
from urllib.parse import urlencode

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.formats.writers import parquet

AWKWARD = [
    *("total", "Total", "Subtotal", "sum", "Average", "all", "text", "none", "None", "label"),
    *("NA", "NULL", "?", "\\N", "nan", "N/A", "#N/A", "-", "(blank)", "y_true", "y_pred"),
    *("1", "2", "01", "+1", "1.0", "3+", "true", "0.5", "1,5", "1/2/2026", "[1]", "[2, 5]"),
    *("low risk", "low_risk", "a", "A", " a", "b", "a|b", "b,a", 'say "a"', "é", "e\u0301"),
]
FIRST_CELLS = ["Total", "Sum", "Average", "Max", "north", "south", ""]
SEEDED = {"deadline": None, "derandomize": True, "database": None}


def as_csv(table):
    """Quoted only where it has to be, as most programs write it."""
    text = io.StringIO()
    csv.writer(text).writerows([list(table), *zip(*table.values(), strict=True)])
    return text.getvalue().encode()


def as_json(table):
    return json.dumps({name: each for name, each in table.items() if name != "name"}).encode()


def answer_after_remedies(post, route, table, write, classes):
    """Do as each refusal says."""
    query = {}
    for _ in range(3):
        response = post(f"{route}?{urlencode(query, doseq=True)}", write(table))
        if response.status_code == 200:
            return response.json()
        assert response.status_code == 422, response.text
        detail = response.json()["detail"]
        if "send the rows as JSON" in detail:
            write = as_json
        else:
            assert "labels" in detail, detail
            query = {"labels": classes}
    raise AssertionError(f"No remedy helped: {detail}")


@st.composite
def labelled_rows(draw):
    """Classes are text, so no two are one number, unless a word stands beside them."""
    classes = draw(st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=3, unique=True))
    classes.append(draw(st.sampled_from(["cat", "other"])))
    pairs = st.tuples(st.sampled_from(classes), st.sampled_from(classes))
    rows = draw(st.lists(pairs, min_size=1, max_size=8))
    rows.insert(draw(st.integers(0, len(rows))), (classes[-1], draw(st.sampled_from(classes))))
    y_true, y_pred = map(list, zip(*rows, strict=True))
    return {"y_true": y_true, "y_pred": y_pred}


@settings(max_examples=150, **SEEDED)
@given(table=labelled_rows())
def test_awkward_classes(post, table):
    classes = sorted({*table["y_true"], *table["y_pred"]})
    pairs = list(zip(table["y_true"], table["y_pred"], strict=True))
    matrix = [[pairs.count((true, pred)) for pred in classes] for true in classes]
    for write in as_json, as_csv, parquet:
        found = answer_after_remedies(
            post, "classification/confusion_matrix", table, write, classes
        )
        assert (found["labels"], found["matrix"]) == (classes, matrix), write


@settings(max_examples=150, **SEEDED)
@given(
    rows=st.lists(
        st.tuples(st.sampled_from(FIRST_CELLS), st.integers(0, 6), st.integers(0, 6)),
        min_size=1,
        max_size=9,
    )
)
def test_small_counts(post, rows):
    table = dict(zip(("name", "y_true", "y_pred"), map(list, zip(*rows, strict=True)), strict=True))
    total = sum(abs(true - pred) for _, true, pred in rows)
    for write in as_json, as_csv, parquet:
        found = answer_after_remedies(post, "regression/mean_absolute_error", table, write, [])
        assert (found["value"], found["n_samples"]) == (total / len(rows), len(rows)), write
