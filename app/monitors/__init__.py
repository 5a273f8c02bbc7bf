"""Monitors: rows kept in a database, and analysed window by window.

`store` loads SQLAlchemy, so the routes import it on first use.
"""
