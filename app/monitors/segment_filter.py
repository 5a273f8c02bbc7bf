"""A query's `segment.NAME=…` parameters, applied to stored records."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np
from sqlalchemy import Connection

from app.core.arrays import Array, Bools
from app.monitors.storage import dictionary
from app.monitors.storage.blocks import where
from app.monitors.storage.monitor import NO_VALUE, Monitor
from app.prepare.groups import as_key

MISSING = "null"  # unless a segment has this very text


class SegmentFilter:
    def __init__(
        self,
        connection: Connection,
        monitor: Monitor,
        filters: Mapping[str, list[str]],
        splits_phrases: bool = True,
    ) -> None:
        """A phrase is text with a space after a comma, such as `Acme, Inc.`."""
        self._monitor = monitor
        self._is_wanted = {
            name: _wanted_codes(dictionary.codes(connection, monitor, name), texts, splits_phrases)
            for name, texts in filters.items()
        }

    def apply(self, records: Array) -> Array:
        for name, is_wanted in self._is_wanted.items():
            records = where(records, is_wanted[self._monitor.segment_codes(records, name)])
        return records


def _wanted_codes(stored: dict[str, int], texts: list[str], splits_phrases: bool) -> Bools:
    """The last mark is for `NO_VALUE`."""
    codes = {MISSING: NO_VALUE} | stored
    values: list[str | None] = []
    for text in texts:
        values += _listed_values(text, stored) if splits_phrases or ", " not in text else [text]
    is_wanted = np.zeros(max(codes.values()) + 2, bool)
    is_wanted[[codes[value] for value in values if value in codes]] = True
    return is_wanted


def _listed_values(text: str, known: Collection[str]) -> Iterator[str | None]:
    """A list with commas. Items that together spell one of the segment's values are that one."""
    items = text.split(",")
    longest = 1 + max((value.count(",") for value in known), default=0)
    start = 0
    while start < len(items):
        runs = (",".join(items[start : start + n]) for n in range(longest, 1, -1))
        found = next((run for run in runs if run in known), items[start])
        yield as_key(found if found in known else found.strip())
        start += 1 + found.count(",")
