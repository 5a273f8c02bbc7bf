import json
import subprocess
import sys

import pytest

from tests.support import serve


@pytest.fixture(scope="module")
def document(client):
    return client.get("/openapi.json").json()


def test_an_operation_takes_json_first_and_tables_with_their_query(document):
    operation = document["paths"]["/v1/classification/recall_score"]["post"]
    assert list(operation["requestBody"]["content"])[:2] == ["application/json", "text/csv"]
    keys = [each["$ref"].rpartition("/")[2] for each in operation["parameters"]]
    parameters = {p["name"]: p for p in map(document["components"]["parameters"].get, keys)}
    fields = document["components"]["schemas"]["RecallScoreRequest"]["properties"]
    assert parameters.keys() == {*fields, "decimal"}
    assert not any(each.get("required") for each in parameters.values())
    assert parameters["y_true"]["schema"] == {"type": "string"}
    assert {"macro", "none"} <= set(parameters["average"]["schema"]["enum"])


def test_a_result_field_has_one_type(document):
    schemas = document["components"]["schemas"]
    assert schemas["LabelCounts"]["properties"]["tp"] == {"type": ["number", "null"]}
    results = [each for name, each in schemas.items() if name.endswith(("Result", "Evaluation"))]
    assert results
    assert "anyOf" not in json.dumps(results)


@pytest.mark.system
def test_generated_requests_get_no_server_error_and_no_answer_outside_the_document(tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    options = f"--checks {checks},response_schema_conformance --phases examples,fuzzing"
    with serve(tmp_path) as server:
        arguments = f"run {server.url}/openapi.json {options} --seed 1 --max-examples 3"
        command = [sys.executable, "-m", "schemathesis.cli", *arguments.split()]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr
    assert "passed" in done.stdout
