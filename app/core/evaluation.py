"""Answers: one metric, or a whole evaluation, overall and by group."""

from typing import Any

import numpy as np

from app.core import results
from app.core.asks import Ask, Confidence, Datasets, Sample, rows_of
from app.core.classes import Classes
from app.core.errors import InvalidInput, LimitExceeded, Refusal
from app.core.figures import spread, write_figures
from app.core.results import Note, note
from app.core.rows import Rows
from app.core.scores import Scores
from app.core.selection import Selection

Answer = dict[str, Any]  # shaped as `app.schemas.responses` says

_MOST_UNASKED_CLASSES = 1000  # in a confusion matrix that the request did not name
_NO_HEADLINE = "There is no accuracy without predicted labels. Send y_pred, or a threshold."


def measure(ask: Ask, sample: Sample, confidence: Confidence | None) -> Answer:
    name = ask.metric.name
    if ask.metric.is_scalar:
        scores = {name: ask.score(sample.datasets)}
        sheet = write_figures([ask], scores, sample.datasets, confidence, all_parts=True)
        notes = [note(each["code"], each["message"]) for each in sheet.notes[0]]
        found = {**sheet.metrics[0][name], "notes": notes}
    else:
        found = _table(ask, sample.datasets, 0, sample.n_sent)
    return {"metric": name, **found, **closing(sample, found["notes"])}


def evaluate(selection: Selection, sample: Sample, confidence: Confidence | None) -> Answer:
    asks, scores, notes = score_allowed(selection, [sample.datasets])
    sheet = write_figures(asks, scores[0], sample.datasets, confidence, all_parts=True)
    tables = [ask for ask in selection.asks if not ask.metric.is_scalar]
    extras = _extras(selection, sample, notes)
    headline = {**extras, **scores[0]}.get(selection.headline or "")
    answer: Answer = {
        "score": None if headline is None else results.number(headline.value[0]),
        "metrics": sheet.metrics[0],
        **{ask.metric.name: _table(ask, sample.datasets, 0, sample.n_sent) for ask in tables},
        **{name: each for name, each in extras.items() if name != selection.headline},
    }
    if selection.headline is None:
        notes.append(note("no_score", _NO_HEADLINE))
    if sample.grouping:
        shown = [ask for ask in selection.extras if ask.metric.is_scalar and headline is not None]
        datasets = sample.grouping.apply(sample.datasets)
        groups, across = _by_group(selection, asks, shown, tables, datasets, confidence)
        keys = sample.grouping.keys
        answer["groups"] = [{"key": key, **each} for key, each in zip(keys, groups, strict=True)]
        answer["across_groups"] = across
    return answer | closing(sample, notes + sheet.notes[0])


def score_allowed(
    selection: Selection, models: list[Datasets]
) -> tuple[list[Ask], list[dict[str, Scores]], list[Note]]:
    """Each model's scalar metrics. A default one that the data does not allow is left out."""
    asks: list[Ask] = []
    scores: list[dict[str, Scores]] = [{} for _ in models]
    notes: list[Note] = []
    for ask in (ask for ask in selection.asks if ask.metric.is_scalar):
        try:
            each = [ask.score(datasets) for datasets in models]
        except InvalidInput as refusal:
            if selection.named or not _is_about_the_data(refusal, ask, models[0]):
                raise
            notes.append(_left_out(ask, refusal))
        else:
            asks.append(ask)
            for found, one in zip(scores, each, strict=True):
                found[ask.metric.name] = one
    return asks, scores, notes


def closing(sample: Sample, notes: list[Note]) -> Answer:
    """What every answer holds."""
    dropped = {} if sample.n_dropped is None else {"n_dropped": sample.n_dropped}
    return {"n_samples": sizes(sample.rows)[0], **dropped, "notes": sample.notes + notes}


def sizes(rows: Rows) -> list[int]:
    counted: list[int] = rows.n_samples.astype(np.int64).tolist()
    return counted


def _by_group(
    selection: Selection,
    asks: list[Ask],
    headlines: list[Ask],
    tables: list[Ask],
    datasets: Datasets,
    confidence: Confidence | None,
) -> tuple[list[Answer], dict[str, results.Spread]]:
    rows = rows_of(datasets)
    scores = {ask.metric.name: ask.score(datasets) for ask in asks + headlines}
    sheet = write_figures(asks, scores, datasets, confidence, all_parts=False)
    for ask in headlines:
        sheet.flag(ask.metric.name, scores[ask.metric.name].flags)
    headline = scores.get(selection.headline or "")
    groups = results.records(
        n_samples=sizes(rows),
        score=[None] * rows.n_groups if headline is None else results.numbers(headline.value),
        metrics=sheet.metrics,
        notes=sheet.notes,
    )
    for ask in tables:
        _check_size_of_tables(ask, datasets)
        for number, group in enumerate(groups):
            group[ask.metric.name] = _table(ask, datasets, number)
    return groups, {ask.metric.name: spread(scores[ask.metric.name].value) for ask in asks}


def _table(ask: Ask, datasets: Datasets, group: int, n_sent: int | None = None) -> Answer:
    """A metric that is not one number. Any `values` are per row, and go back where sent."""
    data = datasets[ask.metric.data].group(group)
    table: Answer = ask.metric.compute(data, ask.options)
    if "values" in table and n_sent and data.rows.origin is not None:
        values = np.full(n_sent, None)
        values[data.rows.origin] = table["values"]
        table["values"] = values.tolist()
    return table


def _extras(selection: Selection, sample: Sample, notes: list[Note]) -> dict[str, Any]:
    """The headline and the tables that were not asked for: a refusal costs only themselves."""
    found: dict[str, Any] = {}
    for ask in selection.extras:
        name = ask.metric.name
        data = sample.datasets[ask.metric.data]
        try:
            if ask.metric.is_scalar:
                found[name] = scores = ask.score(sample.datasets)
                raised = (flag for flag in scores.flags if flag.applies[0])
                notes += ({"code": f.code, "message": f.message, "metric": name} for f in raised)
            elif name == "confusion_matrix" and data.n_parts > _MOST_UNASKED_CLASSES:
                raise LimitExceeded("For so many classes, name it in metrics.")
            else:
                found[name] = _table(ask, sample.datasets, 0)
        except (InvalidInput, LimitExceeded) as refusal:
            if refusal.path and refusal.path[0] in ask.options:
                raise
            notes.append(_left_out(ask, refusal))
    return found


def _check_size_of_tables(ask: Ask, datasets: Datasets) -> None:
    data = datasets[ask.metric.data]
    is_matrix = ask.metric.name in ("confusion_matrix", "contingency_matrix")
    cells = data.rows.n_groups * data.n_parts * (data.n_parts if is_matrix else 10)
    alternative = f"Leave {ask.metric.name} out of metrics, or use fewer groups."
    data.limits.check("max_cells", 4 * cells, "cells' worth of tables for the groups", alternative)


def _is_about_the_data(refusal: Refusal, ask: Ask, datasets: Datasets) -> bool:
    classes: Classes | None = getattr(datasets[ask.metric.data], "classes", None)
    in_a_column = refusal.path[0] in ("y_true", "y_score", "baseline_score")
    return in_a_column and not (classes and classes.unlisted)


def _left_out(ask: Ask, refusal: Refusal) -> Note:
    place = "/".join(map(str, refusal.path))
    reason = f"At /{place}: {refusal.detail}" if len(refusal.path) > 1 else refusal.detail
    return {"code": "left_out", "message": reason, "metric": ask.metric.name}
