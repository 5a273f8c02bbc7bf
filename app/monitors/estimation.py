"""Estimates for stored rows, each group's calibrated on the reference's rows of the same key."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from app.analysis.estimates import SMALL_REFERENCE, Estimates, calibrate, estimate, no_estimate
from app.core.arrays import Array, Bools, any_in_row, factorize
from app.core.errors import InvalidInput
from app.core.estimates.calibrator import LEAST_ROWS, Calibrator
from app.core.probabilities import outside_unit, rows_not_summing_to_one
from app.monitors.provisional import has_skewed_labels
from app.monitors.record_groups import FrozenKey, RecordGroups, frozen
from app.monitors.reference import Reference
from app.monitors.scoring import Scoring
from app.monitors.storage.monitor import Monitor
from app.monitors.stored_rows import StoredRows, labelled
from app.prepare.groups import Key

_MOST_REFERENCE_SCORES = 500_000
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
        self._reference = Reference(rows, most_rows, self._calibrators)

    def is_calibrated(self, key: Key) -> bool:
        return isinstance(self._reference.summary(key), Calibrator)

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
        calibrator = self._reference.summary(groups.keys[batch[0]]) or SMALL_REFERENCE
        if isinstance(calibrator, str):
            return {each.name: [no_estimate(calibrator)] * len(batch) for each in self._scorers}
        index = np.concatenate([groups.members[group] for group in batch])
        records = groups.records.take(index)
        records["y_true"] = 0  # it is not read, but has to be a class
        _, codes = factorize(groups.codes[index])
        model = self._scoring.datasets(records, codes, self._rows.budget)
        return estimate(self._scorers, calibrator, model, self._rows.query.question.confidence)

    def _calibrators(self, groups: RecordGroups) -> Iterator[Calibrator | str]:
        """Each group's calibrator, or the reason why it has none."""
        for members in self._rows.budget.paced(groups.members):
            every = groups.records.take(members)
            records = labelled(every)
            if len(records) < LEAST_ROWS:
                yield SMALL_REFERENCE
            elif has_skewed_labels(self._rows.monitor, every):
                yield _SKEWED_REFERENCE
            else:
                one_group = np.zeros(len(records), np.intp)
                reference = self._scoring.datasets(records, one_group, self._rows.budget)
                yield calibrate(reference) or SMALL_REFERENCE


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
