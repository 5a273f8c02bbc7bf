"""A request's fields, still able to say where in the body each came from."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from app.core.errors import InvalidFields, InvalidInput


@dataclass(frozen=True)
class Decoded:
    fields: dict[str, Any]
    doubtful: Collection[str] = field(default=(), kw_only=True)  # may be so named by chance

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Restate a refusal of the fields in the terms of the body, such as its line and column."""
        try:
            yield
        except InvalidInput as fault:
            raise self.restate(fault) from None
        except InvalidFields as refusal:
            raise InvalidFields(list(map(self.restate, refusal.faults))) from None

    def restate(self, fault: InvalidInput) -> InvalidInput:
        return fault
