"""Connecting to SQLite or to PostgreSQL."""

import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from app.core.errors import Unavailable
from app.monitors.storage import sqlite_files

LOCK_SECONDS = 30

# The pool needs no limit, since only a few threads use the store.
_POOL = {"pool_size": 20, "max_overflow": -1, "pool_use_lifo": True, "hide_parameters": True}


@dataclass(frozen=True)
class Backend:
    """Pools of connections, and the statements that open each kind of transaction."""

    lookups: Engine
    readers: Engine
    writers: Engine
    to_read: str
    to_write: str
    to_exclude_others: str | None = None  # where writers do not already
    file: Path | None = None

    def close(self) -> None:
        """A connection that abandoned work still uses is closed when it comes back."""
        for engine in {self.lookups, self.readers, self.writers}:
            event.listen(engine, "checkin", lambda _connection, entry: entry.close())
            engine.dispose()


def open_backend(text: str, cache_bytes: int) -> Backend:
    """The cache is that of SQLite's writer."""
    with suppress(ArgumentError, ValueError):
        url = make_url(text)
        if url.get_backend_name() in ("postgresql", "postgres"):
            return _postgresql(url)
        if file := sqlite_files.file_in(text):
            return _sqlite(url, file, cache_bytes)
    raise Unavailable(
        "SCORELINE_DATABASE_URL must be like sqlite:///scoreline.db or "
        "postgresql://user:password@host/database."
    )


def _sqlite(url: URL, file: Path, cache_bytes: int) -> Backend:
    options = {"timeout": LOCK_SECONDS, "isolation_level": None}  # we say when to begin
    pool = partial(create_engine, url, connect_args=options, paramstyle="named", **_POOL)
    # SQLite's own writers wait by sleeping. In a queue for one connection, the next starts at once.
    # Lookups are quicker on one connection too, since their threads then never contend for the GIL.
    one = partial(pool, pool_size=1, max_overflow=0, pool_timeout=LOCK_SECONDS)
    writers = one()
    event.listen(writers, "do_connect", lambda *_: _prepare_files(file))
    event.listen(writers, "connect", partial(_prepare_sqlite, cache_bytes))
    return Backend(one(), pool(), writers, "BEGIN", "BEGIN IMMEDIATE", file=file)


def _prepare_files(database: Path) -> None:
    """The writer connects first, to migrate."""
    sqlite_files.release_spare_room(database)
    with suppress(OSError):  # SQLite then fails too, and says why
        sqlite_files.create_private(database)


def _prepare_sqlite(cache_bytes: int, connection: sqlite3.Connection, _record: object) -> None:
    for _ in range(50):  # on a new file, this fails at once if another process is at it too
        with suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA journal_mode = WAL")
            break
        time.sleep(0.01)
    # Random ids touch pages all over their table. These keep a batch from writing each page twice.
    connection.executescript(
        f"""
        PRAGMA synchronous = FULL;
        PRAGMA secure_delete = ON;
        PRAGMA cache_size = -{cache_bytes // 1024};
        PRAGMA wal_autocheckpoint = 30000;
        PRAGMA journal_size_limit = 200000000;
        """
    )


def _postgresql(url: URL) -> Backend:
    # Without these, a host that vanishes holds its callers for many minutes.
    timeouts = {"connect_timeout": "5", "keepalives_idle": "10", "tcp_user_timeout": "20000"}
    url = url.set(drivername="postgresql+psycopg", query={**timeouts, **url.query})
    url = url.update_query_dict({"client_encoding": "utf8"})  # whatever the database's own is
    try:
        engine = create_engine(url, pool_pre_ping=True, isolation_level="READ COMMITTED", **_POOL)
    except ImportError:
        detail = "PostgreSQL needs its driver. Install Scoreline with the extra 'postgres'."
        raise Unavailable(detail) from None
    event.listen(engine, "connect", _prepare_postgresql, insert=True)
    # A replica that freezes must not keep a monitor's lock, and a plan made for a new and empty
    # table must not scan it once it has grown.
    to_write = (
        f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s'; "
        "SET LOCAL idle_in_transaction_session_timeout = '120s'; "
        "SET LOCAL enable_seqscan = off; SET LOCAL jit = off; "
        "SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off"
    )
    to_read = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
    to_exclude_others = "SELECT pg_advisory_xact_lock(hashtext('scoreline'))"
    return Backend(engine, engine, engine, to_read, to_write, to_exclude_others)


def _prepare_postgresql(connection: Any, _record: object) -> None:
    """A pooler may give each transaction another session, which lacks our prepared statements.

    It shows itself by making up the process id that it announces.
    """
    (process_id,) = connection.execute("SELECT pg_backend_pid()").fetchone()
    connection.rollback()
    if process_id != connection.info.backend_pid:
        connection.prepare_threshold = None
