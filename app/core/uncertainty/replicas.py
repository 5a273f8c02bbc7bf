"""Metrics scored again on parts of the rows. Replicas are groups, so many are scored at once.

A section is one block on its own, and all sections together cost one pass over the rows. A
jackknife replica is all blocks but one: each costs a pass, but none is short of rows.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from typing import ClassVar

import numpy as np

from app.core.arrays import Floats, Ints
from app.core.dataset import Dataset
from app.core.resources import REPLICA_ROWS, REPLICA_SCORES
from app.core.results import Method
from app.core.rows import Rows
from app.core.scorer import Scorer
from app.core.scores import Means
from app.core.spans import Spans
from app.core.uncertainty.dealing import DealtBlocks

_BATCH = 1 << 17  # cells at a time, to stay in the cache


class Replicas(ABC):
    """One replica for each block."""

    method: ClassVar[Method]
    pools_means: ClassVar[bool]

    def __init__(self, blocks: DealtBlocks, sizes: Ints, shares: Floats) -> None:
        self.blocks = blocks
        self.groups = blocks.groups
        self.sizes = sizes
        self.shares = shares  # of its group's weight

    @abstractmethod
    def places(self, chosen: Ints) -> Ints:
        """Where the rows of some replicas are among the dealt rows."""

    @abstractmethod
    def centre(self, values: Floats) -> Floats:
        """The mean of each group's replicas."""

    @abstractmethod
    def influences(self, values: Floats) -> Floats:
        """How far each block moves the whole group's value."""

    def bias(self, offset: Floats) -> Floats:
        """A value's bias, from how far its replicas lie above it, if bias goes as 1 / rows."""
        share = self.groups.mean(self.shares)
        bias: Floats = offset * share / (1 - share)
        return bias

    def cells(self, data: Dataset) -> Ints:
        """The work of scoring each replica once."""
        return self.sizes * data.width + data.n_parts

    def score(self, scorers: list[Scorer], models: list[Dataset]) -> Floats:
        """Metrics by models by replicas."""
        budget = models[0].budget
        cells = self.cells(models[0])
        budget.spend(REPLICA_SCORES, len(cells) * len(scorers) * len(models))
        values = np.empty((len(scorers), len(models), len(cells)))
        means: dict[tuple[int, int], list[Means]] = defaultdict(list)
        batches = _batches(cells, models[0].width)
        for chosen in batches:
            budget.spend(REPLICA_ROWS, int(self.sizes[chosen].sum()))
            index, rows = self._rows(chosen)
            for model, data in enumerate(models):
                taken = data.take(index, rows)
                for metric, scorer in enumerate(scorers):
                    scores = scorer.metric.score(taken, scorer.options)
                    share = self.shares[chosen] if scores.is_total else 1
                    values[metric, model, chosen] = scores.value / share
                    if scores.means and self.pools_means:
                        means[metric, model].append(scores.means)
        for place, batched in means.items():
            values[place] = self._pseudo_values(batched, np.concatenate(batches).argsort())
        return values

    def _rows(self, chosen: Ints) -> tuple[Ints, Rows]:
        places = self.places(chosen)
        dealt = self.blocks.rows
        weight = None if dealt.weight is None else dealt.weight[places]
        bounds = Rows.of_sizes(self.sizes[chosen]).bounds
        return self.blocks.index[places], Rows(bounds, weight, dealt.frequencies)

    def _pseudo_values(self, batched: list[Means], order: Ints) -> Floats:
        """Each section's pseudo-value: its effect on the whole value, through the pooled means.

        A root or a ratio flattens an outlier in a section far more than in the whole.
        """
        share = self.shares[:, None]
        whole = []
        rest = []
        for mean in zip(*(each.values for each in batched), strict=True):
            part = np.concatenate(mean)[order] * share
            total = self.groups.spread(self.groups.add(part))
            whole.append(total)
            rest.append(np.maximum(total - part, 0) / (1 - share))
        combine = batched[0].combine
        values: Floats = (combine(*whole) - combine(*rest) * (1 - self.shares)) / self.shares
        return values


class Sections(Replicas):
    method = "sections"
    pools_means = True

    def __init__(self, blocks: DealtBlocks) -> None:
        super().__init__(blocks, blocks.rows.sizes, blocks.shares)

    def places(self, chosen: Ints) -> Ints:
        return Spans.of_sizes(self.sizes[chosen]).ranges(self.blocks.rows.starts[chosen])

    def centre(self, values: Floats) -> Floats:
        return self.groups.add(values * self.shares)

    def influences(self, values: Floats) -> Floats:
        shifted = self.groups.shift(values)
        influences: Floats = (shifted - self.groups.spread(self.centre(shifted))) * self.shares
        return influences


class Jackknife(Replicas):
    method = "jackknife"
    pools_means = False

    def __init__(self, blocks: DealtBlocks) -> None:
        self._group_bounds = blocks.rows.bounds[blocks.groups.bounds]
        whole = blocks.groups.spread(np.diff(self._group_bounds))
        super().__init__(blocks, whole - blocks.rows.sizes, 1 - blocks.shares)

    def places(self, chosen: Ints) -> Ints:
        """The rows before the block, and those after it."""
        group = self.groups.group[chosen]
        block_bounds = self.blocks.rows.bounds
        starts = np.stack([self._group_bounds[group], block_bounds[chosen + 1]], axis=1).ravel()
        ends = np.stack([block_bounds[chosen], self._group_bounds[group + 1]], axis=1).ravel()
        return Spans.of_sizes(ends - starts).ranges(starts)

    def centre(self, values: Floats) -> Floats:
        return self.groups.mean(values)

    def influences(self, values: Floats) -> Floats:
        return self.groups.centre(values) * self.groups.spread(1 / self.groups.total - 1)


class JackknifeOfMeans(Jackknife):
    """The same replicas in one pass, since a mean without a block follows from the others'."""

    def cells(self, data: Dataset) -> Ints:
        return Sections(self.blocks).cells(data)

    def score(self, scorers: list[Scorer], models: list[Dataset]) -> Floats:
        sections = Sections(self.blocks)
        parts = sections.score(scorers, models) * sections.shares
        sums: Floats = np.apply_along_axis(self._of_others, -1, parts)
        return sums / self._of_others(sections.shares)

    def _of_others(self, parts: Floats) -> Floats:
        """The sum over the other blocks. The total less a huge block's own would cancel."""
        before = np.roll(self.groups.running(parts), 1)
        before[self.groups.starts] = 0
        return before + self.groups.remaining(parts)


def _batches(cells: Ints, width: int) -> list[Ints]:
    """Replicas in order of size, as formulas are quickest on groups of one size."""
    order = np.argsort(cells, kind="stable")
    limit = _BATCH * min(width, 4)  # some formulas take a column at a time
    batch = cells[order].cumsum() // limit
    return np.split(order, np.flatnonzero(np.diff(batch)) + 1)
