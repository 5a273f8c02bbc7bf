"""The monitors of a database: defining, finding, describing and deleting them."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import Connection, Table, bindparam, delete, func, insert, select

from app.core.clock import as_datetime, now
from app.core.errors import Conflict, LimitExceeded, NotFound
from app.core.messages import nearest, quote
from app.monitors.definition import Definition
from app.monitors.storage import sql_tables
from app.monitors.storage.blocks import Blocks
from app.monitors.storage.monitor import Inputs, Monitor
from app.monitors.storage.sql_tables import ids, monitors
from app.monitors.storage.statements import fetch
from app.schemas.monitors import MonitorPage

_BY_NAME = select(monitors).where(monitors.c.name == bindparam("name"))
_LOCKED_BY_NAME = _BY_NAME.with_for_update()
_EXPIRING = (sql_tables.blocks, sql_tables.ids, sql_tables.receipts)
_OWNED = (*_EXPIRING, sql_tables.segment_values)


def every(connection: Connection) -> list[Monitor]:
    return list(map(Monitor.of, connection.execute(select(monitors).order_by(monitors.c.name))))


def find(connection: Connection, name: str) -> Monitor | None:
    return next(map(Monitor.of, fetch(connection, _BY_NAME, name=name)), None)


def lock(connection: Connection, name: str) -> None:
    """Wait for the writers of this monitor, if there is one."""
    fetch(connection, _LOCKED_BY_NAME, name=name)


def not_found(name: str, others: list[Monitor]) -> NotFound:
    hint = nearest(name, [each.name for each in others])
    return NotFound(f"There is no monitor {quote(name)}. Create it with PUT. {hint}")


def define(connection: Connection, name: str, definition: Definition, most: int) -> bool:
    """Whether the monitor is new."""
    text = definition.to_json()
    if old := find(connection, name):
        old = old.current(connection, lock=True)
        changed = [k for k, v in definition.meaning.items() if old.definition.meaning[k] != v]
        if not changed:
            old.update(connection, definition=text)
            return False
        if old.oldest_hour is not None:
            raise Conflict(
                f"A change to {' and '.join(changed)} would reinterpret the stored rows. "
                "Use another name, or delete the monitor first."
            )
        remove(connection, old)
    elif connection.execute(select(func.count()).select_from(monitors)).scalar_one() >= most:
        raise LimitExceeded(
            f"There are {most:,} monitors, which is the limit (SCORELINE_MAX_MONITORS). "
            "Delete one, or tell models apart by a segment."
        )
    state = {"n_unmatched": 0, "created_time": now(), **Inputs()._asdict()}
    connection.execute(insert(monitors).values(name=name, definition=text, **state))
    return old is None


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
    first = locked.first_hour_to_keep()
    for table in _EXPIRING:
        connection.execute(delete(table).where(table.c.monitor == locked.id, table.c.hour < first))
    n_unmatched = _count_unmatched(connection, locked, first)
    locked.update(connection, oldest_hour=first, n_unmatched=n_unmatched)
    return locked.current(connection)


def page(connection: Connection, monitor: Monitor) -> MonitorPage:
    totals = Blocks(connection, monitor).totals()
    definition = monitor.definition
    n_rows = totals.n_rows or 0
    n_labelled = totals.n_labelled or 0
    n_unmatched = monitor.n_unmatched
    if n_unmatched and monitor.has_expired_rows():
        n_unmatched = _count_unmatched(connection, monitor, monitor.first_hour_to_keep())
    return {
        "name": monitor.name,
        "task": definition.task,
        "labels": definition.labels,
        "pos_label": definition.pos_label,
        "threshold": definition.threshold,
        "segments": definition.segments,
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


def _count_unmatched(connection: Connection, monitor: Monitor, first_hour: int) -> int:
    waiting = ids.c.monitor == monitor.id, ids.c.position.is_(None), ids.c.hour >= first_hour
    return connection.execute(select(func.count()).where(*waiting)).scalar_one()


def _owners(connection: Connection, table: Table) -> Iterator[int]:
    """One step through the index for each monitor, where DISTINCT would read every row."""
    following = select(func.min(table.c.monitor)).where(table.c.monitor > bindparam("last"))
    last = 0
    while last := connection.execute(following, {"last": last}).scalar_one():
        yield last


def _time(time: int | None) -> datetime | None:
    return None if time is None else as_datetime(time)
