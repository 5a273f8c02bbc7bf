"""Properties that hold for every metric of the catalogue."""

import numpy as np
import pytest

from app.core.metrics import CATALOG
from tests.metrics.agreement import difference
from tests.metrics.oracles import ORACLES
from tests.metrics.samples import simulate, weights

N = 60
BY_ROW = {"silhouette_samples", "residual_sample"}  # their results name rows
LABEL_FIELDS = {"y_true", "y_pred", "labels", "labels_true", "labels_pred"}
LABELLED_SHAPES = {"binary", "classes", "scores", "score_matrix", "points", "partitions"}


def cases(wanted=lambda _metric: True, shapes=None):
    """Each metric on each shape of data that it takes, with that shape's first options."""
    found = {}
    for name in (name for name, metric in CATALOG.items() if wanted(metric)):
        for shape, options in ORACLES[name].cases:
            if shapes is None or shape in shapes:
                found.setdefault(f"{name}-{shape}", (name, shape, options))
    return pytest.mark.parametrize(("name", "shape", "options"), [*found.values()], ids=[*found])


def takes_weights(metric):
    return metric.family != "clustering" and metric.name not in BY_ROW


@pytest.fixture
def random():
    return np.random.default_rng(7)


@pytest.fixture
def fields(shape, random):
    return simulate(shape, N, random, decimals=1)


@pytest.fixture
def ask(client, name, options):
    def result(**fields):
        found = client.result(f"{CATALOG[name].family}/{name}", **options | fields)
        return {key: value for key, value in found.items() if key != "n_samples"}

    return result


def rows(fields, index):
    return {name: column[index] for name, column in fields.items()}


@cases(lambda metric: metric.name not in BY_ROW)
def test_the_order_of_rows_changes_nothing(ask, fields, random):
    assert difference(ask(**rows(fields, random.permutation(N))), ask(**fields)) is None


@cases(takes_weights)
def test_a_whole_weight_is_that_many_rows(ask, fields, random):
    weight = random.integers(0, 4, N)
    repeated = rows(fields, np.arange(N).repeat(weight))
    assert difference(ask(**fields, sample_weight=weight), ask(**repeated)) is None


@cases(lambda m: takes_weights(m) and m.is_scalar and m.name != "adjusted_r2_score")
@pytest.mark.parametrize("scale", [1e-300, 1e307])
@pytest.mark.usefixtures("long_doubles")
def test_the_scale_of_weights_changes_nothing(ask, fields, random, scale):
    weight = weights(N, random)
    expected = ask(**fields, sample_weight=weight)
    assert difference(ask(**fields, sample_weight=weight * scale), expected) is None


@cases(lambda metric: metric.is_scalar, LABELLED_SHAPES)
def test_the_names_of_classes_change_nothing(ask, fields, shape):
    renamed = {k: np.char.add("c", v.astype(str)) for k, v in fields.items() if k in LABEL_FIELDS}
    positive = {"pos_label": "c1"} if shape in ("binary", "scores") else {}
    found = ask(**fields | renamed, **positive)
    assert found["value"] == pytest.approx(ask(**fields)["value"], rel=1e-9)


@cases()
def test_numbers_sent_as_text_change_nothing(ask, fields):
    assert ask(**{name: column.astype(str) for name, column in fields.items()}) == ask(**fields)


@cases(lambda metric: metric.name not in BY_ROW)
def test_a_dropped_row_is_no_row(ask, fields):
    first, *_ = fields
    gappy = fields | {first: [None, *fields[first][1:].tolist()]}
    gappy = {name: [*column[1:], column[0]] for name, column in gappy.items()}
    expected = ask(**rows(fields, slice(1, None))) | {"n_dropped": 1}
    assert difference(ask(**gappy, missing="drop"), expected) is None


@cases()
@pytest.mark.parametrize("index", [[0], [0, 0, 0], [0, 1]], ids=["one", "constant", "two"])
def test_degenerate_data_is_in_range_or_null_with_a_note(ask, fields, name, shape, index):
    stated = {"labels": [0, 1, 2, 3]} if shape == "score_matrix" else {}
    found = ask(**rows(fields, index), **stated)
    if found.get("value", 0) is None:
        assert found["notes"]
    elif CATALOG[name].is_scalar:
        assert CATALOG[name].scale.low <= found["value"] <= CATALOG[name].scale.high


@cases()
@pytest.mark.parametrize("weighted", [False, True])
def test_a_group_equals_a_request_of_its_own(client, name, shape, options, random, weighted):
    metric = CATALOG[name]
    fields = simulate(shape, N, random, decimals=1)
    keys = np.array([0, 1, 1, *random.integers(2, 5, N - 3)])  # the first two are degenerate
    stated = dict(options)
    if weighted and metric.family != "clustering":
        fields["sample_weight"] = np.where(keys == 2, 2.5, weights(N, random))
    if metric.family in ("classification", "probability") and fields["y_true"].ndim == 1:
        stated["labels"] = np.unique(fields["y_true"])
    if metric.is_scalar and metric.family != "clustering":
        stated |= {"confidence": 0.9, "n_resamples": 50}
    task = "classification" if metric.family == "probability" else metric.family
    columns = {"labels_pred" if field == "labels" else field: v for field, v in fields.items()}
    request = columns | stated | {"metrics": [name], "group_by": {"key": keys}}
    groups = client.result(f"{task}/evaluate", **request)["groups"]

    assert [group["key"] for group in groups] == [{"key": str(key)} for key in range(5)]
    left_out = {"metric", "n_samples"}
    if metric.is_scalar:  # its notes are the group's, and its parts come only when asked for
        asks_for_parts = options.get("average", "") is None or "raw_values" in options.values()
        left_out |= {"notes"} if asks_for_parts else {"notes", "values", "labels"}
    for key, group in enumerate(groups):
        alone = client.result(f"{metric.family}/{name}", **rows(fields, keys == key), **stated)
        figure = group["metrics"][name] if metric.is_scalar else group[name]
        assert group["n_samples"] == alone["n_samples"]
        shown = {field: value for field, value in alone.items() if field not in left_out}
        assert difference(shown, comparable(figure, name, keys == key)) is None
        if metric.is_scalar:
            codes = [note["code"] for note in group["notes"] if note["metric"] == name]
            assert codes == [note["code"] for note in alone["notes"]]


def comparable(figure, name, members):
    """A group numbers its rows as the whole request does."""
    if name == "residual_sample":
        places = np.cumsum(members) - 1
        points = [point | {"row": places[point["row"]]} for point in figure["points"]]
        return figure | {"points": points}
    return figure
