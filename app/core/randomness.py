"""Random numbers that have nothing in common with the caller's."""

import numpy as np

_OWN_STREAM = 0x53636F72


def generator(seed: int) -> np.random.Generator:
    """Data is often simulated or sampled with numpy from a small seed, such as our default of 0.

    The plain stream of that seed would then deal the rows by their very labels.
    """
    return np.random.default_rng([seed, _OWN_STREAM])
