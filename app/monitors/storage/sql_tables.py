"""The tables, as the latest migration leaves them. Times are milliseconds since 1970."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()

_Key = Text().with_variant(Text(collation="C"), "postgresql")  # compared byte by byte

# An id is never used twice, and its definition never gives stored rows another meaning.
monitors = Table(
    "monitors",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", _Key, nullable=False, unique=True),
    Column("definition", Text, nullable=False),  # JSON
    Column("has_y_pred", Boolean, nullable=False),  # these two are set by the first predictions
    Column("n_scores", Integer, nullable=False),
    Column("n_unmatched", BigInteger, nullable=False),
    Column("oldest_hour", Integer),  # of anything stored, to see at once whether any has expired
    Column("last_label_time", BigInteger),
    Column("created_time", BigInteger, nullable=False),
    Column("block_bytes", Integer, nullable=False),  # the usual size of its full blocks
    sqlite_autoincrement=True,
)


def _blocks(name: str, *tallies: Column[Any]) -> Table:
    return Table(
        name,
        metadata,
        Column("monitor", Integer, primary_key=True),
        Column("start", BigInteger, primary_key=True),  # the first address that it covers
        Column("width", Integer, nullable=False),  # what it takes to unpack it
        *tallies,
        Column("packed", LargeBinary, nullable=False),
    )


record_blocks = _blocks(
    "monitor_record_blocks",
    Column("n_rows", Integer, nullable=False),  # these four leave out records of weight 0
    Column("n_labelled", Integer, nullable=False),
    Column("first_time", BigInteger),
    Column("last_time", BigInteger),
)
feature_blocks = _blocks("monitor_feature_blocks")
id_blocks = _blocks("monitor_id_blocks")

# The addresses that an id may have, by its hash.
id_index = Table(
    "monitor_id_index",
    metadata,
    Column("monitor", Integer, primary_key=True),
    Column("key", BigInteger, primary_key=True),
    Column("address", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)

# An actual that came first waits here, under its hour of arrival.
waiting_actuals = Table(
    "monitor_waiting_actuals",
    metadata,
    Column("monitor", Integer, primary_key=True),
    Column("id", _Key, primary_key=True),
    Column("hour", Integer, nullable=False),
    Column("y_true", Double, nullable=False),
    sqlite_with_rowid=False,
)

# The text behind the codes of segments, and of features.
segment_values = Table(
    "monitor_segment_values",
    metadata,
    Column("monitor", Integer, primary_key=True),
    Column("segment", _Key, primary_key=True),
    Column("value", _Key, primary_key=True),
    Column("code", Integer, nullable=False),
    sqlite_with_rowid=False,
)

# The batches that came with an Idempotency-Key, under their hour of arrival.
receipts = Table(
    "monitor_receipts",
    metadata,
    Column("monitor", Integer, primary_key=True),
    Column("key", _Key, primary_key=True),
    Column("hour", Integer, nullable=False),
    Column("digest", LargeBinary, nullable=False),
    Column("n_replaced", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)
