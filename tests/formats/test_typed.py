"""Arrow and Parquet: the types that a column may have."""

from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import numpy as np
import pyarrow as pa
import pytest

from app.core.budget import Budget
from app.decoding.formats import decode
from app.decoding.payload import Payload
from tests.formats.writers import TYPED

MSE, MATRIX = "regression/mean_squared_error", "classification/confusion_matrix"

pytestmark = pytest.mark.parametrize("write", TYPED.values(), ids=TYPED)


def decoded(body, kind):
    return decode(Payload(body, "", "", ""), {"it": kind}, Budget()).fields["it"]


def cells(column):
    return [column.values[code] for code in column.codes]


@pytest.mark.parametrize("type_", ["uint8", "int16", "uint64", "float16", "float32"])
def test_narrow_types_are_computed_as_float64(result, write, type_):
    table = {"y_true": np.array([0, 255, 1], type_), "y_pred": np.array([255, 0, 1], type_)}
    assert result(MSE, write(table))["value"] == 2 * 255**2 / 3
    assert result(MATRIX, write(table))["labels"] == [0, 1, 255]


def test_decimals(result, write):
    table = {"y_true": [Decimal("0.1"), Decimal("1234.567"), None], "y_pred": [0.1, 1234.567, 1]}
    assert result(f"{MSE}?missing=drop", write(table))["value"] == 0


def test_decimals_and_dates_in_lists_are_read_as_they_are_alone(result, refusal, write):
    halves = {"y_true": [[Decimal("0.5")], None, [Decimal("1.0")]], "y_pred": [0, 0, 1]}
    assert result(f"{MSE}?missing=drop", write(halves))["value"] == 0.125
    assert "not a whole number" in refusal(f"{MATRIX}?missing=drop", write(halves))
    days = {"y_true": [[date(2024, 3, 1)]], "y_pred": [date(2024, 3, 1)]}
    assert result(MATRIX, write(days))["labels"] == ["2024-03-01"]


@pytest.mark.parametrize("type_", [pa.string(), pa.large_string(), pa.string_view(), pa.binary()])
def test_text(write, type_):
    values = ["007", None, "é", "007"]
    assert cells(decoded(write({"it": pa.array(values, type_)}), "labels")) == values


@pytest.mark.parametrize("classes", [["unused", "b", "a"], [9, 2, 1]])
def test_categories_that_no_row_uses_are_no_classes(result, write, classes):
    column = pa.DictionaryArray.from_arrays(pa.array([1, None, 2, 1], pa.int8()), classes)
    answer = result(f"{MATRIX}?missing=drop", write({"y_true": column, "y_pred": column}))
    assert (answer["labels"], answer["matrix"]) == (sorted(classes[1:]), [[1, 0], [0, 2]])


@pytest.mark.parametrize("values", [[2**63 - 1, None, 2**63 - 2], [True, None, False]])
def test_a_null_costs_no_digit(write, values):
    assert cells(decoded(write({"it": values}), "keys")) == values


def test_a_float32_key_is_spelt_as_it_was_typed(write):
    assert cells(decoded(write({"it": np.float32([0.1])}), "keys")) == ["0.1"]


def test_uuids(write):
    column = pa.array([UUID(int=1).bytes], pa.uuid())
    assert cells(decoded(write({"it": column}), "keys")) == [str(UUID(int=1))]


def test_times_are_instants_only_with_a_zone(write):
    noon = datetime(2024, 3, 1, 12)
    zoned = write({"it": pa.array([noon.replace(tzinfo=UTC), None], pa.timestamp("ms", "+09:00"))})
    assert decoded(zoned, "times").tolist() == [noon, None]
    assert cells(decoded(zoned, "labels")) == ["2024-03-01 12:00:00.000Z", None]
    assert cells(decoded(write({"it": [noon]}), "times")) == ["2024-03-01 12:00:00.000000"]
    assert cells(decoded(write({"it": [date(2024, 3, 1)]}), "times")) == ["2024-03-01"]


@pytest.mark.parametrize(
    "type_", [pa.list_(pa.float32()), pa.large_list(pa.float64()), pa.list_(pa.float64(), 2)]
)
def test_a_column_of_lists_is_a_matrix(result, write, type_):
    scores = pa.array([[0.75, 0.25], [0.5, 0.5], [0.25, 0.75], [0.25, 0.75]], type_)
    table = {"other": [{"a": 1, "b": [2]}] * 4, "p": scores, "y_true": [0, 0, 1, 0]}
    assert result("classification/evaluate?y_score=p", write(table))["score"] == 0.75


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ([[1, 2], [3]], "Row 2, column 'y_true': The first row has 2"),
        ([[1, 2], None], "Row 2, column 'y_true': The value is missing"),
        ([[1, 2], [3, None]], "Row 2, column 'y_true': The value is missing"),
        ([None, None], "Row 1, column 'y_true': The value is missing"),
        ([{"a": "x"}, {"a": "y"}], "Row 1, column 'y_true': 'x' is not a number"),
        ([[[1]], [[2]]], "'y_true' is of type 'list"),
        (pa.array([1, 2], pa.duration("s")), "is of type 'duration"),
        ([True, False], "is not a number"),
    ],
)
def test_refusals(refusal, write, column, cause):
    assert cause in refusal(MSE, write({"y_true": column, "y_pred": [[1, 2], [3, 4]]}))


def test_no_rows(refusal, write):
    empty = pa.array([], pa.float64())
    assert "no rows" in refusal(MSE, write({"y_true": empty, "y_pred": empty}))


def test_a_file_cut_short(refusal, write):
    body = write({"y_true": np.arange(99.0), "y_pred": np.arange(99.0)})
    assert "Send the whole file" in refusal(MSE, body[:-30], status=400)
