"""What we ask of a server, answered by SQLAlchemy alone. The servers that we know do better."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import field
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import sqlalchemy as sa
from pyarrow import types

from ....dataclass import dataclass
from ....dtypes.times import is_exact, is_zoned
from ....errors import UnsupportedError, UsageError, show
from ...cells import CHUNK_ROWS
from ...formatting import is_bytes
from ...names import find_column
from ..types import SqlType, Unmodelled, ssis_type_of

Row = Sequence[Any]


@dataclass(frozen=True)
class ServerTable:
    """`parts` is its name as the server spells it, after any database and schema."""

    parts: tuple[str, ...]
    exists: bool = field(default=True, compare=False)

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def schema(self) -> str | None:
        return self.parts[-2] if len(self.parts) > 1 else None

    def __str__(self) -> str:
        return show(".".join(self.parts))


@dataclass(frozen=True)
class Column:
    name: str
    type: SqlType
    declared: str = ""  # its type in the server's own words
    has_default: bool = False
    is_identity: bool = False
    code_page: int | None = None  # of SQL Server's char, varchar and text
    may_round: bool = False  # whether a datetime or smalldatetime is left to round its values


@dataclass(frozen=True)
class Reach:
    """A way in which replacing a table's rows could change another table."""

    cause: str
    child: ServerTable | None = None  # the table that a key would change, if that is the way


class Server:
    """The SQL for each thing that we do through one connection."""

    read_only: ClassVar[str | None] = None  # the statement that forbids changes
    commits_definitions: ClassVar[bool] = True  # whether CREATE or DROP ends a transaction
    takes_batches: ClassVar[bool] = False  # whether several statements can be sent as one
    may_skip_deletes: ClassVar[bool] = False  # whether a mere check can keep a row in silence
    takes_times_as_text: ClassVar[bool] = False
    most_second_digits: ClassVar[int] = 6
    lists_schemas: ClassVar[bool] = False  # whether asking about any other is an error
    no_values: ClassVar[str] = "DEFAULT VALUES"
    table_options: ClassVar[str] = ""

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        self.has_skipped_rows = False  # whether the last batch gave more than one result

    @property
    def driver(self) -> Any:
        """The driver's own connection."""
        return self.connection.connection.driver_connection

    # Sending

    def quoted(self, *parts: str) -> str:
        preparer = self.connection.dialect.identifier_preparer
        start, end = preparer.initial_quote, preparer.final_quote
        return ".".join(start + part.replace(end, end * 2) + end for part in parts)

    def send(
        self, pieces: Sequence[str], rows: Sequence[Row] = ((),), *, stream: bool = False
    ) -> sa.CursorResult[Any]:
        """Run a statement once for each row, whose values stand between its `pieces`."""
        options = {"stream_results": stream, "no_parameters": len(pieces) == 1}
        style = self.connection.dialect.paramstyle
        if len(pieces) == 1 or style == "qmark":
            sql = "?".join(pieces)
        elif style in ("format", "pyformat"):
            sql = "%s".join(piece.replace("%", "%%") for piece in pieces)
        else:
            sql = pieces[0] + "".join(f":{at} {each}" for at, each in enumerate(pieces[1:], 1))
        return self.connection.exec_driver_sql(sql, [tuple(row) for row in rows], options)

    def ask(self, query: str, *values: object) -> Sequence[Row]:
        """The rows of a query of ours that has no question marks but those for `values`."""
        return self.send(query.split("?") if values else [query], [values]).all()

    def run(self, statement: str) -> None:
        self.send([statement]).close()

    def parameter(self, value: object) -> object:
        """The value for a question mark of the user's, in a form that the driver sends whole."""
        return value

    def compared(self, value: object) -> object:
        """As `parameter`, for one that is a whole side of a comparison."""
        return self.parameter(value)

    # Tables

    def find_table(self, parts: Sequence[str]) -> ServerTable:
        """The table of this name, in whatever case the database has it."""
        *_, schema, name = ("", *self._within_database(parts))
        inspector = sa.inspect(self.connection)
        schema = schema or inspector.default_schema_name or ""
        known = find_column(schema, self.schema_names())
        if schema and not known and schema != inspector.default_schema_name and self.lists_schemas:
            return ServerTable((schema, name), exists=False)
        owner = (known or schema,) if schema else ()
        found = find_column(name, self.table_names(ServerTable((*owner, name))))
        return ServerTable((*owner, found or name), exists=found is not None)

    def _within_database(self, parts: Sequence[str], most: int = 2) -> Sequence[str]:
        if not 0 < len(parts) <= most or not parts[-1]:
            longest = "database.schema.table" if most == 3 else "schema.table"
            hint = f"write table or {longest}, with [] around a name that has a dot"
            message = f"{show('.'.join(parts))} is not a table's name"
            raise UsageError(message, code="bad-table", hint=hint)
        return parts

    def schema_names(self) -> list[str]:
        return sa.inspect(self.connection).get_schema_names()

    def create_schema(self, table: ServerTable) -> None:
        """Make the schema of a new table, unless it exists."""
        if table.schema and table.schema not in self.schema_names():
            self.run(f"CREATE SCHEMA {self.quoted(table.schema)}")

    def foreign_keys(
        self, table: ServerTable
    ) -> Iterator[tuple[ServerTable, tuple[str, ...], tuple[str, ...]]]:
        """For each, the table that it refers to, its own columns, and that table's."""
        for key in sa.inspect(self.connection).get_foreign_keys(table.name, table.schema):
            parts = [part for part in (key["referred_schema"], key["referred_table"]) if part]
            columns = tuple(key["constrained_columns"]), tuple(key["referred_columns"])
            yield self.find_table(parts), *columns

    def table_names(self, beside: ServerTable) -> list[str]:
        """The tables and views in the schema of a table, which need not exist."""
        inspector = sa.inspect(self.connection)
        return inspector.get_table_names(beside.schema) + inspector.get_view_names(beside.schema)

    def columns(self, table: ServerTable) -> list[Column]:
        with warnings.catch_warnings(action="ignore", category=sa.exc.SAWarning):  # unknown types
            found = sa.inspect(self.connection).get_columns(table.name, table.schema)
        return [
            Column(
                each["name"],
                each["type"] if _is_modelled(each["type"]) else Unmodelled(),
                has_default=each["default"] is not None,
                is_identity="identity" in each,
            )
            for each in found
        ]

    def new_type(self, kind: pa.DataType) -> SqlType:
        """The type of a new table's column. What SQL has no type for is stored as its text."""
        if kind == pa.uint64():
            return sa.Numeric(20, 0)
        if types.is_decimal(kind):
            return sa.Numeric(kind.precision - min(kind.scale, 0), max(kind.scale, 0))
        if types.is_integer(kind):
            bits = kind.bit_width + types.is_unsigned_integer(kind)
            if bits <= 16:
                return sa.SmallInteger()
            return sa.Integer() if bits <= 32 else sa.BigInteger()
        if types.is_timestamp(kind) or is_exact(kind):
            return sa.DateTime(timezone=is_zoned(kind))
        others: list[tuple[Callable[[pa.DataType], bool], type[SqlType]]] = [
            (types.is_boolean, sa.Boolean),
            (types.is_floating, sa.Double),
            (types.is_date, sa.Date),
            (types.is_time, sa.Time),
            (is_bytes, sa.LargeBinary),
        ]
        return next((sql() for matches, sql in others if matches(kind)), sa.Text())

    def create(self, table: ServerTable, columns: Sequence[Column]) -> None:
        dialect = self.connection.dialect
        defined = (f"{self.quoted(each.name)} {each.type.compile(dialect)}" for each in columns)
        name = self.quoted(*table.parts)
        self.run(f"CREATE TABLE {name} ({', '.join(defined)}){self.table_options}")

    # Reading

    def selected(self, column: Column) -> str:
        """What to select so that the driver hands over a column's values whole."""
        return self.quoted(column.name)

    def restorer(self, column: Column) -> Callable[[Any], Any] | None:
        """What gives a column's values their type back, where the driver does not."""
        return None

    def chunks(self, result: sa.CursorResult[Any]) -> Iterator[Sequence[Row]]:
        return result.partitions(CHUNK_ROWS)

    def has_rows(self, table: ServerTable) -> bool:
        with self.send([f"SELECT 1 FROM {self.quoted(*table.parts)} LIMIT 1"]) as result:
            return result.first() is not None

    # Writing

    def prepare_to_write(self, table: ServerTable) -> None:
        """Make the session fit for writing a table, or refuse one that a failure would damage."""

    def fitted(self, column: Column, values: pa.Array) -> pa.Array:
        """Values of the column's SSIS type, after the rules that this server adds to that."""
        return values

    def read_back(self, table: ServerTable, column: Column, values: Sequence[Any]) -> Sequence[Row]:
        """For each value, the ways in which it would be spelt if it were stored and read."""
        raise UnsupportedError(f"the type of the column {show(column.name)} is not supported")

    def lock(self, table: ServerTable) -> None:
        """Wait for whoever else is replacing the table, and keep them out until we are done."""

    def defer_keys(self) -> None:
        """Have those keys that allow it checked only when the transaction commits."""

    def reaches(self, table: ServerTable) -> Iterator[Reach]:
        """Each way in which deleting and inserting rows could change another table."""
        yield Reach("ssisexpr cannot inspect the foreign keys and triggers of this kind of server")

    def insert_triggers(self, table: ServerTable) -> list[str]:
        """The names of the triggers that adding a row may fire, as far as they can be seen."""
        return []

    def insert(self, table: ServerTable, columns: Sequence[Column], rows: Sequence[Row]) -> None:
        start = f"INSERT INTO {self.quoted(*table.parts)}"
        if not columns:
            for _ in rows:
                self.run(f"{start} {self.no_values}")
            return
        self._insert(f"{start} ({', '.join(self.quoted(c.name) for c in columns)})", columns, rows)

    def _insert(self, start: str, columns: Sequence[Column], rows: Sequence[Row]) -> None:
        self.send([f"{start} VALUES (", *[", "] * (len(columns) - 1), ")"], rows)

    def allow_identity(self, table: ServerTable, *, allowed: bool) -> None:
        """Let rows bring their own values for the table's identity column, or stop that."""

    def _read_back_from_copy(
        self, table: ServerTable, column: Column, values: Sequence[Any], selected: str
    ) -> Sequence[Row]:
        """By way of a temporary table with a copy of the column. The caller drops it."""
        self.run(
            f"CREATE TEMPORARY TABLE ssisexpr_trial AS SELECT 0 AS n, {self.quoted(column.name)}"
            f" AS v FROM {self.quoted(*table.parts)} LIMIT 0"
        )
        self.send(["INSERT INTO ssisexpr_trial VALUES (", ", ", ")"], list(enumerate(values)))
        return self.ask(f"SELECT {selected} FROM ssisexpr_trial ORDER BY n")


def narrowed(real: float) -> float:
    """A 4-byte float by its shortest spelling, so that 0.1 is not 0.10000000149011612."""
    return float(str(np.float32(real)))


def _is_modelled(sql: SqlType) -> bool:
    return ssis_type_of(sql) is not None or isinstance(sql, sa.String | sa.Numeric | sa.Uuid)
