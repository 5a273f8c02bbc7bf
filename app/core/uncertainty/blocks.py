"""Each group's draws, dealt at random into blocks of about one size."""

from dataclasses import dataclass, replace

import numpy as np

from app.core.arrays import Floats, Ints, combine, stable_order, tally
from app.core.budget import Budget
from app.core.resources import DEALT_ROWS
from app.core.rows import Rows
from app.core.uncertainty.draws import Draws

_FILLS_A_BLOCK = 100  # counts for each block, with which chance leaves none of them empty


@dataclass(frozen=True)
class _Hand:
    """One group's rows, block after block."""

    index: Ints
    sizes: Ints
    counts: Floats | None = None  # how much of its row's count each entry holds


@dataclass(frozen=True)
class Blocks:
    index: Ints  # the rows, block after block
    rows: Rows  # over `index`, with each block as a group
    groups: Rows  # over the blocks, with one group for each group that was dealt

    @classmethod
    def deal(cls, draws: Draws, n_blocks: Ints, seed: int, budget: Budget) -> "Blocks":
        """Every group starts from the same seed, and so gets what a request of its own would.

        A group that is to have no blocks is left out.
        """
        rows = draws.rows
        entries = rows.sizes
        if draws.are_counts:
            entries = np.minimum(draws.count, _most_repeats(rows.sizes, n_blocks))
        budget.spend(DEALT_ROWS, entries[n_blocks > 0].sum())
        hands = []
        for group in np.flatnonzero(n_blocks).tolist():
            budget.checkpoint()
            hands.append(_hand(draws, group, int(n_blocks[group]), seed))
        index = np.concatenate([hand.index for hand in hands])
        sizes = np.concatenate([hand.sizes for hand in hands])
        weight = None if rows.weight is None else rows.weight[index]
        if draws.are_counts:
            weight = np.concatenate([hand.counts for hand in hands if hand.counts is not None])
        dealt = Rows(Rows.of_sizes(sizes).bounds, weight, rows.frequencies)
        return cls(index, dealt, Rows.of_sizes(n_blocks[n_blocks > 0]))

    def merged(self, columns: list[Ints]) -> "Blocks":
        """Rows of a block that are equal in these columns become one, with all their weight."""
        block = self.rows.group
        examples, codes = combine([block, *(column[self.index] for column in columns)])
        weight = tally(codes, self.rows.weight, len(examples))
        rows = Rows.of_sizes(np.bincount(block[examples]), weight)
        return Blocks(self.index[examples], rows, self.groups)

    @property
    def shares(self) -> Floats:
        """Each block's share of its group's weight."""
        weight = self.rows.total
        return weight / self.groups.spread(self.groups.add(weight))


def _hand(draws: Draws, group: int, n_blocks: int, seed: int) -> _Hand:
    rows = draws.rows
    own = rows.slices[group]
    n_draws = int(draws.count[group])
    if rows.units is not None:
        block_of_unit = _shuffled(n_draws, n_blocks, seed) % n_blocks
        block = block_of_unit[rows.unit_number[own] - rows.units.starts[group]]
        return _Hand(own.start + stable_order(block), np.bincount(block))
    if rows.weight is not None and draws.are_counts:
        hand = _hand_of_counts(rows.weight[own].astype(np.int64), n_blocks, seed)
        return replace(hand, index=own.start + hand.index)
    return _Hand(own.start + _shuffled(n_draws, n_blocks, seed), _even(n_draws, n_blocks))


def _hand_of_counts(counts: Ints, n_blocks: int, seed: int) -> _Hand:
    """Small counts are written out as rows. Large ones are each split among the blocks."""
    total = int(counts.sum())
    if total <= _most_repeats(len(counts), n_blocks):
        index = np.arange(len(counts)).repeat(counts)[_shuffled(total, n_blocks, seed)]
        return _Hand(index, _even(total, n_blocks), np.ones(total))
    split = np.random.default_rng(seed).multinomial(counts, np.full(n_blocks, 1 / n_blocks)).T
    block, index = np.nonzero(split)
    return _Hand(index, np.bincount(block), split[block, index].astype(np.float64))


def _most_repeats(n_rows: Ints | int, n_blocks: Ints | int) -> Ints:
    most: Ints = n_blocks * np.maximum(n_rows, _FILLS_A_BLOCK)
    return most


def _shuffled(n_draws: int, n_blocks: int, seed: int) -> Ints:
    if n_draws == n_blocks:
        return np.arange(n_draws)
    return np.random.default_rng(seed).permutation(n_draws)


def _even(n_draws: int, n_blocks: int) -> Ints:
    return (n_draws + np.arange(n_blocks)) // n_blocks
