"""Which columns of a window have changed since a reference?"""

from typing import NotRequired

import numpy as np
from typing_extensions import TypedDict

from app.core.budget import Budget
from app.core.columns import Column
from app.core.drift.profiles import Change, Profile, TextProfile, profile
from app.core.resources import PROFILES, SCRATCH
from app.core.results import OUT_OF_RANGE, number

USUAL_MIN_EFFECT = 0.1
FEW_ROWS = 100  # on either side, below which only a large change can show

_FALSE_ALARM_RATE = 0.05  # of a window, over all its columns
_TO_PROFILE = 56  # bytes for each row
_TO_COMPARE = 40
_SELDOM_REPEATS = (
    "The column is text that seldom repeats, so little change can show. If it is meant to be "
    "numbers, remove the text among them."
)


class ColumnDrift(TypedDict):
    """One column against the reference. The figures that need numbers are null for text."""

    column: str
    population_stability_index: float | None
    jensen_shannon_distance: float | None
    ks_statistic: float | None
    wasserstein_distance: float | None
    p_value: float | None
    drifted: bool
    n_samples: int
    missing_share: float | None
    mean: float | None
    reference_mean: float | None
    note: NotRequired[str]


class DriftTest:
    """Columns come one at a time, so that a caller need not hold them all."""

    def __init__(self, n_columns: int, min_effect: float, budget: Budget) -> None:
        self._most_p_value = _FALSE_ALARM_RATE / n_columns
        self._min_effect = min_effect
        self._budget = budget

    def profile(self, reference: Column) -> Profile:
        self._budget.reserve(SCRATCH, _TO_PROFILE * len(reference))
        self._budget.spend(PROFILES, len(reference))
        with np.errstate(all="ignore"):
            return profile(reference)

    def drift(self, name: str, reference: Profile, window: Column) -> ColumnDrift:
        self._budget.reserve(SCRATCH, _TO_COMPARE * len(window))
        with np.errstate(all="ignore"):
            change = reference.change(window)
        effect = change.histograms.stability_index()
        p_value = change.histograms.p_value()
        drift: ColumnDrift = {
            "column": name,
            "population_stability_index": effect,
            "jensen_shannon_distance": change.histograms.jensen_shannon_distance(),
            "ks_statistic": number(change.ks_statistic),
            "wasserstein_distance": number(change.wasserstein_distance),
            "p_value": p_value,
            "drifted": p_value <= self._most_p_value and effect >= self._min_effect,
            "n_samples": change.n_rows,
            "missing_share": change.n_missing / change.n_rows,
            "mean": number(change.mean),
            "reference_mean": number(change.reference_mean),
        }
        if isinstance(reference, TextProfile):
            if reference.seldom_repeats:
                drift["note"] = _SELDOM_REPEATS
        elif None in drift.values():
            drift["note"] = _why_null(change)
        return drift


def untested(name: str, n_rows: int, reason: str) -> ColumnDrift:
    """For a column that has nothing to be compared with."""
    return {
        "column": name,
        "population_stability_index": None,
        "jensen_shannon_distance": None,
        "ks_statistic": None,
        "wasserstein_distance": None,
        "p_value": None,
        "drifted": False,
        "n_samples": n_rows,
        "missing_share": None,
        "mean": None,
        "reference_mean": None,
        "note": reason,
    }


def _why_null(change: Change) -> str:
    if change.n_missing == change.n_rows:
        return "Every value is missing."
    if np.isnan(change.ks_statistic):
        return "Every value of the reference is missing."
    return OUT_OF_RANGE
