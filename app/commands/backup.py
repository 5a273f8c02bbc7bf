"""Copy the monitors' SQLite database to a new file. The service may be running."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the backup to write")


def run(arguments: Namespace) -> None:
    from app.monitors.storage.backups import back_up

    with sqlite_database("back up", instead="pg_dump") as database:
        back_up(database, arguments.file)
    print(f"Copied {database} to {arguments.file}.")


@contextmanager
def sqlite_database(action: str, *, instead: str) -> Iterator[Path]:
    """The file that the settings name. A failure ends the process with a short message."""
    import sqlite3

    from app.monitors.storage.backups import BackupError
    from app.monitors.storage.sqlite_files import file_in
    from app.settings import load_settings

    database = file_in(load_settings().database_url.get_secret_value())
    try:
        if database is None:
            detail = "SCORELINE_DATABASE_URL names no SQLite file."
            raise BackupError(f"{detail} For PostgreSQL, use {instead}.")
        yield database.absolute()
    except (BackupError, OSError, sqlite3.Error) as error:
        sys.exit(f"scoreline: cannot {action}: {error}")
