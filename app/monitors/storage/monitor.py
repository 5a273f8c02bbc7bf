"""One monitor: its definition, and the layout of its records."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, select, update

from app.core.arrays import Array, Ints
from app.core.caching import cached
from app.core.clock import DAY, HOUR, now
from app.core.errors import Conflict
from app.monitors.definition import Definition
from app.monitors.storage.sql_tables import monitors
from app.monitors.storage.statements import fetch

_BY_ID = select(monitors).where(monitors.c.id == bindparam("id"))
_LOCKED = _BY_ID.with_for_update()
_LOCKED_IF_FREE = _BY_ID.with_for_update(skip_locked=True)
_UPDATE = update(monitors).where(monitors.c.id == bindparam("monitor"))

_parse = lru_cache(maxsize=256)(Definition.from_json)


class Inputs(NamedTuple):
    """What each prediction holds. It is the same for all, as in one request to `evaluate`."""

    has_y_pred: bool = False
    n_scores: int = 0

    @property
    def names(self) -> list[Literal["y_pred", "y_score"]]:
        names: list[Literal["y_pred", "y_score"]] = ["y_pred"] if self.has_y_pred else []
        return [*names, "y_score"] if self.n_scores else names

    def __str__(self) -> str:
        scores = "one column" if self.n_scores == 1 else f"{self.n_scores} columns"
        return " and ".join(self.names).replace("y_score", f"{scores} of y_score")


@dataclass(frozen=True)
class Monitor:
    id: int
    name: str
    definition: Definition
    inputs: Inputs
    n_unmatched: int
    oldest_hour: int | None
    last_label_time: int | None
    created_time: int

    @classmethod
    def of(cls, row: Sequence[Any]) -> "Monitor":
        """From a row of the table `monitors`."""
        id, name, definition, has_y_pred, n_scores, *state = row
        return cls(id, name, _parse(definition), Inputs(bool(has_y_pred), n_scores), *state)

    def current(self, connection: Connection, *, lock: bool = False) -> "Monitor":
        """As this transaction sees it. The lock makes a monitor's writers take turns."""
        rows = fetch(connection, _LOCKED if lock else _BY_ID, id=self.id)
        if not rows:
            raise Conflict("The monitor was deleted or defined anew during this request.")
        return Monitor.of(*rows)

    def lock_if_free(self, connection: Connection) -> "Monitor | None":
        return next(map(Monitor.of, fetch(connection, _LOCKED_IF_FREE, id=self.id)), None)

    def update(self, connection: Connection, **values: Any) -> None:
        connection.execute(_UPDATE, {"monitor": self.id, **values})

    @cached
    def record(self) -> np.dtype[np.void]:
        """The stored form of a prediction. A change to it needs a migration.

        A class is its place in `labels`, y_true is NaN until it is known, and the segments'
        codes are in the order of their sorted names. A record of weight 0 is no row.
        """
        target = "<f4" if self.definition.task == "classification" else "<f8"
        return np.dtype(
            [
                ("timestamp", "<i8"),
                ("sample_weight", "<f8"),
                ("y_true", target),
                ("y_pred", target, (int(self.inputs.has_y_pred),)),
                ("y_score", "<f8", (self.inputs.n_scores,)),
                ("segments", "<u4", (len(self.definition.segments),)),
                ("is_actual", "?"),  # y_true came as an actual, which no prediction overrules
            ]
        )

    def segment_codes(self, records: Array, segment: str) -> Ints:
        return records["segments"][:, self.place_of(segment)].astype(np.intp)

    def place_of(self, segment: str) -> int:
        return sorted(self.definition.segments).index(segment)

    def first_hour_to_keep(self) -> int:
        """Retention goes by whole days, so that deleting is rare."""
        days = self.definition.retention_days
        return 0 if days is None else (now() // DAY - days) * DAY // HOUR

    def has_expired_rows(self) -> bool:
        return self.oldest_hour is not None and self.oldest_hour < self.first_hour_to_keep()
