"""The query parameters that choose stored rows, and the answers about them."""

from datetime import datetime
from typing import Literal, NotRequired

from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict

from app.core.classes import Label
from app.schemas.monitor_queries import RangeParameters


class ChosenRows(RangeParameters):
    id: list[str] = Field([], description="Ids, as a list with commas or by repeating it.")


class ListedRows(ChosenRows):
    order: Literal["stored", "worst"] = Field(
        "stored",
        description="Hour by hour as they came, or the labelled rows with the largest error first.",
    )
    limit: int | None = Field(None, ge=1, description="By default, all the rows.")


@with_config(ConfigDict(extra="allow"))
class StoredRow(TypedDict):
    """A prediction with its label, plus a column for each segment and each feature."""

    id: str | None
    timestamp: datetime
    y_true: Label | float | None
    y_pred: NotRequired[Label | float]
    y_score: NotRequired[float | list[float]]
    sample_weight: float


class Erasure(TypedDict):
    """`n_deleted` counts predictions, and actuals that were waiting for theirs."""

    n_deleted: int
