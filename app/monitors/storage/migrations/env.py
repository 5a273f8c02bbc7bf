"""Runs the migrations inside the transaction that `Database` hands over."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"], version_table="monitor_schema_version"
)
context.run_migrations()
