"""The Python client of openapi-generator, against a live server."""

from importlib import import_module

import pytest

from tests.clients.support import (
    ACTUALS,
    ANIMALS,
    BINARY,
    DOCUMENT,
    EVERY_OPERATION,
    FOLDS,
    NORTH,
    REGIONS,
    SCORE_MATRIX,
    SCORED,
    answer_to_example,
    generate,
)
from tests.support import program

pytestmark = pytest.mark.system

# It prints these for any OpenAPI 3.1 document that has a query parameter.
UNAVOIDABLE = ("OpenAPI 3.1 support is still in beta", "Failed to get the schema name: null")


@pytest.fixture(scope="module")
def output(folder):
    program("java")
    options = ["-g", "python", "--model-name-mappings", "from=Start"]
    return generate("openapi-generator-cli", "-i", DOCUMENT, "-o", folder, *options)


@pytest.fixture(scope="module")
def sdk(output):  # noqa: ARG001
    return import_module("openapi_client")


@pytest.fixture(scope="module")
def connection(sdk, server):
    return sdk.ApiClient(sdk.Configuration(host=server.url))


@pytest.fixture(scope="module")
def classification(sdk, connection):
    return sdk.ClassificationApi(connection)


@pytest.fixture(scope="module")
def monitors(sdk, connection):
    return sdk.MonitorsApi(connection)


def without_nulls(node):
    """This client does not tell an absent field from a null one."""
    if isinstance(node, dict):
        return {key: without_nulls(value) for key, value in node.items() if value is not None}
    return list(map(without_nulls, node)) if isinstance(node, list) else node


def test_the_document_causes_no_warning(output):
    warnings = [line for line in output.splitlines() if "] WARN" in line or "] ERROR" in line]
    assert [line for line in warnings if not any(each in line for each in UNAVOIDABLE)] == []


def test_every_example_gets_the_answer_that_it_gets_without_the_client(sdk, connection, server):
    for operation in EVERY_OPERATION:
        api = getattr(sdk, f"{operation.family.name.title()}Api")(connection)
        model = getattr(sdk, operation.request.__name__)
        example = operation.request.example
        expected = without_nulls(answer_to_example(server, operation))
        for request in (model(**example), model.from_dict(example)):
            answer = getattr(api, operation.id)(request)
            assert without_nulls(answer.to_dict()) == expected, operation.id


def test_an_average_that_is_left_out_is_not_the_average_none(sdk, classification):
    for request in (sdk.RecallScoreRequest.from_dict(BINARY), sdk.RecallScoreRequest(**BINARY)):
        answer = classification.recall_score(request)
        assert (answer.average, answer.pos_label) == ("binary", 1)
    answer = classification.recall_score(sdk.RecallScoreRequest(**BINARY, average="none"))
    assert answer.values == pytest.approx([1, 2 / 3])
    assert answer.labels == [0, 1]


def test_text_labels_and_a_matrix_of_scores(sdk, connection, classification):
    answer = classification.precision_score(sdk.PrecisionScoreRequest(**ANIMALS, pos_label="bee"))
    assert (answer.value, answer.pos_label) == (pytest.approx(2 / 3), "bee")
    request = sdk.TopKAccuracyScoreRequest(y_true=ANIMALS["y_true"], y_score=SCORE_MATRIX, k=1)
    assert sdk.ProbabilityApi(connection).top_k_accuracy_score(request).value == 0.75


def test_groups(sdk, classification):
    request = sdk.ClassificationEvaluateRequest(**BINARY, group_by=FOLDS)
    groups = classification.evaluate_classification(request).groups
    assert {group.key["fold"]: group.score for group in groups} == {"1": 1, "2": 0.5}
    request = sdk.ClassificationCompareRequest(**BINARY, baseline_pred=[0] * 4, group_by=FOLDS)
    groups = classification.compare_classification(request).groups
    assert [group.metrics["accuracy_score"].difference for group in groups] == [0.5, 0.5]


def test_a_refusal_is_a_problem(sdk, classification):
    with pytest.raises(sdk.ApiException) as raised:
        classification.f1_score(sdk.F1ScoreRequest(y_true=[0, 1], y_pred=[0, None]))
    assert raised.value.status == 422
    assert raised.value.data.errors[0].pointer == "/y_pred/1"


def test_a_classification_monitor(sdk, monitors):
    definition = sdk.MonitorDefinition(task="classification", labels=[0, 1], segments=["region"])
    assert monitors.define_monitor("churn", definition).labels == [0, 1]
    monitors.log_predictions("churn", sdk.ClassificationPredictions(**SCORED, segments=REGIONS))
    assert monitors.log_actuals("churn", sdk.ClassificationActuals(**ACTUALS)).n_stored == 4

    def precision(**options):
        points = monitors.monitor_series("churn", metrics=["precision_score"], **options)
        return [point.value for point in points]

    assert precision() == [pytest.approx(1 / 3)]
    assert precision(filters=NORTH) == [0.5]
    assert precision(filters=NORTH, average="macro") == [0.75]
    assert precision(filters=NORTH, threshold=0.8) == [1]
    assert precision(var_from="2026-03-02T00:00:00Z") == []
    assert monitors.monitor_report("churn").confusion_matrix.matrix == [[1, 2], [0, 1]]


def test_a_regression_monitor(sdk, monitors):
    monitors.define_monitor("price", sdk.MonitorDefinition(task="regression"))
    monitors.log_predictions("price", sdk.RegressionPredictions(y_true=[1, 2.5], y_pred=[2, 2.5]))
    report = monitors.monitor_report("price", metrics=["max_error", "residual_sample"])
    assert report.metrics["max_error"].value == 1
    assert sorted(point.y_true for point in report.residual_sample.points) == [1, 2.5]
    assert report.confusion_matrix is None
