"""Bodies that arrive slowly, and side by side."""

import asyncio
import gzip

import httpx
import pytest

from tests.server.support import MSE, rows
from tests.support import Client

MIB = 1 << 20


class Uploads:
    """Requests whose bodies arrive only as the test sends them."""

    def __init__(self, **settings):
        app = Client(memory_bytes="512MiB", **settings).app
        self.pool = app.state.admission.memory
        self.http = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://test")

    def start(self, n_mebibytes, *, declared=True):
        """The answer to come, and a queue of MiBs to send."""
        allowed = asyncio.Queue()

        async def chunks():
            for _ in range(n_mebibytes):
                await allowed.get()
                yield bytes(MIB)
                allowed.task_done()
                await asyncio.sleep(0)

        headers = {"content-length": str(n_mebibytes * MIB)} if declared else {}
        # An unknown type is refused once the whole body is there, which spares parsing it.
        headers["content-type"] = "image/png"
        return asyncio.create_task(self.http.post(MSE, content=chunks(), headers=headers)), allowed


def allow(queue, n_mebibytes):
    for _ in range(n_mebibytes):
        queue.put_nowait(None)


def test_a_slow_upload_holds_only_what_it_has_sent():
    async def scenario():
        uploads = Uploads(queue_timeout=0.1)
        slow, allowed = uploads.start(280)
        allow(allowed, 3)
        await allowed.join()
        assert 3 * MIB <= uploads.pool.size - uploads.pool.free <= 5 * MIB
        assert (await uploads.http.post(MSE, content=rows(1_000_000))).json()["value"] == 4
        slow.cancel()
        await asyncio.wait([slow])
        assert uploads.pool.free == uploads.pool.size

    asyncio.run(scenario())


@pytest.mark.parametrize("declared", [True, False])
def test_uploads_that_do_not_fit_together_all_finish(declared):
    async def scenario():
        uploads = Uploads()
        started = [uploads.start(60, declared=declared) for _ in range(8)]
        for _, allowed in started:
            allow(allowed, 60)
        answers = await asyncio.gather(*(answer for answer, _ in started))
        assert {each.status_code for each in answers} == {415}
        assert uploads.pool.free == uploads.pool.size

    asyncio.run(scenario())


def test_a_large_body_may_be_compressed():
    body = gzip.compress(rows(1_000_000), compresslevel=0)
    assert Client().post(MSE, content=body).json()["value"] == 4
