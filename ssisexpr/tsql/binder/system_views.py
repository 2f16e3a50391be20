"""A catalogue view as a relation."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...errors import SqlError, show
from ...sqltext.tokens import word_set
from ..physical import literal, refusal, to_units
from ..problems import unsupported
from ..schema import ObjectName, fold, key_of
from ..syntax import tree
from ..types import SqlType
from .catalogue_rows import UNKNOWN, VIEWS, Reader
from .context import Context, Named, Relation
from .values import TypedSql

PARTIAL = "a catalogue view"
_OLD_VIEWS = word_set("""
    sysaltfiles syscolumns syscomments sysconstraints sysdatabases sysdepends sysfiles
    sysforeignkeys sysindexes syslogins sysobjects sysprocesses sysreferences sysservers
    systypes sysusers
""")


def is_system_name(name: tree.Name) -> bool:
    schema = fold(name[-2]) if len(name) > 1 else ""
    is_old = schema in ("", "dbo") and fold(name[-1]) in _OLD_VIEWS
    is_agent = (
        len(name) == 3 and fold(name[0]) in ("msdb", "ssisdb") and name[-1][:3].lower() == "sys"
    )
    is_old |= len(name) == 1 and fold(name[0]) == "fn_listextendedproperty"
    return schema in ("sys", "information_schema") or is_old or is_agent


def find_view(name: ObjectName) -> tuple[dict[str, SqlType], Reader]:
    found = VIEWS.get((fold(name.schema).replace("dbo", "sys"), fold(name.name)))
    if found is None:
        raise unsupported(f"the catalogue view {show(f'{name.schema}.{name.name}')}")
    return found


def relation(context: Context, name: ObjectName) -> Relation:
    columns, read = find_view(name)
    database = context.names.definitions.get(key_of(name.database))
    if database is None:
        raise SqlError(208, f"Invalid object name {show(str(name))}.")
    rows = list(read(context.names, database.name.database))
    listed = ", ".join(
        _row(row, list(columns.values())) for row in rows or [(None,) * len(columns)]
    )
    unknown = refusal(f"the columns of a view in {name.name} are not supported")
    shown = [
        f"CASE WHEN unknown THEN {unknown} ELSE v{at} END AS c{at}"
        if any(row[at] is UNKNOWN for row in rows)
        else f"v{at} AS c{at}"
        for at in range(len(columns))
    ]
    names = ", ".join(f"v{at}" for at in range(len(columns)))
    sql = f"SELECT {', '.join(shown)} FROM (VALUES {listed}) v({names}, unknown) WHERE {bool(rows)}"
    values = (
        Named(label, TypedSql(f"c{at}", replace(of, collation=context.collation)))
        for at, (label, of) in enumerate(columns.items())
    )
    return Relation(sql, tuple(values), partial=PARTIAL)


def _row(row: Any, types: list[SqlType]) -> str:
    known = (None if v is UNKNOWN else to_units(v) if isinstance(v, str) else v for v in row)
    return f"({', '.join(map(literal, known, types))}, {UNKNOWN in row})"
