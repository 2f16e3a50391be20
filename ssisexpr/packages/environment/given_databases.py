"""The user's databases as one data flow sees them: SQL only reads, and loads commit at the end."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import pyarrow as pa

from ...connectors import Address, Notify, Outputs, ReadOptions, Sink, Source, open_input
from ...connectors.embedded.urls import in_database, is_embedded
from ...connectors.sql.statements import prepare, table_address
from ...errors import Error, UsageError
from .connection_strings import database_name
from .databases import Databases, Loading, Parameters, Session, TableName
from .variables import ConnectionManager


@dataclass(frozen=True)
class GivenDatabases(Databases):
    urls: Mapping[str, str]  # by the name of a connection manager
    tables: Callable[[], Collection[TableName]]  # gives all that the flow names
    reading: ReadOptions
    outputs: Outputs
    notify: Notify
    trust_sql: bool
    _sinks: dict[tuple[Address, pa.Schema, Loading], Sink] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, url in self.urls.items():
            if (address := Address.parse(url)).kind != "database" or address.part:
                message = f'`connections={{"{name}": URL}}` takes a database URL with no table'
                raise UsageError(message, code="bad-connection", hint="such as sqlite:///shop.db")

    def has(self, connection: ConnectionManager) -> bool:
        return connection.name in self.urls

    def session(self, connection: ConnectionManager) -> Session:
        url = self.urls[connection.name]
        return self.at(in_database(url, database_name(connection)) if is_embedded(url) else url)

    def at(self, url: str) -> Session:
        return _Session(self, url)

    def sink(self, address: Address, schema: pa.Schema, loading: Loading) -> Sink:
        """Several destinations of a flow often fill one table, and then they share a sink."""
        if (key := (address, schema, loading)) not in self._sinks:
            self._sinks[key] = self.outputs.open(
                address, schema, keep_nulls=loading.keep_nulls, keep_identity=loading.keep_identity
            )
        return self._sinks[key]

    def address(self, url: str, table: TableName) -> Address:
        """A package's table in the user's database."""
        if url.startswith("sqlite") and len(table) > 1 and not self._needs_schema(url, *table[-2:]):
            table = table[-1:]
        return table_address(url, table)

    def _needs_schema(self, url: str, schema: str, name: str) -> bool:
        """SQLite has no schemas: `schema.name` is the name if it exists or `name` would clash."""
        from ...connectors.sql.database import Database

        if schema.lower() in ("dbo", ""):
            return False
        for table in self.tables():
            other = [part.casefold() for part in table]
            if other[-1:] == [name.casefold()] and other[-2:-1] != [schema.casefold()]:
                return True
        with suppress(Error), Database(url, writing=False) as db, db.naming_errors(""):
            return db.find_table(str(Address.of_table(url, name, schema).part)).exists
        return False


@dataclass(frozen=True)
class _Session(Session):
    databases: GivenDatabases
    url: str

    def read_table(self, name: TableName) -> Source:
        given = self.databases
        options = replace(given.reading, read_only=not given.trust_sql)
        return open_input(given.address(self.url, name), options, given.notify)

    def query(self, sql: str, parameters: Parameters) -> Source:
        given = self.databases
        text, values = prepare(
            sql, self.url, parameters, what="its query", trust_sql=given.trust_sql
        )
        options = replace(
            given.reading, query=text, parameters=values, read_only=not given.trust_sql
        )
        return open_input(Address(self.url), options, given.notify)

    def load(self, name: TableName, schema: pa.Schema, loading: Loading) -> Sink:
        return self.databases.sink(self.databases.address(self.url, name), schema, loading)
