"""Deleting chosen rows, and all that the store holds because of them."""

from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from app.core.budget import Budget
from app.core.clock import END_OF_TIME
from app.core.errors import InvalidInput
from app.decoding.query import Parameters
from app.monitors.row_selection import RowSelection
from app.monitors.storage import dictionary, waiting
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.stored_features import StoredFeatures, text_codes
from app.monitors.storage.stored_ids import StoredIds
from app.monitors.storage.stored_records import StoredRecords


def check_is_deliberate(given: Parameters) -> None:
    """A read takes an empty value for "all". Here it is more likely a variable that was not set."""
    for name, texts in given.items():
        if not all(map(str.strip, texts)):
            raise InvalidInput("The value is empty. Fill it in, or remove the parameter.", name)
    if not given.keys() - {"timezone"}:
        raise InvalidInput(
            "Choose the rows by id, segment.NAME, from or to. For all rows, delete the monitor."
        )


def erase(connection: Connection, locked: Monitor, chosen: RowSelection, budget: Budget) -> int:
    # Once "Acme, Inc." is gone, a repeat of the request must not go on to erase "Acme".
    chosen = replace(chosen, splits_phrases=False)
    n_deleted = _erase_waiting(connection, locked, chosen)
    for records in budget.paced(chosen.records(connection, locked)):
        addresses = records["address"]
        StoredRecords(connection, locked).change(dropped=addresses)
        StoredFeatures(connection, locked).change(dropped=addresses)
        StoredIds(connection, locked).drop(addresses)
        n_deleted += len(addresses)
    for name, used in _used_codes(connection, locked, budget).items():
        dictionary.keep_only(connection, locked, name, used)
    return n_deleted


def _erase_waiting(connection: Connection, locked: Monitor, chosen: RowSelection) -> int:
    """An actual that waits has an id, and neither segments nor a prediction's time."""
    if chosen.filters or (chosen.start, chosen.end) != (0, END_OF_TIME):
        return 0
    found = waiting.look_up(connection, locked, chosen.stored_ids(connection, locked))
    waiting.drop(connection, locked, found)
    locked.update(connection, n_unmatched=locked.n_unmatched - len(found))
    return len(found)


def _used_codes(connection: Connection, monitor: Monitor, budget: Budget) -> dict[str, set[int]]:
    """From all rows, since one that was replaced or has expired may have left a value behind."""
    segments = monitor.definition.segments
    features = monitor.definition.features
    texts = [name for name in features if dictionary.codes(connection, monitor, name)]
    used: dict[str, set[int]] = {name: set() for name in segments + texts}
    for records in budget.paced(StoredRecords(connection, monitor).scan() if segments else ()):
        for name in segments:
            used[name].update(np.unique(monitor.segment_codes(records, name)).tolist())
    for items in budget.paced(StoredFeatures(connection, monitor).scan() if texts else ()):
        for name in texts:
            cells = items["cells"][:, features.index(name)]
            used[name].update(np.unique(text_codes(cells)).tolist())
    return used
