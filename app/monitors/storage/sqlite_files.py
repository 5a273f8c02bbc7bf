"""SQLite's files: the database, its write-ahead log, and spare room for when the disk is full.

Only the standard library is imported, so that a process that never used the store can tidy it.
"""

import os
import re
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import unquote

_URL = re.compile(r"sqlite:///([^?]+)")
_PRIVATE = 0o600
_SPARE_BYTES = 1 << 20
_CHECKPOINT_SECONDS = 1  # to wait for other connections
_CHECKPOINT_TRIES = 15


def file_in(url: str) -> Path | None:
    """The database that a URL names, unless it is not a file of SQLite's."""
    found = _URL.match(url)
    return Path(unquote(found[1])) if found and found[1] != ":memory:" else None


def beside(database: Path, suffix: str) -> Path:
    return Path(f"{database.resolve()}{suffix}")


def create_private(file: Path) -> None:
    """SQLite gives its side files the database's permissions. An existing file keeps its own."""
    with suppress(FileExistsError):
        file.resolve().touch(_PRIVATE, exist_ok=False)


def connect(database: Path, options: str = "mode=rw", timeout: float = 0) -> sqlite3.Connection:
    """To a file that exists."""
    address = f"{database.resolve().as_uri()}?{options}"
    return sqlite3.connect(address, timeout=timeout, isolation_level=None, uri=True)


def checkpoint(database: Path) -> bool:
    """Move the log into the database. Where that fails, the log stays and nothing is lost."""
    with suppress(OSError, sqlite3.Error):
        if not beside(database, "-wal").exists():
            return True
        with closing(connect(database, timeout=_CHECKPOINT_SECONDS)) as connection:
            is_blocked, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not is_blocked
    return False


def empty_log(database: Path) -> bool:
    """Writers wait while a checkpoint waits for readers, so they get turns in between."""
    for _ in range(_CHECKPOINT_TRIES):
        if checkpoint(database):
            return True
        time.sleep(_CHECKPOINT_SECONDS)
    return False


def keep_spare_room(database: Path) -> bool:
    """Whether there was room. Even to open the database or to delete from it, SQLite needs some."""
    spare = beside(database, "-spare")
    try:
        if not spare.exists():
            create_private(spare)
            spare.write_bytes(os.urandom(_SPARE_BYTES))  # zeros would be compressed away
    except OSError:
        release_spare_room(database)
        return False
    return True


def release_spare_room(database: Path) -> None:
    with suppress(OSError):
        beside(database, "-spare").unlink()
