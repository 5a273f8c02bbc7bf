"""Ranked lists as a sample."""

from app.core.budget import Budget
from app.core.columns import Columns
from app.core.errors import InvalidInput
from app.core.summaries.queries import Queries
from app.prepare.cleaning import clean
from app.prepare.data_options import DataOptions
from app.prepare.sample import Sample


def prepare_ranking(columns: Columns, options: DataOptions, budget: Budget) -> Sample:
    frame, rows, _ = clean(columns, options, budget)
    y_true = frame.array("y_true")
    if y_true.ndim != 2:
        detail = "Send a row of items for each query. A single query is [[...]]."
        raise InvalidInput(detail, "y_true")
    y_score = frame.matrix_like("y_score", "y_true")
    return Sample.of(frame, budget, {Queries: Queries(rows, budget, y_true, y_score)})
