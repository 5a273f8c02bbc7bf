"""What passes for a probability, allowing for the rounding of whoever wrote it."""

import numpy as np

from app.core.arrays import Bools, Floats, any_in_row, row_sums

_SLACK = 1e-4  # beyond 0 and 1
_USUAL_TOLERANCE = 0.01  # of a row's sum
_WIDEST_TOLERANCE = 0.1


def are_within_unit(scores: Floats) -> bool:
    return bool(scores.min() >= -_SLACK and scores.max() <= 1 + _SLACK)


def outside_unit(scores: Floats) -> Bools:
    return (scores < -_SLACK) | (scores > 1 + _SLACK)


def rows_not_summing_to_one(matrix: Floats) -> Bools:
    """Each cell may be off by half a unit of the fourth decimal, or of its row's last one."""
    width = matrix.shape[1]
    error = np.abs(row_sums(matrix) - 1) - 1e-12
    is_off: Bools = error > max(_USUAL_TOLERANCE, 5e-5 * width)
    for decimals in (3, 2):
        tolerance = min(width / 10**decimals / 2, _WIDEST_TOLERANCE)
        near = np.flatnonzero(is_off & (error <= tolerance))
        # 1e-7 is what a float32 makes of a rounded number.
        is_off[near] = any_in_row(np.abs(matrix[near] - matrix[near].round(decimals)) > 1e-7)
    return is_off


def at_or_above(scores: Floats, threshold: float) -> Bools:
    """Which scores are the threshold or more. A 0.7 that was a float32 is just under 0.7."""
    with np.errstate(all="ignore"):
        narrow = np.float32(threshold)
    reached: Bools = scores >= threshold
    if float(narrow) < threshold == float(str(narrow)):
        reached |= scores == float(narrow)
    return reached
