"""Requests about ranked lists."""

from pydantic import Field

from app.core.asks import Datasets
from app.core.errors import InvalidInput
from app.core.rows import Rows
from app.core.summaries.queries import Queries
from app.schemas.columns import Matrix, Relevances
from app.schemas.data import Weighted
from app.schemas.frame import Frame


class RankingData(Weighted):
    example = {"y_true": [[1, 0, 0], [0, 1, 1]], "y_score": [[0.75, 0.5, 1], [1, 0.2, 0.1]]}

    y_true: Relevances = Field(description="For each query, the relevance of each item.")
    y_score: Matrix = Field(description="For each query, the score of each item.")

    def encode(self, frame: Frame) -> tuple[Rows, Datasets, Datasets]:
        rows = self.complete_rows(frame)
        if frame.numbers["y_true"].ndim != 2:
            detail = "Send a row of items for each query. A single query is [[...]]."
            raise InvalidInput(detail, "y_true")
        y_true = frame.matrix("y_true")
        y_score = frame.matrix_like("y_score", "y_true")
        return rows, {Queries: Queries(rows, frame.limits, y_true, y_score)}, {}
