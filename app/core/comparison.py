"""Is the model better than the baseline? Both are scored on the same rows."""

from app.core import results
from app.core.asks import Ask, Confidence, Datasets, Sample, rows_of
from app.core.catalog import Direction
from app.core.evaluation import Answer, closing, score_allowed, sizes
from app.core.figures import Sheet
from app.core.results import Difference, Verdict, note
from app.core.scores import Scores
from app.core.selection import Selection
from app.core.uncertainty.estimates import Bounds
from app.core.uncertainty.paired import Pair, difference, paired_intervals

_UNADJUSTED = note(
    "unadjusted",
    "The p-values are not adjusted across metrics and groups: among many, some differ by chance.",
)


def compare(selection: Selection, sample: Sample, confidence: Confidence) -> Answer:
    models = [sample.datasets, sample.baseline]
    asks, scores, notes = score_allowed(selection, models)
    sheet = _write_differences(asks, scores, models, confidence)
    answer: Answer = {"metrics": sheet.metrics[0]}
    if grouping := sample.grouping:
        models = [grouping.apply(datasets) for datasets in models]
        scores = [{ask.metric.name: ask.score(each) for ask in asks} for each in models]
        groups = _write_differences(asks, scores, models, confidence)
        answer["groups"] = results.records(
            key=grouping.keys,
            n_samples=sizes(grouping.rows),
            metrics=groups.metrics,
            notes=groups.notes,
        )
    return answer | closing(sample, [*notes, *sheet.notes[0], _UNADJUSTED])


def _write_differences(
    asks: list[Ask], scores: list[dict[str, Scores]], models: list[Datasets], confidence: Confidence
) -> Sheet:
    pairs = {name: (ours, scores[1][name]) for name, ours in scores[0].items()}
    bounds = paired_intervals(asks, pairs, models, confidence)
    sheet = Sheet(rows_of(models[0]).n_groups)
    for ask in asks:
        name = ask.metric.name
        ours, theirs = pairs[name]
        sheet.add(name, _differences(pairs[name], bounds[name], ask.metric.scale.direction))
        of_baseline = [f._replace(message=f"In the baseline: {f.message}") for f in theirs.flags]
        sheet.flag(name, ours.flags + of_baseline + bounds[name].flags)
    return sheet


def _differences(pair: Pair, bounds: Bounds, direction: Direction | None) -> list[Difference]:
    ours, theirs = pair
    rows: list[Difference] = results.records(
        value=results.numbers(ours.value),
        baseline=results.numbers(theirs.value),
        difference=results.numbers(difference(ours.value, theirs.value)),
        lower=results.numbers(bounds.lower),
        upper=results.numbers(bounds.upper),
        p_value=results.numbers(bounds.p_value),
        method=bounds.method.tolist(),
    )
    return [{**row, **(ours.choices or {}), "verdict": _verdict(row, direction)} for row in rows]


def _verdict(row: Difference, direction: Direction | None) -> Verdict:
    lower = row["lower"]
    upper = row["upper"]
    if lower is None or upper is None or lower <= 0 <= upper:
        return "inconclusive"
    if direction == "zero":
        return "better" if abs(row["value"] or 0) < abs(row["baseline"] or 0) else "worse"
    return "better" if (lower > 0) == (direction == "higher") else "worse"
