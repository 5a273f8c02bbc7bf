"""Work waits its turn for a thread and for memory: briefly, and only while its client does."""

import asyncio
import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TypeVar

from app.capacity.allocator import Allocator
from app.capacity.budgets import ThreadBudget
from app.capacity.memory import Busy, Pool
from app.core.budget import Budget
from app.core.errors import Refusal
from app.settings import Settings

T = TypeVar("T")

# Each lane has threads of its own, so that large bodies never hold up small ones, and a slow
# database never holds up either.
Lane = Literal["large", "small", "store_write", "store_read", "store_counts"]

_IDLE_WORKER = 128 << 20  # code, schemas, connections, and the work done on the event loop
_LEAST_USABLE = 64 << 20
_CLIENT_CHECK_SECONDS = 0.05


class Admission:
    """The service's memory and this worker's threads."""

    def __init__(self, settings: Settings) -> None:
        workers = settings.workers
        usable = max(settings.memory_bytes - workers * _IDLE_WORKER, _LEAST_USABLE)
        # Two pools, so that waiting bodies cannot take the memory that their work is waiting for.
        self.bodies = Pool(usable // 4, workers)
        self.work = Pool(usable * 5 // 8, workers)
        self.allocator = Allocator(spare=usable // 8 // workers)
        self.n_waiting_uploads = 0

        computing = max(2, settings.threads // workers)
        threads: dict[Lane, int] = {
            "large": computing,
            "small": computing,
            "store_write": 16,
            "store_read": 4,
            "store_counts": 1,
        }
        self._lanes = {lane: ThreadPoolExecutor(n, lane) for lane, n in threads.items()}

    def assign_worker(self, worker: int) -> None:
        self.bodies.assign_worker(worker)
        self.work.assign_worker(worker)

    async def run(
        self,
        lane: Lane,
        work: Callable[[Budget], T],
        budget: ThreadBudget,
        client_has_left: Callable[[], Awaitable[bool]],
    ) -> T:
        """Run `work` on one of a lane's threads, and release its budget afterwards."""
        with self.allocator.in_use():
            queued = self._lanes[lane].submit(self._run_and_release, work, budget)
            result = asyncio.wrap_future(queued)
            try:
                while not await _is_done_soon(result):
                    if await client_has_left():
                        budget.client_has_left.set()
                    if not budget.may_wait() and queued.cancel():
                        raise Busy
                return result.result()
            except Busy:
                budget.checkpoint()  # a client that has left gets no 503
                raise
            finally:
                # An error's traceback holds this frame, and these hold the error: a cycle that
                # would keep the body alive.
                del queued, result

    def _run_and_release(self, work: Callable[[Budget], T], budget: ThreadBudget) -> T:
        try:
            return work(budget)
        except Refusal as refusal:
            _drop_frames(refusal)
            raise
        finally:
            self.allocator.shed_excess()
            budget.release()


async def _is_done_soon(result: asyncio.Future[T]) -> bool:
    await asyncio.wait([result], timeout=_CLIENT_CHECK_SECONDS)
    return result.done()


def _drop_frames(error: BaseException | None) -> None:
    """A traceback would keep the work's arrays alive after their memory has been released."""
    while error:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__
