"""Copying SQLite's database to a file, and back. Neither destroys anything."""

import os
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from app.monitors.storage.backends import LOCK_SECONDS
from app.monitors.storage.database import is_known_version
from app.monitors.storage.sqlite_files import beside, connect, create_private

_VERSION = "SELECT max(version_num) FROM monitor_schema_version"
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class BackupError(Exception):
    """Its message says what to do."""


def back_up(database: Path, backup: Path) -> None:
    """One snapshot, whatever a running service writes meanwhile."""
    if not database.exists():
        raise BackupError(f"there is no database {database}. Check SCORELINE_DATABASE_URL.")
    with closing(connect(database, timeout=LOCK_SECONDS)) as connection:
        _copy(connection, backup)


def restore(backup: Path, database: Path) -> Path | None:
    """Returns where the former database is kept, if there was one."""
    if not backup.is_file():
        raise BackupError(f"there is no file {backup}.")
    if database.exists() and backup.samefile(database):
        raise BackupError(f"{backup} is the database itself.")
    former = beside(database, f"-before-restore-{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}")
    with closing(_open_backup(backup)) as source:
        _check(source, backup)
        try:
            _overwrite(database, source, former)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname not in _DAMAGED:
                raise
            _move(database, former)
            _overwrite(database, source, former)
    return former if former.exists() else None


def _copy(connection: sqlite3.Connection, target: Path) -> None:
    """The copy gets its name only once it is whole, and on the disk."""
    if target.exists():
        raise BackupError(f"{target} exists already. Name a new file.")
    if not target.parent.is_dir():
        raise BackupError(f"there is no folder {target.parent}.")
    with TemporaryDirectory(prefix=".scoreline-", dir=target.parent) as folder:
        partial = Path(folder, "partial").resolve()
        create_private(partial)
        connection.execute("VACUUM INTO ?", [str(partial)])
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.rename(target)


def _open_backup(backup: Path) -> sqlite3.Connection:
    """A plain copy may come with its log. Any other is read without making a side file."""
    has_log = beside(backup, "-wal").exists()
    return connect(backup, "mode=ro" if has_log else "mode=ro&immutable=1")


def _check(source: sqlite3.Connection, backup: Path) -> None:
    try:
        (verdict,) = source.execute("PRAGMA integrity_check(1)").fetchone()
        (version,) = source.execute(_VERSION).fetchone()
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    if verdict != "ok":
        cause = verdict.splitlines()[-1]
        raise BackupError(f"{backup} is not a whole backup of monitors ({cause}).")
    if not is_known_version(version):
        raise BackupError(f"a newer Scoreline wrote {backup}. Upgrade this one.")


def _overwrite(database: Path, source: sqlite3.Connection, former: Path) -> None:
    """In one transaction of SQLite's own, so that no log of a crash is replayed over the result."""
    create_private(database)
    with closing(connect(database)) as connection:
        _lock(connection, database)
        if connection.execute("SELECT 1 FROM sqlite_master").fetchall():
            _copy(connection, former)
        source.backup(connection)


def _lock(connection: sqlite3.Connection, database: Path) -> None:
    """Until the connection closes. It fails while any other has the database open."""
    try:
        connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            raise BackupError(f"{database} is in use. Stop the service first.") from None
        raise


def _move(database: Path, target: Path) -> None:
    """A damaged database cannot be copied, so it is kept as it is, with its log."""
    for suffix in ("-wal", "-shm", ""):
        if (file := beside(database, suffix)).exists():
            file.rename(beside(target, suffix))
