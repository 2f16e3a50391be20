"""Python functions that the printed SQL may call."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from ...dataclass import dataclass
from ..schema import Definition, Key, ObjectName


class Host(Protocol):
    """The running statement's surroundings, as a routine may ask about them."""

    @property
    def best_fit(self) -> bool: ...

    @property
    def options(self) -> Mapping[str, str]: ...

    @property
    def home(self) -> ObjectName:
        """The present database, and the schema in which a bare name is first looked for."""

    @property
    def definitions(self) -> Mapping[Key, Definition]: ...

    def lookup(self, name: tuple[str, ...], home: ObjectName) -> Definition | None: ...

    def last_identity(self, table_id: int) -> int | None: ...

    def next_value(self, sequence_id: int, row: int) -> int:
        """What a sequence gives to a row of the running statement, which are counted from 1."""

    def call_function(self, arguments: tuple[str | None, ...]) -> Any:
        """Runs a user's function. See `functions/callbacks.py`."""


@dataclass(frozen=True)
class Routine:
    """It is not called where an argument is NULL, and gives NULL."""

    body: Callable[..., Any]
    parameters: tuple[str, ...]  # DuckDB's types
    returns: str
    takes_host: bool
    may_be_null: bool
    is_volatile: bool  # DuckDB may call it only for the rows that reach it

    @property
    def name(self) -> str:
        return f"py_{self.body.__name__}"

    def __call__(self, *arguments: object) -> str:
        """The SQL of a call."""
        return f"{self.name}({', '.join(map(str, arguments))})"


ROUTINES: list[Routine] = []


def routine(
    signature: str, *, host: bool = False, may_be_null: bool = False, volatile: bool = False
) -> Callable[[Callable[..., Any]], Routine]:
    """Declares a routine, with a signature such as "VARCHAR BIGINT -> VARCHAR"."""
    *parameters, _, returns = signature.split()

    def declare(body: Callable[..., Any]) -> Routine:
        ROUTINES.append(Routine(body, tuple(parameters), returns, host, may_be_null, volatile))
        return ROUTINES[-1]

    return declare
