"""The stored rows that a request chooses, to read them or to erase them."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection

from app.core.arrays import Array
from app.core.budget import Budget
from app.decoding.query import Parameters
from app.monitors.definition import Definition
from app.monitors.monitor_query import FILTER, read_query, unknown_parameter
from app.monitors.segment_filter import SegmentFilter
from app.monitors.storage import waiting
from app.monitors.storage.blocks import where
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.stored_ids import StoredIds
from app.monitors.storage.stored_records import StoredRecords, is_within
from app.prepare.ids import integer_spellings, is_storable
from app.schemas.monitor_queries import RangeParameters
from app.schemas.row_queries import ChosenRows


@dataclass(frozen=True)
class RowSelection:
    start: int
    end: int
    filters: dict[str, list[str]]
    ids: list[str]  # as given. None at all leaves the ids open
    splits_phrases: bool = True  # whether a comma with a space after it may part two values

    @classmethod
    def of(cls, declared: ChosenRows, given: Parameters, definition: Definition) -> "RowSelection":
        filters = {name: texts for name, texts in given.items() if name not in declared.names()}
        for name in filters:
            if not name.startswith(FILTER):
                raise unknown_parameter(name, declared.names(), definition)
        times = {"from": declared.start, "to": declared.end, "timezone": declared.timezone}
        query = read_query(RangeParameters.model_validate(times), filters, definition)
        return cls(query.start, query.end, query.filters, [id for id in declared.id if id.strip()])

    def records(
        self, connection: Connection, monitor: Monitor, first: int = 0, budget: Budget | None = None
    ) -> Iterator[Array]:
        """A part at a time, by rising address from `first` on. Those of weight 0 are among them."""
        stored = StoredRecords(connection, monitor, budget)
        lowest, end = stored.addresses_of(self.start, self.end)
        first = max(first, lowest)
        if self.ids:
            ids = self.stored_ids(connection, monitor)
            _, addresses = StoredIds(connection, monitor).look_up(ids)
            found = stored.find(addresses[addresses >= first])
            parts: Iterator[Array] = (part for _, part in found)
        else:
            parts = stored.scan(first, end)
        chosen = SegmentFilter(connection, monitor, self.filters, self.splits_phrases)
        return (chosen.apply(where(part, is_within(part, self.start, self.end))) for part in parts)

    def stored_ids(self, connection: Connection, monitor: Monitor) -> list[str]:
        """Text that is no stored id may be a list of them, or an integer as a float."""
        known = _known(connection, monitor, self.ids)
        lists = (text for text in self.ids if self.splits_phrases or ", " not in text)
        items = [item for text in lists if text not in known for item in text.split(",")]
        known |= _known(connection, monitor, items)
        others = [item.strip() for item in items if item not in known]
        known |= _known(connection, monitor, [*others, *integer_spellings(others).values()])
        return sorted(known)


def _known(connection: Connection, monitor: Monitor, texts: list[str]) -> set[str]:
    ids = list(set(filter(is_storable, texts)))
    places, _ = StoredIds(connection, monitor).look_up(ids)
    return {*(ids[place] for place in places.tolist()), *waiting.look_up(connection, monitor, ids)}
