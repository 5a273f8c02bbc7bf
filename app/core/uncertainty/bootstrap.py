"""Resampling. Replicas are laid out as groups, so the ordinary formulas score many at once."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from app.core.arrays import Floats, Ints, combine
from app.core.dataset import Dataset, Datasets
from app.core.resources import RESAMPLED_CELLS
from app.core.rows import Rows
from app.core.scorer import Scorer
from app.core.summaries.predictions import Predictions
from app.core.uncertainty.bounds import Bounds, Confidence, draw_weight

_USUAL = 1000  # replicas
_FEWEST_OUTSIDE = 10  # replicas beyond the bounds, which takes 200 in all at 0.95
_USUAL_WORK = 25_000_000  # cells, past which large data gets fewer replicas
_BATCH = 1 << 17  # cells at a time, to stay in the cache
_COUNT_COST = 8  # drawing a count takes about as long as drawing this many rows
_MOST_UNDEFINED = 0.05

# Given one group's number and its replicas (models by replicas): bounds, and any p-value.
Summarise = Callable[[str, int, Floats], tuple[float, ...]]


class NoInterval(Exception):
    """The replicas give no honest interval, for the reason in the message."""


@dataclass(frozen=True)
class _Population:
    """What one group's replicas are drawn from: its rows, or its distinct rows and their counts."""

    models: list[Dataset]
    distinct: tuple[Ints, Floats] | None

    @classmethod
    def of(cls, models: list[Dataset]) -> "_Population":
        first = models[0]
        rows = models[0].rows
        counts = rows.weight if rows.frequencies else None
        only_counts_matter = isinstance(first, Predictions) and not first.classes.multilabel
        if only_counts_matter and not np.isnan(draw_weight(rows)[0]):
            examples, codes = combine([each for data in models for each in data.columns.values()])
            if counts is not None or _COUNT_COST * len(examples) <= max(len(rows), 10_000):
                return cls(models, (examples, np.bincount(codes, counts)))
        return cls(models, None if counts is None else (np.arange(len(rows)), counts))

    @property
    def cost(self) -> int:
        """Cells per replica."""
        data = self.models[0]
        units = len(data.rows) if self.distinct is None else _COUNT_COST * len(self.distinct[0])
        return units * data.width + data.n_parts

    def n_replicas(self, confidence: Confidence) -> int:
        fewest = round(_FEWEST_OUTSIDE / (1 - confidence.level))
        return confidence.n_resamples or max(min(_USUAL_WORK // self.cost, _USUAL), fewest)

    def batches(self, confidence: Confidence) -> Iterator[list[Dataset]]:
        """Every group starts from the same seed, and so gets what a request of its own would."""
        random = np.random.default_rng(confidence.random_state)
        cells = _BATCH * min(self.models[0].width, 4)  # some formulas take a column at a time
        total = self.n_replicas(confidence)
        step = max(cells // self.cost, 1)
        for done in range(0, total, step):
            self.models[0].budget.checkpoint()
            index, rows = self._draw(random, min(step, total - done))
            yield [data.take(index, rows) for data in self.models]

    def _draw(self, random: np.random.Generator, n_replicas: int) -> tuple[Ints, Rows]:
        rows = self.models[0].rows
        if self.distinct is None:
            index = random.integers(len(rows), size=n_replicas * len(rows))
            weight = None if rows.weight is None else rows.weight[index]
            return index, replace(Rows.in_blocks(n_replicas, len(rows)), weight=weight)
        examples, counts = self.distinct
        drawn = random.multinomial(int(counts.sum()), counts / counts.sum(), size=n_replicas)
        replica, unit = np.nonzero(drawn)
        replicas = Rows.of_sizes(np.bincount(replica), drawn[replica, unit] * draw_weight(rows))
        return examples[unit], replace(replicas, frequencies=rows.frequencies)


def resample(
    scorers: list[Scorer],
    models: list[Datasets],
    bounds: dict[str, Bounds],
    confidence: Confidence,
    summarise: Summarise,
) -> None:
    """Settle every pending group of `bounds`. Metrics and models share their replicas."""
    jobs: dict[tuple[type[Dataset], int], list[Scorer]] = defaultdict(list)
    for scorer in scorers:
        for group in np.flatnonzero(bounds[scorer.name].pending).tolist():
            jobs[scorer.metric.data, group].append(scorer)
    populations = {
        job: _Population.of([each[job[0]].group(job[1]) for each in models]) for job in jobs
    }
    _check_work(populations, jobs, confidence)
    for job, population in populations.items():
        group = job[1]
        for scorer, replicas in zip(
            jobs[job], _replicas(population, jobs[job], confidence), strict=True
        ):
            name = scorer.name
            try:
                bounds[name].settle_one(group, summarise(name, group, _defined(replicas)))
            except NoInterval as reason:
                bounds[name].decline_one(group, str(reason))


def _defined(replicas: Floats) -> Floats:
    defined = ~np.isnan(replicas).any(axis=0)
    if (~defined).mean() > _MOST_UNDEFINED:
        raise NoInterval("The metric is undefined in over 5% of the resamples.")
    return replicas[:, defined]


def _tail_rank(n_replicas: int, level: float) -> int:
    """How far in from each end the bounds lie: the most k with 2k / (n + 1) < 1 - level."""
    return int(np.ceil((1 - level) * (n_replicas + 1) / 2 - 1e-9)) - 1


def percentiles(replicas: Floats, value: float, level: float) -> tuple[float, float]:
    """The percentile interval, stretched if need be to hold the value itself."""
    ordered = np.sort(replicas)
    k = _tail_rank(len(replicas), level)
    if k < 1:
        raise NoInterval("This confidence needs more resamples: raise n_resamples.")
    lower = ordered[k - 1]
    upper = ordered[-k]
    if upper - lower <= 1e-13 * abs(upper):
        raise NoInterval("The resamples all but agree, so their spread says nothing.")
    return min(lower, value), max(upper, value)


def _replicas(population: _Population, scorers: list[Scorer], confidence: Confidence) -> Floats:
    """Metrics by models by replicas."""
    each = [
        [[scorer.metric.score(data, scorer.options).value for data in models] for scorer in scorers]
        for models in population.batches(confidence)
    ]
    return np.concatenate(each, axis=-1)


def _check_work(
    populations: dict[tuple[type[Dataset], int], _Population],
    jobs: dict[tuple[type[Dataset], int], list[Scorer]],
    confidence: Confidence,
) -> None:
    if populations:
        work = sum(
            population.cost
            * population.n_replicas(confidence)
            * len(jobs[job])
            * len(population.models)
            for job, population in populations.items()
        )
        budget = next(iter(populations.values())).models[0].budget
        budget.spend(RESAMPLED_CELLS, work)
