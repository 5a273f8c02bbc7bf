"""Weak segments are found where there are some, described exactly, and not found in noise."""

import io
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from app.core.uncertainty.fisher import upper_tail
from app.operations.families import FAMILIES
from benchmarks import segment_trials as trials
from tests.monitors.support import ok, refusal

CLASSES = "classification/weak_segments"
NUMBERS = "regression/weak_segments"


@pytest.fixture(scope="module")
def table():
    """The model fails for old people on the free plan, and where the income is missing."""
    random = np.random.default_rng(0)
    n = 3000
    table = pd.DataFrame(
        {
            "age": random.integers(18, 81, n),
            "plan": random.choice(["free", "basic", "pro"], n),
            "income": np.where(
                random.random(n) < 0.06, np.nan, random.lognormal(10, 1, n).round(2)
            ),
            "member": random.random(n) < 0.5,
            "y_true": random.integers(0, 2, n),
        }
    )
    is_weak = ((table.age >= 61) & (table.plan == "free")) | table.income.isna()
    return table.assign(y_pred=table.y_true ^ (random.random(n) < np.where(is_weak, 0.6, 0.05)))


def fields_of(table):
    columns = table.astype(object).where(table.notna(), None).to_dict("list")
    return {"y_true": columns.pop("y_true"), "y_pred": columns.pop("y_pred"), "features": columns}


def meeting(table, conditions):
    chosen = np.ones(len(table), bool)
    for condition in conditions:
        column = table[condition["feature"]]
        if "missing" in condition:
            chosen &= column.isna() == condition["missing"]
        elif "values" in condition:
            chosen &= column.isin(condition["values"])
        else:
            chosen &= column >= condition.get("at_least", -np.inf)
            chosen &= column < condition.get("below", np.inf)
    return chosen


def descriptions(answer):
    return [segment["description"] for segment in answer["segments"]]


def codes(answer):
    return [note["code"] for note in answer["notes"]]


@pytest.mark.parametrize("weighted", [False, True])
def test_segments_are_what_their_conditions_pick(client, table, weighted):
    weight = np.random.default_rng(1).uniform(0.5, 2, len(table)) if weighted else None
    answer = client.result(CLASSES, **fields_of(table), sample_weight=weight)
    assert descriptions(answer) == ["age >= 61 and plan = free", "income is missing"]
    weight = np.ones(len(table)) if weight is None else weight
    right = table.y_true == table.y_pred
    for segment in answer["segments"]:
        inside = meeting(table, segment["conditions"])
        assert segment["n_samples"] == inside.sum()
        assert segment["value"] == pytest.approx(np.average(right, weights=weight * inside))
        assert segment["rest"] == pytest.approx(np.average(right, weights=weight * ~inside))
        assert segment["lower"] < segment["value"] < segment["upper"] < segment["rest"]
        assert 0 < segment["p_value"] < 1e-4


def as_parquet(table):
    buffer = io.BytesIO()
    table.to_parquet(buffer)
    return buffer.getvalue()


WRITERS = {
    "csv": lambda table: table.to_csv(),
    "R's csv2": lambda table: table.to_csv(sep=";", decimal=",", na_rep="NA"),
    "records": lambda table: table.to_json(orient="records"),
    "ndjson": lambda table: table.to_json(orient="records", lines=True),
    "columns": lambda table: table.to_json(),
    "parquet": as_parquet,
}


@pytest.mark.parametrize("writer", WRITERS)
def test_a_table_offers_its_other_columns_but_no_ids(client, table, writer):
    numbers = np.random.default_rng(0).permutation(len(table))
    wide = table.assign(userId=numbers // 2, ticket=[f"t{n}" for n in numbers], line=numbers)
    answer = ok(client.post(f"/v1/{CLASSES}", content=WRITERS[writer](wide)))
    assert answer["features"] == ["age", "plan", "income", "member"]
    assert answer == client.result(CLASSES, **fields_of(table))


def test_named_features_are_the_only_ones(client, table):
    answer = ok(client.post(f"/v1/{CLASSES}?features=income,y_true", content=table.to_csv()))
    assert answer["features"] == ["income", "y_true"]
    assert descriptions(answer) == ["income is missing"]


def test_columns_of_lists_are_passed_over_unless_named(client, table):
    body = as_parquet(table.assign(tags=[["a", "b"]] * len(table), info=[{"a": 1}] * len(table)))
    assert len(ok(client.post(f"/v1/{CLASSES}", content=body))["features"]) == 4
    assert "tags" in refusal(client.post(f"/v1/{CLASSES}?features=tags", content=body))


def test_dropping_rows_keeps_those_that_only_lack_a_feature(client, table):
    fields = fields_of(table)
    fields["y_true"][0] = None
    answer = client.result(CLASSES, **fields, missing="drop")
    assert answer["n_dropped"] == 1
    assert "income is missing" in descriptions(answer)


def test_numerals_sent_as_text_stay_categories(client):
    code = np.arange(600) % 3
    features = {"code": code.astype(str), "zip": np.char.add("0213", code.astype(str))}
    for name, value in ("code", "1"), ("zip", "02131"):
        fields = trials.with_errors(code == 1) | {"features": {name: features[name]}}
        (segment,) = client.result(CLASSES, **fields)["segments"]
        assert segment["conditions"] == [{"feature": name, "values": [value]}]


def test_one_weak_category_is_found_among_thousands(client):
    random = np.random.default_rng(0)
    shop = np.append(np.zeros(60, int), random.integers(1, 2000, 30_000))
    fields = trials.with_errors(random.random(len(shop)) < np.where(shop == 0, 0.9, 0.05))
    answer = client.result(CLASSES, **fields, features={"shop": [f"s{each}" for each in shop]})
    assert descriptions(answer) == ["shop = s0"]


@pytest.mark.parametrize("family", ["regression", "classification"])
def test_every_mean_over_rows_can_be_searched(client, family):
    random = np.random.default_rng(0)
    is_weak = np.arange(400) % 4 == 0
    if family == "regression":
        fields = {"y_true": np.full(400, 9.0), "y_pred": 9 + random.random(400) + 4 * is_weak}
    else:
        fields = {"y_true": np.ones(400, int), "y_score": random.uniform(0.6, 1, 400) - is_weak / 2}
    for metric in FAMILIES[family].searchable:
        options = {"k": 1} if "k" in metric.options else {}
        asked = {"metric": metric.name, "features": {"weak": is_weak}, **options}
        answer = client.result(f"{family}/weak_segments", **fields, **asked)
        assert descriptions(answer) == ["weak = true"], metric.name


def test_with_a_baseline_it_finds_where_the_model_lost_ground(client):
    random = np.random.default_rng(0)
    kind = random.choice(["hard for both", "worse", "better", "same"], 2000)
    old = random.normal(size=2000) * np.where(kind == "hard for both", 5, 1)
    new = old * np.select([kind == "worse", kind == "better"], [1.5, 0.2], 1)
    fields = trials.with_residuals(new) | {"baseline_pred": old, "features": {"kind": kind}}
    (segment,) = client.result(NUMBERS, **fields)["segments"]
    assert segment["description"] == "kind = worse"
    assert segment["baseline"] == pytest.approx(np.abs(old[kind == "worse"]).mean())
    assert 0 < segment["lower"] < segment["difference"] < segment["upper"]

    # Gaining less than elsewhere is not being worse.
    assert not client.result(NUMBERS, **fields | {"y_pred": new / 2})["segments"]
    everywhere = client.result(NUMBERS, **fields | {"y_pred": np.abs(old) + 1})
    assert codes(everywhere) == ["worse_overall", "no_weak_segment"]


def test_one_bad_unit_is_no_weak_segment(client):
    user = np.arange(2000) // 50
    fields = trials.with_errors(user == 3) | {"features": {"town": [f"t{each}" for each in user]}}
    assert descriptions(client.result(CLASSES, **fields)) == ["town = t3"]
    for seed in range(4):
        answer = client.result(CLASSES, **fields, resample_by=user, random_state=seed)
        assert (answer["segments"], answer["n_units"]) == ([], 40)


def test_a_stray_row_does_not_hide_a_segment_without_a_word(client):
    random = np.random.default_rng(0)
    is_weak = np.arange(3000) % 10 == 9
    errors = random.normal(size=3000) * (1 + 2 * is_weak)
    fields = trials.with_residuals(errors) | {"features": {"weak": is_weak}}
    errors[4] = 2000
    for seed in range(4):
        assert descriptions(client.result(NUMBERS, **fields, random_state=seed)) == ["weak = true"]
    errors[4] = 1e9
    assert "Row 5 has most" in client.result(NUMBERS, **fields)["notes"][-1]["message"]


def test_counts_are_searched_as_rows(client):
    fields = {"y_true": [1] * 4, "y_pred": [1, 0, 1, 0], "features": {"plan": list("aabb")}}
    fields["sample_weight"] = [900, 100, 60, 40]
    (segment,) = client.result(CLASSES, **fields, frequency_weights=True)["segments"]
    assert (segment["description"], segment["n_samples"], segment["value"]) == (
        "plan = b",
        100,
        0.6,
    )
    assert not client.result(CLASSES, **fields)["segments"]


def test_a_segment_has_min_group_size_rows(client, table):
    segments = client.result(CLASSES, **fields_of(table), min_group_size=500)["segments"]
    assert min(segment["n_samples"] for segment in segments) >= 500


@pytest.mark.parametrize("n", [1, 2, 3, 50])
@pytest.mark.parametrize("size", [0, 1e-300, 1, 1e300])
def test_degenerate_data_has_no_segment(client, n, size):
    features = {"same": [1] * n, "gaps": [None] * n, "text": ["a"] * n, "wide": [1e308] * n}
    answer = client.result(NUMBERS, **trials.with_residuals(np.full(n, size)), features=features)
    assert codes(answer) == ["no_weak_segment"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"metric": "r2_score"}, "mean_absolute_error"),
        ({"metric": "mean_error"}, "mean_absolute_error"),
        ({"metric": "mean_absolute_percentage_error"}, "This row has no"),
        ({"features": None}, "features"),
        ({"features": {"age": [1, 2]}}, "2 rows"),
        ({"features": {"age": [[1, 2]] * 3}}, "feature's value"),
        ({"features": {str(n): [1, 2, 3] for n in range(201)}}, "200"),
        ({"alpha": 0.9}, "mean_pinball_loss"),
    ],
)
def test_refusals(client, change, words):
    fields = {"y_true": [1, 0, 2], "y_pred": [1, 1, 1], "features": {"age": [1, 2, 3]}}
    assert words in refusal(client.send(NUMBERS, **fields | change))


@pytest.mark.parametrize("model", ["0/1, 10% errors", "lognormal errors, sigma 2"])
def test_noise_seldom_gives_a_segment(model):
    assert trials.share(partial(trials.reports_noise, trials.MODELS[model], 500), runs=20) <= 0.1


def test_a_planted_pair_comes_first():
    trial = partial(trials.finds_planted, trials.PLANTED["a range and a category"])
    assert trials.share(trial, runs=10) >= 0.9


@pytest.mark.parametrize(
    ("hits", "size", "all_hits", "total"),
    [(3, 3, 3, 9), (60, 200, 540, 5000), (1, 1, 1, 2), (251_000, 500_000, 500_000, 1_000_000)],
)
def test_fishers_tail_is_scipys(hits, size, all_hits, total):
    expected = stats.hypergeom.sf(hits - 1, total, all_hits, size)
    assert upper_tail(hits, size, all_hits, total) == pytest.approx(expected, rel=1e-6, abs=0)


def test_a_models_other_outputs_are_searched_only_if_named(client, table):
    is_right = table.y_true == table.y_pred
    wide = table.assign(predicted_probability=0.5, correct=is_right, credit_score=table.age)
    body = wide.assign(guess=table.y_pred).to_csv()
    answer = ok(client.post(f"/v1/{CLASSES}?y_pred=guess", content=body))
    assert answer["features"] == ["age", "plan", "income", "member", "credit_score"]
    named = ok(client.post(f"/v1/{CLASSES}?features=correct", content=body))
    assert descriptions(named) == ["correct = false"]


def test_a_word_for_a_gap_leaves_a_column_numeric(client, table):
    answer = ok(client.post(f"/v1/{CLASSES}", content=table.to_csv(na_rep="N/A")))
    assert "income is missing" in descriptions(answer)


def test_versions_that_are_one_number_stay_apart(client):
    version = np.array(["1.1", "1.10", "1.2"] * 200)
    fields = trials.with_errors(version == "1.10") | {"features": {"version": version}}
    assert descriptions(client.result(CLASSES, **fields)) == ["version = 1.10"]


@pytest.mark.parametrize("made", ["y_true", "y_true - y_pred", "(y_true - y_pred) ** 2"])
def test_a_feature_made_from_the_outcome_gets_a_note(client, made):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"y_true": random.lognormal(size=1000), "y_pred": 1.6})
    answer = ok(client.post(f"/v1/{NUMBERS}", content=rows.assign(x=rows.eval(made)).to_csv()))
    assert codes(answer) == ["restates_outcome"]


@pytest.mark.parametrize("names", [["a", "b", "c"], ["b", "a", "c"], [1, 0, 2]])
@pytest.mark.parametrize("order", [[0, 1, 2], [1, 0, 2]])
def test_a_copy_of_the_truth_gets_the_note_in_any_order(client, names, order):
    y_true = np.tile(order, 300)
    is_wrong = np.random.default_rng(0).random(900) < np.where(y_true == 1, 0.6, 0.05)
    fields = {"y_true": y_true, "y_pred": (y_true + is_wrong) % 3}
    answer = client.result(CLASSES, **fields, features={"x": np.array(names)[y_true]})
    assert codes(answer) == ["restates_outcome"]


def test_a_weak_user_whose_truth_never_changes_restates_nothing(client):
    user = np.arange(2000) // 100
    is_wrong = np.random.default_rng(0).random(2000) < np.where(user == 3, 0.7, 0.05)
    y_true = (user >= 10).astype(int)
    features = {"user": [f"u{each:02}" for each in user]}
    answer = client.result(CLASSES, y_true=y_true, y_pred=y_true ^ is_wrong, features=features)
    assert (descriptions(answer), codes(answer)) == (["user = u03"], [])


@pytest.mark.parametrize("unit", [1e-170, 1, 1e170])
@pytest.mark.parametrize(("factor", "is_worse"), [(1.01, False), (2, True)])
def test_a_model_is_worse_overall_in_any_unit(client, unit, factor, is_worse):
    x, ours, theirs = np.random.default_rng(0).normal(size=(3, 400))
    ours *= factor * np.abs(theirs).mean() / np.abs(ours).mean()
    fields = {"y_true": np.zeros(400), "y_pred": ours * unit, "baseline_pred": theirs * unit}
    answer = client.result(NUMBERS, **fields, features={"x": x})
    assert ("worse_overall" in codes(answer)) == is_worse


def test_dates_are_searched_as_ranges(client):
    random = np.random.default_rng(0)
    days = pd.Series(pd.date_range("2026-01-01", periods=90).strftime("%Y-%m-%d")).sample(
        4000, replace=True, random_state=0
    )
    is_wrong = random.random(4000) < np.where(days.between("2026-02-10", "2026-03-05"), 0.6, 0.05)
    rows = pd.DataFrame(
        {"y_true": 1, "y_pred": 1 - is_wrong, "day": days.mask(days < "2026-01-03")}
    )
    answer = ok(client.post(f"/v1/{CLASSES}", content=rows.to_csv(index=False)))
    (segment,) = answer["segments"]
    assert segment["description"] == "2026-02-10 <= day <= 2026-03-05"
    assert rows.day.isin(segment["conditions"][0]["values"]).sum() == segment["n_samples"]


def test_times_that_are_too_many_for_ranges_get_a_note(client):
    times = pd.date_range("2026-01-01", periods=5001, freq="min").astype(str).tolist()
    answer = client.result(CLASSES, y_true=[1] * 5001, y_pred=[1] * 5001, features={"at": times})
    assert "dates_as_text" in codes(answer)


def test_numbers_that_a_word_made_text_are_not_dropped_as_ids(client):
    rows = pd.DataFrame({"y_true": 1, "y_pred": 1, "x": ["ca. 7", *np.linspace(0, 1, 99)]})
    answer = ok(client.post(f"/v1/{CLASSES}", content=rows.to_csv(index=False)))
    assert answer["features"] == ["x"]
    assert "numbers_as_text" in codes(answer)
