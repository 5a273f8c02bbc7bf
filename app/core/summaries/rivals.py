"""A silhouette needs only the nearest other cluster, and centroids rule most of them out."""

import numpy as np

from app.core.arrays import IN_CACHE, Bools
from app.core.budget import Budget
from app.core.summaries.neighbours import MOST_SUMS
from app.core.summaries.points import Geometry

_FEWEST_POINTS = 256  # in the average cluster, so that tiles of distances stay large
_POINTS_FOR_A_FEATURE = 16  # so many more keep this search a small part of the work
_MOST_WORK = 0.8  # as a share of that for all pairs of points
_MARGIN = 1 + 1e-6  # for rounding


def find_rivals(group: Geometry, budget: Budget) -> Bools | None:
    """Points by clusters: those that may be the nearest. None where that would spare little."""
    sizes = group.clusters.sizes
    n_points, n_features = group.points.shape
    fewest = len(sizes) * (_FEWEST_POINTS + _POINTS_FOR_A_FEATURE * n_features)
    if n_points < fewest or n_points * len(sizes) > MOST_SUMS:
        return None
    rivals = _not_ruled_out(group, budget)
    n_pairs = sizes @ (sizes / 2 + np.count_nonzero(rivals, axis=0))
    return rivals if n_pairs < _MOST_WORK * n_points**2 / 2 else None


def _not_ruled_out(group: Geometry, budget: Budget) -> Bools:
    """By two bounds on a point's mean Euclidean distance to a cluster.

    It is at least the distance to the centroid, and at most the root of the mean squared distance.
    """
    clusters = group.clusters
    members, steps = group.centroids
    variances = clusters.mean(group.squared_radii)
    rivals = np.empty((len(clusters), clusters.n_groups), bool)
    size = 4 * IN_CACHE // members.size + 1
    for start in budget.paced(range(0, len(clusters), size)):
        block = slice(start, start + size)
        gaps = group.points[block, None] - members
        gaps -= steps
        least = np.einsum("ijk,ijk->ij", gaps, gaps)
        least[np.arange(len(least)), clusters.group[block]] = np.inf
        most = (least + variances).min(axis=1, keepdims=True)
        rivals[block] = least <= _MARGIN * most
    return rivals
