"""What work takes: each resource's limit, and the most memory that an amount of it needs.

tests/server/test_memory.py weighs costly requests and ordinary ones against these estimates.
"""

from collections.abc import Callable

from app.core.budget import Resource

_MIB = 1 << 20


def _bytes_each(size: float, most: float = float("inf")) -> Callable[[float], float]:
    """`most` is for work that is done a batch at a time."""
    return lambda amount: min(size * amount, most)


def _cells(unit: str, advice: str, size: int) -> Resource:
    return Resource(unit, "max_cells", advice, _bytes_each(size))


def _in_the_answer(unit: str, size: int) -> Resource:
    """The Python objects of an answer all stay until it has been written."""
    return Resource(unit, memory=_bytes_each(size), adds_up=True)


def _unpacked_bytes(size: float) -> Resource:
    advice = "Send fewer rows or columns."
    return Resource("bytes once unpacked", "max_body_bytes", advice, _bytes_each(size))


def _matrix_classes(advice: str) -> Resource:
    return Resource("classes in a dense matrix", "max_matrix_classes", advice)


def _pairwise(unit: str, advice: str) -> Resource:
    return Resource(unit, "max_pairwise_work", advice, _bytes_each(16, most=64 * _MIB))


SCRATCH = Resource("bytes of temporary arrays")  # each step frees its own

# Reading a body
BODY_BYTES = Resource("bytes", "max_body_bytes", "Send fewer rows, or a more compact format.")
INFLATED_BYTES = _unpacked_bytes(1.2)  # from gzip, into a buffer that grows
UNPACKED_BYTES = _unpacked_bytes(1.2)  # from Arrow or Parquet
PARSED = Resource("bytes that parsers have made", adds_up=True)  # freed once there are columns
# Freed too, but in pieces too small for a column's arrays, so the process stays as large.
CSV_CHUNKS = Resource("bytes of parsed CSV", adds_up=True)
SCHEMA_BYTES = Resource("bytes that describe a file's columns", memory=_bytes_each(24))
NESTING = Resource("levels of nesting", "max_nesting", "A column is a list, or a list of lists.")
TABLE_COLUMNS = _cells("cells' worth of columns", "Send only the columns that are used.", 100)
VALUES = _cells("values", "Send fewer rows, or equal rows as weights.", 8)

# Preparing a sample
PARTS = Resource("classes and outputs", memory=_bytes_each(200))  # each becomes Python objects
LABEL_TEXT = Resource("bytes of distinct labels", memory=_bytes_each(2))  # as sent, and tidied
COPIED_VALUES = Resource("values recoded or reordered", memory=_bytes_each(8), adds_up=True)
KEPT_ROWS = Resource("bytes of the rows that count")
GROUPED_VALUES = Resource("places, groups and weights of grouped rows", memory=_bytes_each(8))
RANKED_ITEMS = Resource("items to rank", memory=_bytes_each(64))
LISTED_TEXT = Resource("characters of lists in cells", memory=_bytes_each(32), adds_up=True)

# Scoring
GROUPS = Resource(
    "groups", "max_groups", "Group by fewer columns, or by coarser ones.", _bytes_each(1200)
)
GROUP_COUNTS = _cells("counts for the classes of all groups", "Use fewer groups.", 28)
GROUP_TABLES = Resource(
    "cells' worth of tables for the groups",
    "max_cells",
    "Name fewer tables in metrics, or use fewer groups.",
)
BINS = _cells("bins in all groups", "Use fewer bins.", 64)
PLOT_POINTS = Resource("cells' worth of points", "max_cells", "Lower max_points.")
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
)
DEALT_ROWS = Resource("rows dealt into blocks", memory=_bytes_each(8), adds_up=True)
REPLICA_ROWS = Resource("rows of the replicas that are scored at once", memory=_bytes_each(32))
UNEQUAL_DRAWS = Resource("rows that have weights or units", memory=_bytes_each(16))
REPLICA_SCORES = Resource("scores of replicas", memory=_bytes_each(40))

# Drift and estimates
DRIFT_ROWS = Resource(
    "columns in all groups", "max_groups", "Use fewer columns or groups.", _bytes_each(900)
)
PROFILES = Resource("reference rows in profiles", memory=_bytes_each(100, _MIB // 4), adds_up=True)
EXPECTED_CELLS = Resource(
    "scores, once for each class that a row may have",
    "max_cells",
    "Estimate fewer rows at once.",
)

# Searching for weak segments
ROWS_SCORED_ALONE = Resource("cells of rows that are scored alone", memory=_bytes_each(64))
TESTED_ROWS = Resource("rows that are dealt and tested", memory=_bytes_each(72))
SEARCHED_VALUES = Resource("values of features that are searched", memory=_bytes_each(3))
PAIR_TABLES = Resource("cells in the tables of pairs of features", memory=_bytes_each(8))

# Answering
RECORDS = _in_the_answer("figures, points, notes and lines of tables", 240)
NUMBERS = _in_the_answer("numbers", 32)
COUNTS = _in_the_answer("counts in a matrix", 8)  # Python shares the objects of small ones
# Their buffer grows, and until it is large each move leaves a copy behind.
ANSWER_BYTES = Resource("bytes of the answer", memory=lambda n: 1.5 * n + min(n / 2, 24 * _MIB))

# Monitors
QUERY_ROWS = Resource("rows", "max_query_rows", "Ask for a shorter range.")
STORED_ROWS = Resource("stored rows")  # their size depends on the monitor
STORED_BLOCKS = Resource("bytes of the blocks that are being read")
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
    _bytes_each(600),
)

# A monitor's query makes one sample after another, and what these took goes with each.
SAMPLE_PARTS = (VALUES, COPIED_VALUES, GROUPED_VALUES, DEALT_ROWS, UNEQUAL_DRAWS, REPLICA_ROWS)
ANSWER_PARTS = (RECORDS, NUMBERS, COUNTS, SERIES_POINTS, DRIFT_ROWS)
