"""Reading CREATE, ALTER, DROP, DBCC and the statements about permissions."""

from __future__ import annotations

from dataclasses import replace

from ...sqltext.tokens import word_set
from ..problems import unsupported
from ..schema import Rule
from . import databases, indexes, tables, tree
from . import definitions as ddl
from . import statements as s
from .calls import read_constant
from .cursor import Cursor
from .headings import MODULES, read_module
from .sequence_options import read_sequence_options

_SMALL_OBJECTS = ("SYNONYM", "SEQUENCE", "TYPE")
_INDEX_WORDS = ("UNIQUE", "CLUSTERED", "NONCLUSTERED", "COLUMNSTORE", "INDEX", "PRIMARY", "SPATIAL")
# These concern only storage, permissions, or the types of which we hold no values.
_IDLE_OBJECTS = word_set("AUTHORIZATION FULLTEXT LOGIN PARTITION ROLE STATISTICS USER XML")
_IDLE_CHECKS = word_set("""
    CHECKDB CHECKTABLE DBREINDEX DROPCLEANBUFFERS FREEPROCCACHE INDEXDEFRAG SHRINKDATABASE
    SHRINKFILE UPDATEUSAGE
""")


def read_create(cursor: Cursor) -> tree.Node:
    start = cursor.at - 1
    if cursor.accept("OR", "ALTER"):
        return read_module(cursor, "CREATE OR ALTER", start)
    if cursor.word in MODULES:
        return read_module(cursor, "CREATE", start)
    if cursor.word in _INDEX_WORDS or cursor.sees("XML", "INDEX"):
        return indexes.read_create_index(cursor)
    kind = cursor.take().word
    if kind == "TABLE":
        return tables.read_create_table(cursor)
    if kind == "DATABASE":
        return databases.read_create_database(cursor)
    if kind == "SCHEMA":
        return _schema(cursor, start)
    if kind in _SMALL_OBJECTS:
        parts = cursor.object_name()
        if kind == "SEQUENCE":
            read_sequence_options(cursor, "CREATE")
        cursor.skip_statement()
        return ddl.CreateModule(kind, parts, cursor.text(start))
    return _idle(cursor, "CREATE", kind)


def _schema(cursor: Cursor, start: int) -> tree.Node:
    """The tables and views that follow CREATE SCHEMA are in it, and may come in any order."""
    line, name = cursor.token.line, cursor.name()
    if cursor.accept("AUTHORIZATION"):
        cursor.take()
    if cursor.word != "CREATE":
        return ddl.CreateSchema(name)
    if any(token.word != ";" for token in cursor.tokens[:start]):
        raise unsupported(
            "CREATE SCHEMA with objects in it, after other statements in a batch,",
            "put GO lines before and after it",
        )
    made, keys, views = [s.Statement(ddl.CreateSchema(name), line)], [], []
    while cursor.word in ("CREATE", "GRANT", "DENY", "REVOKE"):
        start, line = cursor.at, cursor.token.line
        if cursor.take().word != "CREATE":
            read_permission(cursor)
        elif cursor.expect_any("TABLE", "VIEW") == "VIEW":
            parts = (name, *cursor.object_name())[-2:]
            while not cursor.accept("AS"):
                cursor.skip()
            cursor.cut_query()
            cursor.accept("WITH", "CHECK", "OPTION")
            views.append(s.Statement(ddl.CreateModule("VIEW", parts, cursor.text(start)), line))
        else:
            table = tables.read_create_table(cursor)
            parts, rules = (name, *table.name)[-2:], table.spec.constraints
            own = tuple(each for each in rules if each.rule is not Rule.FOREIGN_KEY)
            table = replace(table, name=parts, spec=replace(table.spec, constraints=own))
            made.append(s.Statement(table, line))
            if foreign := tuple(each for each in rules if each.rule is Rule.FOREIGN_KEY):
                keys.append(s.Statement(ddl.AddToTable(parts, ddl.TableSpec((), foreign)), line))
    return s.Block((*made, *keys, *views))


def read_alter(cursor: Cursor) -> tree.Node:
    if cursor.word in MODULES:
        return read_module(cursor, "ALTER", cursor.at - 1)
    kind = cursor.take().word
    if kind == "TABLE":
        return tables.read_alter_table(cursor)
    if kind == "INDEX":
        return indexes.read_alter_index(cursor)
    if kind == "DATABASE":
        return databases.read_alter_database(cursor)
    if kind == "SEQUENCE":
        return ddl.AlterSequence(cursor.object_name(), read_sequence_options(cursor, "ALTER"))
    if kind == "SCHEMA":
        return _transfer(cursor)
    if kind == "SERVER" and cursor.accept("ROLE"):
        kind = "ROLE"
    if kind == "ROLE" and cursor.peek().word == "DROP":
        cursor.at += 2
    return _idle(cursor, "ALTER", kind)


def _transfer(cursor: Cursor) -> ddl.Transfer:
    schema = cursor.name()
    cursor.expect("TRANSFER")
    if cursor.peek().word == "::":
        if (kind := cursor.take().word) != "OBJECT":
            raise unsupported(f"ALTER SCHEMA ... TRANSFER {kind}")
        cursor.take()
    return ddl.Transfer(schema, cursor.object_name())


def read_drop(cursor: Cursor) -> tree.Node:
    kind = cursor.take().word
    if kind == "INDEX":
        return indexes.read_drop_index(cursor)
    if_exists = cursor.accept("IF", "EXISTS")
    if kind not in ("TABLE", "DATABASE", "SCHEMA", *MODULES, *_SMALL_OBJECTS):
        return _idle(cursor, "DROP", kind)
    names = cursor.each(Cursor.object_name)
    return ddl.Drop("PROCEDURE" if kind == "PROC" else kind, names, if_exists)


def _idle(cursor: Cursor, verb: str, kind: str) -> s.Nothing:
    if kind not in _IDLE_OBJECTS:
        raise unsupported(f"{verb} {kind}".strip())
    cursor.skip_statement()
    return s.Nothing()


def read_permission(cursor: Cursor) -> s.Nothing:
    """GRANT, DENY and REVOKE, whose permissions are named by words that start statements."""
    while not cursor.accept_any("TO", "FROM"):
        cursor.skip()
    cursor.each(Cursor.take)
    cursor.accept("WITH", "GRANT", "OPTION")
    cursor.accept("CASCADE")
    if cursor.accept("AS"):
        cursor.take()
    return s.Nothing()


def read_trigger_switch(cursor: Cursor) -> ddl.Enable:
    on = cursor.tokens[cursor.at - 1].word == "ENABLE"
    cursor.expect("TRIGGER")
    names = () if cursor.accept("ALL") else cursor.each(Cursor.object_name)
    cursor.expect("ON")
    bare = tuple(name[-1] for name in names)
    return ddl.Enable(cursor.object_name(), "TRIGGER", bare, on, alters_table=False)


def read_dbcc(cursor: Cursor) -> tree.Node:
    command = cursor.take().word
    if command in _IDLE_CHECKS:
        cursor.skip_statement()
        return s.Nothing()
    if command != "CHECKIDENT":
        raise unsupported(f"DBCC {command}")
    cursor.expect("(")
    table = read_constant(cursor)
    action: tree.Node = s.Reseed(table, None)
    if cursor.accept(","):
        if cursor.expect_any("RESEED", "NORESEED") == "NORESEED":
            action = s.Nothing()
        elif cursor.accept(","):
            action = s.Reseed(table, read_constant(cursor))
    cursor.expect(")")
    cursor.accept("WITH", "NO_INFOMSGS")
    return action
