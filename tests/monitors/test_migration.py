"""A store that version 1.0 wrote. `released/` has it, and what that version was sent and said."""

import json
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa
from alembic.command import upgrade
from alembic.config import Config

from tests.monitors.support import BINARY, Monitor, ok, refusal
from tests.support import ROOT, serve

RELEASED = Path(__file__).with_name("released")
EXCHANGES = json.loads((RELEASED / "exchanges.json").read_text())
DUMP = (RELEASED / "sqlite.sql").read_text()
SEGMENTS = dict.fromkeys(["version", "model", "estimate", "features", "provisional", "mean"], "x")

KILLED_AT_A_STATEMENT = """
import os, signal, sys
from sqlalchemy import Engine, event
from app.monitors.storage.database import Database

@event.listens_for(Engine, "after_cursor_execute")
def kill(connection, cursor, statement, *_):
    if sys.argv[2] in statement:
        os.kill(os.getpid(), signal.SIGKILL)

Database(sys.argv[1]).reading()
"""


def run_sql(url, script):
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
            connection.executescript(script)
    else:
        with psycopg.connect(url) as connection:
            connection.execute(script)


def copy_to_postgresql(url):
    """Version 1.0 ran the first migration there too, and stored the same values."""
    config = Config()
    config.set_main_option("script_location", "app.monitors.storage:migrations")
    engine = sa.create_engine(url.replace(":", "+psycopg:", 1), poolclass=sa.NullPool)
    with engine.begin() as target, closing(sqlite3.connect(":memory:")) as source:
        config.attributes["connection"] = target
        upgrade(config, "0001")
        source.executescript(DUMP)
        tables = sa.MetaData()
        tables.reflect(target, only=lambda name, _: name != "monitor_schema_version")
        for table in tables.sorted_tables:
            target.execute(
                table.insert().values(source.execute(f"SELECT * FROM {table}").fetchall())
            )
        target.exec_driver_sql("SELECT setval('monitors_id_seq', max(id)) FROM monitors")


@pytest.fixture
def released_url(database_url):
    if database_url.startswith("sqlite"):
        run_sql(database_url, DUMP)
    else:
        copy_to_postgresql(database_url)
    return database_url


def assert_is_whole(http):
    for path, expected in EXCHANGES["answers"].items():
        answer = ok(http.get(f"/v1/monitors/{path}"))
        for row, was in zip(answer if "/" in path else [answer], expected, strict=True):
            assert {field: row[field] for field in was} == was


def test_it_answers_as_before_and_takes_the_same_requests_again(configure, released_url):
    service = configure(database_url=released_url)
    assert_is_whole(service)
    for sent in EXCHANGES["repeatable"]:
        headers = {"Idempotency-Key": sent["key"]} if sent["key"] else {}
        path = f"/v1/monitors/{sent['path']}"
        answer = ok(service.request(sent["method"], path, json=sent["body"], headers=headers))
        assert answer["replayed"] if sent["key"] else answer["model_segment"] is None
    assert_is_whole(service)


def test_its_ids_still_join_and_replace(configure, released_url):
    churn = Monitor(configure(database_url=released_url), "churn")
    for id, n_replaced in (("early", 0), (1, 1), (5, 1)):
        assert churn.predict(id=[id], y_score=[0.25], **SEGMENTS)["n_replaced"] == n_replaced
    churn.label(id=[39], y_true=[1])
    rows = {row["id"]: row for row in churn.rows()}
    assert sorted(rows) == sorted([*map(str, range(40)), "early"])
    assert [rows[id]["y_true"] for id in ("early", "1", "5", "39", "38")] == [1, 1, 0, 1, None]
    assert (rows["38"]["features"], rows["38"]["y_score"]) == ("2", 38 * 7 % 40 / 40)


def test_its_named_classes_weights_and_columns_of_scores_are_whole(configure, released_url):
    service = configure(database_url=released_url)
    pets = Monitor(service, "pets")
    points = pets.series(metrics="accuracy_score,brier_score_loss", step="1d", group_by="tier,area")
    assert [(p["time"][:10], p["area"], p["tier"], p["value"]) for p in points] == [
        ("2026-01-01", "north", "7", 0.25),  # a right row of weight 1, a wrong one of weight 3
        ("2026-01-01", "north", "7", (0.25**2 + 3 * 0.75**2) / 4),
        ("2026-01-02", "süd", "8", None),
        ("2026-01-02", "süd", "8", None),
    ]
    pets.label(id=["c"], y_true=["cat"])
    pets.predict(id=["early"], y_pred=["dog"], y_score=[[1, 0]], area=["north"], tier=[8])
    assert pets.report()["confusion_matrix"]["matrix"] == [[2, 0], [3, 1]]
    assert Monitor(service, "price").report()["metrics"]["mean_error"]["value"] == 1.625


def test_a_stored_definition_that_a_request_could_not_make_still_opens(configure, released_url):
    """As if a later release had a stricter rule, here for the names of segments."""
    for table, column in ("monitors", "definition"), ("monitor_segment_values", "segment"):
        run_sql(released_url, f"UPDATE {table} SET {column} = replace({column}, 'tier', 'time')")
    service = configure(database_url=released_url)
    pets = Monitor(service, "pets")
    pages = {page["name"]: page for page in ok(service.get("/v1/monitors"))}
    assert pages["pets"]["segments"] == ["time", "area"]
    assert pets.report(group_by="time")["groups"][0]["key"] == {"time": "7"}
    assert "scoreline_store_up 1" in service.get("/metrics").text
    assert service.request("DELETE", pets.path).status_code == 204


def test_it_can_grow_and_keep_names_that_a_new_monitor_cannot_have(configure, released_url):
    service = configure(database_url=released_url)
    grown = {**BINARY, "segments": [*SEGMENTS, "area"], "features": ["age"]}
    assert "Rename" in refusal(Monitor(service, "new").define(**grown))
    churn = Monitor(service, "churn", **grown, model_segment="version")
    assert churn.predict(id=[2], y_score=[0.5], **SEGMENTS, area="a", age=7)["n_replaced"] == 0
    found = [(row["version"], row["area"], row["age"], row["y_true"]) for row in churn.rows(id=2)]
    assert found == [("v1", None, None, 0), ("x", "a", 7, 0)]


def test_a_later_format_is_left_as_it_is(configure, tmp_path):
    url = f"sqlite:///{tmp_path}/scoreline.db"
    run_sql(url, "PRAGMA journal_mode = WAL;" + DUMP)
    run_sql(url, "UPDATE monitor_schema_version SET version_num = '9999'")
    before = (tmp_path / "scoreline.db").read_bytes()
    churn = Monitor(configure(), "churn")
    for response in churn.get(), churn.define(**BINARY), churn.erase(id=1):
        assert "newer Scoreline" in refusal(response, 503)
    configure()
    assert (tmp_path / "scoreline.db").read_bytes() == before


@pytest.mark.system
def test_it_is_whole_after_kill_9_in_the_middle_and_replicas_migrate_once(released_url, tmp_path):
    for statement in ("ADD COLUMN", "IS NOT NULL ORDER", "DROP TABLE monitor_ids", "='0002'"):
        command = [sys.executable, "-c", KILLED_AT_A_STATEMENT, released_url, statement]
        assert subprocess.run(command, cwd=ROOT).returncode == -signal.SIGKILL
    with (
        serve(tmp_path, database_url=released_url) as one,
        serve(tmp_path, database_url=released_url) as two,
        ThreadPoolExecutor(2) as clients,
    ):
        list(clients.map(assert_is_whole, [one.http, two.http]))
