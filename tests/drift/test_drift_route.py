"""`POST /v1/drift/evaluate`, against scipy."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon

from app.core.uncertainty import chi_square
from benchmarks import alarms

ROUTE = "drift/evaluate"


def drift(client, before, after, **options):
    answer = client.result(
        ROUTE,
        features={"x": [*before, *after]},
        group_by={"month": ["a"] * len(before) + ["b"] * len(after)},
        reference="a",
        **options,
    )
    (column,) = answer["columns"]
    assert answer["n_reference"] == len(before)
    return column


@pytest.mark.parametrize("sizes", [(300, 40), (40, 300), (1, 1), (2, 50)])
@pytest.mark.parametrize("decimals", [0, 6])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_distances_are_scipys(client, sizes, decimals, offset):
    random = np.random.default_rng(0)
    before = random.normal(0, 2, sizes[0]).round(decimals) + offset
    after = random.exponential(2, sizes[1]).round(decimals) + offset
    found = drift(client, before, after)
    assert found["ks_statistic"] == pytest.approx(stats.ks_2samp(before, after).statistic)
    assert found["wasserstein_distance"] == pytest.approx(stats.wasserstein_distance(before, after))
    assert (found["reference_mean"], found["mean"]) == pytest.approx((before.mean(), after.mean()))


def test_a_large_reference_is_summarised_closely(client):
    random = np.random.default_rng(0)
    before = random.lognormal(0, 1, 40_000) * (random.random(40_000) < 0.7)
    after = random.lognormal(0.2, 1, 15_000) * (random.random(15_000) < 0.7)
    found = drift(client, before, after)
    assert found["ks_statistic"] == pytest.approx(stats.ks_2samp(before, after).statistic, abs=1e-3)
    distance = stats.wasserstein_distance(before, after)
    assert found["wasserstein_distance"] == pytest.approx(distance, rel=1e-2)
    assert found["reference_mean"] == pytest.approx(before.mean(), rel=1e-12)


def test_text_has_the_figures_of_its_categories(client):
    counts = np.array([[500, 300, 200], [60, 60, 80]])
    found = drift(client, *(np.repeat(["a", "b", None], each).tolist() for each in counts))
    before, after = counts / counts.sum(axis=1, keepdims=True)
    g_test = stats.chi2_contingency(counts, lambda_="log-likelihood")
    assert found["population_stability_index"] == pytest.approx(
        (after - before) @ np.log(after / before)
    )
    assert found["jensen_shannon_distance"] == pytest.approx(jensenshannon(before, after))
    assert found["p_value"] == pytest.approx(g_test.pvalue)
    assert (found["drifted"], found["missing_share"]) == (True, 0.4)
    assert found["mean"] is found["ks_statistic"] is found["wasserstein_distance"] is None


@pytest.mark.parametrize("freedom", [1, 2, 9, 400])
def test_the_chi_square_tail_is_scipys(freedom):
    for statistic in (0, 0.3, freedom, 3 * freedom, 900):
        expected = stats.chi2.sf(statistic, freedom)
        assert chi_square.tail(statistic, freedom) == pytest.approx(expected, rel=1e-9, abs=0)


NUMBERS = list(range(200)) * 10
CITIES = [f"city {number}" for number in range(500)]


@pytest.mark.parametrize(
    ("before", "after", "drifted"),
    [
        pytest.param(NUMBERS, [None] * 20 + NUMBERS[10:190], True, id="gaps appear"),
        pytest.param(NUMBERS, [None, *NUMBERS[:199]], False, id="one gap"),
        pytest.param(NUMBERS, [None] * 50, True, id="only gaps"),
        pytest.param([None] * 200, NUMBERS, True, id="values appear"),
        pytest.param([None] * 200, [None] * 50, False, id="never a value"),
        pytest.param([0] * 500, [5] * 50, True, id="another constant"),
        pytest.param([0] * 500, [0] * 50, False, id="the same constant"),
        pytest.param([0] * 970 + [1] * 30, [0] * 160 + [1] * 40, True, id="a rare flag"),
        pytest.param(NUMBERS, [50 + n / 2 for n in range(200)], True, id="a narrower spread"),
        pytest.param(["a", "b"] * 2000, ["a", "b"] * 90 + CITIES[:20], True, id="unseen names"),
        pytest.param(["a", "b"] * 2000, ["a", "b"] * 99 + ["c"], False, id="one unseen name"),
        pytest.param(CITIES * 20, [each.upper() for each in CITIES[:200]], True, id="respelt"),
        pytest.param(CITIES * 20, CITIES[:1] * 200, True, id="stuck on a rare name"),
        pytest.param(CITIES[:250], CITIES[250:], False, id="ids"),
        pytest.param([-1e308, 1e308] * 50, [1e308] * 50, True, id="huge numbers"),
    ],
)
def test_what_counts_as_change(client, before, after, drifted):
    found = drift(client, before, after)
    assert found["drifted"] is drifted
    if isinstance(before[0], str):
        assert ("note" in found) == (len(set(before)) == len(before))
    else:
        assert ("note" in found) == (None in found.values())


def test_a_change_has_to_be_large_enough(client):
    random = np.random.default_rng(0)
    before, after = random.normal([[0], [0.1]], 1, (2, 8000))
    found = drift(client, before, after)
    assert (found["p_value"] < 1e-6, found["drifted"]) == (True, False)
    assert drift(client, before, after, min_effect=0)["drifted"]


def test_few_false_alarms_and_few_misses():
    """A coarse run of the benchmark's simulation."""
    assert alarms.alarm_rate(alarms.MIXED * 2, n_reference=400, n_trials=100) <= 0.08
    assert alarms.detection_rate(n_reference=1000, n_trials=200) >= 0.95


def test_every_format_gives_the_same_answer(client):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "id": range(600),
            "year": random.choice([2024, 2025, 2026], 600),
            "age": np.where(random.random(600) < 0.1, np.nan, random.integers(18, 80, 600)),
            "plan": random.choice(["free", "paid", None], 600),
        }
    )
    parquet = io.BytesIO()
    table.to_parquet(parquet)
    bodies = {
        "text/csv": table.to_csv(index=False),
        "application/json": table.to_json(orient="records"),
        "application/x-ndjson": table.to_json(orient="records", lines=True),
        "application/vnd.apache.parquet": parquet.getvalue(),
    }
    answers = [
        client.post(
            f"/v1/{ROUTE}?group_by=year&reference=2025{features}",
            content=body,
            headers={"Content-Type": kind},
        ).json()
        for kind, body in bodies.items()
        for features in ("", "&features=age,plan")
    ]
    assert all(answer == answers[0] for answer in answers)
    assert [(each["key"]["year"], each["column"]) for each in answers[0]["columns"]] == [
        (year, column) for year in ("2024", "2026") for column in ("age", "plan")
    ]


@pytest.mark.parametrize(
    ("fields", "remedy"),
    [
        ({"reference": "c"}, "Name one of 'a', 'b'"),
        ({"group_by": {"month": ["a", "a"]}}, "Add the rows"),
        ({"group_by": {"month": ["a", "b"], "day": [1, 2]}}, "send one column"),
        ({"features": {"x": [1]}}, "one value for each row"),
        ({"min_effect": -1}, "greater than or equal to 0"),
    ],
)
def test_refusals(client, fields, remedy):
    usual = {"features": {"x": [1, 2]}, "group_by": {"month": ["a", "b"]}, "reference": "a"}
    response = client.send(ROUTE, **usual | fields)
    assert response.status_code == 422
    assert remedy in response.json()["detail"]


@pytest.mark.parametrize("n_values", [1, 5, 20])
def test_a_reference_with_few_numbers_raises_no_alarm(client, n_values):
    random = np.random.default_rng(0)
    before, after = random.normal(size=n_values).tolist(), random.normal(size=300).tolist()
    assert drift(client, before, after)["p_value"] > 0.05
    sparse = drift(client, before + [None] * 10 * n_values, after + [None] * 3000)
    assert sparse["p_value"] > 0.05


def by_month(client, **columns):
    table = pd.DataFrame({"month": ["2026-01"] * 100 + ["2026-02"] * 100, **columns})
    path = f"/v1/{ROUTE}?group_by=month&reference=2026-01"
    return client.post(path, content=table.to_csv(index=False)).json()


def test_a_tables_predictions_are_tested_and_its_dates_are_not(client):
    scores = [*np.linspace(0, 1, 100), *[0.001] * 100]
    answer = by_month(client, day=["2026-01-13"] * 100 + ["2026-02-13"] * 100, y_score=scores)
    assert [(each["column"], each["drifted"]) for each in answer["columns"]] == [("y_score", True)]


@pytest.mark.parametrize(
    ("values", "is_spoilt"),
    [
        (["#VALUE!", *np.linspace(0, 1, 199)], True),
        (["about 30", *(n % 60 for n in range(199))], True),
        ([f"{n:,}" for n in range(1000, 9000, 40)], True),
        ([f"{n:,.2f}" for n in np.linspace(1000, 9000, 200)], False),
        ([f"{n % 40 * 2000:05}" for n in range(200)], False),
    ],
)
def test_numbers_that_are_read_as_text_get_a_note(client, values, is_spoilt):
    answer = by_month(client, x=values)
    assert [each["column"] for each in answer["columns"]] == ["x"]
    assert [each["code"] for each in answer["notes"]] == ["numbers_as_text"] * is_spoilt
