"""Copies of tables in memory, which answer a loop's lookups without a call of DuckDB."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import field
from typing import Any

from ...dataclass import dataclass
from ..schema import Key, Table
from .engine import Engine

Row = tuple[Any, ...]  # of a table's stored columns
KeyOf = Callable[[Row], Hashable]

_MOST_VALUES = 4_000_000  # in all the copies
_VALUES_FOR_A_QUERY = 1_000  # about as many are copied in the time of one lookup in DuckDB
_FEWEST_MISSES = 3


def is_variable(key: Key) -> bool:
    """Whether it is the key of a table variable, which no transaction concerns."""
    return key[-1].startswith("@") and key[0] == "tempdb"


@dataclass
class Mirror:
    rows: list[Row]
    is_numbered: bool  # a row that is found has its position too, in place of a rowid
    # Each index has the rows by their keys, and how many of the rows it has seen.
    _indexes: dict[Hashable, tuple[dict[Hashable, list[Row]], int]] = field(default_factory=dict)

    def find(self, index: Hashable, key_of: KeyOf, key: Hashable) -> Sequence[Row]:
        """If `key_of` fails, the index is built afresh the next time."""
        by_key, seen = self._indexes.pop(index, ({}, 0))
        for at, row in enumerate(self.rows[seen:], seen):
            by_key.setdefault(key_of(row), []).append((*row, at) if self.is_numbered else row)
        self._indexes[index] = by_key, len(self.rows)
        return by_key.get(key, ())


class Mirrors:
    """A table is copied once its lookups in DuckDB have cost as much as the copy will."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._copies: dict[int, Mirror] = {}
        self._misses: Counter[int] = Counter()
        self._wanted: dict[int, int] = {}  # the misses that a copy is worth

    def held(self, table: Table) -> Mirror | None:
        return self._copies.get(table.id)

    def of(self, table: Table) -> Mirror | None:
        if found := self.held(table):
            return found
        self._misses[table.id] += 1
        if self._misses[table.id] < self._wanted.get(table.id, _FEWEST_MISSES):
            return None
        count = self._engine.run(f"SELECT count(*) FROM {table.storage}")
        values = count * len(table.stored_columns)
        wanted = values // _VALUES_FOR_A_QUERY
        if self._size() + values > _MOST_VALUES:
            wanted += self._misses[table.id]
        if self._misses[table.id] < wanted:
            self._wanted[table.id] = wanted
            return None
        return self.start(table, self._engine.rows(f"FROM {table.storage}"))

    def start(self, table: Table, rows: list[Row]) -> Mirror:
        self._misses.pop(table.id, None)
        self._wanted.pop(table.id, None)
        self._copies[table.id] = Mirror(rows, is_variable(table.name.key))
        return self._copies[table.id]

    def _size(self) -> int:
        return sum(
            len(each.rows) * len(each.rows[0]) for each in self._copies.values() if each.rows
        )

    def append(self, table: Table, row: Row) -> None:
        if copy := self._copies.get(table.id):
            copy.rows.append(row)
            if len(copy.rows) * len(row) > _MOST_VALUES:
                self.forget(table)

    def forget(self, table: Table) -> None:
        self._copies.pop(table.id, None)

    def clear(self) -> None:
        self._copies.clear()
        self._misses.clear()
        self._wanted.clear()
