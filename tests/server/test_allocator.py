"""When freed memory goes back to the system."""

import asyncio

import pytest

from app.capacity import allocator
from app.capacity.allocator import Allocator


@pytest.mark.parametrize(("interval", "n_expected"), [(0, 3), (3600, 1)])
def test_memory_goes_back_once_in_an_interval_at_most(monkeypatch, interval, n_expected):
    releases = []
    monkeypatch.setattr(allocator, "_IDLE_SECONDS", 0)
    monkeypatch.setattr(allocator, "_give_back", lambda: releases.append(None))
    monkeypatch.setattr("gc.collect", lambda: None)

    async def poll():
        polled = Allocator(spare=0, release_interval=interval)
        for _ in range(3):
            with polled.in_use():
                pass
            await asyncio.sleep(0.001)  # a later timer than any that is due

    asyncio.run(poll())
    assert len(releases) == n_expected


def test_what_earlier_work_left_goes_back_once_when_room_is_needed(monkeypatch):
    releases = []
    monkeypatch.setattr(allocator, "_give_back", lambda: releases.append(None))
    monkeypatch.setattr(allocator, "_resident", lambda: 0)
    keeping = Allocator(spare=1 << 20)
    keeping.shed_excess()
    assert not releases
    keeping.make_room()
    keeping.make_room()
    assert len(releases) == 1
