"""How routes reach the store: opened by its first use, and called on threads of its own."""

from collections.abc import Callable
from threading import Lock
from typing import TYPE_CHECKING, TypeVar

from fastapi import FastAPI, Request

from app.capacity.admission import LaneName
from app.capacity.turns import Abandoned
from app.core.budget import Budget
from app.decoding.payload import Payload
from app.http.intake import on_thread, with_payload
from app.http.receiving import Upload
from app.http.write_turns import WriteTurns
from app.monitors.storage import sqlite_files

if TYPE_CHECKING:
    from app.monitors.store import Store

T = TypeVar("T")

_OPENING = Lock()


async def call_store(
    request: Request, work: Callable[["Store", Budget], T], lane: LaneName = "store_read"
) -> T:
    return await on_thread(request, lane, lambda budget: work(_store_of(request), budget))


async def write_store(
    request: Request, monitor: str, work: Callable[["Store", Payload, Budget], T]
) -> T:
    """The body is read before the monitor's turn is taken, so a slow upload holds up no write."""

    def write(payload: Payload, budget: Budget) -> T:
        return work(_store_of(request), payload, budget)

    turns: WriteTurns = request.app.state.write_turns
    async with Upload(request) as payload, turns.turn(monitor) as has_waited:
        if has_waited and await request.is_disconnected():
            raise Abandoned
        return await with_payload(request, "store_write", payload, write)


def close_store(app: FastAPI) -> None:
    """Afterwards SQLite's one file holds everything, even what an earlier process wrote."""
    if hasattr(app.state, "store"):
        app.state.store.database.close()
    if file := sqlite_files.file_in(app.state.settings.database_url.get_secret_value()):
        sqlite_files.checkpoint(file)


def _store_of(request: Request) -> "Store":
    """Not for the event loop: the first call imports the database libraries."""
    state = request.app.state
    with _OPENING:
        if not hasattr(state, "store"):
            from app.monitors.store import Store

            state.store = Store(state.settings)
    store: Store = state.store
    return store
