"""Figures for many groups, such as windows of time, where a bad row costs only its own group's."""

from collections.abc import Mapping
from typing import NotRequired

from typing_extensions import TypedDict

from app.analysis.figures import write_figures
from app.core.arrays import Bools
from app.core.dataset import Dataset, Datasets, rows_of
from app.core.errors import UnsuitedRows
from app.core.grouping import Grouping
from app.core.results import Figure, Note
from app.core.scorer import Scorer
from app.core.uncertainty.bounds import Confidence

_REASONS_FOR_NULL = ("undefined", "overflow")


class WindowFigure(TypedDict):
    """A value with its bounds, or else a note that says why there is none."""

    value: float | None
    lower: float | None
    upper: float | None
    note: NotRequired[str]


def undefined(reason: str) -> WindowFigure:
    return {"value": None, "lower": None, "upper": None, "note": reason}


def window_figures(
    scorers: list[Scorer],
    datasets: Datasets,
    confidence: Confidence | None,
    unsuited: Mapping[type[Dataset], UnsuitedRows],
) -> dict[str, list[WindowFigure]]:
    """Each metric's figure in each group. `unsuited` has rows that a whole dataset cannot use."""
    scores = {}
    faults = {}
    for scorer in scorers:
        if scorer.metric.data in unsuited:
            faults[scorer.name] = unsuited[scorer.metric.data]
            continue
        try:
            scores[scorer.name] = scorer.score(datasets)
        except UnsuitedRows as fault:
            faults[scorer.name] = fault.with_traceback(None)

    scored = [scorer for scorer in scorers if scorer.name in scores]
    sheet = write_figures(scored, scores, datasets, confidence, all_parts=False)
    groups = list(zip(sheet.metrics, sheet.notes, strict=True))
    figures = {}
    for scorer in scorers:
        name = scorer.name
        if name in faults:
            figures[name] = _in_suited_groups(faults[name], scorer, datasets, confidence)
        else:
            figures[name] = [
                _window_figure(name, metrics[name], notes) for metrics, notes in groups
            ]
    return figures


def _in_suited_groups(
    fault: UnsuitedRows, scorer: Scorer, datasets: Datasets, confidence: Confidence | None
) -> list[WindowFigure]:
    """Score the groups that have no unsuited row, and give the others the reason."""
    rows = rows_of(datasets)
    is_suited: Bools = ~rows.max(fault.rows)
    figures = [undefined(fault.detail) for _ in range(rows.n_groups)]
    if is_suited.any():
        own = {scorer.metric.data: datasets[scorer.metric.data]}
        suited = Grouping.of_chosen(rows, is_suited).apply(own)
        found = window_figures([scorer], suited, confidence, {})[scorer.name]
        for group, figure in zip(is_suited.nonzero()[0], found, strict=True):
            figures[group] = figure
    return figures


def _window_figure(name: str, figure: Figure, notes: list[Note]) -> WindowFigure:
    if figure["value"] is not None:
        return {
            "value": figure["value"],
            "lower": figure.get("lower"),
            "upper": figure.get("upper"),
        }
    own = (note for note in notes if note["metric"] == name)
    return undefined(next(note["message"] for note in own if note["code"] in _REASONS_FOR_NULL))
