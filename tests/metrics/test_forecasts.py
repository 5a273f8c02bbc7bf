"""Quantile forecasts and MASE, against utilsforecast."""

import numpy as np
import pandas as pd
import pytest
from utilsforecast import losses

from tests.metrics.samples import simulate

EVALUATE = "regression/evaluate"
LEVELS = [0.1, 0.5, 0.9]
COLUMNS = ["m-lo-80", "m", "m-hi-80"]
SMALL = {"y_true": [3, 7], "y_quantiles": [[1, 2, 4], [3, 5, 6]], "quantiles": LEVELS}


def series(random):
    """The past and the forecasts of five series of different sizes."""
    table = pd.DataFrame({"unique_id": np.repeat(list("abcde"), 40), "ds": np.tile(range(40), 5)})
    size = np.repeat(10.0 ** random.integers(0, 4, 5), 40)
    table["y"] = size * random.normal(2, 1, 200)
    forecasts = np.sort(random.normal(2, 1, (200, 3)), axis=1) * size[:, None]
    table[COLUMNS] = forecasts
    return table[table["ds"] < 28], table[table["ds"] >= 28]


@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_utilsforecast(client, seed):
    past, table = series(np.random.default_rng(seed))
    scales = past.groupby("unique_id")["y"].agg(lambda y: y.diff(7).abs().mean())
    query = {"y_true": "y", "y_pred": "m", "y_quantiles": COLUMNS, "quantiles": LEVELS}
    body = table.assign(scale=table["unique_id"].map(scales)).to_csv()
    found = client.post(f"/v1/{EVALUATE}", params=query | {"group_by": "unique_id"}, content=body)
    levels = np.array(LEVELS)
    expected = {
        "mean_absolute_scaled_error": losses.mase(table, ["m"], 7, past),
        "mean_quantile_loss": losses.mqloss(table, {"m": COLUMNS}, levels),
        "weighted_quantile_loss": losses.scaled_crps(table, {"m": COLUMNS}, levels),
        "interval_coverage": losses.coverage(table, ["m"], 80),
        "interval_score": losses.winkler_score(table, ["m"], 80),
    }
    for name, by_series in expected.items():
        values = [group["metrics"][name]["value"] for group in found.json()["groups"]]
        assert values == pytest.approx(by_series["m"].tolist(), rel=1e-9), name


def test_levels_may_come_in_any_order_or_as_keys(client):
    expected = client.result(EVALUATE, **SMALL)
    assert (expected["score"], expected["notes"][0]["code"]) == (None, "no_score")
    backwards = {
        "y_quantiles": [row[::-1] for row in SMALL["y_quantiles"]],
        "quantiles": LEVELS[::-1],
    }
    keyed = [dict(zip(map(str, LEVELS), row, strict=True)) for row in SMALL["y_quantiles"]]
    assert client.result(EVALUATE, **SMALL | backwards) == expected
    assert client.result(EVALUATE, **SMALL | backwards | {"y_quantiles": keyed}) == expected


def test_crossing_quantiles_get_a_note_in_their_group(client):
    fields = SMALL | {"y_quantiles": [[1, 2, 4], [5, 3, 6]], "metrics": ["mean_quantile_loss"]}
    groups = client.result(EVALUATE, **fields, group_by={"row": [0, 1]})["groups"]
    assert [[note["code"] for note in each["notes"]] for each in groups] == [
        [],
        ["crossing_quantiles"],
    ]


def test_one_level_has_no_interval(client):
    found = client.result(EVALUATE, y_true=[3, 7], y_quantiles=[2, 8], quantiles=[0.9])
    assert list(found["metrics"]) == ["mean_quantile_loss", "weighted_quantile_loss"]


def test_a_scale_of_zero_gives_null_with_a_reason(client):
    fields = {"y_true": [1, 2], "y_pred": [2, 2], "scale": [0, 1]}
    found = client.result("regression/mean_absolute_scaled_error", **fields)
    assert (found["value"], found["notes"][0]["code"]) == (None, "undefined")


@pytest.mark.parametrize("n", [300, 6000])
def test_a_comparison_favours_the_sharper_forecast(client, n):
    fields = simulate("quantiles", n, np.random.default_rng(0))
    wide = fields["y_quantiles"] + [-6, 0, 6]
    found = client.result("regression/compare", **fields, baseline_quantiles=wide, quantiles=LEVELS)
    assert all(each["upper"] < 0 for each in found["metrics"].values())
    assert {name: each["verdict"] for name, each in found["metrics"].items()} == {
        "mean_quantile_loss": "better",
        "weighted_quantile_loss": "better",
        "interval_coverage": "inconclusive",
        "interval_width": "inconclusive",
        "interval_score": "better",
    }


@pytest.mark.parametrize(
    ("route", "fields", "pointer"),
    [
        (EVALUATE, SMALL | {"quantiles": None}, "/quantiles"),
        (EVALUATE, SMALL | {"quantiles": [10, 50, 90]}, "/quantiles/0"),
        (EVALUATE, SMALL | {"quantiles": [0.1, 0.1, 0.9]}, "/quantiles"),
        (EVALUATE, SMALL | {"quantiles": [0.1, 0.9]}, "/y_quantiles"),
        (EVALUATE, SMALL | {"y_true": [[1, 2], [3, 4]]}, "/y_true"),
        (EVALUATE, SMALL | {"metrics": ["mean_absolute_error"]}, "/metrics"),
        (EVALUATE, {"y_true": [1, 2], "y_pred": [1, 2], "scale": [1, -1]}, "/scale/1"),
        ("regression/compare", SMALL | {"baseline_pred": [1, 2]}, "/baseline_quantiles"),
    ],
)
def test_refusals(client, route, fields, pointer):
    assert client.send(route, **fields).json()["errors"][0]["pointer"] == pointer
