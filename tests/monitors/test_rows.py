"""A monitor's rows are the user's: to take back, to look through and to erase."""

import io
import json
import sqlite3
from contextlib import closing

import numpy as np
import pyarrow.parquet as pq
import pytest
from sqlalchemy import func, select

from app.core.budget import Budget
from app.decoding.payload import Payload
from app.http.store_calls import MOST_SNAPSHOTS
from app.monitors.batch import SentBatch, read_predictions
from app.monitors.export import Export
from app.monitors.storage.sql_tables import metadata
from tests.monitors.support import BINARY, DAY, HOUR, REGRESSION, START, Monitor, now, ok, refusal
from tests.support import serve

JSON, NDJSON, PARQUET = "application/json", "application/x-ndjson", "application/vnd.apache.parquet"
PETS = {"task": "classification", "labels": ["dog", "cat", "NA"]}


@pytest.fixture(autouse=True)
def _small_pages(monkeypatch):
    monkeypatch.setattr("app.monitors.export._BYTES_IN_A_PAGE", 130_000)
    monkeypatch.setattr("app.monitors.worst_rows._ROWS_IN_A_ROUND", 250)


def ids_of(monitor, **parameters):
    return [row["id"] for row in monitor.rows(**parameters)]


def n_stored(service):
    with service.app.state.store.database.reading() as connection:
        count = select(func.count()).select_from
        return {name: connection.scalar(count(table)) for name, table in metadata.tables.items()}


def with_gaps(random, values):
    return [None if random.random() < 0.2 else value for value in values.tolist()]


@pytest.mark.parametrize("media_type", [JSON, NDJSON, PARQUET])
@pytest.mark.parametrize("task", [BINARY, PETS, REGRESSION], ids=["binary", "pets", "regression"])
def test_rows_that_are_posted_to_an_equal_monitor_give_the_same_figures(service, task, media_type):
    random, n = np.random.default_rng(0), 300
    definition = {**task, "segments": ["model", "area"], "features": ["age", "plan", "unsent"]}
    monitor = Monitor(service, **definition)
    truth = random.choice(task.get("labels") or random.random(9), n)
    outputs = {"y_pred": random.permutation(truth)} if task != BINARY else {}
    if task != REGRESSION:
        outputs["y_score"] = random.dirichlet([1] * 3, n) if task == PETS else random.random(n)
    columns = {
        "timestamp": START + random.integers(3 * DAY, size=n),
        "sample_weight": random.integers(3, size=n),
        "model": ["a", "b"] * (n // 2),
        "area": with_gaps(random, random.choice(["007", "7", "Paris, TX"], n)),
        "age": with_gaps(random, random.normal(size=n)),
        "plan": with_gaps(random, random.choice(["gold", "3"], n)),
    }
    monitor.predict(id=np.arange(n) // 2, y_true=with_gaps(random, truth), **outputs, **columns)
    monitor.predict(y_true=truth, **outputs, **columns)

    response = service.get(f"{monitor.path}/rows", headers={"Accept": media_type})
    assert response.headers["content-type"] == media_type
    copy = Monitor(service, "copy", **definition)
    ok(service.post(f"{copy.path}/predictions", content=response.content))
    assert copy.page()["n_predictions"] == 2 * np.count_nonzero(columns["sample_weight"])
    assert copy.rows() == monitor.rows()
    assert copy.report(group_by="model,area") == monitor.report(group_by="model,area")


@pytest.mark.parametrize("order", [{}, {"order": "worst"}], ids=["stored", "worst"])
def test_an_export_is_of_one_moment_whatever_is_written_meanwhile(each_store, monkeypatch, order):
    monitor = Monitor(each_store, **REGRESSION, features=["town"], retention_days=10)
    ns, today = np.arange(600), now()
    rows = {"y_true": 0 * ns, "y_pred": ns, "town": [f"town {n}" for n in ns]}
    monitor.predict(id=ns, timestamp=today - ns * DAY // 100, **rows)
    before = monitor.rows(**order)
    store = each_store.app.state.store
    page = Export.page

    def page_and_then_changes(*arguments):
        """Each row moves to the other end, and the first half then expires."""
        found = page(*arguments)
        moved = {"id": ns.tolist(), "timestamp": (today - ns[::-1] * DAY // 100).tolist()}
        payload = Payload(json.dumps(moved | {"y_pred": [1] * 600}).encode(), "", "", "")
        store.ingest("model", [SentBatch(payload, read_predictions, None)], Budget())
        monkeypatch.setattr("app.monitors.storage.monitor.now", lambda: today + 7 * DAY)
        return found

    with monkeypatch.context() as meanwhile:
        meanwhile.setattr(Export, "page", page_and_then_changes)
        assert monitor.rows(**order) == before
    assert 0 < len(monitor.rows()) < len(before) == 600


@pytest.mark.system
def test_an_export_ends_its_snapshot_when_its_client_leaves(database_url, tmp_path):
    with serve(tmp_path, database_url=database_url) as server:
        monitor, ns = Monitor(server.http, **REGRESSION), np.arange(200_000)
        monitor.predict(id=ns, y_pred=ns)
        for _ in range(MOST_SNAPSHOTS + 1):
            with server.http.stream("GET", f"{monitor.path}/rows") as response:
                assert response.status_code == 200
        assert ok(monitor.erase(id=1)) == {"n_deleted": 1}
    assert '"error"' not in server.log.read_text()


def test_no_rows_are_an_empty_table_and_other_formats_are_refused(service):
    monitor = Monitor(service, **REGRESSION)

    def get(media_type):
        return service.get(f"{monitor.path}/rows", headers={"Accept": media_type})

    assert (json.loads(get("*/*").text), get(NDJSON).text) == ([], "")
    assert pq.read_table(io.BytesIO(get(PARQUET).content)).num_rows == 0
    assert NDJSON in refusal(get("text/csv"), 406)
    assert "segment" not in refusal(monitor.get("rows", metrics="x"))


def test_rows_are_chosen_by_range_filter_id_and_limit(each_store):
    monitor, ns = Monitor(each_store, **REGRESSION, segments=["odd"]), np.arange(900)
    monitor.predict(id=ns, timestamp=START + ns * HOUR // 300, y_pred=ns, odd=ns % 2)
    monitor.predict(id=["1,2"], y_pred=[0], odd=[0])
    within = {"from": START + HOUR // 2, "to": START + 2 * HOUR, "segment.odd": 1}
    assert ids_of(monitor, **within) == list(map(str, range(151, 600, 2)))
    assert ids_of(monitor, limit=400) == list(map(str, range(400)))
    assert ids_of(monitor, id=["700, 3.0,none", "1,2"]) == ["3", "700", "1,2"]
    assert ids_of(monitor, id="3,151,152", **within) == ["151"]


def test_ids_that_share_a_key_in_the_index_stay_apart(service, monkeypatch):
    monkeypatch.setattr("app.monitors.storage.stored_ids.crc32", lambda _: 7)
    monitor = Monitor(service, **REGRESSION)
    monitor.predict(id=["a", "b"], y_pred=[1, 2])
    assert monitor.predict(id=["b", "c"], y_pred=[3, 4])["n_replaced"] == 1
    monitor.label(id=["c"], y_true=[5])
    assert ok(monitor.erase(id="a")) == {"n_deleted": 1}
    assert [(row["y_pred"], row["y_true"]) for row in monitor.rows()] == [(3, None), (4, 5)]


@pytest.mark.parametrize("limit", [249, 250, 251, 700, 2000])
def test_equal_errors_keep_their_order_from_round_to_round(service, limit):
    errors = np.random.default_rng(0).integers(3, size=750)
    monitor = Monitor(service, **REGRESSION)
    monitor.predict(id=np.arange(750), y_true=0 * errors, y_pred=errors)
    expected = list(map(str, np.argsort(-errors, kind="stable")))
    assert ids_of(monitor, order="worst", limit=limit) == expected[:limit]


def test_the_worst_rows_come_first(service):
    random = np.random.default_rng(0)
    truth, scores = random.integers(2, size=700), random.random(700)
    for task, field in ((BINARY, "y_score"), (REGRESSION, "y_pred")):
        monitor = Monitor(service, field, **task)
        monitor.predict(id=np.arange(700), y_true=truth, **{field: scores})
        monitor.predict(id=["unlabelled"], **{field: [0.5]})
        expected = list(map(str, np.argsort(-abs(truth - scores))))
        assert ids_of(monitor, order="worst") == expected
        assert ids_of(monitor, order="worst", limit=5) == expected[:5]
    pets = Monitor(service, **PETS)
    scores = [[0.8, 0.1, 0.1], [0.2, 0.3, 0.5], [0.1, 0.2, 0.7]]
    pets.predict(id=list("abc"), y_true=["dog", "dog", "NA"], y_score=scores)
    assert ids_of(pets, order="worst") == list("bca")


def test_erasing_leaves_nothing_of_the_rows_and_all_of_the_others(each_store, tmp_path):
    random, n = np.random.default_rng(0), 3000
    monitor = Monitor(each_store, **REGRESSION, segments=["customer"], features=["town", "pay"])
    for _ in range(3):
        is_secret = random.random(n) < 0.3
        words = np.where(is_secret, "secret", "public")
        monitor.predict(
            id=[f"{word}-{random.bytes(8).hex()}" for word in words],
            y_pred=np.zeros(n),
            sample_weight=random.integers(5, size=n),
            customer=words,
            town=[f"{word}-{random.integers(500)}" for word in words],
            pay=np.where(is_secret, 1234.5678, 1),
        )
    monitor.label(id=["secret-early", "public-early"], y_true=[1, 1])
    others = monitor.rows(**{"segment.customer": "public"})
    assert ok(monitor.erase(**{"segment.customer": "secret"}))["n_deleted"] > 2500
    assert ok(monitor.erase(id="secret-early")) == {"n_deleted": 1}
    assert monitor.rows() == others
    assert ok(monitor.get("segments/customer")) == ["public"]
    assert monitor.page()["n_unmatched_actuals"] == 1
    for file in tmp_path.iterdir():
        assert b"secret" not in file.read_bytes()
        assert np.float64(1234.5678).tobytes() not in file.read_bytes()

    monitor.predict(id=["new"], y_pred=[0], customer=["third"], town=["Oslo"])
    assert monitor.rows()[:-1] == others
    ok(monitor.erase(id="public-early"))
    ok(monitor.erase(**{"from": 0}))
    assert {name for name, n_rows in n_stored(each_store).items() if n_rows} == {"monitors"}


@pytest.mark.parametrize("query", ["", "id=", "timezone=UTC", "id=a&segment.x=", "limit=1", "x=1"])
def test_erasing_needs_a_clear_selection(service, query):
    monitor = Monitor(service, **REGRESSION, segments=["x"])
    monitor.predict(id=["a"], y_pred=[1], x=[1])
    refusal(service.request("DELETE", f"{monitor.path}/rows?{query}"))
    assert ids_of(monitor) == ["a"]


def test_erasing_says_so_if_a_reader_keeps_the_old_bytes(configure, tmp_path, monkeypatch):
    monkeypatch.setattr("app.monitors.storage.sqlite_files._CHECKPOINT_SECONDS", 0.005)
    monitor = Monitor(configure(), **REGRESSION)
    monitor.predict(id=["secret"], y_pred=[1])
    with closing(sqlite3.connect(tmp_path / "scoreline.db")) as reader:
        reader.executescript("BEGIN; SELECT * FROM monitors")
        assert "may still be" in refusal(monitor.erase(id="secret"), 503)
    assert ok(monitor.erase(id="secret")) == {"n_deleted": 0}
    assert not any(b"secret" in file.read_bytes() for file in tmp_path.iterdir())


def test_erasing_without_a_rewrite_zeroes_the_rows_where_they_are(configure, tmp_path):
    monitor = Monitor(configure(rewrite_after_erasing=False), **REGRESSION, segments=["customer"])
    ids = [f"secret-{n}" for n in range(5000)]
    monitor.predict(id=ids, y_pred=np.zeros(5000), customer=["secret"] * 5000)
    assert ok(monitor.erase(**{"segment.customer": "secret"})) == {"n_deleted": 5000}
    assert not any(b"secret" in file.read_bytes() for file in tmp_path.iterdir())
    with closing(sqlite3.connect(tmp_path / "scoreline.db")) as connection:
        assert connection.execute("PRAGMA freelist_count").fetchone() > (0,)


def test_rescoring_and_expired_rows_leave_nothing_behind(each_store):
    monitor = Monitor(each_store, **REGRESSION, features=["age"], retention_days=10)
    ids, today = np.arange(400), now()

    def rescore(time):
        receipt = monitor.predict(id=ids, timestamp=[time] * 400, y_pred=ids, age=ids)
        return receipt, n_stored(each_store)

    _, at_first = rescore(today)
    for hours in range(1, 6):
        assert rescore(today - hours * HOUR)[1] == at_first
    receipt, left = rescore(today - 40 * DAY)
    assert (receipt["n_replaced"], receipt["n_expired"]) == (400, 400)
    assert sum(left.values()) == 1
    assert not each_store.app.state.store.monitor("model").has_expired_rows()


@pytest.mark.parametrize("parameter", ["id", "segment.customer"])
def test_erasing_a_name_with_a_comma_again_spares_its_parts(service, parameter):
    monitor = Monitor(service, **BINARY, segments=["customer"])
    names = ["Acme, Inc.", "Acme"]
    monitor.predict(id=names, y_pred=[0, 1], customer=names)
    counts = [ok(monitor.erase(**{parameter: "Acme, Inc."}))["n_deleted"] for _ in range(2)]
    assert counts == [1, 0]


@pytest.mark.parametrize("lines", ['a,1,"1,020.5"\nb,1,7.5', 'a,1,"1.020,5"\nb,1,"7,5"'])
def test_a_feature_with_its_thousands_set_apart_is_a_number(service, lines):
    monitor = Monitor(service, **BINARY, features=["income"])
    ok(service.post(f"{monitor.path}/predictions", content=f"id,y_pred,income\n{lines}"))
    assert [row["income"] for row in monitor.rows()] == [1020.5, 7.5]
