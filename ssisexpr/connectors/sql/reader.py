"""Reading a table or a query, in a transaction that is rolled back."""

import datetime as dt
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from ...dtypes.arrow import to_arrow
from ...errors import InputError, UsageError, show
from ..address import Address
from ..cell_types import ColumnProfile, Json
from ..cells import CHUNK_ROWS, CellSource, Chunk
from ..formatting import json_text
from ..header import name_columns
from ..names import listed
from ..source import Notify, ReadOptions, Source
from .database import Database
from .types import DecimalText, SqlType, ssis_type_of

_DAY = r"\d{4}-\d\d-\d\d"
_CLOCK = r"\d\d:\d\d(:\d\d(\.\d{1,6}0*)?)?"
_NUMBER = r"-?\d+(\.\d+)?(e[-+]\d+)?"
# SQLite stores these types as text or plain numbers: the spelling of each, and its reader.
_STORED_AS: dict[type, tuple[str, Callable[[str], Any]]] = {
    sa.Boolean: ("[01]", lambda text: text == "1"),
    sa.Date: (_DAY, dt.date.fromisoformat),
    sa.Time: (_CLOCK, dt.time.fromisoformat),
    sa.DateTime: (rf"{_DAY}([ T]{_CLOCK}(Z|[-+]\d\d:\d\d)?)?", dt.datetime.fromisoformat),
    sa.Numeric: (_NUMBER, Decimal),
    DecimalText: (_NUMBER, Decimal),
}
_FROM_DRIVER: dict[type, Callable[[Any], Any]] = {
    memoryview: bytes,
    bytearray: bytes,
    **dict.fromkeys((dict, list), lambda value: Json(json_text(value))),
}


def open_database(address: Address, options: ReadOptions, notify: Notify) -> Source:
    name = str(address) if address.part else f"the query on {address}"
    if address.part is None and options.query is None:
        hint = "add #table after the URL, or give --query"
        raise UsageError(f"{address} names no table", code="no-table", hint=hint)
    with (
        Database(address.location, writing=False) as database,
        database.naming_errors(f"cannot read {name}"),
    ):
        declared: dict[str, SqlType] = {}
        if options.read_only:
            database.forbid_changes()
        if address.part is None:
            result = database.execute(str(options.query), options.parameters)
        else:
            select, declared = _select_table(database, address.part)
            result = database.connection.execute(select, execution_options={"stream_results": True})
        with result:
            if not result.returns_rows:
                raise InputError(f"{name} is not one that gives rows", code="database")
            names = list(declared) or name_columns(list(result.keys()), name, "rename one with AS")
            profiles = {each: ColumnProfile(_arrow_type(declared.get(each))) for each in names}
            chunks = _chunks(result, names, declared if database.is_sqlite else {})
            return CellSource(name, options, notify, profiles, chunks)


def _select_table(database: Database, spelling: str) -> tuple[sa.Select[Any], dict[str, SqlType]]:
    table = database.find_table(spelling)
    if not table.exists:
        names = database.table_names(table.schema)
        hint = f"its tables are {listed(names)}" if names else None
        message = f"{database.name} has no table {show(spelling)}"
        raise InputError(message, code="missing-table", hint=hint)
    declared = database.column_types(table)

    def selected(name: str, sql: SqlType) -> sa.ColumnElement[Any]:
        # Untyped, so that SQLAlchemy hands over what the driver gives.
        column: sa.ColumnElement[Any] = sa.column(sa.quoted_name(name, quote=True))
        is_plain = ssis_type_of(sql) or isinstance(sql, sa.String | sa.Numeric | sa.Uuid)
        # The driver would round the months of an interval and the numbers in JSON.
        as_text = database.connection.dialect.name == "postgresql" and not is_plain
        return sa.cast(column, sa.Text) if as_text else column

    columns = [selected(name, sql) for name, sql in declared.items()]
    return sa.select(*columns).select_from(sa.table(table.name, schema=table.schema)), declared


def _arrow_type(sql: SqlType | None) -> pa.DataType | None:
    if isinstance(sql, sa.Uuid):
        return pa.uuid()
    found = None if sql is None else ssis_type_of(sql)
    return found and to_arrow(found)


def _chunks(
    result: sa.CursorResult[Any], names: list[str], stored: dict[str, SqlType]
) -> Iterator[Chunk]:
    first = 1
    for rows in result.partitions(CHUNK_ROWS):
        columns = zip(names, zip(*rows, strict=True), strict=True)
        values = {name: _values(column, stored.get(name)) for name, column in columns}
        yield Chunk(range(first, first + len(rows)), values)
        first += len(rows)


def _values(column: Sequence[Any], stored: SqlType | None) -> Sequence[Any]:
    if type(stored) in _STORED_AS:
        pattern, read = _STORED_AS[type(stored)]
        matches = re.compile(pattern).fullmatch

        def restored(value: Any) -> Any:
            with suppress(ValueError, ArithmeticError):
                return read(str(value)) if matches(str(value)) else value
            return value

        return list(map(restored, column))
    if _FROM_DRIVER.keys() & set(map(type, column)):
        return [_FROM_DRIVER[type(v)](v) if type(v) in _FROM_DRIVER else v for v in column]
    return column
