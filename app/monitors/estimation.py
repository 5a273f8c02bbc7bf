"""Estimates for stored rows, each group's calibrated on the reference's rows of the same key."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from app.analysis.estimates import SMALL_REFERENCE, Estimates, calibrate, estimate, no_estimate
from app.core.arrays import Array, Bools, any_in_row, factorize
from app.core.errors import InvalidInput
from app.core.estimates.calibrator import LEAST_ROWS, Calibrator
from app.core.probabilities import outside_unit, rows_not_summing_to_one
from app.monitors.provisional import are_young, has_skewed_labels
from app.monitors.record_groups import FrozenKey, RecordGroups, frozen
from app.monitors.reference import Reference
from app.monitors.scoring import Scoring
from app.monitors.storage.blocks import where
from app.monitors.storage.monitor import Monitor
from app.monitors.stored_rows import StoredRows, labelled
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
        for members in self._rows.budget.paced(groups.members):
            yield self._calibrator(groups.records.take(members))

    def _calibrator(self, records: Array) -> Calibrator | str:
        """Or the reason why these rows of the reference give none."""
        monitor = self._rows.monitor
        settled = _settled(monitor, records)
        known = labelled(settled)
        if len(known) < LEAST_ROWS:
            return SMALL_REFERENCE if len(settled) == len(records) else _YOUNG_REFERENCE
        if has_skewed_labels(monitor, settled):
            return _SKEWED_REFERENCE
        reference = self._scoring.datasets(known, np.zeros(len(known), np.intp), self._rows.budget)
        return calibrate(reference) or SMALL_REFERENCE


def _settled(monitor: Monitor, records: Array) -> Array:
    """Without the young rows while they wait for labels, as the first to come are not typical."""
    is_young = are_young(monitor.definition, records)
    n_waiting = np.count_nonzero(is_young & np.isnan(records["y_true"]))
    return where(records, ~is_young) if n_waiting > _FEW_WAITING * len(records) else records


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
