"""Simulated rows with three models: one, its equal, and a somewhat better one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from app.core.arrays import Array, Floats, Ints
from app.core.budget import Budget
from app.core.classes import Classes
from app.core.dataset import Datasets
from app.core.limits import Limits
from app.core.rows import Rows
from app.core.summaries.predictions import Predictions
from app.core.summaries.residuals import Residuals
from app.core.summaries.scored import Scored

BUDGET = Budget(Limits(max_bootstrap_work=10**12))

_NOISE = np.array([[1], [1], [0.9]])  # of each model


class Models(NamedTuple):
    model: Datasets
    equal: Datasets
    better: Datasets


Population = Callable[[Rows, Generator], Models]


@dataclass(frozen=True)
class Amounts:
    """Regression. The errors are normal, or Student's t with `freedom`."""

    freedom: int | None = None
    decimals: int | None = None

    def __call__(self, rows: Rows, random: Generator) -> Models:
        n = len(rows)
        y_true = random.normal(10, 2, n)
        if self.freedom:
            errors = random.standard_t(self.freedom, (3, n))
        else:
            errors = 0.6 * _normal(rows, random, 1) + 0.8 * _normal(rows, random, 3)
        errors *= _NOISE
        if self.decimals is not None:
            y_true = y_true.round()
            errors = errors.round(self.decimals)
        return _regressors(rows, y_true, y_true + errors)


@dataclass(frozen=True)
class Prices:
    """A lognormal target with errors of about 30%, so that a few rows hold most of the loss."""

    def __call__(self, rows: Rows, random: Generator) -> Models:
        y_true = random.lognormal(size=len(rows))
        return _regressors(rows, y_true, y_true * np.exp(0.3 * _NOISE * _normal(rows, random, 3)))


@dataclass(frozen=True)
class TwoClasses:
    share: float = 0.4  # of positives
    n_positive: int | None = None  # in each group, in place of a share
    separation: float = 1.5
    spread: float = 1  # of the positives' scores, where the negatives' is 1

    def __call__(self, rows: Rows, random: Generator) -> Models:
        if self.n_positive:
            is_positive = np.arange(len(rows)) - rows.spread(rows.starts) < self.n_positive
        else:
            is_positive = random.random(len(rows)) < self.share
        noise = 0.8 * _normal(rows, random, 1) + 0.6 * _NOISE * _normal(rows, random, 3)
        noise *= np.where(is_positive, self.spread, 1)
        logits = 1.5 * (self.separation * (is_positive - 0.6) + noise)
        return _classifiers(rows, is_positive, 1 / (1 + np.exp(-logits)))


@dataclass(frozen=True)
class Calibration:
    """The model gives one probability, `error` too high, and its equal is sharp but as far off.

    The better one is sharp and has no error. A sharp model's error holds far more noise.
    """

    error: float

    def __call__(self, rows: Rows, random: Generator) -> Models:
        chance = random.random(len(rows))
        is_positive = random.random(len(rows)) < chance
        blunt = np.full(len(rows), 0.5 + self.error)
        sharp = chance + np.where(chance < 0.25, 4 * self.error, 0)
        return _classifiers(rows, is_positive, np.array([blunt, sharp, chance]))


@dataclass(frozen=True)
class ManyClasses:
    """The classes' shares fall as 1, 1/2, 1/3 and so on."""

    n_classes: int

    def __call__(self, rows: Rows, random: Generator) -> Models:
        shares = 1 / np.arange(1, self.n_classes + 1)
        y_true = random.choice(self.n_classes, len(rows), p=shares / shares.sum())
        is_wrong = random.random((3, len(rows))) < 0.3 * _NOISE
        guesses = random.integers(self.n_classes, size=(3, len(rows)))
        classes = Classes(list(range(self.n_classes)), self.n_classes)
        y_preds = np.where(is_wrong, guesses, y_true)
        models = [Predictions(rows, BUDGET, y_true, y_pred, classes) for y_pred in y_preds]
        return Models(*({Predictions: each} for each in models))


@dataclass(frozen=True)
class Design:
    """How one trial's rows are drawn."""

    n_rows: int
    unit_size: int | None = None
    uneven_units: bool = False  # then `unit_size` is their mean size
    weighted: bool = False

    def rows(self, n_trials: int, random: Generator) -> Rows:
        rows = Rows.in_blocks(n_trials, self.n_rows)
        if self.weighted:
            rows = replace(rows, weight=random.uniform(0.5, 2, len(rows)))
        return replace(rows, unit=self._units(len(rows), random))

    def _units(self, n_rows: int, random: Generator) -> Ints | None:
        if self.unit_size is None:
            return None
        if self.uneven_units:
            return (random.random(n_rows) < 1 / self.unit_size).cumsum()
        return np.arange(n_rows) // self.unit_size


def _normal(rows: Rows, random: Generator, n_columns: int) -> Floats:
    """Standard normal columns. The rows of a unit share 30% of their variance."""
    own = random.normal(size=(n_columns, len(rows)))
    if rows.unit is None:
        return own
    shared = random.normal(size=(n_columns, rows.unit.max() + 1))[:, rows.unit]
    mixed: Floats = 0.7**0.5 * own + 0.3**0.5 * shared
    return mixed


def _regressors(rows: Rows, y_true: Floats, y_preds: Floats) -> Models:
    models = [Residuals(rows, BUDGET, y_true[:, None], y_pred[:, None]) for y_pred in y_preds]
    return Models(*({Residuals: each} for each in models))


def _classifiers(rows: Rows, is_positive: Array, y_scores: Floats) -> Models:
    classes = Classes([0, 1], 2, positive=1)
    y_true = is_positive.astype(np.intp)

    def datasets(y_score: Floats) -> Datasets:
        y_pred = (y_score >= 0.5).astype(np.intp)
        return {
            Predictions: Predictions(rows, BUDGET, y_true, y_pred, classes),
            Scored: Scored(rows, BUDGET, y_true, y_score, classes),
        }

    return Models(*map(datasets, y_scores))
