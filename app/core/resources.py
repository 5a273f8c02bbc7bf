"""What work takes: each resource's limit, and the most memory that an amount of it needs.

tests/server/test_memory.py weighs the costliest requests against these estimates.
"""

from collections.abc import Callable

from app.core.budget import Resource

_MIB = 1 << 20


def _bytes_each(size: float, most: float = float("inf")) -> Callable[[float], float]:
    """`most` is for work that is done a batch at a time."""
    return lambda amount: min(size * amount, most)


def _cells(unit: str, advice: str) -> Resource:
    return Resource(unit, "max_cells", advice, _bytes_each(100))


def _matrix_classes(advice: str) -> Resource:
    unit = "classes in a dense matrix"
    return Resource(unit, "max_matrix_classes", advice, lambda classes: 70 * classes**2)


def _pairwise(unit: str, advice: str) -> Resource:
    return Resource(unit, "max_pairwise_work", advice, _bytes_each(16, most=64 * _MIB))


# Reading a body
BODY_BYTES = Resource("bytes", "max_body_bytes", "Send fewer rows, or a more compact format.")
UNPACKED_BYTES = Resource(
    "bytes once unpacked", "max_body_bytes", "Send fewer rows or columns.", _bytes_each(3)
)
NESTING = Resource("levels of nesting", "max_nesting", "A column is a list, or a list of lists.")
TABLE_COLUMNS = _cells("cells' worth of columns", "Send only the columns that are used.")
VALUES = _cells("values", "Send fewer rows, or equal rows as weights.")
PARTS = Resource("classes and outputs", memory=_bytes_each(500))  # each becomes Python objects

# Scoring
GROUPS = Resource(
    "groups", "max_groups", "Group by fewer columns, or by coarser ones.", _bytes_each(16_000)
)
GROUP_COUNTS = _cells("counts for the classes of all groups", "Use fewer groups.")
GROUP_TABLES = _cells(
    "cells' worth of tables for the groups", "Name fewer tables in metrics, or use fewer groups."
)
BINS = _cells("bins in all groups", "Use fewer bins.")
PLOT_POINTS = _cells("cells' worth of points", "Lower max_points.")
CONFUSION_CLASSES = _matrix_classes(
    "multilabel_confusion_matrix and classification_report take any number."
)
CONTINGENCY_CLASSES = _matrix_classes(
    "The agreement scores and pair_confusion_matrix take any number."
)
POINT_PAIRS = _pairwise(
    "steps between pairs of points",
    "Give silhouette_score a sample_size, or use calinski_harabasz_score.",
)
CENTROID_PAIRS = _pairwise("steps between centroids", "Use fewer clusters.")
RESAMPLED_CELLS = Resource(
    "resampled cells",
    "max_bootstrap_work",
    "Lower n_resamples, name fewer metrics, or use fewer rows or groups.",
    _bytes_each(16, most=48 * _MIB),
)
DEALT_ROWS = Resource("rows dealt into blocks", memory=_bytes_each(80))
REPLICA_SCORES = Resource("scores of replicas", memory=_bytes_each(40))

# Drift and estimates
SCRATCH = Resource("bytes of temporary arrays")  # each step frees its own
RECORDS = Resource("figures", memory=_bytes_each(240))
DRIFT_ROWS = Resource(
    "columns in all groups", "max_groups", "Use fewer columns or groups.", _bytes_each(900)
)
PROFILES = Resource("reference rows in profiles", memory=_bytes_each(100, _MIB))
EXPECTED_CELLS = Resource(
    "scores, once for each class that a row may have",
    "max_cells",
    "Estimate fewer rows at once.",
    _bytes_each(80),
)

# Monitors
QUERY_ROWS = Resource("rows", "max_query_rows", "Ask for a shorter range.")
STORED_ROWS = Resource("stored rows")  # their size depends on the monitor
STORED_FEATURES = Resource("stored features")
STORED_IDS = Resource("stored ids", memory=_bytes_each(300))
SEGMENT_VALUES = Resource(
    "values of one segment", "max_groups", "A segment is for a few kinds of row, not for ids."
)
FEATURE_VALUES = Resource(
    "texts of one feature", "max_groups", "A feature holds numbers or categories, not free text."
)
SERIES_POINTS = Resource(
    "points",
    "max_series_points",
    "Use a longer step, a shorter range, or fewer metrics or groups.",
    _bytes_each(700),
)
