"""A file through the same decoding, schema and operation as a request's body."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from app.commands.answer_text import answer_text
from app.core.budget import Budget
from app.core.errors import NotFound, Unreadable
from app.core.messages import nearest_path, quote
from app.core.resources import BODY_BYTES
from app.decoding.description import summarise
from app.decoding.payload import Payload
from app.operations.answer_json import to_json
from app.operations.operation import OPERATIONS
from app.operations.validation import validate
from app.schemas.tables import TableRequest
from app.settings import load_settings

_TABLE_COLUMNS = "tables/columns"


class Outcome(NamedTuple):
    output: bytes
    passed: bool = True


@dataclass(frozen=True)
class LocalRequest:
    route: str
    file: str
    parameters: list[tuple[str, str]]
    content_type: str

    def answer(self, *, as_text: bool) -> Outcome:
        budget = Budget(load_settings().limits)
        route = self.route.strip("/").removeprefix("v1/")
        if route == _TABLE_COLUMNS:
            table = validate(self._payload(budget), TableRequest, budget).body.table
            summary = summarise(table, budget)
            return Outcome(answer_text(summary).encode() if as_text else to_json(summary) + b"\n")
        if route not in OPERATIONS:
            hint = nearest_path(route, [*OPERATIONS, _TABLE_COLUMNS])
            raise NotFound(f"There is no route {quote(route)} that takes rows. {hint}")

        operation = OPERATIONS[route]
        validated = validate(self._payload(budget), operation.request, budget)
        answer = validated.run(operation.run, budget)
        if not as_text:
            output = to_json(answer) + b"\n"
        elif operation.has_text:
            output = operation.as_text(answer, validated.body).encode()
        else:
            output = answer_text(answer).encode()
        return Outcome(output, passed=answer.get("passed") is not False)

    def _payload(self, budget: Budget) -> Payload:
        try:
            if self.file == "-":
                body = sys.stdin.buffer.read(budget.limits.max_body_bytes + 1)
            else:
                budget.check(BODY_BYTES, Path(self.file).stat().st_size)
                body = Path(self.file).read_bytes()
        except OSError as error:
            raise Unreadable(f"Cannot read {self.file}: {error.strerror}.") from None
        budget.check(BODY_BYTES, len(body))
        query = urlencode(self.parameters, errors="surrogateescape")
        return Payload(body, self.content_type, "", query)
