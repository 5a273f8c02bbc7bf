import asyncio
import gzip
from unittest.mock import Mock

import pytest

from app.capacity.memory import Busy, Claim, Pool
from app.core.errors import LimitExceeded
from app.operations import validation
from tests.server.support import MSE, SMALL, Held, refusal, rows
from tests.support import Client

LARGE = rows(200_000)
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


def test_a_stuck_database_leaves_the_metric_routes_alone():
    async def scenario(http):
        assert (await http.post(MSE, content=LARGE)).json()["value"] == 4

    Held().during(["store_write"] * 16 + ["store_read"] * 4, scenario)


@pytest.mark.parametrize("holds", [["large"] * 2, ["store_read?megabytes=230"]])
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
        refusal(await http.post(MATRIX, json=classes(1000)), 503)
        assert (await http.post(MATRIX, json=classes(10))).status_code == 200

    Held(memory_bytes="512MiB", queue_timeout=0.1).during(["store_read?megabytes=230"], scenario)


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
        (MSE, {"content": b" " * 40_000_000}),
        (MSE, {"content": rows(1_000_000)}),
        (MSE, {"content": gzip.compress(b" " * 40_000_000, 1)}),
        (MSE, {"content": gzip.compress(b'{"y_true": [%b[]]}' % (b"[]," * 1_000_000), 1)}),
        (MATRIX, {"json": classes(5000)}),
    ],
)
def test_what_can_never_fit_is_refused_and_holds_nothing(path, body):
    client = Client(memory_bytes="256MiB", workers=1)
    assert "SCORELINE_MEMORY_BYTES" in refusal(client.post(path, **body), 413)
    assert client.post(MSE, content=LARGE).json()["value"] == 4
    for pool in client.app.state.admission.work, client.app.state.admission.bodies:
        assert pool.free == pool.size


def test_workers_share_a_pool_and_a_restarted_one_frees_its_part():
    pool = Pool(100, n_workers=2)
    assert pool.take(60)
    pool.assign_worker(1)
    assert not pool.take(41)
    assert pool.take(40)
    pool.assign_worker(0)
    assert pool.take(60)


def test_a_claim_adds_up_purposes_and_keeps_the_most_for_each():
    pool = Pool(100, n_workers=1)
    claim, other = Claim(pool), Claim(pool)
    for purpose, size in ("rows", 50), ("rows", 60), ("rows", 10), ("groups", 30):
        claim.reserve(purpose, size, may_wait=lambda: False)
    with pytest.raises(LimitExceeded):
        claim.reserve("classes", 11, may_wait=lambda: False)
    with pytest.raises(Busy):
        other.reserve("rows", 11, may_wait=lambda: False)
    other.reserve("rows", 10, may_wait=lambda: False)
    claim.release()
    other.reserve("rows", 100, may_wait=lambda: False)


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
