"""The traffic of simulated monitors, steady or with a planted fault."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from app.core.arrays import Array
from app.core.clock import DAY


@dataclass(frozen=True)
class Traffic:
    """A classifier with an ROC AUC of about 0.9, unless it is a regression."""

    rows_a_week: int
    weeks: int = 6
    is_regression: bool = False  # with long-tailed errors, from t with 5 degrees of freedom
    mean_logit: float = -1
    n_stores: int = 0  # with stores, there is also a segment of three plans
    weekend_volume: float = 1
    has_weekend_stores: bool = False  # all but two stores are then closed on weekends
    label_days: tuple[float, float] = (0, 0)  # the most that a negative takes, and a positive
    label_delay: str | None = None
    # The fault, which began `fault_days` ago.
    fault_days: float = 0
    damage: float = 0  # the share of rows whose truth has nothing to do with the model's answer
    is_gradual: bool = False
    only_in: str | None = None  # a segment, of which one value has the fault
    feature_shift: float = 0
    labels_stop: bool = False

    def definition(self) -> dict[str, Any]:
        classes = {"task": "classification", "labels": [0, 1]}
        return ({"task": "regression"} if self.is_regression else classes) | {
            "segments": ["store", "plan"] if self.n_stores else [],
            "features": ["income", "age"],
            "label_delay": self.label_delay,
        }

    def rows(self, random: Generator, now: float) -> dict[str, list[Any]]:
        n = self.rows_a_week * self.weeks
        age = random.uniform(0, 7 * self.weeks, n)  # in days
        segments = {
            "store": random.integers(self.n_stores or 1, size=n),
            "plan": random.choice(3, n, p=[0.05, 0.35, 0.6]),
        }
        has_fault = age < self.fault_days
        if self.only_in:
            has_fault &= segments[self.only_in] == 0
        columns = {
            "id": np.arange(n),
            "timestamp": (now - age * DAY).astype(np.int64),
            "income": random.normal(self.feature_shift * has_fault),
            "age": random.integers(18, 80, n),
            **self._outcomes(random, age, has_fault),
            **(segments if self.n_stores else {}),
        }
        is_kept = self._is_served(random, age, segments["store"])
        return {name: column[is_kept].tolist() for name, column in columns.items()}

    def _outcomes(self, random: Generator, age: Array, has_fault: Array) -> dict[str, Array]:
        n = len(age)
        logit = random.normal(self.mean_logit, 2.5, n)
        growth = 1 - age / self.fault_days if self.is_gradual else 1
        is_damaged = has_fault & (random.random(n) < self.damage * growth)
        signal = np.where(is_damaged, random.permutation(logit), logit)
        if self.is_regression:
            outputs = {"y_pred": logit}
            truth = signal + random.standard_t(5, n)
        else:
            outputs = {"y_score": 1 / (1 + np.exp(-logit))}
            truth = (random.logistic(size=n) < signal).astype(int)
        wait = random.random(n) * np.where(truth > 0, *self.label_days[::-1])
        is_waiting = (age < wait) | (has_fault & self.labels_stop)
        return outputs | {"y_true": np.where(is_waiting, np.array(None), truth)}

    def _is_served(self, random: Generator, age: Array, store: Array) -> Array:
        """Today is any day of the week."""
        is_weekend = (age + random.integers(7)) % 7 < 2
        is_closed = self.has_weekend_stores & (store > 1)
        is_quiet = random.random(len(age)) > self.weekend_volume
        is_served: Array = ~(is_weekend & (is_closed | is_quiet))
        return is_served


FEW = Traffic(200)
SOME = Traffic(1000)
MANY = Traffic(5000)
STORES = replace(MANY, n_stores=12)
RARE = replace(MANY, mean_logit=-6.5)

CASES = {
    "steady: 200 rows a week": FEW,
    "steady: 1,000": SOME,
    "steady: 5,000": MANY,
    "steady: 1,000, regression": replace(SOME, is_regression=True),
    "steady: 5,000, 2% positive": RARE,
    "steady: 1,000 in 12 stores": replace(SOME, n_stores=12),
    "steady: 5,000 in 12 stores": STORES,
    "steady: 1,000 in 12 stores, regression": replace(SOME, n_stores=12, is_regression=True),
    "steady: 5,000, quiet weekends": replace(MANY, weekend_volume=0.2),
    "steady: 5,000, most stores shut on weekends": replace(STORES, has_weekend_stores=True),
    "steady: 5,000, late labels": replace(MANY, label_days=(6, 1), label_delay="6d"),
    "steady: 1,000, late labels and no label_delay": replace(SOME, label_days=(6, 1)),
    "fault: 200, 30% of rows for a week": replace(FEW, fault_days=7, damage=0.3),
    "fault: 1,000, 30% of rows for a week": replace(SOME, fault_days=7, damage=0.3),
    "fault: 5,000, 15% of rows for a week": replace(MANY, fault_days=7, damage=0.15),
    "fault: 5,000, every row for a day": replace(MANY, fault_days=1, damage=1),
    "fault: 1,000, regression, 15% for a week": replace(
        SOME, is_regression=True, fault_days=7, damage=0.15
    ),
    "fault: 5,000, 2% positive, half for a week": replace(RARE, fault_days=7, damage=0.5),
    "fault: 5,000, one store for 4 days": replace(STORES, fault_days=4, damage=1, only_in="store"),
    "fault: 5,000, a small plan for a week": replace(
        MANY, n_stores=2, fault_days=7, damage=1, only_in="plan"
    ),
    "fault: 2,000, half for 5 weeks": Traffic(2000, weeks=13, fault_days=35, damage=0.5),
    "fault: 2,000, rising to half over 10 weeks": Traffic(
        2000, weeks=13, fault_days=70, damage=0.5, is_gradual=True
    ),
    "fault: 5,000, no labels for 4 days": replace(MANY, fault_days=4, labels_stop=True),
    "fault: 5,000, a feature 1 SD off for a day": replace(MANY, fault_days=1, feature_shift=1),
    "fault: 1,000, a feature 0.5 SD off for a week": replace(SOME, fault_days=7, feature_shift=0.5),
    "slight fault: 5,000, 3% of rows for a week": replace(MANY, fault_days=7, damage=0.03),
    "large and steady: 30,000 in 12 stores": Traffic(30_000, weeks=3, n_stores=12),
}
