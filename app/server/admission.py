"""Work waits its turn for a thread and for memory: briefly, and only while its client does."""

import asyncio
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect

from app.core.errors import Refusal
from app.server.allocator import Allocator
from app.server.memory import Busy, Claim, Pool, metered
from app.settings import Settings

T = TypeVar("T")

# Each lane has threads of its own, so that large bodies never hold up small ones, and a slow
# database never holds up either.
Lane = Literal["large", "small", "store_write", "store_read"]

_IDLE_WORKER = 128 << 20  # code, schemas, connections, and the work done on the event loop
_LEAST_USABLE = 64 << 20
_GLANCE_SECONDS = 0.05


class Admission:
    """The service's memory and this worker's threads."""

    def __init__(self, settings: Settings) -> None:
        workers = settings.workers
        usable = max(settings.memory_bytes - workers * _IDLE_WORKER, _LEAST_USABLE)
        # Apart, so that the bodies that wait cannot take the memory that they are waiting for.
        self.bodies = Pool(usable // 4, workers)
        self.work = Pool(usable * 5 // 8, workers)
        self.allocator = Allocator(spare=usable // 8 // workers)
        self.patience = settings.queue_timeout
        self.n_waiting_uploads = 0

        computing = max(2, settings.threads // workers)
        threads: dict[Lane, int] = {
            "large": computing,
            "small": computing,
            "store_write": 16,
            "store_read": 4,
        }
        self.lanes = {lane: ThreadPoolExecutor(n, lane) for lane, n in threads.items()}

    def become(self, worker: int) -> None:
        self.bodies.become(worker)
        self.work.become(worker)


async def run(request: Request, lane: Lane, work: Callable[[], T]) -> T:
    """Run `work` on a thread, where it may `reserve` memory. The body must have been read."""
    admission: Admission = request.app.state.admission
    deadline = time.monotonic() + admission.patience
    is_gone = False

    def is_wanted() -> bool:
        return not is_gone and time.monotonic() < deadline

    with admission.allocator.in_use():
        queued = admission.lanes[lane].submit(_claiming, admission, work, is_wanted)
        result = asyncio.wrap_future(queued)
        try:
            while not (await asyncio.wait([result], timeout=_GLANCE_SECONDS))[0]:
                is_gone = await request.is_disconnected()
                if not is_wanted() and queued.cancel():
                    raise Busy
            return result.result()
        except Busy:
            if is_gone:
                raise ClientDisconnect from None
            raise
        finally:
            del queued, result  # they hold any error, which holds this frame, and so the body


def _claiming(admission: Admission, work: Callable[[], T], is_wanted: Callable[[], bool]) -> T:
    claim = Claim(admission.work, is_wanted)
    try:
        with metered(claim.reserve):
            return work()
    except Refusal as refusal:
        _drop_frames(refusal)
        raise
    finally:
        admission.allocator.shed_excess()
        claim.release()


def _drop_frames(error: BaseException | None) -> None:
    """A traceback would keep the work's arrays alive after their memory has been released."""
    while error:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__
