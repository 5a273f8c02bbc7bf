"""Requests about ranked lists: as scores, as lists of ids, or as a row for each item."""

from typing import Self

from pydantic import Field, model_validator

from app.core.errors import InvalidInput
from app.prepare.data_options import Ties
from app.schemas.column_types import GradeLists, IdLists, ItemIds, QueryKeys, Relevances, ScoreRows
from app.schemas.data import Compared, Grouped, LabelSeparator, Uncertain, Weighted

_SHAPES = "Send y_true and y_score, or else retrieved and relevant."


class RankingData(Weighted):
    example = {"y_true": [[1, 0, 0], [0, 1, 1]], "y_score": [[0.75, 0.5, 1], [1, 0.2, 0.1]]}

    y_true: Relevances | None = Field(
        None, description="The relevance of each item: a row for each query, or a long column."
    )
    y_score: ScoreRows | None = Field(None, description="Each item's score, shaped as y_true.")
    query: QueryKeys | None = Field(None, description="In a long table, the query of each row.")
    item: ItemIds | None = Field(None, description="In a long table, the id of each row's item.")
    retrieved: IdLists | None = Field(None, description="For each query, ids with the best first.")
    relevant: IdLists | None = Field(None, description="For each query, the relevant ids.")
    relevance: GradeLists | None = Field(None, description="A grade for each id of relevant.")
    ties: Ties = Field(
        "average", description="Average over the orders of equal scores, or follow trec_eval's."
    )
    label_separator: LabelSeparator = None

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        given = self.model_fields_set
        of_ids = sorted(given & {"retrieved", "relevant", "relevance", "baseline_retrieved"})
        of_scores = sorted(given & {"y_true", "y_score", "baseline_score"})
        needed = self._needed(has_ids=len(of_ids) > len(of_scores))
        if absent := [field for field in needed if field not in given]:
            raise InvalidInput(f"{absent[0]} is required. {_SHAPES}", absent[0])
        if of_ids and of_scores:
            stray = (of_scores if "retrieved" in needed else of_ids)[0]
            detail = (
                f"{_SHAPES} Remove {stray} or, for a table, add an empty {stray}= to the query."
            )
            raise InvalidInput(detail, stray)
        return self

    def _needed(self, *, has_ids: bool) -> list[str]:
        return ["retrieved", "relevant"] if has_ids else ["y_true", "y_score"]


class RankingEvaluation(Grouped, Uncertain, RankingData):
    example = {"retrieved": [["a", "b", "c"], ["d", "a"]], "relevant": [["b", "e"], ["d"]]}


class RankingComparison(Compared, RankingData):
    example = RankingEvaluation.example | {"baseline_retrieved": [["c", "a", "b"], ["a", "d"]]}

    baseline_score: ScoreRows | None = Field(None, description="The other model's y_score.")
    baseline_retrieved: IdLists | None = Field(None, description="The other model's retrieved.")

    def _needed(self, *, has_ids: bool) -> list[str]:
        baseline = "baseline_retrieved" if has_ids else "baseline_score"
        return [*super()._needed(has_ids=has_ids), baseline]
