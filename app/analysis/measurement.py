"""One metric on all the rows."""

from typing import TypedDict, cast

import numpy as np

from app.analysis.answers import Answer, MetricAnswer, MetricResult, extended, with_sample_notes
from app.analysis.figures import score_all, write_figures
from app.core.results import Noted, note
from app.core.scorer import Scorer
from app.core.uncertainty.bounds import Confidence
from app.prepare.sample import Sample


class _ByRow(TypedDict):
    values: list[float | None]


def measure(scorer: Scorer, sample: Sample, confidence: Confidence | None) -> MetricResult:
    """For a metric that is one number."""
    scores = score_all([scorer], sample.datasets)
    sheet = write_figures([scorer], scores, sample.datasets, confidence, all_parts=True)
    notes = [note(each["code"], each["message"]) for each in sheet.notes[0]]
    figure = sheet.metrics[0][scorer.name]
    answer: Answer = {"n_samples": sample.n_samples, "notes": notes}
    return {"metric": scorer.name, **figure, **with_sample_notes(answer, sample)}


def tabulate(scorer: Scorer, sample: Sample) -> MetricAnswer:
    """For a metric that is a table or a curve."""
    table = whole_table(scorer, sample)
    answer: MetricAnswer = {"metric": scorer.name, "n_samples": sample.n_samples, "notes": []}
    return with_sample_notes(extended(answer, table), sample)


def whole_table(scorer: Scorer, sample: Sample) -> Noted:
    """Values that are for each row go back in the order sent, with null for a row left out."""
    table = scorer.table(sample.datasets)
    if scorer.metric.by_row and sample.rows.origin is not None:
        by_row = cast(_ByRow, table)
        values = np.full(sample.n_sent, None)
        values[sample.rows.origin] = by_row["values"]
        by_row["values"] = values.tolist()
    return table
