"""`resample_by`: rows with equal keys, such as a user's, are one unit and are drawn together."""

from app.core.arrays import Ints
from app.core.columns import Coded
from app.prepare.frame import Frame

RESAMPLE_BY = "resample_by"


def unit_codes(frame: Frame) -> Ints | None:
    """Two spellings of a key, as 7 and "7", have become one value by now and get one code."""
    if RESAMPLE_BY not in frame:
        return None
    column = frame.coded(RESAMPLE_BY)
    return Coded.of(column.values).codes[column.codes]
