"""Single-number metrics on groups of rows, written out as each group's figures and notes."""

from collections.abc import Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

from app.analysis.selection import Selection
from app.core import results
from app.core.budget import Budget
from app.core.dataset import Datasets, budget_of, rows_of
from app.core.errors import Refusal, UnsuitedData
from app.core.resources import NUMBERS, RECORDS
from app.core.results import Figure, Note
from app.core.scorer import Scorer
from app.core.scores import Flag, Scores
from app.core.uncertainty.bounds import Bounds, Confidence
from app.core.uncertainty.intervals import intervals

T = TypeVar("T")

ScoresByName = dict[str, Scores]


class FigureSheet(Generic[T]):
    """For each group, the metrics by name and the notes about them."""

    def __init__(self, n_groups: int, budget: Budget) -> None:
        self._budget = budget
        self.metrics: list[dict[str, T]] = [{} for _ in range(n_groups)]
        self.notes: list[list[Note]] = [[] for _ in range(n_groups)]

    def add(self, name: str, figures: Iterable[T]) -> None:
        for metrics, figure in zip(self.metrics, figures, strict=True):
            metrics[name] = figure

    def flag(self, name: str, flags: Iterable[Flag]) -> None:
        for applies, code, message in flags:
            groups = applies.nonzero()[0].tolist()
            self._budget.spend(RECORDS, len(groups))
            for group in groups:
                self.notes[group].append({"code": code, "message": message, "metric": name})


class Suited(NamedTuple):
    scorers: list[Scorer]
    scores: list[ScoresByName]  # for each model
    notes: list[Note]  # about the metrics that are left out


def score_all(scorers: Sequence[Scorer], datasets: Datasets) -> ScoresByName:
    return {scorer.name: scorer.score(datasets) for scorer in scorers}


def score_suited(selection: Selection, models: Sequence[Datasets]) -> Suited:
    """A metric that the request did not name is left out if the data does not suit it."""
    suited = Suited([], [{} for _ in models], [])
    for scorer in selection.scalars:
        try:
            by_model = [scorer.score(datasets) for datasets in models]
        except UnsuitedData as refusal:
            if scorer.name in selection.named:
                raise
            suited.notes.append(left_out(scorer, refusal))
            continue
        suited.scorers.append(scorer)
        for by_name, scores in zip(suited.scores, by_model, strict=True):
            by_name[scorer.name] = scores
    return suited


def left_out(scorer: Scorer, refusal: Refusal) -> Note:
    place = "/".join(map(str, refusal.path))
    reason = f"At /{place}: {refusal.detail}" if len(refusal.path) > 1 else refusal.detail
    return {"code": "left_out", "message": reason, "metric": scorer.name}


def write_figures(
    scorers: list[Scorer],
    scores: ScoresByName,
    datasets: Datasets,
    confidence: Confidence | None,
    *,
    all_parts: bool,
) -> FigureSheet[Figure]:
    """Without `all_parts`, a metric's parts are written only where its options ask for them."""
    n_groups = rows_of(datasets).n_groups
    budget = budget_of(datasets)
    sheet: FigureSheet[Figure] = FigureSheet(n_groups, budget)
    bounds = intervals(scorers, scores, datasets, confidence) if confidence else {}
    for scorer in scorers:
        name = scorer.name
        budget.spend(RECORDS, n_groups * (1.5 if name in bounds else 1))
        with_parts = all_parts or scores[name].parts_asked
        figures = _figures(scores[name], budget, with_parts=with_parts)
        sheet.add(name, figures)
        sheet.flag(name, scores[name].flags)
        if name in bounds:
            _add_bounds(figures, bounds[name])
            sheet.flag(name, bounds[name].flags)
    return sheet


def _figures(scores: Scores, budget: Budget, *, with_parts: bool) -> list[Figure]:
    figures: list[Figure] = [{"value": value} for value in results.numbers(scores.value)]
    if scores.choices:
        for figure in figures:
            figure["average"] = scores.choices["average"]
            figure["pos_label"] = scores.choices["pos_label"]
    if with_parts and scores.parts is not None:
        budget.spend(NUMBERS, scores.parts.size + 2 * len(figures))
        for figure, values in zip(figures, results.numbers(scores.parts), strict=True):
            figure["values"] = values
            if scores.labels is not None:
                figure["labels"] = scores.labels
    return figures


def _add_bounds(figures: list[Figure], bounds: Bounds) -> None:
    lowers = results.numbers(bounds.lower)
    uppers = results.numbers(bounds.upper)
    for figure, lower, upper, method in zip(figures, lowers, uppers, bounds.method, strict=True):
        figure["lower"] = lower
        figure["upper"] = upper
        figure["method"] = method
