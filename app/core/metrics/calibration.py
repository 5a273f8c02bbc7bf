"""Whether predicted probabilities come true as often as they say."""

from typing import Annotated, Literal, NamedTuple

import numpy as np
from annotated_types import Ge, Le
from typing_extensions import Doc, TypedDict

from app.core import results
from app.core.arrays import Array, Floats, Ints
from app.core.catalog import ERROR_RATE, Section
from app.core.classes import Label
from app.core.resources import BINS, RECORDS
from app.core.results import Count, Noted, note
from app.core.rows import Rows
from app.core.scores import RARE, Flag, Scores
from app.core.summaries.scored import Scored
from app.core.summaries.thresholds import Thresholds

section = Section("probability")

BinCount = Annotated[int, Ge(1), Le(10_000), Doc("The number of bins. Empty ones are left out.")]
Strategy = Annotated[
    Literal["uniform", "quantile"], Doc("Bins of equal width, or with equal shares of the rows.")
]

_TOP_LABEL = (
    "top_label",
    "With no positive class, this is the calibration of each row's highest probability. "
    "Set pos_label for that of one class.",
)


class CalibrationPoint(TypedDict):
    """A bin's mean probability, the share of it that came true, and its weight."""

    prob_pred: float
    prob_true: float
    support: Count


class CalibrationCurve(Noted):
    points: list[CalibrationPoint]
    pos_label: Label | None


class _Bins(NamedTuple):
    """Sums, groups by bins."""

    weight: Floats
    predicted: Floats
    observed: Floats


@section.metric(ERROR_RATE, inflated_by_noise=True)
def expected_calibration_error(
    data: Scored, *, n_bins: BinCount = 10, strategy: Strategy = "uniform"
) -> Scores:
    """The mean gap between the predicted probability and the observed frequency, over bins."""
    bins = _bins(data, n_bins, strategy)
    pos_label = data.classes.pos_label
    value = np.abs(bins.predicted - bins.observed).sum(axis=1) / data.rows.total
    flag = Flag(np.full(len(value), pos_label is None), *_TOP_LABEL)
    average: Literal["binary"] | None = None if pos_label is None else "binary"
    scores = Scores(value, [flag], choices={"average": average, "pos_label": pos_label})
    scores.bias = lambda: _noise_of_rare_bins(bins, data.rows)
    scores.if_wrong = lambda: 1 - value
    scores.least_variance = lambda: _least_variance(bins) / data.rows.total
    return scores


@section.metric()
def calibration_curve(
    data: Scored, *, n_bins: BinCount = 5, strategy: Strategy = "uniform"
) -> CalibrationCurve:
    """The observed frequency against the predicted probability, bin by bin."""
    bins = _bins(data, n_bins, strategy)
    pos_label = data.classes.pos_label
    weight, predicted, observed = (sums[bins.weight > 0] for sums in bins)
    data.budget.spend(RECORDS, len(weight))
    points = results.records(
        prob_pred=results.numbers(np.minimum(predicted / weight, 1)),
        prob_true=results.numbers(np.minimum(observed / weight, 1)),
        support=results.counts(weight),
    )
    notes = [note(*_TOP_LABEL)] if pos_label is None else []
    notes += results.overflow_notes(point["support"] for point in points)
    return {"points": points, "pos_label": pos_label, "notes": notes}


def _bins(data: Scored, n_bins: int, strategy: str) -> _Bins:
    rows = data.rows
    outcome, probability = _outcomes(data)
    data.budget.spend(BINS, rows.n_groups * n_bins)
    if strategy == "uniform":
        codes = _uniform_bins(probability, n_bins)
    else:
        data.reserve_scratch(100 * len(rows))
        codes = _quantile_bins(rows, probability, n_bins)
    predicted = rows.tally(codes, n_bins, probability)
    codes += codes
    codes += outcome
    by_outcome = rows.tally(codes, 2 * n_bins)
    observed = by_outcome[:, 1::2]
    return _Bins(by_outcome[:, ::2] + observed, predicted, observed)


def _variance(events: Floats, bins: _Bins) -> Floats:
    """Of the events in each bin, if so many are to be expected."""
    return np.where(bins.weight > 0, events * np.maximum(1 - events / bins.weight, 0), 0)


def _least_variance(bins: _Bins) -> Floats:
    """A bin in which nothing happened shows none, though its probabilities promise some."""
    by_bin = np.maximum(_variance(bins.observed, bins), _variance(bins.predicted, bins))
    variance: Floats = by_bin.sum(axis=1)
    return variance


def _noise_of_rare_bins(bins: _Bins, rows: Rows) -> Floats:
    """The most that they would add on average, were the probabilities right."""
    rows_per_weight = (rows.n_samples / rows.total)[:, None]
    deviation = np.sqrt(_variance(bins.predicted, bins) * rows_per_weight)
    noise: Floats = (deviation * (bins.weight * rows_per_weight < RARE)).sum(axis=1)
    return noise / rows.n_samples


def _outcomes(data: Scored) -> tuple[Array, Floats]:
    """Whether each row's event came true, and the probability that it was given."""
    probabilities = data.probabilities
    if data.classes.positive is not None:
        own = probabilities if data.is_column else probabilities[:, data.classes.positive]
        return data.is_positive, own
    return probabilities.argmax(axis=1) == data.codes, probabilities.max(axis=1)


def _uniform_bins(probability: Floats, n_bins: int) -> Ints:
    """The bin on one side or the other of the nearest edge. An edge belongs to the bin below."""
    edges = np.arange(n_bins + 1) * (1 / n_bins)
    edges[0] = -1
    edges[-1] = 1
    codes: Ints = (probability * n_bins + 0.5).astype(np.intp)
    codes -= probability <= edges.take(codes)
    return codes


def _quantile_bins(rows: Rows, probability: Floats, n_bins: int) -> Ints:
    """scikit-learn's percentile edges, found from the number of rows below each probability."""
    at = Thresholds.of(rows, np.zeros(len(rows), bool), probability, locate=True)
    rows_below = at.tn() * at.steps.spread(rows.repeats / rows.total)
    place = rows_below * n_bins / at.steps.spread(np.maximum(rows.repeats - 1, 1))
    return at.by_row(np.ceil(place - 1 - 1e-9).clip(0, n_bins - 1)).astype(np.intp)
