"""The texts of a monitor's segments and features, which are stored as codes counted from 0."""

from collections.abc import Collection, Sequence

import numpy as np
from sqlalchemy import Connection, bindparam, func, select

from app.core.arrays import Ints
from app.core.budget import Budget
from app.core.resources import FEATURE_VALUES, SEGMENT_VALUES
from app.monitors.storage.monitor import NO_VALUE, Monitor
from app.monitors.storage.sql_tables import segment_values
from app.monitors.storage.statements import IsAmong, as_array, fetch, insert, remove

_columns = segment_values.c
_OWN = (_columns.monitor == bindparam("monitor")) & (_columns.segment == bindparam("name"))
_ALL = select(_columns.value, _columns.code).where(_OWN)
_SOME = _ALL.where(IsAmong(_columns.value, bindparam("values")))
_EXTENT = select(func.count(), func.coalesce(func.max(_columns.code) + 1, 0)).where(_OWN)


def codes(connection: Connection, monitor: Monitor, name: str) -> dict[str, int]:
    return dict(fetch(connection, _ALL, monitor=monitor.id, name=name))


def texts(connection: Connection, monitor: Monitor, name: str) -> list[str | None]:
    """By their codes, and then None, which is where `NO_VALUE` leads."""
    by_code = {code: text for text, code in codes(connection, monitor, name).items()}
    return [by_code.get(code) for code in range(max(by_code, default=-1) + 2)]


def encode(
    connection: Connection,
    monitor: Monitor,
    name: str,
    values: Sequence[str | None],
    budget: Budget,
) -> Ints:
    """The code of each value. Those that are new get theirs now."""
    own = {"monitor": monitor.id, "name": name}
    distinct = [value for value in dict.fromkeys(values) if value is not None]
    known = dict(fetch(connection, _SOME, **own, values=as_array(distinct)))
    if new := [value for value in distinct if value not in known]:
        ((n_known, first),) = fetch(connection, _EXTENT, **own)
        limited = FEATURE_VALUES if name in monitor.definition.features else SEGMENT_VALUES
        budget.check(limited, n_known + len(new))
        known |= {value: code for code, value in enumerate(new, first)}
        insert(connection, segment_values, [(monitor.id, name, v, known[v]) for v in new])
    return np.array([known.get(value, NO_VALUE) for value in values], np.int64)


def keep_only(connection: Connection, monitor: Monitor, name: str, used: Collection[int]) -> None:
    unused = (text for text, code in codes(connection, monitor, name).items() if code not in used)
    remove(connection, segment_values, [(monitor.id, name, text) for text in unused])
