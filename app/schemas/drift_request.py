"""A request about drift."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from app.analysis.drift import USUAL_MIN_EFFECT
from app.analysis.question import Question
from app.core.catalog import Metric
from app.core.errors import InvalidInput
from app.schemas.classification_request import SentLabel
from app.schemas.column_types import Features, Groups
from app.schemas.data import Data

MinEffect = Annotated[
    float,
    Field(
        ge=0,
        allow_inf_nan=False,
        description="The least population stability index that counts as drift.",
    ),
]


class DriftEvaluateRequest(Data):
    example = {
        "features": {"age": [20, 30] * 15 + [50, 60] * 15, "plan": ["free", "paid"] * 30},
        "group_by": {"month": ["2026-01"] * 30 + ["2026-02"] * 30},
        "reference": "2026-01",
    }

    features: Features = Field(
        description="Named columns of numbers or text to test, in which values may be missing."
    )
    group_by: Groups = Field(description="One named column of keys, such as months.")
    reference: SentLabel = Field(description="The key of the group to compare the others with.")
    min_effect: MinEffect = USUAL_MIN_EFFECT

    @model_validator(mode="after")
    def _has_one_key(self) -> Self:
        if len(self.group_by) > 1:
            raise InvalidInput("The reference is one key, so send one column of them.", "group_by")
        return self

    def question(self, metrics: Sequence[Metric]) -> Question:  # noqa: ARG002
        return Question(options={"reference": self.reference, "min_effect": self.min_effect})
