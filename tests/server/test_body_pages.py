"""Pages that held one body serve the next, and show nothing of it."""

import asyncio
import sys
from contextlib import suppress

import httpx
import numpy as np
import pytest

from app.capacity.body_pages import BodyPages
from tests.server.support import MSE
from tests.support import Client

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux keeps the pages")

SIZE = 1 << 16


def is_reused(store, size=SIZE):
    with store.lend(size) as pages:
        assert (len(pages), pages.tell()) == (size, 0)
        return pages[:4] == b"last"


@pytest.mark.parametrize("size", [SIZE // 3, SIZE, 2 * SIZE])
def test_pages_serve_the_next_body_at_its_size(size):
    store = BodyPages(most_kept=2 * SIZE)
    with store.lend(SIZE) as pages:
        pages.write(b"last")
    assert is_reused(store, size)


def test_pages_are_not_reused_while_anything_may_read_them():
    store = BodyPages(most_kept=SIZE)
    with store.lend(SIZE) as pages:
        pages.write(b"last")
        assert not is_reused(store)
        view = np.frombuffer(pages, np.uint8)
    assert not is_reused(store)
    assert view[:4].tobytes() == b"last"

    with suppress(asyncio.CancelledError), store.lend(SIZE) as pages:
        pages.write(b"last")
        raise asyncio.CancelledError
    assert not is_reused(store)


def test_pages_are_not_kept_past_the_limit_or_once_dropped():
    store = BodyPages(most_kept=SIZE)
    with store.lend(2 * SIZE) as pages:
        pages.write(b"last")
    assert not is_reused(store)
    with store.lend(SIZE) as pages:
        pages.write(b"last")
    store.drop()
    assert not is_reused(store)


def test_no_answer_has_rows_of_an_earlier_body():
    def table(error, n_rows):
        return b"y_true,y_pred\n" + b"0,%d\n" % error * n_rows

    async def scenario():
        transport = httpx.ASGITransport(Client().app)
        async with httpx.AsyncClient(transport=transport, base_url="http://test") as http:
            for error, n_rows in (1, 700_000), (2, 600_000), (3, 800_000):
                answer = (await http.post(MSE, content=table(error, n_rows))).json()
                assert (answer["value"], answer["n_samples"]) == (error**2, n_rows)
            overstated = {"content-length": str(len(table(3, 800_000)))}
            return await http.post(MSE, content=table(4, 600_000), headers=overstated)

    assert "shorter than its Content-Length" in asyncio.run(scenario()).json()["detail"]
