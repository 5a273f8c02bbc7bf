"""Memory is claimed before it is used, from a pool that all workers share."""

import threading

from app.capacity.counters import Counters
from app.core.errors import LimitExceeded

SMALL_BODY = 1 << 19  # about a millisecond of work


class Pool:
    def __init__(self, size: int, n_workers: int, margin: int = 0) -> None:
        """Only small requests may take the last `margin` bytes, so large ones never block them."""
        self._size = size
        self.margin = margin
        self._taken = Counters(n_workers, 1)
        self._set_aside = Counters(n_workers, 1)
        self._lock = threading.Lock()

    def assign_worker(self, worker: int) -> None:
        """Count this process as that worker. What a dead one of that number held is freed."""
        for counters in (self._taken, self._set_aside):
            counters.assign_worker(worker)
            counters.own[0] = 0

    def set_aside(self, n_bytes: int) -> None:
        """This worker keeps so much for good, so no request may wait for it."""
        self._set_aside.own[0] = n_bytes

    @property
    def size(self) -> int:
        return self._size - self._set_aside.total(0)

    @property
    def most(self) -> int:
        """For one request."""
        return self.size - self.margin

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

    def margin_for(self, body_size: int, n_bytes: int = 0) -> int:
        """What a request has to leave for small ones, if its work takes `n_bytes`."""
        is_small = body_size <= SMALL_BODY and n_bytes <= self.margin // 2
        return 0 if is_small else self.margin

    def check(self, n_bytes: int) -> None:
        """Refuse what would not fit however long it waited."""
        if n_bytes > self.most:
            raise LimitExceeded(
                f"This request needs {n_bytes / 1e6:,.0f} MB of memory or more, past the limit of "
                f"{self.most / 1e6:,.0f} MB (a share of SCORELINE_MEMORY_BYTES). "
                "Send fewer rows, groups or classes, or equal rows as weights."
            )
