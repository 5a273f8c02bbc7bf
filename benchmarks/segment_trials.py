"""How often weak segments and gaps are reported where there are none, and found where there are.

Seeded, and in this process. `python -m benchmarks.segment_trials [RUNS [noise|planted|gaps]]`
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from app.core.arrays import Array, Bools
from app.core.budget import Budget
from app.core.columns import Coded
from app.core.search.conditions import rows_meeting
from app.operations.operation import OPERATIONS
from app.prepare.features import to_features
from benchmarks.timing import print_table

Fields = dict[str, Any]
Model = Callable[[Generator, int], Fields]


def ask(action: str, fields: Fields) -> Any:
    family = "regression" if fields["y_true"].dtype.kind == "f" else "classification"
    operation = OPERATIONS[f"{family}/{action}"]
    return operation.run(operation.request.parse(fields), Budget())


def mixed_features(random: Generator, n: int) -> Fields:
    """Seven of numbers, one of them with gaps, and three of text."""
    features: Fields = {f"x{place}": random.normal(size=n) for place in range(5)}
    features["age"] = random.integers(18, 91, n)
    features["income"] = np.where(random.random(n) < 0.2, np.nan, random.lognormal(10, 1, n))
    for name, size in ("plan", 5), ("region", 10), ("shop", 200):
        names = [f"{name}{code}" for code in range(size)]
        features[name] = Coded.compact(random.integers(0, size, n), names)
    return features


def with_errors(wrong: Bools) -> Fields:
    return {"y_true": np.ones(len(wrong), int), "y_pred": 1 - wrong}


def with_residuals(errors: Array) -> Fields:
    return {"y_true": np.zeros(len(errors)), "y_pred": errors}


def _errors(rate: float, random: Generator, n: int) -> Fields:
    return with_errors(random.random(n) < rate)


def _weighted(random: Generator, n: int) -> Fields:
    return _errors(0.1, random, n) | {"sample_weight": random.lognormal(0, 1, n)}


def _in_units(random: Generator, n: int) -> Fields:
    unit = np.arange(n) // 20
    return with_errors(random.random(n) < random.beta(0.5, 2, n)[unit]) | {"resample_by": unit}


def _equal_models(random: Generator, n: int) -> Fields:
    return with_residuals(random.standard_t(2, n)) | {"baseline_pred": random.standard_t(2, n)}


MODELS: dict[str, Model] = {
    "0/1, 10% errors": partial(_errors, 0.1),
    "0/1, 1% errors": partial(_errors, 0.01),
    "0/1, 50% errors": partial(_errors, 0.5),
    "0/1, lognormal weights": _weighted,
    "0/1, units of 20 rows": _in_units,
    "normal errors": lambda random, n: with_residuals(random.normal(size=n)),
    "t errors, 2 d.f.": lambda random, n: with_residuals(random.standard_t(2, n)),
    "lognormal errors, sigma 2": lambda random, n: with_residuals(random.lognormal(0, 2, n)),
    "Pareto errors, index 1.5": lambda random, n: with_residuals(random.pareto(1.5, n)),
}


def reports_noise(model: Model, n: int, random: Generator) -> bool:
    fields = model(random, n)
    features = mixed_features(random, n)
    if "resample_by" in fields:  # the hard case: features of the unit, and not of the row
        features = {name: each.take(fields["resample_by"]) for name, each in features.items()}
    return bool(ask("weak_segments", fields | {"features": features})["segments"])


# Each holds 4% of the rows.
PLANTED: dict[str, Callable[[Fields], Bools]] = {
    "two tails": lambda f: (f["x0"] > 0.8416) & (f["x1"] < -0.8416),
    "two tails, off the deciles": lambda f: (f["x0"] > 0.6745) & (f["x1"] > 0.9945),
    "two inner ranges": lambda f: (abs(f["x0"]) < 0.3186) & (abs(f["x1"]) < 0.2019),
    "a range and a category": lambda f: (f["age"] >= 76) & (f["plan"].codes == 0),
    "two categories": lambda f: (f["region"].codes < 2) & (f["plan"].codes == 0),
    "a gap and a range": lambda f: np.isnan(f["income"]) & (f["x0"] > 0.8416),
}


def finds_planted(plant: Callable[[Fields], Bools], random: Generator, n: int = 10_000) -> bool:
    """First, and with more than 0.6 of the rows that are in either being in both."""
    features = mixed_features(random, n)
    planted = plant(features)
    fields = with_errors(random.random(n) < np.where(planted, 0.3, 0.1))
    segments = ask("weak_segments", fields | {"features": features})["segments"]
    if not segments:
        return False
    found = rows_meeting(segments[0]["conditions"], to_features(features))
    return bool((found & planted).sum() > 0.6 * (found | planted).sum())


GROUP_SIZES = {
    "2 of 500": [500] * 2,
    "10 of 100": [100] * 10,
    "2,000 and 40": [2000, 40],
    "2,000 and 50 of 1 to 5": [2000, *[1, 2, 3, 4, 5] * 10],
}


def accuses_equal_groups(model: Model, sizes: list[int], random: Generator) -> bool:
    fields = model(random, sum(sizes))
    metric = "mean_absolute_error" if fields["y_true"].dtype.kind == "f" else "accuracy_score"
    groups = {"group": np.repeat(np.arange(len(sizes)), sizes)}
    asked = {"group_by": groups, "metrics": [metric], "confidence": 0.95}
    return bool(ask("evaluate", fields | asked)["across_groups"][metric]["gap_lower"])


def share(trial: Callable[[Generator], bool], runs: int) -> float:
    return sum(trial(np.random.default_rng(seed)) for seed in range(runs)) / runs


def _percent(trial: Callable[[Generator], bool], runs: int) -> str:
    return f"{share(trial, runs):.1%}"


def _noise(runs: int) -> Iterator[list[str]]:
    yield ["a segment on noise", "300 rows", "5,000 rows"]
    for name, model in (MODELS | {"t errors, an equal baseline": _equal_models}).items():
        yield [name, *(_percent(partial(reports_noise, model, n), runs) for n in (300, 5000))]


def _planted(runs: int) -> Iterator[list[str]]:
    yield ["planted: 4% of 10,000 rows, 30% errors against 10%", "comes first"]
    for name, plant in PLANTED.items():
        yield [name, _percent(partial(finds_planted, plant), runs)]


def _gaps(runs: int) -> Iterator[list[str]]:
    yield ["gap_lower above 0 for equal groups", *GROUP_SIZES]
    for name, model in MODELS.items():
        trials = (partial(accuses_equal_groups, model, each) for each in GROUP_SIZES.values())
        yield [name, *(_percent(trial, runs) for trial in trials)]


def main() -> None:
    runs = int(sys.argv[1]) if sys.argv[1:] else 200
    tables = {"noise": _noise, "planted": _planted, "gaps": _gaps}
    for name in sys.argv[2:] or tables:
        header, *lines = tables[name](runs)
        print_table(header, lines)


if __name__ == "__main__":
    main()
