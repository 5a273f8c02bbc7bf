"""The least work that scores a set of replicas. No shortcut changes a figure."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from app.core.arrays import Ints
from app.core.cuts import count_below
from app.core.dataset import Dataset
from app.core.scorer import Scorer
from app.core.summaries.scored import Scored
from app.core.uncertainty.draws import class_columns, has_only_classes
from app.core.uncertainty.replicas import Jackknife, JackknifeOfMeans, Replicas

_RARE = 0.05  # the share of positives below which most negatives can be merged


class Job(NamedTuple):
    replicas: Replicas
    scorers: list[Scorer]
    models: list[Dataset]


def jobs(replicas: Replicas, scorers: list[Scorer], models: list[Dataset]) -> Iterator[Job]:
    """Each metric is in one job for each model, in the models' order."""
    if not isinstance(replicas, Jackknife):
        yield Job(replicas, scorers, models)
    elif has_only_classes(models[0]):
        merged = replicas.blocks.merged(class_columns(models), models[0].budget)
        yield Job(Jackknife(merged), scorers, models)
    else:
        yield from _jobs_by_metric(replicas, scorers, models)


def _jobs_by_metric(
    jackknife: Jackknife, scorers: list[Scorer], models: list[Dataset]
) -> Iterator[Job]:
    blocks = jackknife.blocks
    means = [each for each in scorers if each.metric.is_mean]
    if means:
        yield Job(JackknifeOfMeans(blocks), means, models)
    rare = [data for data in models if isinstance(data, Scored) and _has_rare_positives(data)]
    ranks = [each for each in scorers if each.metric.by_rank and len(rare) == len(models)]
    if ranks:
        for data in rare:
            merged = blocks.merged([_places_among_positives(data), data.is_positive], data.budget)
            yield Job(Jackknife(merged), ranks, [data])
    if others := [each for each in scorers if each not in means + ranks]:
        yield Job(jackknife, others, models)


def _has_rare_positives(data: Scored) -> bool:
    return data.is_column and data.is_positive.sum() < _RARE * len(data.rows)


def _places_among_positives(data: Scored) -> Ints:
    """A code for each row. Scores between the same two positives of a group share theirs."""
    data.reserve_scratch(32 * len(data.rows))
    places = []
    for group in data.rows.slices:
        scores = data.y_score[group]
        positives = scores[data.is_positive[group]]
        edges = np.union1d(positives, np.nextafter(positives, -np.inf))
        places.append(count_below(edges, scores))
    return np.concatenate(places)
