"""Which columns the page proposes, for files as common tools write them, and corrections to it."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.page import browsing as user
from tests.page.samples import saved

pytestmark = pytest.mark.system

PROPOSE = """async ({ n_rows, columns }) => {
    const { asMeant } = await import("./page/evaluate/columns.js");
    const table = { n_rows, columns: columns.map(asMeant) };
    const { propose, proposePositive, proposeTask } = await import("./page/evaluate/proposal.js");
    const task = proposeTask(table), query = propose(table, task);
    const truth = table.columns.find(({ name }) => name === query.y_true?.[0]);
    const used = Object.entries(query).filter(([, names]) => names?.length);
    const positive = query.y_score && truth ? proposePositive(truth, query.y_score) : null;
    return [task, used.map(([field, names]) => `${field}=${names}`).join(" "), positive];
}"""
CLASSIFICATION = {
    ",pathology,scan|1,ill,ill|2,well,ill": ("y_true=pathology y_pred=scan", None),
    "truth,Class1,Class2,predicted|Class1,.9,.1,Class1|Class2,.2,.8,Class2": (
        "y_true=truth y_pred=predicted y_score=Class1,Class2",
        None,
    ),
    "id,p0,p1,label|1,.2,.8,1|2,.7,.3,0": ("y_true=label y_score=p0,p1", 1),
    "target,prob_0|1,.2|0,.7": ("y_true=target y_score=prob_0", 0),
    "y,model_a,model_b|1,.9,.8|0,.2,.4": ("y_true=y y_score=model_a", 1),
    "isFraud,prediction|true,.9|false,.2": ("y_true=isFraud y_score=prediction", True),
    "label,p_not_spam|spam,.1|not spam,.8": ("y_true=label y_score=p_not_spam", "not spam"),
    "churn,score,cluster,pred|Yes,.9,1,Yes|No,.2,2,No": (
        "y_true=churn y_pred=pred y_score=score",
        "Yes",
    ),
    "Class,.pred_class,.pred_a,.pred_b,.pred_c|a,a,.8,.1,.1|b,b,.1,.8,.1|c,a,.5,.2,.3": (
        "y_true=Class y_pred=.pred_class y_score=.pred_a,.pred_b,.pred_c",
        None,
    ),
    '[{"label":0,"rawPrediction":[1,-1],"probability":[0.7,0.3],"prediction":0}]': (
        "y_true=label y_pred=prediction y_score=probability",
        1,
    ),
    "label,p_a,p_b,p_c,p_d|a,.7,.1,.1,.1|b,.2,.6,.1,.1|c,.1,.2,.4,.3": (
        "y_true=label y_score=p_a,p_b,p_c,p_d",
        None,
    ),
    "id|1|2": ("", None),
}
OTHERS = {
    "solubility,prediction|0.93,0.36|0.85,-0.15": (
        "regression",
        "y_true=solubility y_pred=prediction",
    ),
    "forecast,sales,sample_weight,fold|3.5,3,1,1|7.2,9,2,1|4.4,5,1,2": (
        "regression",
        "y_true=sales y_pred=forecast sample_weight=sample_weight group_by=fold",
    ),
    "actual;predicted|1 250,5;1 300,5|2 100,25;1 990,75": (
        "regression",
        "y_true=actual y_pred=predicted",
    ),
    "x,y,cluster|0.5,1.5,0|2.5,3.5,1": ("clustering", "labels_pred=cluster X=x,y"),
    "labels_true,labels_pred|a,0|b,1": (
        "clustering",
        "labels_pred=labels_pred labels_true=labels_true",
    ),
}


@pytest.fixture
def page(visit, live):
    return visit(live.url)


@pytest.fixture
def proposal(page, live):
    def propose(text):
        table = live.http.post("/v1/tables/columns", content=text)
        return page.evaluate(PROPOSE, table.raise_for_status().json())

    return propose


def test_the_usual_files_need_no_correction(proposal):
    expected = {lines: ["classification", *each] for lines, each in CLASSIFICATION.items()}
    expected |= {lines: [*each, None] for lines, each in OTHERS.items()}
    assert {lines: proposal(lines.replace("|", "\n") + "\n") for lines in expected} == expected


def customers(n=60):
    random = np.random.default_rng(0)
    sales = random.integers(100, 900, n)
    flags = random.integers(2, size=(3, n))
    shares = random.random((3, n)).round(3)
    ids = {
        "customer_id": random.integers(20, size=n),
        "customer": random.permutation(n) + 1000,
        "account_no": random.integers(10**8, size=n),
        "email": [f"{row}@shop" for row in range(n)],
    }
    amounts = {
        "sales": sales,
        "price": sales / 8,
        "predicted_price": sales / 8 + 1,
        "store_size": random.integers(3, 200, n),
        "credit_score": random.integers(300, 850, n),
        "actual": [*sales[2:], "unknown", "unknown"],
        "model": ["error", *sales[1:] + 5],
        "forecast": ["NULL", *sales[1:] + 5],
        "target": ["inf", *sales[1:]],
        "baseline": sales + 20,
        "xgb": sales + 3,
        "lgbm": sales - 3,
    }
    others = {
        **dict(zip(["churned", "is_member", "prediction"], flags, strict=True)),
        **dict(zip(["churn_probability", "discount", "old_score"], shares, strict=True)),
        "sex": flags[1] + 1,
        "x": random.integers(30, size=n),
        "y": random.integers(30, size=n),
        "cluster_id": random.integers(3, size=n),
    }
    return pd.DataFrame(ids | amounts | others)


DISTRACTIONS = {
    "customer_id price predicted_price": "regression y_true=price y_pred=predicted_price",
    "store_size price predicted_price": "regression y_true=price y_pred=predicted_price",
    "customer account_no email sales xgb": "regression y_true=sales y_pred=xgb",
    "sales model store_size": "regression y_true=sales y_pred=model",
    "actual store_size xgb": "regression y_true=actual y_pred=xgb",
    "target forecast": "regression y_true=target y_pred=forecast",
    "sales baseline forecast": "regression y_true=sales y_pred=forecast baseline_pred=baseline",
    "customer is_member churned credit_score discount churn_probability": (
        "classification y_true=churned y_score=churn_probability"
    ),
    "sex churned discount prediction": "classification y_true=churned y_pred=prediction",
    "churned old_score churn_probability": (
        "classification y_true=churned y_score=churn_probability baseline_score=old_score"
    ),
    "customer_id customer x y cluster_id": "clustering labels_pred=cluster_id X=x,y",
    # Where two columns fit equally well, neither is proposed.
    "actual xgb lgbm": "regression y_true=actual",
    "is_member churned prediction": "classification y_pred=prediction",
}


def test_ids_features_and_faulty_cells_do_not_distract_the_proposal(proposal):
    frame = customers()
    files = {names: frame[names.split()].to_csv(index=False) for names in DISTRACTIONS}
    assert {names: " ".join(proposal(text)[:2]) for names, text in files.items()} == DISTRACTIONS


def test_a_chosen_positive_class_outlasts_other_scores(page, tmp_path):
    rows = "0,0.9,0.8\n0,0.7,0.3\n1,0.2,0.4\n1,0.1,0.2\n" * 20
    user.choose(page, saved(tmp_path / "two.csv", f"truth,model_a,model_b\n{rows}"))
    user.evaluate(page)
    expect(page.get_by_role("alert")).to_contain_text("worse than chance")
    page.get_by_role("button", name="Make 0 the positive class").click()
    user.settle(page)
    assert user.cards(page)["ROC AUC"][0] == "1.000"
    user.tick(page, "Scores", "model_b", "model_a")
    assert user.chosen(page, "Positive class") == "0"
    user.evaluate(page)
    assert user.cards(page)["ROC AUC"][0] == "0.750"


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
    user.tick(page, "Segments", "shop")
    expect(page.get_by_role("group", name="Segments").locator("summary")).to_have_text("shop")
    user.evaluate(page)
    user.menu(page, "Order by").select_option("MAE")
    errors = [(shop, cells[0]) for shop, cells in user.table(page, "Segments").items()]
    assert errors[:2] == [("y", "1.500"), ("x", "0.000")]


def test_none_means_none_even_for_a_column_with_the_fields_name(page, tmp_path):
    user.choose(page, saved(tmp_path / "w.csv", "y_true,y_pred,sample_weight\n1,1,3\n0,1,1\n"))
    user.evaluate(page)
    assert user.cards(page)["Accuracy"][0] == "0.750"
    user.menu(page, "Weights").select_option("None")
    user.evaluate(page)
    assert user.cards(page)["Accuracy"][0] == "0.500"
