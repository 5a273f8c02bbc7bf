"""The budgets of requests: one for the event loop, and one for a thread."""

import time
from threading import Event

from app.capacity.memory import Claim, Pool
from app.core.budget import Budget, Resource
from app.core.limits import Limits

_MOST_ON_THE_LOOP = 32 << 20  # bytes


class NeedsThread(Exception):
    """A small request has turned out to ask for much memory."""


class Abandoned(Exception):
    """The client has left, so nobody waits for the answer."""


class LoopBudget(Budget):
    """The event loop cannot wait for memory, so work on it may use only a little."""

    def reserve(self, resource: Resource, n_bytes: int) -> None:  # noqa: ARG002
        if n_bytes > _MOST_ON_THE_LOOP:
            raise NeedsThread


class ThreadBudget(Budget):
    """Reserves from a pool that all requests share, and waits for it up to `timeout` seconds."""

    def __init__(self, limits: Limits, pool: Pool, timeout: float) -> None:
        super().__init__(limits)
        self.client_has_left = Event()
        self._deadline = time.monotonic() + timeout
        self._claim = Claim(pool)

    def may_wait(self) -> bool:
        return not self.client_has_left.is_set() and time.monotonic() < self._deadline

    def reserve(self, resource: Resource, n_bytes: int) -> None:
        self._claim.reserve(resource, n_bytes, self.may_wait)

    def checkpoint(self) -> None:
        if self.client_has_left.is_set():
            raise Abandoned

    def release(self) -> None:
        self._claim.release()
