"""Known answers and real predictions, where a folder of them lies beside the checkout."""

import json

import pandas as pd
import pytest

from tests.metrics.agreement import mismatch
from tests.metrics.oracles import ORACLES
from tests.support import ROOT

SHARED = ROOT.parent / "shared"

pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="the optional data is absent")


@pytest.mark.parametrize("name", ["examples.jsonl", "hard.jsonl", "tools.jsonl"])
def test_known_answers(live, name):
    for case in map(json.loads, (SHARED / "cases" / name).read_text().splitlines()):
        file = SHARED / "cases" / case.get("file", "")
        body = file.read_bytes() if "file" in case else json.dumps(case["body"])
        response = live.http.post(f"/v1/{case['route']}", content=body)
        if case.get("or_refused") and response.status_code == 422:
            continue
        assert response.status_code == case.get("status", 200), case
        found = response.json()
        assert mismatch(found, case.get("result", {})) is None
        if case.get("value", 0) is None:
            assert (found["value"], bool(found["notes"])) == (None, True), case
        elif "value" in case:
            tolerance = 0 if case.get("exact") else 1e-9
            assert found["value"] == pytest.approx(case["value"], rel=tolerance, abs=0), case


def test_the_report_of_real_predictions(client):
    table = pd.read_csv(SHARED / "data/hpc_cv.csv")
    fields = {"y_true": table["obs"].tolist(), "y_pred": table["pred"].tolist()}
    found = client.result("classification/classification_report", **fields)
    assert mismatch(found, ORACLES["classification_report"].expected(fields)) is None
