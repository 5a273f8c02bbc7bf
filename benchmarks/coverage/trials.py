"""Each trial is a group of rows from a population, whose true value is that of four million."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from app.core.dataset import Datasets
from app.core.scores import Scores
from app.core.uncertainty.bounds import Bounds, Confidence
from app.core.uncertainty.intervals import intervals
from app.core.uncertainty.paired import paired_intervals
from benchmarks.coverage.populations import Calibration, Design, TwoClasses
from benchmarks.coverage.scenarios import Scenario

POPULATION = 4_000_000
ROWS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Outcome:
    """Shares of the trials that have bounds."""

    truth: float
    method: str  # the commonest
    has_bounds: float
    too_high: float  # the lower bound is above the truth
    too_low: float

    @classmethod
    def of(cls, trials: list[Bounds], truth: float) -> "Outcome":
        lower = np.concatenate([each.lower for each in trials])
        upper = np.concatenate([each.upper for each in trials])
        given = ~np.isnan(lower)
        methods = Counter(method for each in trials for method in each.method if method)
        return cls(
            truth=truth,
            method=methods.most_common(1)[0][0],
            has_bounds=given.mean(),
            too_high=np.mean(lower[given] > truth),
            too_low=np.mean(upper[given] < truth),
        )

    @property
    def covers(self) -> float:
        return 1 - self.too_high - self.too_low


@dataclass(frozen=True)
class Result:
    scenario: Scenario
    metric: str
    single: Outcome
    against_better: Outcome
    against_equal: Outcome


def simulate(scenario: Scenario, seed: int) -> Iterator[Result]:
    trials = list(_trials(scenario, seed))
    for name, truths in _truths(scenario).items():
        outcomes = [
            Outcome.of([batch[kind][name] for batch in trials], truth)
            for kind, truth in enumerate(truths)
        ]
        yield Result(scenario, name, *outcomes)


def _truths(scenario: Scenario) -> dict[str, tuple[float, float, float]]:
    """The model's value, and its differences from the better model and from its equal."""
    random = np.random.default_rng(0)
    population = scenario.population
    if isinstance(population, Calibration):
        return dict.fromkeys(scenario.metrics, (population.error, population.error, 0))
    if isinstance(population, TwoClasses) and population.n_positive:
        share = population.n_positive / scenario.design.n_rows
        population = replace(population, n_positive=None, share=share)
    models = population(Design(POPULATION).rows(1, random), random)
    ours = _score(scenario, models.model)
    better = _score(scenario, models.better)
    return {
        name: (ours[name].value[0], ours[name].value[0] - better[name].value[0], 0)
        for name in scenario.metrics
    }


def _trials(scenario: Scenario, seed: int) -> Iterator[list[dict[str, Bounds]]]:
    """Batch by batch: the model's bounds, and those against the better model and its equal."""
    at_once = ROWS_AT_ONCE // scenario.design.n_rows
    for done in range(0, scenario.n_trials, at_once):
        random = np.random.default_rng([seed, done])
        confidence = Confidence(0.95, random_state=done)
        rows = scenario.design.rows(min(at_once, scenario.n_trials - done), random)
        models = scenario.population(rows, random)
        ours = _score(scenario, models.model)
        found = [intervals(scenario.scorers, ours, models.model, confidence)]
        for baseline in (models.better, models.equal):
            theirs = _score(scenario, baseline)
            pairs = {name: (ours[name], theirs[name]) for name in ours}
            both = [models.model, baseline]
            found.append(paired_intervals(scenario.scorers, pairs, both, confidence))
        yield found


def _score(scenario: Scenario, datasets: Datasets) -> dict[str, Scores]:
    return {scorer.name: scorer.score(datasets) for scorer in scenario.scorers}
