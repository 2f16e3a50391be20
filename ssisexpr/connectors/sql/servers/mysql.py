"""MySQL and MariaDB, which commit at every CREATE or DROP, and round unless told not to."""

import datetime as dt
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from ....errors import InputError, UsageError, show
from ..effects import may_write
from ..misfits import refuse
from ..types import SqlType, Unmodelled, name_and_sizes
from .base import Column, Reach, Row, Server, ServerTable, narrowed

_PLAIN: dict[str, SqlType] = {
    **dict.fromkeys(("tinyint", "tinyint unsigned", "smallint"), sa.SmallInteger()),
    **dict.fromkeys(("smallint unsigned", "mediumint", "mediumint unsigned", "int"), sa.Integer()),
    **dict.fromkeys(("int unsigned", "bigint"), sa.BigInteger()),
    **dict.fromkeys(("tinyblob", "blob", "mediumblob", "longblob"), sa.LargeBinary()),
    "bigint unsigned": sa.Numeric(20, 0),
    "date": sa.Date(),
    "uuid": sa.Uuid(),
}
_OF_TABLE = "BINARY table_schema = ? AND BINARY table_name = ?"
_COLUMNS = f"""
    SELECT column_name, column_type, character_maximum_length, column_default, extra
    FROM information_schema.columns WHERE table_schema = ? AND table_name = ? AND {_OF_TABLE}
    ORDER BY ordinal_position
"""
_ENGINE = f"""
    SELECT t.engine, transactions FROM information_schema.tables t
    LEFT JOIN information_schema.engines e ON e.engine = t.engine
    WHERE table_schema = ? AND table_name = ? AND {_OF_TABLE}
"""
_TRIGGERS = """
    SELECT trigger_name, action_statement FROM information_schema.triggers
    WHERE event_object_schema = ? AND event_object_table = ? AND event_manipulation <> 'UPDATE'
"""
_KEYS = """
    SELECT constraint_name, constraint_schema, table_name
    FROM information_schema.referential_constraints
    WHERE unique_constraint_schema = ? AND referenced_table_name = ?
        AND delete_rule NOT IN ('RESTRICT', 'NO ACTION')
"""
_A_DAY = dt.timedelta(days=1)


class MySql(Server):
    lists_schemas = True
    read_only = "SET SESSION TRANSACTION READ ONLY"
    takes_times_as_text = True
    no_values = "() VALUES ()"
    table_options = " ENGINE = InnoDB CHARACTER SET utf8mb4"

    def find_table(self, parts: Sequence[str]) -> ServerTable:
        if len(parts) == 1 and not self.connection.dialect.default_schema_name:
            hint = "write it after the host, or write #database.table"
            raise UsageError("the URL names no database", code="bad-url", hint=hint)
        return super().find_table(parts)

    def columns(self, table: ServerTable) -> list[Column]:
        found = self.ask(_COLUMNS, *table.parts * 2)
        return [
            Column(
                name,
                _type_of(declared, length),
                declared,
                has_default=default not in (None, "NULL"),
                is_identity="auto_increment" in extra,
            )
            for name, declared, length, default, extra in found
        ]

    def new_type(self, kind: pa.DataType) -> SqlType:
        match sql := super().new_type(kind):
            case sa.DateTime(timezone=False):
                return mysql.DATETIME(fsp=6)
            case sa.Time():
                return mysql.TIME(fsp=6)
            case sa.LargeBinary():
                return mysql.LONGBLOB()
            case sa.Text() | sa.DateTime():  # no type of theirs has an offset
                return mysql.LONGTEXT()
        return sql

    def selected(self, column: Column) -> str:
        """The server would send only six digits of a FLOAT."""
        selected = super().selected(column)
        return f"{selected} + 0e0" if isinstance(column.type, sa.REAL) else selected

    def restorer(self, column: Column) -> Callable[[Any], Any] | None:
        if isinstance(column.type, sa.REAL):
            return narrowed
        if isinstance(column.type, sa.Time):
            return _time_of_day
        return (lambda bit: bit != b"\0") if isinstance(column.type, sa.Boolean) else None

    def prepare_to_write(self, table: ServerTable) -> None:
        self.run("SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'")
        for engine, has_transactions in self.ask(_ENGINE, *table.parts * 2):
            if engine and has_transactions != "YES":
                raise InputError(
                    f"the table {table} uses the storage engine {engine}, "
                    "which cannot roll back a run that fails",
                    code="no-transactions",
                    hint="convert it with ALTER TABLE ... ENGINE = InnoDB",
                )

    def fitted(self, column: Column, values: pa.Array) -> pa.Array:
        if column.declared.startswith("char("):
            refuse(pc.ends_with(values, " "), "a CHAR column drops trailing spaces")
        return values

    def read_back(self, table: ServerTable, column: Column, values: Sequence[Any]) -> Sequence[Row]:
        selected = "v, v + 0" if column.declared.startswith("bit") else "v"
        stored = self._read_back_from_copy(table, column, values, selected)
        self.run("DROP TEMPORARY TABLE ssisexpr_trial")
        return stored

    def lock(self, table: ServerTable) -> None:
        """LOCK TABLES would commit. This lock is free again when the connection closes."""
        name = self.quoted(*table.parts)
        if self.ask("SELECT GET_LOCK(SHA1(?), 31536000)", name)[0][0] != 1:
            raise InputError(f"the table {table} could not be locked", code="database")

    def insert_triggers(self, table: ServerTable) -> list[str]:
        query = _TRIGGERS + " AND event_manipulation = 'INSERT'"
        return [name for name, _ in self.ask(query, *table.parts)]

    def reaches(self, table: ServerTable) -> Iterator[Reach]:
        if any(engine is None for engine, _ in self.ask(_ENGINE, *table.parts * 2)):
            yield Reach("it is a view")
        for trigger, body in self.ask(_TRIGGERS, *table.parts):
            if not body or may_write(body, "mysql"):  # hidden without the TRIGGER privilege
                yield Reach(f"its trigger {show(trigger)} may write")
        for key, schema, name in self.ask(_KEYS, *table.parts):
            child = ServerTable((schema, name))
            yield Reach(f"the foreign key {show(key)} of {child} has an ON DELETE action", child)


def _type_of(declared: str, length: int | None) -> SqlType:
    name, sizes = name_and_sizes(declared.removesuffix(" zerofill"))
    match name:
        case "char" | "varchar" | "tinytext" | "text" | "mediumtext":
            return sa.String(length)
        case "longtext":
            return sa.String()
        case "binary":
            return sa.BINARY(length)
        case "varbinary":
            return sa.VARBINARY(length)
        case "decimal" | "decimal unsigned":
            return sa.Numeric(sizes[0], sizes[1])
        case "float" | "double" if not sizes:
            return sa.REAL() if name == "float" else sa.Double()
        case "bit" if sizes == [1]:
            return sa.Boolean()
        case "datetime" | "timestamp":
            return mysql.DATETIME(fsp=sum(sizes))
        case "time":
            return mysql.TIME(fsp=sum(sizes))
    return _PLAIN.get(name) or Unmodelled(holds_text=declared.startswith(("enum", "set")))


def _time_of_day(value: Any) -> Any:
    """The driver gives a TIME as a duration, which it may well be."""
    is_of_day = isinstance(value, dt.timedelta) and dt.timedelta() <= value < _A_DAY
    return (dt.datetime.min + value).time() if is_of_day else value
