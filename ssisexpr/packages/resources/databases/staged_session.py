"""A session of a data flow that is run by itself: SQL only reads, and loads commit at the end."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import field, replace
from typing import TYPE_CHECKING

import pyarrow as pa

from .... import tsql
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
from ....connectors.embedded.urls import EmbeddedUrl, is_embedded
from ....connectors.sql.statements import prepare
from ....dataclass import dataclass
from ....sqltext.tokens import server_of
from .embedded_server import table_types
from .sessions import DatabaseSession, LoadOptions, Parameters, TableName, TableTypes
from .table_identity import Route, TableUses

if TYPE_CHECKING:
    from ....connectors.sql.database import Database


@dataclass(frozen=True)
class StagedTables:
    """The tables that one data flow fills. Their rows commit with its other outputs."""

    outputs: Outputs
    _sinks: dict[tuple[Address, pa.Schema, LoadOptions], Sink] = field(default_factory=dict)

    def sink(self, address: Address, schema: pa.Schema, loading: LoadOptions) -> Sink:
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


@dataclass(frozen=True)
class StagedSession(DatabaseSession):
    url: str
    route: Route
    uses: TableUses
    tables: StagedTables
    reading: ReadOptions
    note: Notify
    trust_sql: bool

    def read_table(self, name: TableName) -> Source:
        options = replace(self.reading, read_only=not self.trust_sql)
        return open_input(self._address(name, writes=False), options, self.note)

    def query(self, sql: str, parameters: Parameters) -> Source:
        text, values = prepare(
            sql, self.url, parameters, what="its query", trust_sql=self.trust_sql
        )
        if "[" in sql and server_of(self.url) == "postgresql":
            from ....connectors.sql.letter_case import in_real_case

            with _opened(self.url) as database:
                assert database
                text = in_real_case(text, sql, database)
        options = replace(self.reading, query=text, parameters=values, read_only=not self.trust_sql)
        return open_input(Address(self.url), options, self.note)

    def load(self, name: TableName, schema: pa.Schema, loading: LoadOptions) -> Sink:
        return self.tables.sink(self._address(name, writes=True), schema, loading)

    def column_types(self, name: TableName) -> TableTypes | None:
        return self.tables.column_types(self._address(name, writes=True))

    def _address(self, name: TableName, *, writes: bool) -> Address:
        def has_table(address: Address) -> bool:
            with _opened(self.url) as database:
                return database is not None and database.find_table(str(address.part)).exists

        return self.uses.address(self.route, self.url, name, has_table, writes=writes)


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
        if not (url := EmbeddedUrl.parse(address.location)).path.is_file():
            return None
        with tsql.Database(url.path, read_only=True) as server:
            name = tsql.parse_name(str(address.part), url.database)
            return table_types(server.session().columns(name))
    from .external_session import column_types

    with _opened(address.location) as database:
        return column_types(database, address) if database else None
