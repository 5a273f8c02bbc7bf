import numpy as np
import pytest

from tests.metrics.samples import simulate

LABELS = {"y_true": [0, 1, 1, 0, 1, 1], "y_pred": [0, 1, 0, 0, 1, 1]}


def codes(answer):
    return [note["code"] for note in answer["notes"]]


@pytest.mark.parametrize(
    ("task", "shapes", "headline"),
    [
        ("regression", ["outputs"], "r2_score"),
        ("classification", ["classes", "score_matrix"], "accuracy_score"),
        ("clustering", ["partitions"], "adjusted_rand_score"),
    ],
)
def test_the_defaults_equal_their_own_routes(client, task, shapes, headline):
    random = np.random.default_rng(0)
    fields = {k: v for shape in shapes for k, v in simulate(shape, 50, random).items()}
    found = client.result(f"{task}/evaluate", **fields)
    defaults = [m for m in client.get("/v1/catalog").json() if m["default"] and m["scalar"]]
    allowed = [m for m in defaults if m["name"] in found["metrics"]]
    assert len(allowed) == len(found["metrics"]) > 6
    for metric in allowed:
        inputs = {name: fields[name] for name in metric["inputs"] if name in fields}
        alone = client.result(f"{metric['family']}/{metric['name']}", **inputs)
        assert found["metrics"][metric["name"]].items() <= alone.items()
    assert found["score"] == found["metrics"][headline]["value"]


def test_the_score_and_the_tables_come_unasked(client):
    found = client.result(
        "classification/evaluate", **LABELS, metrics=["f1_score"], normalize="true"
    )
    assert list(found["metrics"]) == ["f1_score"]
    assert found["score"] == found["classification_report"]["accuracy"] == 5 / 6
    assert found["confusion_matrix"]["matrix"] == [[1, 0], [0.25, 0.75]]


@pytest.mark.parametrize(
    ("fields", "matrix"),
    [
        ({"y_true": [0, 1, 1], "y_score": [0.49, 0.5, 0.2]}, [[1, 0], [1, 1]]),
        ({"y_true": [0, 1, 1], "y_score": [-3, 4, -1], "threshold": -1}, [[1, 0], [0, 2]]),
        ({"y_true": ["a", "b"], "y_score": [0.9, 0.8], "pos_label": "a"}, [[1, 0], [1, 0]]),
        ({"y_true": [1, 1], "y_score": [0.9, 0.1]}, [[0, 0], [1, 1]]),
        ({"y_true": [1, 2, 3], "y_score": [0.9, 0.8, 0.1], "pos_label": 2}, [[1, 1], [0, 1]]),
        ({"y_true": ["a", "b"], "y_score": [[0.5, 0.5], [0.5, 0.5]]}, [[1, 0], [1, 0]]),
    ],
)
def test_labels_are_predicted_from_scores(client, fields, matrix):
    assert (
        client.result("classification/evaluate", **fields)["confusion_matrix"]["matrix"] == matrix
    )


def test_logits_get_the_metrics_that_they_allow(client):
    found = client.result("classification/evaluate", y_true=[0, 1], y_score=[-2, 3])
    assert list(found["metrics"]) == ["roc_auc_score", "average_precision_score"]
    assert found["score"] is None
    assert codes(found) == ["left_out", "left_out", "no_score"]


def test_two_named_classes_are_averaged_with_a_note(client):
    found = client.result("classification/evaluate", y_true=list("aab"), y_pred=list("abb"))
    assert found["metrics"]["recall_score"]["value"] == 0.75
    assert codes(found) == ["macro_average"]


def test_groups_are_sorted_and_summarised(client):
    keys = {"region": ["s", "s", "n", "n", "s", "s"], "fold": [10, 10, 9.0, 9, "9", 9]}
    found = client.result("classification/evaluate", **LABELS, group_by=keys)
    assert [tuple(group["key"].values()) for group in found["groups"]] == [
        ("n", "9"),
        ("s", "9"),
        ("s", "10"),
    ]
    assert [group["score"] for group in found["groups"]] == [0.5, 1, 1]
    spread = {
        "mean": 5 / 6,
        "std": np.std([0.5, 1, 1], ddof=1),
        "min": 0.5,
        "max": 1,
        "gap": 0.5,
        "ratio": 0.5,
        "n_groups": 3,
    }
    assert found["across_groups"]["accuracy_score"] == pytest.approx(spread)
    assert found["groups"][0]["metrics"]["precision_score"]["value"] is None
    assert found["across_groups"]["precision_score"]["n_groups"] == 2


def test_keys_that_only_look_alike_stay_apart(client):
    keys = {"version": ["1.10", "1.1", "1.9", " 1.9 ", "1.1", "1.10"]}
    found = client.result("classification/evaluate", **LABELS, group_by=keys)
    assert [group["key"]["version"] for group in found["groups"]] == ["1.1", "1.10", "1.9"]


def test_precomputed_distances_follow_their_rows_into_groups(client):
    X, labels = simulate("points", 40, np.random.default_rng(1)).values()
    fields = {
        "labels_pred": labels,
        "group_by": {"half": np.arange(40) % 2},
        "metrics": ["silhouette_score"],
    }
    distances = np.linalg.norm(X[:, None] - X, axis=2)
    given = client.result("clustering/evaluate", **fields, X=distances, metric="precomputed")
    computed = client.result("clustering/evaluate", **fields, X=X)
    assert [g["score"] for g in given["groups"]] == pytest.approx(
        [g["score"] for g in computed["groups"]]
    )


@pytest.mark.parametrize(
    ("classes", "columns"),
    [
        (["cat", "cow"], "cow,cat"),
        (["cat", "cow"], "p_cow,p_cat"),
        (["cat", "cow"], "probCow,probCat"),
        (["cat", "cow"], "P(cow),P(cat)"),
        (["not_a", "not_b"], "not_b_score,not_a_score"),
        (["class_a", "class_b"], ".pred_class_b,.pred_class_a"),
        ([0, 1], "p1,p0"),
        ([10, 11], "p11,p10"),
    ],
)
def test_score_columns_named_after_the_classes_set_their_order(client, classes, columns):
    table = f"truth,{columns}\n{classes[0]},0.2,0.8\n{classes[1]},0.9,0.1\n"
    query = {"y_true": "truth", "y_score": columns}
    found = client.post("/v1/classification/evaluate", params=query, content=table).json()
    assert (found["score"], found["confusion_matrix"]["labels"]) == (1, classes[::-1])


def test_distances_are_not_read_as_coordinates(client):
    fields = {"X": [[0, 1, 4], [1, 0, 3], [4, 3, 0]], "labels_pred": [0, 0, 1]}
    found = client.result("clustering/evaluate", **fields, metric="precomputed")
    assert list(found["metrics"]) == ["silhouette_score"]


def test_only_the_scores_are_weighted_by_variance(client):
    fields = {"y_true": [[0, 0], [1, 100]], "y_pred": [[1, 0], [2, 100]]}
    found = client.result("regression/evaluate", **fields, multioutput="variance_weighted")
    assert found["metrics"]["mean_squared_error"]["value"] == 0.5
    assert found["score"] == pytest.approx(1 - 1 / 2500.25)


@pytest.mark.parametrize(
    ("column", "status"), [("prob_0", 422), ("P(0)", 422), ("p1", 200), ("model_0", 200)]
)
def test_one_column_named_after_the_other_class_is_refused(client, column, status):
    table, query = f"y_true,{column}\n0,0.2\n1,0.9\n", {"y_score": column}
    assert (
        client.post("/v1/probability/log_loss", params=query, content=table).status_code == status
    )
