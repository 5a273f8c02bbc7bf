"""Batches that were sent at about the same time: each is checked, and all are written together."""

from collections.abc import Sequence

from app.core.budget import Budget
from app.core.errors import Refusal, Unavailable
from app.core.resources import STORED_ROWS
from app.monitors.batch import Batch, SentBatch
from app.monitors.lone_rows import read_together
from app.monitors.storage.database import Database
from app.monitors.storage.deliveries import Delivery, deliver
from app.monitors.storage.monitor import Monitor
from app.operations.validation import Validated
from app.schemas.monitors import Receipt

_BYTES_TO_WRITE = 600  # for each row, beside copies of its values
_BYTES_OF_BLOCKS = 16 << 20  # that are rewritten at a time


def write_batches(
    database: Database, monitor: Monitor, batches: Sequence[SentBatch], budget: Budget
) -> list[Receipt | Refusal]:
    outcomes: dict[int, Receipt | Refusal] = {}
    sound = {}
    together = dict(read_together(batches, monitor.definition, budget))
    for place, (payload, read, key) in enumerate(batches):
        try:
            validated = together.get(place) or read(payload, monitor.definition, budget)
        except Refusal as refusal:
            outcomes[place] = refusal
        else:
            sound[place] = Validated(Delivery(validated.body, key), validated.decoded)
    if sound:
        budget.reserve(STORED_ROWS, _memory(monitor, [each.body.batch for each in sound.values()]))
        # Work that makes way begins again, which it must not once any batch is stored.
        written = _commit(database, monitor, list(sound.values()), Budget(budget.limits))
        outcomes.update(zip(sound, written, strict=True))
    return [outcomes[place] for place in range(len(batches))]


def _commit(
    database: Database, monitor: Monitor, group: list[Validated[Delivery]], budget: Budget
) -> Sequence[Receipt | Refusal]:
    try:
        with database.writing() as connection:
            if len(group) > 1:
                return deliver(connection, monitor, [each.body for each in group], budget)
            with group[0].decoded.explaining():
                return deliver(connection, monitor, [group[0].body], budget)
    except Refusal as refusal:
        # One batch's fault is not the others'. A failed commit may have gone through.
        if len(group) == 1 or isinstance(refusal, Unavailable):
            return [refusal] * len(group)
    return [_commit(database, monitor, [each], budget)[0] for each in group]


def _memory(monitor: Monitor, batches: list[Batch]) -> int:
    n_rows = sum(batch.n_rows for batch in batches)
    values = sum(column.nbytes for batch in batches for column in batch.columns.values())
    values += 8 * n_rows * len(monitor.definition.segments + monitor.definition.features)
    return n_rows * _BYTES_TO_WRITE + 4 * values + min(_BYTES_OF_BLOCKS, n_rows << 16)
