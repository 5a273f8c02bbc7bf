"""The most that the operator lets one request ask for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    max_body_bytes: int = 1 << 30
    max_nesting: int = 16
    max_cells: int = 100_000_000
    max_matrix_classes: int = 5_000
    max_groups: int = 100_000
    max_pairwise_work: int = 1_000_000_000_000
    max_bootstrap_work: int = 5_000_000_000
    max_monitors: int = 200
    max_series_points: int = 100_000
    max_query_rows: int = 20_000_000
    threads: int = 1
