"""Stored records as a request to `evaluate`, so that its code gives every figure."""

from dataclasses import replace
from typing import Any

import numpy as np

from app.core.arrays import Array, Ints, factorize
from app.core.asks import Ask, Datasets
from app.core.catalog import Metric
from app.core.errors import InvalidInput
from app.core.evaluation import Answer, evaluate
from app.core.figures import write_figures
from app.core.limits import Limits
from app.core.results import note
from app.core.selection import metrics_of, select
from app.decoding.columns import Coded, Named
from app.monitors.monitor import Monitor
from app.schemas.monitors import MonitorTask
from app.schemas.requests import evaluation_request, given_options

HEADLINES: dict[MonitorTask, list[str]] = {
    "classification": [
        *("accuracy_score", "precision_score", "recall_score", "f1_score"),
        *("roc_auc_score", "log_loss"),
    ],
    "regression": ["r2_score", "root_mean_squared_error", "mean_absolute_error", "mean_error"],
}
NO_LABELS = "There are no labelled rows."

Figures = dict[str, Any]  # a value and its bounds, and a note where there is no value


class Scorer:
    """A monitor's definition and a query's options, checked once and used on many rows."""

    def __init__(self, monitor: Monitor, options: dict[str, Any], limits: Limits) -> None:
        self.monitor = monitor
        self.limits = limits
        definition = monitor.definition
        offered = metrics_of(monitor.definition.task)
        if "pos_label" in options and monitor.inputs.n_scores == 1:
            raise InvalidInput("The stored scores are those of one class. Remove it.", "pos_label")
        stated = definition.model_dump(include={"labels", "pos_label", "threshold"})
        if monitor.inputs.has_y_pred:
            del stated["threshold"]
        given = {name: value for name, value in stated.items() if value is not None}
        rows = self._example_rows() | {"sample_weight": [1, 1]}
        schema: Any = evaluation_request(definition.task)
        self._request = schema.parse(given | options | rows)
        self._example = self._request.sample(limits).datasets
        names = self._request.metrics
        chosen = given_options(self._request, offered)
        self.selection = select(offered, self._example, names, chosen)

    def possible_metrics(self) -> list[str]:
        """Those that suit the monitor's rows and need no option, the headline ones first."""
        task = self.monitor.definition.task
        names = [metric.name for metric in metrics_of(task) if self._is_possible(metric)]
        return list(dict.fromkeys([name for name in HEADLINES[task] if name in names] + names))

    def counts(self, records: Array) -> Array | None:
        """How many rows each record stands for, if not one."""
        return records["sample_weight"] if self._request.frequency_weights else None

    def report(self, records: Array, group_by: dict[str, Coded]) -> Answer:
        if not len(records):
            notes = [note("no_rows", NO_LABELS)]
            return {"score": None, "metrics": {}, "n_samples": 0, "notes": notes}
        request = self._holding(records, group_by=group_by or None)
        sample = request.sample(self.limits)
        offered = metrics_of(self.monitor.definition.task)
        selection = select(
            offered, sample.datasets, request.metrics, given_options(request, offered)
        )
        return evaluate(selection, sample, request.asked_confidence())

    def figures(self, records: Array, sizes: Ints, limits: Limits) -> dict[str, list[Figures]]:
        """For each metric, its figures in each of the consecutive groups of records."""
        return self._figures(self.selection.asks, records, sizes, limits)

    def _is_possible(self, metric: Metric) -> bool:
        if not metric.is_scalar:
            return False
        try:
            (ask,) = select([metric], self._example, [metric.name], {}).asks
            ask.score(self._example)
        except InvalidInput:
            return False
        return True

    def _figures(
        self, asks: list[Ask], records: Array, sizes: Ints, limits: Limits
    ) -> dict[str, list[Figures]]:
        """A row that a metric refuses, such as a logit in log loss, costs only its own figure."""
        try:
            return self._all_at_once(asks, records, sizes, limits)
        except InvalidInput as refusal:
            if refusal.path[:1] not in (("y_true",), ("y_pred",), ("y_score",)):
                raise
            reason = refusal.detail
        if len(asks) > 1:
            each = (self._figures([ask], records, sizes, limits) for ask in asks)
            return {name: figures for found in each for name, figures in found.items()}
        name = asks[0].metric.name
        half = len(sizes) // 2
        if not half:
            return {name: [undefined(reason)]}
        cut = sizes[:half].sum()
        halves = (records[:cut], sizes[:half]), (records[cut:], sizes[half:])
        return {name: [f for part in halves for f in self._figures(asks, *part, limits)[name]]}

    def _all_at_once(
        self, asks: list[Ask], records: Array, sizes: Ints, limits: Limits
    ) -> dict[str, list[Figures]]:
        sample = self._holding(records).sample(limits)
        if any(ask.metric.data not in sample.datasets for ask in asks):
            raise InvalidInput(
                "Scores outside [0, 1] need a threshold. Add one to the query.", "y_score"
            )
        rows = replace(sample.rows, bounds=np.concatenate(([0], sizes.cumsum())))
        datasets: Datasets = {k: replace(data, rows=rows) for k, data in sample.datasets.items()}
        scores = {ask.metric.name: ask.score(datasets) for ask in asks}
        confidence = self._request.asked_confidence()
        sheet = write_figures(asks, scores, datasets, confidence, all_parts=False)
        groups = list(zip(sheet.metrics, sheet.notes, strict=True))
        return {name: [_flat(name, *group) for group in groups] for name in scores}

    def _holding(self, records: Array, **fields: Any) -> Any:
        weight = records["sample_weight"]
        inputs = self.monitor.inputs
        fields["y_true"] = self._targets(records["y_true"])
        if inputs.has_y_pred:
            fields["y_pred"] = self._targets(records["y_pred"][:, 0])
        if inputs.n_scores:
            fields["y_score"] = Named(records["y_score"].copy())
        is_weighted = self._request.frequency_weights or (weight != 1).any()
        fields["sample_weight"] = Named(weight.copy()) if is_weighted else None
        return self._request.model_copy(update=fields)

    def _targets(self, column: Array) -> Named | Coded:
        labels = self.monitor.definition.labels
        return Named(column.copy()) if labels is None else decoded(column, labels)

    def _example_rows(self) -> dict[str, Any]:
        """Rows of the monitor's shape. Before any has come, every metric is possible."""
        definition = self.monitor.definition
        has_y_pred, n_scores = self.monitor.inputs
        if definition.labels is None:
            return {"y_true": [1, 2], "y_pred": [1, 2]}
        label = definition.labels[:2]
        if not self.monitor.inputs.names:
            has_y_pred = definition.threshold is None
            n_scores = len(definition.labels)
        scores = {"y_score": np.full((2, n_scores), 1 / n_scores)} if n_scores else {}
        return {"y_true": label, "y_pred": label if has_y_pred else None, **scores}


def decoded(codes: Array, values: list[Any]) -> Coded:
    used, places = factorize(codes.astype(np.intp))
    return Coded(places, [values[code] for code in used.tolist()])


def undefined(reason: str) -> Figures:
    return {"value": None, "lower": None, "upper": None, "note": reason}


def _flat(name: str, metrics: dict[str, Any], notes: list[Any]) -> Figures:
    figure = metrics[name]
    if figure["value"] is None:
        reasons = (
            n for n in notes if n["metric"] == name and n["code"] in ("undefined", "overflow")
        )
        return undefined(next(reasons)["message"])
    return {name: figure.get(name) for name in ("value", "lower", "upper")}
