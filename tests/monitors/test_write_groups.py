"""Small batches that are written together have the outcomes that they would have had alone."""

import asyncio
import json
from itertools import product

import numpy as np
import pytest

from app.core.budget import Budget
from app.core.errors import Refusal, Unavailable
from app.decoding.payload import Payload
from app.http.write_groups import WriteGroups
from app.monitors.batch import SentBatch, read_actuals, read_predictions
from app.monitors.lone_rows import read_together
from app.monitors.storage.deliveries import _digest
from tests.monitors.support import BINARY, HOUR, REGRESSION, START, Monitor


def sent(row, read, key=None):
    return SentBatch(Payload(json.dumps(row).encode(), "", "", ""), read, key)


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
    return sent(row, read, key)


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


CELLS = {
    "id": ["a", "b", " c", "", "1e+05", "7.0", "x" * 300, 7, 8, 2**64, 9.0, 0.5, True, None],
    "timestamp": [START, START + 0.5, "2026-01-01", "20260101T120000Z", str(START), 5, None],
    "y_true": [0, 1, 1.0, True, "1", "NA", "[1]", 2, None],
    "y_pred": [0, 1, 2**64, 0.5, np.nan, "0", "1", "other", None],
    "y_score": [0.25, 0.75, 0, 1, 2**53 + 1, "0.5", "(0.5)", np.inf, None],
    "sample_weight": [0, 2, 0.5, -1, "1", None],
    "shop": ["1", "1.0", "007", "NA", "", "é", "TRUE", 1, 2**64, 1.0, -0.0, np.nan, True, None],
    "plan": ["gold", "N/A", "3.0", "3", "007", "", "True", 3, 2**64, 0.5, np.nan, False, None],
    "missing": ["drop", None],
}


@pytest.mark.parametrize(
    "task", [REGRESSION, BINARY, {**BINARY, "unknown_predictions": "wrong"}], ids=str
)
def test_a_row_means_the_same_whichever_rows_it_is_read_with(service, task):
    def content(batch):
        columns = {name: column.astype(float).tobytes() for name, column in batch.columns.items()}
        return batch.shape, batch.n_rows, batch.n_dropped, columns, _digest(batch)

    Monitor(service, **task, segments=["shop"], features=["plan"])
    definition = service.app.state.store.monitor("model").definition
    usual = {"y_true": 1, "y_pred": 1, "shop": "x"}
    n_together = 0
    for name, cells in CELLS.items():
        for pair in product(cells, repeat=2):
            rows = [{"id": id, **usual, name: cell} for id, cell in zip("yz", pair, strict=True)]
            group = [sent(row, read_predictions) for row in rows]
            for place, together in read_together(group, definition, Budget()):
                alone = read_predictions(group[place].payload, definition, Budget())
                assert content(together.body) == content(alone.body), rows
                n_together += 1
    assert n_together > 150


def test_only_plain_json_is_read_together(service):
    Monitor(service, **REGRESSION)
    definition = service.app.state.store.monitor("model").definition

    def n_together(rest=b"", content_type="application/json", encoding="", query=""):
        bodies = (b'{"id": %d, "y_true": 1%b}' % (id, rest) for id in range(3))
        payloads = (Payload(body, content_type, encoding, query) for body in bodies)
        group = [SentBatch(payload, read_actuals, None) for payload in payloads]
        return len(list(read_together(group, definition, Budget())))

    assert n_together() == n_together(content_type="application/json; charset=UTF-8") == 3
    assert n_together(b', "y_true": 2') == n_together(b"}") == n_together(b', "odd": 1') == 0
    assert n_together(content_type="application/json; charset=utf-16") == 0
    assert n_together(encoding="br") == n_together(query="missing=drop") == 0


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
