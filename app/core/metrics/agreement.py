"""How far two partitions of the same rows agree, whatever their clusters are called."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le
from typing_extensions import Doc

from app.core.arrays import Array, Floats, factorize
from app.core.catalog import GAIN, SHARE, SKILL, Scale, Section
from app.core.classes import Label
from app.core.resources import CONTINGENCY_CLASSES, COUNTS
from app.core.results import CountMatrix, Noted
from app.core.scores import Flag, Scores
from app.core.summaries.contingency import Partitions

section = Section("clustering")

AverageMethod = Annotated[
    Literal["min", "geometric", "arithmetic", "max"],
    Doc("How the entropies of the two partitions combine into the normaliser."),
]
Beta = Annotated[float, Ge(0), Le(1e100), Doc("How many times completeness outweighs homogeneity.")]

_TRIVIAL = "One partition is a single cluster, or has a cluster for each row, which gives 0/0."


class ContingencyMatrix(Noted):
    """Rows are true labels, and columns predicted ones."""

    labels_true: list[Label]
    labels_pred: list[Label]
    matrix: Sequence[Sequence[int]]


class PairConfusionMatrix(Noted):
    """Ordered pairs of rows: apart or together in truth (rows) and in prediction (columns)."""

    matrix: list[list[int]]


@section.metric(Scale(-0.5, 1, "higher"), default=True, headline=True)
def adjusted_rand_score(data: Partitions) -> Scores:
    """Agreement on which pairs of rows belong together, beyond chance."""
    tn, fp, fn, tp = data.pairs
    by_chance = (tp + fn) * (fn + tn) + (tp + fp) * (fp + tn)
    return _agreement(data, _divide(2 * (tp * tn - fn * fp), by_chance))


@section.metric(SHARE)
def rand_score(data: Partitions) -> Scores:
    """The share of pairs of rows that the partitions treat alike."""
    tn, fp, fn, tp = data.pairs
    return _agreement(data, _divide(tp + tn, tn + fp + fn + tp))


@section.metric(SHARE, default=True, undefined="One partition puts no two rows together.")
def fowlkes_mallows_score(data: Partitions) -> Scores:
    """The geometric mean of precision and recall over pairs of rows."""
    _, fp, fn, tp = data.pairs
    return _agreement(data, np.sqrt(_divide(tp * tp, (tp + fp) * (tp + fn))))


@section.metric(GAIN)
def mutual_info_score(data: Partitions) -> Scores:
    """What one partition tells about the other, in nats."""
    return Scores(data.mutual_information)


@section.metric(SHARE, default=True, undefined=_TRIVIAL)
def normalized_mutual_info_score(
    data: Partitions, *, average_method: AverageMethod = "arithmetic"
) -> Scores:
    """Mutual information over the mean entropy of the partitions."""
    return _agreement(data, data.mutual_information / _mean(*data.entropies, average_method))


@section.metric(SKILL, default=True, undefined=_TRIVIAL, slow=True)
def adjusted_mutual_info_score(
    data: Partitions, *, average_method: AverageMethod = "arithmetic"
) -> Scores:
    """Normalised mutual information beyond chance."""
    # An entropy less the expected information is an expected conditional entropy. Working in
    # those avoids the usual formula's differences of nearly equal numbers.
    x, y = data.expected_conditional_entropies
    seen_x, seen_y = data.conditional_entropies
    gained = np.where(x < y, x - seen_x, y - seen_y)
    if average_method != "geometric":
        return _agreement(data, gained / _mean(x, y, average_method))
    true, pred = data.entropies
    chance = np.where(x < y, true - x, pred - y)
    possible = (chance * (x + y) + x * y) / (np.sqrt(true * pred) + chance)
    return _agreement(data, gained / possible)


@section.metric(SHARE, default=True)
def homogeneity_score(data: Partitions) -> Scores:
    """How far each cluster holds a single class."""
    return _explained(data, 0)


@section.metric(SHARE, default=True)
def completeness_score(data: Partitions) -> Scores:
    """How far each class lies in a single cluster."""
    return _explained(data, 1)


@section.metric(SHARE, default=True)
def v_measure_score(data: Partitions, *, beta: Beta = 1.0) -> Scores:
    """The harmonic mean of homogeneity and completeness."""
    h = homogeneity_score(data).value
    c = completeness_score(data).value
    return _agreement(data, np.where(h * c > 0, (1 + beta) * h * c / (beta * h + c), 0))


@section.metric(is_matrix=True, slow=True)
def contingency_matrix(data: Partitions) -> ContingencyMatrix:
    """How many rows of each true class lie in each cluster."""
    true, rows = factorize(data.cells.true)
    pred, columns = factorize(data.cells.pred)
    side = math.isqrt(len(true) * len(pred))
    data.budget.check(CONTINGENCY_CLASSES, side)
    data.budget.spend(COUNTS, len(true) * (len(pred) + 8))
    data.reserve_scratch(8 * len(true) * len(pred) + 48 * len(rows))
    matrix = np.zeros((len(true), len(pred)), np.intp)
    matrix[rows, columns] = data.cells.count
    return {
        "labels_true": [data.true_names[code] for code in true],
        "labels_pred": [data.pred_names[code] for code in pred],
        "matrix": CountMatrix(matrix),
        "notes": [],
    }


@section.metric()
def pair_confusion_matrix(data: Partitions) -> PairConfusionMatrix:
    """How many ordered pairs of rows each partition puts together or apart."""
    return {"matrix": np.reshape(data.pairs, (2, 2)).tolist(), "notes": []}


def _agreement(data: Partitions, value: Floats) -> Scores:
    by_convention = data.identical & ~np.isfinite(value)
    message = "The formula gives 0/0 here, and identical partitions score 1."
    return Scores(np.where(data.identical, 1, value), [Flag(by_convention, "identical", message)])


def _explained(data: Partitions, side: int) -> Scores:
    entropy = data.entropies[side]
    left = data.conditional_entropies[side]
    value = np.where(left == 0, 1, data.mutual_information / entropy)
    message = "One partition is a single cluster, for which the metric is defined as 1."
    return Scores(value, [Flag(entropy == 0, "single_cluster", message)])


def _divide(above: Array, below: Array) -> Floats:
    """Python integers divide with a single rounding, however large they are."""
    return np.array([a / b if b else np.nan for a, b in zip(above, below, strict=True)])


def _mean(a: Floats, b: Floats, method: str) -> Floats:
    means: dict[str, Floats] = {
        "min": np.minimum(a, b),
        "geometric": np.sqrt(a * b),
        "arithmetic": (a + b) / 2,
        "max": np.maximum(a, b),
    }
    return means[method]
