"""Columns that have a field's name by chance leave the answer as it is."""

import json

import pandas as pd
import pytest

MASE = "mean_absolute_scaled_error"
AMOUNTS = {"y_true": [1, 2, 3], "y_pred": [2, 2, 5], "baseline_pred": [1, 1, 1]}
RANKED = {"y_true": [[1, 0], [0, 1]], "y_score": [[0.2, 0.3], [0.1, 0.4]]}
WRITERS = {
    "csv": pd.DataFrame.to_csv,
    "parquet": pd.DataFrame.to_parquet,
    "records": lambda table: table.to_json(orient="records"),
}


@pytest.fixture(params=WRITERS)
def post(client, request):
    write = WRITERS[request.param]
    return lambda route, columns: client.post(f"/v1/{route}", content=write(pd.DataFrame(columns)))


@pytest.mark.parametrize("route", ["evaluate?", "evaluate?metrics=r2_score&", "compare?"])
@pytest.mark.parametrize(
    "other",
    [
        {"scale": ["large", "small", "large"]},
        {"scale": [1, None, 2]},
        {"scale": [1, -1, 2]},
        {"scaled": [1, 1, 2], "quantiles": [1, 2, 3]},
    ],
)
def test_in_regression(post, route, other):
    route = f"regression/{route}missing=drop"
    assert post(route, AMOUNTS | other).json()["metrics"] == post(route, AMOUNTS).json()["metrics"]


@pytest.mark.parametrize("query", ["scale=scale", f"metrics={MASE}", f"require={MASE}<=1"])
def test_a_scale_that_is_asked_for_is_checked(post, query):
    response = post(f"regression/evaluate?{query}", AMOUNTS | {"scale": [1, None, 2]})
    assert response.json()["errors"][0]["pointer"] == "/scale/1"


def test_a_scale_that_fits_is_read(post):
    outputs = {"y_true": [[1, 2]], "y_pred": [[2, 4]], "scale": [[2, 4]]}
    assert post("regression/evaluate", outputs).json()["metrics"][MASE]["value"] == 0.5


def test_the_body_may_ask_for_a_scale(client):
    body = json.dumps({"y": [1], "y_pred": [2], "scale": [-1], "metrics": [MASE]})
    response = client.post("/v1/regression/evaluate?y_true=y", content=body)
    assert response.json()["errors"][0]["pointer"] == "/scale/0"


@pytest.mark.parametrize("name", ["query", "item", "items", "relevance", "relevant"])
@pytest.mark.parametrize("values", [[1.5, None], [["a", "b"], ["c"]], [[1], [2, 3]]])
def test_in_ranking(post, name, values):
    found = post("ranking/ndcg_score", RANKED | {"query": ["p", "q"]} | {name: values})
    assert found.json() == post("ranking/ndcg_score", RANKED).json()
