"""Bins, missing keys and small groups; gaps and ratios across groups, and rules on them."""

from functools import partial

import numpy as np
import pytest
from fairlearn import metrics as fairlearn
from sklearn.metrics import recall_score

from benchmarks import segment_trials as trials
from tests.monitors.support import refusal

EVALUATE = "classification/evaluate"
COMPARE = "classification/compare"


def approving(**shares):
    """For each group its rows, and the share of them that are predicted positive."""
    group = np.repeat(list(shares), [n for n, _ in shares.values()])
    y_pred = np.concatenate([np.arange(n) < share * n for n, share in shares.values()]).astype(int)
    return {"y_true": np.arange(len(group)) % 2, "y_pred": y_pred, "group_by": {"job": group}}


def grouped(client, keys, **options):
    zeros = [0] * len(keys)
    fields = {"y_true": zeros, "y_pred": zeros, "group_by": {"by": keys}}
    answer = client.result("regression/evaluate", **fields, **options)
    return [(group["key"]["by"], group["n_samples"]) for group in answer["groups"]]


def status(client, fields, rule, route=EVALUATE, **options):
    (check,) = client.result(route, **fields, require=[rule], **options)["checks"]
    assert (check["rule"], check["key"]) == (rule, None)
    return check["status"]


def test_bins_are_quantiles_in_order_and_the_missing_key_is_last(client):
    expected = [("[0, 50)", 50), ("[50, 100)", 50), ("[100, 150)", 50), ("[150, 199]", 50)]
    keys = [None, *range(200)]
    assert grouped(client, keys, bins=4) == [*expected, (None, 1)]
    assert grouped(client, ["NA", *map(str, range(200))], bins=4) == [*expected, (None, 1)]
    assert grouped(client, keys, bins=4, missing="drop") == expected


def test_the_ends_of_a_bin_pick_its_rows(client):
    values = np.random.default_rng(0).normal(size=500)
    for key, n_samples in grouped(client, values, bins=5):
        low, high = map(float, key[1:-1].split(", "))
        below = values <= high if key.endswith("]") else values < high
        assert n_samples == ((values >= low) & below).sum() == 100


def test_bins_keep_ties_together_and_follow_weights(client):
    assert grouped(client, [0] * 96 + [1, 2, 3, 4], bins=3) == [("[0, 1)", 96), ("[1, 4]", 4)]
    weighted = grouped(client, [1, 2, 3, 4], bins=2, sample_weight=[3, 1, 1, 1])
    assert weighted == [("[1, 2)", 1), ("[2, 4]", 3)]


def test_bins_leave_text_and_a_few_numbers(client):
    assert grouped(client, [1, 2, 2, None], bins=2) == [("1", 1), ("2", 2), (None, 1)]
    assert grouped(client, ["a", "b", "", "1"], bins=2) == [("1", 1), ("a", 1), ("b", 1), (None, 1)]


@pytest.mark.parametrize("route", [EVALUATE, COMPARE])
def test_small_groups_count_only_overall(client, route):
    fields = approving(z=(200, 0.5), b=(3, 0), a=(200, 0.6))
    if route == COMPARE:
        fields["baseline_pred"] = fields["y_true"]
    answer = client.result(route, **fields, min_group_size=4, require=["selection_rate>=0.3"])
    rates = [group["metrics"]["selection_rate"]["value"] for group in answer["groups"]]
    assert (rates, answer["n_samples"], answer["passed"]) == ([0.6, 0.5], 403, True)
    assert [check["key"] for check in answer["checks"]] == [None, {"job": "a"}, {"job": "z"}]
    assert any("1 of 3" in note["message"] for note in answer["notes"])

    none_left = client.result(route, **fields, min_group_size=999, require=["f1_score.gap<=0.9"])
    assert (none_left["groups"], none_left["passed"]) == ([], False)


def test_gaps_and_ratios_are_fairlearns(client):
    random = np.random.default_rng(0)
    data = {"y_true": random.integers(0, 2, 300), "y_pred": random.integers(0, 2, 300)}
    job = random.integers(0, 4, 300)
    weight = random.random(300)
    metrics = {
        "selection_rate": fairlearn.selection_rate,
        "recall_score": recall_score,
        "false_positive_rate": fairlearn.false_positive_rate,
    }
    weights = {name: {"sample_weight": weight} for name in metrics}
    theirs = fairlearn.MetricFrame(
        metrics=metrics, **data, sensitive_features=job, sample_params=weights
    )
    asked = {"metrics": list(metrics), "group_by": {"job": job}, "sample_weight": weight}
    for name, spread in client.result(EVALUATE, **data, **asked)["across_groups"].items():
        assert spread["gap"] == pytest.approx(theirs.difference()[name], rel=1e-12)
        assert spread["ratio"] == pytest.approx(theirs.ratio()[name], rel=1e-12)


@pytest.mark.parametrize("n_others", [0, 3, 40])
def test_bounds_hold_the_gap_and_show_a_real_one(client, n_others):
    others = {f"o{each}": (200, 0.4) for each in range(n_others)}
    fields = approving(a=(200, 0.11), b=(200, 0.68), **others)
    across = client.result(EVALUATE, **fields, metrics=["selection_rate"], confidence=0.95)
    spread = across["across_groups"]["selection_rate"]
    assert 0.3 < spread["gap_lower"] < spread["gap"] < spread["gap_upper"] < 0.8
    assert 0.05 < spread["ratio_lower"] < spread["ratio"] < spread["ratio_upper"] < 0.4


@pytest.mark.parametrize("model", ["0/1, 1% errors", "lognormal errors, sigma 2"])
@pytest.mark.parametrize("sizes", ["10 of 100", "2,000 and 50 of 1 to 5"])
def test_equal_groups_are_seldom_accused(model, sizes):
    trial = partial(trials.accuses_equal_groups, trials.MODELS[model], trials.GROUP_SIZES[sizes])
    assert trials.share(trial, runs=20) <= 0.05


def test_what_has_no_gap_or_ratio_is_null_with_a_reason(client):
    fields = {
        "y_true": [0, 1, 0, 1],
        "y_pred": [1, 3, -1, -1],
        "metrics": ["mean_error", "max_error"],
    }
    answer = client.result("regression/evaluate", **fields, group_by={"by": list("aabb")})
    spread = answer["across_groups"]["mean_error"]
    assert (spread["gap"], spread["ratio"], answer["notes"][0]["code"]) == (3, None, "no_ratio")
    answer = client.result("regression/evaluate", **fields, group_by={"by": list("aaaa")})
    assert answer["across_groups"]["max_error"]["gap"] is None
    assert answer["notes"][0]["code"] == "no_gap"


@pytest.mark.parametrize("rule", ["selection_rate.ratio>=0.8", "selection_rate.gap<=0.1"])
def test_rules_across_groups(client, rule):
    few = approving(a=(50, 0.5), b=(50, 0.52))
    many = approving(a=(3000, 0.5), b=(3000, 0.52))
    unfair = approving(a=(200, 0.11), b=(200, 0.68))
    assert [status(client, each, rule) for each in (few, unfair)] == ["passed", "failed"]
    expected = ["inconclusive", "passed", "failed"]
    assert [status(client, each, rule, confidence=0.95) for each in (few, many, unfair)] == expected
    compared = (each | {"baseline_pred": each["y_true"]} for each in (few, many, unfair))
    assert [status(client, each, rule, COMPARE) for each in compared] == expected
    assert status(client, approving(a=(50, 0.5)), rule) == "inconclusive"


def test_a_group_without_a_value_keeps_a_gap_from_passing(client):
    fields = approving(a=(10, 1), b=(10, 1), c=(1, 1))  # c has no positive row
    assert status(client, fields, "recall_score.gap<=0.05") == "inconclusive"
    assert status(client, fields, "recall_score.gap<=0.05", min_group_size=2) == "passed"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"require": ["recall_score.gap>=0.05"]}, "Unequal groups would pass"),
        ({"require": ["recall_score.ratio<=1.25"]}, "Unequal groups would pass"),
        ({"require": ["recall_score.ratio>=80"]}, "between 0 and 1"),
        ({"require": ["recall_score.gap<=5"]}, "between 0 and 1"),
        ({"require": ["recall_score.gap<=baseline"]}, "fixed bound"),
        ({"require": ["recall_score.gap<=0.1"], "group_by": None}, "Add group_by"),
        ({"bins": 3, "group_by": None}, "Add group_by"),
        ({"min_group_size": 3, "group_by": None}, "Add group_by"),
        ({"require": ["recall_score.gap<=0.1"]}, "pos_label"),
        ({"metrics": ["selection_rate"]}, "pos_label"),
    ],
)
def test_what_would_mislead_is_refused(client, change, words):
    fields = {"y_true": ["no", "yes"], "y_pred": ["no", "yes"], "group_by": {"job": ["a", "b"]}}
    assert words in refusal(client.send(EVALUATE, **fields | change))


def test_a_changed_selection_rate_is_neither_better_nor_worse(client):
    fields = {"y_true": [0, 1] * 50, "y_pred": [1] * 100, "baseline_pred": [0, 1] * 50}
    answer = client.result(COMPARE, **fields, metrics=["selection_rate"])
    figure = answer["metrics"]["selection_rate"]
    assert (figure["difference"], figure["verdict"]) == (0.5, "inconclusive")
    assert figure["lower"] > 0
    assert answer["notes"][0]["code"] == "no_verdict"


def test_bins_read_words_for_gaps_and_infinities(client):
    keys = ["1", "2", "3", "4", "inf", "N/A"]
    assert grouped(client, keys, bins=2) == [("[1, 3)", 2), ("[3, inf]", 3), (None, 1)]


def test_a_gap_gets_every_note_that_applies(client):
    fields = {"y_true": [0, 1, 0, 1, 5], "y_pred": [1, 3, -1, -1, 5], "metrics": ["r2_score"]}
    answer = client.result("regression/evaluate", **fields, group_by={"by": list("aabbc")})
    assert [note["code"] for note in answer["notes"]] == ["no_ratio", "partial_gap"]


@pytest.mark.parametrize(("size", "is_shown"), [(1, False), (20, True)])
def test_a_few_positives_that_are_all_missed_show_no_gap(client, size, is_shown):
    counts = [880, 48, 196, 96, *(size * np.array([28, 3, 6, 0]))]
    cell = np.repeat(np.arange(8), counts)
    fields = {"y_true": cell // 2 % 2, "y_pred": cell % 2, "group_by": {"by": cell // 4}}
    answer = client.result(EVALUATE, **fields, metrics=["matthews_corrcoef"], confidence=0.95)
    assert (answer["across_groups"]["matthews_corrcoef"]["gap_lower"] > 0) == is_shown


def test_a_gap_is_not_bounded_by_the_clipping_of_log_loss(client):
    fields = {"y_true": [1] * 24, "y_score": [0.9] * 23 + [1e-4], "metrics": ["log_loss"]}
    groups = {"group_by": {"half": np.arange(24) // 12}, "confidence": 0.99}
    answer = client.result(EVALUATE, **fields, **groups)
    assert answer["across_groups"]["log_loss"]["gap_upper"] is None
    assert "no_gap_interval" in [note["code"] for note in answer["notes"]]
