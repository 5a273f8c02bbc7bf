"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_Key = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "monitors",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", _Key, nullable=False, unique=True),
        sa.Column("definition", sa.Text, nullable=False),
        sa.Column("has_y_pred", sa.Boolean, nullable=False),
        sa.Column("n_scores", sa.Integer, nullable=False),
        sa.Column("n_unmatched", sa.BigInteger, nullable=False),
        sa.Column("oldest_hour", sa.Integer),
        sa.Column("last_label_time", sa.BigInteger),
        sa.Column("created_time", sa.BigInteger, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "monitor_blocks",
        sa.Column("monitor", sa.Integer, primary_key=True),
        sa.Column("hour", sa.Integer, primary_key=True),
        sa.Column("start", sa.BigInteger, primary_key=True),
        sa.Column("n_rows", sa.Integer, nullable=False),
        sa.Column("n_labelled", sa.Integer, nullable=False),
        sa.Column("first_time", sa.BigInteger),
        sa.Column("last_time", sa.BigInteger),
        sa.Column("records", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "monitor_ids",
        sa.Column("monitor", sa.Integer, primary_key=True),
        sa.Column("id", _Key, primary_key=True),
        sa.Column("hour", sa.Integer, nullable=False),
        sa.Column("position", sa.BigInteger),
        sa.Column("y_true", sa.Double),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "monitor_segment_values",
        sa.Column("monitor", sa.Integer, primary_key=True),
        sa.Column("segment", _Key, primary_key=True),
        sa.Column("value", _Key, primary_key=True),
        sa.Column("code", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "monitor_receipts",
        sa.Column("monitor", sa.Integer, primary_key=True),
        sa.Column("key", _Key, primary_key=True),
        sa.Column("hour", sa.Integer, nullable=False),
        sa.Column("digest", sa.LargeBinary, nullable=False),
        sa.Column("n_replaced", sa.BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    if op.get_bind().dialect.name == "postgresql":  # compressing a block costs more than it saves
        op.execute("ALTER TABLE monitor_blocks ALTER COLUMN records SET STORAGE EXTERNAL")
