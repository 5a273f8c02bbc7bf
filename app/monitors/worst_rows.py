"""Labelled rows by falling error. Equal errors keep their stored order.

They are ranked a round at a time, so an export holds little between its pages, however long it is.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from app.core.arrays import Array, Bools, Floats, Ints
from app.core.budget import Budget
from app.core.resources import QUERY_ROWS, SCRATCH
from app.monitors.storage.blocks import NO_ADDRESSES, where
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.stored_records import has_label, is_row
from app.prepare.classification_sample import USUAL_THRESHOLD

_ROWS_IN_A_ROUND = 1 << 17
_TO_RANK_A_ROW = 72  # bytes


class RowErrors(NamedTuple):
    addresses: Ints
    errors: Floats

    def take(self, index: slice | Array) -> "RowErrors":
        return RowErrors(self.addresses[index], self.errors[index])

    def follow(self, others: "RowErrors") -> Bools:
        """Which of these rank after the last of the others."""
        is_later = self.addresses > others.addresses[-1]
        error = others.errors[-1]
        follow: Bools = (self.errors < error) | ((self.errors == error) & is_later)
        return follow


def next_round(
    monitor: Monitor, parts: Iterable[Array], done: RowErrors | None, n_left: int, budget: Budget
) -> RowErrors:
    """The worst of the records in `parts` that rank after those that are `done`."""
    size = min(n_left, _ROWS_IN_A_ROUND)
    worst = RowErrors(NO_ADDRESSES, np.empty(0))
    n_found = 0
    for part in parts:
        records = where(part, is_row(part) & has_label(part))
        budget.reserve(SCRATCH, _TO_RANK_A_ROW * (len(worst.errors) + len(records)))
        found = RowErrors(records["address"], _errors(monitor, records))
        if done:
            found = found.take(found.follow(done))
        n_found += len(found.errors)
        budget.check(QUERY_ROWS, min(n_found, n_left))
        if len(worst.errors) == size:
            found = found.take(~found.follow(worst))
        worst = _merged(worst, found, size)
    budget.release(SCRATCH)
    return worst


def _merged(earlier: RowErrors, later: RowErrors, size: int) -> RowErrors:
    both = RowErrors(*map(np.concatenate, zip(earlier, later, strict=True)))
    return both.take(np.argsort(-both.errors, kind="stable")[:size])


def _errors(monitor: Monitor, records: Array) -> Floats:
    """The absolute error, or else how little the true class scored, or else 1 for a wrong class."""
    definition = monitor.definition
    truth = records["y_true"]
    scores = records["y_score"]
    errors: Floats
    if definition.labels is None:
        errors = np.abs(truth - records["y_pred"][:, 0])
    elif monitor.inputs.n_scores > 1:
        errors = -scores[np.arange(len(records)), truth.astype(np.intp)]
    elif monitor.inputs.n_scores:
        threshold = definition.threshold
        are_probabilities = threshold is None or 0 < threshold < 1
        margins = scores[:, 0] - (USUAL_THRESHOLD if are_probabilities else threshold)
        errors = np.where(truth == definition.classes.positive, -margins, margins)
    else:
        errors = (truth != records["y_pred"][:, 0]).astype(np.float64)
    return errors
