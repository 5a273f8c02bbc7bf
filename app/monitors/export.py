"""Stored rows as the columns that `predictions` takes, a page at a time.

All pages are read from one snapshot, since a row that is sent again may move to another page.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import to_json
from sqlalchemy import Connection

from app.core.arrays import Array, Floats
from app.core.budget import Budget
from app.core.resources import SCRATCH, STORED_BLOCKS, STORED_ROWS
from app.monitors.row_selection import RowSelection
from app.monitors.storage import dictionary
from app.monitors.storage.blocks import joined, where
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.stored_features import StoredFeatures, as_text
from app.monitors.storage.stored_ids import StoredIds
from app.monitors.storage.stored_records import StoredRecords, is_row
from app.monitors.worst_rows import RowErrors, next_round
from app.schemas.row_queries import ListedRows

_BYTES_IN_A_PAGE = 24 << 20
_BYTES_FOR_A_CELL = 110  # as a Python object, in a record, and as text
_COPIES_OF_TEXT = 3  # while a page is written


class RowColumn(NamedTuple):
    kind: type  # of a value: str, int, bool, float, list (of floats) or np.datetime64
    values: list[Any]  # None for a gap, and a time as epoch milliseconds


Page = dict[str, RowColumn]
_Read = tuple[Array, "Export | None"]  # records, and how to go on if more may follow


@dataclass(frozen=True)
class Export:
    """What is left of an export. It never changes, so the work on a page may begin again."""

    monitor: Monitor
    text_features: list[str]
    row_bytes: int  # the most that one takes in a page, apart from its id
    selection: RowSelection
    is_by_error: bool
    n_left: int
    next_address: int = 0
    ranked: RowErrors | None = None  # by error: the last row that was sent, and some that follow it

    @classmethod
    def begin(
        cls, connection: Connection, monitor: Monitor, selection: RowSelection, declared: ListedRows
    ) -> "Export":
        definition = monitor.definition
        names = definition.segments + definition.features
        longest = {name: _longest(dictionary.codes(connection, monitor, name)) for name in names}
        texts = [name for name in definition.features if longest[name]]
        n_text_bytes = _size(names) + sum(longest.values()) + 2 * _longest(definition.labels or [])
        row_bytes = _BYTES_FOR_A_CELL * _width(monitor) + _COPIES_OF_TEXT * n_text_bytes
        n_rows = min(declared.limit or 2**62, 2**62)
        return cls(monitor, texts, row_bytes, selection, declared.order == "worst", n_rows)

    def page(self, connection: Connection, budget: Budget) -> tuple[Page, "Export | None"]:
        """The next rows, and what is left after them."""
        size = min(_BYTES_IN_A_PAGE // self.row_bytes + 1, self.n_left)
        read = self._worst if self.is_by_error else self._following
        records, rest = read(connection, size, budget)
        budget.reserve(STORED_ROWS, len(records) * self.row_bytes)
        page = _own_columns(connection, self.monitor, records, budget)
        budget.reserve(SCRATCH, (1 + _COPIES_OF_TEXT) * _size(page["id"].values))
        page |= self._other_columns(connection, records, budget)
        has_more = 0 < len(records) < self.n_left
        budget.release(STORED_BLOCKS)
        return page, replace(rest, n_left=self.n_left - len(records)) if rest and has_more else None

    def _following(self, connection: Connection, size: int, budget: Budget) -> _Read:
        monitor = self.monitor
        parts = [np.empty(0, monitor.record)]
        n_rows = 0
        for part in self.selection.records(connection, monitor, self.next_address, budget):
            parts.append(where(part, is_row(part))[: size - n_rows].copy())
            n_rows += len(parts[-1])
            if n_rows == size:
                return joined(parts), replace(self, next_address=int(parts[-1]["address"][-1]) + 1)
        return joined(parts), None

    def _worst(self, connection: Connection, size: int, budget: Budget) -> _Read:
        if self.ranked and len(self.ranked.errors) > 1:
            ranked = self.ranked.take(slice(1, None))
        else:
            parts = self.selection.records(connection, self.monitor, budget=budget)
            ranked = next_round(self.monitor, parts, self.ranked, self.n_left, budget)
        records = StoredRecords(connection, self.monitor, budget).at(ranked.addresses[:size])
        return records, replace(self, ranked=ranked.take(slice(len(records) - 1, None)))

    def _other_columns(self, connection: Connection, records: Array, budget: Budget) -> Page:
        monitor = self.monitor
        page = {}
        for name in monitor.definition.segments:
            texts = np.array(dictionary.texts(connection, monitor, name), object)
            page[name] = RowColumn(str, texts[monitor.segment_codes(records, name)].tolist())
        names = monitor.definition.features
        stored = StoredFeatures(connection, monitor, budget).at(records["address"], names)
        for name, cells in zip(names, stored, strict=True):
            if name in self.text_features:
                column = as_text(cells, dictionary.texts(connection, monitor, name))
                page[name] = RowColumn(str, column.tolist())
            else:
                page[name] = _numbers(cells)
        return page


def _width(monitor: Monitor) -> int:
    definition = monitor.definition
    return 5 + monitor.inputs.n_scores + len(definition.segments + definition.features)


def _size(value: object) -> int:
    return len(to_json(value))


def _longest(values: Iterable[object]) -> int:
    return max(map(_size, values), default=0)


def _own_columns(connection: Connection, monitor: Monitor, records: Array, budget: Budget) -> Page:
    ids = StoredIds(connection, monitor, budget).at(records["address"])
    page = {
        "id": RowColumn(str, ids.tolist()),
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
