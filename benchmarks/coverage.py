"""How often 95% intervals hold the truth, and how often a verdict or a rule errs.

Each trial is a group of rows from a known population, whose true value is that of four million
rows. Name some suites to run only those: each takes up to two minutes.

A rule whose bound is the true value passes when the interval is "too high", or for a loss "too
low". The paired columns are those of the difference from a somewhat better model.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from app.core.dataset import Datasets
from app.core.metrics import CATALOG
from app.core.scorer import Scorer
from app.core.scores import Scores
from app.core.uncertainty.bounds import Bounds, Confidence
from app.core.uncertainty.intervals import intervals
from app.core.uncertainty.paired import paired_intervals
from benchmarks.populations import (
    Amounts,
    Calibration,
    Design,
    ManyClasses,
    Population,
    Prices,
    TwoClasses,
)
from benchmarks.timing import print_table

POPULATION = 4_000_000
ROWS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Scenario:
    title: str
    population: Population
    design: Design
    metrics: list[str]
    n_trials: int = 4000

    @property
    def scorers(self) -> list[Scorer]:
        return [Scorer(CATALOG[name], {}) for name in self.metrics]


@dataclass(frozen=True)
class Outcome:
    """Shares of the trials that have bounds."""

    method: str  # the commonest
    has_bounds: float
    too_high: float  # the lower bound is above the truth
    too_low: float

    @classmethod
    def of(cls, trials: list[Bounds], truth: float) -> "Outcome":
        lower = np.concatenate([each.lower for each in trials])
        upper = np.concatenate([each.upper for each in trials])
        given = ~np.isnan(lower)
        if not given.any():
            return cls("", 0, np.nan, np.nan)
        methods = Counter(method for each in trials for method in each.method if method)
        return cls(
            method=methods.most_common(1)[0][0],
            has_bounds=given.mean(),
            too_high=np.mean(lower[given] > truth),
            too_low=np.mean(upper[given] < truth),
        )

    @property
    def misses(self) -> float:
        return self.too_high + self.too_low


@dataclass(frozen=True)
class Outcomes:
    single: Outcome
    against_better: Outcome
    against_equal: Outcome


def simulate(scenario: Scenario) -> dict[str, Outcomes]:
    trials = list(_trials(scenario))
    truths = _truths(scenario)
    return {
        name: Outcomes(
            *(
                Outcome.of([batch[kind][name] for batch in trials], truth)
                for kind, truth in enumerate(truths[name])
            )
        )
        for name in scenario.metrics
    }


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


def _trials(scenario: Scenario) -> Iterator[list[dict[str, Bounds]]]:
    """Batch by batch: the model's bounds, and those against the better model and its equal."""
    at_once = ROWS_AT_ONCE // scenario.design.n_rows
    for done in range(0, scenario.n_trials, at_once):
        random = np.random.default_rng([1, done])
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


MSE = "mean_squared_error"
RMSE = "root_mean_squared_error"
MEDIAN = "median_absolute_error"
AUC = "roc_auc_score"
ECE = "expected_calibration_error"
OF_AMOUNTS = ["mean_absolute_error", MSE, "r2_score", MEDIAN]
OF_LABELS = ["accuracy_score", "recall_score", "f1_score", "matthews_corrcoef"]
OF_CLASSES = [*OF_LABELS, AUC, "average_precision_score", "log_loss"]
OF_RARE_CLASSES = [*OF_CLASSES, "balanced_accuracy_score"]
UNITS = Design(800, unit_size=20)
UNEVEN_UNITS = replace(UNITS, uneven_units=True)

SUITES = {
    "small": [
        *(Scenario("normal errors", Amounts(), Design(n), OF_AMOUNTS) for n in (20, 100, 101)),
        *(Scenario("40% positive", TwoClasses(), Design(n), OF_CLASSES) for n in (100, 101)),
        Scenario("unequal weights", TwoClasses(), Design(200, weighted=True), OF_CLASSES, 2000),
        Scenario("unequal weights", Amounts(), Design(200, weighted=True), OF_AMOUNTS, 2000),
    ],
    "units": [
        Scenario("40 units", Amounts(), UNITS, OF_AMOUNTS),
        Scenario("40 units", TwoClasses(), UNITS, OF_CLASSES, 2000),
        Scenario("40 uneven units", Amounts(), UNEVEN_UNITS, OF_AMOUNTS, 2000),
        Scenario("2,500 units", Amounts(), Design(10_000, unit_size=4), OF_AMOUNTS, 2000),
    ],
    "switch": [
        Scenario("normal errors", Amounts(), Design(2499), OF_AMOUNTS, 2000),
        Scenario("normal errors", Amounts(), Design(2500), OF_AMOUNTS, 2000),
        Scenario("40% positive", TwoClasses(), Design(2499), OF_CLASSES, 1000),
        Scenario("40% positive", TwoClasses(), Design(2500), OF_CLASSES, 2000),
    ],
    "rare": [
        Scenario("0.5% positive", TwoClasses(0.005), Design(25_000), OF_CLASSES[2:6], 1000),
        Scenario("0.8% positive", TwoClasses(0.008), Design(25_000), OF_CLASSES[2:6], 1000),
        Scenario("0.1% positive", TwoClasses(0.001), Design(100_000), OF_CLASSES[2:], 500),
    ],
    "positives": [
        *(
            Scenario(f"{n} positives, AUC {area}", population, Design(200), [AUC], 2000)
            for area, separation in ((0.76, 1), (0.86, 1.5), (0.96, 2.5))
            for n in (3, 6, 10, 20, 49, 50)
            for population in [TwoClasses(n_positive=n, separation=separation)]
        ),
        Scenario("3% positive", TwoClasses(0.03), Design(200), OF_RARE_CLASSES, 2000),
    ],
    "awkward": [
        *(Scenario("t, 5 d.f.", Amounts(5), Design(n), OF_AMOUNTS[:3]) for n in (20, 200)),
        Scenario("t, 3 d.f.", Amounts(3), Design(200), OF_AMOUNTS[:2], 2000),
        Scenario("t, 5 d.f.", Amounts(5), Design(2500), OF_AMOUNTS[:3], 2000),
        Scenario("prices", Prices(), Design(5000), [RMSE, "r2_score"], 2000),
        Scenario("tied errors", Amounts(decimals=1), Design(2500), [MEDIAN], 2000),
        *(Scenario(f"{n} classes", ManyClasses(n), Design(500), OF_LABELS[1:]) for n in (20, 100)),
    ],
    "noisy": [
        scenario
        for n in (50, 400, 2500)
        for scenario in (
            Scenario("40% positive", TwoClasses(), Design(n), [ECE, "ks_statistic"], 1000),
            Scenario("calibrated", Calibration(0), Design(n), [ECE], 1000),
            Scenario("0.05 off", Calibration(0.05), Design(n), [ECE], 1000),
        )
    ],
}
HEADER = [
    *("population", "rows", "metric", "has bounds"),
    *("method", "covers", "too high", "too low"),
    *("paired method", "covers", "too high", "too low"),
    "equal called different",
]


def _lines(scenario: Scenario) -> Iterator[list[str]]:
    for name, found in simulate(scenario).items():
        line = [scenario.title, f"{scenario.design.n_rows:,}", name]
        line.append(f"{found.single.has_bounds:.0%}")
        for each in (found.single, found.against_better):
            shares = (1 - each.misses, each.too_high, each.too_low)
            line += [each.method, *(f"{share:.1%}" if each.method else "" for share in shares)]
        yield [*line, f"{found.against_equal.misses:.1%}"]


def main(suites: list[str]) -> None:
    for suite in suites or SUITES:
        print_table(HEADER, [line for scenario in SUITES[suite] for line in _lines(scenario)])


if __name__ == "__main__":
    main(sys.argv[1:])
