"""What a monitor's queries take, held against what they reserve."""

import tracemalloc

import numpy as np
import pytest

from app.capacity.turns import Turn
from tests.monitors.support import BINARY, DAY, START, Monitor, ok
from tests.support import Client

pytestmark = pytest.mark.system

N = 100_000
UNCLAIMED = 6 << 20  # the part of the rows that is being read

QUERIES = {
    "drift": ("drift", {"step": "2d"}),
    "drift by hour": ("drift", {"step": "1h", "group_by": "region"}),
    "estimates": ("series", {"step": "2d", "estimate": True}),
    "estimates by hour": ("series", {"step": "1h", "estimate": True, "group_by": "region"}),
    "weak segments": ("weak_segments", {}),
    "export": ("rows", {"limit": 20_000}),
    "worst rows": ("rows", {"order": "worst", "limit": 100}),
}


@pytest.fixture(scope="module")
def monitor(tmp_path_factory):
    random = np.random.default_rng(0)
    client = Client(database_url=f"sqlite:///{tmp_path_factory.mktemp('memory')}/monitors.db")
    features = {f"x{number}": random.random(N) for number in range(5)}
    monitor = Monitor(client, **BINARY, window="1d", segments=["region"], features=[*features])
    scores = random.random(N)
    monitor.predict(
        id=np.arange(N),
        timestamp=START + np.arange(N) * 2 * DAY // N,
        y_true=(random.random(N) < np.where(features["x0"] > 0.8, 0.5, scores)).astype(int),
        y_score=scores,
        region=random.choice([*"nsew"], N),
        **features,
    )
    return monitor


@pytest.mark.parametrize("name", QUERIES)
def test_a_query_takes_no_more_than_it_reserves(monitor, name, monkeypatch):
    route, parameters = QUERIES[name]
    parameters = parameters | {"from": START, "to": START + 2 * DAY}
    ok(monitor.get(route, **parameters))  # the first may import
    reserved = []
    monkeypatch.setattr(Turn, "grow_to", lambda _, n_bytes: reserved.append(n_bytes))
    tracemalloc.start()
    try:
        assert monitor.get(route, **parameters).is_success
        taken = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    print(f"MB: {taken / 1e6:.0f} taken, {max(reserved) / 1e6:.0f} reserved")
    assert taken <= max(reserved) + UNCLAIMED
