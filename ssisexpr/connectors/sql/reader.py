"""Reading a table or a query, in a transaction that is rolled back."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from ...dtypes.arrow import to_arrow
from ...errors import InputError, UsageError, show
from ...options import Option
from ..address import Address
from ..cell_types import Json
from ..cells import CellSource, Chunk
from ..formatting import json_text
from ..names import listed, name_columns
from ..source import Notify, ReadOptions, Source, ignore
from .database import Database
from .exact import ExactProfile, exact_array
from .servers import Column
from .types import ssis_type_of

Restorer = Callable[[Any], Any]

_FROM_DRIVER: dict[type, Restorer] = {
    memoryview: bytes,
    bytearray: bytes,
    **dict.fromkeys((dict, list), lambda value: Json(json_text(value))),
}


class _DatabaseSource(CellSource):
    def __init__(
        self,
        name: str,
        options: ReadOptions,
        notify: Notify,
        profiles: Mapping[str, ExactProfile],
        chunks: Iterable[Chunk],
    ) -> None:
        super().__init__(name, options, notify, profiles, chunks)
        self._exact_types = {name: profile.exact_type for name, profile in profiles.items()}

    def _array(self, values: Sequence[Any], field: pa.Field) -> pa.Array:
        exact_type = self._exact_types[field.name]
        return exact_array(values, exact_type) if exact_type else super()._array(values, field)


def open_database(address: Address, options: ReadOptions, notify: Notify) -> Source:
    if address.part is None and options.query is None:
        hint = f"add #table after the URL, or give {Option('query')}"
        raise UsageError(f"{address} names no table", code="no-table", hint=hint)
    with Database(address.location, writing=False) as database:
        if database.server.commits_definitions if options.read_only is None else options.read_only:
            with database.naming_errors(f"cannot read {address}"):
                database.forbid_changes()
        return read_database(database, address, options, notify)


def read_database(
    database: Database, address: Address, options: ReadOptions, notify: Notify
) -> Source:
    """A table or the options' query, through an open connection. Every row is fetched at once."""
    name = str(address) if address.part else f"the query on {address}"
    with database.naming_errors(f"cannot read {name}"):
        columns: dict[str, Column] = {}
        if address.part is None:
            result = database.query(str(options.query), options.parameters)
        else:
            select, columns = _select_table(database, address.part)
            result = database.query(select)
        with result:
            if not result.returns_rows:
                raise InputError(f"{name} does not return rows", code="database")
            return read_result(database, result, name, options, notify, columns)


def read_result(
    database: Database,
    result: sa.CursorResult[Any],
    name: str,
    options: ReadOptions,
    notify: Notify = ignore,
    columns: Mapping[str, Column] | None = None,  # those of the table, if it is one
) -> Source:
    server, columns = database.server, columns or {}
    names = list(columns) or name_columns(list(result.keys()), name, notify)
    profiles = {each: ExactProfile(_arrow_type(columns.get(each))) for each in names}
    restorers = {each: server.restorer(column) for each, column in columns.items()}
    chunks = _chunks(server.chunks(result), names, restorers)
    return _DatabaseSource(name, options, notify, profiles, chunks)


def _select_table(database: Database, spelling: str) -> tuple[str, dict[str, Column]]:
    server, table = database.server, database.find_table(spelling)
    if not table.exists:
        names = server.table_names(table)
        hint = f"its tables are {listed(names)}" if names else None
        message = f"{database.name} has no table {show(spelling)}"
        raise InputError(message, code="missing-table", hint=hint)
    columns = server.columns(table)
    select = f"SELECT {', '.join(map(server.selected, columns))} FROM {server.quoted(*table.parts)}"
    return select, {column.name: column for column in columns}


def _arrow_type(column: Column | None) -> pa.DataType | None:
    if column and isinstance(column.type, sa.Uuid):
        return pa.uuid()
    found = ssis_type_of(column.type) if column else None
    return found and to_arrow(found)


def _chunks(
    fetched: Iterable[Sequence[Sequence[Any]]],
    names: list[str],
    restorers: Mapping[str, Restorer | None],
) -> Iterator[Chunk]:
    first = 1
    for rows in fetched:
        columns = zip(names, zip(*rows, strict=True), strict=True)
        values = {name: _values(column, restorers.get(name)) for name, column in columns}
        yield Chunk(range(first, first + len(rows)), values)
        first += len(rows)


def _values(column: Sequence[Any], restore: Restorer | None) -> Sequence[Any]:
    if restore:
        return [None if value is None else restore(value) for value in column]
    if _FROM_DRIVER.keys() & set(map(type, column)):
        return [_FROM_DRIVER[type(v)](v) if type(v) in _FROM_DRIVER else v for v in column]
    return column
