"""How a request wants its rows to be read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from app.prepare.values import Value

Missing = Literal["refuse", "drop"]
Ties = Literal["average", "by_id"]
UnknownPredictions = Literal["wrong"]

IF_NO_CLASS = 'To count a prediction that is no class as wrong, set unknown_predictions to "wrong".'


@dataclass(frozen=True)
class DataOptions:
    missing: Missing = "refuse"
    frequency_weights: bool = False
    bins: int | None = None
    labels: Sequence[Value] | None = None
    pos_label: Value = None
    fold_labels: bool = False
    threshold: float | None = None
    baseline_threshold: float | None = None
    predicts_labels: bool = False  # a model that has only scores gets labels from them
    macro_for_two: bool = False  # two classes with no positive one are averaged, not refused
    unknown_predictions: UnknownPredictions | None = None
    label_sets: bool = False
    label_separator: str | None = None
    noise_label: Value = None
    quantiles: Sequence[float] = ()
    ties: Ties = "average"

    @property
    def threshold_for_baseline(self) -> float | None:
        return self.threshold if self.baseline_threshold is None else self.baseline_threshold
