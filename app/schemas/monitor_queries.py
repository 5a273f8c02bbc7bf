"""Query strings for reading a monitor. Whatever they do not name is an option of `evaluate`."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.core.errors import InvalidInput, listing, nearest, quote
from app.schemas.batches import segment_value
from app.schemas.data import Level
from app.schemas.monitors import MonitorDefinition
from app.schemas.requests import EVALUATIONS, evaluation_request
from app.schemas.times import END_OF_TIME, Timezone, duration, instant

_FILTER = "segment."
_SHARED = {
    "confidence",
    "n_resamples",
    "random_state",
    "pos_label",
    "threshold",
    "frequency_weights",
}

Parameters = Iterable[tuple[str, str]]


@dataclass(frozen=True)
class Query:
    start: int
    end: int
    filters: dict[str, list[str]]  # per segment, the texts that were given for it
    group_by: list[str]
    options: dict[str, Any]  # fields of an `evaluate` request


def split(texts: Iterable[str]) -> list[str]:
    return [item.strip() for text in texts for item in text.split(",") if item.strip()]


def filter_values(text: str, known: Collection[str]) -> Iterator[str | None]:
    """A list with commas. Items that together spell one of the segment's values are that one."""
    items = text.split(",")
    start = 0
    longest = 1 + max((value.count(",") for value in known), default=0)
    while start < len(items):
        runs = (",".join(items[start : start + n]) for n in range(longest, 1, -1))
        found = next((run for run in runs if run in known), items[start])
        yield segment_value(found if found in known else found.strip())
        start += 1 + found.count(",")


class ReportParameters(BaseModel):
    model_config = ConfigDict(extra="allow")

    start: str | None = Field(
        None, alias="from", description="RFC 3339 or epoch milliseconds, inclusive."
    )
    end: str | None = Field(
        None, alias="to", description="RFC 3339 or epoch milliseconds, exclusive."
    )
    timezone: Timezone | None = Field(None, description="For a from or to that has no offset.")
    metrics: list[str] = Field([], description="By default, the usual ones that the data allows.")
    group_by: list[str] = Field([], description="Segments. Each combination gets its own figures.")
    confidence: Level | None = Field(None, description="Adds an interval at this level.")

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A dashboard's variable that has no value is sent as an empty one."""
        return {name: value for name, value in given.items() if value != ""}

    def query(self, definition: MonitorDefinition, parameters: Parameters) -> Query:
        filters: dict[str, list[str]] = {}
        options: dict[str, Any] = {}
        for name, text in parameters:
            if name.startswith(_FILTER):
                if text.strip():  # a dashboard's "All" is an empty value
                    segment = _segment(name.removeprefix(_FILTER), definition, name)
                    filters.setdefault(segment, []).append(text)
            elif text and name not in self._own_names():
                options[self._option(name, definition)] = None if text == "null" else text
        options |= {"metrics": split(self.metrics) or None, "confidence": self.confidence}
        group_by = [_segment(name, definition, "group_by") for name in split(self.group_by)]
        start = self._time(self.start, "from") or 0
        end = self._time(self.end, "to") or END_OF_TIME
        if start > end:
            raise InvalidInput("The range ends before it starts. Swap from and to.", "to")
        return Query(start, end, filters, list(dict.fromkeys(group_by)), options)

    @classmethod
    def _own_names(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    def _option(self, name: str, definition: MonitorDefinition) -> str:
        fields = evaluation_request(definition.task).model_fields.keys()
        allowed = fields - (EVALUATIONS[definition.task].model_fields.keys() - _SHARED)
        if name not in allowed:
            filters = [_FILTER + segment for segment in definition.segments]
            meant = _FILTER + name if name in definition.segments else name
            hint = nearest(meant, [*self._own_names(), *filters, *sorted(allowed)])
            raise InvalidInput(f"Unknown parameter {quote(name)}. {hint}", name)
        return name

    def _time(self, text: str | None, name: str) -> int | None:
        if not text:
            return None
        if text[-6:-5] == " " and ":" in text[:-6]:  # an offset's + that was not escaped
            text = f"{text[:-6]}+{text[-5:]}"
        try:
            return instant(text, self.timezone)
        except InvalidInput as error:
            raise InvalidInput(error.detail, name) from None


class SeriesParameters(ReportParameters):
    step: str = Field(
        "auto",
        description="A window's length, such as 5m, 1h or 1d. auto gives about 100 or fewer.",
    )

    def step_length(self) -> int | None:
        try:
            return None if self.step == "auto" else duration(self.step)
        except InvalidInput as error:
            raise InvalidInput(error.detail, "step") from None


def _segment(name: str, definition: MonitorDefinition, parameter: str) -> str:
    if name not in definition.segments:
        known = listing(definition.segments) or "none"
        raise InvalidInput(f"{quote(name)} is not a segment. This monitor has {known}.", parameter)
    return name
