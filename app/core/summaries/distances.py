"""Distances between points, a tile at a time."""

from collections.abc import Callable

import numpy as np

from app.core.arrays import Floats, Ints

# Given a block of points, and where the others start: the distances to any slice of the others.
Tiles = Callable[[slice], Floats]
Tiler = Callable[[slice, int], Tiles]

_TRUSTED = 1e-5  # a squared distance below this share of a squared norm has lost too many digits
_RECOMPUTED_AT_ONCE = 1 << 18  # coordinates


def euclidean(*parts: Floats, squared: bool = False) -> Tiler:
    """One matrix product per tile, as |x|² - 2 x·y + |y|².

    That cancels for a pair far closer than it is to the origin, so the origin moves to the
    block, and the pairs that are still too close are computed directly. The points are the sum
    of `parts`, which lets them carry more digits than one float holds.
    """
    n_features = parts[0].shape[1]

    def tiler(block: slice, start: int) -> Tiles:
        own = parts[0][block]
        origin = own[0] + (own - own[0]).mean(axis=0)
        left, right = (_augmented(parts, rows, origin) for rows in (block, slice(start, None)))
        too_close = _TRUSTED * left[:, [n_features]]
        left[:, :n_features] *= -2
        left[:, n_features:] = left[:, : n_features - 1 : -1].copy()
        closest_trusted = too_close.max()

        def tiles(others: slice) -> Floats:
            tile = left @ right[others.start - start : others.stop - start].T
            if tile.min() < closest_trusted:
                _recompute(tile, np.flatnonzero(tile < too_close), parts, block, others)
            return tile if squared else np.sqrt(tile, out=tile)

        return tiles

    return tiler


def _augmented(parts: tuple[Floats, ...], rows: slice, origin: Floats) -> Floats:
    """Each point from the origin, followed by its squared norm and 1."""
    result = np.empty((len(parts[0][rows]), len(origin) + 2))
    moved = np.subtract(parts[0][rows], origin, out=result[:, :-2])
    for part in parts[1:]:
        moved += part[rows]
    result[:, -2] = np.einsum("ij,ij->i", moved, moved)
    result[:, -1] = 1
    return result


def _recompute(
    tile: Floats, places: Ints, parts: tuple[Floats, ...], block: slice, others: slice
) -> None:
    step = max(_RECOMPUTED_AT_ONCE // parts[0].shape[1], 1)
    for start in range(0, len(places), step):
        i, j = np.divmod(places[start : start + step], tile.shape[1])
        gaps = sum(part[block][i] - part[others][j] for part in parts)
        tile[i, j] = np.einsum("ij,ij->i", gaps, gaps)


def cosine(points: Floats) -> Tiler:
    """Twice the cosine distance: the squared distance between unit vectors.

    Long doubles keep the small angles between points that are far from the origin.
    """
    wide = points.astype(np.longdouble)
    wide /= np.abs(wide).max(axis=1, keepdims=True)
    wide /= np.sqrt(np.square(wide).sum(axis=1, keepdims=True))
    rounded = wide.astype(np.float64)
    return euclidean(rounded, (wide - rounded).astype(np.float64), squared=True)


def by_feature(points: Floats, combine: np.ufunc) -> Tiler:
    """Absolute differences, added for the Manhattan distance or maximised for Chebyshev's."""
    features = np.ascontiguousarray(points.T)

    def tiler(block: slice, _start: int) -> Tiles:
        def tiles(others: slice) -> Floats:
            left = features[:, block, None]
            right = features[:, others]
            tile = np.zeros((left.shape[1], right.shape[1]))
            gap = np.empty_like(tile)
            for own, other in zip(left, right, strict=True):
                combine(tile, np.abs(np.subtract(own, other, out=gap), out=gap), out=tile)
            return tile

        return tiles

    return tiler


def precomputed(distances: Floats, columns: Ints) -> Tiler:
    return lambda block, _start: lambda others: distances[block][:, columns[others]]
