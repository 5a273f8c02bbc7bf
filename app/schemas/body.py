"""The base of all request schemas: strict about names and types, lenient about spelling."""

from collections.abc import Iterable, Iterator
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from app.core.errors import InvalidFields, InvalidInput, nearest, quote
from app.decoding.columns import Coded, Kind, Layout
from app.schemas.columns import Holds

_MOST_FAULTS = 10
_SYNONYMS = {  # scikit-learn's other names, which are spelt most like the wrong field
    **dict.fromkeys(("y_pred", "y_proba", "y_prob", "pred_decision"), "y_score"),
    "y_score": "y_pred",
    "y1": "y_true",
    "y2": "y_pred",
    "labels": "labels_pred",
}


class Body(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True, defer_build=True
    )

    @classmethod
    def parse(cls, fields: dict[str, Any]) -> Self:
        """Validate, with faults that say how to fix them and never echo the input."""
        unknown = [name for name in fields if name not in cls.model_fields]
        if unknown:
            raise InvalidFields([cls._unknown(name) for name in unknown[:_MOST_FAULTS]])
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            faults = error.errors(include_url=False, include_input=False)[:_MOST_FAULTS]
            raise InvalidFields(_merged(map(_fault, faults))) from None

    @classmethod
    @cache
    def layout(cls) -> Layout:
        return {name: _kind(forms) for name, forms in cls._forms().items()}

    @classmethod
    @cache
    def _forms(cls) -> dict[str, set[Any]]:
        return {
            name: {
                *_alternatives(field.annotation),
                *(m for m in field.metadata if type(m) is Holds),
            }
            for name, field in cls.model_fields.items()
        }

    @classmethod
    def _unknown(cls, name: str) -> InvalidInput:
        meant = _SYNONYMS.get(name, name)
        hint = nearest(meant if meant in cls.model_fields else name, cls.model_fields)
        if name in ("group_by", "metrics", "threshold"):
            hint += " This one may be for the family's evaluate route."
        return InvalidInput(f"Unknown field {quote(name)}. {hint}", name)

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Go sends an absent field as null. R boxes single values and unboxes short lists."""
        layout = cls.layout()
        respelt = {}
        for name, value in fields.items():
            if layout.get(name) in ("option", "list"):
                value = _option(name, value, cls._forms()[name])
            if value is not None or name == "average":  # there, null asks for each class's figure
                respelt[name] = value
        return respelt


def _option(name: str, value: Any, forms: set[Any]) -> Any:
    if isinstance(value, np.ndarray | Coded):
        value = value.tolist()
    if (
        isinstance(value, list)
        and len(value) == 1
        and (list not in forms or _is_word(value[0], forms))
    ):
        value = value[0]
    if isinstance(value, bool) and bool not in forms and list not in forms:
        raise InvalidInput("This option takes no true or false.", name)
    if list in forms and not isinstance(value, list | None) and not _is_word(value, forms):
        return [value]
    return value


def _is_word(value: Any, forms: set[Any]) -> bool:
    """Whether an option that takes a list or a name was given a name."""
    return Literal in forms and isinstance(value, str) and value[:1].isalpha()


def _alternatives(annotation: Any) -> Iterator[Any]:
    """The outer types that an annotation allows, and any `Holds` on them."""
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if origin is Annotated:
        yield from _alternatives(arguments[0])
        yield from (each for each in arguments[1:] if type(each) is Holds)
    elif origin in (Union, UnionType):
        for each in arguments:
            yield from _alternatives(each)
    else:
        yield origin or annotation


def _kind(forms: set[Any]) -> Kind:
    held = [form.kind for form in forms if type(form) is Holds]
    return held[0] if held else "list" if list in forms else "option"


def _merged(faults: Iterable[InvalidInput]) -> list[InvalidInput]:
    """pydantic reports each arm of a union apart."""
    details: dict[tuple[str | int, ...], str] = {}
    for fault in faults:
        before = details.get(fault.path)
        wanted = fault.detail.removeprefix("Input should be ")
        details[fault.path] = f"{before[:-1]}, or {wanted}" if before else fault.detail
    return [InvalidInput(detail, *path) for path, detail in details.items()]


def _fault(error: ErrorDetails) -> InvalidInput:
    # Past the field's name, pydantic's text steps name the arms of a union, not the request.
    path = [*error["loc"][:1], *(step for step in error["loc"][1:] if isinstance(step, int))]
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, InvalidInput):
        return InvalidInput(cause.detail, *path, *cause.path)
    if error["type"] == "missing":
        return InvalidInput(f"{path[0]} is required. Add it to the request.", *path)
    return InvalidInput(f"{error['msg']}.", *path)
