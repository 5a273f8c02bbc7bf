"""Tables of predicted labels: the report and the confusion matrices."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal, NotRequired

import numpy as np
from annotated_types import Ge, Le
from typing_extensions import Doc, TypedDict

from app.core import results
from app.core.arrays import Floats
from app.core.catalog import Section
from app.core.classes import Label
from app.core.errors import InvalidInput
from app.core.metrics import classification
from app.core.metrics.report_text import DIGITS, report_text
from app.core.options import ZeroDivision
from app.core.resources import CONFUSION_CLASSES, COUNTS, NUMBERS, RECORDS
from app.core.results import Count, Note, Noted, note
from app.core.scores import Flag
from app.core.summaries.class_counts import Counts
from app.core.summaries.predictions import Predictions
from app.core.summaries.rates import PRECISION, RECALL, f_measure, stacked

section = Section("classification")

MatrixNormalize = Annotated[
    Literal["true", "pred", "all"] | None,
    Doc("Divide the confusion matrix by the sums of its rows, its columns or all its cells."),
]
TargetNames = Annotated[list[str] | None, Doc("A name to show for each class in `labels`.")]
Digits = Annotated[int, Ge(0), Le(17), Doc("Decimal places in the text form of the report.")]
Replacement = Annotated[float | None, classification.REPLACES]
Samplewise = Annotated[bool, Doc("Count per row of a multi-label matrix, not per label.")]

_RATES = {"precision": PRECISION, "recall": RECALL, "f1_score": f_measure(1)}
_ALL_RATES = stacked(list(_RATES.values()))


class ReportLine(TypedDict):
    precision: float | None
    recall: float | None
    f1_score: float | None
    support: Count


class LabelLine(ReportLine):
    label: Label
    name: NotRequired[str]


class ClassificationReport(Noted):
    labels: list[Label]
    accuracy: float | None
    per_label: list[LabelLine]
    macro_avg: ReportLine
    weighted_avg: ReportLine
    micro_avg: ReportLine
    samples_avg: NotRequired[ReportLine]


class ConfusionMatrix(Noted):
    """Rows are true labels, and columns predicted ones. `unknown` is a column for no class."""

    labels: list[Label]
    matrix: Sequence[Sequence[Count]]
    unknown: NotRequired[list[Count]]


class LabelCounts(TypedDict):
    label: Label
    tp: Count
    fp: Count
    fn: Count
    tn: Count


class MultilabelConfusionMatrix(Noted):
    """With `samplewise`, each `label` is the number of a row."""

    per_label: list[LabelCounts]


class LikelihoodRatios(Noted):
    positive: float | None
    negative: float | None
    pos_label: Label | None


@section.metric(default=True, selects_classes=True, as_text=report_text)
def classification_report(
    data: Predictions,
    *,
    zero_division: ZeroDivision = None,
    target_names: TargetNames = None,
    digits: Digits = DIGITS,  # noqa: ARG001 (the text form reads it)
) -> ClassificationReport:
    """Precision, recall, F1 and support for each class, with their averages and the accuracy."""
    labels = data.classes.shown
    counts = data.shown_counts
    data.budget.spend(RECORDS, 2 * len(labels) + 8)
    support = results.counts(counts.sum(counts.actual))[0]
    by_class = _ALL_RATES.by_class(data, zero_division)
    rates = dict(zip(_RATES, results.numbers(by_class.parts), strict=True))
    macro = by_class.averaged("macro")
    flags = list(macro.flags)

    def line(values: Floats) -> ReportLine:
        precision, recall, f1_score = results.numbers(values)
        if None in (precision, recall, f1_score):
            flags.append(Flag(np.array([True]), "undefined", "An average is 0/0."))
        return {"precision": precision, "recall": recall, "f1_score": f1_score, "support": support}

    report: ClassificationReport = {
        "labels": labels,
        "accuracy": results.number(classification.accuracy_score(data).value[0]),
        "per_label": results.records(
            label=labels,
            **_names(labels, target_names),
            **rates,
            support=results.counts(counts.actual[0]),
        ),
        "macro_avg": line(macro.value),
        "weighted_avg": line(by_class.averaged("weighted").value),
        "micro_avg": line(by_class.averaged("micro").value),
        "notes": [],
    }
    if data.classes.multilabel:
        by_row = [rate.averaged(data, "samples", zero_division) for rate in _RATES.values()]
        flags.extend(flag for scores in by_row for flag in scores.flags)
        report["samples_avg"] = line(np.concatenate([scores.value for scores in by_row]))
    report["notes"] = _distinct_notes(flags) + results.overflow_notes([support])
    return report


@section.metric(default=True, is_matrix=True, slow=True)
def confusion_matrix(data: Predictions, *, normalize: MatrixNormalize = None) -> ConfusionMatrix:
    """How often each true class is predicted as each class."""
    if data.classes.multilabel:
        raise InvalidInput("For a matrix of labels, use multilabel_confusion_matrix.", "y_true")
    n = data.classes.n_shown
    data.budget.check(CONFUSION_CLASSES, n)
    data.budget.spend(COUNTS if normalize is None and data.rows.whole else NUMBERS, n * n)
    data.reserve_scratch((9 if normalize is None else 18) * n * n)
    table = data.table[0, :n]
    if normalize is None:
        notes = results.overflow_notes([results.number(table.max())])
        cells = results.counts
    else:
        sums = table.sum(axis={"true": 1, "pred": 0, "all": None}[normalize], keepdims=True)
        is_defined = sums[:, :n].all()
        notes = [] if is_defined else [note("undefined", "A class with no rows has no shares.")]
        table = table / sums
        cells = results.numbers
    matrix: ConfusionMatrix = {
        "labels": data.classes.shown,
        "matrix": (cells if normalize else results.count_matrix)(table[:, :n]),
        "notes": notes,
    }
    if data.classes.has_unknown:
        matrix["unknown"] = cells(np.nan_to_num(table[:, -1]))
    return matrix


@section.metric(selects_classes=True)
def multilabel_confusion_matrix(
    data: Predictions, *, samplewise: Samplewise = False
) -> MultilabelConfusionMatrix:
    """True and false positives and negatives for each class against the rest."""
    labels = data.classes.shown
    counts = data.shown_counts
    data.budget.spend(RECORDS, 2 * (len(data.rows) if samplewise else len(labels)))
    if samplewise:
        if not data.classes.multilabel:
            raise InvalidInput("samplewise is for multi-label 0/1 matrices.", "samplewise")
        weight = 1 if data.rows.weight is None else data.rows.weight
        labels = list(map(data.rows.as_sent, range(len(data.rows))))
        counts = Counts(*(each * weight for each in data.counts_by_row.all_four))
    tp, fp, fn, tn = (results.counts(each.ravel()) for each in counts.all_four)
    per_label = results.records(label=labels, tp=tp, fp=fp, fn=fn, tn=tn)
    return {"per_label": per_label, "notes": results.overflow_notes([*tp, *fp, *fn, *tn])}


@section.metric()
def class_likelihood_ratios(
    data: Predictions, *, replace_undefined_by: Replacement = None
) -> LikelihoodRatios:
    """How a positive and a negative prediction each change the odds of the positive class."""
    positive = results.number(classification.positive_likelihood_ratio(data).value[0])
    negative = results.number(classification.negative_likelihood_ratio(data).value[0])
    needs = [("positive", positive, "false positive"), ("negative", negative, "true negative")]
    return {
        "positive": replace_undefined_by if positive is None else positive,
        "negative": replace_undefined_by if negative is None else negative,
        "pos_label": data.classes.pos_label,
        "notes": [
            note("undefined", f"The {name} ratio needs a positive row and a {need}.")
            for name, value, need in needs
            if value is None
        ],
    }


def _names(labels: list[Label], target_names: TargetNames) -> dict[str, list[str]]:
    if target_names is None:
        return {}
    if len(target_names) != len(labels):
        raise InvalidInput(f"Give {len(labels)} names, one for each class.", "target_names")
    return {"name": target_names}


def _distinct_notes(flags: Iterable[Flag]) -> list[Note]:
    raised = dict.fromkeys((flag.code, flag.message) for flag in flags if flag.applies.any())
    return [note(*each) for each in raised]
