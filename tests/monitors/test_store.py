"""The database: its format, its failures, and several servers at once."""

import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count
from threading import Barrier

import httpx
import numpy as np
import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.monitors.storage.database import Database
from app.monitors.storage.sql_tables import metadata
from tests.monitors.support import (
    BINARY,
    DAY,
    REGRESSION,
    START,
    Ledger,
    Monitor,
    eventually,
    ok,
    random_batch,
    refusal,
)
from tests.support import ROOT, serve

METRIC = "/v1/regression/mean_squared_error"
ROW = {"y_true": [1], "y_pred": [1]}


def test_nothing_is_created_or_imported_before_it_is_needed(service, tmp_path):
    assert ok(service.get("/v1/monitors")) == []
    refusal(Monitor(service).get(), 404)
    assert "scoreline_store_up 1" in service.get("/metrics").text
    assert not list(tmp_path.iterdir())
    code = "import sys, app.main; app.main.create_app(); sys.exit('sqlalchemy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_a_read_that_outlasts_the_store_leaves_no_connection_open(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/scoreline.db")
    with database.reading() as connection:
        connection.exec_driver_sql("SELECT * FROM monitors").all()
        database.close()
        assert (tmp_path / "scoreline.db-wal").exists()
    assert not (tmp_path / "scoreline.db-wal").exists()  # the last connection to close removes it


def test_the_migrations_make_the_declared_tables(database_url):
    with closing(Database(database_url)) as database, database.reading() as connection:
        options = {"version_table": "monitor_schema_version"}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, metadata) == []


@pytest.mark.parametrize("url", ["mysql://user:secret@localhost/db", "secret", "sqlite://"])
def test_an_unusable_url_is_explained_and_not_shown(configure, url):
    detail = refusal(configure(database_url=url).get("/v1/monitors"), 503)
    assert "SCORELINE_DATABASE_URL" in detail
    assert "secret" not in detail


def test_a_file_that_cannot_be_created_costs_only_the_monitors(configure, tmp_path):
    service = configure(database_url=f"sqlite:///{tmp_path}/later/scoreline.db")
    response = Monitor(service).define(**REGRESSION)
    refusal(response, 503)
    assert response.headers["retry-after"]
    ok(service.post(METRIC, json=ROW))
    (tmp_path / "later").mkdir()
    ok(Monitor(service).define(**REGRESSION))


@pytest.mark.system
def test_a_full_disk_refuses_writes_until_there_is_room(tmp_path):
    with serve(tmp_path) as server:
        monitor, large = Monitor(server.http, **REGRESSION), np.ones(100_000)
        monitor.predict(**ROW)
        _, most = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1 << 20, most))
        refusal(monitor.post("predictions", y_true=large, y_pred=large), 503)
        ok(server.http.post(METRIC, json=ROW))
        assert monitor.report()["n_samples"] == 1
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (most, most))
        monitor.predict(y_true=large, y_pred=large)
        assert monitor.report()["n_samples"] == 100_001


@pytest.mark.system
def test_a_lost_postgresql_costs_only_the_monitors_until_it_is_back(postgres, tmp_path):
    url = postgres.new_database().replace("test@", "test:hidden@")
    with serve(tmp_path, database_url=url, token="hidden") as server:
        server.http.headers["Authorization"] = "Bearer hidden"
        monitor = Monitor(server.http, **REGRESSION)
        monitor.predict(**ROW)
        postgres.stop()
        try:
            refusal(monitor.post("predictions", **ROW), 503)
            refusal(monitor.get("series"), 503)
            ok(server.http.post(METRIC, json=ROW))
            ok(server.http.get("/health/ready"))
            assert "scoreline_store_up 0" in server.http.get("/metrics").text
        finally:
            postgres.start()
        monitor.predict(**ROW)
        assert monitor.page()["n_predictions"] == 2
    assert "monitor store failed" in server.log.read_text()
    assert "hidden" not in server.log.read_text()


@pytest.mark.system
def test_writes_that_are_stuck_hold_up_no_other_request(postgres, tmp_path):
    url = postgres.new_database()
    with serve(tmp_path, database_url=url) as server, ThreadPoolExecutor(40) as clients:
        monitor, large = Monitor(server.http, **REGRESSION), [1.5] * 200_000
        with psycopg.connect(url) as other:
            other.execute("SELECT * FROM monitors FOR UPDATE")
            stuck = [clients.submit(monitor.post, "predictions", **ROW) for _ in range(40)]
            eventually(lambda: other.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone())
            ok(server.http.post(METRIC, json={"y_true": large, "y_pred": large}))
            assert monitor.page()["n_predictions"] == 0
            assert not any(each.done() and each.result().is_success for each in stuck)
        n_stored = sum(each.result().is_success for each in stuck)
        assert monitor.page()["n_predictions"] == n_stored > 0


@pytest.mark.system
def test_two_servers_start_write_and_read_together(database_url, tmp_path):
    ledger, together = Ledger(), Barrier(4)

    def work(number, servers):
        """Each client has ids of its own, and sends each batch to either server."""
        random, ids = np.random.default_rng(number), [f"{number}-{n}" for n in range(2000)]
        together.wait()
        ok(Monitor(servers[number % 2].http).define(**BINARY))
        for _ in range(40):
            monitor = Monitor(servers[random.integers(2)].http)
            action, fields = random_batch(random, ids, size=random.choice([1, 300]))
            getattr(monitor, action)(**fields)
            getattr(ledger, action)(**fields)
            monitor.series(metrics="f1_score", step="1d")

    with (
        serve(tmp_path, database_url=database_url) as one,
        serve(tmp_path, database_url=database_url, workers=2) as two,
        ThreadPoolExecutor(4) as clients,
    ):
        list(clients.map(work, range(4), [(one, two)] * 4))
        ledger.check(Monitor(one.http))
        ledger.check(Monitor(two.http))


@pytest.mark.system
def test_a_reader_never_sees_half_a_batch(database_url, tmp_path):
    """Each batch rewrites every row, so one snapshot has one error in all its windows."""
    n = 200_000  # enough to be scored in several parts
    rows = {"id": np.arange(n), "timestamp": START + np.arange(n) * (10 * DAY // n)}
    with serve(tmp_path, database_url=database_url) as server, ThreadPoolExecutor(1) as writer:
        monitor = Monitor(server.http, **REGRESSION)
        monitor.predict(**rows, y_pred=np.zeros(n), y_true=np.zeros(n))
        labelling = [writer.submit(monitor.label, id=rows["id"], y_true=[k] * n) for k in (1, 2, 3)]
        seen = set()
        while 3 not in seen:
            (error,) = {point["value"] for point in monitor.series(metrics="max_error", step="1d")}
            seen.add(error)
            assert not any(each.done() and each.exception() for each in labelling)


@pytest.mark.system
def test_kill_9_loses_no_acknowledged_row_and_leaves_no_half_batch(database_url, tmp_path):
    random, ledger, size = np.random.default_rng(0), Ledger(), 1000

    def batch(number):
        """Half new ids and half corrections, so that a batch both adds and rewrites."""
        own = np.random.default_rng(number)
        return {
            "id": [f"id-{n}" for n in range(number * size // 2, number * size // 2 + size)],
            "timestamp": (START + own.integers(3 * DAY, size=size)).tolist(),
            "y_score": own.random(size).tolist(),
            "y_true": own.integers(2, size=size).tolist(),
        }

    def write_until_killed(monitor, number):
        while True:
            try:
                monitor.predict(**batch(number))
            except httpx.TransportError:
                return number
            ledger.predict(**batch(number))
            number += 1

    number = 0  # of the batch that was not acknowledged
    for kills in range(21):
        with serve(tmp_path, database_url=database_url) as server, ThreadPoolExecutor(1) as writer:
            monitor = Monitor(server.http, **BINARY)
            if monitor.page()["n_predictions"] > len(ledger.predictions):
                ledger.predict(**batch(number))  # it was committed just before the kill
            if ledger.predictions:
                ledger.check(monitor)
            if kills < 20:
                writing = writer.submit(write_until_killed, monitor, number)
                time.sleep(random.uniform(0.1, 0.4))
                server.process.kill()
                number = writing.result()
    assert number > 20


@pytest.mark.system
def test_kill_9_loses_no_acknowledged_row_of_those_that_share_a_commit(database_url, tmp_path):
    acknowledged = []

    def log_until_killed(monitor, client):
        with suppress(httpx.TransportError):
            for n in count():
                monitor.predict(id=f"{client}-{n}", y_pred=n, age=n)
                acknowledged.append(f"{client}-{n}")

    for kills in range(3):
        with serve(tmp_path, database_url=database_url) as server, ThreadPoolExecutor(16) as pool:
            monitor = Monitor(server.http, **REGRESSION, features=["age"])
            clients = [pool.submit(log_until_killed, monitor, f"{kills}:{n}") for n in range(16)]
            eventually(lambda enough=300 * (kills + 1): len(acknowledged) > enough)
            server.process.kill()
        assert [each.exception() for each in clients] == [None] * 16
    with serve(tmp_path, database_url=database_url) as server:
        rows = Monitor(server.http).rows()
    assert {row["id"] for row in rows} >= set(acknowledged)
    assert all(row["y_pred"] == row["age"] == int(row["id"].split("-")[1]) for row in rows)
