"""Intervals and comparisons, against independent calculations and their own promises."""

from functools import partial

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

from app.core.uncertainty import student
from tests.metrics.samples import simulate, weights

Z = stats.norm.ppf(0.975)


@pytest.fixture
def random():
    return np.random.default_rng(11)


def bounds(figure):
    return figure["lower"], figure["upper"]


def delong_covariance(y_true, *scores):
    wins = [np.heaviside(s[y_true == 1][:, None] - s[y_true == 0], 0.5) for s in scores]
    placements = ([each.mean(axis=axis) for each in wins] for axis in (0, 1))
    return sum(np.cov(each) / len(each[0]) for each in placements)


@pytest.mark.parametrize(("hits", "n"), [(0, 90), (70, 200), (300, 300)])
def test_wilson(client, hits, n):
    fields = {"y_true": [1] * n, "y_pred": [1] * hits + [0] * (n - hits), "confidence": 0.9}
    expected = stats.binomtest(hits, n).proportion_ci(0.9, "wilson")
    for name in ("accuracy_score", "recall_score"):
        found = client.result(f"classification/{name}", **fields, sample_weight=[0.3] * n)
        assert found["method"] == "wilson"
        assert bounds(found) == pytest.approx(tuple(expected), abs=1e-12)


def test_delong_on_the_logit_scale(client, random):
    y_true, y_score = simulate("scores", 200, random, decimals=1).values()
    found = client.result(
        "probability/roc_auc_score", y_true=y_true, y_score=y_score, confidence=0.95
    )
    area = found["value"]
    reach = Z * np.sqrt(delong_covariance(y_true, y_score)) / (area * (1 - area))
    logits = [np.log(each / (1 - each)) for each in (found["lower"], area, found["upper"])]
    assert found["method"] == "delong"
    assert np.diff(logits) == pytest.approx([reach, reach])


def test_a_perfect_ranking_is_still_uncertain(client):
    fields = {"y_true": [0] * 10 + [1] * 10, "y_score": range(20), "confidence": 0.95}
    assert bounds(client.result("probability/roc_auc_score", **fields)) == (
        pytest.approx(0.7225, abs=1e-4),
        1,
    )


@pytest.mark.parametrize("freedom", [1, 2, 5, 39, 200])
def test_students_distribution(freedom):
    statistics = np.array([0, 0.3, -2, 9, 60])
    found = student.p_value(statistics, np.full(5, freedom))
    assert found == pytest.approx(2 * stats.t.sf(abs(statistics), freedom), rel=1e-9)
    for level in (0.5, 0.95, 0.9999):
        expected = stats.t.isf((1 - level) / 2, freedom)
        assert student.quantile(level, np.array([freedom])) == pytest.approx(expected)


def test_the_jackknife_of_a_mean_is_students_interval(client):
    errors = np.linspace(-1, 3, 25)  # with no skew and no long tails to widen for
    found = client.result("regression/mean_error", y_true=[0] * 25, y_pred=errors, confidence=0.9)
    expected = stats.ttest_1samp(errors, 0).confidence_interval(0.9)
    assert found["method"] == "jackknife"
    assert bounds(found) == pytest.approx(tuple(expected))


def test_the_paired_jackknife_of_a_mean_is_the_paired_t_test(client):
    ours = np.linspace(1, 3, 25)
    theirs = np.linspace(2.5, 2, 25)
    fields = {"y_true": [0] * 25, "y_pred": ours, "baseline_pred": theirs}
    found = client.result("regression/compare", **fields)["metrics"]["mean_absolute_error"]
    expected = stats.ttest_rel(ours, theirs)
    assert bounds(found) == pytest.approx(tuple(expected.confidence_interval()))
    assert found["p_value"] == pytest.approx(expected.pvalue)


@pytest.mark.parametrize(("n", "method"), [(1000, "jackknife"), (6000, "sections")])
@pytest.mark.parametrize(
    ("route", "shape", "oracle"),
    [
        ("regression/mean_absolute_error", "amounts", lambda t, p: np.abs(t - p).mean()),
        ("regression/r2_score", "amounts", lambda t, p: 1 - np.square(t - p).mean() / t.var()),
        ("classification/matthews_corrcoef", "binary", lambda t, p: np.corrcoef(t, p)[0, 1]),
    ],
)
def test_blocks_match_scipys_bootstrap_and_repeat(client, random, route, shape, oracle, n, method):
    fields = simulate(shape, n, random)
    error = stats.bootstrap(
        list(fields.values()), oracle, paired=True, n_resamples=2000, method="percentile", rng=0
    ).standard_error
    expected = oracle(*fields.values()) + np.array([-Z, Z]) * error
    found = [client.result(route, **fields, confidence=0.95, random_state=i) for i in range(10)]
    usual = np.mean([bounds(each) for each in found], axis=0)
    assert {each["method"] for each in found} == {method}
    assert usual == pytest.approx(expected, abs=np.ptp(expected) / 15)
    assert client.result(route, **fields, confidence=0.95) == found[0] != found[1]


@pytest.mark.parametrize("n", [1000, 6000])
def test_sorted_rows_are_as_uncertain_as_shuffled_ones(client, random, n):
    errors = np.sort(random.normal(size=n))
    found = client.result("regression/mean_error", y_true=[0] * n, y_pred=errors, confidence=0.95)
    assert np.diff(bounds(found)) == pytest.approx(2 * Z * stats.sem(errors), rel=0.2)


@pytest.mark.parametrize("n", [50, 6000])
def test_a_total_has_the_bounds_of_a_total(client, random, n):
    fields = simulate("scores", n, random) | {"confidence": 0.95}
    mean = client.result("probability/log_loss", **fields)
    total = client.result("probability/log_loss", **fields, normalize=False)
    assert bounds(total) == pytest.approx(n * np.array(bounds(mean)))


@pytest.mark.parametrize("n", [20, 101, 400])
def test_a_median_lies_between_order_statistics(client, random, n):
    fields = {"y_true": [0] * n, "y_pred": random.exponential(size=n), "confidence": 0.95}
    found = client.result("regression/median_absolute_error", **fields)
    expected = stats.quantile_test(fields["y_pred"]).confidence_interval()
    ranks = np.searchsorted(np.sort(fields["y_pred"]) * (1 + 1e-12), [bounds(found), expected])
    assert found["method"] == "order_statistics"
    assert ranks[0] == pytest.approx(ranks[1], abs=1)


def test_tied_medians_a_step_apart_by_chance_do_not_differ(client):
    ours = np.repeat([1, 2], [5001, 4999])
    theirs = np.repeat([1, 2], [4999, 5001])
    fields = {"y_true": [0] * 10_000, "y_pred": ours, "baseline_pred": theirs}
    found = client.result("regression/compare", **fields)["metrics"]["median_absolute_error"]
    assert (found["difference"], found["verdict"]) == (-1, "inconclusive")


def test_large_counts_are_split_among_the_blocks(client):
    fields = {"y_true": [0, 0, 1, 1], "y_pred": [0, 1, 0, 1], "frequency_weights": True}
    fields |= {"sample_weight": [5e11, 1e11, 1e11, 3e11], "confidence": 0.95}
    expected = client.result("classification/accuracy_score", **fields)
    found = client.result("classification/f1_score", **fields, average="micro")
    assert found["method"] == "sections"
    assert np.diff(bounds(found)) == pytest.approx(np.diff(bounds(expected)), rel=0.2)


@pytest.mark.parametrize("n", [30, 3000])
@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_bounds_follow_the_unit_of_the_target(client, random, n, unit):
    fields = simulate("amounts", n, random)
    scaled = {name: column * unit for name, column in fields.items()}
    expected = client.result("regression/evaluate", **fields, confidence=0.95)["metrics"]
    found = client.result("regression/evaluate", **scaled, confidence=0.95)["metrics"]
    for name, power in (("mean_squared_error", 2), ("median_absolute_error", 1), ("r2_score", 0)):
        assert np.array(bounds(found[name])) / unit**power == pytest.approx(bounds(expected[name]))


def test_frequency_weights_are_rows_and_other_weights_are_not(client, random):
    fields = simulate("scores", 40, random) | {"confidence": 0.95}
    counts = random.integers(1, 9, 40)
    repeated = {name: fields[name].repeat(counts) for name in ("y_true", "y_score")}
    expected = client.result("classification/evaluate", **fields | repeated)
    counted = client.result(
        "classification/evaluate", **fields, sample_weight=counts, frequency_weights=True
    )
    weighted = client.result("classification/evaluate", **fields, sample_weight=counts)
    assert (counted["n_samples"], weighted["n_samples"]) == (counts.sum(), 40)
    for name in ("accuracy_score", "f1_score", "roc_auc_score"):
        lower, upper = bounds(expected["metrics"][name])
        assert bounds(counted["metrics"][name]) == pytest.approx((lower, upper))
        assert weighted["metrics"][name]["method"] == "jackknife"
        assert np.diff(bounds(weighted["metrics"][name])) > 1.5 * (upper - lower)


@pytest.mark.parametrize(
    ("route", "fields", "reason"),
    [
        (
            "classification/recall_score",
            {"y_true": [0, 0], "y_pred": [0, 1], "zero_division": 1},
            "0/0",
        ),
        ("regression/max_error", {"y_true": [1, 2], "y_pred": [2, 4]}, "no honest"),
        ("classification/accuracy_score", {"y_true": [1], "y_pred": [1]}, "One row"),
        ("regression/mean_squared_error", {"y_true": [1, 2], "y_pred": [2, 3]}, "agree"),
        ("classification/f1_score", {"y_true": [1, 0, 0, 0], "y_pred": [1, 0, 0, 0]}, "left out"),
        (
            "regression/mean_error",
            {"y_true": [1, 2], "y_pred": [2, 5], "resample_by": ["a", "a"]},
            "One unit",
        ),
        (
            "regression/median_absolute_error",
            {"y_true": [0] * 5, "y_pred": [1, 2, 3, 4, 5]},
            "few rows",
        ),
    ],
)
def test_no_interval_where_none_is_honest(client, route, fields, reason):
    found = client.result(route, **{"confidence": 0.95} | fields)
    assert found["value"] is not None
    assert bounds(found) == (None, None)
    assert reason in found["notes"][-1]["message"]


def test_mcnemar_and_tango(client):
    # Tango's (1998) interval for 40 wins, 20 losses and 400 rows alike: its bounds zero the score.
    y_pred = np.repeat([1, 0, 1], [40, 20, 400])
    baseline = np.repeat([0, 1, 1], [40, 20, 400])
    fields = {"y_true": [1] * 460, "y_pred": y_pred, "baseline_pred": baseline}
    found = client.result("classification/compare", **fields)["metrics"]["accuracy_score"]
    assert (found["method"], found["verdict"]) == ("mcnemar", "better")
    assert found["p_value"] == pytest.approx(stats.chi2.sf(20**2 / 60, 1))
    for gap, side in zip(bounds(found), (Z, -Z), strict=True):
        losses = np.linspace(0, (1 - gap) / 2, 200_001)[1:-1]
        chances = [losses + gap, losses, 1 - 2 * losses - gap]
        likeliest = losses[np.argmax([40, 20, 400] @ np.log(chances))]
        score = (20 - 460 * gap) / np.sqrt(460 * (2 * likeliest + gap * (1 - gap)))
        assert score == pytest.approx(side, abs=1e-3)


def test_paired_delong(client, random):
    y_true, y_score = simulate("scores", 200, random, decimals=1).values()
    baseline = (y_score + random.normal(0, 0.2, 200)).round(1)
    fields = {"y_true": y_true, "y_score": y_score, "baseline_score": baseline}
    found = client.result("classification/compare", **fields)["metrics"]["roc_auc_score"]
    gap = sk.roc_auc_score(y_true, y_score) - sk.roc_auc_score(y_true, baseline)
    error = np.sqrt([1, -1] @ delong_covariance(y_true, y_score, baseline) @ [1, -1])
    assert bounds(found) == pytest.approx((gap - Z * error, gap + Z * error))
    assert found["p_value"] == pytest.approx(2 * stats.norm.sf(abs(gap) / error))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("task", ["regression", "classification"])
def test_interval_p_value_and_verdict_agree(client, random, task, weighted):
    fields = simulate("amounts" if task == "regression" else "scores", 900, random)
    column = "pred" if task == "regression" else "score"
    fields[f"baseline_{column}"] = fields[f"y_{column}"] ** random.lognormal(0, 0.3, 900)
    fields |= {"group_by": {"part": random.integers(30, size=900)}, "n_resamples": 199}
    fields |= {"sample_weight": weights(900, random)} if weighted else {}
    found = client.result(f"{task}/compare", **fields, confidence=0.8)
    figures = [each for group in (found, *found["groups"]) for each in group["metrics"].values()]
    assert {"better", "inconclusive"} <= {each["verdict"] for each in figures}
    for each in figures:
        decided = each["verdict"] != "inconclusive"
        if each["lower"] is None:
            assert (decided, each["p_value"]) == (False, None)
        else:
            assert each["lower"] <= each["difference"] <= each["upper"]
            assert decided == (not each["lower"] <= 0 <= each["upper"]) == (each["p_value"] < 0.2)


def test_the_verdict_follows_the_direction(client, random):
    y_true, y_pred = simulate("amounts", 200, random).values()
    worse = y_pred - random.uniform(3, 4, 200)
    for ours, theirs, verdict in (
        (y_pred, worse, "better"),
        (worse, y_pred, "worse"),
        (worse, worse, "inconclusive"),
    ):
        found = client.result(
            "regression/compare", y_true=y_true, y_pred=ours, baseline_pred=theirs
        )
        names = ("r2_score", "mean_squared_error", "mean_error")
        assert [found["metrics"][name]["verdict"] for name in names] == [verdict] * 3
        assert found["notes"][-1]["code"] == "unadjusted"


@pytest.mark.parametrize(
    ("name", "y_pred", "baseline", "reason"),
    [
        ("mean_error", [1, 2, 3] * 20, [-1.5, -3, -1.6] * 20, "nearer 0"),
        ("mean_absolute_error", [1, 2, 3, 4, 5], [2, 4, 6, 8, 9], "few rows"),
    ],
)
def test_no_winner_that_the_rows_cannot_show(client, name, y_pred, baseline, reason):
    baseline = np.array(baseline) + np.arange(len(baseline)) % 3 / 50
    fields = {"y_true": [0] * len(y_pred), "y_pred": y_pred, "baseline_pred": baseline}
    found = client.result("regression/compare", **fields, metrics=[name])
    assert found["metrics"][name]["verdict"] == "inconclusive"
    assert reason in found["notes"][0]["message"]


def test_both_models_are_judged_on_the_same_classes(client):
    fields = {"y_true": [0, 1, 2], "y_pred": [2, 1, 0], "baseline_score": [0.1, 0.9, 0.1]}
    found = client.result("classification/compare", **fields, pos_label=1)
    assert found["metrics"]["accuracy_score"]["difference"] == 0


def scores_of(y_true, random, separation=2.0):
    return 1 / (1 + np.exp(separation * (0.5 - y_true) - random.normal(size=len(y_true))))


@pytest.mark.parametrize("n", [400, 6000])
def test_total_failure_is_worse(client, n):
    y_true = np.arange(n) % 2
    fields = {"y_true": y_true, "y_score": 0.9 - 0.8 * y_true, "baseline_score": 0.1 + 0.8 * y_true}
    found = client.result("classification/compare", **fields)["metrics"]
    assert {each["verdict"] for each in found.values()} == {"worse"}
    assert found["recall_score"]["method"] == "unanimous"
    missed = stats.binomtest(0, n // 2).proportion_ci().high
    assert bounds(found["recall_score"]) == pytest.approx((-1, -1 + 2 * missed))

    y_true = np.arange(n) / 7
    fields = {"y_true": y_true, "y_pred": y_true + 50, "baseline_pred": y_true + 1}
    found = client.result("regression/compare", **fields)["metrics"]
    for name in ("mean_absolute_error", "median_absolute_error", "mean_error", "r2_score"):
        assert found[name]["verdict"] == "worse"
    assert found["explained_variance_score"]["verdict"] == "inconclusive"


def test_a_perfect_score_is_as_sure_as_its_rarer_class(client):
    y_true = [1] * 12 + [0] * 300
    found = client.result("classification/f1_score", y_true=y_true, y_pred=y_true, confidence=0.95)
    assert bounds(found) == pytest.approx(tuple(stats.binomtest(12, 12).proportion_ci()))


@pytest.mark.parametrize(("n", "passes"), [(8, False), (20, False), (4000, True)])
@pytest.mark.parametrize("task", ["regression", "classification"])
@pytest.mark.parametrize("in_units", [False, True])
def test_an_identical_model_is_no_worse_on_enough_rows(client, random, task, in_units, n, passes):
    if task == "regression":
        y_true = random.normal(10, 2, n)
        y_pred = y_true + random.normal(size=n)
        fields = {"y_true": y_true, "y_pred": y_pred, "baseline_pred": y_pred}
    else:
        y_true = np.arange(n) % 2
        y_score = scores_of(y_true, random)
        fields = {"y_true": y_true, "y_score": y_score, "baseline_score": y_score}
    fields |= {"resample_by": np.arange(n) // (1 + n // 4000)} if in_units else {}
    for name, found in client.result(f"{task}/compare", **fields)["metrics"].items():
        assert (found["verdict"], found["p_value"]) == ("inconclusive", 1), name
        assert found["lower"] == pytest.approx(-found["upper"])
        assert (found["upper"] < 0.01) == passes, name


def test_a_recalibrated_model_ranks_no_worse(client, random):
    y_true = np.arange(2000) % 2
    y_score = scores_of(y_true, random)
    fields = {"y_true": y_true, "y_score": y_score**3, "baseline_score": y_score}
    names = ["roc_auc_score", "average_precision_score", "expected_calibration_error"]
    *ranking, calibration = client.result("classification/compare", **fields, metrics=names)[
        "metrics"
    ].values()
    assert all(-0.01 < each["lower"] < 0 < each["upper"] for each in ranking)
    assert calibration["verdict"] == "worse"


def test_ks_gets_a_verdict(client, random):
    y_true = np.arange(400) % 2
    fields = {"y_score": scores_of(y_true, random), "baseline_score": random.random(400)}
    found = client.result(
        "classification/compare", y_true=y_true, **fields, metrics=["ks_statistic"]
    )
    assert found["metrics"]["ks_statistic"]["verdict"] == "better"


def trials(client, route, name, n_rows, **fields):
    """A metric's figures, with each `n_rows` rows as a trial of their own."""
    group_by = {"trial": np.arange(len(fields["y_true"])) // n_rows}
    found = client.result(route, **fields, metrics=[name], confidence=0.95, group_by=group_by)
    return [group["metrics"][name] for group in found["groups"]]


def coverage(figures, truth):
    return np.mean([each["lower"] <= truth <= each["upper"] for each in figures])


def alarms(figures):
    return np.mean([each["verdict"] != "inconclusive" for each in figures])


def test_roc_auc_covers_with_six_positives(client, random):
    y_true = np.tile(np.arange(100) < 6, 500)
    fields = {"y_true": y_true, "y_score": scores_of(y_true, random)}
    figures = trials(client, "classification/evaluate", "roc_auc_score", 100, **fields)
    assert coverage(figures, stats.norm.cdf(2**0.5)) >= 0.93


def test_the_squared_error_covers_with_heavy_tails(client, random):
    fields = {"y_true": [0] * 20_000, "y_pred": random.standard_t(5, 20_000)}
    figures = trials(client, "regression/evaluate", "mean_squared_error", 20, **fields)
    assert coverage(figures, 5 / 3) >= 0.89


def test_an_average_over_rare_classes_covers(client, random):
    y_true = random.integers(40, size=20_000)
    y_pred = np.where(random.random(20_000) < 0.3, random.integers(40, size=20_000), y_true)
    figures = trials(
        client, "classification/evaluate", "f1_score", 200, y_true=y_true, y_pred=y_pred
    )
    assert coverage(figures, 0.7 + 0.3 / 40) >= 0.92


def test_noise_in_a_calibration_error_is_no_difference(client, random):
    sharp = random.random(40_000)
    fields = {"y_true": random.random(40_000) < sharp, "y_score": sharp}
    fields["baseline_score"] = np.full(40_000, 0.5)
    figures = trials(client, "classification/compare", "expected_calibration_error", 200, **fields)
    assert alarms(figures) <= 0.07


def test_outliers_do_not_set_equal_models_apart_in_sections(client, random):
    y_true = random.lognormal(size=250_000).round(3)
    ours, theirs = (y_true * random.lognormal(0, 0.3, (2, 250_000))).round(3)
    fields = {"y_true": y_true, "y_pred": ours, "baseline_pred": theirs}
    figures = trials(client, "regression/compare", "root_mean_squared_error", 2500, **fields)
    assert {each["method"] for each in figures} == {"sections"}
    assert alarms(figures) <= 0.07


def test_a_few_heavy_rows_rule_out_sections(client, random):
    fields = simulate("binary", 6000, random) | {"confidence": 0.95}
    even = client.result("classification/f1_score", **fields, sample_weight=[0.1] * 6000)
    uneven = client.result(
        "classification/f1_score", **fields, sample_weight=random.lognormal(0, 1.5, 6000)
    )
    assert (even["method"], uneven["method"]) == ("sections", "jackknife")


def test_a_rarely_predicted_class_rules_out_sections(client):
    fields = {"y_true": np.arange(6000) % 2, "y_pred": (np.arange(6000) < 5).astype(int)}
    found = client.result("classification/matthews_corrcoef", **fields, confidence=0.95)
    assert found["method"] == "jackknife"
    assert found["lower"] < -Z / 6000**0.5 + found["value"]


def test_equal_models_do_not_differ_once_users_are_units(client, random):
    users = np.arange(300 * 200) // 10
    ours, theirs = random.random((2, len(users))) < random.beta(2, 1, (2, 6000))[:, users]
    fields = {"y_true": np.ones(len(users), bool), "y_pred": ours, "baseline_pred": theirs}
    compare = partial(trials, client, "classification/compare", "accuracy_score", 200, **fields)
    assert alarms(compare()) > 0.2
    assert alarms(compare(resample_by=users)) <= 0.07


@pytest.mark.parametrize(
    ("task", "shape"), [("regression", "amounts"), ("classification", "scores")]
)
def test_copies_of_a_row_in_one_unit_add_nothing(client, random, task, shape):
    fields = simulate(shape, 150, random)
    once = client.result(f"{task}/evaluate", **fields, resample_by=range(150), confidence=0.9)
    copies = {name: np.tile(column, 5) for name, column in fields.items()}
    users = [f"user {row % 150}" for row in range(750)]
    found = client.result(f"{task}/evaluate", **copies, resample_by=users, confidence=0.9)
    assert (found["n_samples"], found["n_units"]) == (750, 150)
    for name, figure in found["metrics"].items():
        assert figure["method"] not in ("wilson", "delong")
        assert bounds(figure) == pytest.approx(bounds(once["metrics"][name])), name


@pytest.mark.parametrize("route", ["evaluate", "compare"])
def test_a_group_with_units_equals_a_request_of_its_own(client, random, route):
    fields = simulate("amounts", 900, random) | {"resample_by": random.integers(200, size=900)}
    fields |= {"baseline_pred": fields["y_pred"] * 1.1} if route == "compare" else {}
    keys = random.integers(2, size=900)
    found = client.result(f"regression/{route}", **fields, confidence=0.9, group_by={"key": keys})
    for key, group in enumerate(found["groups"]):
        own = {name: column[keys == key] for name, column in fields.items()}
        alone = client.result(f"regression/{route}", **own, confidence=0.9)
        assert group["n_units"] == alone["n_units"] == len(set(own["resample_by"]))
        for name, figure in group["metrics"].items():
            assert figure == pytest.approx(alone["metrics"][name])


def test_units_are_keys(client):
    fields = {"y_true": [1, 2, 3, 4], "y_pred": [1, 3, 3, 6], "resample_by": [7, "7", 8, None]}
    refused = client.send("regression/mean_error", **fields)
    assert (refused.status_code, refused.json()["errors"][0]["pointer"]) == (422, "/resample_by/3")
    found = client.result("regression/mean_error", **fields, missing="drop")
    assert (found["n_samples"], found["n_units"]) == (3, 2)


def test_data_simulated_from_our_own_seed_gets_the_same_width(client):
    random = np.random.default_rng(0)
    y_true = random.integers(2, size=100_000)
    y_pred = np.where(random.random(len(y_true)) < 0.8, y_true, 1 - y_true)
    fields = {"y_true": y_true.tolist(), "y_pred": y_pred.tolist(), "confidence": 0.95}

    def width(seed):
        found = client.result("classification/f1_score", **fields, random_state=seed)
        return found["upper"] - found["lower"]

    assert width(0) == pytest.approx(width(1), rel=0.3)
