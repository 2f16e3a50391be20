"""Table variables. Their tables are used again, so the plans that read them can be too."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import field, replace

import pyarrow as pa

from ...dataclass import dataclass
from ...errors import SqlError
from ..schema import ObjectName, Table
from ..storage.engine import INCOMING
from ..syntax import definitions as ddl
from . import tables
from .frame import Frame

_MOST_KINDS = 256
_Kind = tuple[str, Hashable, str]  # a name, a definition and a database


@dataclass
class _Spares:
    version: int
    tables: dict[_Kind, list[Table]] = field(default_factory=dict)
    lent: dict[int, tuple[_Kind, int]] = field(default_factory=dict)  # and at which version


def _spares(frame: Frame) -> _Spares:
    """Those of the present connection. A table's definition may rest on any other."""
    store, by_level = frame.store, frame.session.server.spare_tables
    spares: _Spares = by_level.setdefault(store.engine.level, _Spares(store.version))
    if spares.version != store.version or len(spares.tables) > _MOST_KINDS:
        while spares.tables:
            for table in spares.tables.popitem()[1]:
                store.free(table)
        spares.version = store.version
    return spares


def _take(frame: Frame, name: str, kind: Hashable, define: Callable[[Table], Table]) -> Table:
    spares, key = _spares(frame), (name, kind, frame.session.database)
    if waiting := spares.tables.get(key):
        table = waiting.pop()
    else:
        id_ = frame.store.new_id()
        full_name = ObjectName("tempdb", f"#{id_}", f"@{name.removeprefix('@')}")
        table = define(Table(id_, full_name, (), temporary=True))
        frame.store.allocate(table)
    spares.lent[table.id] = key, spares.version
    frame.tables[name] = table
    return table


def declare(frame: Frame, name: str, spec: ddl.TableSpec) -> Table:
    def define(empty: Table) -> Table:
        table = tables.with_spec(frame, empty, spec)
        if not table.stored_columns:
            raise SqlError(1753, f"{table.label} has no column that is stored.")
        return table

    return _take(frame, name, spec, define)


def is_of_type(frame: Frame, table: Table, spec: ddl.TableSpec) -> bool:
    (_, kind, _), _ = _spares(frame).lent[table.id]
    return kind == spec


def fill(frame: Frame, name: str, like: Table, rows: pa.Table | None) -> None:
    """A table that can only be read, with another's columns, and rows in the stored form."""
    table = _take(frame, name, like.columns, lambda empty: replace(empty, columns=like.columns))
    frame.borrowed.add(table.id)
    if rows:
        with frame.store.atomic(), frame.store.engine.reading(rows):
            frame.store.protect(table, None, only_appends=True)
            frame.store.engine.run(f"INSERT INTO {table.storage} FROM {INCOMING}")


def release(frame: Frame, kept: set[int]) -> None:
    """Empties the frame's tables, but for those whose ids are `kept` by its caller."""
    spares = _spares(frame)
    for table in frame.tables.values():
        if table.id not in kept:
            key, version = spares.lent.pop(table.id)
            frame.store.clear(table)
            if version == spares.version:
                spares.tables.setdefault(key, []).append(table)
            else:
                frame.store.free(table)
    frame.tables = {}
