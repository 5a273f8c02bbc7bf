"""What a table holds."""

from fastapi import APIRouter, Request, Response

from app.core.budget import Budget
from app.decoding.description import TableSummary, summarise
from app.decoding.payload import Payload
from app.http.intake import with_body
from app.http.openapi.declarations import Exchange, reads_body
from app.http.writing import json_response
from app.operations.validation import validate
from app.schemas.tables import TableRequest

router = APIRouter(tags=["tables"])


@router.post(
    "/v1/tables/columns",
    operation_id="table_columns",
    summary="columns",
    response_model=TableSummary,
)
@reads_body(lambda: Exchange([TableRequest]))
async def table_columns(request: Request) -> Response:
    """A table's columns: their names, kinds and a few values."""
    return await with_body(request, _describe)


def _describe(payload: Payload, budget: Budget) -> Response:
    table = validate(payload, TableRequest, budget).body.table
    return json_response(summarise(table, budget), budget)
