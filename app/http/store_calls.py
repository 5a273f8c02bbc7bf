"""How routes reach the store: opened by its first use, and called on threads of its own."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack
from threading import Lock
from typing import TYPE_CHECKING, TypeVar

from fastapi import FastAPI, Request

from app.capacity.admission import Admission, Busy, Client, LaneName
from app.capacity.turns import Abandoned
from app.core.budget import Budget
from app.core.errors import Refusal
from app.decoding.payload import Payload
from app.http.intake import on_thread, with_payload
from app.http.receiving import Upload
from app.http.write_groups import WriteGroups
from app.http.write_turns import WriteTurns
from app.monitors.batch import BatchReader, SentBatch
from app.monitors.storage import sqlite_files
from app.schemas.monitors import Receipt

if TYPE_CHECKING:
    from app.monitors.storage.database import Snapshot
    from app.monitors.store import Store

T = TypeVar("T")

MOST_SNAPSHOTS = 8  # that a worker holds open between calls, each with a connection

_OPENING = Lock()
_SMALL_BATCH = 1 << 14  # bytes


async def call_store(
    request: Request, work: Callable[["Store", Budget], T], lane: LaneName = "store_read"
) -> T:
    return await on_thread(request, lane, lambda budget: work(_store_of(request.app), budget))


async def held_snapshot(request: Request) -> AsyncIterator["Snapshot"]:
    """As a dependency it lasts until the whole answer is sent, or the client has left."""
    places: asyncio.Semaphore = request.app.state.snapshot_places
    try:
        await asyncio.wait_for(places.acquire(), request.app.state.settings.queue_timeout)
    except TimeoutError:
        raise Busy from None
    async with AsyncExitStack() as ending:
        ending.callback(places.release)
        snapshot = await call_store(request, lambda store, _: store.database.snapshot())
        ending.push_async_callback(asyncio.to_thread, snapshot.close)
        yield snapshot


async def write_store(
    request: Request, monitor: str, work: Callable[["Store", Payload, Budget], T]
) -> T:
    """The body is read before the monitor's turn is taken, so a slow upload holds up no write."""
    async with Upload(request) as payload:
        return await _write_in_turn(request, monitor, payload, work)


async def store_batch(
    request: Request, monitor: str, read: BatchReader, key: str | None
) -> Receipt:
    """It returns once the batch is on the disk."""

    def write_alone(store: "Store", payload: Payload, budget: Budget) -> Receipt:
        (outcome,) = store.ingest(monitor, [SentBatch(payload, read, key)], budget)
        if isinstance(outcome, Refusal):
            raise outcome
        return outcome

    async with Upload(request) as payload:
        if len(payload.body) > _SMALL_BATCH or payload.may_expand:
            return await _write_in_turn(request, monitor, payload, write_alone)
        groups: WriteGroups[SentBatch, Receipt] = request.app.state.write_groups
        return await groups.submit(monitor, SentBatch(payload, read, key))


async def store_group(
    app: FastAPI, monitor: str, group: list[SentBatch]
) -> list[Receipt | Refusal]:
    """For many clients at once, so it goes on if one of them leaves."""

    def write(budget: Budget) -> list[Receipt | Refusal]:
        return _store_of(app).ingest(monitor, group, budget)

    async def has_left() -> bool:
        return False

    admission: Admission = app.state.admission
    turns: WriteTurns = app.state.write_turns
    async with turns.turn(monitor):
        size = sum(len(each.payload.body) for each in group)
        return await admission.run("store_write", write, Client(app.state.settings, has_left), size)


def close_store(app: FastAPI) -> None:
    """Afterwards SQLite's one file holds everything, even what an earlier process wrote."""
    if hasattr(app.state, "store"):
        app.state.store.database.close()
    if file := sqlite_files.file_in(app.state.settings.database_url.get_secret_value()):
        sqlite_files.checkpoint(file)


async def _write_in_turn(
    request: Request, monitor: str, payload: Payload, work: Callable[["Store", Payload, Budget], T]
) -> T:
    def write(payload: Payload, budget: Budget) -> T:
        return work(_store_of(request.app), payload, budget)

    turns: WriteTurns = request.app.state.write_turns
    async with turns.turn(monitor) as has_waited:
        if has_waited and await request.is_disconnected():
            raise Abandoned
        return await with_payload(request, "store_write", payload, write)


def _store_of(app: FastAPI) -> "Store":
    """Not for the event loop: the first call imports the database libraries."""
    state = app.state
    with _OPENING:
        if not hasattr(state, "store"):
            from app.monitors.store import Store

            state.admission.make_room_for_store()
            state.store = Store(state.settings, state.admission.store_cache)
    store: Store = state.store
    return store
