"""Clusters as a sample: beside their points, beside a true partition, or both."""

from app.core.budget import Budget
from app.core.columns import Coded, Columns
from app.core.dataset import Dataset
from app.core.summaries.contingency import Partitions
from app.core.summaries.points import Points
from app.prepare.cleaning import clean
from app.prepare.data_options import DataOptions
from app.prepare.frame import Frame
from app.prepare.labels import Vocabulary, class_notes
from app.prepare.mistaken_labels import found_classes
from app.prepare.sample import Sample

_PARTITIONS = ("labels", "labels_pred", "labels_true")  # either of the first two is the clusters


def prepare_clustering(columns: Columns, options: DataOptions, budget: Budget) -> Sample:
    fields = [field for field in _PARTITIONS if field in columns]
    # Each partition names its clusters in its own way.
    frame, rows, vocabularies = clean(columns, options, budget, *([field] for field in fields))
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
    return Sample.of(frame, budget, datasets, notes=notes)


def _partition(frame: Frame, field: str, vocabulary: Vocabulary) -> Coded:
    names = found_classes(frame, [field], vocabulary)
    return Coded(frame.recoded(field, names), names)
