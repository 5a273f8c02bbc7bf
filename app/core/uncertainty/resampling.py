"""Intervals for any smooth metric: sections where the draws are many, else the jackknife."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.core.arrays import Array, Bools, Floats, Ints
from app.core.budget import Budget
from app.core.dataset import Dataset
from app.core.resources import RESAMPLED_CELLS
from app.core.scores import Scores
from app.core.summaries.predictions import Predictions
from app.core.uncertainty.bounds import Bounds, Confidence, Interval
from app.core.uncertainty.dealing import DealtBlocks
from app.core.uncertainty.draws import Draws, class_columns, class_weights, rarest
from app.core.uncertainty.replicas import Jackknife, Replicas, Sections
from app.core.uncertainty.shortcuts import Job, jobs
from app.core.uncertainty.unanimous import settle_unanimous
from app.core.uncertainty.variation import Variation

_MOST_BLOCKS = 100
_FEWEST_JACKKNIFE_BLOCKS = 20
_JACKKNIFE_WORK = 500_000  # rows in all replicas, past which a group gets fewer blocks
_SECTION_DRAWS = 50  # the fewest in a section
_SECTION_CLASS_DRAWS = 15  # the fewest of each class there, true or predicted
_SECTION_OFFSET = 0.5  # in their own standard deviations, how far sections may be from the whole
_SPLIT_COUNTS = 2_000_000  # rows times blocks, past which frequency weights get fewer blocks
_QUARTERS = 4


def settle_by_replicas(all_bounds: list[Bounds], draws: Draws, confidence: Confidence) -> None:
    """Settle every group that is still pending. Metrics and models share their replicas."""
    by_data: dict[type[Dataset], list[Bounds]] = defaultdict(list)
    for bounds in all_bounds:
        if bounds.pending.any():
            by_data[bounds.scorer.metric.data].append(bounds)
    resampling = _Resampling(draws, confidence)
    for of_one_kind in by_data.values():
        resampling.settle(of_one_kind)


@dataclass(frozen=True)
class _Replicated:
    """One metric's replicas. Its figures are for all groups, and NaN for those not dealt."""

    replicas: Replicas
    dealt: Bools
    values: Floats  # models by replicas
    most_freedom: Floats

    def variation(self, signs: Floats) -> Variation:
        """Of the sum of the models' values, each with its sign."""
        influences = self.replicas.influences((signs[:, None] * self.values).sum(axis=0))
        found = Variation.of(influences, self.replicas.groups, self.most_freedom[self.dealt])
        return Variation(*map(self._for_all_groups, found))

    def offset(self, bounds: Bounds) -> Floats:
        """Models by groups: how far the replicas' mean is above the whole group's value."""
        centres = [self._for_all_groups(self.replicas.centre(each)) for each in self.values]
        offset: Floats = np.array(centres) - bounds.values
        return offset

    def bias(self, bounds: Bounds) -> Floats:
        """Of a single model's value."""
        return self._for_all_groups(self.replicas.bias(self.offset(bounds)[0, self.dealt]))

    def _for_all_groups(self, of_dealt: Floats) -> Floats:
        figures = np.full(len(self.dealt), np.nan)
        figures[self.dealt] = of_dealt
        return figures


class _Resampling:
    def __init__(self, draws: Draws, confidence: Confidence) -> None:
        self.draws = draws
        self.confidence = confidence
        self._deals: dict[bytes, DealtBlocks] = {}
        self._work = 0

    def settle(self, of_one_kind: list[Bounds]) -> None:
        """For metrics that read the same kind of data."""
        noise_biases = self._noise_biases(of_one_kind)
        n_sections = self._n_sections(of_one_kind[0].models)
        for bounds, found in self._replicate(of_one_kind, Sections, n_sections):
            suited = _are_like_the_whole(bounds, found, n_sections)
            self._settle(bounds, suited, found, noise_biases[bounds])
        for bounds, found in self._replicate(of_one_kind, Jackknife, self._n_jackknife_blocks()):
            self._settle(bounds, found.dealt, found, noise_biases[bounds])

    def _n_sections(self, models: list[Dataset]) -> Ints:
        """A group gets none if they would be under half as many as the jackknife's blocks."""
        draws = self.draws
        # Weight is measured in heaviest draws, so that none of those dominates its section.
        n = np.minimum(np.rint(draws.rows.total / draws.heaviest) // _SECTION_DRAWS, _MOST_BLOCKS)
        needed = self._affordable_blocks() / 2
        for column in class_columns(models):
            weights = class_weights(column, draws.rows, models[0].budget)
            n = np.minimum(n, np.rint(rarest(weights) / draws.heaviest) // _SECTION_CLASS_DRAWS)
        return self._capped(np.where(n >= needed, n, 0))

    def _n_jackknife_blocks(self) -> Ints:
        return self._capped(self.confidence.n_resamples or self._affordable_blocks())

    def _affordable_blocks(self) -> Array:
        n = _JACKKNIFE_WORK // self.draws.rows.n_samples
        return n.clip(_FEWEST_JACKKNIFE_BLOCKS, _MOST_BLOCKS)

    def _capped(self, n_blocks: Array | int) -> Ints:
        draws = self.draws
        n = np.minimum(n_blocks, draws.count)
        if draws.are_counts:
            n = np.minimum(n, np.maximum(_SPLIT_COUNTS // draws.rows.sizes, 10))
        return n.astype(np.intp)

    def _replicate(
        self, of_one_kind: list[Bounds], kind: type[Sections | Jackknife], n_blocks: Ints
    ) -> Iterator[tuple[Bounds, _Replicated]]:
        """Score the replicas of the groups that have blocks, and that some metric still needs."""
        waiting = [bounds for bounds in of_one_kind if n_blocks[bounds.pending].any()]
        if not waiting:
            return
        n_blocks = n_blocks * np.any([bounds.pending for bounds in waiting], axis=0)
        models = waiting[0].models
        replicas = kind(self._dealt(n_blocks, models[0].budget))
        values = self._score(list(jobs(replicas, [each.scorer for each in waiting], models)))
        for bounds in waiting:
            own = np.array(values[bounds.scorer.name])
            yield bounds, _Replicated(replicas, n_blocks > 0, own, self.draws.freedom)

    def _score(self, planned: list[Job]) -> dict[str, list[Floats]]:
        """For each metric, the values of each model's replicas."""
        for replicas, scorers, models in planned:
            self._work += int(replicas.cells(models[0]).sum()) * len(scorers) * len(models)
        planned[0].models[0].budget.check(RESAMPLED_CELLS, self._work)
        values: dict[str, list[Floats]] = defaultdict(list)
        for replicas, scorers, models in planned:
            for scorer, by_model in zip(scorers, replicas.score(scorers, models), strict=True):
                values[scorer.name].extend(by_model)
        return values

    def _dealt(self, n_blocks: Ints, budget: Budget) -> DealtBlocks:
        """Labels and scores of the same rows share a deal."""
        key = n_blocks.tobytes()
        if key not in self._deals:
            seed = self.confidence.random_state
            self._deals[key] = DealtBlocks.deal(self.draws, n_blocks, seed, budget)
        return self._deals[key]

    def _noise_biases(self, of_one_kind: list[Bounds]) -> dict[Bounds, Floats]:
        """Models by groups: the most that noise has added to each value.

        At worst it falls with the root of the rows. A quarter of the rows then has twice the bias,
        so a quarter's excess over the whole equals the whole's bias.
        """
        noise_biases = {each: np.zeros_like(each.values) for each in of_one_kind}
        inflated = [each for each in of_one_kind if each.scorer.metric.inflated_by_noise]
        for bounds, found in self._replicate(inflated, Sections, self._capped(_QUARTERS)):
            offset = found.offset(bounds)
            # Where a quarter has no value, all of the whole's may be noise.
            shown = np.where(np.isnan(offset), bounds.values, offset)
            noise_biases[bounds] = np.maximum(shown, list(map(_bias_of_rare_parts, bounds.scores)))
        return noise_biases

    def _settle(
        self, bounds: Bounds, groups: Bools, found: _Replicated, noise_bias: Floats
    ) -> None:
        level = self.confidence.level
        variation = found.variation(bounds.signs)
        if not bounds.is_paired and (variance := bounds.scores[0].least_variance):
            least = np.sqrt(variance() / self.draws.effective)
            variation = variation._replace(error=np.maximum(variation.error, least))
        undefined = f"The metric is undefined when a few {self.draws.noun}s are left out."
        bounds.decline(groups & np.isnan(variation.error), undefined)
        if bounds.scale.direction == "zero" and bounds.is_paired:
            unclear = _is_neither_nearer(bounds, found, level)
            bounds.decline(groups & unclear, "The two differ, but neither is shown to be nearer 0.")
        settle_unanimous(bounds, groups & bounds.is_rounding(variation.error), self.draws, level)
        if bounds.is_paired or bounds.scorer.metric.inflated_by_noise:
            interval = variation.on_own_scale(bounds.value, level, *noise_bias)
        elif bounds.scale.is_bounded:
            interval = _in_a_range(bounds, variation, found.bias(bounds), level)
        else:
            interval = variation.on_log_scale(bounds.value, bounds.scale, level)
        bounds.settle(groups, found.replicas.method, interval)


def _in_a_range(bounds: Bounds, variation: Variation, bias: Floats, level: float) -> Interval:
    """It allows for bias: an average over many rare classes, for one, is too low on few rows."""
    of_counts = isinstance(bounds.models[0], Predictions)
    lower, upper, _ = variation.on_logit_scale(
        bounds.value, bounds.scale, level, of_counts=of_counts
    )
    biases = [np.zeros(len(bias)), bias, _bias_of_rare_parts(bounds.scores[0])]
    return Interval(lower - np.max(biases, axis=0), upper - np.min(biases, axis=0))


def _bias_of_rare_parts(scores: Scores) -> Floats:
    return np.nan_to_num(scores.bias()) if scores.bias else np.zeros(len(scores.value))


def _are_like_the_whole(bounds: Bounds, found: _Replicated, n_sections: Ints) -> Bools:
    """Sections that score unlike the whole, as when one row rules it, do not vary like it."""
    alone = np.eye(len(bounds.scores))
    deviations = np.array([found.variation(signs).error for signs in alone]) * np.sqrt(n_sections)
    offset = found.offset(bounds)
    is_near = (np.abs(offset) <= _SECTION_OFFSET * deviations) | bounds.is_rounding(offset)
    alike: Bools = is_near.all(axis=0)
    return alike


def _is_neither_nearer(bounds: Bounds, found: _Replicated, level: float) -> Bools:
    """One value is shown to be nearer 0 only if both their difference and their sum are not 0."""

    def is_nonzero(signs: Floats) -> Bools:
        value = signs @ bounds.values
        lower, upper, _ = found.variation(signs).on_own_scale(value, level)
        nonzero: Bools = ((lower > 0) | (upper < 0)) & ~bounds.is_rounding(value)
        return nonzero

    return is_nonzero(bounds.signs) & ~is_nonzero(np.ones(2))
