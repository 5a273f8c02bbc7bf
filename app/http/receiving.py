"""A request's body, in one buffer. It holds memory for what has arrived, and no more."""

import asyncio
import mmap
import sys
import time
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager
from typing import Any

from fastapi import Request

from app.capacity.admission import POLL_SECONDS, Admission, Busy
from app.capacity.memory import SMALL_BODY
from app.core.budget import Budget
from app.core.errors import Unreadable
from app.core.resources import BODY_BYTES
from app.decoding.buffers import Buffer
from app.decoding.payload import Payload
from app.settings import Settings

_HUGE_PAGE = 2 << 20
_MOST_WAITING = 64  # uploads, each of which has a chunk in memory that it holds no room for


class Upload:
    """A context that gives the payload, and holds its room in the pool."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._settings: Settings = request.app.state.settings
        self._admission: Admission = request.app.state.admission
        self._declared = int(request.headers.get("content-length", 0))
        self._held = 0
        self._held_as_large = 0
        self._loan: AbstractContextManager[mmap.mmap] | None = None

    async def __aenter__(self) -> Payload:
        try:
            return await self._read()
        except BaseException:
            await self.__aexit__(*sys.exc_info())
            raise

    async def __aexit__(self, *error: Any) -> None:
        if self._loan:
            self._loan.__exit__(*error)
        self._shrink_to(0)

    async def _read(self) -> Payload:
        self._check(self._declared)
        chunks = self._request.stream()
        body = await (self._into_pages if self._declared >= _HUGE_PAGE else self._joined)(chunks)
        headers = self._request.headers
        query = self._request.scope["query_string"].decode("latin-1")
        content_type = headers.get("content-type", "")
        return Payload(body, content_type, headers.get("content-encoding", ""), query)

    async def _into_pages(self, chunks: AsyncIterator[bytes]) -> Buffer:
        """Joining chunks would copy them."""
        # The first byte written takes a whole huge page, so a mere trickle gets none.
        first = await self._gather(chunks, enough=SMALL_BODY)
        self._loan = self._admission.allocator.body_pages.lend(self._declared)
        pages = self._loan.__enter__()
        while first:
            await self._write(pages, first.pop(0))
        async for chunk in chunks:
            await self._write(pages, chunk)
        if pages.tell() < self._declared:  # the rest may be of another body
            raise Unreadable("The body is shorter than its Content-Length. Send it again.")
        pages.seek(0)
        return pages

    async def _write(self, pages: mmap.mmap, chunk: bytes) -> None:
        end = pages.tell() + len(chunk)
        if end > self._held:
            await self._grow_to(min(end + _HUGE_PAGE, self._declared))
        pages.write(chunk)

    async def _joined(self, chunks: AsyncIterator[bytes]) -> Buffer:
        gathered = await self._gather(chunks, enough=sys.maxsize)
        size = self._held
        if size < _HUGE_PAGE:
            return b"".join(gathered)
        self._admission.memory.check(2 * size)
        await self._grow_to(2 * size)
        body = b"".join(gathered)
        self._shrink_to(size)
        return body

    async def _gather(self, chunks: AsyncIterator[bytes], enough: int) -> list[bytes]:
        gathered = []
        async for chunk in chunks:
            if chunk:
                size = self._held + len(chunk)
                if size > self._declared:  # no length was declared
                    self._check(size)
                await self._grow_to(size)
                gathered.append(chunk)
            if self._held >= enough:
                break
        return gathered

    def _check(self, size: int) -> None:
        Budget(self._settings.limits).check(BODY_BYTES, size)
        self._admission.memory.check(size)

    async def _grow_to(self, size: int) -> None:
        if self._take(size):
            return
        admission = self._admission
        deadline = time.monotonic() + self._settings.queue_timeout
        admission.n_waiting_uploads += 1
        try:
            while not self._take(size):
                if admission.n_waiting_uploads > _MOST_WAITING or time.monotonic() > deadline:
                    raise Busy
                await asyncio.sleep(POLL_SECONDS)
        finally:
            admission.n_waiting_uploads -= 1

    def _take(self, size: int) -> bool:
        memory = self._admission.memory
        whole = max(size, self._declared)
        if whole > SMALL_BODY and not self._take_as_large(size):
            return False
        if not memory.take(size - self._held, leave=memory.margin_for(whole)):
            return False
        self._held = size
        return True

    def _take_as_large(self, size: int) -> bool:
        """An upload goes on only while the rest of it fits too, so one of them can always finish.

        One that is too long for that, or of unknown length, goes on while the others hold little.
        """
        bodies = self._admission.bodies
        longest = bodies.size * 2 // 3
        rest = min(self._declared or longest, longest) - size
        if not bodies.take(size - self._held_as_large, leave=rest):
            return False
        self._held_as_large = size
        return True

    def _shrink_to(self, size: int) -> None:
        self._admission.memory.add(size - self._held)
        self._held = size
        if self._held_as_large:
            self._admission.bodies.add(size - self._held_as_large)
            self._held_as_large = size
