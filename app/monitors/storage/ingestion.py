"""Writing a batch: predictions and actuals join by id, in either order."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import compress, repeat
from typing import Any

import numpy as np
from pydantic_core import to_json
from sqlalchemy import Connection, bindparam, select

from app.core.arrays import Array, Bools, Floats, Ints
from app.core.budget import Budget
from app.core.clock import HOUR, SECOND, now
from app.core.errors import Conflict, InvalidInput
from app.core.messages import quote
from app.monitors.batch import Batch
from app.monitors.storage import segments
from app.monitors.storage.blocks import Blocks, where
from app.monitors.storage.monitor import Inputs, Monitor
from app.monitors.storage.sql_tables import ids, receipts
from app.monitors.storage.statements import IsAmong, fetch, upsert
from app.prepare.ids import integer_spellings
from app.schemas.monitors import Receipt

_KNOWN = select(ids.c.id, ids.c.hour, ids.c.position, ids.c.y_true).where(
    ids.c.monitor == bindparam("monitor"), IsAmong(ids.c.id, bindparam("ids"))
)
_RECEIPT = select(receipts.c.digest, receipts.c.n_replaced).where(
    receipts.c.monitor == bindparam("monitor"), receipts.c.key == bindparam("key")
)


@dataclass(frozen=True)
class _Known:
    """What is stored under the ids of a batch."""

    predicted: Ints  # the rows that have a prediction already, and its address
    hours: Ints
    positions: Ints
    waiting: Floats  # for every row, the actual that waits for its prediction, or NaN

    @property
    def is_waiting(self) -> Bools:
        return ~np.isnan(self.waiting)


class Ingestion:
    """One batch, inside a transaction that holds the monitor's lock."""

    def __init__(
        self, connection: Connection, monitor: Monitor, batch: Batch, budget: Budget
    ) -> None:
        self.connection = connection
        self.monitor = monitor
        self.batch = batch
        self.budget = budget
        self.time = now()
        self.ids = self._stored_spellings(batch.ids or [])

    def run(self, key: str | None) -> Receipt:
        columns = self.batch.columns
        write = self._predictions if "y_pred" in columns or "y_score" in columns else self._actuals
        n_replaced, replayed = (write(), False) if key is None else self._once(key, write)
        hours = columns.get("timestamp", self.time) // HOUR
        return {
            "n_stored": self.batch.n_rows,
            "n_replaced": n_replaced,
            "n_dropped": self.batch.n_dropped,
            "n_expired": int(np.count_nonzero(hours < self.monitor.first_hour_to_keep())),
            "replayed": replayed,
        }

    def _once(self, key: str, write: Callable[[], int]) -> tuple[int, bool]:
        own = {"monitor": self.monitor.id, "key": key}
        digest = _digest(self.batch)
        if earlier := self.connection.execute(_RECEIPT, own).first():
            if earlier.digest != digest:
                raise Conflict("This Idempotency-Key came with other rows before. Use a new one.")
            return earlier.n_replaced, True
        n_replaced = write()
        receipt = self.monitor.id, key, self.time // HOUR, digest, n_replaced
        upsert(self.connection, receipts, [receipt])
        return n_replaced, False

    def _predictions(self) -> int:
        self._settle_inputs()
        known = self._known()
        records = self._records()
        records["y_true"] = _or_else(known.waiting, records["y_true"])
        records["is_actual"] = known.is_waiting
        blocks = Blocks(self.connection, self.monitor)
        is_new = np.ones(len(records), bool)
        for block, places, index in blocks.edit(known.hours, known.positions):
            rows = known.predicted[index]
            is_actual = records["is_actual"][rows] = block["is_actual"][places]
            sent = np.where(is_actual, np.nan, records["y_true"][rows])
            records["y_true"][rows] = _or_else(sent, block["y_true"][places])
            if "timestamp" not in self.batch.columns:
                records["timestamp"][rows] = block["timestamp"][places]
            moves = is_new[rows] = records["timestamp"][rows] // HOUR != known.hours[index]
            block[places] = records.take(rows)
            block[places[moves]] = 0  # a record that goes to another hour leaves a blank
        new = where(records, is_new)
        hours = new["timestamp"] // HOUR
        self._store_ids(is_new, hours, blocks.append(new).tolist(), repeat(None))
        self._update_monitor(-int(known.is_waiting.sum()), hours)
        return len(known.predicted)

    def _actuals(self) -> int:
        known = self._known()
        truth = self.batch.columns["y_true"]
        n_replaced = int(known.is_waiting.sum())
        is_early = np.ones(len(truth), bool)
        is_early[known.predicted] = False
        blocks = Blocks(self.connection, self.monitor)
        for block, places, index in blocks.edit(known.hours, known.positions):
            n_replaced += int(np.count_nonzero(~np.isnan(block["y_true"][places])))
            block["y_true"][places] = truth[known.predicted[index]]
            block["is_actual"][places] = True
        hours = np.full(is_early.sum(), self.time // HOUR)
        self._store_ids(is_early, hours, repeat(None), truth[is_early].tolist())
        self._update_monitor(int((is_early & ~known.is_waiting).sum()), hours)
        return n_replaced

    def _settle_inputs(self) -> None:
        columns = self.batch.columns
        held = self.monitor.inputs
        sent = Inputs(
            "y_pred" in columns, columns["y_score"].shape[1] if "y_score" in columns else 0
        )
        if not held.names:
            self.monitor = replace(self.monitor, inputs=sent)
            self.monitor.update(self.connection, **sent._asdict())
        elif sent != held:
            raise InvalidInput(
                f"This monitor's predictions have {held}, and these have {sent}. "
                "Send the same columns, or use another monitor.",
                "y_pred" if sent.has_y_pred != held.has_y_pred else "y_score",
            )

    def _records(self) -> Array:
        records = np.empty(self.batch.n_rows, self.monitor.record)
        defaults = {"timestamp": self.time, "sample_weight": 1, "y_true": np.nan}
        for field, column in (defaults | self.batch.columns).items():
            records[field].T[...] = np.transpose(column)
        for name, keys in self.batch.segments.items():
            codes = segments.encode(self.connection, self.monitor, name, keys, self.budget)
            records["segments"][:, self.monitor.place_of(name)] = codes
        return records

    def _stored_spellings(self, sent: list[str]) -> list[str]:
        """The id "101.0" is 101, unless the monitor knows it under the first spelling already."""
        integers = integer_spellings(sent)
        if not integers:
            return sent
        found = self._look_up([*integers, *integers.values()])
        is_predicted = {id: position is not None for id, _, position, _ in found}
        for id in integers.keys() & is_predicted.keys():
            if is_predicted[id] or integers[id] not in is_predicted:
                del integers[id]
        spelt = [integers.get(id, id) for id in sent]
        [(commonest, count)] = Counter(spelt).most_common(1)
        if count > 1:
            detail = (
                f"The id {quote(commonest)} is in this batch twice, in two spellings. Keep one."
            )
            raise InvalidInput(detail, "id")
        return spelt

    def _look_up(self, names: list[str]) -> list[Any]:
        wanted = {"monitor": self.monitor.id, "ids": to_json(names).decode()}
        return fetch(self.connection, _KNOWN, **wanted) if names else []

    def _known(self) -> _Known:
        sent = self.ids
        found = self._look_up(sent)
        rows = {id: row for row, id in enumerate(sent)} if found else {}
        waiting = np.full(self.batch.n_rows, np.nan)
        addresses = []
        for id, hour, position, y_true in found:
            if position is None:
                waiting[rows[id]] = y_true
            else:
                addresses.append((rows[id], hour, position))
        predicted, hours, positions = np.array(addresses, np.int64).reshape(-1, 3).T
        return _Known(predicted, hours, positions, waiting)

    def _store_ids(
        self, chosen: Bools, hours: Ints, positions: Iterable[object], truths: Iterable[object]
    ) -> None:
        names = compress(self.ids, chosen.tolist())
        rows = zip(repeat(self.monitor.id), names, hours.tolist(), positions, truths)
        upsert(self.connection, ids, list(rows))

    def _update_monitor(self, more_unmatched: int, hours: Ints) -> None:
        monitor = self.monitor
        changes = {}
        oldest = int(hours.min(initial=self.time // HOUR))
        if monitor.oldest_hour is None or oldest < monitor.oldest_hour:
            changes["oldest_hour"] = oldest
        if more_unmatched:
            changes["n_unmatched"] = monitor.n_unmatched + more_unmatched
        second = self.time // SECOND * SECOND
        truth = self.batch.columns.get("y_true", np.nan)
        if second != monitor.last_label_time and not np.isnan(truth).all():
            changes["last_label_time"] = second
        if changes:
            monitor.update(self.connection, **changes)


def _or_else(values: Floats, fallback: Floats) -> Floats:
    return np.where(np.isnan(values), fallback, values)


def _digest(batch: Batch) -> bytes:
    """Of the rows' content, so that a retry in another format is still the same batch."""
    keys = {
        name: [column.values[code] for code in column.codes.tolist()]
        for name, column in sorted(batch.segments.items())
    }
    digest = sha256(to_json([batch.ids, keys, sorted(batch.columns)]))
    for _, column in sorted(batch.columns.items()):
        digest.update(column.astype("<f8").tobytes())
    return digest.digest()
