"""Stored rows as the columns that `predictions` takes, a page at a time.

All pages are read from one snapshot, since a row that is sent again may move to another page.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection

from app.core.arrays import Array, Floats, Ints
from app.core.budget import Budget
from app.core.resources import QUERY_ROWS, STORED_IDS, STORED_ROWS
from app.monitors.row_selection import RowSelection
from app.monitors.storage import dictionary
from app.monitors.storage.blocks import NO_ADDRESSES, joined, where
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.stored_features import StoredFeatures, as_text
from app.monitors.storage.stored_ids import StoredIds
from app.monitors.storage.stored_records import StoredRecords, is_row
from app.monitors.stored_rows import labelled
from app.prepare.classification_sample import USUAL_THRESHOLD
from app.schemas.row_queries import ListedRows

_CELLS_IN_A_PAGE = 200_000
_BYTES_FOR_A_CELL = 250  # as a Python object, in a record, and as text


class RowColumn(NamedTuple):
    kind: type  # of a value: str, int, bool, float, list (of floats) or np.datetime64
    values: list[Any]  # None for a gap, and a time as epoch milliseconds


Page = dict[str, RowColumn]


@dataclass(frozen=True)
class Export:
    """What is left of an export. It never changes, so the work on a page may begin again."""

    monitor: Monitor
    text_features: list[str]
    selection: RowSelection
    n_left: int
    next_address: int = 0
    ranked: Ints | None = None  # the addresses that are left, if their order is not the stored one

    @classmethod
    def begin(
        cls,
        connection: Connection,
        monitor: Monitor,
        selection: RowSelection,
        declared: ListedRows,
        budget: Budget,
    ) -> "Export":
        features = monitor.definition.features
        texts = [name for name in features if dictionary.codes(connection, monitor, name)]
        export = cls(monitor, texts, selection, min(declared.limit or 2**62, 2**62))
        if declared.order == "worst":
            return replace(export, ranked=export._worst(connection, budget))
        return export

    def page(self, connection: Connection, budget: Budget) -> tuple[Page, "Export | None"]:
        """The next rows, and what is left after them."""
        monitor = self.monitor
        definition = monitor.definition
        width = 5 + monitor.inputs.n_scores + len(definition.segments + definition.features)
        size = min(_CELLS_IN_A_PAGE // width + 1, self.n_left)
        budget.reserve(STORED_ROWS, size * width * _BYTES_FOR_A_CELL)
        rest: Export | None = None
        if self.ranked is None:
            records = self._following(connection, size, budget)
            if len(records) == size < self.n_left:
                following = int(records["address"][-1]) + 1
                rest = replace(self, n_left=self.n_left - size, next_address=following)
        else:
            records = StoredRecords(connection, monitor).at(self.ranked[:size])
            if len(self.ranked) > size:
                rest = replace(self, ranked=self.ranked[size:])
        page = _own_columns(connection, monitor, records)
        return page | self._other_columns(connection, records), rest

    def _following(self, connection: Connection, size: int, budget: Budget) -> Array:
        monitor = self.monitor
        parts = [np.empty(0, monitor.record)]
        n_rows = 0
        for part in budget.paced(self.selection.records(connection, monitor, self.next_address)):
            parts.append(where(part, is_row(part)))
            n_rows += len(parts[-1])
            if n_rows >= size:
                break
        return joined(parts)[:size]

    def _worst(self, connection: Connection, budget: Budget) -> Ints:
        """Equal errors keep their stored order. Memory follows the limit, if there is one."""
        addresses = [NO_ADDRESSES]
        errors = [np.empty(0)]
        n_held = 0
        for part in budget.paced(self.selection.records(connection, self.monitor)):
            records = labelled(where(part, is_row(part)))
            addresses.append(records["address"].copy())
            errors.append(_errors(self.monitor, records))
            n_held += len(records)
            budget.check(QUERY_ROWS, n_held)
            budget.reserve(STORED_IDS, 64 * n_held)
            if n_held > 2 * self.n_left:
                largest = _largest(addresses, errors, self.n_left)
                addresses = [largest[0]]
                errors = [largest[1]]
                n_held = self.n_left
        return _largest(addresses, errors, self.n_left)[0]

    def _other_columns(self, connection: Connection, records: Array) -> Page:
        monitor = self.monitor
        page = {}
        for name in monitor.definition.segments:
            texts = np.array(dictionary.texts(connection, monitor, name), object)
            page[name] = RowColumn(str, texts[monitor.segment_codes(records, name)].tolist())
        names = monitor.definition.features
        stored = StoredFeatures(connection, monitor).at(records["address"], names)
        for name, cells in zip(names, stored, strict=True):
            if name in self.text_features:
                column = as_text(cells, dictionary.texts(connection, monitor, name))
                page[name] = RowColumn(str, column.tolist())
            else:
                page[name] = _numbers(cells)
        return page


def _own_columns(connection: Connection, monitor: Monitor, records: Array) -> Page:
    page = {
        "id": RowColumn(str, StoredIds(connection, monitor).at(records["address"]).tolist()),
        "timestamp": RowColumn(np.datetime64, records["timestamp"].tolist()),
        "y_true": _targets(monitor, records["y_true"]),
    }
    if monitor.inputs.has_y_pred:
        page["y_pred"] = _targets(monitor, records["y_pred"][:, 0])
    if monitor.inputs.n_scores == 1:
        page["y_score"] = _numbers(records["y_score"][:, 0])
    elif monitor.inputs.n_scores:
        page["y_score"] = RowColumn(list, records["y_score"].tolist())
    return page | {"sample_weight": _numbers(records["sample_weight"])}


def _targets(monitor: Monitor, stored: Floats) -> RowColumn:
    labels = monitor.definition.labels
    if labels is None:
        return _numbers(stored)
    codes = np.nan_to_num(stored, nan=len(labels)).astype(np.intp)
    return RowColumn(type(labels[0]), np.array([*labels, None], object)[codes].tolist())


def _numbers(values: Floats) -> RowColumn:
    cells = values.astype(object)
    cells[np.isnan(values)] = None
    return RowColumn(float, cells.tolist())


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


def _largest(addresses: list[Ints], errors: list[Floats], n: int) -> tuple[Ints, Floats]:
    every = np.concatenate(errors)
    order = np.argsort(-every, kind="stable")[:n]
    return np.concatenate(addresses)[order], every[order]
