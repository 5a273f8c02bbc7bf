import json
import re

from openapi_spec_validator import validate
from sklearn.metrics import classification_report

from app.core.metrics import CATALOG
from tests.support import ROOT


def test_the_committed_openapi_document_is_current_and_valid(client):
    document = client.get("/openapi.json").json()
    committed = json.loads((ROOT / "openapi/openapi.json").read_text())
    is_current = document == committed  # kept apart: a diff of the two would take minutes
    assert is_current, "run `make generate`"
    validate(document)


def test_every_example_runs(live):
    paths = live.http.get("/openapi.json").json()["paths"]
    for name, metric in CATALOG.items():
        assert f"/v1/{metric.family}/{name}" in paths
    for path, operations in paths.items():
        if "post" in operations and not path.startswith(("/v1/monitors", "/v1/tables")):
            example = operations["post"]["requestBody"]["content"]["application/json"]["example"]
            response = live.http.post(path, json=example)
            assert response.status_code == 200, path
            assert response.json().get("value", 0) is not None, path


def test_every_example_of_the_docs_page_runs_in_each_text_format(client):
    address = re.search(r"url: '([^']+)'", client.get("/docs").text)[1]
    paths = client.get(f"/{address}").json()["paths"]
    for path, operations in paths.items():
        if "post" not in operations or path.startswith("/v1/monitors"):
            continue
        parameters = operations["post"]["parameters"]
        query = {each["name"]: each["example"] for each in parameters if "example" in each}
        content = operations["post"]["requestBody"]["content"]
        expected = client.post(path, params=query, json=content["application/json"]["example"])
        assert expected.status_code == 200, path
        for media_type in ("text/csv", "text/tab-separated-values", "text/plain"):
            body = content[media_type]["example"]
            headers = {"Content-Type": media_type}
            response = client.post(path, params=query, content=body, headers=headers)
            # A table names the drift example's column of months after its field.
            assert response.text.replace("group_by", "month") == expected.text, (path, media_type)


def test_the_docs_need_no_other_host(live):
    addresses = re.findall(r'(?:src|href)="([^"]+)"', live.http.get("/docs").text)
    assert len(addresses) == 3
    for address in addresses:
        assert "//" not in address
        assert live.http.get(address).status_code == 200


def test_the_catalog_describes_each_metric(client):
    entries = {entry["name"]: entry for entry in client.get("/v1/catalog").json()}
    assert entries.keys() == CATALOG.keys()
    assert all(entry["meaning"].endswith(".") for entry in entries.values())
    assert entries["r2_score"]["range"] == [None, 1]
    assert entries["mean_error"]["direction"] == "zero"
    assert entries["silhouette_score"]["inputs"] == ["X", "labels"]


def test_the_text_report_is_the_familiar_table(live):
    fields = {"y_true": list("aabbcc"), "y_pred": list("abbbca"), "digits": 3}
    path = "/v1/classification/classification_report"
    text = live.http.post(path, json=fields, headers={"accept": "text/plain"}).text
    assert text == classification_report(**fields)
    either = live.http.post(path, json=fields, headers={"accept": "application/json, text/plain"})
    assert either.json()["labels"] == list("abc")


def test_a_label_cannot_forge_a_line_of_the_text_report(client):
    fields = {"y_true": ["a\naccuracy 1.00\x1b"], "y_pred": ["b"]}
    path = "/v1/classification/classification_report"
    text = client.post(path, json=fields, headers={"accept": "text/plain"}).text
    assert r"'a\naccuracy 1.00\x1b'" in text
