"""What work holds while it runs on a thread: memory and, if it is slow, a place in its lane.

Work never waits while it holds either, so no two requests can wait for each other. If it cannot
have what it needs at once, it makes way: it gives up all it has, waits, and begins again.
"""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from app.capacity.allocator import Allocator
from app.capacity.memory import Pool

_STEP = 1 << 18  # bytes taken ahead, since most reservations are tiny
_QUICK_SECONDS = 0.1  # of processor time, which a busy machine or a slow database does not stretch


class MustWait(Exception):
    """The work needs something that other requests hold."""


class Abandoned(Exception):
    """The client has left, so nobody waits for the answer."""


class Lane:
    """Threads for one kind of work. Slow work may fill only some, and the rest serve quick work."""

    def __init__(self, n_threads: int, n_slow: int) -> None:
        self.threads = ThreadPoolExecutor(n_threads)
        self.slow_places = threading.Semaphore(n_slow)


class Turn:
    """It remembers what the work has turned out to need, so that the next attempt has it."""

    def __init__(self, lane: Lane, pool: Pool, allocator: Allocator, body_size: int = 0) -> None:
        self.lane = lane
        self.is_abandoned = False
        self._pool = pool
        self._allocator = allocator
        self._body_size = body_size  # its upload holds this much of the pool already
        self._needed = 0
        self._held = 0
        self._is_slow = False
        self._has_place = False
        self._lock = threading.Lock()  # the work may have helper threads
        self.begin()

    def begin(self) -> None:
        """Called on the thread that does the work."""
        self._thread = threading.get_ident()
        self._surely_quick_until = time.monotonic() + _QUICK_SECONDS
        self._quick_until = time.thread_time() + _QUICK_SECONDS

    def grow_to(self, n_bytes: int) -> None:
        if n_bytes > self._held:
            self._pool.check(self._body_size + n_bytes)
            self._needed = min(n_bytes + _STEP, self._pool.most - self._body_size)
            self._take_or_make_way()
            if self._pool.free < self._pool.size // 3:
                self._allocator.make_room()

    def checkpoint(self) -> None:
        if self.is_abandoned:
            raise Abandoned
        if not self._has_place and self._has_proved_slow():
            self._is_slow = True
            self._take_or_make_way()

    def resume(self) -> bool:
        """Take all that the last attempt needed, or nothing."""
        if self._take():
            return True
        self.release()
        return False

    def release(self) -> None:
        with self._lock:
            self._pool.add(-self._held)
            self._held = 0
            if self._has_place:
                self.lane.slow_places.release()
            self._has_place = False

    def _has_proved_slow(self) -> bool:
        """The clock is read first, since processor time takes a system call."""
        if threading.get_ident() != self._thread:  # the work has helpers
            return True
        may_be_slow = time.monotonic() > self._surely_quick_until
        return may_be_slow and time.thread_time() > self._quick_until

    def _take_or_make_way(self) -> None:
        if not self._take():
            raise MustWait

    def _take(self) -> bool:
        with self._lock:
            return self._take_place() and self._take_memory()

    def _take_place(self) -> bool:
        if self._is_slow and not self._has_place:
            self._has_place = self.lane.slow_places.acquire(blocking=False)
        return self._has_place or not self._is_slow

    def _take_memory(self) -> bool:
        more = self._needed - self._held
        margin = self._pool.margin_for(self._body_size, self._needed)
        if more and self._pool.take(more, leave=margin):
            self._held = self._needed
        return self._held == self._needed
