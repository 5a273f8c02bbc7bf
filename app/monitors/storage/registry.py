"""The monitors of a database: defining, finding, describing and deleting them."""

from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, func, insert, select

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
_EXPIRING = (sql_tables.blocks, sql_tables.ids, sql_tables.receipts)


def every(connection: Connection) -> list[Monitor]:
    return list(map(Monitor.of, connection.execute(select(monitors).order_by(monitors.c.name))))


def find(connection: Connection, name: str) -> Monitor | None:
    return next(map(Monitor.of, fetch(connection, _BY_NAME, name=name)), None)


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
    connection.execute(delete(monitors).where(monitors.c.id == monitor.id))
    for table in (*_EXPIRING, sql_tables.segment_values):
        connection.execute(delete(table).where(table.c.monitor == monitor.id))


def expire(connection: Connection, monitor: Monitor) -> Monitor:
    """Delete what is past the monitor's retention."""
    monitor = monitor.current(connection, lock=True)
    if monitor.has_expired_rows():
        first = monitor.first_hour_to_keep()
        for table in _EXPIRING:
            expired = (table.c.monitor == monitor.id) & (table.c.hour < first)
            connection.execute(delete(table).where(expired))
        waiting = select(func.count()).where(ids.c.monitor == monitor.id, ids.c.position.is_(None))
        monitor.update(connection, oldest_hour=first, n_unmatched=connection.scalar(waiting))
    return monitor.current(connection)


def page(connection: Connection, monitor: Monitor) -> MonitorPage:
    totals = Blocks(connection, monitor).totals()
    definition = monitor.definition
    n_rows = totals.n_rows or 0
    n_labelled = totals.n_labelled or 0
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
        "n_unmatched_actuals": monitor.n_unmatched,
        "first_prediction_time": _time(totals.first_time),
        "last_prediction_time": _time(totals.last_time),
        "last_label_time": _time(monitor.last_label_time),
        "created_time": as_datetime(monitor.created_time),
    }


def _time(time: int | None) -> datetime | None:
    return None if time is None else as_datetime(time)
