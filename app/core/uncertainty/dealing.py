"""Each group's draws, dealt at random into blocks of about one size."""

import math
from dataclasses import dataclass, replace

import numpy as np

from app.core.arrays import Floats, Ints, combine, factorize, stable_order, tally
from app.core.budget import Budget
from app.core.randomness import generator
from app.core.resources import DEALT_ROWS, SCRATCH
from app.core.rows import Rows
from app.core.uncertainty.draws import Draws

_TO_DEAL = 18  # bytes for each row, and for each weight
_COUNTS_PER_BLOCK = 100  # with this many, chance leaves no block empty
_MANY_DRAWS = 50_000  # from here each picks its own block, which is quicker than a shuffle


@dataclass(frozen=True)
class _Deal:
    """One group's rows, block after block."""

    index: Ints
    sizes: Ints
    counts: Floats | None = None  # how much of its row's count each entry holds


@dataclass(frozen=True)
class DealtBlocks:
    index: Ints  # the rows, block after block
    rows: Rows  # over `index`, with each block as a group
    groups: Rows  # over the blocks, with one group for each group that was dealt

    @classmethod
    def deal(cls, draws: Draws, n_blocks: Ints, seed: int, budget: Budget) -> "DealtBlocks":
        """Every group starts from the same seed, and so gets what a request of its own would.

        A group that is to have no blocks is left out.
        """
        rows = draws.rows
        entries = rows.sizes
        if draws.are_counts:
            entries = np.minimum(draws.count, _most_written_out(rows.sizes, n_blocks))
        n_values = int(entries[n_blocks > 0].sum()) * (1 if rows.weight is None else 2)
        budget.spend(DEALT_ROWS, n_values)
        budget.reserve(SCRATCH, _TO_DEAL * n_values)
        deals = []
        for group in np.flatnonzero(n_blocks).tolist():
            budget.checkpoint()
            deals.append(_deal_group(draws, group, int(n_blocks[group]), seed))
        index = np.concatenate([deal.index for deal in deals])
        sizes = np.concatenate([deal.sizes for deal in deals])
        weight = None if rows.weight is None else rows.weight[index]
        if draws.are_counts:
            weight = np.concatenate([deal.counts for deal in deals if deal.counts is not None])
        dealt = Rows(Rows.of_sizes(sizes).bounds, weight, rows.frequencies)
        return cls(index, dealt, Rows.of_sizes(n_blocks[n_blocks > 0]))

    def merged(self, columns: list[Ints], budget: Budget) -> "DealtBlocks":
        """Rows of a block that are equal in these columns become one, with all their weight."""
        return DealtBlocks(*merge_equal(self.rows, columns, self.index, budget), self.groups)

    @property
    def shares(self) -> Floats:
        """Each block's share of its group's weight."""
        weight = self.rows.total
        return weight / self.groups.spread(self.groups.add(weight))


def merge_equal(rows: Rows, columns: list[Ints], index: Ints, budget: Budget) -> tuple[Ints, Rows]:
    """One of each kind of row in each group, weighing as all of them. `rows` is over `index`."""
    sizes = [int(column.max()) + 1 for column in columns]
    needs_no_sort = rows.n_groups * math.prod(sizes) <= len(rows) // 4
    budget.reserve(SCRATCH, (32 if needs_no_sort else 88) * len(columns[0]))
    kinds, n_kinds = _kinds(columns, sizes)
    slots = np.repeat(np.arange(rows.n_groups) * n_kinds, rows.sizes)
    slots += kinds.take(index)
    distinct, codes = factorize(slots)
    budget.spend(DEALT_ROWS, 2 * len(distinct))
    kept = np.empty(len(distinct), np.intp)
    kept[codes] = index
    weight = tally(codes, rows.weight, len(distinct))
    return kept, Rows.of_sizes(np.bincount(distinct // n_kinds), weight)


def _kinds(columns: list[Ints], sizes: list[int]) -> tuple[Ints, int]:
    """A code for each row's combination, narrow to stay in the cache, and the number of codes."""
    n_kinds = math.prod(sizes)
    if n_kinds > len(columns[0]):
        examples, codes = combine(columns)
        return codes, len(examples)
    kinds = np.zeros(len(columns[0]), np.min_scalar_type(n_kinds))
    for column, size in zip(columns, sizes, strict=True):
        kinds *= size
        kinds += column.astype(kinds.dtype)
    return kinds, n_kinds


def _deal_group(draws: Draws, group: int, n_blocks: int, seed: int) -> _Deal:
    rows = draws.rows
    own = rows.slices[group]
    n_draws = int(draws.count[group])
    if rows.units is not None:
        block_of_unit = _shuffled(n_draws, n_blocks, seed) % n_blocks
        block = block_of_unit[rows.unit_number[own] - rows.units.starts[group]]
        return _Deal(own.start + stable_order(block), np.bincount(block))
    if rows.weight is not None and draws.are_counts:
        deal = _deal_counts(rows.weight[own].astype(np.int64), n_blocks, seed)
        return replace(deal, index=own.start + deal.index)
    if n_draws >= max(_MANY_DRAWS, _COUNTS_PER_BLOCK * n_blocks):
        block = generator(seed).integers(n_blocks, size=n_draws)
        return _Deal(own.start + stable_order(block), np.bincount(block))
    return _Deal(own.start + _shuffled(n_draws, n_blocks, seed), _even_sizes(n_draws, n_blocks))


def _deal_counts(counts: Ints, n_blocks: int, seed: int) -> _Deal:
    """Small counts are written out as rows. Large ones are each split among the blocks."""
    total = int(counts.sum())
    if total <= _most_written_out(len(counts), n_blocks):
        index = np.arange(len(counts)).repeat(counts)[_shuffled(total, n_blocks, seed)]
        return _Deal(index, _even_sizes(total, n_blocks), np.ones(total))
    split = generator(seed).multinomial(counts, np.full(n_blocks, 1 / n_blocks)).T
    block, index = np.nonzero(split)
    return _Deal(index, np.bincount(block), split[block, index].astype(np.float64))


def _most_written_out(n_rows: Ints | int, n_blocks: Ints | int) -> Ints:
    most: Ints = n_blocks * np.maximum(n_rows, _COUNTS_PER_BLOCK)
    return most


def _shuffled(n_draws: int, n_blocks: int, seed: int) -> Ints:
    if n_draws == n_blocks:
        return np.arange(n_draws)
    return generator(seed).permutation(n_draws)


def _even_sizes(n_draws: int, n_blocks: int) -> Ints:
    return (n_draws + np.arange(n_blocks)) // n_blocks
