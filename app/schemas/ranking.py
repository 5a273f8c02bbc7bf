"""Requests about ranked lists."""

from pydantic import Field

from app.schemas.column_types import Matrix, Relevances
from app.schemas.data import Weighted


class RankingData(Weighted):
    example = {"y_true": [[1, 0, 0], [0, 1, 1]], "y_score": [[0.75, 0.5, 1], [1, 0.2, 0.1]]}

    y_true: Relevances = Field(description="For each query, the relevance of each item.")
    y_score: Matrix = Field(description="For each query, the score of each item.")
