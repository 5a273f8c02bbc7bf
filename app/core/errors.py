"""Every way in which the service refuses a request."""

from collections.abc import Iterable
from difflib import get_close_matches

from app.core.arrays import Bools

_LONGEST_QUOTE = 40
_LONGEST_LISTING = 12
_LEAST_LIKENESS = 0.6


class Refusal(Exception):
    """A request that will not be answered. `path` leads to the part of it that is at fault."""

    def __init__(self, detail: str, *path: str | int) -> None:
        super().__init__(detail)
        self.detail = detail.rstrip()  # it may end with a hint that turned out empty
        self.path = path


class Unreadable(Refusal):
    """The body is not what its format requires."""


class UnknownFormat(Refusal):
    """The body is in a format or encoding that the service does not read."""


class InvalidInput(Refusal, ValueError):
    """The body was read, and its content breaks a rule."""


class UnsuitedData(InvalidInput):
    """The data is valid, but one metric cannot take it. Other metrics may still be computed."""


class UnsuitedRows(UnsuitedData):
    """Only some rows are unsuited, so groups that have none of them can still be scored."""

    def __init__(self, detail: str, *path: str | int, rows: Bools) -> None:
        super().__init__(detail, *path)
        self.rows = rows


class InvalidFields(Refusal):
    """Several fields break rules at once."""

    def __init__(self, faults: list[InvalidInput]) -> None:
        super().__init__(faults[0].detail, *faults[0].path)
        self.faults = faults


class LimitExceeded(Refusal):
    """The request is larger than the operator allows."""


class NotFound(Refusal):
    """There is no such monitor, or segment."""


class Conflict(Refusal):
    """The request is at odds with what is stored."""


class Unavailable(Refusal):
    """The request is fine, and may succeed later."""


def quote(value: object) -> str:
    """Show a user's value in a message, cut short so that no error echoes a payload."""
    text = ascii(value) if isinstance(value, str) and not value.isprintable() else repr(value)
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"


def listing(values: Iterable[object]) -> str:
    items = list(values)
    shown = ", ".join(map(quote, items[:_LONGEST_LISTING]))
    hidden = len(items) - _LONGEST_LISTING
    return f"{shown} and {hidden:,} more" if hidden > 0 else shown


def nearest(name: str, valid: Iterable[str]) -> str:
    """A sentence that points to a valid name, or nothing if none is near."""
    found = nearest_name(name, valid)
    return f"The nearest valid name is {found!r}." if found else ""


def nearest_name(name: str, valid: Iterable[str]) -> str | None:
    """The valid name that `name` abbreviates, or else one that is spelt much like it."""
    asked = name[:100].lower()
    names = sorted(valid)
    if spelt_out := [each for each in names if asked in _abbreviations(each)]:
        return get_close_matches(asked, spelt_out, n=1, cutoff=0)[0]
    return next(iter(get_close_matches(asked, names, n=1, cutoff=_LEAST_LIKENESS)), None)


def _abbreviations(name: str) -> set[str]:
    words = name.removesuffix("_score").split("_")
    return {"".join(word[:1] for word in words), "_".join(words), *words[:2]}
