"""Requests about clusters: against their points, against a true partition, or both."""

from typing import ClassVar

from pydantic import Field

from app.core.asks import Datasets
from app.core.dataset import Dataset
from app.core.errors import InvalidInput
from app.core.rows import Rows
from app.core.summaries.contingency import Partitions
from app.core.summaries.points import Points
from app.schemas.columns import Labels, Numbers
from app.schemas.data import Data, FoldLabels, Grouped
from app.schemas.frame import Frame
from app.schemas.labels import Vocabulary

_POINTS = "The points: a row of coordinates for each."
_CLUSTERS = "The cluster of each row."
_TRUTH = "The true class of each row."


class _Clusters(Data):
    clusters: ClassVar[str] = "labels_pred"

    fold_labels: FoldLabels = False

    def encode(self, frame: Frame) -> tuple[Rows, Datasets, Datasets]:
        # Each partition names its clusters in its own way.
        fields = [field for field in (self.clusters, "labels_true") if field in frame]
        words = {field: Vocabulary(frame, [field], fold=self.fold_labels) for field in fields}
        rows = self.complete_rows(frame)
        names = {field: each.classes() for field, each in words.items()}
        codes = {field: each.encode(field, names[field]) for field, each in words.items()}
        datasets: dict[type[Dataset], Dataset] = {}
        if "X" in frame:
            clusters = codes[self.clusters], names[self.clusters]
            datasets[Points] = Points(rows, frame.limits, frame.matrix("X"), *clusters)
        if "labels_true" in frame:
            true = "labels_true"
            pred = self.clusters
            columns = codes[true], codes[pred], names[true], names[pred]
            datasets[Partitions] = Partitions(rows, frame.limits, *columns)
        if not datasets:
            raise InvalidInput("Send X, labels_true or both, to judge the clusters by.", "X")
        return rows, datasets, {}


class PointsData(_Clusters):
    example = {"X": [[1, 2], [2, 3], [10, 11], [11, 12]], "labels": [0, 0, 1, 1]}
    clusters = "labels"

    X: Numbers = Field(description=_POINTS)
    labels: Labels = Field(description=_CLUSTERS)


class PartitionsData(_Clusters):
    example = {"labels_true": [0, 0, 1, 1, 0, 1], "labels_pred": [0, 0, 1, 1, 0, 2]}

    labels_true: Labels = Field(description=_TRUTH)
    labels_pred: Labels = Field(description=_CLUSTERS)


class ClusteringEvaluation(Grouped, _Clusters):
    example = {
        "X": [[1, 2], [1.5, 1.8], [5, 8], [8, 8], [1, 0.6], [9, 11]],
        **PartitionsData.example,
    }

    labels_pred: Labels = Field(description=_CLUSTERS)
    X: Numbers | None = Field(None, description=_POINTS)
    labels_true: Labels | None = Field(None, description=_TRUTH)
