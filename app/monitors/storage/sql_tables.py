"""The tables, as the latest migration leaves them. Times are milliseconds since 1970."""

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

# An id is never used twice, and its definition's meaning never changes.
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
    sqlite_autoincrement=True,
)

# An hour's predictions in order of arrival, cut into blocks of packed records.
blocks = Table(
    "monitor_blocks",
    metadata,
    Column("monitor", Integer, primary_key=True),
    Column("hour", Integer, primary_key=True),
    Column("start", BigInteger, primary_key=True),  # its first record's position in the hour
    Column("n_rows", Integer, nullable=False),  # these four leave out records of weight 0
    Column("n_labelled", Integer, nullable=False),
    Column("first_time", BigInteger),
    Column("last_time", BigInteger),
    Column("records", LargeBinary, nullable=False),
)

# Where each id's record is. An actual that came first waits here, under its hour of arrival.
ids = Table(
    "monitor_ids",
    metadata,
    Column("monitor", Integer, primary_key=True),
    Column("id", _Key, primary_key=True),
    Column("hour", Integer, nullable=False),
    Column("position", BigInteger),
    Column("y_true", Double),
    sqlite_with_rowid=False,
)

# The text behind the segment codes in records.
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
