"""The query string: options, and the names of the columns that hold each field."""

from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import parse_qs

from app.core.errors import InvalidInput
from app.core.messages import nearest, quote
from app.decoding.layout import COLUMN_KINDS, OPTION_KINDS, Kind, Layout

Mark = Literal[".", ","]
Parameters = dict[str, list[str]]

DECIMAL = "decimal"  # describes the file, so it is no field of any request
MARKS: dict[str, Mark] = {"point": ".", "comma": ","}


def read_parameters(text: str) -> Parameters:
    """`text` has a character for each byte that was sent."""
    if not text:
        return {}
    return parse_qs(text.encode("latin-1").decode(errors="replace"), keep_blank_values=True)


def read_option(name: str, values: list[str], kind: Kind) -> Any:
    if kind == "list":  # repeating the parameter is the way to send an item with a comma
        return values if len(values) > 1 else values[0].split(",")
    if len(set(values)) > 1:
        raise InvalidInput("The query gives this option two values. Keep one.", name)
    return None if values[0] == "null" else values[0]


@dataclass
class Query:
    layout: Layout
    options: dict[str, Any] = field(default_factory=dict)
    mapping: dict[str, list[str]] = field(default_factory=dict)  # the columns named for a field
    decimal: Mark | None = None

    @classmethod
    def parse(cls, text: str, layout: Layout) -> "Query":
        query = cls(layout)
        for name, values in read_parameters(text).items():
            query._add(name, values)
        return query

    def names(self) -> set[str]:
        """Every name that a wanted column may have."""
        values = [value for values in self.mapping.values() for value in values if value]
        unmapped = [name for name in self.column_fields() if name not in self.mapping]
        return {*unmapped, *values, *(part for value in values for part in value.split(","))}

    def kind_of(self, field: str) -> Kind:
        """Joined tags and a model's free answers are no labels yet, so no reader judges them."""
        kind = self.layout[field]
        if field.endswith("_pred") and self.options.get("unknown_predictions"):
            return "keys"
        return "ids" if kind == "labels" and self.options.get("label_separator") else kind

    def field_for_spare_columns(self) -> str | None:
        """The field that takes a table's other columns, unless the query names some for it."""
        fields = (name for name, kind in self.layout.items() if kind == "features")
        return next((name for name in fields if name not in self.mapping), None)

    def column_fields(self) -> list[str]:
        return [name for name, kind in self.layout.items() if kind in COLUMN_KINDS]

    def _add(self, name: str, values: list[str]) -> None:
        kind = self.layout.get(name)
        if kind in COLUMN_KINDS:
            self.mapping[name] = values
        elif kind in OPTION_KINDS:
            self.options[name] = read_option(name, values, kind)
        elif name == DECIMAL:
            self.decimal = MARKS.get(read_option(name, values, "option"))
            if self.decimal is None:
                raise InvalidInput("The decimal mark is 'point' or 'comma'.", name)
        else:
            hint = nearest(name, {*self.layout, DECIMAL} - {"table"})
            raise InvalidInput(f"Unknown query parameter {quote(name)}. {hint}", name)
