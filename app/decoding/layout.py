"""What a request's fields hold. A schema tells the decoders this, and nothing else."""

from collections.abc import Mapping
from typing import Literal

Kind = Literal[
    "numbers",  # a column, or a matrix
    "labels",  # a column of classes, or a matrix of 0 and 1
    "keys",  # a column of any text
    "ids",  # keys, where CSV's words for null are gaps
    "items",  # the ids of ranked items, of which millions may be distinct
    "item_lists",  # a list of those in each row
    "feature",  # a column of numbers or text, as the table has it
    "times",  # keys, which come as datetime64 in UTC if the table knows their zone
    "groups",  # named columns of keys
    "features",  # named columns of numbers or text; by default, those that a table has to spare
    "list",  # an option with several values
    "option",
    "table",  # the whole table, not yet read
]
Layout = Mapping[str, Kind]

NAMED_KINDS = ("groups", "features")
COLUMN_KINDS = (
    "numbers",
    "labels",
    "keys",
    "ids",
    "items",
    "item_lists",
    "feature",
    "times",
    *NAMED_KINDS,
)
OPTION_KINDS = ("list", "option")
