"""Deleting rows that are no longer shown. It needs room on the disk, so no read relies on it."""

import time
from collections.abc import Iterable

from app.core.errors import Unavailable
from app.monitors.storage import registry, sqlite_files
from app.monitors.storage.database import Database
from app.monitors.storage.monitor import Monitor

_RETRY_SECONDS = 60


class Housekeeping:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._next_try = 0.0
        self._must_recover = True  # an earlier process may have met a full disk

    def run(self, monitors: Iterable[Monitor]) -> None:
        """Whichever request first finds something to delete does so."""
        if time.monotonic() < self._next_try:
            return
        try:
            for monitor in filter(Monitor.has_expired_rows, monitors):
                self._expire(monitor)
            if self._must_recover:
                self.recover()
        except Unavailable:
            self._postpone()

    def recover(self) -> None:
        """Finish the deletions that a full disk cut short, and be ready for the next one."""
        self._must_recover = False
        if self._database.file is None:
            return
        try:
            self._remove_orphans()
            has_recovered = sqlite_files.keep_spare_room(self._database.file)
        except Unavailable:
            has_recovered = False
        if not has_recovered:
            self._must_recover = True
            self._postpone()

    def _expire(self, monitor: Monitor) -> None:
        with self._database.writing() as connection:
            if locked := monitor.lock_if_free(connection):
                registry.expire(connection, locked)

    def _remove_orphans(self) -> None:
        with self._database.reading() as connection:
            orphans = registry.orphans(connection)
        for monitor_id in orphans:
            with self._database.writing() as connection:
                registry.remove_rows(connection, monitor_id)

    def _postpone(self) -> None:
        self._next_try = time.monotonic() + _RETRY_SECONDS
