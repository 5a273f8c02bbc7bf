"""PostgreSQL as it is found: behind a pooler, in another encoding, and with monitors locked."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest

from tests.monitors.support import REGRESSION, Monitor, eventually, ok, refusal
from tests.support import free_port, program, serve

pytestmark = pytest.mark.system

ROW = {"y_true": [1], "y_pred": [1]}


@pytest.fixture
def pooled_url(postgres):
    """PgBouncer in transaction mode, where each transaction gets the next of three sessions."""

    def answers():
        with suppress(psycopg.OperationalError), psycopg.connect(url):
            return True

    port = free_port()
    url = postgres.new_database().replace(f":{postgres.port}/", f":{port}/")
    settings = Path(postgres.folder, "pgbouncer.ini")
    settings.write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=test\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = any\npool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
    )
    command = [program("pgbouncer", "/usr/sbin"), "--quiet", settings]
    with subprocess.Popen(command, user=postgres.user) as process:
        try:
            eventually(answers)
            yield url
        finally:
            process.kill()


def test_pgbouncer_in_transaction_mode_fails_no_request(pooled_url, tmp_path):
    def work(name):
        monitor = Monitor(server.http, name, **REGRESSION, segments=["shop"])
        for row in range(25):
            monitor.predict(id=[row], y_pred=[3], shop=[row % 3])
            monitor.label(id=[row], y_true=[1])
            assert monitor.report(group_by="shop")["n_samples"] == row + 1

    with serve(tmp_path, database_url=pooled_url) as server, ThreadPoolExecutor(4) as clients:
        list(clients.map(work, "abcd"))
        assert 'samples{monitor="d"} 25.0' in server.http.get("/metrics").text


@pytest.mark.parametrize(
    ("encoding", "text"), [("SQL_ASCII", "süd 東京"), ("LATIN1", "süd"), ("WIN1251", "юг")]
)
def test_a_database_in_another_encoding_keeps_what_it_can_hold(configure, postgres, encoding, text):
    service = configure(database_url=postgres.new_database(encoding))
    monitor = Monitor(service, text, task="classification", labels=[text, "b"], segments=[text])
    for _ in range(2):
        monitor.predict(id=[text], y_pred=[text], segments={text: [text]})
    monitor.label(id=[text], y_true=[text])
    (point,) = monitor.series(metrics="accuracy_score", group_by=text)
    assert (point[text], point["value"], point["n_samples"]) == (text, 1, 1)
    assert f'value="{text}"' in service.get("/metrics").text


def test_text_that_the_encoding_lacks_is_refused_with_the_cause(configure, postgres):
    service = configure(database_url=postgres.new_database("LATIN1"))
    monitor = Monitor(service, **REGRESSION, segments=["shop"])
    for response in (
        Monitor(service, "東京").define(**REGRESSION),
        monitor.post("predictions", id=["東京"], shop=["a"], **ROW),
        monitor.post("predictions", id=["a"], shop=["東京"], **ROW),
    ):
        assert "UTF8" in refusal(response)
    assert monitor.page()["n_predictions"] == 0
    assert "scoreline_store_up 1" in service.get("/metrics").text


def test_the_environment_does_not_change_the_encoding(configure, postgres, monkeypatch):
    url = postgres.new_database()
    monkeypatch.setenv("PGCLIENTENCODING", "LATIN1")
    assert Monitor(configure(database_url=url), "東京", **REGRESSION).page()["name"] == "東京"


def test_locked_monitors_hold_up_no_other(postgres, tmp_path):
    def n_waiting():
        return other.execute("SELECT count(*) FROM pg_locks WHERE NOT granted").fetchone()[0]

    url = postgres.new_database()
    with serve(tmp_path, database_url=url) as server, ThreadPoolExecutor(64) as clients:
        locked = [Monitor(server.http, name, **REGRESSION, retention_days=1) for name in "abcd"]
        with psycopg.connect(url) as other:
            other.execute("UPDATE monitors SET oldest_hour = 0")  # a read would like to delete it
            other.commit()
            other.execute("SELECT * FROM monitors FOR UPDATE")
            stuck = [clients.submit(locked[3].define, **REGRESSION)]
            stuck += [clients.submit(each.post, "predictions", **ROW) for each in locked[:3] * 20]
            eventually(lambda: n_waiting() == 4)

            free = Monitor(server.http, "free", **REGRESSION)
            free.predict(**ROW)
            pages = ok(server.http.get("/v1/monitors"))
            assert [page["n_predictions"] for page in pages] == [0, 0, 0, 0, 1]
            assert server.http.delete(free.path).status_code == 204
            assert not any(each.done() for each in stuck)
        assert all(each.result().is_success for each in stuck)
        assert [each.page()["n_predictions"] for each in locked] == [20, 20, 20, 0]


def test_a_repeated_definition_does_not_wait_for_whoever_makes_a_new_monitor(configure, postgres):
    """That one may be about to wait for this monitor, which would be a deadlock."""
    url = postgres.new_database()
    monitor = Monitor(configure(database_url=url), **REGRESSION)
    with psycopg.connect(url) as other:
        other.execute("SELECT pg_advisory_xact_lock(hashtext('scoreline'))")
        assert ok(monitor.define(**REGRESSION, window="1h"))["window"] == "1h"
