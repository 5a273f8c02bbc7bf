"""Who may use the monitors: the holder of a token, or, where none is set, this machine."""

from functools import lru_cache
from hashlib import sha256
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import HTTPException
from fastapi.requests import HTTPConnection
from fastapi.security import HTTPBearer
from pydantic import SecretStr

from app.core.messages import quote
from app.settings import Settings

_SET_A_TOKEN = (
    "Start the service with SCORELINE_TOKEN set to a long random secret, "
    "and send the header Authorization: Bearer TOKEN."
)
_PROXY_HEADERS = ("forwarded", "via", "x-real-ip")


class Guard(HTTPBearer):
    """A dependency that refuses whoever may not read, or write."""

    def __init__(self, *, writes: bool) -> None:
        description = "SCORELINE_TOKEN; to read, also SCORELINE_READ_TOKEN."
        super().__init__(scheme_name="token", description=description, auto_error=False)
        self.writes = writes

    async def __call__(self, request: HTTPConnection) -> None:
        settings: Settings = request.app.state.settings
        if not (settings.token or settings.read_token):
            return _check_is_local(request, settings)
        credentials = await super().__call__(request)
        sent = credentials.credentials if credentials else ""
        may_write = _matches(sent, settings.token)
        may_read = _matches(sent, settings.read_token)
        if not (may_write or may_read):
            detail = "The token is wrong." if sent else "Send Authorization: Bearer TOKEN."
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        if self.writes and not may_write:
            raise HTTPException(403, "This token only reads. To write, send SCORELINE_TOKEN.")
        return None


may_read = Guard(writes=False)
may_write = Guard(writes=True)


def _matches(sent: str, token: SecretStr | None) -> bool:
    """Digests are of one length, so the time taken says nothing of the token's."""
    secret = token.get_secret_value().strip() if token else ""
    ours = sha256(secret.encode())
    theirs = sha256(sent.encode("latin-1"))
    return compare_digest(ours.digest(), theirs.digest()) and bool(secret)


def _check_is_local(request: HTTPConnection, settings: Settings) -> None:
    """A web page can reach loopback too: by its own name resolved to it, or across origins."""
    if not _is_loopback(settings.host):
        detail = "On an address that others can reach, the monitors need a token."
        raise HTTPException(403, f"{detail} {_SET_A_TOKEN}")
    if sign := _sign_of_a_proxy(request):
        detail = f"With no token, the monitors refuse what may have come through a proxy ({sign})."
        raise HTTPException(403, f"{detail} {_SET_A_TOKEN}")
    host = request.headers.get("host", "")
    origin = request.headers.get("origin")
    own = (None, f"http://{host}", *settings.cors_origins)
    if not _is_loopback(_name_of(host)) or origin not in own:
        detail = "With no token, the monitors answer no other Host or Origin than localhost."
        raise HTTPException(403, f"{detail} {_SET_A_TOKEN}")


def _sign_of_a_proxy(request: HTTPConnection) -> str | None:
    """A proxy on this machine makes anybody's request a local one."""
    for name in request.headers:
        if name in _PROXY_HEADERS or name.startswith("x-forwarded-"):
            return f"the header {quote(name)}"
    # Unless it is told otherwise, nginx adds no header, and speaks this version.
    return "HTTP/1.0" if request.scope["http_version"] == "1.0" else None


def _name_of(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


@lru_cache(maxsize=16)
def _is_loopback(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"
