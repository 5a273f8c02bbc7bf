"""How much nearer each point is to its own cluster than to the next."""

from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le
from typing_extensions import Doc, TypedDict

from app.core import results
from app.core.arrays import Floats
from app.core.catalog import CORRELATION, Section
from app.core.classes import Label
from app.core.errors import InvalidInput
from app.core.options import MaxPoints, RandomState
from app.core.resources import NUMBERS, POINT_PAIRS, RECORDS
from app.core.results import Note, Noted, note
from app.core.scores import Flag, Scores
from app.core.summaries import distances
from app.core.summaries.neighbours import silhouettes, silhouettes_among
from app.core.summaries.points import Geometry, Points
from app.core.summaries.rivals import find_rivals

section = Section("clustering")

Distance = Annotated[
    Literal["euclidean", "manhattan", "cosine", "chebyshev", "precomputed"],
    Doc("The distance between points. With 'precomputed', X is the square matrix of distances."),
]
SampleSize = Annotated[
    Annotated[int, Ge(2), Le(2**53)] | None, Doc("Score a random sample of this many rows.")
]

_NO_SILHOUETTE = "It needs two or more clusters and, for cosine distances, no point at the origin."
_SINGLETON = "singleton", "A point that is alone in its cluster has a silhouette of 0."


class SilhouetteSamples(Noted):
    """`values` has one for each row in the order sent, null if dropped. `value` is their mean."""

    value: float | None
    values: list[float | None]


class ClusterProfile(TypedDict):
    """A cluster's mean silhouette, and evenly spaced ones from its best to its worst."""

    label: Label
    n_samples: int
    value: float | None
    values: list[float | None]


class SilhouetteProfile(Noted):
    value: float | None
    per_label: list[ClusterProfile]


@section.metric(CORRELATION, default=True, headline=True, undefined=_NO_SILHOUETTE, slow=True)
def silhouette_score(
    data: Points,
    *,
    metric: Distance = "euclidean",
    sample_size: SampleSize = None,
    random_state: RandomState = 0,
) -> Scores:
    """How much nearer points are to their own cluster than to the next, on average."""
    groups = _by_group(data, metric, sample_size, random_state)
    value = np.array([each.mean() for _, each in groups])
    singletons = np.array([group.clusters.sizes.min() == 1 for group, _ in groups])
    return Scores(value, [Flag(singletons & ~np.isnan(value), *_SINGLETON)])


@section.metric(CORRELATION, by_row=True, slow=True)
def silhouette_samples(data: Points, *, metric: Distance = "euclidean") -> SilhouetteSamples:
    """The silhouette of each point."""
    [(group, each)] = _by_group(data, metric, None, 0)
    data.budget.spend(NUMBERS, 2 * len(each))
    values = np.empty_like(each)
    values[group.order] = each
    mean = results.number(each.mean())
    return {"value": mean, "values": results.numbers(values), "notes": _notes(group, each)}


@section.metric(slow=True)
def silhouette_profile(
    data: Points,
    *,
    metric: Distance = "euclidean",
    sample_size: SampleSize = None,
    random_state: RandomState = 0,
    max_points: MaxPoints = 500,
) -> SilhouetteProfile:
    """The silhouette plot: each cluster's values in order, with at least its best and worst."""
    [(group, each)] = _by_group(data, metric, sample_size, random_state)

    def profile(rows: slice) -> ClusterProfile:
        ordered = np.sort(each[rows])[::-1]
        n_points = min(max(max_points * len(ordered) // len(each), 2), len(ordered))
        return {
            "label": data.names[data.labels[group.order[rows.start]]],
            "n_samples": len(ordered),
            "value": results.number(ordered.mean()),
            "values": results.numbers(
                ordered[np.linspace(0, len(ordered) - 1, n_points).astype(int)]
            ),
        }

    data.budget.spend(RECORDS, 2 * group.clusters.n_groups)
    data.budget.spend(NUMBERS, min(max_points, len(each)))
    per_label = list(map(profile, data.budget.paced(group.clusters.slices)))
    return {
        "value": results.number(each.mean()),
        "per_label": per_label,
        "notes": _notes(group, each),
    }


def _by_group(
    data: Points, metric: str, sample_size: int | None, seed: int
) -> list[tuple[Geometry, Floats]]:
    key = metric, sample_size, seed
    if key not in data.silhouettes:
        _check_work(data, np.minimum(data.rows.sizes, sample_size or len(data.rows)), metric)
        if metric == "precomputed":
            _check_distances(data)
        groups = data.geometries if sample_size is None else _sampled(data, sample_size, seed)
        data.silhouettes[key] = [(group, _silhouettes(data, group, metric)) for group in groups]
    return data.silhouettes[key]


def _sampled(data: Points, size: int, seed: int) -> list[Geometry]:
    """The same sample as scikit-learn's."""
    return [
        data.geometry(start + np.random.RandomState(seed).permutation(n)[:size])
        for start, n in zip(data.rows.starts, data.rows.sizes, strict=True)
    ]


def _notes(group: Geometry, each: Floats) -> list[Note]:
    if np.isnan(each[0]):
        return [note("undefined", _NO_SILHOUETTE)]
    return [note(*_SINGLETON)] if group.clusters.sizes.min() == 1 else []


def _check_work(data: Points, sizes: Floats, metric: str) -> None:
    """Work is in multiply-adds of a matrix product; a pair costs about 16 on top of its own."""
    n_pairs = np.square(sizes.astype(np.float64)).sum()
    n_features = 0 if metric == "precomputed" else data.width
    if metric in ("manhattan", "chebyshev"):  # these take longer, but no more memory
        data.budget.check(POINT_PAIRS, n_pairs * (30 * n_features + 16))
    data.budget.spend(POINT_PAIRS, n_pairs * (n_features + 16))


def _check_distances(data: Points) -> None:
    own = np.arange(len(data.rows)) if data.rows.origin is None else data.rows.origin
    if data.width <= own.max() or (data.rows.origin is None and data.width != len(own)):
        raise InvalidInput("Precomputed distances need a square matrix.", "X")
    diagonal = data.X[np.arange(len(own)), own]
    for faulty, detail in (
        (data.X < 0, "A distance cannot be negative."),
        (diagonal > 1e-13 * data.X.max(), "A point's distance to itself is 0."),
    ):
        if faulty.any():
            raise InvalidInput(detail, "X", data.rows.first_marked(faulty))


def _silhouettes(data: Points, group: Geometry, metric: str) -> Floats:
    points = group.points
    if group.clusters.n_groups < 2 or (metric == "cosine" and not points.any(axis=1).all()):
        return np.full(len(points), np.nan)
    copies = data.budget.limits.threads + (6 if metric == "cosine" else 0)
    data.reserve_scratch(8 * copies * (points.size + 8 * len(points)))
    with np.errstate(all="ignore"):
        rivals = find_rivals(group, data.budget) if metric == "euclidean" else None
        if rivals is None:
            each = _from_all_pairs(data, group, metric)
        else:
            each = silhouettes_among(group.clusters, points, rivals, data.budget)
    return np.where(group.clusters.spread(group.clusters.sizes) > 1, each, 0)


def _from_all_pairs(data: Points, group: Geometry, metric: str) -> Floats:
    points = group.points
    columns = group.order if data.rows.origin is None else data.rows.origin[group.order]
    tiler = {
        "euclidean": lambda: distances.euclidean(points),
        "cosine": lambda: distances.cosine(points),
        "manhattan": lambda: distances.by_feature(points, np.add),
        "chebyshev": lambda: distances.by_feature(points, np.maximum),
        "precomputed": lambda: distances.precomputed(points, columns),
    }[metric]()
    return silhouettes(group.clusters, tiler, data.budget, symmetric=metric != "precomputed")
