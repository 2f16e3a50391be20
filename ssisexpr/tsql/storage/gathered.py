"""Single rows and counters that are held back, to be stored together."""

from __future__ import annotations

from dataclasses import field
from typing import NamedTuple

import pyarrow as pa

from ...dataclass import dataclass
from ..physical import cast, literal, storage_type
from ..schema import Table
from .engine import INCOMING, Engine
from .journal import Journal
from .mirrors import Row

MOST_GATHERED = 8_192  # rows
_MOST_WRITTEN_OUT = 40  # values; for more, an Arrow table is quicker than SQL text


class Counter(NamedTuple):
    """An IDENTITY, a sequence or a rowversion. Until it is used, `current` is the next value."""

    current: int
    is_used: bool = False


class CounterOwner(NamedTuple):
    id: int
    temporary: bool = False


@dataclass
class Gathered:
    # By a table's id and its open transaction. Those that are committed come first.
    rows: dict[tuple[int, Journal | None], list[Row]] = field(default_factory=dict)
    tables: dict[int, Table] = field(default_factory=dict)
    counters: dict[CounterOwner, Counter | None] = field(default_factory=dict)  # as last stored
    replaced: set[int] = field(default_factory=set)  # the tables that have no rows but these
    count: int = 0

    def __bool__(self) -> bool:
        return bool(self.rows or self.counters)

    def add(self, table: Table, row: Row, journal: Journal | None) -> None:
        self.rows.setdefault((table.id, journal), []).append(row)
        self.tables[table.id] = table
        self.count += 1

    def commit(self, journal: Journal) -> None:
        for table_id in self.tables:
            if rows := self.rows.pop((table_id, journal), None):
                self.rows.setdefault((table_id, None), []).extend(rows)

    def replace(self, variable: Table, rows: list[Row]) -> None:
        self.count += len(rows) - len(self.rows.get((variable.id, None), ()))
        self.rows[variable.id, None], self.tables[variable.id] = rows, variable
        self.replaced.add(variable.id)

    def discard(self, table: Table) -> None:
        """Forgets the rows of a table variable."""
        self.count -= len(self.rows.pop((table.id, None), ()))
        self.tables.pop(table.id, None)
        self.replaced.discard(table.id)
        self.counters.pop(CounterOwner(table.id, True), None)

    def is_read_by(self, sql: str) -> bool:
        return any(table.storage in sql for table in self.tables.values())


def insert(engine: Engine, table: Table, rows: list[Row]) -> None:
    types = [column.type for column in table.stored_columns]
    if len(rows) * len(types) <= _MOST_WRITTEN_OUT:
        listed = ", ".join(f"({', '.join(map(literal, row, types))})" for row in rows)
        engine.run(f"INSERT INTO {table.storage} VALUES {listed}")
        return
    columns = {}
    for at, (of, values) in enumerate(zip(types, zip(*rows, strict=True), strict=True)):
        if storage_type(of) == "HUGEINT":  # which Arrow lacks
            values = tuple(None if each is None else str(each) for each in values)
        columns[f"i{at}"] = pa.array(values)
    listed = ", ".join(map(cast, columns, types))
    with engine.reading(pa.table(columns)):
        engine.run(f"INSERT INTO {table.storage} SELECT {listed} FROM {INCOMING}")
