"""The client of openapi-python-client, against a live server."""

from importlib import import_module
from io import BytesIO

import pytest

from tests.clients.support import (
    ACTUALS,
    ANIMALS,
    BINARY,
    CSV,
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

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def output(folder):
    options = ["--meta", "none", "--output-path", folder / "scoreline_client"]
    return generate("openapi-python-client", "--path", DOCUMENT, *options)


@pytest.fixture(scope="module")
def models(output):  # noqa: ARG001
    return import_module("scoreline_client.models")


@pytest.fixture(scope="module")
def call(models, server):  # noqa: ARG001
    """Call an operation, which is named as `tag.operation_id`."""
    with import_module("scoreline_client").Client(server.url) as client:

        def call(operation, *path, **arguments):
            module = import_module(f"scoreline_client.api.{operation}")
            return module.sync(*path, client=client, **arguments)

        yield call


def csv_file():
    return import_module("scoreline_client.types").File(BytesIO(CSV))


def test_the_document_causes_no_warning(output):
    assert "warning" not in output.lower()


def test_every_example_gets_the_answer_that_it_gets_without_the_client(models, call, server):
    for operation in EVERY_OPERATION:
        body = getattr(models, operation.request.__name__).from_dict(operation.request.example)
        answer = call(f"{operation.family.name}.{operation.id}", body=body)
        assert answer.to_dict() == answer_to_example(server, operation), operation.id


def test_an_average_that_is_left_out_is_not_the_average_none(models, call):
    answer = call("classification.recall_score", body=models.RecallScoreRequest(**BINARY))
    assert (answer.average, answer.pos_label) == ("binary", 1)
    body = models.RecallScoreRequest(**BINARY, average=models.RecallScoreRequestAverage.NONE)
    assert call("classification.recall_score", body=body).values == pytest.approx([1, 2 / 3])


def test_text_labels_and_a_matrix_of_scores(models, call):
    body = models.PrecisionScoreRequest(**ANIMALS, pos_label="bee")
    assert call("classification.precision_score", body=body).value == pytest.approx(2 / 3)
    body = models.TopKAccuracyScoreRequest(y_true=ANIMALS["y_true"], y_score=SCORE_MATRIX, k=1)
    assert call("probability.top_k_accuracy_score", body=body).value == 0.75


def test_groups(models, call):
    body = models.ClassificationEvaluateRequest.from_dict(BINARY | {"group_by": FOLDS})
    groups = call("classification.evaluate_classification", body=body).groups
    assert {group.key["fold"]: group.score for group in groups} == {"1": 1, "2": 0.5}
    fields = BINARY | {"baseline_pred": [0] * 4, "group_by": FOLDS}
    body = models.ClassificationCompareRequest.from_dict(fields)
    groups = call("classification.compare_classification", body=body).groups
    assert [group.metrics["accuracy_score"].difference for group in groups] == [0.5, 0.5]


def test_a_csv_file(call):
    columns = {"y_true": "truth", "y_pred": "guess"}
    assert call("classification.recall_score", body=csv_file(), pos_label=0, **columns).value == 1
    summary = call("tables.table_columns", body=csv_file())
    assert [column.name for column in summary.columns] == ["truth", "guess"]


def test_a_refusal_is_a_problem(models, call):
    body = models.F1ScoreRequest(y_true=[0, 1], y_pred=[0, None])
    problem = call("classification.f1_score", body=body)
    assert problem.status == 422
    assert problem.errors[0].pointer == "/y_pred/1"


def test_a_classification_monitor(models, call):
    task = models.MonitorDefinitionTask.CLASSIFICATION
    body = models.MonitorDefinition(task=task, labels=[0, 1], segments=["region"])
    assert call("monitors.define_monitor", "churn", body=body).labels == [0, 1]
    body = models.ClassificationPredictions.from_dict(SCORED | {"segments": REGIONS})
    call("monitors.log_predictions", "churn", body=body)
    body = models.ClassificationActuals(**ACTUALS)
    assert call("monitors.log_actuals", "churn", body=body).n_stored == 4

    def precision(**options):
        points = call("monitors.monitor_series", "churn", metrics=["precision_score"], **options)
        return [point.value for point in points]

    north = models.MonitorSeriesFilters.from_dict(NORTH)
    assert precision() == [pytest.approx(1 / 3)]
    assert precision(filters=north) == [0.5]
    assert precision(filters=north, average=models.MonitorSeriesAverage.MACRO) == [0.75]
    assert precision(filters=north, threshold=0.8) == [1]
    assert precision(from_="2026-03-02T00:00:00Z") == []
    assert call("monitors.monitor_report", "churn").confusion_matrix.matrix == [[1, 2], [0, 1]]


def test_a_regression_monitor(models, call):
    body = models.MonitorDefinition(task=models.MonitorDefinitionTask.REGRESSION)
    call("monitors.define_monitor", "price", body=body)
    body = models.RegressionPredictions(y_true=[1, 2.5], y_pred=[2, 2.5])
    call("monitors.log_predictions", "price", body=body)
    report = call("monitors.monitor_report", "price", metrics=["max_error", "residual_sample"])
    assert report.metrics["max_error"].value == 1
    assert sorted(point.y_true for point in report.residual_sample.points) == [1, 2.5]
    assert not report.confusion_matrix
