"""From a figure for each output of a regression to one for them all."""

from collections.abc import Callable
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge
from typing_extensions import Doc

from app.core.arrays import Floats
from app.core.errors import InvalidInput
from app.core.scores import Flag, Means, Scores
from app.core.summaries.residuals import Residuals

_Weights = list[Annotated[float, Ge(0)]]
_COMBINE = Doc("How to average the outputs, by name or by a weight for each. `values` has each.")
Outputs = Annotated[Literal["uniform_average", "raw_values"] | _Weights, _COMBINE]
ScoreOutputs = Annotated[
    Literal["uniform_average", "raw_values", "variance_weighted"] | _Weights, _COMBINE
]
UNIFORM: Literal["uniform_average"] = "uniform_average"


def over_outputs(data: Residuals, parts: Floats, multioutput: ScoreOutputs) -> Scores:
    parts_asked = multioutput == "raw_values"
    if parts.shape[1] == 1 and multioutput in (UNIFORM, "raw_values"):
        return Scores(parts[:, 0], parts=parts if parts_asked else None, parts_asked=parts_asked)
    weight = output_weights(data, multioutput)
    value = weighted_mean(parts, weight)
    ignored = np.isfinite(value) & ~np.isfinite(parts).all(axis=1)
    flag = Flag(ignored, "undefined_part", "An output with no weight in the average is undefined.")
    return Scores(value, [flag], parts, parts_asked=parts_asked)


def weighted_mean(parts: Floats, weight: Floats) -> Floats:
    mean: Floats = np.where(weight > 0, parts * weight, 0).sum(axis=1) / weight.sum(axis=-1)
    return mean


def of_means(
    data: Residuals, multioutput: Outputs, formula: Callable[..., Floats], *means: Floats
) -> Scores:
    scores = over_outputs(data, formula(*means), multioutput)
    weight = output_weights(data, multioutput)
    scores.means = Means(means, lambda *pooled: weighted_mean(formula(*pooled), weight))
    return scores


def output_weights(data: Residuals, multioutput: ScoreOutputs) -> Floats:
    n_outputs = data.y_true.shape[1]
    if multioutput == "variance_weighted":
        return np.where(data.variance.any(axis=1, keepdims=True), data.variance, 1)
    if not isinstance(multioutput, list):
        return np.ones(n_outputs)
    if len(multioutput) != n_outputs or not any(multioutput):
        detail = f"Give {n_outputs} weights, one for each output, and not all 0."
        raise InvalidInput(detail, "multioutput")
    return np.array(multioutput, data.y_true.dtype)


def skill(
    data: Residuals, loss: Floats, null_loss: Floats, multioutput: ScoreOutputs, force_finite: bool
) -> Scores:
    """How much of the best constant prediction's loss the model saves."""
    parts = 1 - loss / null_loss
    parts[data.rows.n_samples < 2] = np.nan
    forced = (null_loss == 0) & ~np.isnan(loss) & (data.rows.n_samples > 1)[:, None] & force_finite
    scores = over_outputs(data, np.where(forced, loss == 0, parts), multioutput)
    message = "A constant predicts the target without loss, so a perfect fit scores 1, any other 0."
    scores.flags.append(Flag(forced.any(axis=1), "constant_target", message))
    weight = None if multioutput == "variance_weighted" else output_weights(data, multioutput)

    def combine(loss: Floats, null_loss: Floats) -> Floats:
        return weighted_mean(1 - loss / null_loss, null_loss if weight is None else weight)

    scores.means = Means((loss, null_loss), combine)
    return scores
