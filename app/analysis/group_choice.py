"""The groups that a question is answered for."""

from typing import NamedTuple

from app.analysis.metric_names import named_metric
from app.analysis.question import Question
from app.core.dataset import budget_of
from app.core.errors import InvalidInput
from app.core.messages import listing
from app.core.metrics import CATALOG
from app.core.resources import COPIED_VALUES
from app.core.results import Note, note
from app.core.summaries.predictions import Predictions
from app.prepare.groups import Groups
from app.prepare.sample import Sample


class ChosenGroups(NamedTuple):
    groups: Groups | None  # None without group_by, and where every group is too small
    notes: list[Note]


def choose_groups(sample: Sample, question: Question) -> ChosenGroups:
    _refuse_misleading_gap_rules(sample, question)
    if sample.groups is None or question.min_group_size is None:
        return ChosenGroups(sample.groups, [])
    sizes = sample.groups.grouping.rows.counts
    small = [size for size in sizes if size < question.min_group_size]
    message = (
        f"Groups with fewer than {question.min_group_size:,} rows are left out: {len(small):,} of "
        f"{len(sizes):,}. Their rows, {sum(small):,} in all, still count overall."
    )
    notes = [note("small_groups", message)] if small else []
    budget_of(sample.datasets).spend(COPIED_VALUES, 5 * len(sample.rows) if small else 0)
    return ChosenGroups(sample.groups.at_least(question.min_group_size), notes)


def _refuse_misleading_gap_rules(sample: Sample, question: Question) -> None:
    metrics = [named_metric(rule.metric, CATALOG)[0] for rule in question.rules if rule.across]
    if metrics and sample.groups is None:
        raise InvalidInput("A gap or a ratio is across groups. Add group_by.", "require")
    predictions = sample.datasets.get(Predictions)
    if not isinstance(predictions, Predictions):
        return
    classes = predictions.classes
    has_rates = any(each.data is Predictions and "average" in each.options for each in metrics)
    if has_rates and classes.undecided and classes.macro_for_two:
        raise InvalidInput(
            "An average over both classes can hide a gap in each. "
            f"Set pos_label to one of {listing(classes.labels)}, or set average to 'macro'.",
            "pos_label",
        )
