"""Student's t distribution, for whole degrees of freedom."""

from functools import cache, lru_cache

import numpy as np

from app.core.arrays import Floats, Ints

_MOST_FREEDOM = 200  # beyond this, the quantiles change by less than 1%
_NODES = 64


def p_value(statistic: Floats, freedom: Floats) -> Floats:
    """The chance of a statistic as far from 0, on either side."""
    degrees = _whole(freedom)
    return np.minimum(_tail(np.arctan2(np.sqrt(degrees), np.abs(statistic)), degrees), 1)


def quantile(level: float, freedom: Floats) -> Floats:
    """How far from 0 the middle `level` of the distribution reaches."""
    distinct, places = np.unique(_whole(freedom), return_inverse=True)
    return np.array([_quantile(level, each) for each in distinct.tolist()])[places]


def _whole(freedom: Floats) -> Ints:
    return np.rint(np.fmin(np.fmax(freedom, 1), _MOST_FREEDOM)).astype(np.intp)


@lru_cache(maxsize=4096)
def _quantile(level: float, degrees: int) -> float:
    """Newton's method. The tail is convex in the angle, so no step from the top overshoots."""
    angle = np.array([np.pi / 2])
    freedom = np.array([degrees])
    whole = _area(angle, freedom)
    for _ in range(50):
        step = (_area(angle, freedom) - (1 - level) * whole) / np.sin(angle) ** (degrees - 1)
        angle -= step
        if abs(step[0]) < 1e-12 * angle[0]:
            break
    return float(np.sqrt(degrees) / np.tan(angle[0]))


def _tail(angle: Floats, degrees: Ints) -> Floats:
    tail: Floats = _area(angle, degrees) / _area(np.full(len(angle), np.pi / 2), degrees)
    return tail


def _area(angle: Floats, degrees: Ints) -> Floats:
    """With t = √degrees / tan(angle), the density is a power of the sine. This integrates it."""
    nodes, weights = _quadrature()
    heights = np.sin(np.outer(angle, nodes)) ** (degrees[:, None] - 1)
    area: Floats = angle * (heights * weights).sum(axis=1)
    return area


@cache
def _quadrature() -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    return (nodes + 1) / 2, weights / 2
