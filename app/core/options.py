"""Options that several metrics take: their types, bounds and descriptions."""

from enum import Enum, auto
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le
from typing_extensions import Doc

from app.core.arrays import Floats
from app.core.classes import Averaging


class Handling(Enum):
    """Marks an option that requests treat in a way of its own."""

    NULL_SPELLS_NONE = auto()  # null is its name "none"; elsewhere null leaves the option out
    OWN_ROUTE_ONLY = auto()  # among several metrics, its name belongs to another option
    MAY_GO_UNUSED = auto()  # it is not refused when no chosen metric takes it
    MAY_FOLLOW_THE_NAME = auto()  # among several metrics, as in ndcg_score@10


Average = Annotated[
    Literal["auto", Averaging, "none"],
    Doc(
        "How to combine the classes. 'auto' is 'binary' given a positive class, and else 'macro'. "
        "'none' is 'macro', with each class's figure in `values`."
    ),
    Handling.NULL_SPELLS_NONE,
]
ZeroDivision = Annotated[
    Annotated[int, Ge(0), Le(1)] | Literal["skip"] | None,
    Doc("The figure to count for a 0/0, as scikit-learn does. 'skip' leaves it out of averages."),
]
Beta = Annotated[float, Ge(0), Le(1e100), Doc("How many times recall outweighs precision.")]
Normalize = Annotated[
    bool, Doc("false gives the weighted sum over the rows, not the mean."), Handling.OWN_ROUTE_ONLY
]
RandomState = Annotated[
    int, Ge(0), Le(2**32 - 1), Doc("The seed of whatever is random."), Handling.MAY_GO_UNUSED
]
MaxPoints = Annotated[int, Ge(2), Le(2**31), Doc("The most points to return for a plot.")]
TopK = Annotated[int, Ge(1), Le(2**31), Doc("How many of the highest scores count.")]


def with_zero_division(figures: Floats, zero_division: ZeroDivision) -> Floats:
    """Each 0/0 as the number that the option gives, if it gives one."""
    if zero_division is None or zero_division == "skip":
        return figures
    return np.where(np.isnan(figures), zero_division, figures)
