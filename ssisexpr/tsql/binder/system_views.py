"""The common catalogue views as relations, each with the columns whose values we know."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from ...errors import Error, SqlError, show
from ...sqltext.tokens import word_set
from ..functions.routines import Host
from ..physical import literal, refusal, to_units
from ..problems import unsupported
from ..schema import (
    INDEX_RULES,
    UNIQUE_RULES,
    Module,
    Namespace,
    ObjectName,
    Rule,
    Table,
    fold,
    key_of,
)
from ..syntax import tree
from ..types import MAX, Family, SqlType
from .builtins.metadata import objects_in
from .context import BoundRelation, Context, Named
from .sequences import sequence_value
from .values import TypedSql

PARTIAL = "a catalogue view"
NUMBERS = "spt_values"
_OLD_VIEWS = word_set("""
    sysaltfiles syscolumns syscomments sysconstraints sysdatabases sysdepends sysfiles
    sysforeignkeys sysindexes syslogins sysobjects sysprocesses sysreferences sysservers
    systypes sysusers
""")


class OpenTally(str):
    """In place of a relation's `partial`: a tally with no TOP, which its reader must bound.

    It has twice as many rows as are `sure` to be there, so a reader that takes too many is seen.
    """

    sure: int

    @staticmethod
    def of(sure: int) -> OpenTally:
        tally = OpenTally("using catalogue rows as a tally table")
        tally.sure = sure
        return tally


def unknown_rows(what: str = "a catalogue view") -> Error:
    hint = "filter the rows by name, id or type, or count with GENERATE_SERIES"
    return unsupported(f"a query that depends on SQL Server's own rows in {what}", hint)


def is_system_name(name: tree.Name) -> bool:
    schema = fold(name[-2]) if len(name) > 1 else ""
    is_old = schema in ("", "dbo") and fold(name[-1]) in _OLD_VIEWS
    is_agent = (
        len(name) == 3 and fold(name[0]) in ("msdb", "ssisdb") and name[-1][:3].lower() == "sys"
    )
    is_old |= len(name) == 1 and fold(name[0]) == "fn_listextendedproperty"
    is_old |= fold(name[-1]) == NUMBERS and schema in ("", "dbo") and _is_in_master(name)
    return schema in ("sys", "information_schema") or is_old or is_agent


def _is_in_master(name: tree.Name) -> bool:
    return len(name) == 3 and fold(name[0]) == "master"


def find_view(name: ObjectName) -> tuple[dict[str, SqlType], Reader]:
    found = VIEWS.get((fold(name.schema).replace("dbo", "sys"), fold(name.name)))
    if found is None:
        raise unsupported(f"the catalogue view {show(f'{name.schema}.{name.name}')}")
    return found


def relation(context: Context, name: ObjectName) -> BoundRelation:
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
    if "current_value" in columns:  # which moves while the plan stays
        shown[-1] = f"CAST({sequence_value('v1')} AS BIGINT) AS c{len(shown) - 1}"
    names = ", ".join(f"v{at}" for at in range(len(columns)))
    sql = f"SELECT {', '.join(shown)} FROM (VALUES {listed}) v({names}, unknown) WHERE {bool(rows)}"
    values = (
        Named(label, TypedSql(f"c{at}", replace(of, collation=context.collation)))
        for at, (label, of) in enumerate(columns.items())
    )
    return BoundRelation(sql, tuple(values), partial=PARTIAL)


def _row(row: Any, types: list[SqlType]) -> str:
    known = (None if v is UNKNOWN else to_units(v) if isinstance(v, str) else v for v in row)
    return f"({', '.join(map(literal, known, types))}, {UNKNOWN in row})"


UNKNOWN = object()  # in a row, a value that is refused if it is read

Rows = Iterator[tuple[Any, ...]]
Reader = Callable[[Host, str], Rows]
VIEWS: dict[tuple[str, str], tuple[dict[str, SqlType], Reader]] = {}

_DESCRIPTIONS = {
    "U": "USER_TABLE",
    "V": "VIEW",
    "P": "SQL_STORED_PROCEDURE",
    "FN": "SQL_SCALAR_FUNCTION",
    "IF": "SQL_INLINE_TABLE_VALUED_FUNCTION",
    "TF": "SQL_TABLE_VALUED_FUNCTION",
    "TR": "SQL_TRIGGER",
    "SN": "SYNONYM",
    "SO": "SEQUENCE_OBJECT",
    "PK": "PRIMARY_KEY_CONSTRAINT",
    "UQ": "UNIQUE_CONSTRAINT",
    "F": "FOREIGN_KEY_CONSTRAINT",
    "C": "CHECK_CONSTRAINT",
    "D": "DEFAULT_CONSTRAINT",
}
_OBJECT_COLUMNS = (
    "name, object_id int, schema_id int, parent_object_id int, type char(2), type_desc, "
    "is_ms_shipped bit"
)
_SYSTEM_TYPES = sorted(
    word_set("""
        bigint binary bit char date datetime datetime2 datetimeoffset decimal float geography
        geometry hierarchyid image int money nchar ntext numeric nvarchar real smalldatetime
        smallint smallmoney sql_variant sysname text time timestamp tinyint uniqueidentifier
        varbinary varchar xml
    """)
)
_TABLE_NAME = "TABLE_CATALOG, TABLE_SCHEMA, TABLE_NAME"


def _view(names: str, columns: str) -> Callable[[Reader], Reader]:
    """Declares a view. A column with no type is a sysname."""

    def declare(read: Reader) -> Reader:
        written = (column.strip().partition(" ") for column in columns.split(","))
        typed = {name: SqlType.parse(of or "sysname") for name, _, of in written}
        for name in names.split():
            schema, _, own = name.lower().partition(".")
            VIEWS[schema, own] = typed, read
        return read

    return declare


def _within(host: Host, database: str, depth: int) -> list[Any]:
    return [v for k, v in host.definitions.items() if len(k) == depth and k[0] == fold(database)]


def _tables(host: Host, database: str) -> list[Table]:
    return [each for each in _within(host, database, 3) if isinstance(each, Table)]


def _views(host: Host, database: str) -> list[Module]:
    return [m for m in _within(host, database, 3) if isinstance(m, Module) and m.kind == "VIEW"]


def _listed_name(name: ObjectName, id_: int) -> str:
    is_local = name.name.startswith("#") and not name.name.startswith("##")
    return f"{name.name:_<116}{id_:012X}" if is_local else name.name


@_view("sys.databases", "name, database_id int, collation_name, state tinyint, state_desc")
def _databases(host: Host, _: str) -> Rows:
    for key, each in host.definitions.items():
        if isinstance(each, Namespace) and len(key) == 1:
            yield each.name.database, each.id, each.collation, 0, "ONLINE"


@_view("sys.sysdatabases", "name, dbid smallint")
def _old_databases(host: Host, database: str) -> Rows:
    return (row[:2] for row in _databases(host, database))


@_view("sys.schemas", "name, schema_id int")
def _schemas(host: Host, database: str) -> Rows:
    return ((each.name.schema, each.id) for each in _within(host, database, 2))


@_view("INFORMATION_SCHEMA.SCHEMATA", "CATALOG_NAME, SCHEMA_NAME")
def _schemata(host: Host, database: str) -> Rows:
    return (each.name[:2] for each in _within(host, database, 2))


@_view("sys.types", "name, schema_id int, is_user_defined bit")
def _types(host: Host, database: str) -> Rows:
    system = host.definitions[key_of(database, "sys")]
    yield from ((name, system.id, False) for name in _SYSTEM_TYPES)
    for each in _within(host, database, 4):
        yield each.name.name, host.definitions[each.name.key[:2]].id, True


@_view("sys.objects sys.all_objects", _OBJECT_COLUMNS)
def _objects(host: Host, database: str) -> Rows:
    for id_, name, kind, parent in objects_in(host, database):
        if not name.name.startswith("@"):
            schema = host.definitions.get(name.key[:2])
            listed = _listed_name(name, id_), id_, schema.id if schema else 1, parent
            yield *listed, kind.ljust(2), _DESCRIPTIONS[kind], False


def _declare_objects(name: str, *kinds: str) -> None:
    @_view(name, _OBJECT_COLUMNS)
    def rows(host: Host, database: str) -> Rows:
        return (row for row in _objects(host, database) if row[4].strip() in kinds)


for _declaration in (
    "sys.tables U",
    "sys.views V",
    "sys.procedures P",
    "sys.triggers TR",
    "sys.synonyms SN",
    "sys.foreign_keys F",
    "sys.key_constraints PK UQ",
    "sys.check_constraints C",
    "sys.default_constraints D",
):
    _declare_objects(*_declaration.split())


@_view("sys.sequences", f"{_OBJECT_COLUMNS}, current_value bigint")
def _sequences(host: Host, database: str) -> Rows:
    return ((*row, None) for row in _objects(host, database) if row[4] == "SO")


@_view(
    "sys.sysobjects",
    "name, id int, uid smallint, parent_obj int, xtype char(2), type char(2), sysstat smallint",
)
def _old_objects(host: Host, database: str) -> Rows:
    for *row, kind, _, _ in _objects(host, database):
        status = {"V": 2, "U": 3, "P": 4, "TR": 8}.get(kind.strip(), 0)  # its lowest bits
        yield *row, kind, "K " if kind in ("PK", "UQ") else kind, status


@_view(
    "sys.columns sys.all_columns",
    "object_id int, name, column_id int, max_length smallint, is_nullable bit, is_identity bit, "
    "is_computed bit",
)
def _columns(host: Host, database: str) -> Rows:
    for table in _tables(host, database):
        for c in table.columns:
            yield (
                table.id,
                c.name,
                c.id,
                c.type.most_bytes,
                c.nullable,
                bool(c.identity),
                bool(c.computed),
            )
    for view in _views(host, database):
        yield view.id, *[UNKNOWN] * 6


@_view(
    f"sys.{NUMBERS}", "name nvarchar(35), number int, type nchar(3), low int, high int, status int"
)
def _numbers(host: Host, database: str) -> Rows:
    """A SELECT that takes only the rows which we know is given those instead."""
    raise unsupported(f"reading {NUMBERS} in this place")


@_view("sys.syscolumns", "id int, name, colid smallint")
def _old_columns(host: Host, database: str) -> Rows:
    return (row[:3] for row in _columns(host, database))


@_view("sys.indexes", "object_id int, name, type tinyint, is_unique bit, is_primary_key bit")
def _indexes(host: Host, database: str) -> Rows:
    for table in _tables(host, database):
        indexes = [each for each in table.constraints if each.rule in UNIQUE_RULES | INDEX_RULES]
        if not any(each.clustered for each in indexes):
            yield table.id, None, 0, False, False
        for each in indexes:
            kind = each.rule in UNIQUE_RULES, each.rule is Rule.PRIMARY_KEY
            yield table.id, each.name, 1 if each.clustered else 2, *kind


@_view("INFORMATION_SCHEMA.TABLES", f"{_TABLE_NAME}, TABLE_TYPE varchar(10)")
def _standard_tables(host: Host, database: str) -> Rows:
    for table in _tables(host, database):
        yield *table.name[:2], _listed_name(table.name, table.id), "BASE TABLE"
    yield from ((*view.name, "VIEW") for view in _views(host, database))


@_view("INFORMATION_SCHEMA.VIEWS", _TABLE_NAME)
def _standard_views(host: Host, database: str) -> Rows:
    return (view.name for view in _views(host, database))


@_view("INFORMATION_SCHEMA.ROUTINES", "ROUTINE_SCHEMA, ROUTINE_NAME, SPECIFIC_NAME, ROUTINE_TYPE")
def _standard_routines(host: Host, database: str) -> Rows:
    for each in _within(host, database, 3):
        if isinstance(each, Module) and each.kind in ("PROCEDURE", "FUNCTION"):
            yield each.name.schema, each.name.name, each.name.name, each.kind


@_view(
    "INFORMATION_SCHEMA.TABLE_CONSTRAINTS",
    f"CONSTRAINT_SCHEMA, CONSTRAINT_NAME, {_TABLE_NAME}, CONSTRAINT_TYPE varchar(11)",
)
def _standard_constraints(host: Host, database: str) -> Rows:
    for table in _tables(host, database):
        for each in table.constraints:
            if each.rule not in (*INDEX_RULES, Rule.DEFAULT):
                yield table.name.schema, each.name, *table.name, each.rule.value


@_view("INFORMATION_SCHEMA.REFERENTIAL_CONSTRAINTS", "CONSTRAINT_SCHEMA, CONSTRAINT_NAME")
def _standard_foreign_keys(host: Host, database: str) -> Rows:
    return (row[:2] for row in _standard_constraints(host, database) if row[-1] == Rule.FOREIGN_KEY)


@_view(
    "INFORMATION_SCHEMA.KEY_COLUMN_USAGE",
    f"CONSTRAINT_SCHEMA, CONSTRAINT_NAME, {_TABLE_NAME}, COLUMN_NAME, ORDINAL_POSITION int",
)
def _standard_key_columns(host: Host, database: str) -> Rows:
    for table in _tables(host, database):
        for each in table.constraints:
            is_key = each.rule in (Rule.PRIMARY_KEY, Rule.UNIQUE, Rule.FOREIGN_KEY)
            for at, column in enumerate(each.columns if is_key else (), 1):
                yield table.name.schema, each.name, *table.name, column, at


@_view(
    "INFORMATION_SCHEMA.COLUMNS",
    f"{_TABLE_NAME}, COLUMN_NAME, ORDINAL_POSITION int, IS_NULLABLE varchar(3), DATA_TYPE, "
    "CHARACTER_MAXIMUM_LENGTH int, NUMERIC_PRECISION tinyint, NUMERIC_SCALE int",
)
def _standard_columns(host: Host, database: str) -> Rows:
    for table in _tables(host, database):
        for at, column in enumerate(table.columns, 1):
            of = column.type
            length = (2**31 - 1) // (1 + of.is_unicode) if of.is_legacy else of.length
            is_exact = of.family in (Family.INTEGER, Family.MONEY, Family.DECIMAL)
            bits = {"float": 53, "real": 24}.get(of.name)
            digits = (of.precision, of.scale) if is_exact else (bits, None)
            unsized = {"xml": MAX, "timestamp": None, "sql_variant": 0}
            length = of.most_bytes if of.is_carried else length
            described = of.name, unsized.get(of.name, length or None), *digits
            yield *table.name, column.name, at, "YES" if column.nullable else "NO", *described
    for view in _views(host, database):
        yield *view.name, *[UNKNOWN] * 7
