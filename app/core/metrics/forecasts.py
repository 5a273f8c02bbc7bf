"""Metrics of quantile forecasts, and of point forecasts across series of different sizes."""

import math

import numpy as np

from app.core.arrays import Floats
from app.core.catalog import LOSS, Scale, Section
from app.core.scores import Flag, Means, Scores
from app.core.summaries.quantiles import Quantiles, ScaledErrors
from app.core.summaries.residuals import absolute_error

section = Section("regression")

_CROSSING = "In some rows a higher level has a lower quantile. They are scored as they were sent."


@section.metric(
    LOSS,
    default=True,
    undefined="A scale is 0, as that of a constant series is. Leave such series out.",
    is_mean=True,
)
def mean_absolute_scaled_error(data: ScaledErrors) -> Scores:
    """The MASE: the mean of |error| / `scale`, which is the naive forecast's error in the past."""
    columns = data.y_true, data.y_pred, data.scale
    parts = data.rows.mean_of(lambda y, p, scale: absolute_error(y, p) / scale, *columns)
    return Scores(parts.mean(axis=1), parts=parts if parts.shape[1] > 1 else None)


@section.metric(LOSS, default=True, is_mean=True)
def mean_quantile_loss(data: Quantiles) -> Scores:
    """The pinball loss, averaged over the levels. `values` has each, from the lowest level up."""
    return Scores(data.pinball.mean(axis=1), _crossing(data), data.pinball)


@section.metric(LOSS, default=True, undefined="Every target is 0.")
def weighted_quantile_loss(data: Quantiles) -> Scores:
    """Twice the mean quantile loss over the mean of |truth|: the WQL, or scaled CRPS."""
    size = data.rows.mean_of(np.abs, data.y_true)[:, None]
    means = Means((data.pinball, size), _weighted_loss)
    parts = 2 * data.pinball / size
    return Scores(_weighted_loss(data.pinball, size), _crossing(data), parts, means=means)


@section.metric(Scale(0, 1, None), default=True, is_mean=True)
def interval_coverage(data: Quantiles) -> Scores:
    """The share of rows within the outermost quantiles: at best, the gap between their levels."""
    lower, upper = data.interval()
    is_inside = (lower <= data.y_true) & (data.y_true <= upper)
    data.reserve_summary(len(is_inside))
    inside = data.rows.sum(is_inside)
    share = inside / (inside + data.rows.sum(~is_inside))
    return Scores(share, _crossing(data), trials=data.rows.total, outcomes=lambda: is_inside)


@section.metric(Scale(0, math.inf, None), default=True, is_mean=True)
def interval_width(data: Quantiles) -> Scores:
    """The mean distance between the outermost quantiles. Narrow is good only if coverage holds."""
    lower, upper = data.interval()
    return Scores(data.rows.mean_of(absolute_error, lower, upper), _crossing(data))


@section.metric(LOSS, default=True, is_mean=True)
def interval_score(data: Quantiles) -> Scores:
    """Winkler's score: the interval's width, plus each miss over the level of its tail."""
    data.interval()
    value = data.pinball[:, 0] / data.levels[0] + data.pinball[:, -1] / (1 - data.levels[-1])
    return Scores(value, _crossing(data))


def _weighted_loss(pinball: Floats, size: Floats) -> Floats:
    loss: Floats = 2 * pinball.mean(axis=1) / size[:, 0]
    return loss


def _crossing(data: Quantiles) -> list[Flag]:
    return [Flag(data.crosses, "crossing_quantiles", _CROSSING)]
