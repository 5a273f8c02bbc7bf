"""Settings of the whole process. Commands make them, and importing a module never does."""

import csv
import os


def configure_libraries() -> None:
    """Call this before numpy is imported, since BLAS reads its setting only then."""
    # Requests and silhouette tiles have threads of their own already, and an overflow inside a
    # BLAS thread would go unnoticed (see `Metric.compute`).
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    csv.field_size_limit(2**31 - 1)  # a cell may hold a whole document
