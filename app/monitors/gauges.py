"""The monitors as Prometheus gauges: headline metrics over each one's trailing window."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from sqlalchemy import Connection

from app.core.arrays import Array, stable_order
from app.core.errors import LimitExceeded
from app.monitors import registry
from app.monitors.blocks import where
from app.monitors.monitor import Monitor
from app.monitors.reading import Reading
from app.monitors.scoring import HEADLINES, Scorer
from app.schemas.monitor_queries import Query
from app.schemas.times import duration, now
from app.settings import Settings

_MOST_SEGMENT_VALUES = 20  # of each segment: those with the most rows in the window
_CLOCK_SKEW = duration("5m")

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

    def __init__(self, connection: Connection, settings: Settings) -> None:
        self.connection = connection
        self.settings = settings

    def exposition(self) -> str:
        return generate_latest(self).decode()

    def collect(self) -> list[GaugeMetricFamily]:
        families = {k: GaugeMetricFamily(f"scoreline_monitor_{k}", v) for k, v in _HELP.items()}
        for monitor in registry.every(self.connection):
            for name, labels, value in _gauges(self.connection, monitor, self.settings):
                if value is not None:
                    family = families[name]
                    family.add_sample(family.name, {"monitor": monitor.name, **labels}, value)
        return [family for family in families.values() if family.samples]


def _gauges(connection: Connection, monitor: Monitor, settings: Settings) -> Iterator[Gauge]:
    page = registry.page(connection, monitor)
    yield "predictions", {}, page["n_predictions"]
    yield "labelled_predictions", {}, page["n_labelled"]
    yield "unmatched_actuals", {}, page["n_unmatched_actuals"]
    for name, time in (
        ("prediction", page["last_prediction_time"]),
        ("label", page["last_label_time"]),
    ):
        yield f"last_{name}_timestamp_seconds", {}, time.timestamp() if time else None
    yield "window_seconds", {}, duration(monitor.definition.window) / 1000
    figures: list[Gauge] = []
    with suppress(LimitExceeded):
        figures = list(_trailing_window(connection, monitor, settings))
    yield "window_measured", {}, bool(figures)
    yield from figures


def _trailing_window(
    connection: Connection, monitor: Monitor, settings: Settings
) -> Iterator[Gauge]:
    definition = monitor.definition
    possible = Scorer(monitor, {}, settings.limits).possible_metrics()
    options = {"metrics": [name for name in HEADLINES[definition.task] if name in possible]}
    start = max(now() - duration(definition.window), 0)
    end = now() + _CLOCK_SKEW
    query = Query(start, end, {}, definition.segments, options)
    reading = Reading(connection, monitor, query, settings)
    records = reading.records(start, end, reading.n_rows)
    labelled = where(records, ~np.isnan(records["y_true"]))
    yield "samples", {}, len(labelled)
    yield "unlabelled", {}, len(records) - len(labelled)
    if len(labelled):
        whole = reading.scorer.figures(labelled, np.array([len(labelled)]), settings.limits)
        yield from (("metric", {"metric": name}, each["value"]) for name, (each,) in whole.items())
        yield from _by_segment(reading, labelled)


def _by_segment(reading: Reading, records: Array) -> Iterator[Gauge]:
    for segment, column in reading.keys(records).items():
        sizes = np.bincount(column.codes)
        order = stable_order(column.codes)
        shown = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_SEGMENT_VALUES])
        rows = records.take(order[np.isin(column.codes[order], shown)])
        figures = reading.scorer.figures(rows, sizes[shown], reading.settings.limits)
        for place, code in enumerate(shown):
            labels = {"segment": segment, "value": column.values[code]}
            yield "segment_samples", labels, sizes[code]
            for name, each in figures.items():
                yield "segment_metric", {**labels, "metric": name}, each[place]["value"]
