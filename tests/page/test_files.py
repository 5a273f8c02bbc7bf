"""How the page's files are served."""

import re

import pytest

from tests.support import ROOT

FOLDER = (ROOT / "app" / "page").resolve()


def name_of(path):
    return path.relative_to(FOLDER).as_posix()


def test_the_policy_allows_only_the_services_own_files(client):
    policy = client.get("/").headers["content-security-policy"]
    sources = {source for rule in policy.split("; ") for source in rule.split()[1:]}
    assert policy.startswith("default-src 'none'")
    assert sources == {"'none'", "'self'", "'script'"}


def test_everything_that_the_page_names_is_served(client):
    linked = re.findall(r'(?:src|href)="page/([^"]+)"', client.get("/").text)
    imported = [
        (script.parent / name).resolve()
        for script in FOLDER.rglob("*.js")
        for name in re.findall(r'from "(\.[^"]+)"', script.read_text(encoding="utf-8"))
    ]
    names = {*linked, *map(name_of, imported)}
    assert names == set(map(name_of, FOLDER.rglob("*.*"))) - {"index.html"} | {"Chart.bundle.js"}
    for name in names:
        response = client.get(f"/page/{name}")
        assert response.status_code == 200
        assert ("javascript" in response.headers["content-type"]) == name.endswith(".js")


@pytest.mark.parametrize("name", ["nothing.js", "index.html", "..%2Fmain.py", "%00"])
def test_no_other_file_is_served(client, name):
    assert client.get(f"/page/{name}").status_code == 404
