"""Where the model does worse than on the other rows, or than a baseline does."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NotRequired

import numpy as np

from app.analysis.answers import Answer, Counted, with_sample_notes, with_units
from app.analysis.feature_notes import feature_notes
from app.analysis.question import Question
from app.analysis.selection import select
from app.core import results
from app.core.arrays import Bools, Floats
from app.core.catalog import Metric
from app.core.columns import FeatureColumns
from app.core.dataset import Dataset, Datasets, rows_of
from app.core.errors import InvalidInput
from app.core.grouping import Grouping
from app.core.resources import ROWS_SCORED_ALONE, SCRATCH
from app.core.results import Note, note
from app.core.rows import Rows
from app.core.scorer import Scorer
from app.core.search.conditions import Condition, in_words
from app.core.search.confirmation import Finding, Losses, find_weak
from app.core.search.dates import date_ranks, on_dates
from app.core.uncertainty.bounds import Bounds, Confidence
from app.core.uncertainty.excess import ExcessTest
from app.core.uncertainty.intervals import intervals
from app.core.uncertainty.paired import paired_intervals
from app.prepare.sample import Sample

_MANY_ROWS = 100

_NONE_FOUND = note(
    "no_weak_segment",
    "No segment is shown to be weak. One that is small or mild takes more rows to find.",
)
_WORSE_OVERALL = note(
    "worse_overall",
    "The model is worse than the baseline on the rows as a whole. "
    "A segment is listed only if the model loses more there than elsewhere.",
)


class WeakSegment(Counted):
    """`rest` is the metric on all other rows. With a baseline, the bounds are of the difference."""

    description: str
    conditions: list[Condition]
    value: float | None
    lower: float | None
    upper: float | None
    rest: float | None
    p_value: float | None
    baseline: NotRequired[float | None]
    difference: NotRequired[float | None]
    rest_baseline: NotRequired[float | None]


class WeakSegments(Answer):
    """`value` is the metric on all the rows, and `features` are the ones that were searched."""

    metric: str
    value: float | None
    baseline: NotRequired[float | None]
    features: list[str]
    segments: list[WeakSegment]


def weak_segments(offered: Sequence[Metric], sample: Sample, question: Question) -> WeakSegments:
    confidence = question.confidence or Confidence()
    scorer = _scorer(offered, sample, question)
    kind = scorer.metric.data
    models: list[Datasets] = [
        {kind: each[kind]} for each in (sample.datasets, sample.baseline) if each
    ]
    values = _values(scorer, models)
    losses = _losses(scorer, [each[kind] for each in models])
    least_size = question.min_group_size or 1
    ranks = date_ranks(sample.features)
    searched = {**sample.features, **ranks}
    findings = find_weak(losses, searched, least_size, confidence, models[0][kind].budget)
    segments = [_segment(each, scorer, models, sample, ranks, confidence) for each in findings]
    answer: WeakSegments = {
        "metric": scorer.name,
        "value": values[0],
        "n_samples": sample.n_samples,
        "features": list(sample.features),
        "segments": segments,
        "notes": list(_notes(scorer, sample, losses, findings, confidence)),
    }
    if losses.are_paired:
        answer["baseline"] = values[1]
    return with_sample_notes(answer, sample)


def _scorer(offered: Sequence[Metric], sample: Sample, question: Question) -> Scorer:
    try:
        return select(offered, sample.datasets, question).scalars[0]
    except InvalidInput as fault:
        if fault.path == ("metrics",):
            raise InvalidInput(fault.detail, "metric") from None
        raise


def _losses(scorer: Scorer, models: list[Dataset]) -> Losses:
    ours, *theirs = (_row_losses(scorer, data) for data in models)
    values = ours / 2 - theirs[0] / 2 if theirs else ours  # halves cannot overflow
    return Losses(models[0].rows, values, are_paired=bool(theirs))


def _row_losses(scorer: Scorer, data: Dataset) -> Floats:
    """The metric of each row as a group of its own, turned so that higher is worse."""
    data.budget.spend(ROWS_SCORED_ALONE, len(data.rows) * data.width)
    alone = Rows(np.arange(len(data.rows) + 1), origin=data.rows.origin)
    values = scorer.metric.score(replace(data, rows=alone), scorer.options).value
    data.budget.release(ROWS_SCORED_ALONE, SCRATCH)
    detail = f"This row has no {scorer.name}. {scorer.metric.undefined} Choose another metric."
    data.refuse(np.isnan(values), "y_true", detail)
    return values if scorer.metric.scale.direction == "lower" else -values


def _notes(
    scorer: Scorer, sample: Sample, losses: Losses, findings: list[Finding], confidence: Confidence
) -> Iterator[Note]:
    if losses.are_paired and _is_worse_overall(losses.scaled(), confidence):
        yield _WORSE_OVERALL
    if not findings:
        yield _NONE_FOUND
    if not losses.are_paired and np.isinf(scorer.metric.scale.high):
        yield from _about_a_ruling_row(losses)
    found = {each["feature"] for finding in findings for each in finding.conditions}
    given = [column for data in sample.datasets.values() for column in data.columns.values()]
    yield from feature_notes(sample.features, sorted(found), [*given, losses.values])


def _is_worse_overall(losses: Losses, confidence: Confidence) -> bool:
    every_row = np.ones(len(losses.rows), bool)
    return ExcessTest(losses.rows, losses.values).above_zero(every_row) < confidence.tail


def _about_a_ruling_row(losses: Losses) -> list[Note]:
    if len(losses.rows) < _MANY_ROWS or not losses.values.any():
        return []
    parts = losses.values / losses.values.max() * losses.weight
    if 2 * parts.max() <= parts.sum():
        return []
    row = losses.rows.as_sent(parts.argmax()) + 1
    return [
        note("one_row_rules", f"Row {row:,} has most of all the loss, which can hide segments.")
    ]


def _segment(
    finding: Finding,
    scorer: Scorer,
    models: list[Datasets],
    sample: Sample,
    ranks: FeatureColumns,
    confidence: Confidence,
) -> WeakSegment:
    conditions = [on_dates(each, ranks, sample.features) for each in finding.conditions]
    rest = _values(scorer, _within(models, ~finding.inside))
    inside = _within(models, finding.inside)
    rows = rows_of(inside[0])
    bounds = _bounds(scorer, inside, confidence)
    flags = bounds.scores[0].flags + bounds.flags
    segment: WeakSegment = {
        "description": in_words(conditions, sample.features, dates=ranks),
        "conditions": conditions,
        "n_samples": rows.counts[0],
        "value": results.number(bounds.values[0, 0]),
        "lower": results.number(bounds.lower[0]),
        "upper": results.number(bounds.upper[0]),
        "rest": rest[0],
        "p_value": finding.p_value,
        "notes": [note(flag.code, flag.message) for flag in flags if flag.applies[0]],
    }
    if bounds.is_paired:
        segment["baseline"] = results.number(bounds.values[1, 0])
        segment["difference"] = results.number(bounds.value[0])
        segment["rest_baseline"] = rest[1]
    return with_units([segment], rows)[0]


def _bounds(scorer: Scorer, models: list[Datasets], confidence: Confidence) -> Bounds:
    name = scorer.name
    ours, *theirs = (scorer.score(datasets) for datasets in models)
    if theirs:
        return paired_intervals([scorer], {name: (ours, theirs[0])}, models, confidence)[name]
    return intervals([scorer], {name: ours}, models[0], confidence)[name]


def _values(scorer: Scorer, models: list[Datasets]) -> list[float | None]:
    return [results.number(scorer.score(datasets).value[0]) for datasets in models]


def _within(models: list[Datasets], chosen: Bools) -> list[Datasets]:
    index = np.flatnonzero(chosen)
    grouping = Grouping(rows_of(models[0]).take(index, np.array([0, len(index)])), index)
    return [grouping.apply(datasets) for datasets in models]
