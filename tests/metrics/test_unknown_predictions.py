"""Answers that are no class count as wrong, and are never a class."""

import numpy as np
import pytest
from sklearn import metrics as sk

from tests.formats.writers import WRITERS

EVALUATE = "classification/evaluate"
WRONG = {"unknown_predictions": "wrong"}
CLASSES = ["bad", "fine", "good"]
STRAYS = ["I cannot say", None, "", "Well, " + "hm " * 500, "#N/A"]


def answers(seed, n=120):
    random = np.random.default_rng(seed)
    y_true = random.choice(CLASSES, n).tolist()
    options = [*CLASSES, *STRAYS]
    y_pred = [each if random.random() < 0.6 else options[random.integers(8)] for each in y_true]
    return {"y_true": y_true, "y_pred": y_pred}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("average", ["macro", "micro", "weighted"])
def test_agrees_with_one_more_class_that_is_not_scored(client, seed, average):
    fields = answers(seed)
    weight = np.random.default_rng(seed).uniform(1, 3, 120)
    data = fields["y_true"], [each if each in CLASSES else "~" for each in fields["y_pred"]]
    rates = {"labels": CLASSES, "average": average, "sample_weight": weight}
    expected = {
        "accuracy_score": sk.accuracy_score(*data, sample_weight=weight),
        "balanced_accuracy_score": sk.recall_score(*data, **rates | {"average": "macro"}),
        "precision_score": sk.precision_score(*data, **rates),
        "recall_score": sk.recall_score(*data, **rates),
        "f1_score": sk.f1_score(*data, **rates),
        "matthews_corrcoef": sk.matthews_corrcoef(*data, sample_weight=weight),
        "cohen_kappa_score": sk.cohen_kappa_score(*data, sample_weight=weight),
    }
    options = {"average": average, "sample_weight": weight, "confidence": 0.9}
    found = client.result(EVALUATE, **fields, **WRONG, **options)
    assert {name: each["value"] for name, each in found["metrics"].items()} == pytest.approx(
        expected
    )
    assert all(each["lower"] < each["value"] < each["upper"] for each in found["metrics"].values())
    assert found["n_unknown"] == data[1].count("~")
    table = sk.confusion_matrix(*data, sample_weight=weight)[:3]
    matrix = found["confusion_matrix"]
    assert np.column_stack([matrix["matrix"], matrix["unknown"]]) == pytest.approx(table)
    assert [note["code"] for note in found["notes"]] == ["unknown_predictions"]


def test_every_format_gives_one_answer(client):
    fields = answers(0)
    expected = client.result(EVALUATE, **fields, **WRONG)
    for write in WRITERS.values():
        found = client.post(f"/v1/{EVALUATE}", params=WRONG, content=write(fields)).json()
        assert found | {"notes": []} == expected | {"notes": []}


def test_no_answer_is_no_true_negative(client):
    body = "y_true,y_pred\n0,0\n0,unsure\n1,1\n1,1\n"
    assert "unknown_predictions" in client.post(f"/v1/{EVALUATE}", content=body).json()["detail"]
    query = WRONG | {"metrics": "precision_score,specificity_score,false_positive_rate"}
    found = client.post(f"/v1/{EVALUATE}", params=query, content=body).json()["metrics"]
    assert [each["value"] for each in found.values()] == [1, 0.5, 0.5]


def test_a_comparison_counts_each_models_own(client):
    fields = answers(0)
    found = client.result(
        "classification/compare", **fields, baseline_pred=fields["y_true"], **WRONG
    )
    assert (found["n_unknown"] > 0, found["baseline_n_unknown"]) == (True, 0)
    assert found["metrics"]["accuracy_score"]["verdict"] == "worse"


def test_folding_keeps_the_spelling_of_the_truth(client):
    fields = {"y_true": ["yes", "no", "no"], "y_pred": ["Yes", "No ", "No "]} | WRONG
    assert "fold_labels" in client.result(EVALUATE, **fields)["notes"][0]["message"]
    found = client.result(EVALUATE, **fields, fold_labels=True)
    assert (found["score"], found["confusion_matrix"]["labels"]) == (1, ["no", "yes"])


@pytest.mark.parametrize(
    "fields",
    [
        {"y_true": ["a", "b"], "y_pred": ["a", None]},
        {"y_true": ["a", "b"], "y_pred": ["a", None], "missing": "drop"},
        {"y_true": ["a", "b"], "y_pred": ["a", "unsure"]},
        {"y_true": ["a", "b"], "y_pred": ["a", "unsure"], "labels": ["a", "b"]},
        {"y_true": ["a", "b"], "y_pred": ["a", "hm " * 500]},
        {"y_true": [0, 1], "y_pred": [0, "unsure"]},
    ],
)
def test_other_ways_name_the_option(client, fields):
    route = "classification/accuracy_score"
    assert "unknown_predictions" in client.send(route, **fields).text
    found = client.result(route, **fields, **WRONG)
    assert (found["value"], found["n_unknown"]) == (0.5, 1)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"y_true": [["a", "b"]], "y_pred": [["a", "c"]]}, "one in each row"),
        ({"y_true": [0, 1], "y_score": [0.2, 0.9]}, "predicted labels"),
        ({"y_true": [0, None], "y_pred": [0, 1]}, "/y_true/1"),
        (answers(0) | {"metrics": ["cohen_kappa_score"], "weights": "linear"}, "no distance"),
    ],
)
def test_refusals(client, fields, words):
    assert words in client.send(EVALUATE, **fields, **WRONG).json()["detail"]
