"""Choosing which printed queries are evaluated in Python, and keeping what they compile to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field
from typing import Any, Protocol

from ...dataclass import dataclass
from .. import evaluator
from ..evaluator import Inputs, Program, Undecided
from ..physical import slot, storage_type
from ..schema import Table
from ..storage.mirrors import is_variable
from ..types import SqlType

_MOST_KEPT = 4096
_LONGEST = 500_000  # characters
_SHORT = 1_000  # such a query compiles in less time than DuckDB takes to plan it
_RANDOM = slot("rand")  # which has one value for all the rows of a statement


class Caller(Inputs, Protocol):
    def type_of_slot(self, name: str) -> SqlType: ...

    def stored_table(self, storage: str) -> Table | None: ...


@dataclass
class _Entry:
    """A query's program, with the types that it was compiled for."""

    is_compiled: bool = False
    program: Program | None = None
    slots: dict[str, SqlType] = field(default_factory=dict)
    tables: dict[str, Table | None] = field(default_factory=dict)

    def fits(self, caller: Caller) -> bool:
        return (
            self.is_compiled
            and all(caller.type_of_slot(name) == of for name, of in self.slots.items())
            and all(caller.stored_table(name) is each for name, each in self.tables.items())
        )


@dataclass
class _Asking:
    caller: Caller
    entry: _Entry

    def slot_type(self, name: str) -> str:
        self.entry.slots[name] = self.caller.type_of_slot(name)
        return storage_type(self.entry.slots[name])

    def columns(self, table: str) -> Mapping[str, str] | None:
        found = self.entry.tables[table] = self.caller.stored_table(table)
        if found is None:
            return None
        columns = {column.storage: storage_type(column.type) for column in found.stored_columns}
        return columns | {"rowid": "BIGINT"} if is_variable(found.name.key) else columns


class Programs:
    def __init__(self) -> None:
        self._entries: dict[str, _Entry] = {}

    def rows(self, sql: str, caller: Caller) -> list[tuple[Any, ...]] | None:
        """The rows of a query, or None if DuckDB must give them."""
        entry = self._entries.get(sql)
        if entry is None:
            if len(sql) > _LONGEST or _RANDOM in sql:
                return None
            if len(self._entries) >= _MOST_KEPT:
                self._entries.clear()
            entry = self._entries[sql] = _Entry()
            if len(sql) > _SHORT or " FROM t" in sql:  # worth it only if it comes again
                return None
        if not entry.fits(caller):
            entry = self._entries[sql] = _Entry(is_compiled=True)
            entry.program = evaluator.compile_query(sql, _Asking(caller, entry))
        try:
            return entry.program(caller) if entry.program else None
        except Undecided:
            return None
