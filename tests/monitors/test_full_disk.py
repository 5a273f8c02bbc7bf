"""With no room to write, the monitors can still be read and deleted."""

import os
import sqlite3
import subprocess
from contextlib import closing, suppress

import numpy as np
import pytest
from sqlalchemy import func, select

from app.monitors.storage.database import DiskFull
from app.monitors.storage.sql_tables import record_blocks
from tests.monitors.support import DAY, REGRESSION, Monitor, now, ok, refusal
from tests.support import program, serve, unavailable


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run([program("mount"), "-t", "tmpfs", "-o", "size=32m", "none", disk]).returncode:
        unavailable("a small disk cannot be mounted")
    yield disk
    subprocess.run(["umount", disk], check=True)


def fill_up(disk):
    with suppress(OSError), open(disk / "filler", "ab", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))


def add_expired_rows(monitor, disk):
    """Expired rows are deleted by the next request, so this has to be the last."""
    ages = np.repeat([40, 0], [30_000, 2])
    ids = [os.urandom(16).hex() for _ in ages]
    monitor.predict(id=ids, timestamp=now() - ages * DAY, y_pred=ages, y_true=0 * ages)
    with closing(sqlite3.connect(disk / "scoreline.db", isolation_level=None)) as connection:
        shortened = "json_set(definition, '$.retention_days', 10)"
        connection.execute(f"UPDATE monitors SET definition = {shortened} WHERE name = 'model'")


def n_stored(disk):
    with closing(sqlite3.connect(disk / "scoreline.db")) as connection:
        return connection.execute("SELECT count(*) FROM monitor_id_index").fetchone()[0]


def test_expired_rows_that_cannot_be_deleted_are_not_shown(each_store, monkeypatch):
    def no_room():
        raise DiskFull("There is no room.")

    monitor = Monitor(each_store, **REGRESSION, retention_days=10, window="30d")
    today = now()
    times = [today, today + 5 * DAY]
    monitor.predict(id=["a", "b"], timestamp=times, y_pred=[9, 1], y_true=[0, 0])
    monitor.label(id=["early"], y_true=[0])
    database = each_store.app.state.store.database
    monkeypatch.setattr("app.monitors.storage.monitor.now", lambda: today + 12 * DAY)
    with monkeypatch.context() as full:
        full.setattr(database, "writing", no_room)
        (page,) = ok(each_store.get("/v1/monitors"))
        assert (page["n_predictions"], page["n_unmatched_actuals"]) == (1, 0)
        assert [point["value"] for point in monitor.series(metrics="max_error")] == [1]
        assert monitor.report()["n_samples"] == 1
        assert 'samples{monitor="model"} 0.0' in each_store.get("/metrics").text

    # A write deletes them first, and so never joins them.
    assert monitor.label(id=["a"], y_true=[1])["n_replaced"] == 0
    with database.reading() as connection:
        assert connection.scalar(select(func.sum(record_blocks.c.n_rows))) == 1


@pytest.mark.system
@pytest.mark.parametrize("restarts", [False, True], ids=["running", "restarted"])
def test_a_full_disk_stops_neither_reads_nor_delete(small_disk, tmp_path, restarts):
    def read_and_delete(server):
        monitor = Monitor(server.http)
        assert monitor.page()["n_predictions"] == 2
        assert monitor.report()["metrics"]["mean_error"]["value"] == 0
        assert 'predictions{monitor="model"} 2.0' in server.http.get("/metrics").text
        assert "disk is full" in server.log.read_text()
        assert server.http.delete(monitor.path).status_code == 204
        refusal(monitor.get(), 404)
        assert server.http.delete("/v1/monitors/empty").status_code == 204
        assert Monitor(server.http, "other").page()["n_predictions"] == 1

    url = f"sqlite:///{small_disk}/scoreline.db"
    with serve(tmp_path, database_url=url) as server:
        Monitor(server.http, "other", **REGRESSION).predict(id=["a"], y_pred=[1])
        Monitor(server.http, "empty", **REGRESSION)
        add_expired_rows(Monitor(server.http, **REGRESSION), small_disk)
        if not restarts:
            fill_up(small_disk)
            read_and_delete(server)
    if restarts:
        fill_up(small_disk)
        with serve(tmp_path, database_url=url) as server:
            read_and_delete(server)

    (small_disk / "filler").unlink()
    with serve(tmp_path, database_url=url) as server:
        assert Monitor(server.http, "other").page()["n_predictions"] == 1
    assert n_stored(small_disk) == 1
