"""The routes that give a monitor's rows back, and that erase some."""

from collections.abc import AsyncIterator
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse

from app.core.budget import Budget
from app.http.access import may_read, may_write
from app.http.openapi.declarations import MONITOR_PROBLEMS, Exchange, problem_response, reads_query
from app.http.row_formats import ROW_WRITERS
from app.http.store_calls import call_store, held_snapshot, write_store
from app.http.writing import preferred_type
from app.routes.monitoring import MonitorName, parameters_of
from app.schemas.row_queries import ChosenRows, Erasure, ListedRows, StoredRow

if TYPE_CHECKING:
    from app.monitors.export import Export
    from app.monitors.store import Store

router = APIRouter(prefix="/v1/monitors", tags=["monitors"], responses=MONITOR_PROBLEMS)

_Piece = tuple[bytes, "Export | None"]  # of the answer, and what is left after it

_OTHER_TYPES = ("application/x-ndjson", "application/vnd.apache.parquet")
_FILE = {"schema": {"type": "string", "format": "binary"}}


@router.get(
    "/{name}/rows",
    operation_id="list_rows",
    dependencies=[Depends(may_read)],
    response_model=list[StoredRow],
    responses={
        200: {"content": dict.fromkeys(_OTHER_TYPES, _FILE)},
        406: problem_response("Accept names none of the formats."),
    },
)
@reads_query(lambda: Exchange([]))
async def list_rows(
    name: MonitorName,
    declared: Annotated[ListedRows, Query()],
    request: Request,
    snapshot: Annotated[Any, Depends(held_snapshot)],
) -> Response:
    """The stored rows, as JSON records, NDJSON or Parquet by `Accept`. `predictions` takes them."""
    media_type = preferred_type(request, list(ROW_WRITERS))
    if media_type is None:
        raise HTTPException(406, f"Accept one of application/json, {', '.join(_OTHER_TYPES)}.")
    writer = ROW_WRITERS[media_type]()

    def next_piece(export: "Export", _store: "Store", budget: Budget) -> _Piece:
        with snapshot.reading() as connection:
            page, rest = export.page(connection, budget)
        return writer.write(page, is_last=rest is None), rest

    def begin(store: "Store", budget: Budget) -> _Piece:
        export = store.export(name, declared, parameters_of(request), snapshot)
        return next_piece(export, store, budget)

    async def pieces(piece: bytes, rest: "Export | None") -> AsyncIterator[bytes]:
        yield piece
        while rest:
            piece, rest = await call_store(request, partial(next_piece, rest))
            yield piece

    first, rest = await call_store(request, begin)
    return StreamingResponse(pieces(first, rest), media_type=media_type, headers={"Vary": "Accept"})


@router.delete("/{name}/rows", operation_id="delete_rows", dependencies=[Depends(may_write)])
@reads_query(lambda: Exchange([]))
async def delete_rows(
    name: MonitorName, declared: Annotated[ChosenRows, Query()], request: Request
) -> Erasure:
    """Erase the chosen rows, with their ids, features, waiting labels and unused values."""
    given = parameters_of(request)
    return await write_store(
        request, name, lambda store, _, budget: store.erase(name, declared, given, budget)
    )
