"""A file that cannot be evaluated as it is: the page names the fault, and offers a way on."""

import re

import pytest
from playwright.sync_api import expect

from tests.page import browsing as user
from tests.page.samples import saved
from tests.support import serve

pytestmark = pytest.mark.system

API_WORDS = re.compile(r"[a-z]_[a-z]|/y|[a-z]=|query|Content-Type|\bbody\b|in labels|Send|JSON")
ZEROS_AND_ONES = "label,pred\n" + "1,1\n0,0\n" * 3
PETS = "truth,pred\n" + "cat,cat\ndog,dog\n" * 3

# A file, what the page says of it, the button that puts it right, and then a figure.
REMEDIES = [
    (PETS + "cat,Cat\n", "Line 8, column 'pred'", "Merge the spellings", "Accuracy", "1.000"),
    (PETS + "Cat,cat\nCat,cat\n", "differ only by case", "Keep every value", "Accuracy", "0.750"),
    (PETS + "cat,sorry\ndog,sorry\n", "only predicted", "Count predictions", "F1 (macro)", "0.857"),
    (ZEROS_AND_ONES + "0,error\n1,error\n", "Line 8, column 'pred'", "Count pred", "F1", "0.857"),
    (ZEROS_AND_ONES + "other,1\nother,0\n", "Line 8, column 'label'", "Keep", "Accuracy", "0.750"),
    (PETS + "cat,\n", "To drop its row flatters", "Count predictions", "Accuracy", "0.857"),
    ("actual,pred\n1.5,1\n2.5,\n3.5,3\n", "Line 3, column 'pred'", "Drop rows", "MAE", "0.500"),
    ("actual;pred\n1,250;1,750\n2,500;3,000\n", "or thousands", "is a comma", "MAE", "0.500"),
    ("truth,pred\na|b,a|b\na,a\nb,a\nb,b\n", "several labels", "Split tags", "Accuracy", "0.750"),
    ("x,cluster\n0.5,0\n0.5,0\n2.5,1\n2.5,1\n9,-1\n", "noise", "Leave out", "Silhouette", "1.000"),
]
# Only the user can correct these.
FAULTS = {
    "sales,model,size\n" + "".join(f"{n}0,{n}1,{n}\n" for n in range(30, 60)) + "440,error,7\n": (
        "Line 32, column 'model': 'error' is not a number."
    ),
    "actual,pred\n" + "".join(f"{n}0,{n}1\n" for n in range(30, 60)) + "unknown,3\n" * 2: (
        "Line 32, column 'actual': 'unknown' is not a number."
    ),
    "y,pred,score\n1,1,0.9\n0,0,O.2\n0,1,0.6\n": "Line 3, column 'score'",
    "actual,pred\n1.5,1\n2.5,3\n3.5,3\n4.5,inf\n": "Line 5, column 'pred'",
    "truth,pred\nyes,1\nno,0\n": "the truth has none of those",
    "truth,note\nyes,a\nno,b\n": "Choose the predictions, the scores or both.",
}


@pytest.fixture
def page(visit, live):
    return visit(live.url, expects=["status of 400", "status of 422"])


def test_a_button_puts_it_right(page, tmp_path):
    for number, (text, message, button, metric, value) in enumerate(REMEDIES):
        user.choose(page, saved(tmp_path / f"{number}.csv", text))
        user.evaluate(page)
        expect(page.get_by_role("alert")).to_contain_text(message)
        assert not API_WORDS.search(page.locator(".notice").inner_text())
        page.get_by_role("button", name=button).click()
        user.settle(page)
        assert user.cards(page)[metric][0] == value, message
        expect(page.get_by_role("checkbox", name=button)).to_be_checked()
        expect(page.get_by_role("alert")).to_have_count(0)


def test_a_fault_is_named_in_the_users_words(page, tmp_path):
    for number, (text, message) in enumerate(FAULTS.items()):
        user.choose(page, saved(tmp_path / f"{number}.csv", text))
        user.evaluate(page)
        expect(page.get_by_role("alert")).to_contain_text(message)
        assert not API_WORDS.search(page.locator("#report").inner_text())


def test_a_slip_in_the_truth_is_named_and_does_not_cost_the_scores(page, tmp_path):
    rows = "cat,cat,0.9\ndog,dog,0.2\n" * 20 + "dog.,dog,0.1\n"
    user.choose(page, saved(tmp_path / "slip.csv", f"truth,pred,prob_cat\n{rows}"))
    user.evaluate(page)
    expect(page.get_by_role("alert")).to_contain_text("are never predicted: 'dog.'")
    assert user.cards(page)["ROC AUC"][0] == "1.000"


def test_the_users_own_words_are_not_reworded(page, tmp_path):
    user.choose(page, saved(tmp_path / "own.csv", "y_true,y_pred\n1.5,1\n2.5,2\n3.5,Send y_true\n"))
    user.evaluate(page)
    expect(page.get_by_role("alert")).to_contain_text("column 'y_pred': 'Send y_true' is not")


def test_predictions_that_are_no_class_have_a_column_in_the_matrix(page, tmp_path):
    user.choose(page, saved(tmp_path / "words.csv", ZEROS_AND_ONES + "0,error\n0,error\n"))
    user.evaluate(page)
    assert user.cards(page) == {}
    page.get_by_role("button", name="Count predictions").click()
    assert user.table(page, "Confusion matrix") == {"0": ["3", "0", "2"], "1": ["0", "3", "0"]}


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16"])
def test_a_file_in_another_encoding_can_be_read(page, tmp_path, encoding):
    path = tmp_path / "drinks.csv"
    path.write_text("truth,pred\ncafé,café\nthé,café\n", encoding=encoding)
    user.choose(page, path)
    assert not API_WORDS.search(page.get_by_role("alert").inner_text())
    user.menu(page, "Encoding").select_option(encoding)
    page.get_by_role("button", name="Read it in this encoding").click()
    user.evaluate(page)
    assert list(user.table(page, "Confusion matrix")) == ["café", "thé"]
    assert user.run_shown_command(page, tmp_path)["confusion_matrix"]["labels"] == ["café", "thé"]


def test_an_unreadable_file_a_large_one_and_a_lost_service_are_explained(visit, tmp_path):
    with serve(tmp_path, max_body_bytes=10_000) as server:
        page = visit(server.url, expects=["status of 400", "status of 413", "ERR_CONNECTION"])
        user.choose(page, saved(tmp_path / "broken.parquet", "PAR1\x15 cut short"))
        expect(page.get_by_role("alert")).to_contain_text("Parquet")
        user.choose(page, saved(tmp_path / "large.csv", "a,b\n" * 5_000_000))
        expect(page.get_by_role("alert")).to_contain_text("SCORELINE_MAX_BODY_BYTES")
    user.choose(page, saved(tmp_path / "late.csv", "a,b\n1,2\n"))
    expect(page.get_by_role("alert")).to_contain_text("There was no answer")
