"""A stand-in for pyodbc on SQL Server, under SQLAlchemy's real dialect.

It records what it is sent. Queries of the catalogue run in SQLite, on tables with the columns
that Microsoft documents. Any other statement gives the results that a test has set.
"""

import re
import sqlite3
from types import ModuleType
from typing import NamedTuple

CATALOGUE = {
    "schemas": "schema_id, name",
    "objects": "object_id, name, schema_id, type",
    "types": "user_type_id, name",
    "columns": "object_id, column_id, name, system_type_id, user_type_id, max_length, precision,"
    " scale, collation_name, is_identity, default_object_id",
    "triggers": "object_id, name, parent_id, is_disabled",
    "trigger_events": "object_id, type_desc",
    "foreign_keys": "name, parent_object_id, referenced_object_id, delete_referential_action,"
    " is_disabled",
}
CODE_PAGES = {"Latin1": 1252, "Japanese": 932, "UTF8": 65001}
GREETINGS = {
    "SERVERPROPERTY": [("16.0.1000.6",)],
    "DB_NAME()": [("Shop", "dbo")],
    "schema_name()": [("dbo",)],
    "sys.system_views": [("dm_exec_sessions",)],
    "transaction_isolation_level": [("READ COMMITTED",)],
    "test max support": [("test max support",)],
    "fn_listextendedproperty": [(1,)],
}
UDT = -151


class Error(Exception):
    pass


class Raw(NamedTuple):
    """A value as the ODBC driver has it, which pyodbc hands to a converter."""

    odbc_type: int
    data: bytes


class Result(NamedTuple):
    names: list
    rows: list


class Server(ModuleType):
    """The module, which is its own connection too."""

    version, paramstyle = "5.2.0", "qmark"
    Error = ProgrammingError = Error
    SQL_VARCHAR, SQL_WVARCHAR = 12, -9
    STRING, NUMBER, BINARY = str, float, bytearray

    def __init__(self):
        super().__init__("pyodbc")
        self.Cursor = Cursor
        self.sent = []  # each statement with its values, but for those on the catalogue
        self.results = {}  # by a part of the statement: each is a Result, None or an Error
        self.converters = {}
        self.catalogue = sqlite3.connect(":memory:")
        self.catalogue.create_function("COLLATIONPROPERTY", 2, lambda c, _: CODE_PAGES.get(c))
        self.numbers = {}
        for database in ("Shop", "Archive"):
            for view, columns in CATALOGUE.items():
                self.catalogue.execute(f'CREATE TABLE "{database}.{view}" ({columns})')
            self.add(database, "schemas", 1, "dbo")

    def add(self, database, view, *row):
        marks = ", ".join("?" * len(row))
        self.catalogue.execute(f'INSERT INTO "{database}.{view}" VALUES ({marks})', row)

    def number(self, name):
        return self.numbers.setdefault(name, 1000 + len(self.numbers))

    def table(self, name, database="Shop", **columns):
        """Each column is its type's name, or a dict of that and what else `sys.columns` has."""
        self.add(database, "objects", self.number(name), name, 1, "U")
        for position, (column, facts) in enumerate(columns.items()):
            facts = facts if isinstance(facts, dict) else {"type": facts}
            own = self.number((name, column))
            self.add(database, "types", own, facts["type"])
            system = 240 if facts["type"] == "geography" else own
            sizes = [facts.get(each, 0) for each in ("max_length", "precision", "scale")]
            rest = facts.get("collation"), facts.get("identity", 0), facts.get("default", 0)
            row = self.number(name), position, column, system, own, *sizes, *rest
            self.add(database, "columns", *row)

    def connect(self, *arguments, **settings):
        return self

    def add_output_converter(self, odbc_type, converter):
        self.converters[odbc_type] = converter

    def cursor(self):
        return Cursor(self)

    def commit(self):
        self.sent.append(("COMMIT", ()))

    def rollback(self):
        pass

    def close(self):
        pass


class Cursor:
    rowcount = -1

    def __init__(self, server):
        self.server = server

    def execute(self, sql, values=()):
        self.pending = self._results(sql, tuple(values))
        self.nextset()

    def _results(self, sql, values):
        if "].sys." in sql:
            found = self.server.catalogue.execute(re.sub(r"\[(\w+)\]\.sys\.(\w+)", r'"\1.\2"', sql))
            return [Result([each[0] for each in found.description], found.fetchall())]
        for part, rows in GREETINGS.items():
            if part in sql:
                return [Result([""] * len(rows[0]), rows)]
        if len(values) > 2098:
            raise Error("42000", "The incoming request has too many parameters.")
        self.server.sent.append((sql, values))
        unset = [Result([""], [])] if sql.startswith("SELECT") else [None]
        return list(next((r for part, r in self.server.results.items() if part in sql), unset))

    def nextset(self):
        has_more = bool(self.pending)
        result = self.pending.pop(0) if has_more else None
        if isinstance(result, Error):
            raise result
        self.description = result and [(name, str, *[None] * 5) for name in result.names]
        self.rows = result and list(result.rows)
        return has_more

    def fetchmany(self, count):
        rows, self.rows = self.rows[:count], self.rows[count:]
        return [tuple(map(self._converted, row)) for row in rows]

    def _converted(self, value):
        if not isinstance(value, Raw):
            return value
        if value.odbc_type not in self.server.converters:
            raise Error("HY106", f"ODBC SQL type {value.odbc_type} is not yet supported.")
        return self.server.converters[value.odbc_type](value.data)

    def fetchall(self):
        return self.fetchmany(len(self.rows))

    def fetchone(self):
        return next(iter(self.fetchmany(1)), None)

    def setinputsizes(self, sizes):
        pass

    def close(self):
        pass
