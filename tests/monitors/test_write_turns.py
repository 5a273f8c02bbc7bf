"""How the threads that write are shared among monitors."""

import asyncio

import pytest

from app.capacity.admission import Busy
from app.http.write_turns import WriteTurns
from app.settings import Settings

POSTGRESQL = "postgresql://localhost/unused"


def test_a_stuck_monitor_leaves_threads_for_the_others_and_goes_on_in_order():
    async def scenario():
        turns = WriteTurns(Settings(database_url=POSTGRESQL))
        unlocked = asyncio.Event()
        started = []

        async def write(number):
            async with turns.turn("stuck"):
                started.append(number)
                await unlocked.wait()

        writes = asyncio.gather(*map(write, range(40)))
        await asyncio.sleep(0)
        assert len(started) == 8
        async with turns.turn("free") as has_waited:
            assert not has_waited
        unlocked.set()
        await writes
        assert started == list(range(40))

    asyncio.run(scenario())


def test_a_write_waits_only_so_long_and_leaves_no_trace(monkeypatch):
    async def scenario():
        turns = WriteTurns(Settings(database_url=POSTGRESQL, queue_timeout=0.01))
        async with turns.turn("stuck"):
            with pytest.raises(Busy):
                await turns.turn("stuck").__aenter__()
        async with turns.turn("stuck") as has_waited:
            assert not has_waited

    monkeypatch.setattr("app.http.write_turns._SHARED_THREADS", 1)
    asyncio.run(scenario())
