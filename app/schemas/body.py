"""The base of all request schemas: strict about names and types, lenient about spelling."""

from functools import cache
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from app.core.errors import InvalidFields, InvalidInput
from app.decoding.layout import COLUMN_KINDS, OPTION_KINDS, Layout
from app.schemas.faults import MOST_FAULTS, explained, unknown_field
from app.schemas.field_forms import FieldForm


class Body(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True, defer_build=True
    )

    @classmethod
    def parse(cls, fields: dict[str, Any]) -> Self:
        """Validate, with faults that say how to fix them and never echo the input."""
        known = cls.layout()
        if unknown := [name for name in fields if name not in known]:
            raise InvalidFields([unknown_field(name, known) for name in unknown[:MOST_FAULTS]])
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise explained(error) from None

    @classmethod
    @cache
    def layout(cls) -> Layout:
        return {name: form.kind for name, form in cls._forms().items()}

    @classmethod
    @cache
    def column_fields(cls) -> list[str]:
        """The truth comes first, so that a message compares the others with it."""
        fields = [name for name, kind in cls.layout().items() if kind in COLUMN_KINDS]
        return sorted(fields, key=lambda name: not name.endswith("_true"))

    def require_either(self, one: str, other: str) -> None:
        if getattr(self, one) is None and getattr(self, other) is None:
            raise InvalidInput(f"Send {one}, {other} or both.", one)

    @classmethod
    @cache
    def _forms(cls) -> dict[str, FieldForm]:
        return {name: FieldForm.of(name, field) for name, field in cls.model_fields.items()}

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, fields: dict[str, Any]) -> dict[str, Any]:
        forms = cls._forms()
        respelt = {}
        for name, value in fields.items():
            form = forms[name]
            if form.kind in OPTION_KINDS:
                value = form.respelt(value)
            if value is not None:  # Go sends an absent field as null
                respelt[name] = value
        return respelt
