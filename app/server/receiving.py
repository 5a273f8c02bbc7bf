"""A request's body, in one buffer, read only once there is memory for it."""

import asyncio
import mmap
import sys
import time
from contextlib import suppress

from fastapi import Request

from app.core.limits import Limits
from app.decoding import Payload
from app.decoding.json_body import Buffer
from app.server.admission import Admission
from app.server.memory import POLL_SECONDS, Busy

SMALL_BODY = 1 << 19  # about a millisecond of work
_HUGE_PAGE = 2 << 20
_MOST_WAITING = 64  # the server holds the first chunk of each


class Upload:
    """Holds its room in the pool for bodies until `release`."""

    def __init__(self, request: Request, admission: Admission, limits: Limits) -> None:
        self._request = request
        self._admission = admission
        self._limits = limits
        self._held = 0

    async def read(self) -> Payload:
        request = self._request
        headers = self._request.headers
        declared = int(headers.get("content-length", 0))
        await self._make_room(declared)
        body = await (self._into_pages(declared) if declared >= _HUGE_PAGE else self._joined())
        described = headers.get("content-type", ""), headers.get("content-encoding", "")
        return Payload(body, *described, request.scope["query_string"].decode("latin-1"))

    def release(self) -> None:
        self._admission.bodies.add(-self._held)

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
        alternative = "Send fewer rows, or a more compact format."
        self._limits.check("max_body_bytes", size, "bytes", alternative)
        pool = self._admission.bodies
        needed = copies * size
        for_small_bodies = pool.size // 8 if size > SMALL_BODY else 0
        pool.check(needed, leave=for_small_bodies)
        if not pool.take(needed - self._held, leave=for_small_bodies):
            await self._wait_for(needed - self._held, for_small_bodies)
        self._held = needed

    async def _wait_for(self, n_bytes: int, leave: int) -> None:
        admission = self._admission
        deadline = time.monotonic() + admission.patience
        admission.n_waiting_uploads += 1
        try:
            while not admission.bodies.take(n_bytes, leave=leave):
                if admission.n_waiting_uploads > _MOST_WAITING or time.monotonic() > deadline:
                    raise Busy
                await asyncio.sleep(POLL_SECONDS)
        finally:
            admission.n_waiting_uploads -= 1
