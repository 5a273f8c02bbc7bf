"""Bad input gets a problem+json that names the field, the row and the fix."""

import pytest

from tests.support import Client

MSE, ACCURACY, F1 = (
    "regression/mean_squared_error",
    "classification/accuracy_score",
    "classification/f1_score",
)
EVALUATE, LOG_LOSS = "classification/evaluate", "probability/log_loss"
PAIR = {"y_true": [0, 1], "y_pred": [0, 1]}
TEXT = {"y_true": ["a", "b"], "y_pred": ["a", "b"]}

# A route, its fields, the pointer expected, and words of the message.
INVALID = [
    ("regression/evaluate", PAIR | {"metrics": ["rmse"]}, "/metrics/0", "root_mean_squared_error"),
    (
        "regression/evaluate",
        PAIR | {"metrics": ["max_error"], "multioutput": "variance_weighted"},
        "/multioutput",
        "r2_score",
    ),
    (
        "regression/compare",
        PAIR | {"baseline_pred": [0, -2], "metrics": ["mean_squared_log_error"]},
        "/baseline_pred/1",
        "above -1",
    ),
    (LOG_LOSS, PAIR, "/y_pred", "'y_score'"),
    (F1, PAIR | {"average": "Macro"}, "/average", "'macro'"),
    (F1, PAIR | {"pos_label": {}}, "/pos_label", "or a valid string"),
    (MSE, {"y_true": [1]}, "/y_pred", "required"),
    (MSE, PAIR | {"y_true": []}, "/y_true", "empty"),
    (MSE, PAIR | {"y_pred": [1, 2, 3]}, "/y_pred", "3 rows"),
    (MSE, PAIR | {"y_pred": [[1, 2], [3, 4]]}, "/y_pred", "2 values"),
    (MSE, PAIR | {"y_pred": [[1, 2], [3]]}, "/y_pred/1", "every row"),
    (MSE, PAIR | {"y_pred": [1, [2]]}, "/y_pred/1", "not a number"),
    (MSE, PAIR | {"y_pred": [[[1]], [[2]]]}, "/y_pred/0/0", "not a number"),
    (MSE, PAIR | {"y_pred": [1, True]}, "/y_pred/1", "not a number"),
    (MSE, PAIR | {"y_pred": [1, "x"]}, "/y_pred/1", "not a number"),
    (MSE, PAIR | {"y_pred": [1, None]}, "/y_pred/1", '"drop"'),
    (MSE, PAIR | {"y_pred": [1, "NA"]}, "/y_pred/1", "missing"),
    (MSE, PAIR | {"y_pred": [float("nan"), 1]}, "/y_pred/0", "missing"),
    (MSE, PAIR | {"y_pred": [1, float("inf")], "missing": "drop"}, "/y_pred/1", "infinite"),
    (MSE, PAIR | {"y_pred": [1, 10**400]}, "/y_pred/1", "infinite"),
    (MSE, PAIR | {"y_pred": [None, None], "missing": "drop"}, "/y_pred", "none is left"),
    (MSE, PAIR | {"sample_weight": [1, -1]}, "/sample_weight/1", "negative"),
    (MSE, PAIR | {"sample_weight": [0, 0]}, "/sample_weight", "Every weight"),
    (
        MSE,
        PAIR | {"sample_weight": [1, 0.5], "frequency_weights": True},
        "/sample_weight/1",
        "whole",
    ),
    (MSE, PAIR | {"sample_weights": [1, 1]}, "/sample_weights", "'sample_weight'"),
    (MSE, PAIR | {"multioutput": [1, 2]}, "/multioutput", "one for each"),
    (MSE, PAIR | {"multioutput": "variance_weighted"}, "/multioutput", "raw_values"),
    (MSE, PAIR | {"confidence": 95}, "/confidence", "0.9999"),
    ("regression/mean_pinball_loss", PAIR | {"alpha": True}, "/alpha", "true or false"),
    (
        "regression/mean_poisson_deviance",
        {"y_true": [1, 1, 1], "y_pred": [0, 1, 0], "sample_weight": [0, 1, 1]},
        "/y_pred/2",
        "above 0",
    ),
    ("regression/mean_squared_log_error", PAIR | {"y_pred": [0, -1]}, "/y_pred/1", "above -1"),
    (ACCURACY, PAIR | {"y_pred": [0, 0.7]}, "/y_pred/1", "y_score"),
    (ACCURACY, PAIR | {"y_pred": ["0", "0.7"]}, "/y_pred/1", "y_score"),
    (ACCURACY, TEXT | {"y_pred": ["a", 1]}, "/y_pred/1", "one kind"),
    (ACCURACY, TEXT | {"y_pred": ["a", "b" * 1001]}, "/y_pred/1", "1,000 characters"),
    (ACCURACY, TEXT | {"y_pred": ["a", ""]}, "/y_pred/1", "missing"),
    (ACCURACY, TEXT | {"y_pred": ["a", "b "]}, "/y_pred/1", "fold_labels"),
    (ACCURACY, {"y_true": ["\u00e9"], "y_pred": ["e\u0301"]}, "/y_true/0", "Unicode"),
    (ACCURACY, TEXT | {"labels": ["a"]}, "/y_true/1", "not in labels"),
    (ACCURACY, TEXT | {"labels": ["a", "b", "a"]}, "/labels", "twice"),
    (ACCURACY, PAIR | {"y_pred": [[0.2, 0.8], [0.6, 0.4]]}, "/y_pred", "y_score"),
    (ACCURACY, {"y_true": [[0, 1]], "y_pred": [[0, 2]]}, "/y_pred/0", "0 and 1"),
    (F1, TEXT, "/pos_label", "never guessed"),
    (F1, {"y_true": [1, 2], "y_pred": [1, 2]}, "/pos_label", "never guessed"),
    (F1, TEXT | {"pos_label": "c"}, "/pos_label", "'a', 'b'"),
    (F1, PAIR | {"average": "samples"}, "/average", "multi-label"),
    (LOG_LOSS, {"y_true": ["a", "b"], "y_score": [0.1, 0.9]}, "/pos_label", "never guessed"),
    (LOG_LOSS, {"y_true": [0, 1], "y_score": [0.1, 1.2]}, "/y_score/1", "[0, 1]"),
    (LOG_LOSS, {"y_true": [0, 1], "y_score": [[0.5, 0.5], [0.5, 0.6]]}, "/y_score/1", "sum to 1"),
    (LOG_LOSS, {"y_true": [0, 2], "y_score": [[1, 0, 0], [0, 0, 1]]}, "/y_score", "labels"),
    (
        "probability/best_threshold",
        {"y_true": [0, 1], "y_score": [0, 1], "cost_fp": 1},
        "/cost_fn",
        "needs",
    ),
    ("ranking/ndcg_score", {"y_true": [0, 1], "y_score": [0, 1]}, "/y_true", "[[...]]"),
    (
        "clustering/silhouette_score",
        {"X": [[0, 1, 2], [1, 0, 2]], "labels": [0, 1], "metric": "precomputed"},
        "/X",
        "square",
    ),
    (EVALUATE, {"y_true": [0, 1]}, "/y_pred", "y_score"),
    (EVALUATE, PAIR | {"metrics": ["f1"]}, "/metrics/0", "'f1_score'"),
    (EVALUATE, PAIR | {"metrics": ["log_loss"]}, "/metrics", "needs y_score"),
    (EVALUATE, PAIR | {"metrics": ["fbeta_score"]}, "/beta", "needs beta"),
    (EVALUATE, PAIR | {"beta": 2}, "/beta", "fbeta_score"),
    (EVALUATE, PAIR | {"group_by": {"a/b": [1, {}]}}, "/group_by/a~1b/1", "label"),
    (EVALUATE, PAIR | {"group_by": {"a": [1]}}, "/group_by/a", "1 rows"),
    (
        EVALUATE,
        {"y_true": [0, 1], "y_score": [-1, 2], "metrics": ["f1_score"]},
        "/metrics",
        "threshold",
    ),
]

LIMITS = [
    ("max_body_bytes", 10, MSE, PAIR),
    ("max_nesting", 2, MSE, PAIR | {"y_true": [[["a"]]]}),
    ("max_cells", 3, MSE, PAIR),
    ("max_matrix_classes", 1, "classification/confusion_matrix", PAIR),
    ("max_groups", 1, EVALUATE, PAIR | {"group_by": {"a": [1, 2]}}),
    ("max_pairwise_work", 5, "clustering/silhouette_score", {"X": [[1], [2]], "labels": [0, 1]}),
    ("max_bootstrap_work", 3, MSE, PAIR | {"confidence": 0.9}),
]


def problem(response, status):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert len(response.content) < 4096
    assert response.json().keys() - {"options"} == {"type", "title", "status", "detail", "errors"}
    return response.json()


@pytest.mark.parametrize(("route", "fields", "pointer", "words"), INVALID)
def test_invalid(client, route, fields, pointer, words):
    fault = problem(client.send(route, **fields), 422)["errors"][0]
    assert fault["pointer"] == pointer
    assert words in fault["detail"]


@pytest.mark.parametrize(("setting", "value", "route", "fields"), LIMITS)
def test_a_limit_names_its_setting(setting, value, route, fields):
    response = Client(**{setting: value}).send(route, **fields)
    assert f"SCORELINE_{setting.upper()}" in problem(response, 413)["detail"]


@pytest.mark.parametrize(
    "body",
    [b"{", b'{"y_true": [1,], "y_pred": [1]}', b'{"y_true": ["\\ud800"]}', b'{"y_true": [1]} x'],
)
def test_broken_json_says_where(client, body):
    response = client.post(f"/v1/{MSE}", content=body, headers={"content-type": "application/json"})
    assert "line 1" in problem(response, 400)["detail"]


def test_a_key_sent_twice(client):
    response = client.post(f"/v1/{MSE}", content='{"y_true": [1], "y_pred": [1], "y_true": [2]}')
    assert problem(response, 422)["errors"][0]["pointer"] == "/y_true"


@pytest.mark.parametrize(
    ("route", "nearest"),
    [("regression/mean_square_error", MSE), ("classification/log_loss", LOG_LOSS)],
)
def test_an_unknown_metric_gets_the_nearest(client, route, nearest):
    assert nearest in problem(client.send(route), 404)["detail"]


def test_the_wrong_method(client):
    assert "POST" in problem(client.get(f"/v1/{MSE}"), 405)["detail"]


@pytest.mark.parametrize(
    "fields",
    [
        {"\x00😀" * 5000 + str(i): 1 for i in range(50)},
        {
            "y_true": [f"{'😀' * 99}{i}" for i in range(99)],
            "y_pred": ["a"] * 99,
            "pos_label": "?" * 9999,
        },
        PAIR | {"labels": [[1]] * 9999},
    ],
)
def test_an_error_never_echoes_the_payload(client, fields):
    assert problem(client.send(F1, **fields), 422)["errors"]


@pytest.mark.parametrize(
    ("route", "body", "options"),
    [
        (MSE, b'{"y_true": [1, 2], "y_pred": [1, null]}', ["missing"]),
        (MSE, b"y_true,y_pred\n1,1\n2,\n", ["missing"]),
        (MSE, b"y_true;y_pred\n1,250;1,750\n", ["decimal"]),
        (MSE, b"y_true,y_pred\n1,caf\xe9\n", ["charset"]),
        (MSE, b"y_true,y_pred\n1,inf\n", None),
        (F1, b"y_true,y_pred\ncat,cat\ndog,Cat\n", ["fold_labels", "labels"]),
        (F1, b"y_true,y_pred\ncat,cat\ndog,\n", ["unknown_predictions"]),
        (F1, b"y_true,y_pred\n1,1\n0,0\n1,#REF!\n", ["labels", "unknown_predictions"]),
        (F1, b"y_true,y_pred\nsome,some\nNULL,some\n", ["labels", "missing"]),
    ],
)
def test_a_refusal_names_the_options_that_offer_a_way_on(client, route, body, options):
    assert client.post(f"/v1/{route}", content=body).json().get("options") == options
