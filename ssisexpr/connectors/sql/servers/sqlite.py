"""SQLite, where a column's declared type is free text and converts whatever looks like a number."""

import datetime as dt
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa
from pyarrow import types

from ....errors import show
from ....sqltext.tokens import tokenize
from ...cell_types import survives_as_float
from ...formatting import as_text
from ...names import find_column
from ..exact import as_stored, moment_of, time_of
from ..misfits import refuse
from ..types import ClockText, DecimalText, SqlType, TimeText, Unmodelled, name_and_sizes
from .base import Column, Reach, Row, Server, ServerTable

_TYPES: dict[str, SqlType] = {
    "^DECIMAL_TEXT$": DecimalText(),
    "BOOL|^BIT$": sa.Boolean(),
    r"\b(TINY|SMALL|MEDIUM|BIG|U)?INT(EGER|\d*)\b": sa.BigInteger(),
    "INT": Unmodelled(holds_text=True),  # such as POINT, which SQLite takes for an integer
    "DATETIME|TIMESTAMP": TimeText(),
    "^DATE$": sa.Date(),
    r"^TIME\b": ClockText(),
    "BLOB|BINARY": sa.LargeBinary(),
    "REAL|FLOA|DOUB": sa.Double(),
    "^$": sa.types.NullType(),
}
_DAY = r"\d{4}-\d\d-\d\d"
_CLOCK = r"\d\d:\d\d(:\d\d(\.\d{1,7}0*)?)?"
_OFFSET = r"Z|[-+](0\d|1[0-3]):[0-5]\d|[-+]14:00"
_NUMBER = r"-?\d+(\.\d+)?(e[-+]\d+)?"
# These types are stored as text or plain numbers: the spelling of each, and its reader.
_STORED_AS: dict[type, tuple[str, Callable[[str], Any]]] = {
    sa.Boolean: ("[01]", lambda text: text == "1"),
    sa.Date: (_DAY, dt.date.fromisoformat),
    ClockText: (_CLOCK, time_of),
    TimeText: (rf"{_DAY}([ T]{_CLOCK}({_OFFSET})?)?", moment_of),
    sa.Numeric: (_NUMBER, Decimal),
    DecimalText: (_NUMBER, Decimal),
}
_WRITES = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)


class Sqlite(Server):
    read_only = "PRAGMA query_only = ON"
    commits_definitions = False
    may_skip_deletes = True
    takes_times_as_text = True
    most_second_digits = 7

    def __init__(self, connection: sa.Connection) -> None:
        super().__init__(connection)
        # Python's driver would begin no transaction for CREATE TABLE, which would then stay.
        self.driver.isolation_level = None
        sa.event.listen(connection, "begin", lambda _: connection.exec_driver_sql("BEGIN"))
        self.driver.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # a query opens no other file

    def parameter(self, value: object) -> object:
        if isinstance(value, dt.datetime | dt.time):
            return str(as_stored(value, str(value)))  # or it would not equal its own column
        is_plain = value is None or isinstance(value, int | float | str | bytes)
        return value if is_plain else str(value)

    def find_table(self, parts: Sequence[str]) -> ServerTable:
        """SQLite has no schemas, so any but a default one is part of the name."""
        names = self.table_names(ServerTable(("",)))
        name = ".".join(self._within_database(parts))
        if parts[0].lower() in ("main", "dbo") and not find_column(name, names):
            name = parts[-1]
        found = find_column(name, names)
        return ServerTable((found or name,), exists=found is not None)

    def table_names(self, beside: ServerTable) -> list[str]:
        query = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY name"
        return [name for (name,) in self.ask(query) if not name.startswith("sqlite_")]

    def columns(self, table: ServerTable) -> list[Column]:
        query = "SELECT sql FROM sqlite_master WHERE name = ? AND type IN ('table', 'view')"
        definition = self.ask(query, table.name)[0][0]
        counts = "AUTOINCREMENT" in definition.upper() and any(
            token.word == "AUTOINCREMENT" for token in tokenize(definition, "sqlite")
        )
        query = "SELECT name, type, dflt_value, pk FROM pragma_table_xinfo(?) WHERE hidden != 1"
        return [
            Column(name, _type_of(declared), declared, default is not None, counts and key > 0)
            for name, declared, default, key in self.ask(query, table.name)
        ]

    def new_type(self, kind: pa.DataType) -> SqlType:
        sql = super().new_type(kind)
        if types.is_decimal(kind) or kind == pa.uint64():
            return DecimalText()
        if isinstance(sql, sa.Time):
            return ClockText()
        return TimeText() if isinstance(sql, sa.DateTime) else sql

    def restorer(self, column: Column) -> Callable[[Any], Any] | None:
        if type(column.type) not in _STORED_AS:
            return None
        pattern, read = _STORED_AS[type(column.type)]
        matches = re.compile(pattern).fullmatch

        def restored(value: Any) -> Any:
            with suppress(ValueError, ArithmeticError):
                return read(str(value)) if matches(str(value)) else value
            return value

        return restored

    def fitted(self, column: Column, values: pa.Array) -> pa.Array:
        if types.is_floating(values.type):
            refuse(pc.is_nan(values), "SQLite would store it as NULL")
        elif type(column.type) is sa.Numeric:
            rounded = pa.array(map(_would_round, as_text(values).to_pylist()), pa.bool_())
            hint = "a column of type TEXT keeps every digit"
            refuse(rounded, "SQLite would round it to a float", hint)
        return as_text(values) if types.is_decimal(values.type) else values

    def read_back(self, table: ServerTable, column: Column, values: Sequence[Any]) -> Sequence[Row]:
        stored = self._read_back_from_copy(table, column, values, "v")
        self.run("DROP TABLE temp.ssisexpr_trial")
        return stored

    def insert_triggers(self, table: ServerTable) -> list[str]:
        query = """SELECT name, sql FROM sqlite_master
            WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE"""
        return [name for name, sql in self.ask(query, table.name) if _event_of(sql) == "INSERT"]

    def lock(self, table: ServerTable) -> None:
        """Only a transaction that starts by writing waits for another to end."""
        if not self.connection.in_transaction():
            self.run("COMMIT")  # the deferred one that has just begun
            self.run("BEGIN IMMEDIATE")

    def reaches(self, table: ServerTable) -> Iterator[Reach]:
        """SQLite names each table that a statement and its triggers write, as it compiles them.

        It follows no foreign key, since this connection does not switch those on.
        """
        written: list[Reach] = []

        def note(action: int, name: str, column: str, schema: str, trigger: str | None) -> int:
            if action in _WRITES and trigger and name != table.name:
                written.append(Reach(f"its trigger {show(trigger)} changes {show(name)}"))
            return sqlite3.SQLITE_OK

        self.driver.set_authorizer(note)
        try:
            self.ask(f"EXPLAIN DELETE FROM {self.quoted(table.name)}")
            self.ask(f"EXPLAIN INSERT INTO {self.quoted(table.name)} DEFAULT VALUES")
        finally:
            self.driver.set_authorizer(None)
        return iter(written)


def _event_of(trigger: str) -> str:
    words = (token.word for token in tokenize(trigger, "sqlite"))
    return next(key for key in words if key in ("INSERT", "UPDATE", "DELETE"))


def _type_of(declared: str) -> SqlType:
    name, sizes = name_and_sizes(declared.upper())
    for pattern, found in _TYPES.items():
        if re.search(pattern, name):
            return found
    if re.search("CHAR|CLOB|TEXT", name):
        return sa.String(sizes[0] if sizes else None)
    if re.match("NUM|DEC|(SMALL)?MONEY", name):
        return sa.Numeric(sizes[0], sum(sizes[1:2])) if sizes else sa.Numeric()
    return Unmodelled(holds_text=True)


def _would_round(text: str | None) -> bool:
    value = Decimal(text or 0)
    is_integer = value.as_tuple().exponent == 0 and -(2**63) <= value < 2**63
    return not is_integer and not survives_as_float(value)
