"""Memory is claimed before it is used, from pools that all workers share."""

import threading
import time
from collections.abc import Callable, Hashable

from app.capacity.counters import Counters
from app.core.errors import LimitExceeded, Unavailable

POLL_SECONDS = 0.005  # another process may free the memory, and it cannot wake this one
_HOLDER_TIMEOUT = 1.0  # seconds: two claims that both want more may be waiting for each other


class Busy(Unavailable):
    def __init__(self) -> None:
        super().__init__("The service is busy with other requests. Try again shortly.")


class Pool:
    def __init__(self, size: int, n_workers: int) -> None:
        self.size = size
        self._taken = Counters(n_workers, 1)
        self._lock = threading.Lock()

    def assign_worker(self, worker: int) -> None:
        """Count this process as that worker. What a dead one of that number held is freed."""
        self._taken.assign_worker(worker)
        self._taken.own[0] = 0

    @property
    def free(self) -> int:
        return self.size - self._taken.total(0)

    def take(self, n_bytes: int, *, leave: int = 0) -> bool:
        """Adding before checking needs no lock: two workers may both fail, but not both pass."""
        self.add(n_bytes)
        fits = self.free >= leave
        if not fits:
            self.add(-n_bytes)
        return fits

    def add(self, n_bytes: int) -> None:
        with self._lock:
            self._taken.own[0] += n_bytes

    def check(self, n_bytes: int, *, leave: int = 0) -> None:
        """Refuse what would not fit however long it waited."""
        if n_bytes > self.size - leave:
            raise LimitExceeded(
                f"This request needs about {n_bytes / 1e6:,.0f} MB of memory, past the limit of "
                f"{(self.size - leave) / 1e6:,.0f} MB (a share of SCORELINE_MEMORY_BYTES). "
                "Send fewer rows, groups or classes, or equal rows as weights."
            )


class Claim:
    """What one piece of work holds. It grows as the work learns its own size."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._needs: dict[Hashable, int] = {}
        self._held = 0

    def reserve(self, purpose: Hashable, n_bytes: int, may_wait: Callable[[], bool]) -> None:
        """Purposes add up. Of the amounts for one purpose, the largest counts."""
        more = n_bytes - self._needs.get(purpose, 0)
        if more <= 0:
            return
        self._pool.check(self._held + more)
        began = time.monotonic()
        while not self._pool.take(more):
            may_block_others = self._held and time.monotonic() - began > _HOLDER_TIMEOUT
            if may_block_others or not may_wait():
                raise Busy
            time.sleep(POLL_SECONDS)
        self._needs[purpose] = n_bytes
        self._held += more

    def release(self) -> None:
        self._pool.add(-self._held)
        self._needs.clear()
        self._held = 0
