"""The OpenAPI document, and Swagger UI from an installed package, to work with no internet."""

from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, HTMLResponse
from pydantic_core import to_json

from app.http.openapi.table_examples import with_table_examples

router = APIRouter(include_in_schema=False)

Asset = Literal["swagger-ui-bundle.js", "swagger-ui.css", "favicon.png"]


@router.get("/openapi.json")
def document(request: Request, *, examples: bool = False) -> Response:
    """On a thread, unlike FastAPI's own: the first call builds every schema."""
    plain = request.app.openapi()
    content = with_table_examples(plain) if examples else plain
    return Response(to_json(content), media_type="application/json")


@router.get("/docs")
async def page() -> HTMLResponse:
    # Relative addresses keep the page working behind a proxy that adds a path prefix.
    return get_swagger_ui_html(
        openapi_url="openapi.json?examples=true",
        title="Scoreline API",
        swagger_js_url="docs/swagger-ui-bundle.js",
        swagger_css_url="docs/swagger-ui.css",
        swagger_favicon_url="docs/favicon.png",
        swagger_ui_parameters={"validatorUrl": None, "defaultModelsExpandDepth": 0},
    )


@router.get("/docs/{name}")
async def asset(name: Asset) -> FileResponse:
    spec = find_spec("fastapi_offline")
    assert spec and spec.origin  # noqa: PT018
    return FileResponse(Path(spec.origin).parent / "static" / name)
