"""Many metrics from one sample, overall and for each group."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from app.analysis.across_groups import Across, across_groups, across_no_groups
from app.analysis.answers import (
    Evaluation,
    GroupEvaluation,
    extended,
    with_sample_notes,
    with_units,
)
from app.analysis.checks import Evidence, add_checks
from app.analysis.figures import (
    FigureSheet,
    ScoresByName,
    left_out,
    score_all,
    score_suited,
    write_figures,
)
from app.analysis.group_choice import choose_groups
from app.analysis.measurement import whole_table
from app.analysis.question import Question
from app.analysis.selection import Selection, select
from app.core import results
from app.core.catalog import Metric
from app.core.dataset import Datasets, budget_of, rows_of
from app.core.errors import InvalidInput, LimitExceeded, Refusal
from app.core.resources import GROUP_TABLES, RECORDS
from app.core.results import Figure, Note, Noted, note
from app.core.scorer import Scorer
from app.core.scores import Scores
from app.core.uncertainty.bounds import Confidence
from app.prepare.groups import Groups
from app.prepare.sample import Sample

_MOST_UNASKED_CLASSES = 1000  # in a matrix that the request did not name
_CELLS_FOR_A_PART = 10  # in a table that has a line for each class
_VALUES_FOR_A_CELL = 4  # as a Python object, a cell takes the memory of that many


def evaluate(offered: Sequence[Metric], sample: Sample, question: Question) -> Evaluation:
    chosen = choose_groups(sample, question)
    selection = select(offered, sample.datasets, question)
    scorers, (scores,), notes = score_suited(selection, [sample.datasets])
    sheet = write_figures(scorers, scores, sample.datasets, question.confidence, all_parts=True)
    headline, headline_notes = _headline(selection, scores, sample)
    tables, table_notes = _tables(selection, sample)
    evaluation: Evaluation = {
        "score": results.number(headline.value[0]) if headline else None,
        "metrics": sheet.metrics[0],
        "n_samples": sample.n_samples,
        "notes": notes + headline_notes + table_notes + sheet.notes[0],
    }
    across = None
    if sample.groups:
        # The groups get what the whole sample has turned out to suit.
        suited = replace(
            selection, scalars=scorers, headline=selection.headline if headline else None
        )
        groups, across = _by_group(suited, chosen.groups, sample.datasets, question.confidence)
        evaluation["groups"] = groups
        evaluation["across_groups"] = across.spreads
        evaluation["notes"] += chosen.notes + across.notes
    if question.rules:
        by_interval = question.confidence is not None
        evidence = _evidence(evaluation, across)
        add_checks(evaluation, question.rules, evidence, by_interval=by_interval)
    return with_sample_notes(extended(evaluation, tables), sample)


def evaluation_of_nothing(question: Question, reason: Note) -> Evaluation:
    """Where there are no rows, no rule passes."""
    evaluation: Evaluation = {"score": None, "metrics": {}, "n_samples": 0, "notes": [reason]}
    if question.rules:
        add_checks(evaluation, question.rules, _evidence(evaluation), by_interval=False)
    return evaluation


def _evidence(evaluation: Evaluation, across: Across | None = None) -> Iterator[Evidence]:
    yield Evidence(None, evaluation["metrics"], across=across)
    for group in evaluation.get("groups", ()):
        yield Evidence(group["key"], group["metrics"])


def _by_group(
    selection: Selection, groups: Groups | None, whole: Datasets, confidence: Confidence | None
) -> tuple[list[GroupEvaluation], Across]:
    if groups is None:
        return [], across_no_groups(selection.scalars, confidence)
    datasets = groups.grouping.apply(whole)
    scores = score_all(selection.scalars, datasets)
    sheet = write_figures(selection.scalars, scores, datasets, confidence, all_parts=False)
    headlines = _group_headlines(selection.headline, scores, datasets, sheet)
    counts = groups.grouping.rows.counts
    columns = zip(groups.keys, counts, headlines, sheet.metrics, sheet.notes, strict=True)
    evaluations: list[GroupEvaluation] = [
        {"key": key, "n_samples": n_samples, "score": score, "metrics": metrics, "notes": notes}
        for key, n_samples, score, metrics, notes in columns
    ]
    evaluations = with_units(evaluations, groups.grouping.rows)
    across = across_groups(selection.scalars, scores, datasets, confidence)
    return _with_tables(evaluations, selection.tables, datasets), across


def _headline(
    selection: Selection, scores: ScoresByName, sample: Sample
) -> tuple[Scores | None, list[Note]]:
    """The scores behind `score`. If its metric is not among those chosen, also its notes."""
    scorer = selection.headline
    if scorer is None:
        return None, [note("no_score", selection.why_no_headline)]
    if scorer in selection.scalars:
        return scores.get(scorer.name), []
    try:
        headline = scorer.score(sample.datasets)
    except (InvalidInput, LimitExceeded) as refusal:
        return None, [_left_out_note(scorer, refusal)]
    sheet: FigureSheet[Figure] = FigureSheet(1, budget_of(sample.datasets))
    sheet.flag(scorer.name, headline.flags)
    return headline, sheet.notes[0]


def _tables(selection: Selection, sample: Sample) -> tuple[dict[str, Noted], list[Note]]:
    tables = {scorer.name: whole_table(scorer, sample) for scorer in selection.tables}
    notes = []
    for scorer in selection.unasked_tables:
        n_classes = sample.datasets[scorer.metric.data].n_parts
        try:
            if scorer.metric.is_matrix and n_classes > _MOST_UNASKED_CLASSES:
                raise LimitExceeded("For so many classes, name it in metrics.")
            tables[scorer.name] = whole_table(scorer, sample)
        except (InvalidInput, LimitExceeded) as refusal:
            notes.append(_left_out_note(scorer, refusal))
    return tables, notes


def _left_out_note(scorer: Scorer, refusal: Refusal) -> Note:
    """What the request did not ask for is left out, unless one of its options is at fault."""
    if refusal.path and refusal.path[0] in scorer.options:
        raise refusal
    return left_out(scorer, refusal)


def _group_headlines(
    scorer: Scorer | None, scores: ScoresByName, datasets: Datasets, sheet: FigureSheet[Figure]
) -> list[float | None]:
    if scorer is None:
        return [None] * rows_of(datasets).n_groups
    if scorer.name in scores:
        return results.numbers(scores[scorer.name].value)
    headline = scorer.score(datasets)
    sheet.flag(scorer.name, headline.flags)
    return results.numbers(headline.value)


def _with_tables(
    groups: list[GroupEvaluation], scorers: list[Scorer], datasets: Datasets
) -> list[GroupEvaluation]:
    if not scorers:
        return groups
    for scorer in scorers:
        data = datasets[scorer.metric.data]
        cells = data.n_parts * (data.n_parts if scorer.metric.is_matrix else _CELLS_FOR_A_PART)
        data.budget.check(GROUP_TABLES, _VALUES_FOR_A_CELL * len(groups) * cells)
        data.budget.spend(RECORDS, 3 * len(groups))
    return [
        extended(group, {scorer.name: scorer.table(datasets, number) for scorer in scorers})
        for number, group in enumerate(groups)
    ]
