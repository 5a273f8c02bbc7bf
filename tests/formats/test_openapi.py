import json
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator

from app.monitors.monitor_query import options_schema
from app.operations.families import MONITORING
from app.operations.operation import OPERATIONS
from tests.support import serve

OCTETS = "application/octet-stream"


@pytest.fixture(scope="module")
def document(client):
    return client.get("/openapi.json").json()


def parameters_of(operation, document):
    shared = document["components"]["parameters"]
    listed = operation["parameters"]
    found = [shared[each["$ref"].rpartition("/")[2]] if "$ref" in each else each for each in listed]
    return {each["name"]: each for each in found}


def objects_in(node):
    if isinstance(node, dict):
        yield node
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from objects_in(child)


def test_an_operation_takes_json_first_and_tables_with_their_query(document):
    operation = document["paths"]["/v1/classification/recall_score"]["post"]
    assert list(operation["requestBody"]["content"]) == ["application/json", OCTETS]
    parameters = parameters_of(operation, document)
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
    unions = [each["oneOf"] for each in objects_in(results) if "oneOf" in each]
    label = {"boolean", "integer", "string"}
    assert all({arm["type"] for arm in union} - {"null"} == label for union in unions)


def test_a_client_has_no_null_and_no_default_to_send_for_what_is_left_out(document):
    schemas = document["components"]["schemas"]
    requests = [each.request.__name__ for each in OPERATIONS.values()] + ["MonitorDefinition"]
    fields = [each for name in requests for each in schemas[name]["properties"].values()]
    parameters = [
        each["schema"] for each in objects_in(document) if each.keys() >= {"in", "schema"}
    ]
    for schema in fields + parameters:
        assert "default" not in schema
        assert not Draft202012Validator(schema).is_valid(None), schema


def test_every_union_has_the_form_that_generators_do_not_wrap(document):
    unions = [each for each in objects_in(document) if each.keys() & {"anyOf", "oneOf"}]
    assert unions
    assert all(each["items"] == {} for each in unions)
    types = [each["type"] for each in objects_in(document) if isinstance(each.get("type"), list)]
    assert all(len(each) == 2 and "null" in each for each in types)


def test_a_union_still_says_exactly_what_it_takes(document):
    schema = document["components"]["schemas"]["F1ScoreRequest"]["properties"]["y_true"]
    takes = Draft202012Validator(schema).is_valid
    assert all(map(takes, [[1, 2], ["a", None], [True], [[0, 1]], [["a"], []]]))
    assert not any(map(takes, [[], "a", [0.5], [{}], [[{}]]]))


@pytest.mark.parametrize("route", ["series", "report"])
def test_a_read_of_a_monitor_lists_its_filters_and_each_option_once(document, route):
    operation = document["paths"][f"/v1/monitors/{{name}}/{route}"]["get"]
    parameters = parameters_of(operation, document)
    options = {name for task in MONITORING for name in options_schema(task).model_fields}
    assert parameters.keys() >= {"filters", "from", "average", "multioutput", *options}
    assert len(parameters) == len(operation["parameters"])


def test_a_report_has_the_fields_of_each_task(document):
    schemas = document["components"]["schemas"]
    for task in MONITORING:
        fields = schemas[f"{task.title()}Evaluation"]["properties"]
        assert fields.keys() <= schemas["MonitorReport"]["properties"].keys()


def test_null_is_another_spelling_of_the_average_none(client):
    fields = {"y_true": [0, 1, 1, 1], "y_pred": [0, 1, 0, 1], "group_by": {"fold": [1, 1, 2, 2]}}
    named = client.result("classification/evaluate", average="none", **fields)
    assert named["metrics"]["recall_score"]["average"] == "macro"
    assert named["groups"][0]["metrics"]["recall_score"]["values"] == [1, 1]
    assert client.result("classification/evaluate", average=None, **fields) == named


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
