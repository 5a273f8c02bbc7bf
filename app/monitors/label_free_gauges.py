"""The gauges that need no label: drift and estimates over the trailing window."""

from collections.abc import Iterator

from app.analysis.drift import USUAL_MIN_EFFECT
from app.monitors.estimation import Estimation, can_estimate
from app.monitors.scoring import Scoring
from app.monitors.scrape import Gauge
from app.monitors.stored_drift import StoredDrift
from app.monitors.stored_rows import StoredRows
from app.prepare.groups import Key

_MOST_ROWS = 50_000  # of the window and of the reference, since every scrape reads both


def model_label(key: Key) -> dict[str, str]:
    """A key of the model alone is empty where a monitor has no model_segment."""
    return {"model": next(iter(key.values())) or ""} if key else {}


def label_free_gauges(rows: StoredRows, scoring: Scoring) -> Iterator[Gauge]:
    """`rows` are grouped by their model alone."""
    records = rows.sample(_MOST_ROWS)
    if not len(records):
        return
    groups = rows.groups(records)
    models = list(map(model_label, groups.keys))
    drifts = StoredDrift(rows, [], USUAL_MIN_EFFECT, _MOST_ROWS).drifts(groups)
    for model, columns in zip(models, drifts, strict=True):
        for drift in columns:
            if drift["p_value"] is not None:
                labels = {**model, "column": drift["column"]}
                yield "drifted", labels, drift["drifted"]
                yield "drift_stability_index", labels, drift["population_stability_index"]
                yield "drift_p_value", labels, drift["p_value"]
    if can_estimate(rows.monitor):
        for name, estimates in Estimation(rows, scoring, _MOST_ROWS).estimates(groups).items():
            for model, figure in zip(models, estimates, strict=True):
                labels = {**model, "metric": name}
                yield "estimate", labels, figure["estimate"]
                yield "estimate_lower", labels, figure["estimate_lower"]
                yield "estimate_upper", labels, figure["estimate_upper"]
