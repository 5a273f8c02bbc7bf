"""What each language and tool sends when left to itself."""

import json

import numpy as np
import pandas as pd
import pytest

MSE, ACCURACY = "regression/mean_squared_error", "classification/accuracy_score"
MATRIX = "classification/confusion_matrix"
CLEAN = '{"y_true": [1, 2], "y_pred": [1, 4]}'


@pytest.mark.parametrize("type_", ["application/x-www-form-urlencoded", "text/plain", None])
@pytest.mark.parametrize("body", [CLEAN, "y_true,y_pred\n1,1\n2,4\n"])
def test_curl_and_fetch_need_no_content_type(result, body, type_):
    assert result(MSE, body, type_)["value"] == 2


@pytest.mark.parametrize("query", ["", "?y_true=a&y_pred=b"])
def test_curl_d_strips_the_newlines_of_a_csv_file(refusal, query):
    assert "--data-binary" in refusal(MSE + query, "a,b1,12,4")


def test_python_writes_bare_nan_and_infinity(result, refusal):
    body = json.dumps({"y_true": [1, np.nan, 2], "y_pred": [1, 1, 4]})
    assert "/y_true/1: The value is missing" in refusal(MSE, body)
    assert result(f"{MSE}?missing=drop", body)["value"] == 2
    infinite = body.replace("NaN", "Infinity")
    assert "/y_true/1: The value is infinite" in refusal(f"{MSE}?missing=drop", infinite)


def test_pandas_keys_its_rows(result, refusal):
    frame = pd.DataFrame({"y_true": [1, None, 0, 1], "y_pred": [1, 0, 0, 0]}, index=[10, 2, 7, 5])
    assert "/y_true/2: The value is missing" in refusal(MATRIX, frame.to_json())
    shuffled = f'{{"y_true": {frame.y_true.to_json()}, "y_pred": {frame.y_pred[::-1].to_json()}}}'
    for body in (frame.to_json(), shuffled):
        answer = result(f"{MATRIX}?missing=drop", body)
        assert (answer["labels"], answer["matrix"]) == ([0, 1], [[1, 0], [1, 1]])


def long_frame():
    random = np.random.default_rng(0)
    n = 30_000  # in several slices
    columns = {"y_true": random.random(n), "y_pred": random.random(n)}
    return pd.DataFrame(columns, index=random.permutation(2 * n)[:n]).round(3)


def test_long_keyed_columns_are_matched_by_key(result, refusal):
    frame = long_frame()
    expected = result(MSE, json.dumps(frame.to_dict("list")))
    backwards = json.dumps(
        {"y_true": frame.y_true.to_dict(), "y_pred": frame.y_pred[::-1].to_dict()}
    )
    typed = json.dumps({"y_true": frame.y_true.tolist(), "y_pred": dict(enumerate(frame.y_pred))})
    for body in (frame.to_json(), frame.to_json(indent=1), backwards, typed):
        assert result(MSE, body) == expected
    assert result(f"{MSE}?y_pred=p", frame.rename(columns={"y_pred": "p"}).to_json()) == expected
    key = frame.index[-2]
    short = {"y_true": frame.y_true.to_dict(), "y_pred": frame.y_pred.drop(key).to_dict()}
    assert f"has the row '{key}'" in refusal(MSE, json.dumps(short))
    assert "plain list" in refusal(MSE, json.dumps(short | {"y_pred": frame.y_pred.tolist()}))
    frame.loc[key, "y_true"] = None
    assert f"/y_true/{key}: The value is missing" in refusal(MSE, frame.to_json())


@pytest.mark.parametrize("words", [["north", "south"], ["Paris, TX", "a}b", "[c"]])
def test_long_keyed_text_stays_as_it_is(result, words):
    frame = long_frame()
    frame["town"] = np.resize(words, len(frame))
    route = "regression/evaluate?group_by=town"
    assert result(route, frame.to_json()) == result(route, json.dumps(frame.to_dict("list")))


def test_a_long_keyed_column_is_checked_throughout(refusal):
    frame = long_frame()
    text = frame.to_json()
    key = frame.index[0]
    assert f"'{key}' appears twice" in refusal(MSE, f'{text[:-2]},"{key}":1}}}}')
    assert "not valid JSON" in refusal(MSE, text[:-2] + ",}}", status=400)


@pytest.mark.parametrize("lead", ["", "\n  "])
def test_a_body_with_many_commas_is_not_a_keyed_column(result, lead):
    ids = ",".join(f"d{number}" for number in range(3000))
    body = json.dumps({"retrieved": ids, "relevant": "d3", "label_separator": ","})
    assert result("ranking/mean_reciprocal_rank", lead + body)["value"] == 0.25


def test_pandas_writes_times_as_epoch_milliseconds(result):
    body = '{"y_true": {"0": 1}, "y_pred": {"0": 2}, "day": {"0": 1709251200000}}'
    (group,) = result("regression/evaluate?group_by=day", body)["groups"]
    assert group["key"] == {"day": "1709251200000"}


def test_keyed_groups_are_aligned_too(result):
    rows = {"y_true": {"a": 1, "b": 2}, "y_pred": {"b": 2, "a": 4}}
    body = json.dumps(rows | {"group_by": {"g": {"b": "right", "a": "wrong"}}})
    groups = result("regression/evaluate", body)["groups"]
    errors = {g["key"]["g"]: g["metrics"]["mean_squared_error"]["value"] for g in groups}
    assert errors == {"right": 0, "wrong": 9}


@pytest.mark.parametrize("n", [40, 3000])
def test_keyed_groups_are_aligned_with_columns_that_the_query_names(result, refusal, n):
    frame = long_frame()[:n]
    town = pd.Series(np.where(frame.y_true > 0.5, "high", "low"), frame.index)
    lists = frame.to_dict("list")
    keyed = frame.to_dict()
    route = "regression/evaluate?y_true=y_true"

    def body(columns, groups):
        return json.dumps(columns | {"group_by": {"town": groups}})

    expected = result("regression/evaluate", body(lists, town.tolist()))
    assert result(route, body(keyed, town.to_dict())) == expected
    assert result(route, body(keyed, town[::-1].to_dict())) == expected
    assert result(route, body(lists, dict(enumerate(town)))) == expected
    assert result(route, body(lists, town.tolist())) == expected
    assert "plain list" in refusal(route, body(keyed, town.tolist()))
    assert "plain list" in refusal(route, body(lists, town.to_dict()))
    assert "has the row" in refusal(route, body(keyed, town[1:].to_dict()))


@pytest.mark.parametrize("n", [40, 3000])
def test_keyed_groups_are_aligned_with_spare_columns(result, n):
    age = long_frame().y_true[:n]
    week = pd.Series(np.where(age > 0.5, "this", "last"), age.index)
    route = "drift/evaluate?reference=last"
    lists = {"group_by": {"week": week.tolist()}, "features": {"age": age.tolist()}}
    keyed = {"group_by": {"week": week[::-1].to_dict()}, "age": age.to_dict()}
    assert result(route, json.dumps(keyed)) == result(route, json.dumps(lists))


@pytest.mark.parametrize(
    ("y_pred", "cause"), [({"1": 1, "7": 4}, "has the row '0'"), ([1, 4], "plain list")]
)
def test_rows_that_cannot_be_aligned(refusal, y_pred, cause):
    assert cause in refusal(MSE, json.dumps({"y_true": {"1": 2, "0": 1}, "y_pred": y_pred}))


def test_javascript_writes_a_typed_array_as_an_object(result):
    body = '{"y_true": [1, null, 2], "y_pred": {"0": 1, "1": 0.1, "2": 4}, "missing": "drop"}'
    assert result(MSE, body)["value"] == 2


def test_r_boxes_options_and_writes_factors_as_text(result):
    body = {"y_true": ["0", "1", "NA", "1"], "y_pred": [0, 1, 1, 0]}
    answer = result(
        "classification/recall_score",
        json.dumps(body | {"average": ["macro"], "missing": ["drop"]}),
    )
    assert (answer["value"], answer["labels"]) == (0.75, [0, 1])


@pytest.mark.parametrize("label", ["spam", "Spam", "cat", "1234", 3])
def test_r_unboxes_a_column_of_one_row(result, label):
    assert result(ACCURACY, json.dumps({"y_true": label, "y_pred": label}))["value"] == 1


def test_r_leaves_missing_keys_out_of_records(result):
    body = '[{"y_pred": 9}, {"y_true": 1, "y_pred": 1}, {"y_true": 2, "y_pred": 4}]'
    answer = result(f"{MSE}?missing=drop", body)
    assert (answer["value"], answer["n_dropped"]) == (2, 1)


def test_r_rounds_probabilities_to_four_decimals(result):
    body = {"y_true": [0], "y_score": [[0.1429] * 7], "labels": list(range(7))}
    assert result("probability/log_loss", json.dumps(body))["value"] == pytest.approx(
        -np.log(0.1429)
    )


def test_bigquery_writes_integers_as_text(result):
    lines = [{"y_true": y, "y_pred": "1", "at": "2024-03-01 10:00:00 UTC"} for y in "10"]
    answer = result("classification/evaluate?group_by=at", "\n".join(map(json.dumps, lines)))
    assert answer["confusion_matrix"]["labels"] == [0, 1]
    assert answer["groups"][0]["key"] == {"at": "2024-03-01 10:00:00 UTC"}


def test_go_writes_a_nil_slice_as_null(result):
    assert result(MSE, CLEAN[:-1] + ', "sample_weight": null}')["value"] == 2


@pytest.mark.parametrize(
    "column", ["AAEB", "AQ==", "AAECAwQ=", ["AAE=", "AQE="], ["AAE="] * 20_000]
)
def test_go_writes_bytes_as_base64(refusal, column):
    assert "[]int" in refusal(ACCURACY, json.dumps({"y_true": column, "y_pred": column}))


@pytest.mark.parametrize(
    "body",
    [
        '{"y_true": [9007199254740993, 9007199254740992], "y_pred": [9007199254740992, 1.0E0]}',
        "y_true,y_pred\n9007199254740993,9007199254740992\n9007199254740992,1.0E0",
    ],
)
def test_java_writes_exponents_and_long_integers(result, body):
    assert result(MATRIX, body.replace("1.0E0", "1"))["labels"] == [1, 2**53, 2**53 + 1]
    assert result(MSE, '{"y_true": [1.0E-4], "y_pred": [0.0001]}')["value"] == 0


def test_powershell_writes_numbers_as_text_after_a_byte_order_mark(result):
    body = '\ufeff[{"y_true": "1", "y_pred": "1"}, {"y_true": "2", "y_pred": "4.0"}]'
    assert result(MSE, body)["value"] == result(MSE, "\ufeff" + CLEAN)["value"] == 2


@pytest.mark.parametrize(
    "body",
    [
        ",y_true,y_score,sample_weight\n0,True,0.75,100000.0\n1,False,0.25,100000.0\n2,,0.5,1.0\n",
        '"","y_true","y_score","sample_weight"\n"1",TRUE,0.75,1e+05\n"2",FALSE,0.25,1e+05\n"3",NA,0.5,1\n',
        '"";"y_true";"y_score";"sample_weight"\n"1";TRUE;0,75;1e+05\n"2";FALSE;0,25;1e+05\n"3";TRUE;NA;1\n',
        '"y_true"\t"y_score"\n"1"\tTRUE\t0.75\n"2"\tFALSE\t0.25\n"3"\tNA\t0.5\n',
    ],
)
def test_pandas_and_r_csv(result, body):
    answer = result("probability/brier_score_loss?missing=drop", body)
    assert (answer["value"], answer["n_dropped"]) == (0.0625, 1)


def test_excel_csv(result):
    body = "\ufeffsep=;\r\nQ1 results;\r\n;\r\nY_True; Y Pred\r\n1;1,5\r\n;\r\n\r\n2;2,5\r\n;\r\n"
    answer = result(MSE, body, "application/vnd.ms-excel")
    assert (answer["value"], answer["n_samples"]) == (0.25, 2)


@pytest.mark.parametrize("charset", ["windows-1252", "utf-16"])
def test_another_encoding(result, refusal, charset):
    body = "y_true,y_pred\ncafé,thé\n".encode(charset)
    assert result(MATRIX, body, f"text/csv; charset={charset}")["labels"] == ["café", "thé"]
    assert "charset=" in refusal(MATRIX, body, "text/csv", status=400)


@pytest.mark.parametrize("route", [MSE, ACCURACY])
@pytest.mark.parametrize(
    ("rows", "place"),
    [
        ("a,1,1\nb,0,1\nc,1,1\nTotal,2,3", "Line 5, column 'id'"),
        ("-,kg,kg\na,1,1\nb,0,1\nc,1,1", "Line 2, column 'y_true'"),
        ("a,1,1\nb,0,#DIV/0!\nc,1,1\nd,1,#DIV/0!", "Line 3, column 'y_pred'"),
        ("a,1,1\nb,03/04/2026,1\nc,1,0\nd,04/04/2026,1", "Line 3, column 'y_true'"),
    ],
)
def test_what_is_no_data_is_refused_by_line_and_column(refusal, route, rows, place):
    assert place in refusal(route, f"id,y_true,y_pred\n{rows}")


def test_leading_zeros_are_kept(result):
    assert result(MATRIX, "y_true,y_pred\n007,8\n8,007\n")["labels"] == ["007", "8"]


def test_labels_keeps_twins_and_the_class_na(result):
    answer = result(f"{MATRIX}?labels=007,7,NA", "y_true,y_pred\n007,7\nNA,007\n")
    assert (answer["labels"], answer["n_samples"]) == (["007", "7", "NA"], 2)
