"""How routes reach the store: opened by its first use, and called on threads of its own."""

from collections.abc import Callable
from threading import Lock
from typing import TYPE_CHECKING, TypeVar

from fastapi import Request

from app.capacity.admission import Lane
from app.core.budget import Budget
from app.decoding.payload import Payload
from app.http.intake import on_thread, with_body

if TYPE_CHECKING:
    from app.monitors.store import Store

T = TypeVar("T")

_OPENING = Lock()


async def call_store(
    request: Request, work: Callable[["Store", Budget], T], lane: Lane = "store_read"
) -> T:
    return await on_thread(request, lane, lambda budget: work(_store_of(request), budget))


async def store_body(request: Request, work: Callable[["Store", Payload, Budget], T]) -> T:
    def write(payload: Payload, budget: Budget) -> T:
        return work(_store_of(request), payload, budget)

    return await with_body(request, write, "store_write")


def _store_of(request: Request) -> "Store":
    """Not for the event loop: the first call imports the database libraries."""
    state = request.app.state
    with _OPENING:
        if not hasattr(state, "store"):
            from app.monitors.store import Store

            state.store = Store(state.settings)
    store: Store = state.store
    return store
