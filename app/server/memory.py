"""Memory is claimed before it is used, from pools that all workers share."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from app.core.errors import LimitExceeded, Unavailable
from app.core.limits import Limits
from app.server import costs
from app.server.counters import Counters

POLL_SECONDS = 0.005  # another process may free the memory, and it cannot wake this one
_PATIENCE_OF_A_HOLDER = 1.0  # two claims that both want more may be waiting for each other


class Busy(Unavailable):
    def __init__(self) -> None:
        super().__init__("The service is busy with other requests. Try again shortly.")


class Pool:
    def __init__(self, size: int, n_workers: int) -> None:
        self.size = size
        self._taken = Counters(n_workers, 1)
        self._lock = threading.Lock()

    def become(self, worker: int) -> None:
        """What a dead worker had taken is free again."""
        self._taken.become(worker)
        self._taken.own[0] = 0

    @property
    def free(self) -> int:
        return self.size - self._taken.total(0)

    def take(self, n_bytes: int, *, leave: int = 0) -> bool:
        """Take first and look afterwards: two workers may both step back, but not both go on."""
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

    def __init__(self, pool: Pool, is_wanted: Callable[[], bool]) -> None:
        self._pool = pool
        self._is_wanted = is_wanted
        self._needs: dict[str, int] = {}
        self._held = 0

    def reserve(self, purpose: str, n_bytes: int) -> None:
        needs = self._needs | {purpose: max(n_bytes, self._needs.get(purpose, 0))}
        total = sum(needs.values())
        self._pool.check(total)
        began = time.monotonic()
        while total > self._held and not self._pool.take(total - self._held):
            in_the_way = self._held and time.monotonic() - began > _PATIENCE_OF_A_HOLDER
            if in_the_way or not self._is_wanted():
                raise Busy
            time.sleep(POLL_SECONDS)
        self._needs = needs
        self._held = total

    def release(self) -> None:
        self._pool.add(-self._held)
        self._needs = {}
        self._held = 0


_meter: ContextVar[Callable[[str, int], None] | None] = ContextVar("meter", default=None)


@contextmanager
def metered(meter: Callable[[str, int], None]) -> Iterator[None]:
    """Send the reservations that this thread makes to `meter`."""
    token = _meter.set(meter)
    try:
        yield
    finally:
        _meter.reset(token)


def reserve(purpose: str, n_bytes: int) -> None:
    """Hold memory until the current work ends. Of the amounts for one purpose, the most counts."""
    if meter := _meter.get():
        meter(purpose, n_bytes)


class MeteredLimits(Limits):
    """Work checks a limit just before it allocates, which makes that the moment to reserve."""

    def check(self, name: str, amount: float, what: str, alternative: str) -> None:
        super().check(name, amount, what, alternative)
        if cost := costs.OF_CHECKED.get(name):
            reserve(what, int(cost(amount)))
