"""The stored rows that a request chooses, to read them or to erase them."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection

from app.core.arrays import Array
from app.core.errors import InvalidInput
from app.core.messages import nearest, quote
from app.decoding.query import Parameters
from app.monitors.definition import Definition
from app.monitors.monitor_query import read_query
from app.monitors.segment_filter import SegmentFilter
from app.monitors.storage import waiting
from app.monitors.storage.blocks import where
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.records import Records, is_within
from app.monitors.storage.stored_ids import StoredIds
from app.prepare.ids import integer_spellings, is_storable
from app.schemas.monitor_queries import RangeParameters
from app.schemas.monitor_rows import ChosenRows


@dataclass(frozen=True)
class RowSelection:
    start: int
    end: int
    filters: dict[str, list[str]]
    ids: list[str]  # as given. None at all leaves the ids open

    @classmethod
    def of(cls, named: ChosenRows, every: Parameters, definition: Definition) -> "RowSelection":
        filters = {name: texts for name, texts in every.items() if name not in named.names()}
        for name in filters:
            if not name.startswith("segment."):
                known = [*named.names(), *(f"segment.{each}" for each in definition.segments)]
                hint = nearest(f"segment.{name}" if name in definition.segments else name, known)
                raise InvalidInput(f"Unknown parameter {quote(name)}. {hint}", name)
        times = {"from": named.start, "to": named.end, "timezone": named.timezone}
        query = read_query(RangeParameters.model_validate(times), filters, definition)
        return cls(query.start, query.end, query.filters, [id for id in named.id if id.strip()])

    def records(self, connection: Connection, monitor: Monitor, first: int = 0) -> Iterator[Array]:
        """A part at a time, by rising address from `first` on. Those of weight 0 are among them."""
        stored = Records(connection, monitor)
        lowest, end = stored.addresses_of(self.start, self.end)
        first = max(first, lowest)
        if self.ids:
            _, addresses = StoredIds(connection, monitor).look_up(self.named(connection, monitor))
            parts: Iterator[Array] = (
                part for _, part in stored.find(addresses[addresses >= first])
            )
        else:
            parts = stored.scan(first, end)
        filtered = SegmentFilter(connection, monitor, self.filters).apply
        return (filtered(where(part, is_within(part, self.start, self.end))) for part in parts)

    def named(self, connection: Connection, monitor: Monitor) -> list[str]:
        """Text that is no stored id may be a list of them, or an integer as a float."""
        known = _known(connection, monitor, self.ids)
        items = [item for text in self.ids if text not in known for item in text.split(",")]
        known |= _known(connection, monitor, items)
        others = [item.strip() for item in items if item not in known]
        known |= _known(connection, monitor, [*others, *integer_spellings(others).values()])
        return sorted(known)


def _known(connection: Connection, monitor: Monitor, texts: list[str]) -> set[str]:
    ids = list(set(filter(is_storable, texts)))
    places, _ = StoredIds(connection, monitor).look_up(ids)
    return {*(ids[place] for place in places.tolist()), *waiting.look_up(connection, monitor, ids)}
