"""Blocks by address, with features and ids beside the records, and no blank records.

It writes through the classes of this format. A later format that changes them copies them here.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op

from app.core.arrays import Array
from app.monitors.storage import registry
from app.monitors.storage.addresses import PER_HOUR
from app.monitors.storage.blocks import joined, where
from app.monitors.storage.monitor import Monitor, block_bytes_for
from app.monitors.storage.stored_ids import StoredIds
from app.monitors.storage.stored_records import StoredRecords

revision = "0002"
down_revision = "0001"

_Key = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_BLOCK_TABLES = "monitor_record_blocks", "monitor_feature_blocks", "monitor_id_blocks"


def upgrade() -> None:
    connection = op.get_bind()
    # First, because on PostgreSQL it waits for the replicas that still write, and shuts them out.
    size = str(block_bytes_for(connection))
    column = sa.Column("block_bytes", sa.Integer, nullable=False, server_default=size)
    op.add_column("monitors", column)
    _create_tables()
    if connection.dialect.name == "postgresql":
        for table in _BLOCK_TABLES:
            # Compressing costs more than it saves, and a changed block that stays on its page
            # is logged only from its first difference to its last.
            op.execute(f"ALTER TABLE {table} ALTER COLUMN packed SET STORAGE EXTERNAL")
            op.execute(f"ALTER TABLE {table} SET (fillfactor = 75, toast_tuple_target = 8160)")
    for monitor in registry.every(connection):
        _copy_records(connection, monitor)
        _copy_ids(connection, monitor)
    op.execute(
        "INSERT INTO monitor_waiting_actuals SELECT monitor, id, hour, y_true FROM monitor_ids "
        "WHERE position IS NULL"
    )
    op.drop_table("monitor_blocks")
    op.drop_table("monitor_ids")


def _create_tables() -> None:
    records, features, ids = _BLOCK_TABLES
    _create_blocks(
        records,
        sa.Column("n_rows", sa.Integer, nullable=False),
        sa.Column("n_labelled", sa.Integer, nullable=False),
        sa.Column("first_time", sa.BigInteger),
        sa.Column("last_time", sa.BigInteger),
    )
    _create_blocks(features)
    _create_blocks(ids)
    op.create_table(
        "monitor_id_index",
        sa.Column("monitor", sa.Integer, primary_key=True),
        sa.Column("key", sa.BigInteger, primary_key=True),
        sa.Column("address", sa.BigInteger, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "monitor_waiting_actuals",
        sa.Column("monitor", sa.Integer, primary_key=True),
        sa.Column("id", _Key, primary_key=True),
        sa.Column("hour", sa.Integer, nullable=False),
        sa.Column("y_true", sa.Double, nullable=False),
        sqlite_with_rowid=False,
    )


def _create_blocks(name: str, *tallies: sa.Column[Any]) -> None:
    op.create_table(
        name,
        sa.Column("monitor", sa.Integer, primary_key=True),
        sa.Column("start", sa.BigInteger, primary_key=True),
        sa.Column("width", sa.Integer, nullable=False),
        *tallies,
        sa.Column("packed", sa.LargeBinary, nullable=False),
    )


def _copy_records(connection: sa.Connection, monitor: Monitor) -> None:
    query = "SELECT hour, start, records FROM monitor_blocks WHERE monitor = :monitor ORDER BY 1, 2"
    for blocks in _in_parts(connection, query, monitor, 256):
        records = joined([_addressed(monitor, *block) for block in blocks])
        is_blank = records["timestamp"] == 0
        StoredRecords(connection, monitor).change(where(records, ~is_blank))


def _addressed(monitor: Monitor, hour: int, start: int, packed: bytes) -> Array:
    """A record is what it was, after its address."""
    old = np.frombuffer(packed, f"V{monitor.record.itemsize - 8}")
    records = np.empty(len(old), [("address", "<i8"), ("rest", old.dtype)])
    records["address"] = hour * PER_HOUR + start + np.arange(len(old))
    records["rest"] = old
    return records.view(monitor.record)


def _copy_ids(connection: sa.Connection, monitor: Monitor) -> None:
    query = (
        "SELECT hour, position, id FROM monitor_ids "
        "WHERE monitor = :monitor AND position IS NOT NULL ORDER BY 1, 2"
    )
    for rows in _in_parts(connection, query, monitor, 100_000):
        addresses = np.array([hour * PER_HOUR + position for hour, position, _ in rows])
        StoredIds(connection, monitor).add([id for *_, id in rows], addresses)


def _in_parts(
    connection: sa.Connection, query: str, monitor: Monitor, size: int
) -> Iterator[Sequence[Any]]:
    streamed = sa.text(query).execution_options(stream_results=True)
    with connection.execute(streamed, {"monitor": monitor.id}) as result:
        yield from result.partitions(size)
