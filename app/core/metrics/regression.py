"""Regression metrics. Each is computed per output, then averaged as `multioutput` says."""

import math
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from typing_extensions import Doc

from app.core.arrays import IN_CACHE, Floats, any_in_row
from app.core.catalog import LOSS, SKILL, Scale, Section
from app.core.errors import InvalidInput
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
from app.core.summaries.residuals import Residuals, median, quantile, variance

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
    return _mean_share(data, np.abs(data.y_true), multioutput)


@section.metric(Scale(0, 2, "lower"), is_mean=True)
def symmetric_mean_absolute_percentage_error(
    data: Residuals, *, multioutput: Outputs = UNIFORM
) -> Scores:
    """The mean of 2 |error| / (|truth| + |prediction|), as a fraction."""
    return _mean_share(data, (np.abs(data.y_true) + np.abs(data.y_pred)) / 2, multioutput)


@section.metric(LOSS, undefined="Every target is 0.")
def weighted_absolute_percentage_error(
    data: Residuals, *, multioutput: Outputs = UNIFORM
) -> Scores:
    """The sum of |error| over the sum of |truth|, as a fraction."""
    size = data.rows.mean(np.abs(data.y_true))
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
    return over_outputs(data, _pinball(data, data.error, alpha), multioutput)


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
    error = data.rows.shift(data.y_pred) - data.rows.shift(data.y_true)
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
    null_loss = _pinball(data, data.rows.spread(best) - data.y_true, alpha)
    return skill(data, _pinball(data, data.error, alpha), null_loss, multioutput, force_finite)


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
    each = tweedie.deviance(data.y_true, rows.spread(mean), rows.centre(data.y_true), power)
    null_loss = np.where((mean > 0) | (power == 0), rows.mean(each), np.nan)
    null_loss[data.variance == 0] = 0
    return skill(data, loss, null_loss, multioutput, force_finite)


def _mean_share(data: Residuals, size: Floats, multioutput: Outputs) -> Scores:
    has_zeros = size.min() == 0
    exact_zero = (size == 0) & (data.absolute == 0) if has_zeros else None
    share = np.divide(data.absolute, size, out=size)
    if exact_zero is None:
        return over_outputs(data, data.rows.mean(share), multioutput)
    scores = over_outputs(data, data.rows.mean(np.where(exact_zero, 0, share)), multioutput)
    message = "A target of 0 that is predicted as 0 adds no error."
    scores.flags.append(Flag(any_in_row(data.rows.max(exact_zero)), "zero_target", message))
    return scores


def _mean_square_of_logs(data: Residuals) -> Floats:
    data.reserve_scratch(24 * data.n_cells)
    smaller = np.minimum(data.y_true, data.y_pred)
    if smaller.min() <= -1:
        for field, column in (("y_true", data.y_true), (data.field, data.y_pred)):
            data.refuse(column <= -1, field, "A log error needs values above -1.")
    # One logarithm of the ratio: the difference of two would cancel.
    return data.rows.mean(np.square(np.log1p(data.absolute / (1 + smaller))))


def _pinball(data: Residuals, error: Floats, alpha: float) -> Floats:
    data.reserve_scratch(32 * data.n_cells)
    return data.rows.mean(np.maximum((1 - alpha) * error, -alpha * error))


def _deviance(data: Residuals, power: float) -> Floats:
    if 0 < power < 1:
        raise InvalidInput("No Tweedie distribution has a power between 0 and 1.", "power")
    data.reserve_scratch(32 * data.n_cells + 72 * min(data.n_cells, IN_CACHE + data.width))
    needs = f"The deviance of power {power:g} needs"
    if power != 0:
        data.refuse(data.y_pred <= 0, data.field, f"{needs} predictions above 0.")
    if power >= 2:
        data.refuse(data.y_true <= 0, "y_true", f"{needs} targets above 0.")
    elif power >= 1:
        data.refuse(data.y_true < 0, "y_true", f"{needs} targets of 0 or more.")
    return data.rows.mean(tweedie.deviance(data.y_true, data.y_pred, -data.error, power))
