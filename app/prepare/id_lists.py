"""Ranking from lists of ids: those that were retrieved, best first, and those that are relevant."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np

from app.core.arrays import Floats
from app.core.budget import Budget
from app.core.columns import Coded, Columns, Lists, Numeric
from app.core.errors import InvalidInput
from app.core.messages import quote
from app.core.resources import RANKED_ITEMS
from app.core.results import Note, note
from app.core.summaries.rankings import Rankings
from app.core.texts import Texts
from app.prepare.cleaning import clean
from app.prepare.conversion import to_numbers
from app.prepare.data_options import DataOptions
from app.prepare.frame import Frame
from app.prepare.list_cells import is_bracketed, lists_in, with_items
from app.prepare.list_columns import to_texts
from app.prepare.ranked_items import Items, Ranked, Repeats
from app.prepare.values import is_blank

_RETRIEVED = ("retrieved", "baseline_retrieved")
_INTEGER = re.compile(r"-?[0-9]+(\.0)?")
_JOINING_MARKS = "|;, "


def rank_id_lists(columns: Columns, options: DataOptions, budget: Budget) -> Ranked:
    frame, rows, _ = clean(_as_lists(Frame.of(columns, budget), options), options, budget)
    grades = _grades(frame)
    models = {}
    notes: list[Note] = []
    for field in filter(frame.__contains__, _RETRIEVED):
        models[field], own_notes = _ranked(frame, field, grades)
        notes += own_notes
    return Ranked(frame, rows, models, notes, "relevance" if "relevance" in frame else "relevant")


def _as_lists(frame: Frame, options: DataOptions) -> Columns:
    separator = options.label_separator
    fields = filter(frame.__contains__, (*_RETRIEVED, "relevant"))
    lists = {field: lists_in(frame, field, separator) for field in fields}
    convert = _as_integers if _are_padded_integers(lists.values()) else to_texts
    for field, each in lists.items():
        lists[field] = with_items(frame, field, each, convert)
        if separator is None and frame.is_coded(field):
            _check_bare_cells(frame, field, lists["retrieved"].items)
    if "relevance" in frame:
        grades = lists_in(frame, "relevance", separator)
        lists["relevance"] = with_items(frame, "relevance", grades, _as_grades)
    return frame.with_columns(lists).columns


def _are_padded_integers(lists: Collection[Lists[Any]]) -> bool:
    """In a column with a gap, pandas writes 7 as 7.0. Beside other text, that is an id itself."""
    if not all(isinstance(each.items, Coded) for each in lists):
        return False
    texts = [id for each in lists for id in each.items.values if isinstance(id, str) and id]
    return any(id.endswith(".0") for id in texts) and all(map(_INTEGER.fullmatch, texts))


def _as_integers(ids: Coded) -> Texts:
    return to_texts(ids.map(lambda id: id.removesuffix(".0") if isinstance(id, str) else id))


def _as_grades(items: Coded) -> Numeric:
    return to_numbers(items, booleans=True) if len(items) else Numeric(np.empty(0))


def _check_bare_cells(frame: Frame, field: str, retrieved: Texts) -> None:
    """One relevant id needs no brackets, unless it looks like several."""
    cells = frame.coded(field)
    bare = [cell for cell in cells.values if not (is_bracketed(cell) or is_blank(cell))]
    if field != "relevant":
        if not any(map(is_bracketed, cells.values)):
            raise InvalidInput(
                "Send a list of ids for each query, such as [[...], [...]]. For ids that are "
                "joined in a cell, set label_separator. A row for each item takes query, y_true "
                "and y_score.",
                field,
            )
        return
    marks = {mark for mark in _JOINING_MARKS if mark.encode() not in retrieved.data}
    for cell in bare:
        if marks.intersection(str(cell).strip()):
            detail = f"{quote(cell)} looks like several ids. Send a list, or set label_separator."
            raise frame.fault(field, cells.first_row(cells.values.index(cell)), detail)


def _grades(frame: Frame) -> Floats:
    """A null among the ids only pads its list."""
    relevant = frame.lists("relevant")
    is_id = relevant.items.sizes > 0
    if "relevance" not in frame:
        return np.where(is_id, 1.0, np.nan)
    relevance = frame.lists("relevance")
    detail = "This row is not as long as that of relevant. Send a grade for each id."
    frame.refuse(relevance.spans.sizes != relevant.spans.sizes, "relevance", detail)
    return np.where(is_id, relevance.items.array, np.nan)


def _ranked(frame: Frame, field: str, grades: Floats) -> tuple[Rankings, list[Note]]:
    retrieved = frame.lists(field)
    relevant = frame.lists("relevant")
    ids = _all_ids(retrieved, relevant, frame.budget)
    query = np.concatenate((retrieved.spans.owners(), relevant.spans.owners()))
    scores = np.concatenate((-retrieved.spans.offsets(), np.full(len(grades), np.nan)))
    grades = np.concatenate((np.full(retrieved.spans.n_items, np.nan), grades))

    repeats = Repeats.among(query, ids, frame.budget)
    if len(clashes := repeats.contradicting(grades)):
        detail = f"The id {quote(ids.text(clashes[0]))} has two grades. Keep one."
        raise frame.fault("relevance", int(query[clashes[0]]), detail)
    items = Items(query, scores, repeats.graded_once(scores, grades), None)
    rankings = items.ranked(frame.n_rows, frame.budget)
    n_repeating = len(np.unique(query[repeats.repeating(scores)]))
    return rankings, _repeat_notes(field, n_repeating)


def _all_ids(retrieved: Lists[Texts], relevant: Lists[Texts], budget: Budget) -> Texts:
    n_bytes = len(retrieved.items.data) + len(relevant.items.data)
    budget.spend(RANKED_ITEMS, retrieved.n_values + relevant.n_values + n_bytes // 64)
    return retrieved.items.followed_by(relevant.items)


def _repeat_notes(field: str, n_queries: int) -> list[Note]:
    message = (
        f"Queries with an id twice in {field}: {n_queries:,}. "
        "A repeat takes up its place, and is not relevant again."
    )
    return [note("repeated_id", message)] if n_queries else []
