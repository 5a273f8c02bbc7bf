"""From a request to its answer: receive the body, and run the work in the right place."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from fastapi import Request

from app.capacity import text_costs
from app.capacity.admission import Admission, Lane
from app.capacity.budgets import LoopBudget, NeedsThread, ThreadBudget
from app.capacity.memory import Pool
from app.core.budget import Budget
from app.core.resources import VALUES
from app.decoding.payload import Payload
from app.http.receiving import SMALL_BODY, Upload
from app.operations.validation import Schema, validate
from app.settings import Settings

B = TypeVar("B")
T = TypeVar("T")


async def compute(
    request: Request,
    schema: Schema[B],
    work: Callable[[B, Budget], T],
    is_slow: Callable[[B], bool],
) -> T:
    """For work that neither blocks nor writes.

    A small, quick request runs on the event loop, which spares it a hop to a thread. If it turns
    out to need much memory, the step that it was at begins again on a thread.
    """

    def validate_and_work(payload: Payload, budget: Budget) -> T:
        return validate(payload, schema, budget).run(work, budget)

    async with Upload(request) as payload:
        if not _is_small(payload):
            return await with_payload(request, "large", payload, validate_and_work)
        budget = LoopBudget(request.app.state.settings.limits)
        try:
            validated = validate(payload, schema, budget)
        except NeedsThread:
            return await with_payload(request, "small", payload, validate_and_work)
        if not is_slow(validated.body):
            with suppress(NeedsThread):
                return validated.run(work, budget)
        return await on_thread(request, "small", partial(validated.run, work))


async def with_body(request: Request, work: Callable[[Payload, Budget], T]) -> T:
    """Run work on the body once, on a thread. The body's size picks the lane."""
    async with Upload(request) as payload:
        lane: Lane = "small" if _is_small(payload) else "large"
        return await with_payload(request, lane, payload, work)


async def on_thread(request: Request, lane: Lane, work: Callable[[Budget], T]) -> T:
    """Any body must have been read, because looking for the client's departure would drop it."""
    settings: Settings = request.app.state.settings
    admission: Admission = request.app.state.admission
    budget = ThreadBudget(settings.limits, admission.work, settings.queue_timeout)
    return await admission.run(lane, work, budget, request.is_disconnected)


async def with_payload(
    request: Request, lane: Lane, payload: Payload, work: Callable[[Payload, Budget], T]
) -> T:
    def inflate_and_work(budget: Budget) -> T:
        plain = payload.inflated(budget)
        # The parser's memory is free before the values are worked on, so the two count as one.
        budget.reserve(VALUES, _cost_of_parsing(plain, request.app.state.admission.work))
        return work(plain, budget)

    return await on_thread(request, lane, inflate_and_work)


def _is_small(payload: Payload) -> bool:
    return len(payload.body) <= SMALL_BODY and not payload.may_expand


def _cost_of_parsing(payload: Payload, pool: Pool) -> int:
    """Looking at the text takes time, which is spared while there is ample room for the worst."""
    if payload.is_binary:  # its reader reserves as it learns the sizes
        return 0
    worst = text_costs.worst_cost(len(payload.body))
    return worst if worst <= pool.free // 3 else text_costs.cost_of(payload.body)
