"""Requests about clusters: against their points, against a true partition, or both."""

from typing import Self

from pydantic import Field, model_validator

from app.core.errors import InvalidInput
from app.schemas.classification_request import SentLabel
from app.schemas.column_types import Labels, Numbers
from app.schemas.data import Data, FoldLabels, Grouped

_POINTS = "The points: a row of coordinates for each."
_CLUSTERS = "The cluster of each row."
_TRUTH = "The true class of each row."


class _Clusters(Data):
    fold_labels: FoldLabels = False
    noise_label: SentLabel | None = Field(
        None, description="Points with this label, such as DBSCAN's -1, are left out and counted."
    )


class PointsData(_Clusters):
    example = {"X": [[1, 2], [2, 3], [10, 11], [11, 12]], "labels": [0, 0, 1, 1]}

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

    @model_validator(mode="after")
    def _has_a_standard(self) -> Self:
        if self.X is None and self.labels_true is None:
            raise InvalidInput("Send X, labels_true or both, to judge the clusters by.", "X")
        return self
