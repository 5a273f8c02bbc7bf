"""Estimates for stored rows, each group's calibrated on the reference's rows of the same key."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from app.analysis.estimates import SMALL_REFERENCE, Estimates, calibrate, estimate, no_estimate
from app.core.arrays import Array, Bools, any_in_row
from app.core.codes import encode
from app.core.dataset import Datasets
from app.core.errors import InvalidInput
from app.core.estimates.calibrator import LEAST_ROWS, Calibrator
from app.core.probabilities import outside_unit, rows_not_summing_to_one
from app.monitors.provisional import are_young, has_skewed_labels
from app.monitors.record_groups import FrozenKey, RecordGroups, frozen, taken
from app.monitors.reference import Reference
from app.monitors.scoring import Scoring
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.stored_records import has_label
from app.monitors.stored_rows import StoredRows
from app.prepare.groups import Key

_MOST_REFERENCE_SCORES = 500_000
_FEW_WAITING = 0.01  # of the reference's rows
_YOUNG_REFERENCE = (
    "The reference is younger than label_delay, and some of its labels are still to come. Wait "
    "for them, or set the monitor's reference to a settled range."
)
_SKEWED_REFERENCE = (
    "The reference's rows that have a label are plainly unlike its others, so they would give a "
    "biased estimate. Wait for their labels, or set the monitor's reference to a settled range."
)


def can_estimate(monitor: Monitor) -> bool:
    """Before the first batch has settled what a monitor holds, it may hold scores."""
    inputs = monitor.inputs
    return monitor.definition.labels is not None and (inputs.n_scores > 0 or not inputs.names)


def require_scores(monitor: Monitor) -> None:
    if not can_estimate(monitor):
        detail = "Estimates are for classification with y_score. Remove it, and ask for drift."
        raise InvalidInput(detail, "estimate")


class Estimation:
    def __init__(
        self, rows: StoredRows, scoring: Scoring, most_scores: int = _MOST_REFERENCE_SCORES
    ) -> None:
        require_scores(rows.monitor)
        self._rows = rows
        self._scoring = scoring
        self._scorers = scoring.selection.scalars
        most_rows = most_scores // max(rows.monitor.inputs.n_scores, 1)
        self._reference: Reference[Calibrator | str] = Reference(rows, most_rows)

    def is_calibrated(self, key: Key) -> bool:
        return isinstance(self._calibrator_for(key), Calibrator)

    def estimates(self, groups: RecordGroups) -> Estimates:
        estimates = {
            each.name: [no_estimate(SMALL_REFERENCE)] * len(groups) for each in self._scorers
        }
        for batch in self._rows.budget.paced(_batches(groups)):
            for name, found in self._of_batch(groups, batch).items():
                for group, figure in zip(batch, found, strict=True):
                    estimates[name][group] = figure
        return estimates

    def _of_batch(self, groups: RecordGroups, batch: list[int]) -> Estimates:
        calibrator = self._calibrator_for(groups.keys[batch[0]])
        if isinstance(calibrator, str):
            return {each.name: [no_estimate(calibrator)] * len(batch) for each in self._scorers}
        model = self._datasets(groups, batch)
        return estimate(self._scorers, calibrator, model, self._rows.query.question.confidence)

    def _datasets(self, groups: RecordGroups, batch: list[int]) -> Datasets:
        index = np.concatenate([groups.members[group] for group in batch])
        records = taken(groups.records, index, self._rows.budget)
        records["y_true"] = 0  # it is not read, but has to be a class
        _, codes = encode(groups.codes[index])
        return self._scoring.datasets(records, codes, self._rows.budget)

    def _calibrator_for(self, key: Key) -> Calibrator | str:
        return self._reference.summary(key, self._calibrators) or SMALL_REFERENCE

    def _calibrators(self, groups: RecordGroups) -> Iterator[Calibrator | str]:
        for group in self._rows.budget.paced(range(len(groups))):
            yield self._calibrator(groups.records_of(group))

    def _calibrator(self, records: Array) -> Calibrator | str:
        """Or the reason why these rows of the reference give none."""
        monitor = self._rows.monitor
        budget = self._rows.budget
        settled = self._rows.where(records, _are_settled(monitor, records))
        n_labelled = np.count_nonzero(has_label(settled))
        if n_labelled < LEAST_ROWS:
            return SMALL_REFERENCE if len(settled) == len(records) else _YOUNG_REFERENCE
        if has_skewed_labels(monitor, settled, budget):
            return _SKEWED_REFERENCE
        reference = self._scoring.datasets(settled, np.zeros(n_labelled, np.int8), budget)
        return calibrate(reference) or SMALL_REFERENCE


def _are_settled(monitor: Monitor, records: Array) -> Bools:
    """Not the young rows while they wait for labels, as the first to come are not typical."""
    is_young = are_young(monitor.definition, records)
    n_waiting = np.count_nonzero(is_young & ~has_label(records))
    return ~is_young if n_waiting > _FEW_WAITING * len(records) else np.ones(len(records), bool)


def _batches(groups: RecordGroups) -> list[list[int]]:
    """The groups of one key go together. Scores that some metrics refuse stay apart."""
    is_odd = _are_not_probabilities(groups.records["y_score"])
    has_odd = np.bincount(groups.codes[is_odd], minlength=len(groups)) > 0
    batches: dict[tuple[FrozenKey, bool], list[int]] = defaultdict(list)
    for group, key in enumerate(groups.keys):
        batches[frozen(key), has_odd[group]].append(group)
    return list(batches.values())


def _are_not_probabilities(scores: Array) -> Bools:
    is_outside = any_in_row(outside_unit(scores))
    return is_outside if scores.shape[1] == 1 else is_outside | rows_not_summing_to_one(scores)
