"""Small batches that wait for one monitor go to the store together.

They then share a hop to a thread, the work on the blocks, and one flush to the disk.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from app.capacity.admission import Busy

S = TypeVar("S")
T = TypeVar("T")

_LARGEST_GROUP = 256
_SECONDS_TO_GATHER = 0.003


class _Waiting(NamedTuple, Generic[S, T]):
    sent: S
    outcome: asyncio.Future[T]
    timer: asyncio.TimerHandle


class _Queue(Generic[S, T]):
    """Clients that have just been answered tend to send again, so a group waits briefly for them.

    A lone client never waits.
    """

    def __init__(self) -> None:
        self._waiting: list[_Waiting[S, T]] = []
        self._n_expected = 1
        self._may_go = asyncio.Event()

    def add(self, waiting: _Waiting[S, T]) -> None:
        self._waiting.append(waiting)
        if len(self._waiting) >= self._n_expected:
            self._may_go.set()

    async def next_group(self, n_answered: int) -> list[_Waiting[S, T]]:
        self._n_expected = min(len(self._waiting) + n_answered, _LARGEST_GROUP)
        if len(self._waiting) < self._n_expected:
            self._may_go.clear()
            timer = asyncio.get_running_loop().call_later(_SECONDS_TO_GATHER, self._may_go.set)
            await self._may_go.wait()
            timer.cancel()
        group = self._waiting[:_LARGEST_GROUP]
        del self._waiting[:_LARGEST_GROUP]
        return group


class WriteGroups(Generic[S, T]):
    """One group of a monitor is written at a time, and the next gathers meanwhile."""

    def __init__(
        self, write: Callable[[str, list[S]], Awaitable[Sequence[T | Exception]]], timeout: float
    ) -> None:
        self._write = write
        self._timeout = timeout
        self._queues: dict[str, _Queue[S, T]] = {}
        self._writers: set[asyncio.Task[None]] = set()  # the loop does not keep a task alive

    async def submit(self, monitor: str, sent: S) -> T:
        loop = asyncio.get_running_loop()
        if monitor not in self._queues:
            self._queues[monitor] = _Queue()
            writer = loop.create_task(self._write_all(monitor))
            self._writers.add(writer)
            writer.add_done_callback(self._writers.discard)
        outcome: asyncio.Future[T] = loop.create_future()
        timer = loop.call_later(self._timeout, lambda: _settle(outcome, Busy()))
        self._queues[monitor].add(_Waiting(sent, outcome, timer))
        return await outcome

    async def _write_all(self, monitor: str) -> None:
        group: list[_Waiting[S, T]] = []
        try:
            while group := await self._queues[monitor].next_group(n_answered=len(group)):
                for each in group:
                    each.timer.cancel()
                if group := [each for each in group if not each.outcome.done()]:
                    await self._write_group(monitor, group)
        finally:
            del self._queues[monitor]

    async def _write_group(self, monitor: str, group: list[_Waiting[S, T]]) -> None:
        try:
            results = await self._write(monitor, [each.sent for each in group])
        except Exception as error:
            results = [error] * len(group)
        for each, result in zip(group, results, strict=True):
            _settle(each.outcome, result)


def _settle(outcome: asyncio.Future[T], result: T | Exception) -> None:
    if outcome.done():
        return
    if isinstance(result, Exception):
        outcome.set_exception(result)
    else:
        outcome.set_result(result)
