"""What the evaluator asks of its caller, and the ways in which it gives no answer."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from typing import Any, Protocol

from ...dataclass import dataclass
from ..functions.routines import Host

Row = tuple[Any, ...]


class Undecided(Exception):
    """Raised while running, where only DuckDB can tell. The caller then runs the SQL there."""


class Failure(Undecided):
    """DuckDB surely fails here, so TRY gives NULL. Only DuckDB can word the error."""


class NotCovered(Exception):
    """Raised while compiling, for SQL that has no twin."""


@dataclass(frozen=True)
class Index:
    """How a query finds rows of one table. Equal keys give equal indexes, whatever the aliases.

    `key` takes a stored row, whose columns are in the order of `Shapes.columns`. It depends on
    nothing but that row, and raises only Undecided. A scan of all rows has no text and the key ().
    """

    table: str
    text: str
    key: Callable[[Row, Host], Row] = field(compare=False)


class Shapes(Protocol):
    """What is asked while compiling. Types are DuckDB's, as `physical.storage_type` gives them."""

    def slot_type(self, name: str) -> str: ...

    def columns(self, table: str) -> Mapping[str, str] | None:
        """The type of each stored column, or None for a relation that is no table."""


class Inputs(Host, Protocol):
    """What is asked while running. It is also the host of routines."""

    def slot_value(self, name: str) -> Any:
        """The value in the stored form, as DuckDB's `fetchall` gives it."""

    def find_rows(self, index: Index, key: Row) -> Sequence[Row]:
        """The rows that have this key, in the table's order. It may raise Undecided."""


Program = Callable[[Inputs], list[Row]]
