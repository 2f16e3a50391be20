"""A connection to a database, through SQLAlchemy. No message shows its password."""

from __future__ import annotations

import datetime as dt
import os
import re
import sqlite3
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from typing import Any, NamedTuple, Self

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import DOMAIN, TIME, TIMESTAMP

from ...errors import InputError, UsageError, show
from ..address import mask_url
from ..names import find_column
from .parameters import require_marks
from .tokens import edited, server_of, tokenize
from .types import SqlType, sqlite_type
from .urls import bad_url, parse_url, secrets_in, sqlite_file

_NAME = r'(?:\[(?:[^\]]|\]\])+\]|"(?:[^"]|"")+"|[^.\["][^.]*)'
_QUALIFIED = re.compile(rf"(?:({_NAME})\.)?({_NAME})")
_READ_ONLY = {
    "sqlite": "PRAGMA query_only = ON",
    "postgresql": "SET TRANSACTION READ ONLY",
    "mysql": "SET SESSION TRANSACTION READ ONLY",
    "oracle": "SET TRANSACTION READ ONLY",
}
_DRIVER_PACKAGES = {"psycopg": "psycopg[binary]", "MySQLdb": "mysqlclient"}


class TableName(NamedTuple):
    name: str
    schema: str | None
    exists: bool


class Database:
    """One connection in one transaction, which is rolled back unless it is committed."""

    def __init__(self, url: str, *, writing: bool) -> None:
        self.name = mask_url(url)
        self._url = parse_url(url)
        self.server = server_of(url)
        self.is_sqlite = self._url.get_backend_name() == "sqlite"
        file = sqlite_file(self._url)
        self._new_file = file if file and not os.path.exists(file) else None
        if self._new_file and not writing:
            raise InputError(f"cannot read {self.name}: no such file", code="cannot-connect")
        with self.naming_errors(f"cannot connect to {self.name}", "cannot-connect"):
            self.connection = self._engine().connect()

    def _engine(self) -> sa.Engine:
        try:
            with warnings.catch_warnings(action="ignore", category=sa.exc.SAWarning):
                engine = sa.create_engine(self._url, poolclass=sa.NullPool)
        except (ImportError, sa.exc.NoSuchModuleError) as error:
            hint = "a URL starts with sqlite, postgresql, mssql+pyodbc, mysql or oracle"
            if isinstance(error, ImportError) and error.name:
                hint = f'pip install "{_DRIVER_PACKAGES.get(error.name, error.name)}"'
            message = f"no driver is installed for {self.name}: {error}"
            raise InputError(message, code="missing-driver", hint=hint) from None
        except (TypeError, ValueError):
            raise bad_url(self.name) from None
        if self.is_sqlite:
            sa.event.listen(engine, "connect", _prepare_sqlite)
            sa.event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
        elif engine.dialect.driver == "psycopg":
            sa.event.listen(engine, "connect", _prepare_psycopg)
        return engine

    @contextmanager
    def naming_errors(self, what: str, code: str = "database") -> Iterator[None]:
        try:
            yield
        except sa.exc.SQLAlchemyError as error:
            # The driver's own words, which leave out the statement and its values.
            lines = str(getattr(error, "orig", None) or error.args[0]).splitlines()
            cause = " ".join(lines[:1] + [line for line in lines if line.startswith("DETAIL")])
            for secret in secrets_in(self._url):
                cause = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", cause)
            raise InputError(f"{what}: {' '.join(cause.split())}", code=code) from None

    def execute(self, sql: str, values: Sequence[object] = ()) -> sa.CursorResult[Any]:
        """Send a text as it is written, with a value for each question mark."""
        streaming = {"stream_results": True}
        if not values:
            return self.connection.exec_driver_sql(sql, None, {**streaming, "no_parameters": True})
        marks = [token for token in tokenize(sql, self.server) if token.key == "?"]
        require_marks(len(marks), len(values))
        colons = [(at, at, "\\") for at, character in enumerate(sql) if character == ":"]
        bound = [(mark.start, mark.end, f" :p{at} ") for at, mark in enumerate(marks)]
        if self.is_sqlite:  # its driver takes neither
            values = [str(v) if isinstance(v, Decimal | dt.date | dt.time) else v for v in values]
        named = {f"p{at}": value for at, value in enumerate(values)}
        text = sa.text(edited(sql, colons + bound))
        return self.connection.execute(text, named, execution_options=streaming)

    def forbid_changes(self) -> None:
        """Have the server refuse every change. SQL Server has no such setting."""
        if statement := _READ_ONLY.get(self.server):
            self.connection.exec_driver_sql(statement)

    def table_names(self, schema: str | None) -> list[str]:
        inspector = sa.inspect(self.connection)
        return inspector.get_table_names(schema) + inspector.get_view_names(schema)

    def find_table(self, spelling: str) -> TableName:
        """The table meant by `name` or `schema.name`, in whatever case the database has it."""
        parts = _QUALIFIED.fullmatch(spelling)
        if parts is None:
            hint = "write table or schema.table, with [] around a name that has a dot"
            raise UsageError(f"{show(spelling)} is not a table's name", code="bad-table", hint=hint)
        schema, name = parts[1] and _unquoted(parts[1]), _unquoted(parts[2])
        inspector = sa.inspect(self.connection)
        if schema and self.is_sqlite:
            # SQLite has no schemas, so any but a default one is part of the name.
            whole = f"{schema}.{name}"
            is_default = schema.lower() in ("main", "dbo") and not inspector.has_table(whole)
            schema, name = None, name if is_default else whole
        elif schema:
            schema = find_column(schema, inspector.get_schema_names()) or schema
        if inspector.has_table(name, schema):
            return TableName(name, schema, exists=True)
        found = find_column(name, self.table_names(schema))
        return TableName(found or name, schema, exists=found is not None)

    def column_types(self, table: TableName) -> dict[str, SqlType]:
        if self.is_sqlite:
            query = "SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden != 1"
            columns = self.connection.exec_driver_sql(query, (table.name,))
            return {name: sqlite_type(declared) for name, declared in columns}
        with warnings.catch_warnings(action="ignore", category=sa.exc.SAWarning):  # unknown types
            found = sa.inspect(self.connection).get_columns(table.name, table.schema)
        return {each["name"]: self._base_type(each["type"]) for each in found}

    def _base_type(self, sql: SqlType) -> SqlType:
        """The type under a PostgreSQL domain, with the sizes that reflection leaves out."""
        if not isinstance(sql, DOMAIN):
            return sql
        query = sa.text(
            "SELECT character_maximum_length, numeric_precision, numeric_scale, datetime_precision"
            " FROM information_schema.domains"
            " WHERE domain_name = :name AND domain_schema = coalesce(:schema, domain_schema)"
        )
        sizes = self.connection.execute(query, {"name": sql.name, "schema": sql.schema}).first()
        length, precision, scale, digits = sizes or (None,) * 4
        match sql.data_type:
            case sa.String():
                return sa.String(length)
            case sa.NUMERIC():
                return sa.Numeric(precision, scale)
            case TIMESTAMP() | TIME() as base:
                return type(base)(base.timezone, digits)
        return sql.data_type

    def commit(self) -> None:
        with self.naming_errors(f"cannot write {self.name}"):
            self.connection.commit()
        self._new_file = None

    def close(self) -> None:
        with suppress(sa.exc.SQLAlchemyError):
            self.connection.close()
        with suppress(OSError):
            if self._new_file and not os.path.getsize(self._new_file):
                os.remove(self._new_file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _prepare_sqlite(connection: sqlite3.Connection, record: object) -> None:
    # Python's driver would begin no transaction for CREATE TABLE, which would outlive a rollback.
    connection.isolation_level = None
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # a query opens no other file


def _prepare_psycopg(connection: Any, record: object) -> None:
    from psycopg.types.string import TextLoader

    # The driver would make a month 30 days, and the numbers in JSON floats.
    for name in ("interval", "json", "jsonb"):
        connection.adapters.register_loader(name, TextLoader)


def _unquoted(name: str) -> str:
    return name[1:-1].replace(name[-1] * 2, name[-1]) if name[0] in '["' else name
