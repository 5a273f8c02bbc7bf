"""Regression metrics. Each is computed per output, then averaged as `multioutput` says."""

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from typing_extensions import Doc

from app.core.arrays import Floats, any_in_row
from app.core.catalog import LOSS, SKILL, Scale, Section
from app.core.errors import InvalidInput
from app.core.rows import BLOCK
from app.core.scores import Flag, Median, Scores
from app.core.summaries import tweedie
from app.core.summaries.multioutput import (
    UNIFORM,
    Outputs,
    ScoreOutputs,
    of_means,
    output_weights,
    over_outputs,
    skill,
)
from app.core.summaries.residuals import (
    Residuals,
    absolute_error,
    median,
    pinball_loss,
    quantile,
    variance,
)

section = Section("regression")

ForceFinite = Annotated[bool, Doc("Score a constant target 1 if the fit is perfect, else 0.")]
Alpha = Annotated[float, Ge(0), Le(1), Doc("The quantile that the model predicts.")]
Power = Annotated[
    float, Ge(-100), Le(100), Doc("0 is normal, 1 Poisson, 2 gamma. None lies between 0 and 1.")
]
Features = Annotated[int, Ge(0), Le(2**53), Doc("The model's predictors, without the intercept.")]

_NO_SPREAD = "It needs two or more rows and, unless force_finite is true, a target that varies."
_POSITIVE = {"y_true": [2, 0.5, 1, 4], "y_pred": [0.5, 0.5, 2, 2]}


@section.metric(LOSS, default=True, is_mean=True)
def mean_squared_error(data: Residuals, *, multioutput: Outputs = UNIFORM) -> Scores:
    """The mean of the squared errors, in which large errors count most."""
    return over_outputs(data, data.mean_square, multioutput)


@section.metric(LOSS, default=True)
def root_mean_squared_error(data: Residuals, *, multioutput: Outputs = UNIFORM) -> Scores:
    """The square root of the mean squared error, in the target's units."""
    return of_means(data, multioutput, np.sqrt, data.mean_square)


@section.metric(LOSS, default=True, is_mean=True)
def mean_absolute_error(data: Residuals, *, multioutput: Outputs = UNIFORM) -> Scores:
    """The mean size of the errors."""
    return over_outputs(data, data.mean_absolute, multioutput)


@section.metric(LOSS, default=True)
def median_absolute_error(data: Residuals, *, multioutput: Outputs = UNIFORM) -> Scores:
    """The size of the typical error, whatever the outliers."""
    medians = data.by_output(lambda output: median(data.rows, output), data.absolute)
    scores = over_outputs(data, medians, multioutput)
    weight = output_weights(data, multioutput)
    scores.medians = list(map(Median, data.absolute.T, medians.T, weight / weight.sum()))
    return scores


@section.metric(LOSS, default=True, is_maximum=True)
def max_error(data: Residuals, *, multioutput: Outputs = UNIFORM) -> Scores:
    """The size of the worst error. Several outputs each have their own."""
    return over_outputs(data, data.rows.max(data.absolute), multioutput)


@section.metric(Scale(-math.inf, math.inf, "zero"), default=True, is_mean=True)
def mean_error(data: Residuals, *, multioutput: Outputs = UNIFORM) -> Scores:
    """The bias: the mean of prediction minus truth."""
    scores = over_outputs(data, data.bias, multioutput)
    scores.size = over_outputs(data, data.mean_absolute, multioutput).value
    return scores


@section.metric(
    LOSS,
    default=True,
    undefined="A target of 0 with another prediction has no percentage error. "
    "weighted_absolute_percentage_error allows zeros.",
    is_mean=True,
)
def mean_absolute_percentage_error(data: Residuals, *, multioutput: Outputs = UNIFORM) -> Scores:
    """The mean of |error| / |truth|, as a fraction."""
    return _mean_share(data, lambda y_true, _: np.abs(y_true), multioutput)


@section.metric(Scale(0, 2, "lower"), is_mean=True)
def symmetric_mean_absolute_percentage_error(
    data: Residuals, *, multioutput: Outputs = UNIFORM
) -> Scores:
    """The mean of 2 |error| / (|truth| + |prediction|), as a fraction."""
    return _mean_share(data, lambda a, b: (np.abs(a) + np.abs(b)) / 2, multioutput)


@section.metric(LOSS, undefined="Every target is 0.")
def weighted_absolute_percentage_error(
    data: Residuals, *, multioutput: Outputs = UNIFORM
) -> Scores:
    """The sum of |error| over the sum of |truth|, as a fraction."""
    size = data.rows.mean_of(np.abs, data.y_true)
    return of_means(data, multioutput, np.divide, data.mean_absolute, size)


@section.metric(LOSS, is_mean=True)
def mean_squared_log_error(data: Residuals, *, multioutput: Outputs = UNIFORM) -> Scores:
    """The mean squared error of log(1 + value), for targets that span orders of magnitude."""
    return over_outputs(data, _mean_square_of_logs(data), multioutput)


@section.metric(LOSS)
def root_mean_squared_log_error(data: Residuals, *, multioutput: Outputs = UNIFORM) -> Scores:
    """The square root of the mean squared log error."""
    return of_means(data, multioutput, np.sqrt, _mean_square_of_logs(data))


@section.metric(LOSS, is_mean=True)
def mean_pinball_loss(
    data: Residuals, *, alpha: Alpha = 0.5, multioutput: Outputs = UNIFORM
) -> Scores:
    """The loss that a prediction of the `alpha` quantile minimises."""
    return over_outputs(data, _pinball(data, data.y_pred, alpha), multioutput)


@section.metric(LOSS, is_mean=True)
def mean_tweedie_deviance(
    data: Residuals, *, power: Power = 0, multioutput: Outputs = UNIFORM
) -> Scores:
    """The deviance of a Tweedie distribution, such as that of insurance claims."""
    return over_outputs(data, _deviance(data, power), multioutput)


@section.metric(LOSS, example=_POSITIVE, is_mean=True)
def mean_poisson_deviance(data: Residuals, *, multioutput: Outputs = UNIFORM) -> Scores:
    """The deviance for counts."""
    return over_outputs(data, _deviance(data, 1), multioutput)


@section.metric(LOSS, example=_POSITIVE, is_mean=True)
def mean_gamma_deviance(data: Residuals, *, multioutput: Outputs = UNIFORM) -> Scores:
    """The deviance for positive amounts, which measures relative errors."""
    return over_outputs(data, _deviance(data, 2), multioutput)


@section.metric(SKILL, default=True, headline=True, undefined=_NO_SPREAD)
def r2_score(
    data: Residuals, *, multioutput: ScoreOutputs = UNIFORM, force_finite: ForceFinite = True
) -> Scores:
    """The share of squared error that the model saves over predicting the mean."""
    return skill(data, data.mean_square, data.variance, multioutput, force_finite)


@section.metric(
    SKILL,
    undefined="It needs more than n_features + 1 rows and, unless force_finite is true, "
    "a target that varies.",
    example={"n_features": 1},
)
def adjusted_r2_score(
    data: Residuals,
    *,
    n_features: Features,
    multioutput: ScoreOutputs = UNIFORM,
    force_finite: ForceFinite = True,
) -> Scores:
    """R² with a penalty for the number of predictors. A whole weight counts as that many rows."""
    n = data.rows.repeats[:, None]
    penalty = np.where(n > n_features + 1, (n - 1) / (n - n_features - 1), np.nan)
    return skill(data, data.mean_square * penalty, data.variance, multioutput, force_finite)


@section.metric(SKILL, default=True, undefined=_NO_SPREAD)
def explained_variance_score(
    data: Residuals, *, multioutput: ScoreOutputs = UNIFORM, force_finite: ForceFinite = True
) -> Scores:
    """R² that forgives a constant bias."""
    data.reserve_scratch(24 * data.n_cells)
    error = data.rows.shift(data.y_pred)
    error -= data.rows.shift(data.y_true)
    return skill(data, variance(data.rows, error), data.variance, multioutput, force_finite)


@section.metric(SKILL, undefined=_NO_SPREAD)
def d2_absolute_error_score(
    data: Residuals, *, multioutput: Outputs = UNIFORM, force_finite: ForceFinite = True
) -> Scores:
    """The share of absolute error that the model saves over predicting the median."""
    return d2_pinball_score(data, multioutput=multioutput, force_finite=force_finite)


@section.metric(SKILL, undefined=_NO_SPREAD)
def d2_pinball_score(
    data: Residuals,
    *,
    alpha: Alpha = 0.5,
    multioutput: Outputs = UNIFORM,
    force_finite: ForceFinite = True,
) -> Scores:
    """The share of pinball loss that the model saves over predicting the `alpha` quantile."""
    best = data.by_output(lambda output: quantile(data.rows, output, alpha), data.y_true)
    null_loss = _pinball(data, data.rows.spread(best), alpha)
    return skill(data, _pinball(data, data.y_pred, alpha), null_loss, multioutput, force_finite)


@section.metric(SKILL, undefined=_NO_SPREAD + " A negative power needs a positive mean target.")
def d2_tweedie_score(
    data: Residuals,
    *,
    power: Power = 0,
    multioutput: Outputs = UNIFORM,
    force_finite: ForceFinite = True,
) -> Scores:
    """The share of Tweedie deviance that the model saves over predicting the mean."""
    loss = _deviance(data, power)
    rows = data.rows
    mean = data.rows.mean(data.y_true)
    columns = data.y_true, rows.spread(mean), rows.centre(data.y_true)
    of_mean = rows.mean_of(partial(tweedie.deviance, power=power), *columns)
    null_loss = np.where((mean > 0) | (power == 0), of_mean, np.nan)
    null_loss[data.variance == 0] = 0
    return skill(data, loss, null_loss, multioutput, force_finite)


def _mean_share(
    data: Residuals, size: Callable[[Floats, Floats], Floats], multioutput: Outputs
) -> Scores:
    """Of each error in a `size`, which is a function of the truth and the prediction."""

    def share(y_true: Floats, y_pred: Floats) -> Floats:
        error = absolute_error(y_true, y_pred)
        error /= size(y_true, y_pred)
        return error

    mean = data.mean_of(share)
    if not np.isnan(mean).any():
        return over_outputs(data, mean, multioutput)
    # Only 0/0 gives NaN, and `fmax` passes over it.
    scores = over_outputs(data, data.mean_of(lambda *ys: np.fmax(share(*ys), 0)), multioutput)
    message = "A target of 0 that is predicted as 0 adds no error."
    scores.flags.append(Flag(any_in_row(np.isnan(mean)), "zero_target", message))
    return scores


def _mean_square_of_logs(data: Residuals) -> Floats:
    data.reserve_scratch(24 * data.n_cells)
    for field, column in (("y_true", data.y_true), (data.field, data.y_pred)):
        data.refuse(column <= -1, field, "A log error needs values above -1.")
    return data.mean_of(_squared_log_error)


def _squared_log_error(y_true: Floats, y_pred: Floats) -> Floats:
    """One logarithm of the ratio: the difference of two would cancel."""
    growth = absolute_error(y_true, y_pred)
    growth /= 1 + np.minimum(y_true, y_pred)
    return np.square(np.log1p(growth, out=growth), out=growth)


def _pinball(data: Residuals, y_pred: Floats, alpha: float) -> Floats:
    data.reserve_scratch(32 * data.n_cells)
    return data.rows.mean_of(lambda y, q: pinball_loss(q - y, alpha), data.y_true, y_pred)


def _deviance(data: Residuals, power: float) -> Floats:
    if 0 < power < 1:
        raise InvalidInput("No Tweedie distribution has a power between 0 and 1.", "power")
    data.reserve_scratch(32 * data.n_cells + 72 * min(data.n_cells, BLOCK + data.width))
    needs = f"The deviance of power {power:g} needs"
    if power != 0:
        data.refuse(data.y_pred <= 0, data.field, f"{needs} predictions above 0.")
    if power >= 2:
        data.refuse(data.y_true <= 0, "y_true", f"{needs} targets above 0.")
    elif power >= 1:
        data.refuse(data.y_true < 0, "y_true", f"{needs} targets of 0 or more.")
    return data.mean_of(lambda y, mean: tweedie.deviance(y, mean, y - mean, power))
