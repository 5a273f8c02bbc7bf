"""Batches and their receipts. Batches that are alike are written as one, and a key only once."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import NamedTuple

import numpy as np
from pydantic_core import to_json
from sqlalchemy import Connection, bindparam, select

from app.core.budget import Budget
from app.core.clock import HOUR, now
from app.core.columns import Column, Numeric
from app.core.errors import Conflict
from app.monitors.batch import Batch
from app.monitors.storage import registry
from app.monitors.storage.ingestion import Ingestion
from app.monitors.storage.monitor import Monitor
from app.monitors.storage.sql_tables import receipts
from app.monitors.storage.statements import IsAmong, as_array, fetch, insert
from app.schemas.monitors import Receipt

_EARLIER = select(receipts.c.key, receipts.c.digest, receipts.c.n_replaced).where(
    receipts.c.monitor == bindparam("monitor"), IsAmong(receipts.c.key, bindparam("keys"))
)


class Delivery(NamedTuple):
    batch: Batch
    key: str | None  # its Idempotency-Key


def deliver(
    connection: Connection, monitor: Monitor, deliveries: Sequence[Delivery], budget: Budget
) -> list[Receipt]:
    """As if they came one after another. `monitor` is the one that they were read for."""
    answers: dict[int, Receipt] = {}
    for places in _alike(deliveries):
        locked = registry.expire(connection, monitor.current(connection, lock=True))
        if not locked.definition.reads_batches_as(monitor.definition):
            raise Conflict("The monitor was defined anew during this request. Send it again.")
        written = _write(connection, locked, [deliveries[place] for place in places], budget)
        answers.update(zip(places, written, strict=True))
    return [answers[place] for place in range(len(deliveries))]


def _alike(deliveries: Sequence[Delivery]) -> Iterator[list[int]]:
    """The places of batches that have one shape. Those that share an id or a key keep order."""
    if len(deliveries) == 1:
        yield [0]
        return
    by_shape: dict[object, list[int]] = {}
    seen: set[str] = set()
    for place, (batch, key) in enumerate(deliveries):
        own = [each for each in (key, *(batch.ids or ())) if each]
        if not seen.isdisjoint(own):
            yield from by_shape.values()
            by_shape = {}
            seen = set()
        by_shape.setdefault(batch.shape, []).append(place)
        seen.update(own)
    yield from by_shape.values()


def _write(
    connection: Connection, monitor: Monitor, deliveries: list[Delivery], budget: Budget
) -> list[Receipt]:
    digests = {key: _digest(batch) for batch, key in deliveries if key is not None}
    replayed = _replayed(connection, monitor, digests)
    batches = [batch for batch, key in deliveries if key not in replayed]
    counts = iter(_ingest(connection, monitor, batches, budget))
    answers = []
    keyed = []
    for batch, key in deliveries:
        n_replaced = replayed[key] if key in replayed else next(counts)
        answers.append(_receipt(monitor, batch, n_replaced, replayed=key in replayed))
        if key is not None and key not in replayed:
            keyed.append((monitor.id, key, now() // HOUR, digests[key], n_replaced))
    insert(connection, receipts, keyed)
    return answers


def _replayed(
    connection: Connection, monitor: Monitor, digests: dict[str, bytes]
) -> dict[str | None, int]:
    """For each key that came before, how many rows its batch replaced."""
    if not digests:
        return {}
    earlier = fetch(connection, _EARLIER, monitor=monitor.id, keys=as_array(list(digests)))
    if any(digest != digests[key] for key, digest, _ in earlier):
        raise Conflict("This Idempotency-Key came with other rows before. Use a new one.")
    return {key: n_replaced for key, _, n_replaced in earlier}


def _ingest(
    connection: Connection, monitor: Monitor, batches: list[Batch], budget: Budget
) -> list[int]:
    """Store the batches as one, and tell how many rows each of them replaced."""
    if not batches:
        return []
    is_replaced = Ingestion(connection, monitor, Batch.joined(batches), budget).run()
    firsts = np.cumsum([0, *(batch.n_rows for batch in batches[:-1])])
    counts: list[int] = np.add.reduceat(is_replaced, firsts).tolist()
    return counts


def _receipt(monitor: Monitor, batch: Batch, n_replaced: int, *, replayed: bool) -> Receipt:
    n_expired = 0
    if monitor.first_hour_to_keep and "timestamp" in batch.columns:
        n_expired = int((batch.columns["timestamp"] < monitor.first_hour_to_keep * HOUR).sum())
    return {
        "n_stored": batch.n_rows,
        "n_replaced": n_replaced,
        "n_dropped": batch.n_dropped,
        "n_expired": n_expired,
        "replayed": replayed,
    }


def _digest(batch: Batch) -> bytes:
    """Of the rows' content, so that a retry in another format is still the same batch."""
    keys = {name: column.tolist() for name, column in sorted(batch.segments.items())}
    digest = sha256(to_json([batch.ids, keys, sorted(batch.columns)]))
    for _, column in sorted(batch.columns.items()):
        digest.update(column.astype("<f8").tobytes())
    for name, feature in sorted(batch.features.items()):
        digest.update(name.encode() + _content(feature))
    return digest.digest()


def _content(feature: Column) -> bytes:
    if isinstance(feature, Numeric):
        return np.nan_to_num(feature.array, nan=np.inf).astype("<f8").tobytes()
    return to_json(feature.tolist())
