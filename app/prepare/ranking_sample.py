"""Ranked lists as a sample, in which a row is a query."""

import numpy as np

from app.core.arrays import Floats
from app.core.budget import Budget
from app.core.columns import Columns, Lists, Numeric
from app.core.dataset import Datasets
from app.core.errors import InvalidInput
from app.core.resources import RANKED_ITEMS, SCRATCH
from app.core.results import note
from app.core.spans import Spans
from app.core.summaries.queries import Queries
from app.core.summaries.rankings import Rankings
from app.prepare.cleaning import clean
from app.prepare.data_options import DataOptions
from app.prepare.frame import Frame
from app.prepare.id_lists import rank_id_lists
from app.prepare.long_table import rank_long_table
from app.prepare.ranked_items import Ranked
from app.prepare.sample import Sample
from app.prepare.target import SCORE_FIELDS

_IF_NO_MATCH = "Are the ids written alike on both sides and, in a long table, sent as item?"


def prepare_ranking(columns: Columns, options: DataOptions, budget: Budget) -> Sample:
    y_true = columns.get("y_true")
    is_long = isinstance(y_true, Numeric) and y_true.array.ndim == 1
    if is_long and "query" in columns:
        return _sample(rank_long_table(columns, options, budget))
    if is_long:
        detail = "Send a row of items for each query, or a column query. A single query is [[...]]."
        raise InvalidInput(detail, "y_true")

    # Beside a row for each query, these two columns of a table say nothing more.
    columns = {field: each for field, each in columns.items() if field not in ("query", "item")}
    if y_true is None:
        return _sample(rank_id_lists(columns, options, budget))
    if options.ties == "by_id":
        raise InvalidInput(
            "These items have no ids. Send a long table with an item column.", "ties"
        )
    return _sample(_rank_rows(columns, options, budget))


def _sample(ranked: Ranked) -> Sample:
    frame = ranked.frame
    notes = list(ranked.notes)
    models: list[Datasets] = []
    frame.budget.release(RANKED_ITEMS, SCRATCH)
    for field, rankings in ranked.models.items():
        rankings.reserve_for_scoring()
        queries = Queries(
            ranked.rows, frame.budget, np.arange(frame.n_rows), rankings, ranked.truth
        )
        models.append({Queries: queries})
        if n_empty := np.count_nonzero(rankings.n_retrieved == 0):
            message = f"Queries with nothing in {field}, counted as finding nothing: {n_empty:,}."
            notes.append(note("nothing_retrieved", message))
        if rankings.n_relevant.any() and rankings.n_retrieved.any() and not rankings.n_found.any():
            message = f"No query has a relevant item in {field}. {_IF_NO_MATCH}"
            notes.append(note("no_match", message))
    ours, *baseline = models
    return Sample.of(frame, frame.budget, ours, baseline[0] if baseline else None, notes)


def _rank_rows(columns: Columns, options: DataOptions, budget: Budget) -> Ranked:
    """For a row of grades, and one of scores, for each query."""
    frame, rows, _ = clean(columns, options, budget)
    lists, grades = _flat(frame, "y_true")
    models = {
        field: Rankings.of(lists, _scores(frame, field, lists), grades, budget)
        for field in SCORE_FIELDS
        if field in frame
    }
    return Ranked(frame, rows, models)


def _scores(frame: Frame, field: str, lists: Spans) -> Floats:
    if all(isinstance(frame.columns[each], Numeric) for each in (field, "y_true")):
        return frame.matrix_like(field, "y_true").ravel()
    own, scores = _flat(frame, field)
    detail = "This row is not as long as that of y_true. Send a score for each item."
    frame.refuse(own.sizes != lists.sizes, field, detail)
    return scores


def _flat(frame: Frame, field: str) -> tuple[Spans, Floats]:
    column = frame.columns[field]
    if isinstance(column, Lists):
        return column.spans, column.items.array
    matrix = frame.matrix(field)
    return Spans.regular(*matrix.shape), matrix.ravel()
