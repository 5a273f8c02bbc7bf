"""Put a backup in place of the monitors' SQLite database, and keep that beside it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from app.commands.backup import sqlite_database


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the backup to read")


def run(arguments: Namespace) -> None:
    from app.monitors.storage.backups import restore

    with sqlite_database("restore", instead="pg_restore") as database:
        former = restore(arguments.file, database)
    print(f"Restored {database} from {arguments.file}.")
    if former:
        print(f"What it held before is in {former}.")
