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
_TURNS_TO_ARRIVE = 3  # of the event loop, from a socket to `submit`


class _Waiting(NamedTuple, Generic[S, T]):
    sent: S
    outcome: asyncio.Future[T]
    timer: asyncio.TimerHandle


class WriteGroups(Generic[S, T]):
    """No write waits for company: a group is whatever came while the one before was written."""

    def __init__(
        self, write: Callable[[str, list[S]], Awaitable[Sequence[T | Exception]]], timeout: float
    ) -> None:
        self._write = write
        self._timeout = timeout
        self._waiting: dict[str, list[_Waiting[S, T]]] = {}
        self._writers: set[asyncio.Task[None]] = set()  # the loop does not keep a task alive

    async def submit(self, monitor: str, sent: S) -> T:
        loop = asyncio.get_running_loop()
        if monitor not in self._waiting:
            self._waiting[monitor] = []
            writer = loop.create_task(self._write_all(monitor))
            self._writers.add(writer)
            writer.add_done_callback(self._writers.discard)
        outcome: asyncio.Future[T] = loop.create_future()
        timer = loop.call_later(self._timeout, lambda: _settle(outcome, Busy()))
        self._waiting[monitor].append(_Waiting(sent, outcome, timer))
        return await outcome

    async def _write_all(self, monitor: str) -> None:
        waiting = self._waiting[monitor]
        try:
            while await _has_gathered(waiting):
                group = waiting[:_LARGEST_GROUP]
                del waiting[:_LARGEST_GROUP]
                for each in group:
                    each.timer.cancel()
                if group := [each for each in group if not each.outcome.done()]:
                    await self._write_group(monitor, group)
        finally:
            del self._waiting[monitor]

    async def _write_group(self, monitor: str, group: list[_Waiting[S, T]]) -> None:
        try:
            results = await self._write(monitor, [each.sent for each in group])
        except Exception as error:
            results = [error] * len(group)
        for each, result in zip(group, results, strict=True):
            _settle(each.outcome, result)


async def _has_gathered(waiting: Sequence[object]) -> bool:
    """Let the loop take in the requests that have arrived. It sets no timer, and so adds no delay.

    A thread that wrote meanwhile would share the interpreter with the loop, and would hold the
    database's lock several times as long.
    """
    n_before = -1
    while n_before < len(waiting) < _LARGEST_GROUP:
        n_before = len(waiting)
        for _ in range(_TURNS_TO_ARRIVE):
            await asyncio.sleep(0)
    return bool(waiting)


def _settle(outcome: asyncio.Future[T], result: T | Exception) -> None:
    if outcome.done():
        return
    if isinstance(result, Exception):
        outcome.set_exception(result)
    else:
        outcome.set_result(result)
