"""The values of a monitor's segments, which records hold as codes counted from 0."""

import json

import numpy as np
from sqlalchemy import Connection, bindparam, func, select

from app.core.arrays import Ints
from app.core.limits import Limits
from app.decoding.columns import Coded
from app.monitors.monitor import Monitor
from app.monitors.statements import IsAmong, fetch, upsert
from app.monitors.tables import segment_values
from app.schemas.groups import sorted_keys

_c = segment_values.c
_OWN = (_c.monitor == bindparam("monitor")) & (_c.segment == bindparam("segment"))
_ALL = select(_c.value).where(_OWN).order_by(_c.code)
_SOME = select(_c.value, _c.code).where(_OWN, IsAmong(_c.value, bindparam("values")))
_COUNT = select(func.count()).where(_OWN)


def values(connection: Connection, monitor: Monitor, segment: str) -> list[str]:
    """In the order of their codes."""
    return list(connection.scalars(_ALL, {"monitor": monitor.id, "segment": segment}))


def in_order(texts: list[str]) -> list[str]:
    """As `group_by` sorts its keys."""
    return sorted_keys(Coded(np.arange(len(texts)), texts)).values


def encode(
    connection: Connection, monitor: Monitor, segment: str, column: Coded, limits: Limits
) -> Ints:
    own = {"monitor": monitor.id, "segment": segment}
    distinct = list(dict.fromkeys(column.values))
    codes = dict(fetch(connection, _SOME, **own, values=json.dumps(distinct)))
    if new := [value for value in distinct if value not in codes]:
        n_known = connection.execute(_COUNT, own).scalar_one()
        alternative = "A segment is for a few kinds of row, not for ids."
        limits.check("max_groups", n_known + len(new), "values of one segment", alternative)
        codes |= {value: code for code, value in enumerate(new, n_known)}
        upsert(connection, segment_values, [(monitor.id, segment, v, codes[v]) for v in new])
    return np.array([codes[value] for value in column.values])[column.codes]
