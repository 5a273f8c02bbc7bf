"""What spreadsheets put among the labels and is no class: errors, units and a second header.

Text among numbers is refused by the schema. These would pass as a class.
"""

import re
from collections.abc import Collection, Iterator

from app.core.columns import Coded
from app.core.messages import quote
from app.decoding.csv.sheet import Sheet, Stray, is_filled
from app.decoding.table import plain_name
from app.prepare.data_options import IF_NO_CLASS
from app.prepare.values import is_number, read_number, spell_integers

_ERROR = re.compile(r"\s*#(DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|ERROR!|#{4,})\s*")
_DATE_OR_PLACEHOLDER = re.compile(r"\s*(\d+([-/])\d+\2\d+|None|Null|N/A|n/a|[-.])\s*")
_UNIT_OR_RULE = re.compile(r"\s*([(\[][a-zA-Z %]+[)\]]|[-=]{2,})\s*")


def second_header(sheet: Sheet) -> Iterator[Stray]:
    """Files joined end to end."""
    rows = set()
    for position, column in sheet.labels.items():
        if sheet.names[position] not in column.values:
            return
        rows.add(column.first_row(column.values.index(sheet.names[position])))
    if len(sheet.labels) > 1 and len(rows) == 1:
        yield Stray(rows.pop(), min(sheet.labels), "The header appears again. Remove this line.")


def false_classes(
    sheet: Sheet, listed: Collection[str] | None, predicted: Collection[str]
) -> Iterator[Stray]:
    """`listed` has the classes that the request vouches for, if it has a way to."""
    remedy = "send the rows as JSON" if listed is None else "list the classes in labels"
    for position, column in sheet.labels.items():
        for label, reason in _suspects(sheet, column):
            if label not in (listed or ()):
                row = column.first_row(column.values.index(label))
                advice = f"Correct or remove it or, if it is a class, {remedy}."
                options = [] if listed is None else ["labels"]
                if plain_name(sheet.names[position]) in predicted:
                    advice += f" {IF_NO_CLASS}"
                    options.append("unknown_predictions")
                yield Stray(row, position, f"{quote(label)} {reason}. {advice}", tuple(options))


def _suspects(sheet: Sheet, column: Coded) -> Iterator[tuple[str, str]]:
    if spell_integers(column.values):
        return
    words = [label for label in column.values if _is_word(label)]
    yield from ((word, "is a spreadsheet's error") for word in words if _ERROR.fullmatch(word))
    if not words or len(column.values) == len(column):  # where all differ, none stands out
        return
    has_numbers = sum(map(is_filled, column.values)) > len(words)
    if has_numbers:
        if all(map(_DATE_OR_PLACEHOLDER.fullmatch, words)):
            yield words[0], "stands among labels that are numbers"
        elif len(words) == 1 and sheet.n_uses(words[0]) == 1:
            yield words[0], "is the only word among labels that are numbers"
    first = column.values[column.codes[0]]
    is_like_a_unit = _UNIT_OR_RULE.fullmatch(first) or _has_words_above_numbers(sheet)
    if first in words and is_like_a_unit and sheet.n_uses(first) == 1:
        yield first, "is only in the first row, which looks like one of units"


def _is_word(cell: str) -> bool:
    return is_filled(cell) and read_number(cell, booleans=True) is None


def _has_words_above_numbers(sheet: Sheet) -> bool:
    """Whether the first row has no number, and has a word in a column that has them below."""
    first = sheet.cells(0)
    if any(map(is_number, first)):
        return False
    below = [cells for row, cells in sheet.rows_at_ends.items() if row]
    columns = zip(first, *below, strict=False)
    return any(_is_word(top) and all(map(is_number, rest)) for top, *rest in columns)
