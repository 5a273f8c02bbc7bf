"""SQLite's files: after a stop, in a backup, and put back."""

import os
import shutil
import sqlite3
import stat
import sys
from contextlib import closing
from pathlib import Path

import pytest

from app import cli
from tests.monitors.support import REGRESSION, Monitor, ok
from tests.support import serve


@pytest.fixture
def scoreline(tmp_path, monkeypatch, capsys):
    """The command, working in the test's folder. It returns what it has printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SCORELINE_DATABASE_URL", raising=False)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["scoreline", *arguments])
        capsys.readouterr()
        cli.main()
        return capsys.readouterr().out

    return run


@pytest.fixture
def rows_in(configure, tmp_path):
    """The monitors of one file, with their numbers of rows."""

    def count(name="scoreline.db"):
        service = configure(database_url=f"sqlite:///{tmp_path / name}")
        pages = ok(service.get("/v1/monitors"))
        configure()
        return {page["name"]: page["n_predictions"] for page in pages}

    return count


@pytest.fixture
def backup(configure, scoreline):
    """It has the monitor `old`. The database, which is closed, also has `new`."""
    service = configure()
    fill(service, "old")
    scoreline("backup", "backup.db")
    fill(service, "new")
    configure()
    return Path("backup.db")


def fill(http, name):
    Monitor(http, name, **REGRESSION).predict(y_true=[1, 2], y_pred=[1, 3])


def kept_by(printed):
    return Path(printed.partition("What it held before is in ")[2].removesuffix(".\n"))


def overwrite(file, offset):
    with open(file, "r+b") as opened:
        opened.seek(offset)
        opened.write(b"\xff" * 100)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_clean_stop_leaves_everything_in_one_file(tmp_path, rows_in, workers):
    with serve(tmp_path, workers=workers) as server:
        server.http.headers["Connection"] = "close"  # so that either worker may get a request
        for name in "abcdef":
            fill(server.http, name)
    assert server.process.returncode == 0
    assert not (tmp_path / "scoreline.db-wal").exists()
    shutil.copy(tmp_path / "scoreline.db", tmp_path / "copy.db")
    assert rows_in("copy.db") == dict.fromkeys("abcdef", 2)


@pytest.mark.system
def test_a_clean_stop_takes_in_the_log_of_an_earlier_crash(tmp_path, rows_in):
    with serve(tmp_path) as server:
        fill(server.http, "old")
        server.process.kill()
    with serve(tmp_path):
        assert (tmp_path / "scoreline.db-wal").exists()
    assert not (tmp_path / "scoreline.db-wal").exists()
    assert rows_in() == {"old": 2}


def test_a_backup_beside_the_service_is_restored_after_a_crash(tmp_path, scoreline, rows_in):
    with serve(tmp_path) as server:
        fill(server.http, "old")
        scoreline("backup", "backup.db")
        fill(server.http, "new")
        with pytest.raises(SystemExit, match="Stop the service first"):
            scoreline("restore", "backup.db")
        assert len(ok(server.http.get("/v1/monitors"))) == 2
        server.process.kill()
    assert (tmp_path / "scoreline.db-wal").stat().st_size
    former = kept_by(scoreline("restore", "backup.db"))
    assert rows_in() == {"old": 2}
    assert rows_in(former) == {"old": 2, "new": 2}


def test_a_backup_is_restored_where_there_is_no_database(backup, scoreline, rows_in):
    Path("scoreline.db").unlink()
    assert "held before" not in scoreline("restore", backup.name)
    assert rows_in() == {"old": 2}


@pytest.mark.usefixtures("backup")
def test_a_plain_copy_is_restored_with_its_log(configure, scoreline, rows_in):
    fill(configure(), "logged")
    for suffix in ("", "-wal"):
        shutil.copy(f"scoreline.db{suffix}", f"copy.db{suffix}")
    fill(configure(), "later")
    configure()
    scoreline("restore", "copy.db")
    assert rows_in().keys() == {"old", "new", "logged"}


@pytest.mark.parametrize("offset", [0, 100, 3 * 4096], ids=["header", "schema", "table"])
def test_a_damaged_database_is_replaced_and_kept_as_it_is(backup, scoreline, rows_in, offset):
    overwrite("scoreline.db", offset)
    damaged = Path("scoreline.db").read_bytes()
    assert kept_by(scoreline("restore", backup.name)).read_bytes() == damaged
    assert rows_in() == {"old": 2}


def set_version(file):
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("UPDATE monitor_schema_version SET version_num = '9999'")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (Path.unlink, "there is no file"),
        (lambda file: file.write_bytes(b""), "not a whole backup"),
        (lambda file: file.write_text("y_true,y_pred\n" * 100), "not a whole backup"),
        (lambda file: os.truncate(file, 3 * 4096), "not a whole backup"),
        (lambda file: overwrite(file, file.stat().st_size - 4096), "not a whole backup"),
        (set_version, "newer Scoreline"),
    ],
)
def test_an_unusable_backup_changes_nothing(backup, scoreline, spoil, cause):
    spoil(backup)
    before = {file: file.read_bytes() for file in Path().iterdir()}
    with pytest.raises(SystemExit, match=cause):
        scoreline("restore", backup.name)
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


@pytest.mark.usefixtures("backup")
@pytest.mark.parametrize(
    ("url", "arguments", "cause"),
    [
        ("", "backup backup.db", "exists already"),
        ("", "backup scoreline.db", "exists already"),
        ("", "backup nowhere/backup.db", "no folder"),
        ("", "restore scoreline.db", "the database itself"),
        ("sqlite:///other.db", "backup new.db", "no database"),
        ("postgresql://localhost/db", "backup new.db", "pg_dump"),
        ("postgresql://localhost/db", "restore backup.db", "pg_restore"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(scoreline, monkeypatch, url, arguments, cause):
    monkeypatch.setenv("SCORELINE_DATABASE_URL", url)
    before = {file: file.read_bytes() for file in Path().iterdir()}
    with pytest.raises(SystemExit, match=cause):
        scoreline(*arguments.split())
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_a_name_with_odd_characters_means_the_same_file_to_all(configure, scoreline, monkeypatch):
    url = "sqlite:///a%20b %23c.db?timeout=5"
    monkeypatch.setenv("SCORELINE_DATABASE_URL", url)
    fill(configure(database_url=url), "old")
    assert "a b #c.db to" in scoreline("backup", "backup.db")
    assert {file.name for file in Path().glob("*.db")} == {"a b #c.db", "backup.db"}


@pytest.mark.skipif(sys.platform == "win32", reason="files have no mode")
def test_every_file_is_private(backup, configure, scoreline):
    scoreline("restore", backup.name)
    fill(configure(), "newer")
    modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in Path().iterdir()}
    assert {"scoreline.db", "scoreline.db-wal", "scoreline.db-shm", "backup.db"} < modes.keys()
    assert set(modes.values()) == {0o600}
