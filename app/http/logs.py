"""The log: one JSON object a line, on standard output, with nothing that a user sent."""

import logging
import sys
import traceback
from contextlib import suppress
from datetime import UTC, datetime

from pydantic_core import to_json

# A note on an error that is in its request's line already, and that uvicorn would log again.
LOGGED = "Logged with its request."


def write(level: str, **fields: object) -> None:
    line = to_json({"time": datetime.now(UTC), "level": level, **fields}) + b"\n"
    with suppress(OSError):  # a full disk or a closed pipe costs the line, not the request
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()


def describe(error: BaseException) -> dict[str, object]:
    """An error's type and place. Its message is left out, because it may quote the payload."""
    frames = traceback.extract_tb(error.__traceback__)[-12:]
    places = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
    return {"error": type(error).__name__, "traceback": places}


def capture_libraries() -> None:
    """Warnings and errors from `logging` come out in the same form."""
    logging.basicConfig(level=logging.WARNING, handlers=[_Handler()], force=True)
    logging.captureWarnings(True)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if LOGGED not in getattr(error, "__notes__", ()):
            cause = describe(error) if error else {}
            write(record.levelname.lower(), message=record.getMessage().strip(), **cause)
