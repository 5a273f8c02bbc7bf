"""The steps from a request's columns to complete rows, in the one order that is right."""

from collections.abc import Sequence
from typing import NamedTuple

from app.core.budget import Budget
from app.core.columns import Columns
from app.core.rows import Rows
from app.prepare.data_options import DataOptions
from app.prepare.frame import Frame
from app.prepare.gaps import without_blank_rows, without_gaps
from app.prepare.groups import key_fields, with_binned_keys, with_text_keys
from app.prepare.labels import Vocabulary, with_typed_labels
from app.prepare.weights import weighted_rows, without_weightless_rows


class Cleaned(NamedTuple):
    frame: Frame  # with gaps only in keys and features, typed labels, and keys as text
    rows: Rows
    vocabularies: list[Vocabulary]  # one for each set of label fields


def clean(
    columns: Columns, options: DataOptions, budget: Budget, *label_sets: Sequence[str]
) -> Cleaned:
    """Each of `label_sets` names the fields that share their classes."""
    return clean_frame(Frame.of(columns, budget), options, *label_sets)


def clean_frame(frame: Frame, options: DataOptions, *label_sets: Sequence[str]) -> Cleaned:
    # Rows that will not count must have no say in the type of the labels and keys.
    frame = without_weightless_rows(frame)
    if options.missing == "drop":
        frame = without_blank_rows(frame)

    frame = with_text_keys(with_binned_keys(frame, options.bins))
    vocabularies = []
    for fields in label_sets:
        coded = [frame.coded(field) for field in fields]
        vocabulary = Vocabulary.of(options.labels or (), coded, fold=options.fold_labels)
        frame = with_typed_labels(frame, fields, vocabulary)
        vocabularies.append(vocabulary)

    # Only those types tell whether "NA" is a class or a gap.
    optional = () if options.missing == "drop" else key_fields(frame)
    frame = without_gaps(frame, options.missing, optional)
    return Cleaned(frame, weighted_rows(frame, frequencies=options.frequency_weights), vocabularies)
