"""The health banner on simulated traffic. benchmarks/health.py measures how often it errs."""

import time
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.health_cases import FEW, MANY, RARE, Traffic
from tests.page import browsing as user
from tests.page import monitoring as monitor
from tests.page.monitoring import add, ago

pytestmark = pytest.mark.system

RED = "Needs a look"
GRAY = "Not everything can be judged"
GREEN = "No fall or drift found"

# Traffic, the banner's headline, and a part of a finding.
CASES = {
    "steady": (MANY, GREEN, "is near its earlier level"),
    "few": (FEW, GRAY, "more rows are needed"),
    "rare": (replace(RARE, fault_days=7, damage=0.7), RED, "got worse overall"),
    "old": (Traffic(2000, weeks=13, fault_days=35, damage=0.5), RED, "got worse overall"),
    "unsplit": (
        replace(MANY, n_stores=2, fault_days=7, damage=1, only_in="plan"),
        RED,
        "got worse by plan: 0 (",
    ),
    "stopped": (replace(MANY, fault_days=4, labels_stop=True), GRAY, "of the rows have a label"),
    "sudden": (replace(MANY, fault_days=1, feature_shift=1), RED, "last 24 hours: income."),
}


@pytest.mark.parametrize("name", CASES)
def test_green_is_only_for_what_is_shown_to_be_well(show, server, name):
    traffic, headline, finding = CASES[name]
    rows = traffic.rows(np.random.default_rng(0), now=time.time() * 1000)
    add(server, name, traffic.definition(), **rows)
    shown, *findings = monitor.health(show(name))
    assert shown == headline
    assert finding in " ".join(findings)


def test_a_day_that_differs_every_week_is_no_alarm(show, server):
    age = np.arange(0.005, 28, 0.001)
    shop = np.where(age % 7 < 1, "online", "street")
    definition = {"task": "regression", "features": ["shop"]}
    add(server, "weekly", definition, timestamp=ago(age), y_pred=0 * age, shop=shop)
    headline, *_, drift = monitor.health(show("weekly"))
    assert headline == GRAY
    assert drift == "shop drifted, perhaps by chance or by the day of the week."


def test_logits_open_on_a_metric_that_they_have_and_notes_name_no_option(show, server):
    random = np.random.default_rng(0)
    logit = random.normal(0, 2, 2000)
    rows = {"y_score": logit, "y_true": (random.logistic(size=2000) < logit).astype(int)}
    definition = {"task": "classification", "labels": [0, 1], "label_delay": "2d"}
    add(server, "logits", definition, timestamp=ago(random.uniform(0, 20, 2000)), **rows)
    page = show("logits")
    assert user.chosen(page, "Metric") == "ROC AUC"
    over_time = page.get_by_role("region", name="Over time")
    expect(over_time).to_contain_text("younger than the time that labels take")
    user.select(page, "Metric", "Accuracy")
    expect(over_time).to_contain_text("need a threshold. Put one in the monitor")
