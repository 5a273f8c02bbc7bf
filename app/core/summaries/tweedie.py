"""The Tweedie deviance, in a form that keeps its digits when truth and prediction are close."""

import math

import numpy as np

from app.core.arrays import IN_CACHE, Floats

_SERIES_BELOW = 1e-3  # there the closed form has lost three digits, and five terms lose none


def deviance(y: Floats, mean: Floats, gap: Floats, power: float) -> Floats:
    """Each row's deviance. `gap` is `y - mean`, which the caller may know more exactly."""
    if power == 0:
        return np.square(gap)
    each = np.empty_like(gap)
    means = np.broadcast_to(mean, y.shape)
    step = IN_CACHE // y.shape[1] + 1  # the formula has many steps
    for start in range(0, len(y), step):
        rows = slice(start, start + step)
        each[rows] = _deviance(y[rows], means[rows], gap[rows], power)
    return each


def _deviance(y: Floats, mean: Floats, gap: Floats, power: float) -> Floats:
    q = 2 - power
    log_ratio = np.copysign(np.log1p(np.abs(gap) / np.minimum(y, mean)), gap)
    shape = _closed_form(log_ratio, gap / mean, y / mean, q)
    close = np.abs(log_ratio) < _SERIES_BELOW / max(1, abs(q))
    if close.any():
        shape[close] = _series(log_ratio[close], q)
    if y.min() <= 0:
        below = y * (0 if power > 0 else 1 / (q - 1)) / mean
        shape = np.where(y > 0, shape, 1 / q - below)
    shape *= 2 * mean**q if q else 2
    return shape


def _closed_form(log_ratio: Floats, growth: Floats, ratio: Floats, q: float) -> Floats:
    """Two equal forms: the first is singular at the gamma deviance, the second at the Poisson."""
    shape: Floats = (
        (ratio * _box_cox(log_ratio, q - 1) - growth) / q
        if q > 0.5
        else (_box_cox(log_ratio, q) - growth) / (q - 1)
    )
    return shape


def _box_cox(log_ratio: Floats, exponent: float) -> Floats:
    return log_ratio if exponent == 0 else np.expm1(exponent * log_ratio) / exponent


def _series(log_ratio: Floats, q: float) -> Floats:
    terms = [sum(q**i for i in range(k - 1)) / math.factorial(k) for k in range(6, 1, -1)]
    series: Floats = np.polyval(terms, log_ratio) * np.square(log_ratio)
    return series
