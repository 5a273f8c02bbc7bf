"""The monitors as Prometheus gauges: headline metrics over each one's trailing window."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from sqlalchemy import Connection

from app.core.arrays import Array, factorize
from app.core.budget import Budget
from app.core.clock import MINUTE, SECOND, now
from app.core.columns import Coded
from app.core.errors import LimitExceeded
from app.monitors.monitor_query import trailing_query
from app.monitors.scoring import Scoring, possible_metrics
from app.monitors.storage import registry
from app.monitors.storage.blocks import where
from app.monitors.storage.monitor import Monitor
from app.monitors.stored_rows import StoredRows, labelled
from app.operations.families import MONITORING
from app.prepare.times import duration

_MOST_SEGMENT_VALUES = 20  # of each segment: those with the most rows in the window
_CLOCK_SKEW = 5 * MINUTE

_HELP = {
    "predictions": "Stored predictions.",
    "labelled_predictions": "Stored predictions that have their true label.",
    "unmatched_actuals": "Actuals that have no prediction.",
    "last_prediction_timestamp_seconds": "The time of the latest prediction.",
    "last_label_timestamp_seconds": "When a true label last arrived.",
    "window_seconds": "The length of the trailing window.",
    "window_measured": "0 if the window is past a limit, and so has no figures.",
    "metric": "A metric over the trailing window. It is absent where undefined.",
    "samples": "Labelled rows in the trailing window.",
    "unlabelled": "Rows in the trailing window that have no label yet.",
    "segment_metric": "A metric over the trailing window, for one value of a segment.",
    "segment_samples": "Labelled rows in the trailing window, for one value of a segment.",
}

Gauge = tuple[str, dict[str, str], float | None]  # its name, its labels, and any value


class Gauges:
    """One scrape, as a collector that prometheus-client can write out."""

    def __init__(self, connection: Connection, budget: Budget) -> None:
        self.connection = connection
        self.budget = budget

    def exposition(self) -> str:
        return generate_latest(self).decode()

    def collect(self) -> list[GaugeMetricFamily]:
        families = {k: GaugeMetricFamily(f"scoreline_monitor_{k}", v) for k, v in _HELP.items()}
        for monitor in registry.every(self.connection):
            for name, labels, value in _gauges(self.connection, monitor, self.budget):
                if value is not None:
                    family = families[name]
                    family.add_sample(family.name, {"monitor": monitor.name, **labels}, value)
        return [family for family in families.values() if family.samples]


def _gauges(connection: Connection, monitor: Monitor, budget: Budget) -> Iterator[Gauge]:
    page = registry.page(connection, monitor)
    yield "predictions", {}, page["n_predictions"]
    yield "labelled_predictions", {}, page["n_labelled"]
    yield "unmatched_actuals", {}, page["n_unmatched_actuals"]
    for name, time in (
        ("prediction", page["last_prediction_time"]),
        ("label", page["last_label_time"]),
    ):
        yield f"last_{name}_timestamp_seconds", {}, time.timestamp() if time else None
    yield "window_seconds", {}, duration(monitor.definition.window) / SECOND
    figures: list[Gauge] = []
    with suppress(LimitExceeded):
        figures = list(_trailing_window(connection, monitor, budget))
    yield "window_measured", {}, bool(figures)
    yield from figures


def _trailing_window(connection: Connection, monitor: Monitor, budget: Budget) -> Iterator[Gauge]:
    definition = monitor.definition
    possible = possible_metrics(monitor)
    metrics = [name for name in MONITORING[definition.task].gauges if name in possible]
    start = max(now() - duration(definition.window), 0)
    query = trailing_query(definition, metrics, start, now() + _CLOCK_SKEW)
    rows = StoredRows(connection, monitor, query, budget)
    every = rows.read_all()
    records = labelled(every)
    yield "samples", {}, len(records)
    yield "unlabelled", {}, len(every) - len(records)
    if not len(records):
        return
    scoring = Scoring(monitor, query)
    one_group = np.zeros(len(records), np.intp)
    for name, (figure,) in scoring.figures(records, one_group, budget).items():
        yield "metric", {"metric": name}, figure["value"]
    for segment, keys in rows.keys(records).items():
        yield from _by_segment(scoring, records, segment, keys, budget)


def _by_segment(
    scoring: Scoring, records: Array, segment: str, keys: Coded, budget: Budget
) -> Iterator[Gauge]:
    sizes = np.bincount(keys.codes)
    largest = np.argsort(-sizes, kind="stable")[:_MOST_SEGMENT_VALUES]
    is_shown = np.isin(keys.codes, largest)
    shown, groups = factorize(keys.codes[is_shown])
    figures = scoring.figures(where(records, is_shown), groups, budget)
    for group, code in enumerate(shown):
        labels = {"segment": segment, "value": keys.values[code]}
        yield "segment_samples", labels, sizes[code]
        for name, each in figures.items():
            yield "segment_metric", {**labels, "metric": name}, each[group]["value"]
