"""A T-SQL transaction as a journal of how to undo it, and the steps that undo changes to rows.

Rows are known by their position in their table, since DuckDB may renumber its rowids. Each step
puts back the order that it found, so the positions of the steps before it hold again.
"""

from __future__ import annotations

import datetime as dt
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import field
from typing import Any, NamedTuple

from ...dataclass import dataclass
from .engine import Engine


class Undo(NamedTuple):
    """One step of a rollback: `how` chooses what `DatabaseStore._undo` calls with `arguments`."""

    how: str
    arguments: tuple[Any, ...]
    is_temporary: bool

    @property
    def kept(self) -> str:
        """The table of the rows that it puts back, if it has one."""
        is_kept = self.how in ("swap", "reset", "reinsert")
        return f"u{int(self.arguments[1])}" if is_kept else ""


@dataclass(eq=False)
class Journal:
    id: int
    steps: list[Undo] = field(default_factory=list)
    is_open: bool = True
    # The tables that are protected since the last savepoint, and whether by a copy.
    protected: dict[int, bool] = field(default_factory=dict)
    row_steps: Counter[int] = field(default_factory=Counter)  # since then, by the table's id
    counted: dict[int, bool] = field(default_factory=dict)  # the counters that are noted
    began: dt.datetime = field(default_factory=lambda: dt.datetime.now(dt.UTC))
    rowversions: dict[int, int] = field(default_factory=dict)  # its first, by the database's id

    def mark(self) -> int:
        """A savepoint. What follows it protects each table anew."""
        self.protected.clear()
        self.row_steps.clear()
        return len(self.steps)


def _has_gaps(engine: Engine, table: str, count: int) -> bool:
    """Without any, a row's position is its rowid."""
    return bool(engine.rows(f"SELECT 1 FROM {table} WHERE rowid >= {count} LIMIT 1"))


def _positions(table: str) -> str:
    return f"(SELECT rowid AS r, row_number() OVER () - 1 AS position FROM {table})"


def changed_rows(
    engine: Engine, table: str, count: int, columns: Sequence[str], rowids: str
) -> str:
    """A query of the rows that `rowids` gives, each with its position among `count`."""
    chosen = f"{', '.join(columns)} FROM {table} WHERE rowid IN ({rowids})"
    if not _has_gaps(engine, table, count):
        return f"SELECT rowid AS position, {chosen}"
    joined = f"{_positions(table)} JOIN (SELECT rowid AS r, {chosen}) USING (r)"
    return f"SELECT * EXCLUDE (r) FROM {joined}"


def _trim(engine: Engine, table_id: int, rows: int) -> None:
    table = f"t{int(table_id)}"
    first = f"SELECT rowid FROM {table} ORDER BY rowid LIMIT 1 OFFSET {int(rows)}"
    engine.run(f"DELETE FROM {table} WHERE rowid >= ({first})")


def _drop(engine: Engine, table_id: int) -> None:
    engine.run(f"DROP TABLE IF EXISTS t{int(table_id)}")


def _swap(engine: Engine, table_id: int, copy: int) -> None:
    _drop(engine, table_id)
    engine.run(f"ALTER TABLE u{int(copy)} RENAME TO t{int(table_id)}")


def _reset(engine: Engine, table_id: int, kept_id: int, column_ids: Sequence[int]) -> None:
    """Gives updated rows their old values."""
    table, kept = f"t{int(table_id)}", f"u{int(kept_id)}"
    listed = ", ".join(f"c{int(each)} = old.c{int(each)}" for each in column_ids)
    if _has_gaps(engine, table, engine.run(f"SELECT count(*) FROM {table}")):
        found = f"(FROM {_positions(table)} WHERE position IN (SELECT position FROM {kept}))"
        joined = f"{found} JOIN {kept} USING (position)"
        rows = f"SELECT * EXCLUDE (r) REPLACE (r AS position) FROM {joined}"
        engine.run(f"CREATE OR REPLACE TEMP TABLE by_rowid AS {rows}; DROP TABLE {kept}")
        kept = "by_rowid"
    engine.run(f"UPDATE {table} SET {listed} FROM {kept} old WHERE {table}.rowid = old.position")
    engine.run(f"DROP TABLE {kept}")


def _reinsert(engine: Engine, table_id: int, kept_id: int, is_temporary: bool) -> None:
    """Puts each deleted row back after those that stood before it."""
    table, kept = f"t{int(table_id)}", f"u{int(kept_id)}"
    staying = f"SELECT row_number() OVER () AS place, -1 AS position, * FROM {table}"
    gone = f"SELECT position + 1 - row_number() OVER (ORDER BY position), * FROM {kept}"
    rows = f"SELECT * EXCLUDE (place, position) FROM ({staying} UNION ALL {gone})"
    kind = "TEMP TABLE" if is_temporary else "TABLE"
    engine.run(f"CREATE OR REPLACE {kind} {table} AS {rows} ORDER BY place, position")
    engine.run(f"DROP TABLE {kept}")


ROW_STEPS: dict[str, Callable[..., None]] = {
    "trim": _trim,
    "drop": _drop,
    "swap": _swap,
    "reset": _reset,
    "reinsert": _reinsert,
}
