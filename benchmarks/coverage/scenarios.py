"""The populations, sizes and metrics that are simulated, in suites of up to two minutes."""

from dataclasses import dataclass, replace
from typing import Literal

from app.core.metrics import CATALOG
from app.core.scorer import Scorer
from benchmarks.coverage.populations import (
    Amounts,
    Calibration,
    Design,
    ManyClasses,
    Population,
    Prices,
    TwoClasses,
)

# Which target its coverage is held to. Units count as a switch, since they change the method.
Kind = Literal["switch", "few positives", "heavy tails", "other"]


@dataclass(frozen=True)
class Scenario:
    title: str
    population: Population
    design: Design
    metrics: list[str]
    n_trials: int = 4000
    kind: Kind = "other"

    @property
    def scorers(self) -> list[Scorer]:
        return [Scorer(CATALOG[name], {}) for name in self.metrics]


def _of_kind(kind: Kind, *scenarios: Scenario) -> list[Scenario]:
    return [replace(each, kind=kind) for each in scenarios]


def _positives(*counts: int) -> list[Scenario]:
    return [
        Scenario(f"{n} positives, AUC {area}", population, Design(200), [AUC], 2000)
        for area, separation in ((0.76, 1), (0.86, 1.5), (0.96, 2.5))
        for n in counts
        for population in [TwoClasses(n_positive=n, separation=separation)]
    ]


MSE = "mean_squared_error"
RMSE = "root_mean_squared_error"
MEDIAN = "median_absolute_error"
AUC = "roc_auc_score"
ECE = "expected_calibration_error"
KS = "ks_statistic"
OF_AMOUNTS = ["mean_absolute_error", MSE, "r2_score", MEDIAN]
OF_LABELS = ["accuracy_score", "recall_score", "f1_score", "matthews_corrcoef"]
OF_CLASSES = [*OF_LABELS, AUC, "average_precision_score", "log_loss"]
OF_RARE_CLASSES = [*OF_CLASSES, "balanced_accuracy_score"]
OF_PROBABILITIES = ["log_loss", "brier_score_loss"]
UNITS = Design(800, unit_size=20)
UNEVEN_UNITS = replace(UNITS, uneven_units=True)
WEIGHTED = Design(200, weighted=True)
SPREAD = TwoClasses(separation=5.2, spread=2)  # its AUC is 0.99

SUITES = {
    "small": [
        Scenario("normal errors", Amounts(), Design(20), OF_AMOUNTS),
        *_of_kind(
            "switch",
            *(Scenario("normal errors", Amounts(), Design(n), OF_AMOUNTS) for n in (100, 101)),
            *(Scenario("40% positive", TwoClasses(), Design(n), OF_CLASSES) for n in (100, 101)),
            Scenario("unequal weights", TwoClasses(), WEIGHTED, OF_CLASSES, 2000),
            Scenario("unequal weights", Amounts(), WEIGHTED, OF_AMOUNTS, 2000),
        ),
    ],
    "units": _of_kind(
        "switch",
        Scenario("40 units", Amounts(), UNITS, OF_AMOUNTS),
        Scenario("40 units", TwoClasses(), UNITS, OF_CLASSES, 2000),
        Scenario("40 uneven units", Amounts(), UNEVEN_UNITS, OF_AMOUNTS, 2000),
        Scenario("2,500 units", Amounts(), Design(10_000, unit_size=4), OF_AMOUNTS, 2000),
    ),
    "switch": _of_kind(
        "switch",
        Scenario("normal errors", Amounts(), Design(2499), OF_AMOUNTS, 2000),
        Scenario("normal errors", Amounts(), Design(2500), OF_AMOUNTS, 2000),
        Scenario("40% positive", TwoClasses(), Design(2499), OF_CLASSES, 1000),
        Scenario("40% positive", TwoClasses(), Design(2500), OF_CLASSES, 2000),
    ),
    "rare": [
        *_of_kind(
            "switch",
            Scenario("0.5% positive", TwoClasses(0.005), Design(25_000), OF_CLASSES[2:6], 1000),
            Scenario("0.8% positive", TwoClasses(0.008), Design(25_000), OF_CLASSES[2:6], 1000),
        ),
        Scenario("0.1% positive", TwoClasses(0.001), Design(100_000), OF_CLASSES[2:], 500),
    ],
    "positives": [
        *_of_kind("few positives", *_positives(3, 6, 10, 20)),
        *_of_kind("switch", *_positives(49, 50)),
        Scenario("spread positives, AUC 0.99", SPREAD, Design(250), [AUC]),
        *_of_kind(  # on each side of ten misranked positives
            "switch",
            *(
                Scenario("spread positives, AUC 0.99", SPREAD, Design(n), [AUC])
                for n in (2000, 3000)
            ),
        ),
        Scenario("3% positive", TwoClasses(0.03), Design(200), OF_RARE_CLASSES, 2000),
    ],
    "awkward": [
        *_of_kind(
            "heavy tails", *(Scenario("t, 5 d.f.", Amounts(5), Design(n), [MSE]) for n in (20, 200))
        ),
        *(Scenario("t, 5 d.f.", Amounts(5), Design(n), OF_AMOUNTS[::2]) for n in (20, 200)),
        Scenario("t, 5 d.f.", Amounts(5), Design(2500), OF_AMOUNTS[:3], 2000),
        *(Scenario("t, 3 d.f.", Amounts(3), Design(n), OF_AMOUNTS[:2], 2000) for n in (200, 5000)),
        Scenario("prices", Prices(), Design(5000), [RMSE, "r2_score"]),
        Scenario("few mistakes", TwoClasses(separation=4), Design(30), OF_PROBABILITIES),
        Scenario("tied errors", Amounts(decimals=1), Design(2500), [MEDIAN], 2000),
        *(Scenario(f"{n} classes", ManyClasses(n), Design(500), OF_LABELS[1:]) for n in (20, 100)),
    ],
    "noisy": [
        scenario
        for n, n_trials in ((50, 4000), (400, 2000), (2500, 1000))
        for scenario in (
            Scenario("40% positive", TwoClasses(), Design(n), [ECE, KS], n_trials),
            Scenario("calibrated", Calibration(0), Design(n), [ECE], n_trials),
            Scenario("0.05 off", Calibration(0.05), Design(n), [ECE], n_trials),
        )
    ],
}
