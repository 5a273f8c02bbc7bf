"""Transactions on SQLite or PostgreSQL, whose every failure is a refusal."""

import logging
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from threading import Lock

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy import Connection, Engine, exc

from app.core.errors import InvalidInput, Refusal, Unavailable
from app.monitors.storage import sqlite_files
from app.monitors.storage.backends import open_backend
from app.monitors.storage.statements import driver

_MIGRATING = Lock()  # Alembic keeps its state in globals
_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR_WRITE")  # the second is a quota
_UNTRANSLATABLE_CHARACTER = "22P05"

_log = logging.getLogger("scoreline.monitors")


class DiskFull(Unavailable):
    """SQLite could not write."""


class Database:
    """Connects and migrates on first use, and again after any failure to."""

    def __init__(self, url: str, cache_bytes: int = 2 << 20) -> None:
        self._backend = open_backend(url, cache_bytes)
        self._is_migrated = False
        self.file = self._backend.file
        self.close = weakref.finalize(self, self._backend.close)

    @property
    def is_absent(self) -> bool:
        """Whether nothing was ever written, so that a read need not create the file."""
        return not self._is_migrated and self.file is not None and not self.file.exists()

    def looking_up(self) -> AbstractContextManager[Connection]:
        """For a single statement, which is its own snapshot."""
        self._migrate()
        return _transaction(self._backend.lookups, None)

    def reading(self) -> AbstractContextManager[Connection]:
        """One snapshot, whatever is written meanwhile."""
        self._migrate()
        return _transaction(self._backend.readers, self._backend.to_read)

    def snapshot(self) -> "Snapshot":
        return Snapshot(self)

    def writing(self) -> AbstractContextManager[Connection]:
        """All or nothing, and on disk once it returns."""
        self._migrate()
        return _transaction(self._backend.writers, self._backend.to_write)

    def exclude_others(self, connection: Connection) -> None:
        """From here on, this write overlaps no other that does the same, on any replica."""
        if self._backend.to_exclude_others:
            driver(connection).execute(self._backend.to_exclude_others)

    def make_room(self) -> None:
        """For a small write on a full disk. The checkpoint goes first, as it may fill the disk."""
        if self.file:
            sqlite_files.checkpoint(self.file)
            sqlite_files.release_spare_room(self.file)

    def scrub(self, *, rewrite: bool) -> None:
        """Clear what was deleted from SQLite's log, and with `rewrite` from all of its file.

        Deleting zeroes an entry, but not the stale copy that a page may keep from moving it.
        """
        if self.file is None:
            return
        with suppress(Unavailable):
            if rewrite:
                with _transaction(self._backend.writers, None) as connection:
                    driver(connection).execute("VACUUM")
            if sqlite_files.empty_log(self.file):
                return
        raise Unavailable(
            "The rows are deleted, but their bytes may still be in the database's files: a long "
            "read is going on, or the disk has no room for a copy. Send the request again."
        )

    def _migrate(self) -> None:
        if self._is_migrated:
            return
        config = _migrations()
        with _transaction(self._backend.writers, self._backend.to_write) as connection:
            self.exclude_others(connection)
            config.attributes["connection"] = connection
            try:
                with _MIGRATING:
                    command.upgrade(config, "head")
            except CommandError:
                detail = "A newer Scoreline has written the monitor store. Upgrade this one."
                raise Unavailable(detail) from None
        self._is_migrated = True


class Snapshot:
    """One read that lasts for several calls, on any threads. It begins with the first."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._connection: Connection | None = None
        self._ending = ExitStack()
        self._in_use = Lock()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._in_use:
            if self._connection is None:
                self._connection = self._ending.enter_context(self._database.reading())
            with _refusing(self._connection.engine):
                yield self._connection

    def close(self) -> None:
        with self._in_use, suppress(Unavailable):
            self._ending.close()


def is_known_version(version: str) -> bool:
    """Whether this release can open a database of that format."""
    revisions = ScriptDirectory.from_config(_migrations()).walk_revisions()
    return any(each.revision == version for each in revisions)


def _migrations() -> Config:
    config = Config()
    config.set_main_option("script_location", "app.monitors.storage:migrations")
    return config


@contextmanager
def _transaction(engine: Engine, opening: str | None) -> Iterator[Connection]:
    with _refusing(engine), engine.begin() as connection:
        if opening:
            driver(connection).execute(opening)
        yield connection


@contextmanager
def _refusing(engine: Engine) -> Iterator[None]:
    try:
        yield
    except (exc.DBAPIError, exc.TimeoutError, engine.dialect.loaded_dbapi.Error) as error:
        raise _refusal(getattr(error, "orig", error)) from None


def _refusal(cause: BaseException) -> Refusal:
    if getattr(cause, "sqlstate", None) == _UNTRANSLATABLE_CHARACTER:
        return InvalidInput(
            "A name, id or value has a character that the PostgreSQL database's encoding lacks. "
            "Keep the monitors in a database that was created with ENCODING 'UTF8'."
        )
    first_line = str(cause).partition("\n")[0]  # later ones may quote a row
    _log.error("The monitor store failed: %s", first_line)
    kind = DiskFull if getattr(cause, "sqlite_errorname", None) in _NO_ROOM else Unavailable
    return kind(
        "The monitor store cannot be used just now: is its disk full or read-only, or its "
        "database down? The log has the cause. Send the request again later."
    )
