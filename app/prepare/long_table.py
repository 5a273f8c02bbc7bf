"""Ranking from a row for each item. A query's rows may lie anywhere in the table."""

from dataclasses import replace

import numpy as np

from app.core.arrays import Bools, Floats, Ints
from app.core.budget import Budget
from app.core.columns import Coded, Column, Columns, Numeric
from app.core.errors import InvalidInput
from app.core.messages import quote
from app.core.resources import RANKED_ITEMS
from app.core.results import Note, note
from app.core.rows import Rows
from app.core.texts import Texts
from app.prepare.cleaning import clean_frame
from app.prepare.data_options import DataOptions
from app.prepare.frame import Frame, path_of
from app.prepare.gaps import refuse_infinities
from app.prepare.groups import as_keys
from app.prepare.ranked_items import Items, Ranked, Repeats
from app.prepare.target import SCORE_FIELDS
from app.prepare.values import folded

_OF_ITEMS = ("query", "item", "y_true", *SCORE_FIELDS)  # other columns are about whole queries
_NAMES_OF_RANKS = ("rank", "position")


def rank_long_table(columns: Columns, options: DataOptions, budget: Budget) -> Ranked:
    table = Frame.of(columns, budget)
    budget.spend(RANKED_ITEMS, table.n_rows)
    ids = columns.get("item")
    assert ids is None or isinstance(ids, Texts)
    if options.ties == "by_id" and ids is None:
        raise InvalidInput("To order ties by id, send each row's id as item.", "item")
    query = _in_order_sent(table.coded("query"))
    grades = _numbers(table, "y_true")
    scores = {field: _scores(table, field) for field in SCORE_FIELDS if field in table}
    repeats = _checked_repeats(table, query.codes, ids, grades, scores)

    is_judged = np.zeros(len(query.values), bool)
    is_judged[query.codes[~np.isnan(grades)]] = True
    if not is_judged.any():
        raise InvalidInput("No row has a relevance. Send that of the judged items.", "y_true")
    frame, rows = _queries(table, query, is_judged, options)
    places = np.full(len(query.values), -1)
    places[frame.array("query").astype(np.intp)] = np.arange(frame.n_rows)

    models = {}
    for field, own in scores.items():
        items = Items(query.codes, own, repeats.graded_once(own, grades), ids)
        if frame.n_rows < len(places):
            budget.spend(RANKED_ITEMS, 3 * table.n_rows // 2)  # the items that stay are copied
            items = items.take(np.flatnonzero(places[query.codes] >= 0))
            items = replace(items, query=places[items.query])
        models[field] = items.ranked(frame.n_rows, budget, ties_by_id=options.ties == "by_id")
    return Ranked(frame, rows, models, _unjudged_notes(int((~is_judged[places >= 0]).sum())))


def _in_order_sent(query: Coded) -> Coded:
    """Queries are numbered as they first appear, whatever the format that they came in."""
    keys = _merged(query)
    order = np.argsort(_first_rows(keys))
    ordered = [keys.values[code] for code in order.tolist()]
    return Coded(keys.recoded(ordered), ordered).widened()


def _merged(column: Coded) -> Coded:
    """Two spellings of a key get one code."""
    keys = Coded.of(as_keys(column.values))
    is_same = len(keys.values) == len(column.values)
    return Coded(column.codes if is_same else keys.codes[column.codes], keys.values)


def _first_rows(column: Coded) -> Ints:
    codes = column.codes
    changes = np.concatenate(([0], np.flatnonzero(codes[1:] != codes[:-1]) + 1))
    firsts = np.full(len(column.values), len(codes))
    np.minimum.at(firsts, codes[changes], changes)
    return firsts


def _numbers(table: Frame, field: str) -> Floats:
    column = table.columns[field]
    if not isinstance(column, Numeric) or column.array.size != table.n_rows:
        raise InvalidInput("Each row is one item here. Send one number for it.", *path_of(field))
    refuse_infinities(table, field, column.array)
    return column.array.ravel()


def _scores(table: Frame, field: str) -> Floats:
    scores = _numbers(table, field)
    names = table.numeric(field).names
    if names and folded(names[0]) in _NAMES_OF_RANKS and np.fmin.reduce(scores) in (0, 1):
        detail = "These look like ranks, and the highest score comes first. Send minus the rank."
        raise InvalidInput(detail, field)
    return scores


def _checked_repeats(
    table: Frame, query: Ints, ids: Texts | None, grades: Floats, scores: dict[str, Floats]
) -> Repeats:
    """An item may have its grade in one row and its score in another, but not two of either."""
    if ids is None:
        return Repeats.none()
    repeats = Repeats.among(query, ids, table.budget)
    faults = [(field, "score", repeats.repeating(each)) for field, each in scores.items()]
    for field, noun, rows in [*faults, ("y_true", "grade", repeats.contradicting(grades))]:
        if len(rows):
            detail = (
                f"This query has another {noun} for {quote(ids.text(rows[0]))} above. Keep one."
            )
            raise table.fault(field, int(rows[0]), detail)
    return repeats


def _queries(
    table: Frame, query: Coded, is_judged: Bools, options: DataOptions
) -> tuple[Frame, Rows]:
    """A clean row for each query, with its code as `query`. Refusals point at its first item."""
    is_named = np.array([key is not None for key in query.values])
    is_complete = is_named & is_judged if options.missing == "drop" else is_named
    columns: dict[str, Column] = {
        "query": Numeric(np.where(is_complete, np.arange(len(is_named)), np.nan))
    }
    for field in table.columns:
        if field not in _OF_ITEMS:
            columns[field] = _of_each_query(table, field, query, is_named)
    frame = replace(table, columns=columns, n_rows=len(is_named), origin=_first_rows(query))
    if options.missing == "drop" and not is_named.all():
        # The rows that have no query stand as one here, and each of them counts as dropped.
        frame = replace(frame, n_dropped=int((~is_named)[query.codes].sum()) - 1)
    frame, rows, _ = clean_frame(frame, options)
    return frame, rows


def _of_each_query(table: Frame, field: str, query: Coded, is_named: Bools) -> Column:
    """A query's rows agree on its group and weight. Some may lack them, as after a join."""
    if not table.is_coded(field):
        return Numeric(_agreed(table, field, _numbers(table, field), query, is_named))
    keys = _merged(table.coded(field))
    codes = np.array([np.nan if key is None else code for code, key in enumerate(keys.values)])
    agreed = _agreed(table, field, codes[keys.codes], query, is_named)
    return Coded.compact(np.nan_to_num(agreed, nan=len(codes)), [*keys.values, None])


def _agreed(table: Frame, field: str, values: Floats, query: Coded, is_named: Bools) -> Floats:
    rows = np.flatnonzero(~np.isnan(values) & is_named[query.codes])
    firsts = np.full(len(is_named), len(values))
    np.minimum.at(firsts, query.codes[rows], rows)
    agreed: Floats = np.append(values, np.nan)[firsts]
    differing = rows[values[rows] != agreed[query.codes[rows]]]
    if len(differing):
        detail = (
            "An earlier row of this query has another value, and this column is about whole "
            "queries. Give all its rows the same or, if they are two queries, two keys."
        )
        raise table.fault(field, int(differing[0]), detail)
    return agreed


def _unjudged_notes(n_queries: int) -> list[Note]:
    message = (
        f"Queries with no y_true in any row: {n_queries:,}. They have no relevant item. "
        'To leave them out, as trec_eval does, set missing to "drop".'
    )
    return [note("unjudged", message)] if n_queries else []
