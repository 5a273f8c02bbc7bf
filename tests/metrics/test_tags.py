"""Lists of names give what their 0/1 matrix does, in every form."""

import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from tests.formats.writers import TYPED, WRITERS
from tests.metrics.agreement import difference
from tests.metrics.samples import simulate, weights

EVALUATE = "classification/evaluate"
METRICS = [
    "accuracy_score",
    "hamming_loss",
    "f1_score",
    "jaccard_score",
    "specificity_score",
    "multilabel_confusion_matrix",
]
TAGS = {
    "y_true": [["a", "b"], [], ["it's"], ["b"]],
    "y_pred": [["b"], ["a"], ["it's"], ["a", "b", "b"]],
}


def as_lists(marks, names):
    return [[names[place] for place in np.flatnonzero(row)] for row in marks]


@pytest.mark.parametrize("n_tags", [5, 200])
@pytest.mark.parametrize("average", ["macro", "micro", "weighted", "samples"])
@pytest.mark.parametrize("weighted", [False, True])
def test_lists_give_what_the_matrix_does(client, n_tags, average, weighted):
    random = np.random.default_rng(n_tags)
    y_true = random.random((80, n_tags)) < 2 / n_tags
    matrices = {"y_true": y_true, "y_pred": y_true ^ (random.random(y_true.shape) < 1 / n_tags)}
    names = [f"tag{number:03}" for number in range(n_tags)]
    lists = {field: as_lists(marks, names) for field, marks in matrices.items()}
    options = {"labels": names, "metrics": METRICS, "average": average, "confidence": 0.9}
    options["group_by"] = {"part": random.integers(3, size=80)}
    options["sample_weight"] = weights(80, random) if weighted else None
    expected = client.result(EVALUATE, **matrices, **options)
    assert difference(client.result(EVALUATE, **lists, **options), expected) is None


def test_many_tags_are_compared(client):
    y_true = [[f"t{row}", "all"] for row in range(100)]
    found = client.result(
        "classification/compare",
        y_true=y_true,
        y_pred=y_true,
        baseline_pred=[["all"]] * 100,
        metrics=["recall_score"],
        average="micro",
    )["metrics"]["recall_score"]
    assert (found["difference"], found["verdict"]) == (0.5, "better")


def test_every_format_gives_one_answer(client):
    expected = client.result(EVALUATE, **TAGS)
    table = pd.DataFrame(TAGS)
    bodies = [write(TAGS) for write in [*TYPED.values(), WRITERS["ndjson"]]]
    spellings = str, json.dumps, lambda tags: str(np.array(tags)), lambda tags: str(tuple(tags))
    bodies += [table.map(spell).to_csv() for spell in spellings]
    for body in bodies:
        assert client.post(f"/v1/{EVALUATE}", content=body).json() == expected
    for mark in "|,; ":
        body = table.map(mark.join).to_csv()
        found = client.post(f"/v1/{EVALUATE}", params={"label_separator": mark}, content=body)
        assert found.json() == expected


@pytest.mark.parametrize(
    ("query", "body"),
    [
        ("label_sets=true", '{"y_true": [[0, 1], [1, 7]], "y_pred": [[1], [7, 1]]}'),
        ("label_sets=true", 'y_true,y_pred\n"[0, 1]",[1]\n"[1, 7]","[7, 1]"\n'),
        ("label_separator=,", 'y_true,y_pred\n"0,1",1\n"1,7","7,1"\n'),
    ],
)
def test_integer_names(client, query, body):
    found = client.post(f"/v1/classification/recall_score?{query}", content=body).json()
    assert (found["labels"], found["values"]) == ([0, 1, 7], [0, 1, 1])


@pytest.mark.parametrize(
    "route",
    [
        "clustering/rand_score?labels_true=y_true&labels_pred=y_pred",
        "classification/f1_score?y_true=y_true,y_pred&y_pred=y_pred&label_separator=|",
        "ranking/ndcg_score?query=y_true&y_true=number&y_score=number",
    ],
)
def test_lists_are_refused_where_a_row_has_one_value(client, route):
    body = TYPED["parquet"](TAGS | {"number": [0, 1, 2, 3]})
    assert "list" in client.post(f"/v1/{route}", content=body).json()["detail"]


def test_labels_pick_tags_and_a_note_names_the_rest(client):
    found = client.result("classification/accuracy_score", **TAGS, labels=["b"])
    assert (found["value"], found["notes"][0]["code"]) == (1, "unlisted_tags")


@pytest.mark.parametrize(
    ("fields", "pointer", "words"),
    [
        ({"y_true": [[1, 2], [3]], "y_pred": [[1], [3]]}, "/y_true/1", "label_sets"),
        ({"y_true": [[1, 2], [3, 4]], "y_pred": [[1, 2], [3, 4]]}, "/y_true/0", "label_sets"),
        ({"y_true": [[1, 0, 1]], "y_pred": [[1, 0, 0]], "label_sets": True}, "/y_true", "Remove"),
        ({"y_true": ["a|b", "a"], "y_pred": ["a", "b"]}, "/y_true/0", "label_separator"),
        (
            {"y_true": ["a|b", "a"], "y_pred": ["a", "b"], "label_separator": ";"},
            "/y_true/0",
            "mark",
        ),
        (TAGS | {"y_pred": [["a"], None, [], []]}, "/y_pred/1", "missing"),
        (TAGS | {"y_pred": [["a", "b"], [], ["a", "B"], []]}, "/y_pred/2", "fold_labels"),
        (TAGS | {"y_pred": [["a"], [], ["a", 1], []]}, "/y_pred/2", "not text"),
        (TAGS | {"y_pred": [[1, 0, 0]] * 4}, "/y_pred", "lists"),
        ({"y_true": [[], []], "y_pred": [[], []]}, "/y_true", "labels"),
    ],
)
def test_refusals(client, fields, pointer, words):
    problem = client.send(EVALUATE, **fields).json()
    assert problem["errors"][0]["pointer"] == pointer
    assert words in problem["detail"]


def test_scores_go_with_tags_by_name(client):
    fields = simulate("marked_scores", 50, np.random.default_rng(0))
    y_true = fields["y_true"]
    y_score = fields["y_score"]
    names = ["d", "b", "a", "c"]
    found = client.result(
        EVALUATE,
        y_true=as_lists(y_true, names),
        y_score=[dict(zip(names, row, strict=True)) for row in y_score],
        metrics=["log_loss", "d2_log_loss_score", "d2_brier_score", "roc_auc_score"],
    )
    shares = np.broadcast_to(y_true.mean(axis=0), y_true.shape).ravel()
    cells = y_true.ravel()
    loss = sk.log_loss(cells, y_score.ravel())
    assert [each["value"] for each in found["metrics"].values()] == pytest.approx(
        [
            loss,
            1 - loss / sk.log_loss(cells, shares),
            1 - sk.brier_score_loss(cells, y_score.ravel()) / sk.brier_score_loss(cells, shares),
            sk.roc_auc_score(y_true, y_score),
        ]
    )


def test_one_hot_truth_beside_a_softmax_is_one_class_a_row(client):
    found = client.result("probability/log_loss", y_true=[[0, 1, 0]], y_score=[[0.2, 0.5, 0.3]])
    assert found["value"] == pytest.approx(np.log(2))


def test_memory_follows_the_tags(client):
    """As matrices of booleans, these would take 800 MB."""
    tags = [[f"t{row}", "all"] for row in range(20_000)]
    body = json.dumps({"y_true": tags, "y_pred": tags})
    tracemalloc.start()
    answer = client.post("/v1/classification/f1_score", content=body).json()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (answer["value"], len(answer["labels"])) == (1, 20_001)
    assert peak < 50e6


def test_the_scores_of_two_tags_are_not_taken_for_two_models(client):
    fields = {"y_true": [["b", "a"], ["b"]], "y_score": [[0.9, 0.8], [0.1, 0.7]]}
    found = client.result("probability/brier_score_loss", **fields)
    assert found["value"] == pytest.approx((0.01 + 0.04 + 0.01 + 0.09) / 4)


def test_a_row_with_no_tag_on_either_side_is_not_skipped(client):
    def post(body):
        return client.post("/v1/classification/accuracy_score?label_separator=|", content=body)

    assert "Line 3 has only empty cells" in post("y_true,y_pred\na|b,a\n,\nb,b\n").json()["detail"]
    assert post("y_true,y_pred\na|b,a\n[],\nb,b\n").json()["n_samples"] == 3
    assert post("id,y_true,y_pred\n0,a|b,a\n1,,\n2,b,b\n,,\n").json()["n_samples"] == 3
