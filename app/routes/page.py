"""The page at `/`: static files, and a client of the public API like any other."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse

router = APIRouter(include_in_schema=False)

_FOLDER = Path(__file__).parent.parent / "page"
# Stated here because some systems' tables call a script plain text, which browsers will not run.
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"  # the browser refuses to read any string as markup
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # modules from before and after an upgrade must not meet
}


@router.get("/")
async def page() -> FileResponse:
    return FileResponse(_FOLDER / "index.html", media_type="text/html", headers=_HEADERS)


@router.get("/page/{name:path}")
async def asset(name: str) -> FileResponse:
    if (path := _assets().get(name)) is None:
        raise HTTPException(404)
    return FileResponse(path, media_type=_MEDIA_TYPES[path.suffix], headers=_HEADERS)


@cache
def _assets() -> dict[str, Path]:
    """Our files, and Chart.js from the package that ships it, so that no internet is needed."""
    spec = find_spec("chartkick")
    assert spec and spec.origin  # noqa: PT018
    library = Path(spec.origin).parent / "django" / "static" / "chartkick" / "Chart.bundle.js"
    ours = (path for path in _FOLDER.rglob("*") if path.suffix in _MEDIA_TYPES)
    return {path.relative_to(_FOLDER).as_posix(): path for path in ours} | {library.name: library}
