"""uvicorn's HTTP connection, with what it lacks: bounds on slow clients, and problem+json."""

import asyncio
from typing import TYPE_CHECKING, Any

import httptools
from uvicorn.protocols.http.flow_control import HIGH_WATER_LIMIT
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from app.http import logs
from app.http.middleware import CUT_OFF, new_request_id
from app.http.problems import problem

if TYPE_CHECKING:
    from app.capacity.memory import Pool

_MOST_HEADER_BYTES = 64 << 10
_LEAST_PROGRESS = 1 << 20  # bytes of a body, sent or read, in each `client_timeout`
_CHECKS = 4  # of a client's progress, in each `client_timeout`


class Connection(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        state: Any = self.config.app.state  # type: ignore[union-attr]
        self._timeout: float = state.settings.client_timeout
        self._memory: Pool = state.admission.memory
        self._header_bytes = 0  # since the last piece of a body, or the last whole request
        self._unread_answer = 0
        self._progress = self._unsent = self._idle_checks = 0
        self._watched = self.cycle
        self._timer = self.loop.call_later(self._timeout / _CHECKS, self._check_progress)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self._hold(0)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._header_bytes += len(data)
        try:
            self._feed(data)
        except httptools.HttpParserInvalidURLError:
            self._cut_off(400, "The address is not valid. Percent-encode it: é is %C3%A9.")
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._cut_off(400, "The request is not valid HTTP/1.1.")
        if self._header_bytes > _MOST_HEADER_BYTES:
            self._cut_off(431, f"The headers are past the limit of {_MOST_HEADER_BYTES:,} bytes.")

    def _feed(self, data: bytes) -> None:
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            # Java's client offers HTTP/2 with every request, and the parser then skips the
            # body. So the request is read again, without the offer.
            kept = (b"%b: %b\r\n" % each for each in self.headers if each[0] != b"upgrade")
            version = self.parser.get_http_version().encode()
            request_line = b"%b %b HTTP/%b\r\n" % (self.parser.get_method(), self.url, version)
            head = b"".join([request_line, *kept, b"\r\n"])
            self.parser = httptools.HttpRequestParser(self)
            self.parser.feed_data(head + data[upgrade.args[0] :])

    def on_headers_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        """Does what uvicorn's method does, without copying each chunk twice."""
        self._header_bytes = 0
        cycle: Any = self.cycle
        if not cycle.response_complete:
            self._progress += len(body)
            cycle.body = cycle.body + body if cycle.body else body
            if len(cycle.body) > HIGH_WATER_LIMIT:
                self.flow.pause_reading()
            cycle.message_event.set()

    def on_message_complete(self) -> None:
        self._header_bytes = 0
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._hold(self.transport.get_write_buffer_size())

    def resume_writing(self) -> None:
        super().resume_writing()
        self._hold(0)

    def _hold(self, n_bytes: int) -> None:
        """An answer takes memory until its client has read it."""
        self._memory.add(n_bytes - self._unread_answer)
        self._unread_answer = n_bytes

    def _check_progress(self) -> None:
        """One timer for each connection: a timeout around each read would slow every request."""
        self._timer = self.loop.call_later(self._timeout / _CHECKS, self._check_progress)
        unsent = self.transport.get_write_buffer_size()
        self._progress += max(self._unsent - unsent, 0)
        self._unsent = unsent
        moved = self._progress >= _LEAST_PROGRESS or self.cycle is not self._watched
        if moved or not (unsent or self._awaits_client()):
            self._progress = 0
            self._idle_checks = 0
            self._watched = self.cycle
            return
        self._idle_checks += 1
        if self._idle_checks < _CHECKS:
            return
        if not unsent and (self._is_answering() or self._header_bytes):
            self._cut_off(
                408,
                f"The request stalled: under {_LEAST_PROGRESS:,} bytes came in "
                f"{self._timeout:g} seconds (SCORELINE_CLIENT_TIMEOUT). Send it again.",
            )
        else:
            self.transport.abort()

    def _is_answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _awaits_client(self) -> bool:
        if not self._is_answering():
            return True
        held_back = self.flow.read_paused or self.cycle.waiting_for_100_continue
        return self.cycle.more_body and not held_back

    def _cut_off(self, status: int, detail: str) -> None:
        if self.transport.is_closing():
            return
        request_id = new_request_id()
        if self._is_answering():
            self.cycle.scope[CUT_OFF] = status, request_id  # type: ignore[literal-required]
        else:
            logs.write("info", request_id=request_id, status=status)
        headers = {"Connection": "close", "X-Request-ID": request_id.decode()}
        response = problem(status, detail, headers=headers)
        lines = (b"%b: %b\r\n" % each for each in response.raw_headers)
        self.transport.write(b"".join([STATUS_LINE[status], *lines, b"\r\n", response.body]))
        self.transport.close()
