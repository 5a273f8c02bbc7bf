"""The budgets of requests: one for the event loop, and one for a thread."""

import time

from app.capacity.turns import Turn
from app.core.budget import Budget, Resource
from app.core.limits import Limits

_NEGLIGIBLE = 1 << 12  # bytes
_MOST_BYTES_ON_THE_LOOP = 16 << 20
_MOST_SECONDS_ON_THE_LOOP = 0.025


class NeedsThread(Exception):
    """A small request has turned out to take much memory or time."""


class CountingBudget(Budget):
    """Adds up the reservations. A copy of it shares them."""

    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self._reserved: dict[Resource, int] = {}

    def reserve(self, resource: Resource, n_bytes: int) -> None:
        self.checkpoint()
        if n_bytes < _NEGLIGIBLE and not resource.adds_up:
            return
        before = self._reserved.get(resource, 0)
        more = n_bytes if resource.adds_up else n_bytes - before
        if more > 0:
            self.hold(sum(self._reserved.values()) + more)
            self._reserved[resource] = before + more

    def release(self, *resources: Resource) -> None:
        for resource in resources:
            self._reserved.pop(resource, None)

    def release_all(self) -> None:
        self._reserved.clear()

    def reserved(self, resource: Resource) -> int:
        return self._reserved.get(resource, 0)

    def hold(self, n_bytes: int) -> None:
        """Make sure of this much in all, or raise."""
        raise NotImplementedError


class LoopBudget(CountingBudget):
    """Every other request waits for the event loop, so work on it may take only a little."""

    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self._deadline = time.monotonic() + _MOST_SECONDS_ON_THE_LOOP / 2
        self._processor_deadline: float | None = None

    def checkpoint(self) -> None:
        """A busy machine stretches the clock, so the second half is timed on the processor."""
        if time.monotonic() < self._deadline:
            return
        if self._processor_deadline is None:  # reading it is a system call
            self._processor_deadline = time.thread_time() + _MOST_SECONDS_ON_THE_LOOP / 2
        elif time.thread_time() > self._processor_deadline:
            raise NeedsThread

    def hold(self, n_bytes: int) -> None:
        if n_bytes > _MOST_BYTES_ON_THE_LOOP:
            raise NeedsThread


class ThreadBudget(CountingBudget):
    """For one attempt at some work. Its turn keeps the most that it has needed at once."""

    def __init__(self, limits: Limits, turn: Turn) -> None:
        super().__init__(limits)
        self._turn = turn

    def checkpoint(self) -> None:
        self._turn.checkpoint()

    def hold(self, n_bytes: int) -> None:
        self._turn.grow_to(n_bytes)
