"""The monitors' gauges in Prometheus's text format, ready to be sent however far the work has got.

prometheus-client is not used here: it took as long to write the gauges as they take to compute.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import starmap

Gauge = tuple[str, dict[str, str], float | None]  # its name, its labels, and any value

_PREFIX = "scoreline_monitor_"
_HELP = {
    "predictions": "Stored predictions.",
    "labelled_predictions": "Stored predictions that have their true label.",
    "unmatched_actuals": "Actuals that have no prediction.",
    "last_prediction_timestamp_seconds": "The time of the latest prediction up to now.",
    "last_label_timestamp_seconds": "When a true label last arrived.",
    "window_seconds": "The length of the trailing window.",
    "window_measured": "0 if the window has no figures, for a limit or for lack of time.",
    "labels_due_timestamp_seconds": "The time of the first prediction, plus label_delay.",
    "drifted": "1 if a column has drifted in the trailing window.",
    "drift_stability_index": "A column's population stability index in the trailing window.",
    "drift_p_value": "The p-value of a column's change, before adjustment across columns.",
    "estimate": "A metric expected from the scores of the trailing window.",
    "estimate_lower": "The estimate's lower bound, at 95%.",
    "estimate_upper": "The estimate's upper bound, at 95%.",
    "provisional": "1 if the labelled rows are plainly unlike the others.",
    "metric": "A metric over the window before label_delay, unless undefined or provisional.",
    "samples": "Labelled rows in that window.",
    "unlabelled": "Rows in that window that have no label yet.",
    "segment_metric": "A metric over that window, for one value of a segment.",
    "segment_samples": "Labelled rows in that window, for one value of a segment.",
}


class Scrape:
    """A thread fills it, one monitor at a time, while the event loop may finish it."""

    def __init__(self) -> None:
        self.is_finished = False
        self._sizes: dict[str, int] = {}  # each monitor's stored predictions
        self._counts: dict[str, dict[str, str]] = {}  # lines by monitor, then by gauge
        self._windows: dict[str, dict[str, str]] = {}

    def add_counts(self, monitor: str, size: int, gauges: Iterable[Gauge]) -> None:
        self._sizes[monitor] = size
        self._counts[monitor] = _lines(monitor, [*gauges, ("window_measured", {}, 0)])

    def add_window(self, monitor: str, gauges: Iterable[Gauge]) -> None:
        self._windows[monitor] = _lines(monitor, [*gauges, ("window_measured", {}, 1)])

    def unmeasured(self) -> list[str]:
        """The smallest monitors first, so that a slow one costs as few others as it can."""
        names = (name for name in self._sizes if name not in self._windows)
        return sorted(names, key=lambda name: self._sizes[name])

    def finish(self) -> str:
        self.is_finished = True
        monitors = [lines | self._windows.get(name, {}) for name, lines in self._counts.items()]
        return "".join(_family(gauge, monitors) for gauge in _HELP)


def _family(gauge: str, monitors: list[dict[str, str]]) -> str:
    head = f"# HELP {_PREFIX}{gauge} {_HELP[gauge]}\n# TYPE {_PREFIX}{gauge} gauge\n"
    samples = "".join(lines.get(gauge, "") for lines in monitors)
    return head + samples if samples else ""


def _lines(monitor: str, gauges: Iterable[Gauge]) -> dict[str, str]:
    lines = defaultdict(list)
    for gauge, labels, value in gauges:
        if value is not None:
            named = sorted({"monitor": monitor, **labels}.items())
            pairs = ",".join(starmap(_label, named))
            lines[gauge].append(f"{_PREFIX}{gauge}{{{pairs}}} {float(value)}\n")
    return {gauge: "".join(each) for gauge, each in lines.items()}


def _label(name: str, text: str) -> str:
    escaped = text.replace("\\", r"\\").replace("\n", r"\n").replace('"', r"\"")
    return f'{name}="{escaped}"'
