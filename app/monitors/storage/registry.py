"""The monitors of a database: defining, finding, describing and deleting them."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from sqlalchemy import Column, Connection, Table, bindparam, delete, func, insert, select

from app.core.clock import as_datetime, now
from app.core.errors import LimitExceeded, NotFound
from app.core.messages import nearest, quote
from app.monitors.definition import Definition, TimeRange
from app.monitors.storage import sql_tables, waiting
from app.monitors.storage.addresses import PER_HOUR
from app.monitors.storage.monitor import Inputs, Monitor, block_bytes_for
from app.monitors.storage.revision import revised
from app.monitors.storage.sql_tables import monitors
from app.monitors.storage.statements import fetch
from app.monitors.storage.stored_records import StoredRecords
from app.schemas.monitors import MonitorDefinition, MonitorPage, ShownRange

_BY_NAME = select(monitors).where(monitors.c.name == bindparam("name"))
_LOCKED_BY_NAME = _BY_NAME.with_for_update()
_BLOCKS = (sql_tables.record_blocks, sql_tables.feature_blocks, sql_tables.id_blocks)
_BY_ADDRESS = (*(table.c.start for table in _BLOCKS), sql_tables.id_index.c.address)
_BY_HOUR = (sql_tables.waiting_actuals.c.hour, sql_tables.receipts.c.hour)
_OWNED = (*(column.table for column in _BY_ADDRESS + _BY_HOUR), sql_tables.segment_values)


def every(connection: Connection) -> list[Monitor]:
    return list(map(Monitor.of, connection.execute(select(monitors).order_by(monitors.c.name))))


def find(connection: Connection, name: str) -> Monitor | None:
    return next(map(Monitor.of, fetch(connection, _BY_NAME, name=name)), None)


def lock(connection: Connection, name: str) -> bool:
    """Wait for the writers of this monitor, and tell whether there is one."""
    return bool(fetch(connection, _LOCKED_BY_NAME, name=name))


def not_found(name: str, others: list[Monitor]) -> NotFound:
    hint = nearest(name, [each.name for each in others])
    return NotFound(f"There is no monitor {quote(name)}. Create it with PUT. {hint}")


def define(connection: Connection, name: str, sent: MonitorDefinition, most: int) -> bool:
    """Whether the monitor is new."""
    old = find(connection, name)
    definition = Definition.of(sent, old.definition if old else None)
    if old is None:
        _check_room(connection, most)
        _create(connection, name, definition)
    else:
        _redefine(connection, old.current(connection, lock=True), definition)
    return old is None


def _create(connection: Connection, name: str, definition: Definition) -> None:
    statement = insert(monitors).values(
        name=name,
        definition=definition.to_json(),
        n_unmatched=0,
        created_time=now(),
        block_bytes=block_bytes_for(connection),
        **Inputs()._asdict(),
    )
    connection.execute(statement)


def _redefine(connection: Connection, locked: Monitor, definition: Definition) -> None:
    if locked.oldest_hour is not None:  # it has had a batch
        locked.update(connection, definition=revised(connection, locked, definition).to_json())
    elif definition.conflicts_with(locked.definition):
        # It gets a new id, so that a batch which was read for the old definition is refused.
        remove(connection, locked)
        _create(connection, locked.name, definition)
    else:
        locked.update(connection, definition=definition.to_json())


def _check_room(connection: Connection, most: int) -> None:
    if connection.execute(select(func.count()).select_from(monitors)).scalar_one() >= most:
        raise LimitExceeded(
            f"There are {most:,} monitors, which is the limit (SCORELINE_MAX_MONITORS). "
            "Delete one, or keep several models in one monitor with a model_segment."
        )


def remove(connection: Connection, monitor: Monitor) -> None:
    forget(connection, monitor)
    remove_rows(connection, monitor.id)


def forget(connection: Connection, monitor: Monitor) -> None:
    """Its rows are then orphans, which nothing shows: no other monitor ever gets its id."""
    connection.execute(delete(monitors).where(monitors.c.id == monitor.id))


def remove_rows(connection: Connection, monitor_id: int) -> None:
    for table in _OWNED:
        connection.execute(delete(table).where(table.c.monitor == monitor_id))


def orphans(connection: Connection) -> set[int]:
    """The ids of forgotten monitors that still have rows."""
    owners = {owner for table in _OWNED for owner in _owners(connection, table)}
    return owners - set(connection.scalars(select(monitors.c.id)))


def expire(connection: Connection, locked: Monitor) -> Monitor:
    """Delete what is past the monitor's retention."""
    if not locked.has_expired_rows():
        return locked
    first = locked.first_hour_to_keep
    for column in _BY_ADDRESS:
        _delete_before(connection, locked, column, first * PER_HOUR)
    for column in _BY_HOUR:
        _delete_before(connection, locked, column, first)
    locked.update(connection, oldest_hour=first, n_unmatched=waiting.count(connection, locked))
    return locked.current(connection)


def page(connection: Connection, monitor: Monitor) -> MonitorPage:
    totals = StoredRecords(connection, monitor).totals()
    definition = monitor.definition
    n_rows = totals.n_rows or 0
    n_labelled = totals.n_labelled or 0
    n_unmatched = monitor.n_unmatched
    if n_unmatched and monitor.has_expired_rows():
        n_unmatched = waiting.count(connection, monitor)
    return {
        "name": monitor.name,
        "task": definition.task,
        "labels": definition.labels,
        "pos_label": definition.pos_label,
        "threshold": definition.threshold,
        "unknown_predictions": definition.unknown_predictions,
        "segments": definition.segments,
        "features": definition.features,
        "model_segment": definition.model_segment,
        "reference": _shown(definition.reference),
        "label_delay": definition.label_delay,
        "retention_days": definition.retention_days,
        "window": definition.window,
        "inputs": monitor.inputs.names,
        "n_predictions": n_rows,
        "n_labelled": n_labelled,
        "label_coverage": n_labelled / n_rows if n_rows else None,
        "n_unmatched_actuals": n_unmatched,
        "first_prediction_time": _time(totals.first_time),
        "last_prediction_time": _time(totals.last_time),
        "last_label_time": _time(monitor.last_label_time),
        "created_time": as_datetime(monitor.created_time),
    }


def _delete_before(connection: Connection, monitor: Monitor, column: Column[Any], end: int) -> None:
    table = column.table
    connection.execute(delete(table).where(table.c.monitor == monitor.id, column < end))


def _owners(connection: Connection, table: Table) -> Iterator[int]:
    """One step through the index for each monitor, where DISTINCT would read every row."""
    following = select(func.min(table.c.monitor)).where(table.c.monitor > bindparam("last"))
    last = 0
    while last := connection.execute(following, {"last": last}).scalar_one():
        yield last


def _shown(times: TimeRange | None) -> ShownRange | None:
    return times and {"from": as_datetime(times.start), "to": as_datetime(times.end)}


def _time(time: int | None) -> datetime | None:
    return None if time is None else as_datetime(time)
