"""A query's `segment.NAME=…` parameters, applied to stored records."""

from collections.abc import Mapping

import numpy as np
from sqlalchemy import Connection

from app.core.arrays import Array, Bools
from app.monitors.monitor_query import filter_values
from app.monitors.storage import dictionary
from app.monitors.storage.blocks import where
from app.monitors.storage.monitor import NO_VALUE, Monitor

_MISSING = "null"  # unless a segment has this very text


class SegmentFilter:
    def __init__(
        self, connection: Connection, monitor: Monitor, filters: Mapping[str, list[str]]
    ) -> None:
        self._monitor = monitor
        self._is_wanted = {
            name: _wanted_codes(dictionary.codes(connection, monitor, name), texts)
            for name, texts in filters.items()
        }

    def apply(self, records: Array) -> Array:
        for name, is_wanted in self._is_wanted.items():
            records = where(records, is_wanted[self._monitor.segment_codes(records, name)])
        return records


def _wanted_codes(stored: dict[str, int], texts: list[str]) -> Bools:
    """The last mark is for `NO_VALUE`."""
    codes = {_MISSING: NO_VALUE} | stored
    values = (value for text in texts for value in filter_values(text, stored))
    is_wanted = np.zeros(max(codes.values()) + 2, bool)
    is_wanted[[codes[value] for value in values if value in codes]] = True
    return is_wanted
