"""The formulas, and the catalogue that their declarations add up to."""

from app.core.catalog import Metric
from app.core.metrics import (
    agreement,
    calibration,
    classification,
    curves,
    forecasts,
    geometry,
    operating_point,
    probability,
    ranking,
    regression,
    reports,
    residual_plot,
    silhouette,
)

_MODULES = (
    regression,
    forecasts,
    residual_plot,
    classification,
    reports,
    probability,
    calibration,
    curves,
    operating_point,
    silhouette,
    geometry,
    agreement,
    ranking,
)

CATALOG: dict[str, Metric] = {
    metric.name: metric for module in _MODULES for metric in module.section.metrics
}
