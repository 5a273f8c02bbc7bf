"""Actuals that came before any prediction of their id."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, bindparam, func, select

from app.monitors.storage.monitor import Monitor
from app.monitors.storage.sql_tables import waiting_actuals
from app.monitors.storage.statements import IsAmong, as_array, fetch, remove, upsert

_columns = waiting_actuals.c
_OWN = _columns.monitor == bindparam("monitor")
_SOME = select(_columns.id, _columns.y_true).where(_OWN, IsAmong(_columns.id, bindparam("ids")))
_COUNT = select(func.count()).where(_OWN, _columns.hour >= bindparam("first"))


def look_up(connection: Connection, monitor: Monitor, ids: Sequence[str]) -> dict[str, float]:
    """PostgreSQL is always asked, so that it always refuses an id that its encoding lacks."""
    if not monitor.n_unmatched and connection.dialect.name == "sqlite":
        return {}
    return dict(fetch(connection, _SOME, monitor=monitor.id, ids=as_array(ids)))


def put(connection: Connection, monitor: Monitor, actuals: dict[str, float], hour: int) -> None:
    rows = [(monitor.id, id, hour, y_true) for id, y_true in actuals.items()]
    upsert(connection, waiting_actuals, rows)


def drop(connection: Connection, monitor: Monitor, ids: Iterable[str]) -> None:
    remove(connection, waiting_actuals, [(monitor.id, id) for id in ids])


def count(connection: Connection, monitor: Monitor) -> int:
    """Those that have not expired."""
    first = monitor.first_hour_to_keep
    return int(fetch(connection, _COUNT, monitor=monitor.id, first=first)[0][0])
