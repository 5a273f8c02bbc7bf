"""How compact clusters are around their centroids."""

import numpy as np

from app.core.budget import Budget
from app.core.catalog import GAIN, LOSS, Options, Section
from app.core.resources import CENTROID_PAIRS
from app.core.rows import Rows
from app.core.scores import Scores
from app.core.summaries import distances
from app.core.summaries.points import Geometry, Points

section = Section("clustering")

_CENTROIDS_AT_ONCE = 256
_MOST_RATIOS = 1 << 21  # held at once


def _lacks_coordinates(options: Options) -> str | None:
    """The silhouette's option `metric` can make X a matrix of distances."""
    if options.get("metric") == "precomputed":
        return "the points themselves, not their distances"
    return None


@section.metric(
    GAIN,
    default=True,
    lacks=_lacks_coordinates,
    undefined="It needs two or more clusters, with some spread inside.",
)
def calinski_harabasz_score(data: Points) -> Scores:
    """The variance between clusters over the variance within them."""
    return Scores(np.array(list(map(_variance_ratio, data.budget.paced(data.geometries)))))


@section.metric(
    LOSS,
    default=True,
    undefined="It needs two or more clusters, with distinct centroids.",
    lacks=_lacks_coordinates,
    slow=True,
)
def davies_bouldin_score(data: Points) -> Scores:
    """The mean, over clusters, of their worst ratio of spread to separation."""
    work = sum(group.clusters.n_groups**2 for group in data.geometries) * data.width
    data.budget.spend(CENTROID_PAIRS, work)
    return Scores(np.array([_mean_worst_ratio(group, data.budget) for group in data.geometries]))


@section.metric(LOSS, lacks=_lacks_coordinates)
def within_cluster_sum_of_squares(data: Points) -> Scores:
    """The inertia: the squared distances to the centroids. More clusters always lower it."""
    groups = data.budget.paced(data.geometries)
    sums = [np.ldexp(each.squared_radii.sum(), -2 * each.power) for each in groups]
    return Scores(np.array(sums))


def _variance_ratio(group: Geometry) -> float:
    n = len(group.clusters)
    k = group.clusters.n_groups
    by_size = Rows(np.array([0, k]), group.clusters.total)
    member, step = group.centroids
    between = by_size.sum(np.square(by_size.centre(by_size.shift(member) + step))).sum()
    return float(between * (n - k) / (group.squared_radii.sum() * (k - 1)))


def _mean_worst_ratio(group: Geometry, budget: Budget) -> float:
    k = group.clusters.n_groups
    if k < 2:
        return np.nan
    spread = group.clusters.mean(np.sqrt(group.squared_radii))
    tiler = distances.euclidean(*group.centroids)
    worst = []
    step = max(min(_CENTROIDS_AT_ONCE, _MOST_RATIOS // k), 1)
    for start in budget.paced(range(0, k, step)):
        block = slice(start, start + step)
        ratio = (spread[block, None] + spread) / tiler(block, 0)(slice(0, k))
        np.fill_diagonal(ratio[:, start:], 0)
        worst.append(ratio.max(axis=1))
    ratios = np.concatenate(worst)
    # Centroids within rounding of each other coincide, as far as the arithmetic can tell.
    return float(ratios.mean()) if ratios.max() < 1e14 else np.inf
