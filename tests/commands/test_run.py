"""`scoreline run`: a route's answer, and an exit status, with no server."""

import io
import json
import os
import subprocess
import sys

import pytest

from app import cli
from app.operations.operation import OPERATIONS
from tests.formats.writers import parquet
from tests.support import ROOT

TWO_MODELS = ROOT / "examples/two_models.csv"
COLUMNS = ["y_true=truth", "y_score=new"]


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["scoreline", "run", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        monkeypatch.setattr(os, "_exit", sys.exit)
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize("route", OPERATIONS)
def test_every_route_prints_its_own_answer_and_has_a_text(client, run, route):
    body = json.dumps(OPERATIONS[route].request.example).encode()
    expected = client.post(f"/v1/{route}", content=body)
    assert run(route, "-", stdin=body) == (0, expected.text + "\n", "")
    status, text, _ = run(route, "-", "--text", stdin=body)
    assert (status, "{" in text) == (0, False)
    if isinstance(value := expected.json().get("value"), float):
        assert f"{value:.6g}" in text


@pytest.mark.parametrize(("bound", "status"), [(0.8, 0), (0.99, 1)])
def test_the_exit_status_is_the_verdict(run, bound, status):
    arguments = "classification/evaluate", TWO_MODELS, *COLUMNS, f"require=roc_auc_score>={bound}"
    found, output, _ = run(*arguments)
    assert (found, json.loads(output)["passed"]) == (status, not status)
    found, text, _ = run(*arguments[:2], "--text", *arguments[2:])
    assert (found, text.splitlines()[-1]) == (status, "Not passed." if status else "Passed.")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["regression/r2_scor", TWO_MODELS], "The nearest one is regression/r2_score"),
        (["regression/r2_score", "absent.csv"], "Cannot read absent.csv"),
        (["regression/r2_score", TWO_MODELS, "truth"], "is not name=value"),
        (
            ["regression/r2_score", TWO_MODELS, "y_true=region", "y_pred=new"],
            "Line 2, column 'region'",
        ),
        (["regression/r2_score", "-"], "The body is empty"),
    ],
)
def test_a_refusal_goes_to_standard_error(run, arguments, cause):
    status, output, errors = run(*arguments)
    assert (status, output) == (2, "")
    assert cause in errors


@pytest.mark.parametrize("value", ["100", "many"])
def test_the_settings_apply(run, monkeypatch, value):
    monkeypatch.setenv("SCORELINE_MAX_BODY_BYTES", value)
    status, _, errors = run("probability/log_loss", TWO_MODELS, *COLUMNS)
    assert (status, "SCORELINE_MAX_BODY_BYTES" in errors) == (2, True)


def test_parameters_need_no_escaping(run):
    body = parquet({"a+b é": [1, 2], "100%": [1, 4]})
    _, output, _ = run("/v1/regression/max_error", "-", "y_true=a+b é", "y_pred=100%", stdin=body)
    assert json.loads(output)["value"] == 2


def test_another_encoding_and_the_columns_of_a_table(run):
    stated = "--content-type", "text/csv; charset=windows-1252"
    _, text, _ = run("tables/columns", "-", "--text", *stated, stdin="thé\ncafé\n".encode("cp1252"))
    assert "thé   text           1  café" in text


def test_a_label_sends_no_code_to_the_terminal(run):
    body = b"y_true,y_pred,g\n\x1b[2J,a,\x1b[31m\na,a,b\n"
    status, text, _ = run("classification/evaluate", "-", "group_by=g", "--text", stdin=body)
    assert (status, "\x1b" in text, "\\x1b[31m" in text) == (0, False, True)


def test_it_loads_no_web_framework_and_no_database():
    command = [sys.executable, "-X", "importtime", "-m", "app", "run", "probability/log_loss"]
    done = subprocess.run(
        [*command, TWO_MODELS, *COLUMNS], cwd=ROOT, capture_output=True, check=True
    )
    assert b"numpy" in done.stderr
    assert not any(name in done.stderr for name in (b"fastapi", b"uvicorn", b"sqlalchemy"))
