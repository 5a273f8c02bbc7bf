"""What a monitor's queries take, held against what they reserve."""

import tracemalloc

import numpy as np
import pytest

from app.capacity.turns import Turn
from tests.monitors.support import BINARY, DAY, REGRESSION, START, Monitor
from tests.support import Client

pytestmark = pytest.mark.system

N = 500_000
UNCLAIMED = 2 << 20
AT_ONCE = 12 << 20  # reserved for blocks and for the reference, whatever the rows
LEAST_SHARE = 0.8  # of the rest of a reservation that is taken

QUERIES = {
    "report": ("report", {}),
    "report in groups": ("report", {"group_by": "region"}),
    "report of a segment": ("report", {"segment.region": "n"}),
    "series": ("series", {"step": "2d"}),
    "series with intervals": ("series", {"step": "1h", "confidence": 0.9, "n_resamples": 50}),
    "drift": ("drift", {"step": "2d"}),
    "drift by hour": ("drift", {"step": "1h", "group_by": "region"}),
    "estimates": ("series", {"step": "2d", "estimate": True}),
    "estimates by hour": ("series", {"step": "1h", "estimate": True, "group_by": "region"}),
    "weak segments": ("weak_segments", {}),
    "export": ("rows", {"limit": 15_000}),
    "worst rows": ("rows", {"order": "worst", "limit": 100}),
}


@pytest.fixture(scope="module")
def monitor(tmp_path_factory):
    random = np.random.default_rng(0)
    client = Client(database_url=f"sqlite:///{tmp_path_factory.mktemp('memory')}/monitors.db")
    features = {f"x{number}": random.random(N) for number in range(5)}
    monitor = Monitor(client, **BINARY, window="1d", segments=["region"], features=[*features])
    scores = random.random(N)
    truth = random.random(N) < np.where(features["x0"] > 0.8, 0.5, scores)
    monitor.predict(
        id=np.arange(N),
        timestamp=START + np.arange(N) * 2 * DAY // N,
        y_true=np.where(random.random(N) < 0.9, truth.astype(int), None),
        y_score=scores,
        region=random.choice([*"nsew"], N),
        **features,
    )
    return monitor


@pytest.fixture
def weigh(monkeypatch):
    """The most bytes that a request takes, and the most that it reserves."""

    def weigh(send):
        assert send().is_success  # the first may import
        reserved = []
        monkeypatch.setattr(Turn, "grow_to", lambda _, n_bytes: reserved.append(n_bytes))
        tracemalloc.start()
        try:
            assert send().is_success
            taken = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        print(f"MB: {taken / 1e6:.0f} taken, {max(reserved) / 1e6:.0f} reserved")
        return taken, max(reserved)

    return weigh


@pytest.mark.parametrize("name", QUERIES)
def test_a_query_takes_about_what_it_reserves(monitor, weigh, name):
    route, parameters = QUERIES[name]
    parameters = parameters | {"from": START, "to": START + 2 * DAY}
    taken, reserved = weigh(lambda: monitor.get(route, **parameters))
    assert LEAST_SHARE * (reserved - AT_ONCE) <= taken <= reserved + UNCLAIMED


def test_long_ids_and_keys_are_reserved_for(tmp_path, weigh):
    n = 4000
    client = Client(database_url=f"sqlite:///{tmp_path}/monitors.db")
    keys = {f"s{number}": ["😀" * 200] * n for number in range(2)}
    monitor = Monitor(client, **REGRESSION, segments=["model", *keys])
    ids = [f"{number:😀>250}" for number in range(n)]
    for model in "ab":
        monitor.predict(id=ids, y_true=np.arange(n), y_pred=np.arange(n), model=[model] * n, **keys)
    taken, reserved = weigh(lambda: monitor.get("rows", limit=n))
    assert taken <= reserved + UNCLAIMED
    taken, reserved = weigh(lambda: monitor.get("compare", model="a", baseline="b"))
    assert taken <= reserved + UNCLAIMED


def test_a_scrape_reserves_for_one_monitor_at_a_time(tmp_path, weigh):
    random = np.random.default_rng(0)
    client = Client(database_url=f"sqlite:///{tmp_path}/monitors.db")
    features = {f"x{number}": random.random(3000) for number in range(10)}

    def reserved_with(names):
        for name in names:
            monitor = Monitor(client, name, **REGRESSION, features=[*features])
            monitor.predict(y_true=features["x0"], y_pred=features["x1"], **features)
        return weigh(lambda: client.get("/metrics"))[1]

    assert 1.2 * reserved_with("a") > reserved_with("bcdef")
