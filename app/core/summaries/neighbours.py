"""Each point's silhouette, from tiles of distances in bounded memory, on all cores."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from app.core.arrays import Bools, Floats, Ints
from app.core.budget import Budget
from app.core.resources import SCRATCH
from app.core.rows import Rows
from app.core.summaries.distances import Tiler, Tiles, euclidean

T = TypeVar("T")

_BLOCK = 512
_TILE = 256  # larger tiles leave the cache, and smaller ones cost more calls
MOST_SUMS = 1 << 22  # points by clusters that may be held at once
_ONES = np.ones(_TILE)


def silhouettes(clusters: Rows, tiler: Tiler, budget: Budget, *, symmetric: bool) -> Floats:
    """The points are in order of cluster. A singleton's value, like any 0/0, is 0."""
    n = len(clusters)
    tiler = _paced(tiler, budget)
    threads = budget.limits.threads
    step = min(_BLOCK, max(n // 16, 128), MOST_SUMS // (4 * clusters.n_groups) + 1)
    blocks = [slice(start, min(start + step, n)) for start in range(0, n, step)]
    if symmetric and n * clusters.n_groups <= MOST_SUMS:
        return _from_sums(clusters, slice(0, n), _upper_triangle(clusters, tiler, blocks, threads))

    def whole_rows(block: slice) -> Floats:
        return _from_sums(clusters, block, _block_sums(clusters, tiler, block, mirror=False)[0])

    return np.concatenate(list(_in_parallel(whole_rows, blocks, threads)))


def silhouettes_among(clusters: Rows, points: Floats, rivals: Bools, budget: Budget) -> Floats:
    """Euclidean ones, from the distances to each point's own cluster and its `rivals` alone."""
    threads = budget.limits.threads
    most_points = int((clusters.sizes + np.count_nonzero(rivals, axis=0)).max())
    budget.reserve(SCRATCH, 16 * threads * most_points * (points.shape[1] + 8))
    blocks = [
        slice(start, min(start + _BLOCK, own.stop))
        for own in clusters.slices
        for start in range(own.start, own.stop, _BLOCK)
    ]

    def to_block(block: slice) -> tuple[Ints, Floats]:
        """The points that need this part of a cluster, and what it adds to their sums."""
        cluster = clusters.group[block.start]
        inside = np.arange(block.start, clusters.slices[cluster].stop)
        index = np.concatenate((inside, np.flatnonzero(rivals[:, cluster])))
        sides = Rows(np.unique([0, len(inside), len(index)]))
        tiler = _paced(euclidean(points.take(index, axis=0)), budget)
        own, mirrored = _block_sums(sides, tiler, slice(0, block.stop - block.start), mirror=True)
        return index, np.concatenate((own[:, 0], mirrored[0]))

    sums = np.where(rivals, 0.0, np.inf)
    sums[np.arange(len(sums)), clusters.group] = 0
    for block, (index, added) in zip(blocks, _in_parallel(to_block, blocks, threads), strict=True):
        sums[index, clusters.group[block.start]] += added
    return _from_sums(clusters, slice(0, len(sums)), sums)


def _paced(tiler: Tiler, budget: Budget) -> Tiler:
    """With a checkpoint before each tile, since a whole block may take seconds."""

    def paced_tiler(block: slice, start: int) -> Tiles:
        budget.checkpoint()
        tiles = tiler(block, start)

        def paced_tiles(others: slice) -> Floats:
            budget.checkpoint()
            return tiles(others)

        return paced_tiles

    return paced_tiler


def _upper_triangle(clusters: Rows, tiler: Tiler, blocks: list[slice], threads: int) -> Floats:
    """Each distance is computed once, and counts for both of its points."""
    sums = np.zeros((clusters.n_groups, len(clusters)))
    each = _in_parallel(lambda b: _block_sums(clusters, tiler, b, mirror=True), blocks, threads)
    for block, (own, mirrored) in zip(blocks, each, strict=True):
        first = clusters.group[block.start]
        sums[:, block] += own.T
        sums[first : first + len(mirrored), block.stop :] += mirrored
    return sums.T


def _block_sums(
    clusters: Rows, tiler: Tiler, block: slice, *, mirror: bool
) -> tuple[Floats, Floats]:
    """Distances summed from the block's points to each cluster.

    With `mirror`, only to the points from the block on, and also from each later point to the
    block's clusters.
    """
    n = len(clusters)
    start = block.start if mirror else 0
    tiles = tiler(block, start)
    members = _membership(clusters, block).T
    own = np.zeros((block.stop - block.start, clusters.n_groups))
    mirrored = np.empty((len(members), n - start if mirror else 0))
    for at in range(start, n, _TILE):
        others = slice(at, min(at + _TILE, n))
        tile = tiles(others)
        first = clusters.group[at]
        last = clusters.group[others.stop - 1]
        if first == last:
            own[:, first] += tile @ _ONES[: tile.shape[1]]
        else:
            edges = np.maximum(clusters.starts[first : last + 1] - at, 0)
            own[:, first : last + 1] += np.add.reduceat(tile, edges, axis=1)
        if mirror:
            mirrored[:, at - start : others.stop - start] = members @ tile
        del tile  # so that the next one takes its place in the cache
    return own, mirrored[:, block.stop - start :]


def _membership(clusters: Rows, block: slice) -> Floats:
    codes = clusters.group[block]
    members: Floats = (codes[:, None] == np.arange(codes[0], codes[-1] + 1)).astype(np.float64)
    return members


def _from_sums(clusters: Rows, block: slice, sums: Floats) -> Floats:
    own = np.arange(len(sums)), clusters.group[block]
    inside = sums[own] / (clusters.sizes[own[1]] - 1)
    sums /= clusters.sizes
    sums[own] = np.inf
    nearest = sums.min(axis=1)
    values: Floats = np.nan_to_num((nearest - inside) / np.maximum(inside, nearest))
    return values


def _in_parallel(work: Callable[[slice], T], blocks: list[slice], threads: int) -> Iterator[T]:
    """Results in order, so that sums round the same way on every run."""

    def quietly(block: slice) -> T:
        with np.errstate(all="ignore"):
            return work(block)

    if threads == 1 or len(blocks) < 8:
        yield from map(quietly, blocks)
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(quietly, blocks)
