"""Clusters as a sample: beside their points, beside a true partition, or both."""

from dataclasses import replace

import numpy as np

from app.core.budget import Budget
from app.core.classes import Label
from app.core.columns import Coded, Columns
from app.core.dataset import Dataset
from app.core.errors import InvalidInput
from app.core.results import note
from app.core.summaries.contingency import Partitions
from app.core.summaries.points import Points
from app.prepare.cleaning import clean
from app.prepare.data_options import DataOptions
from app.prepare.frame import Frame
from app.prepare.labels import Vocabulary, class_notes
from app.prepare.mistaken_labels import found_classes
from app.prepare.sample import Sample
from app.prepare.weights import weighted_rows

_PARTITIONS = ("labels", "labels_pred", "labels_true")  # either of the first two is the clusters
_MINUS_ONE = note(
    "noise_as_cluster",
    "The label -1 is scored as a cluster. If it marks noise, as in DBSCAN, set noise_label to -1.",
)


def prepare_clustering(columns: Columns, options: DataOptions, budget: Budget) -> Sample:
    fields = [field for field in _PARTITIONS if field in columns]
    # Each partition names its clusters in its own way.
    frame, rows, vocabularies = clean(columns, options, budget, *([field] for field in fields))
    n_complete = frame.n_rows
    if options.noise_label is not None:
        frame = _without_noise(frame, fields[0], vocabularies[0].of_name(options.noise_label))
        rows = weighted_rows(frame, frequencies=False)
    partitions = [_partition(frame, *each) for each in zip(fields, vocabularies, strict=True)]
    clusters = partitions[0]

    datasets: dict[type[Dataset], Dataset] = {}
    if "X" in frame:
        datasets[Points] = Points(rows, budget, frame.matrix("X"), clusters.codes, clusters.values)
    if "labels_true" in frame:
        truth = partitions[1]
        datasets[Partitions] = Partitions(
            rows, budget, truth.codes, clusters.codes, truth.values, clusters.values
        )
    names = [name for partition in partitions for name in partition.values]
    notes = class_notes(names, listed=())
    if options.noise_label is None and not {-1, "-1"}.isdisjoint(clusters.values):
        notes.append(_MINUS_ONE)
    sample = Sample.of(frame, budget, datasets, notes=notes)
    if options.noise_label is None:
        return sample
    return replace(sample, tallies={"n_noise": n_complete - frame.n_rows})


def _without_noise(frame: Frame, field: str, noise: Label | None) -> Frame:
    clusters = frame.coded(field)
    is_clustered = np.array([label != noise for label in clusters.values])
    if not is_clustered.any():
        raise InvalidInput("Every point is noise, so there is no cluster to score.", field)
    return frame if is_clustered.all() else frame.where(is_clustered[clusters.codes])


def _partition(frame: Frame, field: str, vocabulary: Vocabulary) -> Coded:
    names = found_classes(frame, [field], vocabulary)
    return Coded(frame.recoded(field, names), names)
