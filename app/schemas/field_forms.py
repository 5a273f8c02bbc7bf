"""What a field's annotation allows, for the decoders and for clients that box their options."""

from collections.abc import Iterator
from dataclasses import dataclass
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import numpy as np
from pydantic.fields import FieldInfo

from app.core.columns import Coded
from app.core.errors import InvalidInput
from app.core.options import Handling
from app.decoding.layout import Kind
from app.schemas.column_types import Holds


@dataclass(frozen=True)
class FieldForm:
    name: str
    kind: Kind
    takes_booleans: bool
    takes_names: bool
    null_spells_none: bool

    @classmethod
    def of(cls, name: str, field: FieldInfo) -> "FieldForm":
        parts = [*_alternatives(field.annotation), *field.metadata]
        kind: Kind = "list" if list in parts else "option"
        kind = next((part.kind for part in parts if isinstance(part, Holds)), kind)
        return cls(name, kind, bool in parts, Literal in parts, Handling.NULL_SPELLS_NONE in parts)

    def respelt(self, value: Any) -> Any:
        """R sends a single value as a list of one, and a list of one as its bare value."""
        if isinstance(value, np.ndarray | Coded):
            value = value.tolist()
        if isinstance(value, list):
            if len(value) != 1 or self._belongs_in_a_list(value[0]):
                return value
            value = value[0]
        if value is None:
            return "none" if self.null_spells_none else None
        if self._belongs_in_a_list(value):
            return [value]
        if isinstance(value, bool) and not self.takes_booleans:
            raise InvalidInput("This option takes no true or false.", self.name)
        return value

    def _belongs_in_a_list(self, value: Any) -> bool:
        """Some options take either a list of numbers or a name."""
        is_name = self.takes_names and isinstance(value, str) and value[:1].isalpha()
        return self.kind == "list" and not is_name


def _alternatives(annotation: Any) -> Iterator[Any]:
    """The outer types that an annotation allows, and the markers on them."""
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if origin is Annotated:
        yield from _alternatives(arguments[0])
        yield from arguments[1:]
    elif origin in (Union, UnionType):
        for each in arguments:
            yield from _alternatives(each)
    else:
        yield origin or annotation
