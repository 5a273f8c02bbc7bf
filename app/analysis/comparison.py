"""Is the model better than the baseline? Both are scored on the same rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from app.analysis.across_groups import across_groups
from app.analysis.answers import Comparison, GroupComparison, with_sample_notes, with_units
from app.analysis.checks import Evidence, add_checks
from app.analysis.figures import FigureSheet, ScoresByName, score_all, score_suited, write_figures
from app.analysis.group_choice import choose_groups
from app.analysis.question import Question
from app.analysis.rules import Rule
from app.analysis.selection import select
from app.core import results
from app.core.catalog import Direction, Metric
from app.core.dataset import Datasets, budget_of, rows_of
from app.core.resources import RECORDS
from app.core.results import Difference, Figure, Note, Verdict, note
from app.core.scorer import Scorer
from app.core.scores import Flag
from app.core.uncertainty.bounds import Bounds, Confidence
from app.core.uncertainty.paired import Pair, paired_intervals
from app.prepare.groups import Groups
from app.prepare.sample import Sample

_NO_VERDICT = "Neither direction is better. The bounds and the p-value tell whether it changed."
_UNADJUSTED = note(
    "unadjusted",
    "The p-values are not adjusted across metrics and groups: among many, some differ by chance.",
)


def compare(offered: Sequence[Metric], sample: Sample, question: Question) -> Comparison:
    confidence = question.confidence or Confidence()
    groups, group_notes = choose_groups(sample, question)
    selection = select(offered, sample.datasets, question)
    models = [sample.datasets, sample.baseline]
    scorers, scores, notes = score_suited(selection, models)
    sheet = _write_differences(scorers, scores, models, confidence)
    comparison: Comparison = {
        "metrics": sheet.metrics[0],
        "n_samples": sample.n_samples,
        "notes": [*notes, *sheet.notes[0], *group_notes, _UNADJUSTED],
    }
    if sample.groups:
        comparison["groups"] = _by_group(groups, scorers, models, confidence) if groups else []
    if question.rules:
        evidence = _evidence(comparison, question.rules, scorers, sample, groups, confidence)
        add_checks(comparison, question.rules, evidence, by_interval=True)
    return with_sample_notes(comparison, sample)


def comparison_of_nothing(question: Question, reason: Note) -> Comparison:
    """Where there are no rows, no rule passes."""
    comparison: Comparison = {"metrics": {}, "n_samples": 0, "notes": [reason]}
    if question.rules:
        add_checks(comparison, question.rules, [Evidence(None, {})], by_interval=True)
    return comparison


def _by_group(
    groups: Groups, scorers: list[Scorer], models: list[Datasets], confidence: Confidence
) -> list[GroupComparison]:
    models = [groups.grouping.apply(datasets) for datasets in models]
    scores = [score_all(scorers, datasets) for datasets in models]
    sheet = _write_differences(scorers, scores, models, confidence)
    columns = zip(groups.keys, groups.grouping.rows.counts, sheet.metrics, sheet.notes, strict=True)
    comparisons: list[GroupComparison] = [
        {"key": key, "n_samples": n_samples, "metrics": metrics, "notes": notes}
        for key, n_samples, metrics, notes in columns
    ]
    return with_units(comparisons, groups.grouping.rows)


def _evidence(
    comparison: Comparison,
    rules: Sequence[Rule],
    scorers: list[Scorer],
    sample: Sample,
    groups: Groups | None,
    confidence: Confidence,
) -> Iterator[Evidence]:
    """A rule with a fixed bound is about the model alone, and needs its own interval."""
    fixed_names = {rule.metric for rule in rules if not (rule.is_relative or rule.across)}
    gap_names = {rule.metric for rule in rules if rule.across}
    alone = [scorer for scorer in scorers if scorer.name in fixed_names]
    with_gaps = [scorer for scorer in scorers if scorer.name in gap_names]

    def figures(datasets: Datasets) -> list[dict[str, Figure]]:
        scores = score_all(alone, datasets)
        return write_figures(alone, scores, datasets, confidence, all_parts=False).metrics

    overall = Evidence(None, figures(sample.datasets)[0], comparison["metrics"])
    if groups is None:
        yield overall
        return
    grouped = groups.grouping.apply(sample.datasets)
    across = across_groups(with_gaps, score_all(with_gaps, grouped), grouped, confidence)
    yield overall._replace(across=across)
    for group, own in zip(comparison["groups"], figures(grouped), strict=True):
        yield Evidence(group["key"], own, group["metrics"])


def _write_differences(
    scorers: list[Scorer],
    scores: list[ScoresByName],
    models: list[Datasets],
    confidence: Confidence,
) -> FigureSheet[Difference]:
    pairs = {name: (ours, scores[1][name]) for name, ours in scores[0].items()}
    bounds = paired_intervals(scorers, pairs, models, confidence)
    n_groups = rows_of(models[0]).n_groups
    budget = budget_of(models[0])
    sheet: FigureSheet[Difference] = FigureSheet(n_groups, budget)
    for scorer in scorers:
        budget.spend(RECORDS, 2 * n_groups)
        name = scorer.name
        ours, theirs = pairs[name]
        sheet.add(name, _differences(pairs[name], bounds[name], scorer.metric.scale.direction))
        of_baseline = [
            flag._replace(message=f"In the baseline: {flag.message}") for flag in theirs.flags
        ]
        sheet.flag(name, ours.flags + of_baseline + bounds[name].flags)
        if scorer.metric.scale.direction is None:
            sheet.flag(name, [Flag(~np.isnan(ours.value), "no_verdict", _NO_VERDICT)])
    return sheet


def _differences(pair: Pair, bounds: Bounds, direction: Direction | None) -> list[Difference]:
    ours, theirs = pair
    figures = ours.value, theirs.value, bounds.value, bounds.lower, bounds.upper, bounds.p_value
    groups = zip(*map(results.numbers, figures), bounds.method.tolist(), strict=True)
    choices = ours.choices or {}
    return [
        {
            "value": value,
            "baseline": baseline,
            "difference": gap,
            "lower": lower,
            "upper": upper,
            "p_value": p_value,
            "method": method,
            **choices,
            "verdict": _verdict(value, baseline, lower, upper, direction),
        }
        for value, baseline, gap, lower, upper, p_value, method in groups
    ]


def _verdict(
    value: float | None,
    baseline: float | None,
    lower: float | None,
    upper: float | None,
    direction: Direction | None,
) -> Verdict:
    if direction is None or lower is None or upper is None or lower <= 0 <= upper:
        return "inconclusive"
    if direction == "zero":
        return "better" if abs(value or 0) < abs(baseline or 0) else "worse"
    return "better" if (lower > 0) == (direction == "higher") else "worse"
