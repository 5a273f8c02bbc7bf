"""The server's processes. Workers are forked, so they start at once and share their counters."""

import os
import signal
import socket
import sys
import time
import traceback
from typing import NoReturn

import uvicorn
from fastapi import FastAPI

from app.http import logs
from app.http.store_calls import close_store
from app.server.connection import Connection
from app.settings import Settings

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_SWITCH_SECONDS = 0.0005  # how long a computing thread may keep the event loop waiting
_GRACE_SECONDS = 2  # past `shutdown_timeout`, for a worker to refuse what is left
_TICK_SECONDS = 0.1
# uvloop accepts one connection per socket in each turn, and a busy loop's turns are long.
_ACCEPTS_AT_ONCE = 16


def serve(app: FastAPI, listener: socket.socket) -> None:
    """Serve until SIGTERM or SIGINT, then finish the requests in flight."""
    settings: Settings = app.state.settings
    logs.capture_libraries()
    sys.setswitchinterval(_SWITCH_SECONDS)
    host, port = listener.getsockname()[:2]
    logs.write(
        "info",
        message=f"Listening on http://{f'[{host}]' if ':' in host else host}:{port}",
        **settings.model_dump(include={"workers", "threads", "memory_bytes"}),
    )
    if settings.workers == 1:
        _work(app, listener, supervisor=None)
    _Supervisor(app, listener).run()
    close_store(app)  # workers that stop together, or are killed, may leave SQLite's log behind


def listening_sockets(listener: socket.socket) -> list[socket.socket]:
    if sys.platform == "win32":  # it has no uvloop, and its loop takes a socket only once
        return [listener]
    # `dup` gives its mode to every worker's socket, and one that blocked would stall in `accept`.
    listener.setblocking(False)
    return [listener, *(listener.dup() for _ in range(_ACCEPTS_AT_ONCE - 1))]


def _work(app: FastAPI, listener: socket.socket, supervisor: int | None) -> NoReturn:
    async def stop_if_orphaned() -> None:
        server.should_exit |= supervisor not in (None, os.getppid())

    config = uvicorn.Config(
        app,
        http=Connection,
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=app.state.settings.client_timeout,
        timeout_graceful_shutdown=app.state.settings.shutdown_timeout,
        callback_notify=stop_if_orphaned,
        timeout_notify=0,
    )
    server = uvicorn.Server(config)
    for each in _STOP_SIGNALS:  # uvicorn raises the signal again once it has stopped
        signal.signal(each, server.handle_exit)
    try:
        server.run(listening_sockets(listener))
        close_store(app)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)  # an ordinary exit would wait for threads whose requests have been refused


class _Supervisor:
    def __init__(self, app: FastAPI, listener: socket.socket) -> None:
        self._app = app
        self._listener = listener
        self._numbers: dict[int, int] = {}  # of the living workers, by process id
        self._is_stopping = False

    def run(self) -> None:
        for each in _STOP_SIGNALS:
            signal.signal(each, lambda *_: setattr(self, "_is_stopping", True))
        for number in range(self._app.state.settings.workers):
            self._start(number)
        while not self._is_stopping:
            for number in self._ended():
                logs.write("error", message=f"Worker {number} died, and is started again.")
                self._start(number)
            time.sleep(_TICK_SECONDS)
        self._stop()

    def _start(self, number: int) -> None:
        supervisor = os.getpid()
        if pid := os.fork():
            self._numbers[pid] = number
            return
        self._app.state.admission.assign_worker(number)
        self._app.state.traffic.assign_worker(number)
        _work(self._app, self._listener, supervisor)

    def _ended(self) -> list[int]:
        ended = [pid for pid in self._numbers if os.waitpid(pid, os.WNOHANG)[0]]
        return [self._numbers.pop(pid) for pid in ended]

    def _stop(self) -> None:
        self._listener.close()
        deadline = time.monotonic() + self._app.state.settings.shutdown_timeout + _GRACE_SECONDS
        while self._numbers:
            for pid in self._numbers:
                os.kill(pid, signal.SIGTERM if time.monotonic() < deadline else signal.SIGKILL)
            time.sleep(_TICK_SECONDS)
            self._ended()
