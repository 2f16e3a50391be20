"""SQL Server. Nothing here has met one: it follows Microsoft's and pyodbc's documentation."""

import datetime as dt
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from uuid import UUID

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa
from pyarrow import types
from sqlalchemy.dialects import mssql

from ....dtypes.codepages import CODECS, best_fit, fitted
from ....dtypes.python_times import is_read_from_datetime
from ....dtypes.seven_digits import SevenDigitDatetime
from ....errors import show
from ...cells import CHUNK_ROWS
from ...formatting import as_text
from ...names import find_column
from ..misfits import refuse
from ..types import SqlType, Unmodelled
from .base import Column, Reach, Row, Server, ServerTable, narrowed
from .odbc import CONVERTERS

_MOST_VALUES = 2000  # of the 2,100 parameters that one call takes
_MOST_ROWS = 1000  # in one VALUES clause
_PLAIN: dict[str, SqlType] = {
    "bit": sa.Boolean(),
    "tinyint": sa.SmallInteger(),
    "smallint": sa.SmallInteger(),
    "int": sa.Integer(),
    "bigint": sa.BigInteger(),
    "real": sa.REAL(),
    "float": sa.Double(),
    "money": mssql.MONEY(),
    "smallmoney": mssql.SMALLMONEY(),
    "date": sa.Date(),
    "uniqueidentifier": sa.Uuid(),
    **dict.fromkeys(("text", "ntext"), sa.String()),
    **dict.fromkeys(("image", "timestamp"), sa.LargeBinary()),
}
# The first and last day of each of the old types, and how the values that it holds end.
_OLD_TIMES = {
    "datetime": ("1753-01-01", "9999-12-31", r":\d\d(\.\d\d?[37]?)?$", ".000, .003 and .007"),
    "smalldatetime": ("1900-01-01", "2079-06-06", r":00$", "whole minutes"),
}
# In the queries, {0} is the database and a dot, and the value is an object's number.
_TABLES = """
    SELECT s.name, o.name, o.object_id FROM {0}sys.objects o
    JOIN {0}sys.schemas s ON s.schema_id = o.schema_id WHERE o.type IN ('U', 'V')
"""
_COLUMNS = """
    SELECT c.name, COALESCE(base.name, own.name), c.max_length, c.precision, c.scale,
        c.default_object_id, c.is_identity,
        CAST(COLLATIONPROPERTY(c.collation_name, 'CodePage') AS int)
    FROM {0}sys.columns c JOIN {0}sys.types own ON own.user_type_id = c.user_type_id
    LEFT JOIN {0}sys.types base ON base.user_type_id = c.system_type_id
    WHERE c.object_id = {1} ORDER BY c.column_id
"""
_IS_VIEW = "SELECT 1 FROM {0}sys.objects WHERE type = 'V' AND object_id = {1}"
_TRIGGERS = """
    SELECT t.name FROM {0}sys.triggers t JOIN {0}sys.trigger_events e ON e.object_id = t.object_id
    WHERE t.parent_id = {1} AND t.is_disabled = 0 AND e.type_desc <> 'UPDATE'
"""
_KEYS = """
    SELECT k.name, s.name, o.name FROM {0}sys.foreign_keys k
    JOIN {0}sys.objects o ON o.object_id = k.parent_object_id
    JOIN {0}sys.schemas s ON s.schema_id = o.schema_id
    WHERE k.referenced_object_id = {1} AND k.delete_referential_action <> 0 AND k.is_disabled = 0
"""


class SqlServer(Server):
    """A table's name has all three parts."""

    commits_definitions = False
    takes_batches = True
    takes_times_as_text = True  # pyodbc drops the fraction of a time, and any offset
    most_second_digits = 7

    def __init__(self, connection: sa.Connection) -> None:
        super().__init__(connection)
        if connection.dialect.driver == "pyodbc":
            for odbc_type, converter in CONVERTERS.items():
                self.driver.add_output_converter(odbc_type, converter)
        sa.event.listen(connection, "after_cursor_execute", _skip_to_rows)

    def parameter(self, value: object) -> object:
        is_lossy = isinstance(value, dt.time | SevenDigitDatetime) or getattr(value, "tzinfo", None)
        return str(value) if is_lossy else value

    def compared(self, value: object) -> object:
        """The driver sends a datetime2, in which .003 is not a datetime's .003. Text takes the
        type of what it is compared with."""
        if isinstance(value, dt.datetime) and is_read_from_datetime(value):
            return value.isoformat(timespec="milliseconds")
        return self.parameter(value)

    def find_table(self, parts: Sequence[str]) -> ServerTable:
        database, schema, name = ("", "", *self._within_database(parts, 3))[-3:]
        own_database, own_schema = self.ask("SELECT DB_NAME(), SCHEMA_NAME()")[0]
        is_own = not database or database.casefold() == own_database.casefold()
        database = own_database if is_own else database
        known = self._tables(database)
        schemas = [schema] if schema else [own_schema, "dbo"] if is_own else ["dbo"]
        for wanted in schemas:
            owner = find_column(wanted, {each for each, _ in known})
            if owner and (found := find_column(name, [n for each, n in known if each == owner])):
                return ServerTable((database, owner, found))
        return ServerTable((database, schemas[0], name), exists=False)

    def _tables(self, database: str) -> dict[tuple[str, str], int]:
        found = self.ask(_TABLES.format(self.quoted(database) + "."))
        return {(schema, name): number for schema, name, number in found}

    def _about(self, table: ServerTable, query: str) -> Sequence[Row]:
        database, schema, name = table.parts
        number = int(self._tables(database)[schema, name])
        return self.ask(query.format(self.quoted(database) + ".", number))

    def table_names(self, beside: ServerTable) -> list[str]:
        return sorted(
            name if schema == beside.schema else f"{schema}.{name}"
            for schema, name in self._tables(beside.parts[0])
        )

    def columns(self, table: ServerTable) -> list[Column]:
        return [
            Column(
                name,
                _type_of(declared, length, precision, scale),
                declared,
                has_default=bool(default),
                is_identity=bool(is_identity),
                code_page=page if declared in ("char", "varchar", "text") else None,
            )
            for name, declared, length, precision, scale, default, is_identity, page in self._about(
                table, _COLUMNS
            )
        ]

    def new_type(self, kind: pa.DataType) -> SqlType:
        match sql := super().new_type(kind):
            case sa.DateTime():
                return _type_of("datetimeoffset" if sql.timezone else "datetime2", 0, 0, 7)
            case sa.Time():
                return _type_of("time", 0, 0, 7)
        if kind == pa.uuid():
            return sa.Uuid()
        return sa.Unicode() if isinstance(sql, sa.Text) else sql

    def restorer(self, column: Column) -> Callable[[Any], Any] | None:
        if isinstance(column.type, sa.Uuid):
            return lambda value: UUID(str(value))
        return narrowed if isinstance(column.type, sa.REAL) else None

    def chunks(self, result: sa.CursorResult[Any]) -> Iterator[Sequence[Row]]:
        cursor = result.cursor
        while rows := cursor.fetchmany(CHUNK_ROWS):
            yield rows
        self.has_skipped_rows = False
        while cursor.nextset():  # which raises the error of any later statement
            self.has_skipped_rows |= cursor.description is not None

    def has_rows(self, table: ServerTable) -> bool:
        return bool(self.ask(f"SELECT TOP 1 1 FROM {self.quoted(*table.parts)} WITH (HOLDLOCK)"))

    def fitted(self, column: Column, values: pa.Array) -> pa.Array:
        if column.declared in _OLD_TIMES:
            first, last, ending, held = _OLD_TIMES[column.declared]
            text = as_text(values)
            day = pc.utf8_slice_codeunits(text, 0, 10)
            is_outside = pc.or_(pc.less(day, first), pc.greater(day, last))
            refuse(is_outside, f"a {column.declared} must be between {first} and {last}")
            if not column.may_round:
                is_rounded = pc.invert(pc.match_substring_regex(text, ending))
                refuse(is_rounded, f"a {column.declared} is rounded to {held}")
            return pc.replace_substring(text, " ", "T")  # so that DATEFORMAT has no say
        if column.declared == "tinyint":
            refuse(
                pc.or_(pc.less(values, 0), pc.greater(values, 255)),
                "a tinyint must be from 0 to 255",
            )
        if isinstance(column.type, sa.String):
            _refuse_changed_text(column, column.type.length, values)
        # Rows of one VALUES clause take a common type, to which a decimal would be rounded.
        return as_text(values) if types.is_decimal(values.type) else values

    def read_back(self, table: ServerTable, column: Column, values: Sequence[Any]) -> Sequence[Row]:
        stored: list[Row] = []
        for start in range(0, len(values), _MOST_ROWS):
            some = values[start : start + _MOST_ROWS]
            shown = "varbinary" if isinstance(some[0], bytes) else "nvarchar"
            first = (
                f"SELECT CAST(CAST(v AS {self.quoted(column.declared)}) AS {shown}(max))"
                " FROM (VALUES (0, "
            )
            between = [f"), ({at}, " for at in range(1, len(some))]
            stored += self.send([first, *between, ")) AS given (n, v) ORDER BY n"], [some]).all()
        return stored

    def lock(self, table: ServerTable) -> None:
        self.ask(f"SELECT TOP 1 1 FROM {self.quoted(*table.parts)} WITH (TABLOCKX, HOLDLOCK)")

    def reaches(self, table: ServerTable) -> Iterator[Reach]:
        if self._about(table, _IS_VIEW):
            yield Reach("it is a view")
        for (trigger,) in self._about(table, _TRIGGERS):
            yield Reach(f"its trigger {show(trigger)} may write")
        for key, schema, name in self._about(table, _KEYS):
            child = ServerTable((table.parts[0], schema, name))
            yield Reach(f"the foreign key {show(key)} of {child} has an ON DELETE action", child)

    def insert_triggers(self, table: ServerTable) -> list[str]:
        return [name for (name,) in self._about(table, _TRIGGERS + " AND e.type_desc = 'INSERT'")]

    def allow_identity(self, table: ServerTable, *, allowed: bool) -> None:
        self.run(f"SET IDENTITY_INSERT {self.quoted(*table.parts)} {'ON' if allowed else 'OFF'}")

    def _insert(self, start: str, columns: Sequence[Column], rows: Sequence[Row]) -> None:
        """Many rows to a statement, since pyodbc makes a round trip for each statement."""
        step = max(1, min(_MOST_ROWS, _MOST_VALUES // len(columns)))
        for first in range(0, len(rows), step):
            pieces, values = [f"{start} VALUES "], []
            for at, row in enumerate(rows[first : first + step]):
                pieces[-1] += ", (" if at else "("
                for position, value in enumerate(row):
                    pieces[-1] += ", " if position else ""
                    if value is None:  # as a parameter it may be text, which varbinary refuses
                        pieces[-1] += "NULL"
                    else:
                        values.append(value)
                        pieces.append("")
                pieces[-1] += ")"
            self.send(pieces, [values]).close()


def _skip_to_rows(connection: sa.Connection, cursor: Any, *details: object) -> None:
    """Each statement of a batch has a result of its own, which may be a mere count of rows."""
    while cursor.description is None and cursor.nextset():
        pass


def _type_of(name: str, size: int, precision: int, scale: int) -> SqlType:
    """`size` is in bytes, or -1 for max."""
    length = None if size < 0 else size
    times: dict[str, Any] = {
        "datetime2": mssql.DATETIME2,
        "datetimeoffset": mssql.DATETIMEOFFSET,
        "time": mssql.TIME,
        **dict.fromkeys(_OLD_TIMES, mssql.DATETIME2),  # their own limits come after
    }
    match name:
        case "char" | "varchar":
            return sa.String(length)
        case "nchar" | "nvarchar":
            return sa.String(length and length // 2)
        case "binary":
            return sa.BINARY(length)
        case "varbinary":
            return sa.VARBINARY(length)
        case "decimal" | "numeric":
            return sa.Numeric(precision, scale)
    if name in times:
        sql: SqlType = times[name](precision=scale)
        return sql
    return _PLAIN.get(name) or Unmodelled()


def _refuse_changed_text(column: Column, length: int | None, values: pa.Array) -> None:
    """A length counts bytes of the column's code page or, for nvarchar, UTF-16 units."""
    page = column.code_page
    foreign = values.filter(pc.invert(pc.string_is_ascii(values))).unique().to_pylist()
    for text in foreign:
        if page is not None and (page not in CODECS or best_fit(text, page) != text):
            hint = "a column of type nvarchar holds any character"
            refuse(pc.equal(values, text), f"code page {page} lacks one of its characters", hint)
        if fitted(text, length, page) != text:
            refuse(pc.equal(values, text), f"it is too long for a column of length {length}")
