"""`sample_weight`: a weight of 2 is the row twice, and a weight of 0 is no row."""

import numpy as np

from app.core.arrays import Floats
from app.core.errors import InvalidInput
from app.core.resources import SCRATCH
from app.core.rows import Rows
from app.prepare.frame import Frame
from app.prepare.units import unit_codes

WEIGHT = "sample_weight"

_LARGEST_COUNT = 2**53  # a float counts exactly up to here


def checked_weights(frame: Frame) -> Floats:
    weight = _one_for_each_row(frame)
    frame.refuse(weight < 0, WEIGHT, "A weight cannot be negative.")
    return weight


def without_weightless_rows(frame: Frame) -> Frame:
    if WEIGHT not in frame or _one_for_each_row(frame).min() > 0:
        return frame
    counts = checked_weights(frame) != 0
    if not counts.any():
        raise InvalidInput("Every weight is 0. Give at least one row some weight.", WEIGHT)
    return frame if counts.all() else frame.where(counts)


def weighted_rows(frame: Frame, *, frequencies: bool) -> Rows:
    """The frame's rows, as one group."""
    weight = frame.array(WEIGHT).ravel() if WEIGHT in frame else None
    if frequencies:
        _check_counts(frame, weight)
    return Rows(np.array([0, frame.n_rows]), weight, frequencies, frame.origin, unit_codes(frame))


def _one_for_each_row(frame: Frame) -> Floats:
    if frame.array(WEIGHT).size != frame.n_rows:
        raise InvalidInput("Send one weight per row, not a matrix.", WEIGHT)
    return frame.array(WEIGHT).ravel()


def _check_counts(frame: Frame, weight: Floats | None) -> None:
    if weight is None:
        raise InvalidInput("There are no counts. Send them as sample_weight.", "frequency_weights")
    frame.budget.reserve(SCRATCH, 18 * frame.n_rows)
    is_fraction = weight != np.rint(weight)
    is_too_many = weight.clip(0, _LARGEST_COUNT).cumsum() >= _LARGEST_COUNT
    detail = "A frequency weight is a whole number of rows, below 2^53 in all."
    frame.refuse(is_fraction | is_too_many, WEIGHT, detail)
