import asyncio
import gzip
import time
from threading import Barrier, current_thread, main_thread
from unittest.mock import Mock

import numpy as np
import pytest
from fastapi import Request

from app.capacity.allocator import Allocator
from app.capacity.budgets import ThreadBudget
from app.capacity.memory import Pool
from app.capacity.turns import Lane, MustWait, Turn
from app.core.budget import Holding
from app.core.errors import LimitExceeded
from app.core.limits import Limits
from app.core.resources import PARSED, SCRATCH
from app.core.summaries.thresholds import Thresholds
from app.http.intake import on_thread
from app.operations import validation
from tests.server.support import MSE, SMALL, Gauge, Held, refusal, rows
from tests.support import Client

MIB = 1 << 20
MOST_MEMORY = "store_read?megabytes=290"  # of 512 MiB
LARGE = rows(300_000)
MATRIX = "/v1/classification/confusion_matrix"


def classes(n):
    return {"y_true": list(range(n)), "y_pred": list(range(n))}


def test_with_no_thread_free_large_requests_get_503_and_small_ones_an_answer():
    async def scenario(http):
        assert "busy" in refusal(await http.post(MSE, content=LARGE), 503)
        assert (await http.post(MSE, content=SMALL)).json()["value"] == 2
        assert (await http.post(MSE + "?confidence=0.9", content=rows(50))).json()["value"] == 4
        assert (await http.get("/health/live")).status_code == 200

    Held(queue_timeout=0.3).during(["large"] * 2, scenario)


def test_work_that_runs_out_of_an_iterator_fails_and_does_not_hang(monkeypatch):
    monkeypatch.setattr(Thresholds, "__init__", Mock(side_effect=StopIteration))
    fields = {"y_true": [0, 1] * 100_000, "y_score": [0.2, 0.7] * 100_000}
    with pytest.raises(RuntimeError, match="iterator"):
        Client().post("/v1/probability/roc_curve", json=fields)


def test_a_stuck_database_leaves_the_metric_routes_alone():
    async def scenario(http):
        assert (await http.post(MSE, content=LARGE)).json()["value"] == 4

    Held().during(["store_write"] * 16 + ["store_read"] * 4, scenario)


@pytest.mark.parametrize("holds", [["large"] * 2, [MOST_MEMORY]])
def test_the_excess_waits_for_its_turn(holds):
    client = Held(memory_bytes="512MiB")

    async def scenario(http):
        waiting = asyncio.create_task(http.post(MSE, content=LARGE))
        assert not (await asyncio.wait([waiting], timeout=0.2))[0]
        client.release.set()
        assert (await waiting).json()["value"] == 4

    client.during(holds, scenario)


def test_a_small_body_with_a_large_answer_needs_memory_too():
    async def scenario(http):
        refusal(await http.post(MATRIX, json=classes(2000)), 503)
        assert (await http.post(MATRIX, json=classes(10))).status_code == 200

    Held(memory_bytes="512MiB", queue_timeout=0.1).during([MOST_MEMORY], scenario)


def test_waiting_work_is_dropped_when_its_client_has_gone(capsys):
    client = Held(access_log=True)
    messages = [{"type": "http.disconnect"}, {"type": "http.request", "body": LARGE}]

    async def receive():
        return messages.pop()

    async def scenario(_http):
        scope = {"type": "http", "method": "POST", "path": MSE, "query_string": b"", "headers": []}
        await client.app(scope, receive, send=None)

    client.during(["large"] * 2, scenario)
    assert '"status":499' in capsys.readouterr().out


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (MSE, {"content": b" " * 130_000_000}),
        (MSE, {"content": rows(4_000_000)}),
        (MSE, {"content": gzip.compress(b" " * 130_000_000, 1)}),
        (MSE, {"content": gzip.compress(b'{"y_true": [%b[]]}' % (b"[]," * 1_000_000), 1)}),
        (MATRIX, {"json": classes(5000)}),
    ],
)
def test_what_can_never_fit_is_refused_and_holds_nothing(path, body):
    client = Client(memory_bytes="256MiB", workers=1)
    assert "SCORELINE_MEMORY_BYTES" in refusal(client.post(path, **body), 413)
    assert client.post(MSE, content=LARGE).json()["value"] == 4
    for pool in client.app.state.admission.memory, client.app.state.admission.bodies:
        assert pool.free == pool.size


def test_workers_share_a_pool_and_a_restarted_one_frees_its_part():
    pool = Pool(100, n_workers=2)
    assert pool.take(60)
    pool.assign_worker(1)
    assert not pool.take(41)
    assert pool.take(40)
    pool.assign_worker(0)
    assert pool.take(60)


def budget_from(pool):
    return ThreadBudget(Limits(), Turn(Lane(1, 1), pool, Allocator(spare=0)))


def test_no_request_waits_for_the_memory_of_an_open_store(tmp_path):
    client = Client(memory_bytes=512 << 20, database_url=f"sqlite:///{tmp_path}/monitors.db")
    memory = client.app.state.admission.memory
    before = memory.most
    assert client.get("/v1/monitors").is_success
    assert memory.most == before - (34 << 20)
    with pytest.raises(LimitExceeded):
        memory.check(before)
    memory.assign_worker(0)  # as when it has died, and another starts
    assert memory.most == before


def test_a_budget_adds_up_resources_and_keeps_the_most_for_each():
    pool = Pool(100 * MIB, n_workers=1)
    budget = budget_from(pool)
    for resource, size in (SCRATCH, 40), (SCRATCH, 50), (SCRATCH, 10), (PARSED, 20), (PARSED, 20):
        budget.reserve(resource, size * MIB)
    with pytest.raises(LimitExceeded):
        budget.reserve(PARSED, 11 * MIB)
    with pytest.raises(MustWait):
        budget_from(pool).reserve(SCRATCH, 11 * MIB)
    budget.release(PARSED)
    budget.reserve(SCRATCH, 100 * MIB)


def test_a_holding_is_released_with_its_owner():
    budget = budget_from(Pool(100 * MIB, n_workers=1))
    holding = Holding(budget)
    holding.add(60 * MIB)
    with pytest.raises(LimitExceeded):
        budget.reserve(SCRATCH, 60 * MIB)
    del holding
    budget.reserve(SCRATCH, 60 * MIB)


def test_an_array_is_reserved_for_while_any_view_of_it_lives():
    budget = Gauge()
    view = budget.allocate(8000, lambda: np.zeros(1000))[:10]
    budget.allocate(16_000, lambda: np.zeros(2000))
    assert budget.most == 24_000
    del view
    budget.allocate(24_000, lambda: np.zeros(3000))
    assert budget.most == 24_000


def test_two_requests_that_each_want_the_others_memory_are_both_answered():
    client = Held(memory_bytes="512MiB")
    both_hold_some = Barrier(2)
    first_attempts = []

    @client.app.get("/grow")
    async def grow(request: Request):
        def work(budget):
            budget.reserve(SCRATCH, 120 * MIB)
            if len(first_attempts) < 2:
                first_attempts.append(budget)
                both_hold_some.wait(20)
            budget.reserve(SCRATCH, 240 * MIB)
            return "done"

        return await on_thread(request, "large", work)

    async def scenario(http):
        answers = await asyncio.gather(http.get("/grow"), http.get("/grow"))
        assert [each.json() for each in answers] == ["done", "done"]

    client.during([], scenario)


def test_a_request_that_outgrows_the_free_memory_waits_the_whole_timeout():
    async def scenario(http):
        began = time.monotonic()
        refusal(await http.post(MATRIX, json=classes(2500)), 503)
        assert time.monotonic() - began >= 1.3

    Held(memory_bytes="512MiB", queue_timeout=1.3).during([MOST_MEMORY], scenario)


@pytest.mark.parametrize(
    "sent",
    [
        {"json": {"y_true": [1, 2], "y_pred": [1, 4], "group_by": {"shop": ["a", "b"]}}},
        {"json": {"y_true": [1, 2], "y_pred": [1, 4], "confidence": 0.9}},
        {"content": gzip.compress(SMALL)},
    ],
)
def test_tiny_work_waits_neither_for_slow_work_nor_for_its_memory(sent):
    async def scenario(http):
        assert (await http.post("/v1/regression/evaluate", **sent)).json()["n_samples"] == 2

    holds = [*["small?slow=1", "large?slow=1"] * 2, "store_read?megabytes=293"]
    Held(memory_bytes="512MiB", queue_timeout=0.1).during(holds, scenario)


@pytest.mark.parametrize(("lane", "n_slow"), [("small", 2), ("store_read", 4)])
def test_slow_work_that_waits_leaves_the_threads_to_quick_work(lane, n_slow, tmp_path):
    client = Held(database_url=f"sqlite:///{tmp_path}/monitors.db")
    client.get("/v1/monitors")  # the first call imports the store, which is slow

    async def scenario(http):
        waiting = [asyncio.create_task(http.get(f"/hold/{lane}?slow=1")) for _ in range(8)]
        assert not (await asyncio.wait(waiting, timeout=0.1))[0]
        assert (await http.get("/v1/monitors")).json() == []
        assert (await http.post(MSE, content=gzip.compress(SMALL))).json()["value"] == 2
        assert len(client.started) == n_slow
        client.release.set()
        assert {each.status_code for each in await asyncio.gather(*waiting)} == {200}

    client.during([f"{lane}?slow=1"] * n_slow, scenario)


def test_a_small_body_that_proves_slow_leaves_the_event_loop(monkeypatch):
    traced_on = []
    thresholds = Thresholds.of

    def record(*arguments, **options):
        traced_on.append(current_thread())
        return thresholds(*arguments, **options)

    monkeypatch.setattr(Thresholds, "of", record)
    n = 3000
    fields = {"y_true": [0], "y_score": [[1 / n] * n], "labels": list(range(n))}
    assert len(Client().result("probability/roc_curve", **fields)["points"]) == 2 * n
    assert traced_on.count(main_thread()) < n / 2


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        (f"{MSE}?confidence=0.9", {"y_true": [1, 2], "y_pred": [1, 4]}),
        ("/v1/classification/evaluate", classes(2) | {"group_by": {"fold": [1, 2]}}),
        ("/v1/classification/multilabel_confusion_matrix", classes(35_000)),
    ],
    ids=["slow", "grouped", "much memory"],
)
def test_a_small_body_that_moves_to_a_thread_is_decoded_once(client, monkeypatch, path, fields):
    decode = Mock(wraps=validation.decode)
    monkeypatch.setattr(validation, "decode", decode)
    assert client.post(path, json=fields).status_code == 200
    assert decode.call_count == 1
