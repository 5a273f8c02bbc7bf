"""Transactions on SQLite or PostgreSQL, whose every failure is one refusal: try again later."""

import logging
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from threading import Lock

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, Engine, exc

from app.core.errors import Unavailable
from app.monitors.storage.backends import open_backend
from app.monitors.storage.statements import driver

_MIGRATING = Lock()  # Alembic keeps its state in globals

_log = logging.getLogger("scoreline.monitors")


class Database:
    """Connects and migrates on first use, and again after any failure to."""

    def __init__(self, url: str) -> None:
        self._backend = open_backend(url)
        self._is_migrated = False
        self.close = weakref.finalize(self, self._backend.close)

    @property
    def is_absent(self) -> bool:
        """Whether nothing was ever written, so that a read need not create the file."""
        file = self._backend.file
        return not self._is_migrated and file is not None and not Path(file).exists()

    def looking_up(self) -> AbstractContextManager[Connection]:
        """For a single statement, which is its own snapshot."""
        self._migrate()
        return _transaction(self._backend.lookups, None)

    def reading(self) -> AbstractContextManager[Connection]:
        """One snapshot, whatever is written meanwhile."""
        self._migrate()
        return _transaction(self._backend.readers, self._backend.to_read)

    def writing(self) -> AbstractContextManager[Connection]:
        """All or nothing, and on disk once it returns."""
        self._migrate()
        return _transaction(self._backend.writers, self._backend.to_write)

    def administering(self) -> AbstractContextManager[Connection]:
        """A write that no other of its kind overlaps, on any replica."""
        self._migrate()
        return _transaction(self._backend.writers, self._backend.to_administer)

    def _migrate(self) -> None:
        if self._is_migrated:
            return
        config = Config()
        config.set_main_option("script_location", "app.monitors.storage:migrations")
        with _transaction(self._backend.writers, self._backend.to_administer) as connection:
            config.attributes["connection"] = connection
            try:
                with _MIGRATING:
                    command.upgrade(config, "head")
            except CommandError:
                detail = "A newer Scoreline has written the monitor store. Upgrade this one."
                raise Unavailable(detail) from None
        self._is_migrated = True


@contextmanager
def _transaction(engine: Engine, opening: str | None) -> Iterator[Connection]:
    try:
        with engine.begin() as connection:
            if opening:
                driver(connection).execute(opening)
            yield connection
    except (exc.DBAPIError, exc.TimeoutError, engine.dialect.loaded_dbapi.Error) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]  # later lines may quote a row
        _log.error("The monitor store failed: %s", cause)
        raise Unavailable(
            "The monitor store cannot be used just now: is its disk full or read-only, or its "
            "database down? The log has the cause. Send the request again later."
        ) from None
