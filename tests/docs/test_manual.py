"""The manual's requests are run, and its answers and links checked."""

import json
import os
import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from docs.metrics import reference
from tests.support import ROOT, program, serve

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "examples/README.md"]
EXCHANGE = re.compile(r"```sh\n(curl[^`]*)```\s*(?:```(json|text)\n([^`]*)```)?")


def shown_in(found, documented):
    """The manual may leave out keys, and round a number to the digits that it shows."""
    if isinstance(documented, dict):
        return all(key in found and shown_in(found[key], each) for key, each in documented.items())
    if isinstance(documented, list):
        return len(found) == len(documented) and all(map(shown_in, found, documented))
    if isinstance(documented, Decimal) and found is not None:
        return abs(found - documented) <= Decimal(5).scaleb(documented.as_tuple().exponent - 1)
    return found == documented


@pytest.mark.system
@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXCHANGE.search(p.read_text())], ids=lambda p: p.stem
)
def test_documented_requests_get_the_documented_answers(page, tmp_path):
    program("curl")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    with serve(tmp_path) as server:
        for command, language, documented in EXCHANGE.findall(page.read_text()):
            script = command.replace("localhost:8000", server.url.removeprefix("http://"))
            run = subprocess.run(
                ["bash", "-ec", script], cwd=tmp_path, capture_output=True, text=True, check=True
            )
            if language == "json":
                answers = (
                    json.loads(each, parse_float=Decimal) for each in (run.stdout, documented)
                )
                assert shown_in(*answers), (command, run.stdout)
            elif language == "text":
                assert run.stdout.rstrip() == documented.rstrip(), command
            else:
                assert '"about:blank"' not in run.stdout, command


@pytest.mark.system
def test_the_release_gate_passes_the_new_model_and_stops_the_old_one():
    page = (ROOT / "docs/gating.md").read_text()
    command, ending = re.search(r"```sh\n(scoreline [^`]*)```\s*```text\n([^`]*)```", page).groups()
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def gate(script):
        options = {"cwd": ROOT, "env": os.environ | {"PATH": path}, "capture_output": True}
        return subprocess.run(["bash", "-ec", script], text=True, **options)

    passed = gate(command)
    assert (passed.returncode, passed.stdout[-len(ending) :]) == (0, ending)
    swapped = gate(command.replace("=new baseline_score=old", "=old baseline_score=new"))
    assert (swapped.returncode, swapped.stdout.splitlines()[-1]) == (1, "Not passed.")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ]


def test_the_metric_reference_is_current():
    assert (ROOT / "docs/metrics.md").read_text() == reference(), "run `make generate`"
