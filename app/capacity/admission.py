"""Work waits its turn for a thread and for memory: briefly, and only while its client does."""

import asyncio
import time
import traceback
from collections.abc import Awaitable, Callable
from typing import Literal, TypeVar

from app.capacity.allocator import Allocator
from app.capacity.budgets import ThreadBudget
from app.capacity.memory import Pool
from app.capacity.turns import Abandoned, Lane, MustWait, Turn
from app.core.budget import Budget
from app.core.errors import Refusal, Unavailable
from app.settings import Settings

T = TypeVar("T")

# Each lane has threads of its own, so that large bodies never hold up small ones, and a slow
# database never holds up either.
LaneName = Literal["large", "small", "store_write", "store_read", "store_counts"]

POLL_SECONDS = 0.005  # another process may free the memory, and it cannot wake this one

_LIBRARIES = 64 << 20  # their code, which the workers share
_IDLE_WORKER = 128 << 20  # schemas, caches, connections, and the work done on the event loop
_LEAST_USABLE = 64 << 20
_OPEN_STORE = 24 << 20  # the database libraries, and the readers' caches
_MOST_STORE_CACHE = 48 << 20
_CLIENT_CHECK_SECONDS = 0.05


class Busy(Unavailable):
    def __init__(self) -> None:
        super().__init__("The service is busy with other requests. Try again shortly.")


class Client:
    """Whoever waits for some work."""

    def __init__(self, settings: Settings, has_left: Callable[[], Awaitable[bool]]) -> None:
        self.limits = settings.limits
        self.has_left = has_left
        self.deadline = time.monotonic() + settings.queue_timeout  # put off while its work runs

    async def check_waiting(self) -> None:
        if await self.has_left():
            raise Abandoned
        if time.monotonic() > self.deadline:
            raise Busy


class Admission:
    """The service's memory and this worker's threads."""

    def __init__(self, settings: Settings) -> None:
        workers = settings.workers
        usable = max(settings.memory_bytes - _LIBRARIES - workers * _IDLE_WORKER, _LEAST_USABLE)
        self.memory = Pool(usable, workers, margin=usable // 12)
        # Large bodies count here too, so that those that wait leave memory for their work.
        self.bodies = Pool(usable // 3, workers)
        self.allocator = Allocator(usable // 12 // workers, settings.release_interval)
        self.n_waiting_uploads = 0
        self.store_cache = min(usable // 32 // workers, _MOST_STORE_CACHE)  # of SQLite's writer
        self._for_store = min(_OPEN_STORE + self.store_cache, (usable - _LEAST_USABLE) // workers)

        computing = max(2, settings.threads // workers)
        self._lanes: dict[LaneName, Lane] = {
            "large": Lane(computing, n_slow=computing),
            "small": Lane(computing + 4, n_slow=computing),
            "store_write": Lane(16, n_slow=16),
            "store_read": Lane(6, n_slow=4),
            "store_counts": Lane(1, n_slow=1),
        }

    def assign_worker(self, worker: int) -> None:
        self.memory.assign_worker(worker)
        self.bodies.assign_worker(worker)

    def make_room_for_store(self) -> None:
        """Only a worker that opens the monitors' store pays for it."""
        self.memory.set_aside(self._for_store)

    async def run(
        self, lane: LaneName, work: Callable[[Budget], T], client: Client, body_size: int
    ) -> T:
        """Run `work` on one of a lane's threads, and again whenever it has had to make way."""
        turn = Turn(self._lanes[lane], self.memory, self.allocator, body_size)
        with self.allocator.in_use():
            while True:
                try:
                    return await self._attempt(work, turn, client)
                except MustWait:
                    pass
                while not turn.resume():
                    await client.check_waiting()
                    await asyncio.sleep(POLL_SECONDS)

    async def _attempt(self, work: Callable[[Budget], T], turn: Turn, client: Client) -> T:
        queued = turn.lane.threads.submit(self._run, work, turn, client)
        queued.add_done_callback(lambda _: turn.release())
        result = asyncio.wrap_future(queued)
        try:
            while not await _is_done_soon(result):
                turn.is_abandoned |= await client.has_left()
                is_late = time.monotonic() > client.deadline
                if (turn.is_abandoned or is_late) and queued.cancel():
                    raise Abandoned if turn.is_abandoned else Busy
            return result.result()
        except asyncio.CancelledError:
            turn.is_abandoned = True
            result.cancel()
            raise
        finally:
            # An error's traceback holds this frame, and these hold the error: a cycle that
            # would keep the body alive.
            del queued, result

    def _run(self, work: Callable[[Budget], T], turn: Turn, client: Client) -> T:
        began = time.monotonic()
        turn.begin()
        try:
            return work(ThreadBudget(client.limits, turn))
        except (Refusal, MustWait, Abandoned) as error:
            _drop_frames(error)
            raise
        except StopIteration as error:  # a future cannot carry one, so nobody would be answered
            raise RuntimeError("The work ran out of an iterator.") from error
        finally:
            client.deadline += time.monotonic() - began
            self.allocator.shed_excess()


async def _is_done_soon(result: asyncio.Future[T]) -> bool:
    await asyncio.wait([result], timeout=_CLIENT_CHECK_SECONDS)
    return result.done()


def _drop_frames(error: BaseException | None) -> None:
    """A traceback would keep the work's arrays alive after their memory has been released."""
    while error:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__
