"""Writes that wait for one monitor share a transaction, and so one flush to the disk."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from threading import Lock

from sqlalchemy import Connection

from app.core.errors import Unavailable
from app.monitors.storage.database import Database
from app.schemas.monitors import Receipt

Write = Callable[[Connection], Receipt]


class WriteQueue:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._turn = Lock()
        self._waiting: deque[tuple[Write, Future[Receipt]]] = deque()

    def submit(self, write: Write) -> Receipt:
        """Whoever gets the turn writes for all who wait. It returns once this write is durable."""
        outcome: Future[Receipt] = Future()
        self._waiting.append((write, outcome))
        with self._turn:
            if not outcome.done():
                self._commit([self._waiting.popleft() for _ in range(len(self._waiting))])
        return outcome.result()

    def _commit(self, group: list[tuple[Write, Future[Receipt]]]) -> None:
        try:
            with self._database.writing() as connection:
                receipts = [write(connection) for write, _ in group]
        except Exception as error:
            # One batch's fault is not the others'. A failed commit may have gone through.
            if len(group) > 1 and not isinstance(error, Unavailable):
                for each in group:
                    self._commit([each])
            else:
                for _, outcome in group:
                    outcome.set_exception(error)
        else:
            for (_, outcome), receipt in zip(group, receipts, strict=True):
                outcome.set_result(receipt)
