"""From a file to its report, in a browser, against scikit-learn's figures."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn import metrics

from tests.page import browsing as user
from tests.support import ROOT, serve

pytestmark = pytest.mark.system

SHARED = ROOT.parent / "shared" / "data"
CLASSES = ["VF", "F", "M", "L"]
PHONE = {"width": 360, "height": 740}


@pytest.fixture
def page(visit, live):
    return visit(live.url)


def predictions(classes, n):
    random = np.random.default_rng(0)
    truth = random.permutation(n) % len(classes)
    odds = np.exp(random.normal(size=(n, len(classes))) + 2 * np.eye(len(classes))[truth])
    frame = pd.DataFrame(odds / odds.sum(axis=1, keepdims=True), columns=classes)
    frame.insert(0, "pred", frame.idxmax(axis=1))
    frame.insert(0, "obs", np.array(classes)[truth])
    return frame.assign(Resample=[f"Fold{row % 10 + 1:02}" for row in range(n)])


def saved(path, content):
    text = content if isinstance(content, str) else content.to_csv(index=False)
    path.write_text(text, encoding="utf-8")
    return path


def shown(*values):
    """To three decimals, halves upwards as a browser rounds them."""
    return [f"{value + 1e-12:.3f}" for value in values]


def headlines(frame):
    ordered = sorted(CLASSES)
    return shown(
        metrics.accuracy_score(frame.obs, frame.pred),
        metrics.f1_score(frame.obs, frame.pred, average="macro"),
        metrics.roc_auc_score(frame.obs, frame[ordered], multi_class="ovr"),
        metrics.log_loss(frame.obs, frame[ordered]),
    )


@pytest.fixture(params=["hpc_cv.csv", "folds.csv", "folds.parquet"])
def folds(request, tmp_path):
    if request.param == "hpc_cv.csv":
        if not SHARED.is_dir():
            pytest.skip("the real predictions are not here")
        return SHARED / request.param, pd.read_csv(SHARED / request.param)
    path, frame = tmp_path / request.param, predictions(CLASSES, 600)
    (frame.to_parquet if path.suffix == ".parquet" else frame.to_csv)(path)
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
    assert "calibration_curve" in user.run_shown_command(page, path.parent, 1)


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


def test_the_positive_class_is_for_the_user_to_choose(page, tmp_path):
    path = saved(tmp_path / "pets.csv", "truth,score\ncat,0.9\ncat,0.4\ndog,0.6\ndog,0.1\n")
    user.choose(page, path)
    user.evaluate(page)
    expect(user.menu(page, "Positive class")).to_be_focused()
    expect(page.locator("#report")).to_be_empty()
    for label, area in {"cat": "0.750", "dog": "0.250"}.items():
        user.menu(page, "Positive class").select_option(label)
        expect(page.locator("#report")).to_be_empty()  # no report outlives its choices
        user.evaluate(page)
        assert user.cards(page)["ROC AUC"][0] == area
        expect(page.locator("#report")).to_contain_text(f"positive class: {label}")
    assert page.evaluate("Object.keys(Chart.instances).length") == 3


def test_a_wrong_proposal_can_be_corrected(page, tmp_path):
    frame = pd.DataFrame({"a": [1, 2, 3, 4], "b": [1, 2, 4, 6], "shop": list("xxyy")})
    user.choose(page, saved(tmp_path / "counts.csv", frame))
    assert user.chosen(page, "Task") == "Classification"
    user.menu(page, "Task").select_option("Regression")
    segments = page.get_by_role("group", name="Segments").locator("summary")
    segments.press("Enter")
    page.get_by_role("checkbox", name="shop").press("Space")
    expect(segments).to_have_text("shop")
    user.evaluate(page)
    user.menu(page, "Order by").select_option("MAE")
    errors = [(shop, cells[0]) for shop, cells in user.table(page, "Segments").items()]
    assert errors[:2] == [("y", "1.500"), ("x", "0.000")]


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
    expect(first.locator("td").nth(1)).to_have_text(str(most))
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
    assert list(user.table(page, "Confusion matrix")) == labels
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


def test_a_refusal_is_shown_in_the_services_words_and_can_be_put_right(visit, live, tmp_path):
    page = visit(live.url, expects=["status of 422"])
    user.choose(page, saved(tmp_path / "gap.csv", "actual,predicted\n1.5,1\n2.5,\n3.5,3\n"))
    user.evaluate(page)
    route = "/v1/regression/evaluate?y_true=actual&y_pred=predicted"
    refusal = live.http.post(route, content=(tmp_path / "gap.csv").read_bytes()).json()
    expect(page.get_by_role("alert")).to_have_text(refusal["detail"])
    page.get_by_label("Drop rows with missing values").check()
    user.evaluate(page)
    assert user.cards(page)["MAE"][0] == "0.500"
    expect(page.locator("#report")).to_contain_text("2 rows · 1 dropped")


def test_an_unreadable_file_a_large_one_and_a_lost_service_are_explained(visit, tmp_path):
    with serve(tmp_path, max_body_bytes=10_000) as server:
        page = visit(server.url, expects=["status of 400", "status of 413", "ERR_CONNECTION"])
        user.choose(page, saved(tmp_path / "broken.parquet", "PAR1\x15 cut short"))
        expect(page.get_by_role("alert")).to_contain_text("Parquet")
        user.choose(page, saved(tmp_path / "large.csv", "a,b\n" * 5_000_000))
        expect(page.get_by_role("alert")).to_contain_text("SCORELINE_MAX_BODY_BYTES")
    user.choose(page, saved(tmp_path / "late.csv", "a,b\n1,2\n"))
    expect(page.get_by_role("alert")).to_contain_text("There was no answer")


def test_more_options_reach_the_report_and_spare_the_plots(page, tmp_path):
    frame = predictions(CLASSES, 100).head(70)
    user.choose(page, saved(tmp_path / "folds.csv", frame))
    user.add_options(page, "average=weighted")
    user.evaluate(page)
    f1 = metrics.f1_score(frame.obs, frame.pred, average="weighted")
    assert user.cards(page)["F1 (weighted)"][:1] == shown(f1)
    assert len(user.series(page, "ROC curve")) == 4


def test_none_means_none_even_for_a_column_with_the_fields_name(page, tmp_path):
    user.choose(page, saved(tmp_path / "w.csv", "y_true,y_pred,sample_weight\n1,1,3\n0,1,1\n"))
    user.evaluate(page)
    assert user.cards(page)["Accuracy"][0] == "0.750"
    user.menu(page, "Weights").select_option("None")
    user.evaluate(page)
    assert user.cards(page)["Accuracy"][0] == "0.500"


def test_scores_that_are_not_probabilities_still_get_their_curves(page, tmp_path):
    user.choose(page, saved(tmp_path / "raw.csv", "label,logit\n1,2.5\n0,-3.5\n1,-1.5\n0,0.5\n"))
    user.evaluate(page)
    assert user.cards(page)["ROC AUC"][0] == "0.750"
    assert page.locator("figcaption").all_inner_texts() == ["ROC curve", "Precision and recall"]


def test_a_faulty_column_of_numbers_is_named_and_not_passed_over(visit, live, tmp_path):
    page = visit(live.url, expects=["status of 422"])
    user.choose(page, saved(tmp_path / "typo.csv", "y,pred,score\n1,1,0.9\n0,0,O.2\n0,1,0.6\n"))
    user.evaluate(page)
    expect(page.get_by_role("alert")).to_contain_text("Line 3, column 'score'")

    user.choose(page, saved(tmp_path / "marks.csv", "actual;pred\n1,250;1,750\n2,500;3,000\n"))
    user.evaluate(page)
    expect(page.get_by_role("alert")).to_contain_text("decimal=comma")
    user.add_options(page, "decimal=comma")
    user.evaluate(page)
    assert user.cards(page)["MAE"][0] == "0.500"
    assert len(user.series(page, "Residuals")[0]["data"]) == 2


def test_long_integer_labels_keep_their_digits(page, tmp_path):
    labels = [str(2**60 + 1), str(2**60 + 2)]
    user.choose(page, saved(tmp_path / "ids.csv", pd.DataFrame({"true": labels, "pred": labels})))
    user.menu(page, "Positive class").select_option(labels[1])
    user.evaluate(page)
    assert list(user.table(page, "Confusion matrix")) == labels


@user.chromium_only
def test_a_slow_upload_shows_its_progress(page, tmp_path):
    tools = page.context.new_cdp_session(page)
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 200_000}
    tools.send("Network.enable")
    tools.send("Network.emulateNetworkConditions", slow)
    page.set_input_files("#file", saved(tmp_path / "slow.csv", predictions(CLASSES, 8000)))
    expect(page.get_by_role("status")).to_have_text(re.compile(r"Uploading: [1-9]\d?%"))
    expect(user.menu(page, "Task")).to_be_visible(timeout=30_000)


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
    expect(page.locator("#report")).not_to_contain_text("A gap or a ratio")
