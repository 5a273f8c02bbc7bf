"""Reuse memory between large requests, and give it back once they stop.

By default glibc unmaps a large block as soon as it is freed, so every temporary array is paid
for again in page faults, and a request of a million rows takes 11 to 25% longer. Other C
libraries are left as they are.
"""

import asyncio
import ctypes
import gc
import mmap
import os
import platform
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from app.capacity.body_pages import BodyPages

_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8
_LARGEST_REUSED_BLOCK = 32 << 20  # the most that glibc allows
_MOST_SPARE = 512 << 20
# pyarrow's own allocator reads CSV a tenth faster, but keeps freed memory that numpy cannot use.
_SPARE_FOR_PYARROW = 128 << 20
_IDLE_SECONDS = 1.0

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


class Allocator:
    """Keeps about `spare` bytes that no request has claimed, at most."""

    def __init__(self, spare: int, release_interval: float = 0) -> None:
        self._spare = min(spare, _MOST_SPARE)
        self.body_pages = BodyPages(most_kept=self._spare)
        self._release_interval = release_interval
        self._next_release = 0.0
        self._is_keeping = False
        self._users = 0
        self._timer: asyncio.TimerHandle | None = None
        self._at_rest = _resident()

    def tune(self) -> None:
        """This changes the whole process, so only the command that serves calls it."""
        if self._spare < _SPARE_FOR_PYARROW:
            os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        if _glibc:
            _glibc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED_BLOCK)
            _glibc.mallopt(_M_TRIM_THRESHOLD, self._spare)
            _glibc.mallopt(_M_ARENA_MAX, 1)  # what one thread frees, any other can use

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Freed memory goes back to the system a moment after the last user has left.

        It does so once in an interval at most, or a client that polls would pay for it each time.
        """
        self._users += 1
        if self._timer:
            self._timer.cancel()
        try:
            yield
        finally:
            self._users -= 1
            if not self._users:
                delay = max(_IDLE_SECONDS, self._next_release - time.monotonic())
                self._timer = asyncio.get_running_loop().call_later(delay, self._rest)

    def shed_excess(self) -> None:
        if _resident() > self._at_rest + self._spare:
            self._release()
        self._is_keeping = True

    def make_room(self) -> None:
        """For work that needs much: its largest arrays get new pages, and not those kept."""
        if self._is_keeping:
            self._is_keeping = False
            self._release()

    def _rest(self) -> None:
        gc.collect()
        self._release()
        self._at_rest = _resident()
        self._next_release = time.monotonic() + self._release_interval

    def _release(self) -> None:
        self.body_pages.drop()
        _give_back()


def _give_back() -> None:
    # Python's cache of methods keeps names that numpy made in passing, and each can keep a whole
    # megabyte of freed objects from the system.
    getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
    if pool := getattr(sys.modules.get("pyarrow"), "default_memory_pool", None):
        pool().release_unused()
    if _glibc:
        _glibc.malloc_trim(0)


def _resident() -> int:
    return int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE if _glibc else 0
