"""Stored records are clean columns, so they join the path of a request where it makes a sample."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import DTypeLike

from app.analysis.answers import Comparison, Evaluation
from app.analysis.comparison import compare, comparison_of_nothing
from app.analysis.evaluation import evaluate, evaluation_of_nothing
from app.analysis.selection import select
from app.analysis.windows import WindowFigure, window_figures
from app.core.arrays import Array, factorize
from app.core.budget import Budget
from app.core.catalog import Metric
from app.core.codes import Codes, code_type
from app.core.columns import Coded, Column, Numeric
from app.core.dataset import Dataset, Datasets
from app.core.errors import InvalidInput, UnsuitedRows
from app.core.grouping import Grouping
from app.core.metrics import CATALOG
from app.core.probabilities import outside_unit
from app.core.resources import GROUPED_VALUES, SAMPLE_PARTS, SCRATCH
from app.core.results import note
from app.core.summaries.predictions import Predictions
from app.core.summaries.residuals import Residuals
from app.core.summaries.scored import Scored
from app.monitors.monitor_query import MonitorQuery
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.stored_records import has_label
from app.operations.families import FAMILIES, MONITORING
from app.prepare.classification_sample import USUAL_THRESHOLD, classification_sample
from app.prepare.data_options import DataOptions
from app.prepare.frame import Frame
from app.prepare.groups import GROUP_BY
from app.prepare.regression_sample import regression_sample
from app.prepare.sample import Sample
from app.prepare.score_columns import refuse_scores_of_predicted_class
from app.prepare.target import LABEL_FIELDS, Target, listed_classes
from app.prepare.units import RESAMPLE_BY
from app.prepare.weights import WEIGHT, weighted_rows

NO_LABELS = "There are no labelled rows."

_NO_PAIRS = "There is no labelled id that both models scored."
_OF_BASELINE = {"y_pred": "baseline_pred", "y_score": "baseline_score"}
_NEEDS_THRESHOLD = "Scores outside [0, 1] need a threshold. Add one to the query."


class Scoring:
    """A query's metrics and options, checked against its monitor once and used on many rows.

    Records that have no label are passed over. Keys and groups are those of the others.
    """

    def __init__(self, monitor: Monitor, query: MonitorQuery) -> None:
        self._monitor = monitor
        self._question = query.question
        self._resample_by = query.resample_by
        self._options = _with_definition(query.data_options, monitor)
        self._offered = FAMILIES[monitor.definition.task].offered
        self.selection = select(self._offered, _datasets_of(monitor), query.question)
        self._classes = None
        if monitor.definition.labels:
            classes = listed_classes(monitor.definition.vocabulary, self._options)
            self._classes = replace(classes, has_unknown=monitor.definition.keeps_unknown)

    def report(self, records: Array, keys: Mapping[str, Coded], budget: Budget) -> Evaluation:
        if not has_label(records).any():
            empty = evaluation_of_nothing(self._question, note("no_rows", NO_LABELS))
            return {**empty, "n_units": 0} if self._resample_by else empty
        return evaluate(self._offered, self.sample(records, keys, budget), self._question)

    def sample(self, records: Array, keys: Mapping[str, Coded], budget: Budget) -> Sample:
        """At least one of the records has a label."""
        sample = self._sample(records, keys, self._options, budget)
        fault = _wrong_side(sample.datasets)
        return self._without_scores(sample, fault) if fault else sample

    def compare(
        self, records: Array, baseline: Array, keys: Mapping[str, Coded], budget: Budget
    ) -> Comparison:
        """Two models' records of the same ids, in step."""
        if not has_label(records).any():
            return comparison_of_nothing(self._question, note("no_rows", _NO_PAIRS))
        sample = self._sample(records, keys, self._options, budget, baseline)
        if fault := _wrong_side(sample.datasets) or _wrong_side(sample.baseline):
            sample = self._without_scores(sample, fault)
        return compare([each for each in self._offered if each.is_scalar], sample, self._question)

    def datasets(self, records: Array, groups: Codes, budget: Budget) -> Datasets:
        return _in_groups(self._sample(records, {}, self._options, budget), groups, budget)

    def figures(
        self, records: Array, groups: Codes, budget: Budget
    ) -> dict[str, list[WindowFigure]]:
        """Each metric's figure in each group. `groups` numbers them from 0, with none left out."""
        options = self._options
        guesses_threshold = self._has_only_a_score() and options.threshold is None
        if guesses_threshold:
            options = replace(options, threshold=USUAL_THRESHOLD)
        datasets = _in_groups(self._sample(records, {}, options, budget), groups, budget)
        unsuited = _unsuited_rows(datasets, guesses_threshold=guesses_threshold)
        return window_figures(self.selection.scalars, datasets, self._question.confidence, unsuited)

    def _without_scores(self, sample: Sample, fault: InvalidInput) -> Sample:
        """The predicted labels can still be judged, unless the query names a metric of scores."""
        if any(CATALOG[name].data is Scored for name in self.selection.named):
            raise fault
        datasets: Datasets = {Predictions: sample.datasets[Predictions]}
        notes = [*sample.notes, note("left_out", fault.detail)]
        return replace(sample, datasets=datasets, notes=notes)

    def _has_only_a_score(self) -> bool:
        return self._monitor.inputs.n_scores == 1 and not self._monitor.inputs.has_y_pred

    def _sample(
        self,
        records: Array,
        keys: Mapping[str, Coded],
        options: DataOptions,
        budget: Budget,
        baseline: Array | None = None,
    ) -> Sample:
        budget.release(*SAMPLE_PARTS)
        budget.reserve(SCRATCH, records.nbytes)
        columns = self._columns(records) | {GROUP_BY + name: each for name, each in keys.items()}
        if baseline is not None:
            theirs = self._columns(baseline)
            columns |= {name: theirs[own] for own, name in _OF_BASELINE.items() if own in theirs}
        frame = Frame.of(columns, budget)
        rows = weighted_rows(frame, frequencies=options.frequency_weights)
        if self._classes is None:
            return regression_sample(frame, rows, budget)
        labels = {field: frame.array(field) for field in LABEL_FIELDS if field in frame}
        scores = {
            field: frame.array(field) for field in ("y_score", "baseline_score") if field in frame
        }
        target = Target(self._classes, labels, scores)
        return classification_sample(frame, rows, target, options, budget)

    def _columns(self, records: Array) -> dict[str, Column]:
        """Copies, since arithmetic on a field of packed records is slow."""
        inputs = self._monitor.inputs
        is_known = has_label(records)
        known = slice(None) if is_known.all() else is_known

        def copied(cells: Array, kind: DTypeLike = np.float64) -> Array:
            return np.require(cells[known], kind, ["C_CONTIGUOUS", "OWNDATA"])

        target_type = np.float64 if self._classes is None else code_type(len(self._classes) + 1)
        arrays = {"y_true": copied(records["y_true"], target_type)}
        if inputs.has_y_pred:
            arrays["y_pred"] = copied(records["y_pred"][:, 0], target_type)
        if inputs.n_scores:
            scores = records["y_score"]
            arrays["y_score"] = copied(scores[:, 0] if inputs.n_scores == 1 else scores)
        if self._options.frequency_weights or ((records[WEIGHT] != 1) & is_known).any():
            arrays[WEIGHT] = copied(records[WEIGHT])
        columns: dict[str, Column] = {field: Numeric(array) for field, array in arrays.items()}
        if self._resample_by:
            used, codes = factorize(self._monitor.segment_codes(records, self._resample_by)[known])
            columns[RESAMPLE_BY] = Coded(codes, used.tolist())
        return columns


def possible_metrics(monitor: Monitor) -> list[str]:
    """The single numbers that suit a monitor and need no option, those of its gauges first."""
    definition = monitor.definition

    def is_possible(metric: Metric) -> bool:
        needs_option = any(option.is_required for option in metric.options.values())
        lacks_positive = metric.needs_positive and definition.pos_label is None
        has_data = metric.data in _datasets_of(monitor)
        return metric.is_scalar and has_data and not needs_option and not lacks_positive

    names = [metric.name for metric in FAMILIES[definition.task].offered if is_possible(metric)]
    gauges = [name for name in MONITORING[definition.task].gauges if name in names]
    return list(dict.fromkeys(gauges + names))


def _datasets_of(monitor: Monitor) -> list[type[Dataset]]:
    """Before the first batch has settled what a monitor holds, it may hold anything."""
    if monitor.definition.labels is None:
        return [Residuals]
    has_scores = monitor.inputs.n_scores or not monitor.inputs.names
    return [Predictions, Scored] if has_scores else [Predictions]


def _with_definition(options: DataOptions, monitor: Monitor) -> DataOptions:
    """The definition fills in what the query leaves open."""
    if options.pos_label is None:
        options = replace(options, pos_label=monitor.definition.pos_label)
    elif monitor.inputs.n_scores == 1:
        raise InvalidInput("The stored scores are those of one class. Remove it.", "pos_label")
    if options.threshold is None and not monitor.inputs.has_y_pred:
        options = replace(options, threshold=monitor.definition.threshold)
    return options


def _in_groups(sample: Sample, groups: Codes, budget: Budget) -> Datasets:
    rows = sample.rows
    if not groups.any():
        return sample.datasets
    n_reordered = sum(each is not None for each in (rows.weight, rows.unit))
    budget.spend(GROUPED_VALUES, (2 + n_reordered) * len(rows))
    return Grouping.by_codes(rows, groups).apply(sample.datasets)


def _unsuited_rows(
    datasets: Datasets, *, guesses_threshold: bool
) -> dict[type[Dataset], UnsuitedRows]:
    scored = datasets.get(Scored)
    if not isinstance(scored, Scored):
        return {}
    if guesses_threshold:  # the usual one is for probabilities, so other scores predict no label
        outside = outside_unit(scored.y_score)
        return {Predictions: UnsuitedRows(_NEEDS_THRESHOLD, rows=outside)} if outside.any() else {}
    if fault := _wrong_side(datasets):
        return {Scored: UnsuitedRows(fault.detail, rows=np.ones(len(scored.rows), bool))}
    return {}


def _wrong_side(datasets: Datasets) -> InvalidInput | None:
    """Each batch is checked for this, but a batch of one row is too small to show it."""
    match datasets.get(Predictions), datasets.get(Scored):
        case Predictions() as predicted, Scored() as scored:
            try:
                refuse_scores_of_predicted_class(
                    predicted.y_pred, scored.y_score, predicted.classes, "y_score"
                )
            except InvalidInput as fault:
                return fault.with_traceback(None)
    return None
