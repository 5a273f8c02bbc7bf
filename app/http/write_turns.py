"""Writes to one monitor wait here, without a thread, so that they never take all the threads."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from app.capacity.admission import Busy
from app.monitors.storage import sqlite_files
from app.settings import Settings

# Half of the lane's threads go to any write, and the rest only to a monitor that has none.
_SHARED_THREADS = 8


class WriteTurns:
    def __init__(self, settings: Settings) -> None:
        # SQLite has one lock for all monitors, so no thread is worth keeping back.
        is_sqlite = sqlite_files.file_in(settings.database_url.get_secret_value())
        self._n_shared = math.inf if is_sqlite else _SHARED_THREADS
        self._timeout = settings.queue_timeout
        self._writes: dict[asyncio.Event, str] = {}  # by arrival; an event is set once it may run

    @asynccontextmanager
    async def turn(self, monitor: str) -> AsyncIterator[bool]:
        """It tells whether the write had to wait."""
        may_run = asyncio.Event()
        self._writes[may_run] = monitor
        try:
            self._admit()
            must_wait = not may_run.is_set()
            if must_wait:
                await self._wait_for(may_run)
            yield must_wait
        finally:
            del self._writes[may_run]
            self._admit()

    def _admit(self) -> None:
        running = [monitor for may_run, monitor in self._writes.items() if may_run.is_set()]
        for may_run, monitor in self._writes.items():
            has_room = len(running) < self._n_shared or monitor not in running
            if has_room and not may_run.is_set():
                may_run.set()
                running.append(monitor)

    async def _wait_for(self, may_run: asyncio.Event) -> None:
        try:
            await asyncio.wait_for(may_run.wait(), self._timeout)
        except TimeoutError:
            raise Busy from None
