"""From a request to its answer: receive the body, and run the work in the right place."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from fastapi import Request

from app.capacity.admission import Admission, Client, LaneName
from app.capacity.budgets import LoopBudget, NeedsThread
from app.capacity.memory import SMALL_BODY
from app.core.budget import Budget
from app.decoding.payload import Payload
from app.http.receiving import Upload
from app.operations.validation import Schema, validate

B = TypeVar("B")
T = TypeVar("T")

_MOST_ON_THE_LOOP = 1 << 20  # bytes of text, which take a few milliseconds


async def compute(
    request: Request,
    schema: Schema[B],
    work: Callable[[B, Budget], T],
    is_slow: Callable[[B], bool],
) -> T:
    """For work that neither blocks nor writes.

    A small request begins on the event loop, which spares it a hop to a thread. If it turns out
    to take much memory or time, the step that it was at begins again on a thread.
    """

    def validate_and_work(payload: Payload, budget: Budget) -> T:
        return validate(payload, schema, budget).run(work, budget)

    async def begin_on_the_loop(payload: Payload) -> T:
        budget = LoopBudget(request.app.state.settings.limits)
        validated = validate(payload, schema, budget)
        if not is_slow(validated.body):
            with suppress(NeedsThread):
                return validated.run(work, budget)
        rest = partial(validated.run, work)
        return await on_thread(request, _lane_for(payload), rest, len(payload.body))

    async with Upload(request) as payload:
        if payload.text_size <= _MOST_ON_THE_LOOP:
            with suppress(NeedsThread):  # from reading the body, or finding a fault's line in it
                return await begin_on_the_loop(payload)
        return await with_payload(request, _lane_for(payload), payload, validate_and_work)


async def with_body(request: Request, work: Callable[[Payload, Budget], T]) -> T:
    """Run work on the body, on a thread. The body's size picks the lane."""
    async with Upload(request) as payload:
        return await with_payload(request, _lane_for(payload), payload, work)


async def on_thread(
    request: Request, lane: LaneName, work: Callable[[Budget], T], body_size: int = 0
) -> T:
    """Any body must have been read, because looking for the client's departure would drop it."""
    admission: Admission = request.app.state.admission
    client = Client(request.app.state.settings, request.is_disconnected)
    return await admission.run(lane, work, client, body_size)


async def with_payload(
    request: Request, lane: LaneName, payload: Payload, work: Callable[[Payload, Budget], T]
) -> T:
    return await on_thread(request, lane, partial(work, payload), len(payload.body))


def _lane_for(payload: Payload) -> LaneName:
    return "small" if len(payload.body) <= SMALL_BODY else "large"
