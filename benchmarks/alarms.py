"""Simulations: how often drift and `provisional` cry wolf, and whether estimates' bounds hold."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from app.analysis.drift import USUAL_MIN_EFFECT, DriftTest
from app.analysis.estimates import calibrate, estimate
from app.analysis.label_bias import are_unlike
from app.core.budget import Budget
from app.core.classes import Classes
from app.core.columns import Coded, Column, Numeric
from app.core.dataset import Datasets
from app.core.metrics import CATALOG
from app.core.rows import Rows
from app.core.scorer import Scorer
from app.core.summaries.predictions import Predictions
from app.core.summaries.scored import Scored
from benchmarks.timing import print_table

Source = Callable[[Generator, int], Column]

N_COLUMNS = 20
WINDOW = 200
METRICS = ["accuracy_score", "precision_score", "f1_score", "roc_auc_score", "log_loss"]


def normal(random: Generator, n: int) -> Column:
    return Numeric(random.normal(size=n))


def categories(size: int) -> Source:
    shares = 1 / np.arange(1, size + 1)
    names = list(map(str, range(size)))
    return lambda random, n: Coded.compact(random.choice(size, n, p=shares / shares.sum()), names)


def with_gaps(share: float) -> Source:
    return lambda random, n: Numeric(
        np.where(random.random(n) < share, np.nan, random.lognormal(size=n))
    )


MIXED: list[Source] = [
    normal,
    with_gaps(0.001),
    with_gaps(0.2),
    lambda random, n: Numeric(random.poisson(2, n).astype(float)),
    lambda random, n: Numeric((random.random(n) < 0.03).astype(float)),
    lambda random, n: Numeric(random.exponential(size=n) * (random.random(n) < 0.3)),
    *map(categories, (3, 12, 60, 2000)),
]


def alarm_rate(sources: list[Source], n_reference: int, n_trials: int) -> float:
    """The share of unchanged windows in which some column is flagged."""
    random = np.random.default_rng(0)
    test = DriftTest(len(sources), USUAL_MIN_EFFECT, Budget())

    def is_flagged(source: Source) -> bool:
        reference = test.profile(source(random, n_reference))
        return test.drift("x", reference, source(random, WINDOW))["drifted"]

    return float(np.mean([any(map(is_flagged, sources)) for _ in range(n_trials)]))


def detection_rate(n_reference: int, n_trials: int) -> float:
    """The share of windows in which one column of 20, half a deviation off, is flagged."""
    random = np.random.default_rng(0)
    test = DriftTest(N_COLUMNS, USUAL_MIN_EFFECT, Budget())

    def is_flagged() -> bool:
        reference = test.profile(normal(random, n_reference))
        return test.drift("x", reference, Numeric(random.normal(0.5, 1, WINDOW)))["drifted"]

    return float(np.mean([is_flagged() for _ in range(n_trials)]))


def provisional_rate(n_rows: int, kept: tuple[float, float], n_trials: int) -> float:
    """`kept` is the share of the negative rows that have their label, then of the positive."""
    random = np.random.default_rng(0)

    def is_provisional() -> bool:
        chance = 1 / (1 + np.exp(-random.normal(-1, 2, n_rows)))
        has_label = random.random(n_rows) < np.where(random.random(n_rows) < chance, *kept[::-1])
        return are_unlike([Numeric(chance)], has_label)

    return float(np.mean([is_provisional() for _ in range(n_trials)]))


def model(random: Generator, n_classes: int, n_rows: int, shift: float, offset: float) -> Datasets:
    """An overconfident model. `shift` moves the population, and `offset` makes a class rare."""
    logits = random.normal(0, 1.4, (n_rows, n_classes))
    logits[:, -1] += 2 * shift + offset
    y_true = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    y_score = np.exp(1.3 * logits)
    y_score /= y_score.sum(axis=1, keepdims=True)
    is_binary = n_classes == 2
    classes = Classes(list(range(n_classes)), n_classes, 1 if is_binary else None)
    rows = Rows.in_blocks(1, n_rows)
    return {
        Predictions: Predictions(rows, Budget(), y_true, y_score.argmax(axis=1), classes),
        Scored: Scored(rows, Budget(), y_true, y_score[:, 1] if is_binary else y_score, classes),
    }


def coverage(
    n_classes: int, n_reference: int, n_window: int, offset: float, n_trials: int
) -> Iterator[float]:
    """For each metric, how often the bounds hold its later value. Then how often there are any."""
    random = np.random.default_rng(0)
    scorers = [Scorer(CATALOG[name], {}) for name in METRICS]
    held: dict[str, list[bool]] = {name: [] for name in METRICS}
    for _ in range(n_trials):
        calibrator = calibrate(model(random, n_classes, n_reference, 0, offset))
        window = model(random, n_classes, n_window, random.uniform(-0.7, 0.7), offset)
        found = estimate(scorers, calibrator, window, None)
        for scorer in scorers:
            (figure,) = found[scorer.name]
            value = scorer.score(window).value[0]
            if figure["estimate_lower"] is not None and not np.isnan(value):
                held[scorer.name].append(
                    figure["estimate_lower"] <= value <= figure["estimate_upper"]
                )
    yield from (float(np.mean(each)) for each in held.values())
    yield len(held[METRICS[0]]) / n_trials


def main() -> None:
    print_table(
        ["reference rows", "false alarms, normal", "false alarms, mixed", "0.5 SD caught"],
        (
            [
                f"{n:,}",
                f"{alarm_rate([normal] * N_COLUMNS, n, 1000):.1%}",
                f"{alarm_rate(MIXED * 2, n, 1000):.1%}",
                f"{detection_rate(n, 2000):.1%}",
            ]
            for n in (200, 400, 1000, 5000)
        ),
    )
    orders = {"at random": (0.5, 0.5), "positives first": (0.2, 1.0)}
    print_table(
        ["provisional, of rows", *orders],
        (
            [f"{n:,}", *(f"{provisional_rate(n, kept, 4000):.2%}" for kept in orders.values())]
            for n in (50, 200, 1000)
        ),
    )
    cases = [(2, 300, 200, 0), (2, 5000, 200, 0), (2, 1000, 10_000, 0), (2, 20_000, 5000, 0)]
    cases += [(2, 5000, 2000, -4), (4, 1000, 500, 0), (4, 10_000, 2000, 0)]
    print_table(
        ["classes", "reference", "window", "logit offset", *METRICS, "estimated"],
        ([*case, *(f"{each:.1%}" for each in coverage(*case, 1200))] for case in cases),
    )


if __name__ == "__main__":
    main()
