"""Every way in which the service refuses a request."""

from collections.abc import Sequence
from typing import Self

from app.core.arrays import Bools
from app.core.messages import clip


class Refusal(Exception):
    """A request that will not be answered. `path` leads to the part of it that is at fault."""

    def __init__(self, detail: str, *path: str | int) -> None:
        super().__init__(detail)
        self.detail = detail.rstrip()  # it may end with a hint that turned out empty
        self.path = path
        self.options: tuple[str, ...] = ()

    def offering(self, *options: str) -> Self:
        """Name the options that the detail gives as a way on, for a client to offer as buttons."""
        self.options += options
        return self

    @property
    def faults(self) -> Sequence["Refusal"]:
        return [self]

    @property
    def pointer(self) -> str:
        """The path as a JSON Pointer."""
        steps = (clip(str(step), 60).replace("~", "~0").replace("/", "~1") for step in self.path)
        return "".join(f"/{step}" for step in steps)

    @property
    def message(self) -> str:
        return f"{self.pointer}: {self.detail}" if self.path else self.detail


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
        self._faults = faults
        self.options = faults[0].options

    @property
    def faults(self) -> Sequence[InvalidInput]:
        return self._faults


class LimitExceeded(Refusal):
    """The request is larger than the operator allows."""


class NotFound(Refusal):
    """There is no such monitor, or segment."""


class Conflict(Refusal):
    """The request is at odds with what is stored."""


class Unavailable(Refusal):
    """The request is fine, and may succeed later."""
