"""Small batches that are written together have the outcomes that they would have had alone."""

import asyncio
import json

import numpy as np

from app.core.budget import Budget
from app.core.errors import Refusal, Unavailable
from app.decoding.payload import Payload
from app.http.write_groups import WriteGroups
from app.monitors.batch import SentBatch, read_actuals, read_predictions
from tests.monitors.support import HOUR, REGRESSION, START, Monitor


def random_row(random, faults):
    """Few ids and keys, so that they meet often."""
    row = {"id": int(random.integers(40)), "y_true": int(random.integers(9))}
    read = read_actuals
    if random.random() < 0.7:
        read = read_predictions
        row |= {"y_pred": random.random(), "model": "ab"[random.integers(2)]}
        row |= {"timestamp": START + HOUR * int(random.integers(3))}
        row |= random.choice([{}, {"plan": 3}, {"plan": "gold"}, {"y_true": None}, {"id": None}])
    key = None
    if faults and random.random() < 0.2:
        row |= [{}, {"y_true": "much"}][random.integers(2)]
        key = str(random.integers(4))
    return SentBatch(Payload(json.dumps(row).encode(), "", "", ""), read, key)


def test_a_group_is_its_batches_one_after_another(each_store):
    random = np.random.default_rng(0)
    definition = {**REGRESSION, "segments": ["model"], "features": ["plan"]}
    monitors = [Monitor(each_store, name, **definition) for name in ("together", "alone")]
    store = each_store.app.state.store

    def outcomes(name, group):
        found = store.ingest(name, group, Budget())
        return [each.message if isinstance(each, Refusal) else each for each in found]

    for number in range(10):
        group = [random_row(random, faults=number % 2) for _ in range(16)]
        group += [each for each in group if each.key]
        assert outcomes("together", group) == [outcomes("alone", [each])[0] for each in group]
    together, alone = (sorted(map(json.dumps, each.rows())) for each in monitors)
    assert together == alone
    assert len(together) > 50


def test_writes_gather_behind_a_slow_one_and_wait_only_so_long():
    async def scenario():
        groups = []
        released = asyncio.Event()

        async def write(monitor, group):
            groups.append(group)
            if monitor == "broken":
                raise Unavailable("down")
            await released.wait()
            return [-each for each in group]

        submit = WriteGroups(write, timeout=0.05).submit
        first = asyncio.create_task(submit("m", 1))
        while not groups:
            await asyncio.sleep(0)
        failed = await asyncio.gather(submit("m", 2), submit("broken", 3), return_exceptions=True)
        assert [each.detail[:19] for each in failed] == ["The service is busy", "down"]
        rest = asyncio.gather(submit("m", 4), submit("m", 5))
        released.set()
        assert (await first, await rest) == (-1, [-4, -5])
        assert groups == [[1], [3], [4, 5]]

    asyncio.run(scenario())


def test_one_rows_bare_id_may_look_like_base64(service):
    monitor = Monitor(service, **REGRESSION, segments=["shop"])
    monitor.predict(id="9f86d081884c7d659a2feaa0c55ad015", y_pred=1, shop="DE01")
    assert [row["shop"] for row in monitor.rows()] == ["DE01"]
