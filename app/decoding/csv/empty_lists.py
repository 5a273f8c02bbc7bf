"""In a file of nothing but joined lists, a row of empty ones looks like a spreadsheet's padding."""

import re

from app.core.errors import InvalidInput
from app.decoding.buffers import Buffer, count_byte


def refuse_rows_of_empty_lists(body: Buffer, start: int, separator: str) -> None:
    """To skip such a row, or to count it, would be a guess that changes the figures."""
    empty_row = re.compile(rb"^(?:%b)++\r?$" % re.escape(separator.encode()), re.MULTILINE)
    if found := empty_row.search(body, start):
        line = count_byte(memoryview(body)[: found.start()], b"\n") + 1
        raise InvalidInput(
            f"Line {line:,} has only empty cells. If it is a row of empty lists, write [] in a "
            "cell, or add a column that numbers the rows. Otherwise remove it."
        )
