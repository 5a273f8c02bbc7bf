"""Points in clusters: their centroids and their spread."""

from dataclasses import dataclass

import numpy as np

from app.core.arrays import Floats, Ints, factorize, stable_order, unit_scale
from app.core.caching import cached
from app.core.classes import Label
from app.core.codes import Codes
from app.core.dataset import Dataset
from app.core.rows import Rows


@dataclass(frozen=True)
class Geometry:
    """One group's points in order of cluster, at a scale where squares stay in range."""

    clusters: Rows
    points: Floats
    order: Ints  # each point's row in the dataset
    power: int = 0  # of two, by which the points were scaled

    @cached
    def _from_centroid(self) -> tuple[Floats, Floats]:
        shifted = self.clusters.shift(self.points)
        offset = self.clusters.mean(shifted)
        shifted -= self.clusters.spread(offset)
        return offset, np.einsum("ij,ij->i", shifted, shifted)

    @property
    def squared_radii(self) -> Floats:
        """From each point to its centroid."""
        return self._from_centroid[1]

    @property
    def centroids(self) -> tuple[Floats, Floats]:
        """One point of each cluster and the step from there, whose sum would round away digits."""
        return self.points[self.clusters.starts], self._from_centroid[0]


@dataclass(frozen=True)
class Points(Dataset):
    needs = "X"
    scratch_per_cell = 0  # a formula may look at only a sample of the points

    X: Floats
    labels: Codes
    names: list[Label]

    @property
    def n_parts(self) -> int:
        return 1

    @cached
    def geometries(self) -> list[Geometry]:
        return [self.geometry(np.arange(at.start, at.stop)) for at in self.rows.slices]

    @cached
    def silhouettes(self) -> dict[object, list[tuple[Geometry, Floats]]]:
        """Each group's, by the options that gave them: several metrics can share one pass."""
        return {}

    def geometry(self, index: Ints) -> Geometry:
        self.reserve_summary(len(index) * (8 * self.width + 48) + 2000)
        self.reserve_scratch(len(index) * (16 * self.width + 32))
        codes = factorize(self.labels[index])[1]
        order = index[stable_order(codes)]
        points = self.X.take(order, axis=0).astype(np.float64, copy=False)
        power = unit_scale(points)
        if abs(power) > 64:
            np.ldexp(points, power, out=points)
        else:
            power = 0
        return Geometry(Rows.of_sizes(np.bincount(codes)), points, order, power)
