"""The user's databases as one data flow sees them: SQL only reads, and loads commit at the end."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import pyarrow as pa

from ....connectors import (
    Address,
    Notify,
    Outputs,
    ReadOptions,
    Sink,
    Source,
    find_column,
    open_input,
)
from ....connectors.embedded.urls import EmbeddedUrl, in_database, is_embedded
from ....connectors.sql.statements import prepare, table_address
from ....errors import UsageError
from ....options import URL, Option
from ...variables.store import ConnectionManager
from .connection_strings import database_name
from .sessions import Databases, Loading, Parameters, Session, TableName, TableTypes

if TYPE_CHECKING:
    from ....connectors.sql.database import Database


@dataclass(frozen=True)
class GivenDatabases(Databases):
    urls: Mapping[str, str]  # by the name of a connection manager
    tables: Callable[[], Collection[TableName]]  # gives all that the flow names
    reading: ReadOptions  # for a connection's tables
    given_reading: ReadOptions  # for a database that the user gave as an INPUT
    outputs: Outputs
    notify: Notify
    trust_sql: bool
    _sinks: dict[tuple[Address, pa.Schema, Loading], Sink] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, url in self.urls.items():
            if (address := Address.parse(url)).kind != "database" or address.part:
                message = f"{Option('connections', {name: URL})} takes a database URL with no table"
                raise UsageError(message, code="bad-connection", hint="such as sqlite:///shop.db")

    def has(self, connection: ConnectionManager) -> bool:
        return connection.name in self.urls

    def session(self, connection: ConnectionManager) -> Session:
        return _Session(self, self.url_of(connection), self.reading)

    def url_of(self, connection: ConnectionManager) -> str:
        url = self.urls[connection.name]
        return in_database(url, database_name(connection)) if is_embedded(url) else url

    def at(self, url: str) -> Session:
        return _Session(self, url, self.given_reading)

    def sink(self, address: Address, schema: pa.Schema, loading: Loading) -> Sink:
        """Several destinations of a flow often fill one table, and then they share a sink."""
        if (key := (address, schema, loading)) not in self._sinks:
            self._sinks[key] = self.outputs.open(
                address,
                schema,
                keep_nulls=loading.keep_nulls,
                keep_identity=loading.keep_identity,
                fire_triggers=loading.fires_triggers,
            )
        return self._sinks[key]

    def address(self, url: str, table: TableName, *, writes: bool) -> Address:
        """A package's table in the user's database."""
        if url.startswith("sqlite") and len(table) > 1:
            from .external_tables import find_address

            namesakes = (t for t in self.tables() if t and t[-1].lower() == table[-1].lower())
            schemas = {("", *each)[-2].lower() or "dbo" for each in namesakes}
            with _opened(url) as database:
                if database:
                    return find_address(database, url, table, schemas, self.notify, writes=writes)
        return table_address(url, table)

    def column_types(self, address: Address) -> TableTypes | None:
        """Under the names that the package has for them, which `renames` may change."""
        if (found := _column_types(address)) is None:
            return None
        renamed = {
            old: find_column(new, found.columns) for old, new in self.outputs.options.renames
        }
        kept = {n: of for n, of in found.columns.items() if not find_column(n, renamed)}
        return found._replace(
            columns=kept | {old: found.columns[new] for old, new in renamed.items() if new}
        )


@contextmanager
def _opened(url: str) -> Iterator[Database | None]:
    """None for a file that is yet to be made."""
    from ....connectors.sql.database import Database
    from ....connectors.sql.urls import parse_url, sqlite_file

    if (file := sqlite_file(parse_url(url))) and not os.path.exists(file):
        yield None
        return
    with (
        Database(url, writing=False) as database,
        database.naming_errors(f"cannot read {database.name}"),
    ):
        yield database


def _column_types(address: Address) -> TableTypes | None:
    if is_embedded(address.location):
        from .... import tsql
        from .embedded_server import table_types

        if not (url := EmbeddedUrl.parse(address.location)).path.is_file():
            return None
        with tsql.Database(url.path, read_only=True) as server:
            name = tsql.parse_name(str(address.part), url.database)
            return table_types(server.session().columns(name))
    from .external_tables import column_types

    with _opened(address.location) as database:
        return column_types(database, address) if database else None


@dataclass(frozen=True)
class _Session(Session):
    databases: GivenDatabases
    url: str
    reading: ReadOptions

    def read_table(self, name: TableName) -> Source:
        given = self.databases
        options = replace(self.reading, read_only=not given.trust_sql)
        return open_input(given.address(self.url, name, writes=False), options, given.notify)

    def query(self, sql: str, parameters: Parameters) -> Source:
        given = self.databases
        text, values = prepare(
            sql, self.url, parameters, what="its query", trust_sql=given.trust_sql
        )
        options = replace(
            self.reading, query=text, parameters=values, read_only=not given.trust_sql
        )
        return open_input(Address(self.url), options, given.notify)

    def load(self, name: TableName, schema: pa.Schema, loading: Loading) -> Sink:
        given = self.databases
        return given.sink(given.address(self.url, name, writes=True), schema, loading)

    def column_types(self, name: TableName) -> TableTypes | None:
        return self.databases.column_types(self.databases.address(self.url, name, writes=True))
