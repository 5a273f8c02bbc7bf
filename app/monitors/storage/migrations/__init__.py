"""Alembic's scripts. A released one is never changed: add another in `versions`."""
