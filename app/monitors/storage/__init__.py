"""The database: its tables, and the reads and writes that run inside a transaction."""
