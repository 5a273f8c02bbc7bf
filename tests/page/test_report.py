"""From a file to its report, in a browser, against scikit-learn's figures."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn import metrics

from tests.page import browsing as user
from tests.page.samples import CLASSES, PHONE, predictions, saved, shown
from tests.support import ROOT

pytestmark = pytest.mark.system

SHARED = ROOT.parent / "shared" / "data"


@pytest.fixture
def page(visit, live):
    return visit(live.url)


def headlines(frame):
    ordered = sorted(CLASSES)
    return shown(
        metrics.accuracy_score(frame.obs, frame.pred),
        metrics.f1_score(frame.obs, frame.pred, average="macro"),
        metrics.roc_auc_score(frame.obs, frame[ordered], multi_class="ovr"),
        metrics.log_loss(frame.obs, frame[ordered]),
    )


@pytest.fixture(params=["hpc_cv.csv", "folds.parquet"])
def folds(request, tmp_path):
    if request.param == "hpc_cv.csv":
        if not SHARED.is_dir():
            pytest.skip("the real predictions are not here")
        return SHARED / request.param, pd.read_csv(SHARED / request.param)
    path, frame = tmp_path / request.param, predictions(CLASSES, 600)
    frame.to_parquet(path)
    return path, frame


def test_a_dropped_file_gives_the_report_of_each_fold(page, folds):
    path, frame = folds
    user.drop(page, path)
    user.evaluate(page)

    assert [value for value, _ in user.cards(page).values()] == headlines(frame)
    *rows, (_, mean), _ = user.table(page, "Segments").items()
    expected = {fold: headlines(part) for fold, part in frame.groupby("Resample")}
    assert {fold: [cells[0], *cells[-3:]] for fold, cells in rows} == expected
    assert [cells[0] for _, cells in rows] == sorted(each[0] for each in expected.values())
    assert mean[:1] == shown((frame.obs == frame.pred).groupby(frame.Resample).mean().mean())

    matrix = metrics.confusion_matrix(frame.obs, frame.pred, labels=CLASSES)
    assert list(user.table(page, "Confusion matrix").items()) == [
        (label, [f"{n:,}" for n in row]) for label, row in zip(CLASSES, matrix, strict=True)
    ]
    *rates, _ = metrics.precision_recall_fscore_support(frame.obs, frame.pred, labels=["M"])
    assert user.table(page, "Classes")["M"][:3] == shown(*np.ravel(rates))
    for curve in user.series(page, "ROC curve"):
        label, area = curve["label"].split(": ")
        drawn = pd.DataFrame(curve["data"])
        assert [area] == shown(metrics.roc_auc_score(frame.obs == label, frame[label]))
        assert metrics.auc(drawn.x, drawn.y) == pytest.approx(float(area), abs=0.002)

    answer = user.run_shown_command(page, path.parent)
    accuracy = answer["metrics"]["accuracy_score"]
    value, lower, upper = shown(accuracy["value"], accuracy["lower"], accuracy["upper"])
    assert user.cards(page)["Accuracy"] == [value, f"{lower} to {upper}"]
    assert shown(*(each["score"] for each in answer["groups"])) == [e[0] for e in expected.values()]
    assert "calibration_curve" in user.run_shown_command(page, path.parent, -1)


@pytest.mark.parametrize(
    ("task", "plots"),
    [
        ("classification", ["ROC curve", "Precision and recall", "Calibration"]),
        ("regression", ["Predicted against true", "Residuals"]),
        ("clustering", ["Silhouette plot"]),
    ],
)
@user.chromium_only
def test_each_example_works_on_a_dark_phone(visit, live, tmp_path, task, plots):
    page = visit(live.url, viewport=PHONE, color_scheme="dark")
    page.get_by_role("button", name=task).click()
    user.evaluate(page)
    assert user.chosen(page, "Task").lower() == task
    assert page.locator("figcaption").all_inner_texts() == plots
    assert all(len(user.series(page, title)[0]["data"]) > 5 for title in plots)
    assert next(iter(user.table(page, "Segments"))) == "west"
    assert user.fits_the_screen(page)

    with page.expect_download() as download:
        page.get_by_role("link", name="Download this simulated file").click()
    download.value.save_as(tmp_path / download.value.suggested_filename)
    score = user.run_shown_command(page, tmp_path)["score"]
    assert next(iter(user.cards(page).values()))[:1] == shown(score)


@user.chromium_only
def test_charts_follow_a_change_of_theme(page):
    page.get_by_role("button", name="clustering").click()
    user.evaluate(page)
    canvas = page.locator("canvas")
    light = canvas.evaluate("canvas => canvas.toDataURL()")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 21, 27)")
    page.evaluate("new Promise(requestAnimationFrame)")
    assert canvas.evaluate("canvas => canvas.toDataURL()") != light


def test_pointing_at_a_curve_gives_its_threshold(page):
    page.get_by_role("button", name="classification").click()
    user.evaluate(page)
    canvas = user.figure(page, "ROC curve").locator("canvas")
    canvas.scroll_into_view_if_needed()
    point = "c => Chart.getChart(c).getDatasetMeta(0).data[100].getCenterPoint()"
    canvas.hover(position=canvas.evaluate(point))
    lines = "c => Chart.getChart(c).tooltip.body?.[0].lines.at(-1)"
    tip = page.wait_for_function(lines, arg=canvas.element_handle()).json_value()
    threshold = user.series(page, "ROC curve")[0]["data"][100]["threshold"]
    assert float(tip.removeprefix("Threshold")) == pytest.approx(threshold, abs=0.01)  # a pixel off


def test_the_keyboard_is_enough(page):
    def tab_to(target):
        for _ in range(25):
            page.keyboard.press("Tab")
            if target.evaluate("node => node === document.activeElement"):
                return
        pytest.fail("Tab does not reach it")

    tab_to(page.get_by_role("button", name="regression"))
    page.keyboard.press("Enter")
    expect(user.menu(page, "Task")).to_be_focused()
    tab_to(page.get_by_role("button", name="Evaluate"))
    page.keyboard.press("Enter")
    expect(page.locator("#report")).to_be_focused()
    tab_to(user.menu(page, "Order by"))
    page.keyboard.type("Mean error")
    biases = [abs(float(cells[0])) for cells in user.table(page, "Segments").values()][:-2]
    assert biases == sorted(biases, reverse=True)
    assert biases[0] > 10


def test_200_classes_are_legible(visit, live, tmp_path):
    frame = predictions([f"kind {number}" for number in range(200)], 2000).drop(columns="Resample")
    page = visit(live.url, viewport=PHONE)
    user.choose(page, saved(tmp_path / "many.csv", frame))
    user.evaluate(page)
    f1 = [cells[2] for cells in user.table(page, "Classes").values()][:-2]
    assert f1 == sorted(shown(*metrics.f1_score(frame.obs, frame.pred, average=None)))
    assert len(user.series(page, "ROC curve")) == 200
    assert user.figure(page, "ROC curve").get_by_role("listitem").count() == 5
    most = frame[frame.obs != frame.pred].value_counts(["obs", "pred"]).max()
    first = page.get_by_role("table", name="Most frequent mistakes").locator("tbody tr").first
    expect(first.locator("td").first).to_have_text(str(most))
    page.get_by_role("img", name="Confusion heat map").hover(position={"x": 1, "y": 1})
    expect(page.locator(".readout")).to_contain_text("True kind 0, predicted kind 0")
    assert user.fits_the_screen(page)


def test_users_text_stays_text(visit, live, tmp_path):
    labels = [
        "<img src=x onerror=alert(1)>",
        "it's $(touch ran) `touch ran`",
        'a,"b"&c=d#',
        "W" * 150,
    ]
    frame = predictions(labels, 200).assign(Resample=["</td><b>x", "__proto__"] * 100)
    names = {"obs": "truth <i>'", "pred": "pred; touch ran", "Resample": "fold, {a,b} [1-2]"}
    page = visit(live.url, viewport=PHONE)
    user.choose(page, saved(tmp_path / "-<b>it's $(touch ran).csv", frame.rename(columns=names)))
    user.evaluate(page)
    assert [name[3:] for name in user.table(page, "Confusion matrix")] == labels
    assert {"</td><b>x", "__proto__"} < set(user.table(page, "Segments"))
    assert page.locator("main :is(img, b)").count() == 0
    assert user.fits_the_screen(page)
    answer = user.run_shown_command(page, tmp_path)
    assert answer["confusion_matrix"]["labels"] == labels
    assert user.cards(page)["ROC AUC (macro)"][:1] == shown(
        answer["metrics"]["roc_auc_score"]["value"]
    )
    assert not (tmp_path / "ran").exists()


def test_an_undefined_value_comes_with_its_reason(page, live, tmp_path):
    user.choose(page, saved(tmp_path / "one.csv", "y_true,y_score,fold\n1,0.9,a\n1,0.4,b\n"))
    user.evaluate(page)
    sent = {"y_true": [1, 1], "y_score": [0.9, 0.4]}
    [note] = live.http.post("/v1/probability/roc_auc_score", json=sent).json()["notes"]
    assert user.cards(page)["ROC AUC"] == ["undefined", note["message"]]
    user.menu(page, "Order by").select_option("ROC AUC")
    assert user.table(page, "Segments")["a"][0] == "undefined"
    reason = page.locator(".notes li", has_text=note["message"])
    expect(reason).to_contain_text("In all rows together, a, b.")


def test_more_options_reach_the_report_and_spare_the_plots(page, tmp_path):
    frame = predictions(CLASSES, 100).head(70)
    user.choose(page, saved(tmp_path / "folds.csv", frame))
    user.add_options(page, "average=weighted")
    user.evaluate(page)
    f1 = metrics.f1_score(frame.obs, frame.pred, average="weighted")
    assert user.cards(page)["F1 (weighted)"][:1] == shown(f1)
    assert len(user.series(page, "ROC curve")) == 4


def test_scores_that_are_not_probabilities_still_get_their_curves(page, tmp_path):
    user.choose(page, saved(tmp_path / "raw.csv", "label,logit\n1,2.5\n0,-3.5\n1,-1.5\n0,0.5\n"))
    user.evaluate(page)
    assert user.cards(page)["ROC AUC"][0] == "0.750"
    assert page.locator("figcaption").all_inner_texts() == ["ROC curve", "Precision and recall"]


def test_long_integer_labels_keep_their_digits(page, tmp_path):
    labels = [str(2**60 + 1), str(2**60 + 2)]
    user.choose(page, saved(tmp_path / "ids.csv", pd.DataFrame({"true": labels, "pred": labels})))
    user.menu(page, "Positive class").select_option(labels[1])
    user.evaluate(page)
    assert list(user.table(page, "Classes"))[:2] == labels


@user.chromium_only
def test_a_slow_upload_shows_its_progress(page, tmp_path):
    tools = page.context.new_cdp_session(page)
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 200_000}
    tools.send("Network.enable")
    tools.send("Network.emulateNetworkConditions", slow)
    page.set_input_files("#file", saved(tmp_path / "slow.csv", predictions(CLASSES, 8000)))
    expect(page.get_by_role("status")).to_have_text(re.compile(r"Uploading: [1-9]\d?%"))
    expect(user.menu(page, "Task")).to_be_visible()


def test_a_missing_key_and_a_metric_without_a_direction(page, tmp_path):
    rows = {"y_true": [0, 1] * 30, "y_pred": [1, 1, 1, 0, 0, 0] * 10}
    frame = pd.DataFrame(rows | {"region": ["a", "a", "b", "b", None, None] * 10})
    user.choose(page, saved(tmp_path / "regions.csv", frame))
    user.add_options(page, "metrics=selection_rate,matthews_corrcoef")
    user.evaluate(page)
    user.menu(page, "Order by").select_option("Selection rate")
    assert list(user.table(page, "Segments"))[:3] == ["(missing)", "b", "a"]
    assert user.table(page, "Segments")["b"][0] == "0.500"
    expect(page.locator("td.prose", has_text="predicted positive")).not_to_contain_text("undefined")
    assert user.table(page, "Gaps")["Selection rate"][0] == "1.000"


def loans(n=3000):
    """The new model is the better one, except in the west, and both are poor among the young."""
    random = np.random.default_rng(0)
    truth = random.integers(2, size=n)
    age = random.integers(18, 80, n)
    region = random.choice(["east", "north", "south", "west"], n)

    def scores(noise):
        logit = 2 * truth - 1 + (noise + 2 * (age < 30)) * random.normal(size=n)
        return (1 / (1 + np.exp(-logit))).round(4)

    models = {"new": scores(np.where(region == "west", 2, 0.4)), "old": scores(1)}
    return pd.DataFrame({"id": range(n), "age": age, "region": region, "truth": truth, **models})


def test_a_baseline_weak_segments_and_gaps_are_the_services_own(page, tmp_path):
    frame = loans()
    user.choose(page, saved(tmp_path / "loans.csv", frame))
    user.evaluate(page)
    report, compared, setbacks, search, rates, _ = (
        user.run_shown_command(page, tmp_path, place) for place in range(6)
    )
    is_right = {name: (frame[name] >= 0.5) == frame.truth for name in ("new", "old")}

    verdict, new, old, *_ = user.table(page, "Against the baseline")["Accuracy"]
    assert verdict == compared["metrics"]["accuracy_score"]["verdict"].title() == "Better"
    assert [new, old] == shown(is_right["new"].mean(), is_right["old"].mean())
    page.get_by_text("In each segment").click()
    by_segment = user.table(page, "Segments against the baseline")
    assert next((name, cells[0]) for name, cells in by_segment.items()) == ("west", "Worse")
    listed = list(user.table(page, "Where the baseline does better"))
    assert listed == [each["description"] for each in setbacks["segments"]]
    assert "region = west" in listed[0]

    assert search["features"] == ["age", "region"]
    assert {name: cells[:1] for name, cells in user.table(page, "Weak segments").items()} == {
        each["description"]: shown(each["value"]) for each in search["segments"]
    }
    assert any("age <" in each["description"] for each in search["segments"])

    gaps = user.table(page, "Gaps")
    spread = report["across_groups"]["accuracy_score"]
    gap, lower, upper = shown(spread["gap"], spread["gap_lower"], spread["gap_upper"])
    assert gaps["Accuracy"][:3] == [gap, "Real", f"{lower} to {upper}"]
    assert [gap] == shown(np.ptp(is_right["new"].groupby(frame.region).mean()))
    selection = rates["across_groups"]["selection_rate"]
    assert gaps["Selection rate"][:2] == [*shown(selection["gap"]), "May be chance"]


def test_many_numbers_are_cut_into_ranges_and_dropped_rows_stay_out_of_the_plots(page, tmp_path):
    frame = pd.DataFrame({"actual": np.arange(100) / 4, "predicted": np.arange(100) / 5})
    user.choose(page, saved(tmp_path / "ages.csv", frame.assign(age=[*range(90), *[None] * 10])))
    user.tick(page, "Segments", "age")
    page.get_by_label("Drop rows with missing values").check()
    user.evaluate(page)
    assert next(iter(user.table(page, "Segments"))) == "[72, 89]"
    assert len(user.series(page, "Residuals")[0]["data"]) == 90


# The cells of which a part can be seen and a part cannot.
CUT_CELLS = """(table) => [...table.querySelectorAll("tbody tr:first-child td")].filter((cell) => {
    const {left, right, top, bottom} = cell.getBoundingClientRect();
    const isSeen = (x) => cell.contains(document.elementFromPoint(x, (top + bottom) / 2));
    return isSeen(left + 2) && !isSeen(right - 2);
}).length"""


def test_long_names_and_wide_tables_are_legible_on_a_phone(visit, live, tmp_path):
    names = [f"Customer support ticket category number {number}" for number in range(10)]
    page = visit(live.url, viewport=PHONE)
    user.choose(page, saved(tmp_path / "long.csv", predictions(names, 2000)[["obs", "pred"]]))
    user.evaluate(page)
    matrix = page.get_by_role("table", name="Confusion matrix")
    assert matrix.locator("thead th").all_text_contents()[1:] == list("ABCDEFGHIJ")
    assert list(user.table(page, "Confusion matrix"))[2] == f"C: {names[2]}"
    assert page.locator("th").evaluate_all(
        "all => all.every((e) => e.scrollWidth <= e.clientWidth)"
    )

    more = page.locator(".scroller", has=matrix).get_by_role("button", name="More columns")
    expect(more).to_be_visible()
    matrix.locator("th").first.scroll_into_view_if_needed()
    assert matrix.evaluate(CUT_CELLS) == 0
    last = matrix.locator("thead th").last
    expect(last).not_to_be_in_viewport()
    for _ in range(4):
        if more.is_visible():
            more.click()
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    expect(last).to_be_in_viewport()
    expect(more).to_be_hidden()


def test_the_report_is_still_there_after_a_look_at_the_api(page):
    page.get_by_role("button", name="regression").click()
    user.evaluate(page)
    before = user.cards(page)
    page.get_by_role("link", name="API").click()
    expect(page.frame_locator("iframe").locator("#swagger-ui")).to_be_attached()
    expect(page.locator("#report")).to_be_hidden()
    page.evaluate("history.back()")
    expect(page.locator("#report")).to_be_visible()
    assert user.cards(page) == before
