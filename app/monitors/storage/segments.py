"""The values of a monitor's segments, which records hold as codes counted from 0."""

import numpy as np
from pydantic_core import to_json
from sqlalchemy import Connection, bindparam, func, select

from app.core.arrays import Ints
from app.core.budget import Budget
from app.core.columns import Coded
from app.core.resources import SEGMENT_VALUES
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.sql_tables import segment_values
from app.monitors.storage.statements import IsAmong, fetch, upsert

_columns = segment_values.c
_OWN = (_columns.monitor == bindparam("monitor")) & (_columns.segment == bindparam("segment"))
_ALL = select(_columns.value).where(_OWN).order_by(_columns.code)
_SOME = select(_columns.value, _columns.code).where(
    _OWN, IsAmong(_columns.value, bindparam("values"))
)
_COUNT = select(func.count()).where(_OWN)


def values(connection: Connection, monitor: Monitor, segment: str) -> list[str]:
    """In the order of their codes."""
    return list(connection.scalars(_ALL, {"monitor": monitor.id, "segment": segment}))


def encode(
    connection: Connection, monitor: Monitor, segment: str, column: Coded, budget: Budget
) -> Ints:
    own = {"monitor": monitor.id, "segment": segment}
    distinct = list(dict.fromkeys(column.values))
    codes = dict(fetch(connection, _SOME, **own, values=to_json(distinct).decode()))
    if new := [value for value in distinct if value not in codes]:
        n_known = connection.execute(_COUNT, own).scalar_one()
        budget.check(SEGMENT_VALUES, n_known + len(new))
        codes |= {value: code for code, value in enumerate(new, n_known)}
        upsert(connection, segment_values, [(monitor.id, segment, v, codes[v]) for v in new])
    return np.array([codes[value] for value in column.values])[column.codes]
