"""Numbers that all workers share. Each writes a row of its own, so none waits for another."""

import mmap

import numpy as np

from app.core.arrays import Ints


class Counters:
    """Made before the workers are forked. They live in memory, and need no file system."""

    def __init__(self, n_workers: int, size: int) -> None:
        self._size = size
        self._all = memoryview(mmap.mmap(-1, 8 * n_workers * size)).cast("q")
        self.assign_worker(0)

    def assign_worker(self, worker: int) -> None:
        self.own = self._all[worker * self._size : (worker + 1) * self._size]

    def total(self, index: int) -> int:
        return sum(self._all[index :: self._size])

    def totals(self) -> Ints:
        summed: Ints = np.frombuffer(self._all, np.int64).reshape(-1, self._size).sum(axis=0)
        return summed
