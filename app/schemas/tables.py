"""The request for what a table holds."""

from typing import Annotated, Any, ClassVar

from app.decoding.table import Table
from app.schemas.body import Body
from app.schemas.column_types import Holds


class TableRequest(Body):
    example: ClassVar[Any] = {"truth": ["cat", "dog"], "score": [0.9, 0.2]}

    table: Annotated[Table, Holds("table")]
