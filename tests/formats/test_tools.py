"""Files as modelling tools write them: read as meant, or refused with a remedy that works."""

import bz2
import io
import json
import lzma
import math
import zipfile

import numpy as np
import pyarrow as pa
import pytest

from tests.formats.writers import TYPED, WRITERS, csv, ndjson, parquet

ACCURACY = "classification/accuracy_score"
MATRIX = "classification/confusion_matrix"
EVALUATE = "classification/evaluate"
AUC = "probability/roc_auc_score"
LOG_LOSS = "probability/log_loss"
MAE = "regression/mean_absolute_error"

# The first column scores the first class, which is the later one in sorted order.
PAIR_LOSS = -(math.log(0.9) + math.log(0.8)) / 2


def pair(classes, names):
    return {"y_true": classes, names[0]: [0.9, 0.2], names[1]: [0.1, 0.8]}


@pytest.mark.parametrize("write", [csv, parquet, ndjson])
@pytest.mark.parametrize(
    ("classes", "names"),
    [
        (["mild case", "acute case"], ["p_mild_case", "p_acute_case"]),
        (["non-payer", "late payer"], ["non.payer", "late.payer"]),
        (["Tea Pot", "Egg Cup"], ["P(teapot)", "P(eggcup)"]),
        (["stayed", "churned"], ["prob_stay", "prob_churn"]),
        (["C-", "C+"], ["p_C-", "p_C+"]),
        ([1, 0], ["p_yes", "p_no"]),
        ([1, -1], ["p_1", "p_-1"]),
        ([True, False], ["pos", "neg"]),
    ],
)
def test_score_columns_are_matched_to_their_classes(result, write, classes, names):
    query = "&".join(f"y_score={name.replace('+', '%2B')}" for name in names)
    answer = result(f"{LOG_LOSS}?{query}", write(pair(classes, names)))
    assert answer["value"] == pytest.approx(PAIR_LOSS)


def test_names_that_do_not_settle_the_order_need_labels(result, refusal):
    body = csv(pair(["wet", "dry"], ["rain", "sun"]))
    assert "set labels" in refusal(f"{LOG_LOSS}?y_score=rain,sun", body)
    answer = result(f"{LOG_LOSS}?y_score=rain,sun&labels=wet,dry", body)
    assert answer["value"] == pytest.approx(PAIR_LOSS)


def test_labels_cannot_overrule_a_name(refusal):
    body = csv(pair(["wet", "dry"], ["p_wet", "p_other"]))
    assert "do not tell" in refusal(f"{LOG_LOSS}?y_score=p_wet,p_other&labels=dry,wet", body)


def test_counters_take_the_classes_in_sorted_order(result, refusal):
    body = csv(pair(["dry", "wet"], ["V1", "V2"]))
    assert result(f"{LOG_LOSS}?y_score=V1,V2", body)["value"] == pytest.approx(PAIR_LOSS)
    assert "do not tell" in refusal(f"{LOG_LOSS}?y_score=V2,V1", body)


@pytest.mark.parametrize(
    "name", ["p_mild_case", "Mild Case", "prob_mil", "y_score_class_mild_case"]
)
def test_a_lone_column_of_the_other_class(refusal, name):
    body = csv({"y_true": ["mild case", "acute"], name: [0.9, 0.2]})
    assert "named after the class" in refusal(f"{AUC}?y_score={name}&pos_label=acute", body)


@pytest.mark.parametrize("query", ["old1,old2", "old1,old2&labels=0,1"])
def test_two_models_are_no_two_classes(refusal, query):
    body = "y_true,y_score,old1,old2\n0,0.2,0.1,0.3\n1,0.7,0.9,0.6\n"
    assert "two models" in refusal(f"classification/compare?baseline_score={query}", body)


def test_two_scores_in_a_row_are_classes_unless_they_move_together(client):
    together = {"y_true": [0, 1], "y_score": [[0.1, 0.3], [0.9, 0.6]]}
    assert "two models" in client.send(AUC, **together).json()["detail"]
    assert client.result(AUC, **together, labels=[0, 1])["value"] == 1
    assert client.result(AUC, y_true=[0, 1], y_score=[[0.8, 0.3], [0.3, 0.6]])["value"] == 1


def test_a_plus_sign_is_no_other_class_but_is_another_key(result):
    body = "y_true,y_pred,code\n+1,1,+44\n-1,-1,44\n+1,-1,44\n"
    answer = result(f"{EVALUATE}?group_by=code", body)
    assert answer["confusion_matrix"]["matrix"] == [[1, 0], [1, 1]]
    assert [group["key"]["code"] for group in answer["groups"]] == ["+44", "44"]


def test_a_leading_zero_is_asked_about(result, refusal):
    body = "y_true,y_pred\n04,4\n11,11\n04,11\n"
    assert "Line 2, column 'y_pred': '4' and '04'" in refusal(ACCURACY, body)
    assert result(f"{MATRIX}?fold_labels=true", body)["matrix"] == [[1, 1], [0, 1]]


def test_the_rarer_spelling_is_the_slip(result, refusal):
    body = "y_true,y_pred\n" + "cat,cat\ndog,dog\n" * 20 + "dog,Cat\n"
    assert "Line 42, column 'y_pred': 'Cat' and 'cat'" in refusal(MATRIX, body)
    assert result(f"{MATRIX}?fold_labels=true", body)["labels"] == ["cat", "dog"]


@pytest.mark.parametrize("field", ["y_pred", "baseline_pred"])
def test_predictions_in_other_words(client, field):
    same = {"y_true": ["up", "down"], "y_pred": ["up", "up"], "baseline_pred": ["up", "up"]}
    fields = same | {field: ["LABEL_1", "LABEL_0"]}
    assert (
        client.send("classification/compare", **fields).json()["errors"][0]["pointer"]
        == f"/{field}"
    )
    listed = ["up", "down", "LABEL_0", "LABEL_1"]
    assert client.result("classification/compare", **fields, labels=listed)["n_samples"] == 2


@pytest.mark.parametrize("word", ["NA", "\\N", "NULL", "?", "<NA>", "nan"])
def test_a_csv_files_words_for_null(result, refusal, word):
    body = f"y_true,y_pred,mass\nup,up,1\n{word},up,{word}\ndown,up,3\n"
    assert f"If {word!r} is a class, list the classes in labels" in refusal(ACCURACY, body)
    assert result(f"{MATRIX}?missing=drop", body)["labels"] == ["down", "up"]
    assert result(f"{ACCURACY}?labels=up,down,{word}", body)["value"] == pytest.approx(1 / 3)
    assert result(f"{MAE}?y_true=mass&y_pred=mass&missing=drop", body)["n_dropped"] == 1


def spark(values):
    return {"type": 1, "size": None, "indices": None, "values": values}


PACKED = {
    "python": ["[0.9, 0.1]", "[0.2, 0.8]"],
    "numpy": ["[9.e-01\n 1.e-01]", "[0.2 0.8]"],
    "tuple": ["(0.9, 0.1)", "(0.2, 0.8)"],
    "postgresql": ["{0.9,0.1}", "{0.2,0.8}"],
    "numpy scalars": ["[np.float64(0.9), np.float64(0.1)]", "[0.2, 0.8]"],
    "counters as keys": ["{0: 0.9, 1: 0.1}", "{0: 0.2, 1: 0.8}"],
    "pipeline as text": [
        "[{'label': 'dry', 'score': 0.9}, {'label': 'wet', 'score': 0.1}]",
        "[{'label': 'wet', 'score': 0.8}, {'label': 'dry', 'score': 0.2}]",
    ],
    "vector": [spark([0.9, 0.1]), spark([0.2, 0.8])],
    "sparse vector": [
        spark([0.9, 0.1]),
        {"type": 0, "size": 2, "indices": [1, 0], "values": [0.8, 0.2]},
    ],
    "keyed": [{"wet": 0.1, "dry": 0.9}, {"dry": 0.2, "wet": 0.8}],
    "keyed text": ["{'wet': 0.1, 'dry': 0.9}", '{"dry": 0.2, "wet": 0.8}'],
    "pipeline": [
        [{"label": "dry", "score": 0.9}, {"label": "wet", "score": 0.1}],
        [{"label": "wet", "score": 0.8}, {"label": "dry", "score": 0.2}],
    ],
}


@pytest.mark.parametrize("cells", PACKED.values(), ids=PACKED)
def test_a_row_of_scores_in_one_cell(client, result, cells):
    expected = client.result(LOG_LOSS, y_true=["dry", "wet"], y_score=cells)
    assert expected["value"] == pytest.approx(PAIR_LOSS)
    writers = WRITERS if isinstance(cells[0], str) else TYPED | {"ndjson": ndjson}
    for name, write in writers.items():
        body = write({"y_true": ["dry", "wet"], "probability": cells})
        assert result(f"{LOG_LOSS}?y_score=probability", body) == expected, name


def test_scores_keyed_by_integers(result):
    scores = pa.array([{0: 0.9, 1: 0.1}, {1: 0.8, 0: 0.2}], pa.map_(pa.int32(), pa.float64()))
    answer = result(LOG_LOSS, parquet({"y_true": [0, 1], "y_score": scores}))
    assert answer["value"] == pytest.approx(PAIR_LOSS)


def test_one_hot_truth_beside_a_softmax_predicts_the_largest(result):
    body = "y_true,y_score\n[1. 0. 0.],[0.4 0.3 0.3]\n[False  True False],[0.3 0.4 0.3]\n"
    assert result(EVALUATE, body)["score"] == 1
    assert result(f"{EVALUATE}?threshold=0.5", body)["score"] == 0


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,1\nNone,0\n0,0\nNone,1\n", "Line 3, column 'y_true': 'None' stands among"),
        ("1,1\n.,0\n0,0\n.,1\n", "Line 3, column 'y_true': '.' stands among"),
        ("------,------\ncat,cat\ndog,dog\ncat,cat\n", "Line 2, column 'y_true'"),
        ("No,0\nYes,0\nNo,0\n", "the truth has none of those"),
    ],
)
def test_what_is_no_class(refusal, rows, cause):
    assert cause in refusal(f"{ACCURACY}?missing=drop", f"y_true,y_pred\n{rows}")


def test_scores_in_a_parquet_map(result):
    scores = pa.array([[("wet", 0.1), ("dry", 0.9)]] * 2, pa.map_(pa.string(), pa.float64()))
    answer = result(LOG_LOSS, parquet({"y_true": ["dry", "wet"], "y_score": scores}))
    assert answer["value"] == pytest.approx(-math.log(0.9 * 0.1) / 2)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["[0.9, 0.1]", "[1.0]"], "/y_score/1: The first row has 2 values"),
        (["[0.9, 0.1]", "[0.2 ... 0.8]"], "/y_score/1: The first row has 2 values"),
        (["[0.9, 0.1]", ""], "/y_score/1: The value is missing"),
        ([{"dry": 0.9, "wet": 0.1}, {"dry": 1}], "/y_score/1: The first row has 'dry', 'wet'"),
        ([{"rain": 0.9, "sun": 0.1}] * 2, "do not tell which of the classes"),
        ([{"type": 0, "size": 2, "indices": [2], "values": [1]}] * 2, "not a number"),
    ],
)
def test_damaged_cells(client, cells, cause):
    response = client.send(LOG_LOSS, y_true=["dry", "wet"], y_score=cells, labels=["dry", "wet"])
    assert cause in response.json()["detail"]


def test_a_sparse_vector_cannot_ask_for_any_size(client):
    vector = {"type": 0, "size": 2**40, "indices": [], "values": []}
    assert client.send(LOG_LOSS, y_true=[0], y_score=[vector]).status_code == 413


def test_outputs_are_paired_by_their_keys(client):
    y_true = [{"width": 1, "height": 10}]
    assert client.result(MAE, y_true=y_true, y_pred=[{"height": 10, "width": 2}])["value"] == 0.5
    assert "no order" in client.send(MAE, y_true=y_true, y_pred=[[2, 10]]).json()["detail"]


def test_lists_among_labels(result):
    marks = 'y_true,y_pred\n"[0, 1, 1]",[0 1 0]\n"[1, 0, 0]",[1 0 0]\n'
    assert result("classification/hamming_loss", marks)["value"] == pytest.approx(1 / 6)
    assert result(MAE, "y_true,y_pred\n2,[2.5]\n1,[1.5]\n")["value"] == 0.5
    assert result(MATRIX, "y_true,y_pred\ncat,[1]\n[1],[1]\n")["labels"] == ["[1]", "cat"]
    bands = 'y_true,y_pred\n"[0, 5]","[5, 9]"\n"[5, 9]","[5, 9]"\n'
    assert result(MATRIX, bands)["labels"] == ["[0, 5]", "[5, 9]"]


@pytest.mark.parametrize(
    "classes",
    [
        ["sea|sky", "sea"],
        ["sea,sky", "sky,sea"],
        ["sea;sky", "sea", "sky"],
        ["['a', 'b']", "a"],
    ],
)
def test_joined_tags_are_no_classes_unless_listed(client, classes):
    fields = {"y_true": classes, "y_pred": classes}
    assert "several labels" in client.send(ACCURACY, **fields).json()["detail"]
    assert client.result(ACCURACY, **fields, labels=classes)["value"] == 1


@pytest.mark.parametrize(
    "classes", [["Clerk, senior", "Clerk"], ["home|lamps", "home|rugs"], ["(0,5]", "[5,9]"]]
)
def test_names_with_separators_are_classes(client, classes):
    assert client.result(ACCURACY, y_true=classes, y_pred=classes)["value"] == 1


@pytest.mark.parametrize("threshold", [0.7, 0.35, 0.9])
def test_a_float32_score_reaches_the_threshold_that_it_was_typed_as(result, threshold):
    at = np.float32(threshold)
    assert float(at) < threshold
    table = {"y_true": [1, 0], "y_score": np.array([at, np.nextafter(at, np.float32(0))])}
    for write in parquet, ndjson:
        assert result(f"{EVALUATE}?threshold={threshold}", write(table))["score"] == 1


def test_a_threshold_just_above_a_score_leaves_it_out(client):
    fields = {"y_true": [0, 1], "y_score": [0.5, 0.6], "threshold": 0.5 + 1e-12}
    assert client.result(EVALUATE, **fields)["score"] == 1


def test_the_score_of_the_predicted_class(client):
    rows = {"y_true": [0, 0, 1, 1], "y_pred": [0, 0, 1, 1]}
    response = client.send(EVALUATE, **rows, y_score=[0.95, 0.7, 0.9, 0.6])
    assert "whichever class was predicted" in response.json()["detail"]
    assert client.send(EVALUATE, **rows, y_score=[1, 1, 1, 1]).status_code == 422
    high_threshold = client.result(EVALUATE, **rows, y_score=[0.55, 0.7, 0.9, 0.8])
    assert high_threshold["metrics"]["roc_auc_score"]["value"] == 1


def test_rounded_probabilities(client):
    just_past = client.result(EVALUATE, y_true=[1, 0, 0], y_score=[1.00001, 0.5, -0.00001])
    assert just_past["metrics"]["brier_score_loss"]["value"] == pytest.approx(0.25 / 3)
    assert just_past["score"] == pytest.approx(2 / 3)
    sixths = {"y_true": [0], "labels": list(range(6))}
    answer = client.result(LOG_LOSS, **sixths, y_score=[[0.17] * 6])
    assert answer["value"] == pytest.approx(-math.log(0.17))
    for row in [0.1701] * 6, [0.18] * 6:
        assert "sum to 1" in client.send(LOG_LOSS, **sixths, y_score=[row]).json()["detail"]


def shops(n):
    return "".join(f"shop {row},{row % 9 + 1},{row % 7 + 2}\n" for row in range(n))


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        (f"a,5,6\nb,7,9\nSubtotal,12,15\n{shops(40)}", 4),
        (f"{shops(630)}East total,3150,3150\n{shops(40)}", 632),
        (f"North Total,12,15\na,5,6\nb,7,9\n{shops(40)}", 2),
        (f"{shops(40)}Zwischensumme,7,11\nNote,,\n", 42),
        ("a,5,6\nb,7,9\nc,2,4\nGrand Total,4.67,6.33\n", 5),
        (f"{shops(63)}end,315,315\n", 65),
        ("a,10,12\nb,20,19\nc,31,33\nAverage,20,21\n", 5),
        ("a,10,12\nb,20,19\nc,30,33\nTotal,900,700\n", 5),
        (f"{shops(5)}NULL,15,20\n", 7),
    ],
    ids=[
        "early",
        "deep",
        "above",
        "last of several",
        "mean",
        "long sums",
        "rounded",
        "filtered",
        "rollup",
    ],
)
def test_totals(refusal, rows, line):
    assert f"Line {line}," in refusal(f"{MAE}?missing=drop", f"shop,y_true,y_pred\n{rows}")


@pytest.mark.parametrize(
    ("route", "body"),
    [
        (MAE, "y_true,y_pred\n2,1\n1,1\n1,2\n1,1\n2,1\n7,6\n"),
        (MAE, "firm,y_true,y_pred\nShell,8,7\nEni,2,4\nBP,3,1\nTotal,6,9\n"),
        (ACCURACY, "y_true,y_pred\ntax,tax\ntip,tax\ntip,tip\ntotal,total\n"),
        (ACCURACY, "y_true,y_pred\ntext,text\nimage,table\ntable,table\nimage,image\n"),
        (ACCURACY, "y_true,y_pred\n1,none\nnone,none\n2,2\n1,1\n"),
    ],
)
def test_rows_that_only_resemble_strays_are_data(result, route, body):
    assert result(route, body)["n_samples"] == body.count("\n") - 1


@pytest.mark.parametrize(
    ("accept", "is_text"),
    [
        ("text/plain", True),
        ("text/plain, */*", True),
        ("application/json;q=0.5, text/plain", True),
        ("text/plain, application/json, application/*+json, */*", False),
        ("text/plain;q=0.2, */*", False),
        ("text/plain;q=0", False),
        ("*/*", False),
    ],
)
def test_accept(post, accept, is_text):
    response = post("classification/classification_report", "y_true,y_pred\n1,1\n", accept=accept)
    assert response.headers["content-type"].startswith("text/plain") == is_text


@pytest.mark.parametrize(
    ("content_type", "write"),
    [
        ("application/vnd.example.v2+json", json.dumps),
        ("application/jsonlines", ndjson),
        ("application/parquet", parquet),
    ],
)
def test_other_names_of_formats(result, content_type, write):
    assert result(MAE, write({"y_true": [1, 2], "y_pred": [2, 3]}), content_type)["value"] == 1


def workbook(content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("[Content_Types].xml", content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("pack", "remedy"),
    [
        (bz2.compress, "bz2. Unpack it"),
        (lzma.compress, "xz. Unpack it"),
        (lambda text: pa.compress(text, "zstd", asbytes=True), "zstd. Unpack it"),
        (workbook, "Save the sheet as CSV"),
    ],
)
def test_other_kinds_of_file(refusal, pack, remedy):
    body = pack(b"y_true,y_pred\n1,2\n")
    assert remedy in refusal(MAE, body, status=415)
    assert remedy in refusal(MAE, body, "application/x-unheard-of", status=415)


@pytest.mark.parametrize("body", ["0.5,0.7\n1.5,1.2\n", "cat,dog\ndog,dog\ncat,cat\n"])
@pytest.mark.parametrize("query", ["", "?y_true=truth&y_pred=guess"])
def test_a_file_with_no_header(refusal, body, query):
    assert "add a header" in refusal(ACCURACY + query, body)
    assert "add a header" not in refusal(ACCURACY + query, f"a,b\n{body}")


def test_headings_above_the_names(refusal):
    table = "id,truth,guess\na,0,1\nb,1,1\n"
    assert "If the names are on line 2" in refusal(ACCURACY, f"Details,Values,\n{table}")
    assert "If the names" not in refusal(ACCURACY, table)


def test_a_hint_comes_only_where_a_name_is_near(client):
    fields = {"y_true": [0, 1], "y_score": [0.2, 0.7]}
    detail = client.send("probability/best_threshold", **fields, confidence=0.9).json()["detail"]
    assert detail == "/confidence: Unknown field 'confidence'."
    assert client.post("/v1/regression/qqq").json()["detail"] == "There is no such route."


def test_a_405_lists_every_method(client):
    assert client.post("/v1/monitors/churn").headers["allow"] == "DELETE, GET, PUT"
