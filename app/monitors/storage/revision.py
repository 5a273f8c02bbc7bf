"""A new definition for a monitor that has rows. It may grow, and must leave their meaning alone."""

from dataclasses import replace

from sqlalchemy import Connection

from app.core.errors import Conflict
from app.core.messages import quote
from app.monitors.definition import Definition
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.stored_ids import StoredIds
from app.monitors.storage.stored_records import StoredRecords


def revised(connection: Connection, locked: Monitor, sent: Definition) -> Definition:
    old = locked.definition
    if changed := sent.conflicts_with(old):
        raise Conflict(
            f"This change to {' and '.join(changed)} would reinterpret the stored rows. Segments "
            "and features can only be added. Use another name, and GET rows to take them along."
        )
    if sent.threshold is not None and locked.inputs.has_y_pred:
        raise Conflict("The stored rows bring their own y_pred. Leave threshold out.")
    definition = sent.grown_from(old)
    if old.model_segment not in (None, definition.model_segment):
        _check_rows_stay_apart(connection, replace(locked, definition=definition))
    return definition


def _check_rows_stay_apart(connection: Connection, monitor: Monitor) -> None:
    stored_ids = StoredIds(connection, monitor)
    for addresses in stored_ids.shared():
        models = monitor.models_of(StoredRecords(connection, monitor).at(addresses))
        seen = set()
        for id, model in zip(stored_ids.at(addresses).tolist(), models.tolist(), strict=True):
            if (id, model) in seen:
                raise Conflict(
                    f"The id {quote(id)} has predictions of several models, which this "
                    "model_segment would not tell apart. Keep it, or delete those rows first."
                )
            seen.add((id, model))
