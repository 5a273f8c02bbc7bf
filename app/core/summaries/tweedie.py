"""The Tweedie deviance, in a form that keeps its digits when truth and prediction are close."""

import math
from functools import lru_cache

import numpy as np

from app.core.arrays import Floats

_SERIES_BELOW = 1e-3  # there the closed form has lost three digits, and five terms lose none


def deviance(y: Floats, mean: Floats, gap: Floats, power: float) -> Floats:
    """Each row's deviance. `gap` is `y - mean`, which the caller may know more exactly."""
    if power == 0:
        return np.square(gap)
    q = 2 - power
    log_ratio = np.abs(gap)
    log_ratio /= np.minimum(y, mean)
    np.log1p(log_ratio, out=log_ratio)
    close = np.flatnonzero(log_ratio < _SERIES_BELOW / max(1, abs(q)))
    np.copysign(log_ratio, gap, out=log_ratio)
    shape = _closed_form(y, mean, gap, log_ratio, q)
    if len(close):
        shape.put(close, _series(log_ratio.take(close), q))
    if y.min() <= 0:
        below = y * (0 if power > 0 else 1 / (q - 1)) / mean
        shape = np.where(y > 0, shape, 1 / q - below)
    shape *= 2 * mean**q if q else 2
    return shape


def _closed_form(y: Floats, mean: Floats, gap: Floats, log_ratio: Floats, q: float) -> Floats:
    """Two equal forms: the first is singular at the gamma deviance, the second at the Poisson."""
    is_first = q > 0.5
    shape = y / mean * _box_cox(log_ratio, q - 1) if is_first else _box_cox(log_ratio, q)
    shape = shape - gap / mean
    shape *= 1 / (q if is_first else q - 1)
    return shape


def _box_cox(log_ratio: Floats, exponent: float) -> Floats:
    return log_ratio if exponent == 0 else np.expm1(exponent * log_ratio) / exponent


def _series(log_ratio: Floats, q: float) -> Floats:
    series = np.zeros_like(log_ratio)
    for coefficient in _coefficients(q):
        series += coefficient
        series *= log_ratio
    series *= log_ratio
    return series


@lru_cache(maxsize=8)
def _coefficients(q: float) -> list[float]:
    return [sum(q**i for i in range(k - 1)) / math.factorial(k) for k in range(6, 1, -1)]
