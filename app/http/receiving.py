"""A request's body, in one buffer, read only once there is memory for it."""

import asyncio
import mmap
import sys
import time
from contextlib import suppress

from fastapi import Request

from app.capacity.admission import Admission
from app.capacity.memory import POLL_SECONDS, Busy
from app.core.budget import Budget
from app.core.resources import BODY_BYTES
from app.decoding.buffers import Buffer
from app.decoding.payload import Payload
from app.settings import Settings

SMALL_BODY = 1 << 19  # about a millisecond of work
_HUGE_PAGE = 2 << 20
_MOST_WAITING = 64  # uploads, each of which has its first chunk in memory already


class Upload:
    """A context that gives the payload, and holds its room in the pool for bodies."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._settings: Settings = request.app.state.settings
        self._admission: Admission = request.app.state.admission
        self._held = 0

    async def __aenter__(self) -> Payload:
        try:
            return await self._read()
        except BaseException:
            await self.__aexit__()
            raise

    async def __aexit__(self, *_error: object) -> None:
        self._admission.bodies.add(-self._held)

    async def _read(self) -> Payload:
        headers = self._request.headers
        declared = int(headers.get("content-length", 0))
        await self._make_room(declared)
        body = await (self._into_pages(declared) if declared >= _HUGE_PAGE else self._joined())
        query = self._request.scope["query_string"].decode("latin-1")
        content_type = headers.get("content-type", "")
        return Payload(body, content_type, headers.get("content-encoding", ""), query)

    async def _into_pages(self, size: int) -> Buffer:
        """Joining chunks would copy them, and huge pages make 512 times fewer faults."""
        pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
        if sys.platform == "linux":
            with suppress(OSError):  # a kernel built without them
                pages.madvise(mmap.MADV_HUGEPAGE)
        async for chunk in self._request.stream():
            pages.write(chunk)
        pages.seek(0)
        return pages

    async def _joined(self) -> Buffer:
        chunks = []
        size = 0
        async for chunk in self._request.stream():
            size += len(chunk)
            if size > self._held:  # no length was declared
                await self._make_room(size)
            chunks.append(chunk)
        if size < _HUGE_PAGE:
            return b"".join(chunks)
        await self._make_room(size, copies=2)
        return b"".join(chunks)

    async def _make_room(self, size: int, copies: int = 1) -> None:
        Budget(self._settings.limits).check(BODY_BYTES, size)
        pool = self._admission.bodies
        needed = copies * size
        for_small_bodies = pool.size // 8 if size > SMALL_BODY else 0
        pool.check(needed, leave=for_small_bodies)
        if not pool.take(needed - self._held, leave=for_small_bodies):
            await self._wait_for(needed - self._held, for_small_bodies)
        self._held = needed

    async def _wait_for(self, n_bytes: int, leave: int) -> None:
        admission = self._admission
        deadline = time.monotonic() + self._settings.queue_timeout
        admission.n_waiting_uploads += 1
        try:
            while not admission.bodies.take(n_bytes, leave=leave):
                if admission.n_waiting_uploads > _MOST_WAITING or time.monotonic() > deadline:
                    raise Busy
                await asyncio.sleep(POLL_SECONDS)
        finally:
            admission.n_waiting_uploads -= 1
