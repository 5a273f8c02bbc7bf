"""A figure is provisional while the labels that are still to come could well change it."""

import numpy as np

from app.analysis.label_bias import FEWEST_ROWS, are_unlike
from app.core.arrays import Array, Bools
from app.core.budget import Budget
from app.core.clock import END_OF_TIME, now
from app.monitors.definition import Definition
from app.monitors.outputs import outputs
from app.monitors.record_groups import RecordGroups
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.stored_records import has_label
from app.prepare.times import duration

_UNLIKE = (
    "The rows that have a label are plainly unlike those that have none, so the figures are "
    "provisional."
)
_TOO_YOUNG = "Some rows are younger than label_delay, so the figures are provisional."


def label_delay(definition: Definition) -> int:
    return duration(definition.label_delay) if definition.label_delay else 0


def are_young(definition: Definition, records: Array) -> Bools:
    """The records whose labels are not due yet."""
    delay = label_delay(definition)
    return records["timestamp"] > (now() - delay if delay else END_OF_TIME)


def why_provisional(monitor: Monitor, groups: RecordGroups, budget: Budget) -> list[str | None]:
    """For each group, the reason if there is one."""
    is_young = are_young(monitor.definition, groups.records)
    has_young = np.bincount(groups.codes[is_young], minlength=len(groups)) > 0
    reasons = [_TOO_YOUNG if each else None for each in has_young.tolist()]
    is_mixed = np.min(groups.counts(frequency_weights=False), axis=0) >= FEWEST_ROWS
    for group in budget.paced(np.flatnonzero(is_mixed & ~has_young).tolist()):
        if has_skewed_labels(monitor, groups.records_of(group), budget):
            reasons[group] = _UNLIKE
    return reasons


def has_skewed_labels(monitor: Monitor, records: Array, budget: Budget) -> bool:
    is_known = has_label(records)
    return not is_known.all() and are_unlike(outputs(monitor, records, budget).values(), is_known)
