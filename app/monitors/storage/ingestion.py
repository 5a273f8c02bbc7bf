"""Writing a batch: predictions and actuals join by id, in either order.

A prediction is known by its id and its model. An actual serves all the models of its id.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress

import numpy as np
from sqlalchemy import Connection

from app.core.arrays import Array, Bools, Floats, Ints
from app.core.budget import Budget
from app.core.clock import HOUR, SECOND, now
from app.core.columns import Coded
from app.core.errors import InvalidInput
from app.core.messages import quote
from app.monitors.batch import Batch
from app.monitors.storage import dictionary, waiting
from app.monitors.storage.addresses import PER_HOUR
from app.monitors.storage.blocks import locate, where
from app.monitors.storage.monitor import NO_VALUE, Inputs, Monitor
from app.monitors.storage.stored_features import StoredFeatures
from app.monitors.storage.stored_ids import StoredIds
from app.monitors.storage.stored_records import StoredRecords, is_row
from app.prepare.ids import NO_ID, integer_spellings


class Ingestion:
    """One batch, inside a transaction that holds the monitor's lock."""

    def __init__(
        self, connection: Connection, monitor: Monitor, batch: Batch, budget: Budget
    ) -> None:
        self._connection = connection
        self._monitor = _with_inputs(connection, monitor, batch)
        self._batch = batch
        self._budget = budget
        self._time = now()
        self._records = StoredRecords(connection, self._monitor)
        self._stored_ids = StoredIds(connection, self._monitor)
        self._ids = Coded.of(self._stored_spellings(batch.ids or [NO_ID] * batch.n_rows))

        # The records and the early actuals that these ids have. An owner is the code of an id.
        self._owners, addresses = self._stored_ids.look_up(self._ids.values)
        self._known = self._records.at(addresses)
        self._waiting = waiting.look_up(connection, self._monitor, self._ids.values)

    def run(self) -> Bools:
        """Whether each row replaced an earlier one."""
        return self._predictions() if self._batch.has_predictions else self._actuals()

    def _predictions(self) -> Bools:
        records = self._sent_records()
        rows, earlier = self._earlier(records)
        self._join(records, rows, earlier)

        hours = records["timestamp"] // HOUR
        ids = np.array(self._ids.values, object)[self._ids.codes]
        has_id = ids != NO_ID
        is_kept = (hours >= self._monitor.first_hour_to_keep) & (has_id | is_row(records))

        # A row that stays in its hour keeps its address.
        stays = hours[rows] == earlier["address"] // PER_HOUR
        vacated = earlier["address"][~stays]
        is_new = is_kept & ~_marked(rows[stays], len(records))
        records["address"][rows] = earlier["address"]
        records["address"][is_new] = self._records.new_addresses(hours[is_new])

        self._records.change(where(records, is_kept), dropped=vacated)
        self._store_features(records["address"], is_kept, earlier["address"])
        if len(vacated):
            self._stored_ids.drop(vacated)
        self._stored_ids.add(ids[is_new & has_id].tolist(), records["address"][is_new & has_id])
        waiting.drop(self._connection, self._monitor, self._waiting)
        self._update_monitor(-len(self._waiting), hours[is_kept])
        return _marked(rows, len(records))

    def _actuals(self) -> Bools:
        """No id comes twice, so an id's code is its row."""
        ids = self._ids.values
        truth = self._batch.columns["y_true"]
        known = self._known
        is_replaced = _marked(self._owners[~np.isnan(known["y_true"])], len(ids))
        if self._waiting:
            is_replaced |= [id in self._waiting for id in ids]
        known["y_true"] = truth[self._owners]
        known["is_actual"] = True
        self._records.change(known)

        is_early = ~_marked(self._owners, len(ids))
        early = dict(compress(zip(ids, truth.tolist(), strict=True), is_early.tolist()))
        waiting.put(self._connection, self._monitor, early, self._time // HOUR)
        self._update_monitor(len(early) - len(self._waiting), np.empty(0, np.int64))
        return is_replaced

    def _sent_records(self) -> Array:
        records = np.zeros(self._batch.n_rows, self._monitor.record)
        defaults = {"timestamp": self._time, "sample_weight": 1, "y_true": np.nan}
        for field, column in (defaults | self._batch.columns).items():
            records[field].T[...] = np.transpose(column)
        records["segments"] = NO_VALUE
        for name, keys in self._batch.segments.items():
            codes = dictionary.encode(
                self._connection, self._monitor, name, keys.values, self._budget
            )
            records["segments"][:, self._monitor.place_of(name)] = codes[keys.codes]
        return records

    def _earlier(self, records: Array) -> tuple[Ints, Array]:
        """The rows that replace a record, and those records."""
        if not len(self._known):
            return self._owners, self._known
        # The id's code and the model's make one number, which is what a row is known by.
        stored = self._owners << 32 | self._monitor.models_of(self._known)
        order = stored.argsort()
        sent = self._ids.codes << 32 | self._monitor.models_of(records)
        places, exists = locate(sent, stored[order])
        return np.flatnonzero(exists), self._known.take(order[places[exists]])

    def _join(self, records: Array, rows: Ints, earlier: Array) -> None:
        """An actual overrules a row's own y_true. What a row lacks comes from the earlier one."""
        if not (len(self._known) or self._waiting):
            return
        actuals = np.array([self._waiting.get(id, np.nan) for id in self._ids.values])
        is_actual = self._known["is_actual"]
        actuals[self._owners[is_actual]] = self._known["y_true"][is_actual]
        actuals = actuals[self._ids.codes]
        records["is_actual"] = ~np.isnan(actuals)
        records["y_true"] = _or_else(actuals, records["y_true"])
        records["y_true"][rows] = _or_else(records["y_true"][rows], earlier["y_true"])
        if "timestamp" not in self._batch.columns:
            records["timestamp"][rows] = earlier["timestamp"]

    def _store_features(self, addresses: Ints, is_kept: Bools, replaced: Ints) -> None:
        if not self._monitor.definition.features:
            return
        stored = StoredFeatures(self._connection, self._monitor)
        stored.change(dropped=replaced)
        columns = self._batch.features
        if not is_kept.all():
            columns = {name: each.take(np.flatnonzero(is_kept)) for name, each in columns.items()}
        if columns and is_kept.any():
            stored.put(addresses[is_kept], columns, self._budget)

    def _stored_spellings(self, sent: list[str]) -> list[str]:
        """The id "101.0" is 101, unless the monitor knows it under the first spelling already."""
        integers = integer_spellings(sent)
        if not integers:
            return sent
        both = list({*integers, *integers.values()})
        places, _ = self._stored_ids.look_up(both)
        predicted = {both[place] for place in places}
        known = predicted.union(waiting.look_up(self._connection, self._monitor, both))
        respelt = {
            id: integer
            for id, integer in integers.items()
            if id not in predicted and (id not in known or integer in known)
        }
        _refuse_repeats(respelt.get(id, id) for id in dict.fromkeys(sent))
        return [respelt.get(id, id) for id in sent]

    def _update_monitor(self, more_unmatched: int, hours: Ints) -> None:
        monitor = self._monitor
        changes = {}
        oldest = int(hours.min(initial=self._time // HOUR))
        if monitor.oldest_hour is None or oldest < monitor.oldest_hour:
            changes["oldest_hour"] = oldest
        if more_unmatched:
            changes["n_unmatched"] = monitor.n_unmatched + more_unmatched
        second = self._time // SECOND * SECOND
        truth = self._batch.columns.get("y_true", np.nan)
        if second != monitor.last_label_time and not np.isnan(truth).all():
            changes["last_label_time"] = second
        if changes:
            monitor.update(self._connection, **changes)


def _with_inputs(connection: Connection, monitor: Monitor, batch: Batch) -> Monitor:
    """The first predictions settle what all of them hold."""
    columns = batch.columns
    held = monitor.inputs
    sent = Inputs("y_pred" in columns, columns["y_score"].shape[1] if "y_score" in columns else 0)
    if sent == held or not batch.has_predictions:
        return monitor
    if held.names:
        raise InvalidInput(
            f"This monitor's predictions have {held}, and these have {sent}. "
            "Send the same columns, or use another monitor.",
            "y_pred" if sent.has_y_pred != held.has_y_pred else "y_score",
        )
    monitor.update(connection, **sent._asdict())
    return replace(monitor, inputs=sent)


def _refuse_repeats(ids: Iterable[str]) -> None:
    [(commonest, count)] = Counter(ids).most_common(1)
    if count > 1:
        detail = f"The id {quote(commonest)} is in this batch twice, in two spellings. Keep one."
        raise InvalidInput(detail, "id")


def _marked(rows: Ints, n_rows: int) -> Bools:
    marks = np.zeros(n_rows, bool)
    marks[rows] = True
    return marks


def _or_else(values: Floats, fallback: Floats) -> Floats:
    return np.where(np.isnan(values), fallback, values)
