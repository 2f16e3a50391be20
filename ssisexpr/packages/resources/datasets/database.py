"""A table or a query of a database."""

from __future__ import annotations

from dataclasses import field

import pyarrow as pa

from ....connectors import Address, Sink, Source
from ....dataclass import dataclass
from ....errors import UsageError
from ....sqltext.names import name_parts, whole_table
from ...variables.store import PropertyValue
from ..databases.sessions import DatabaseSession, LoadOptions, TableName, TableTypes
from ..environment import Environment
from .dataset import Dataset


@dataclass(frozen=True)
class DatabaseDataset(Dataset):
    def open(self, environment: Environment, given: Address | None) -> Source:
        if given and (given.kind != "database" or given.part or environment.given_reading.query):
            return super().open(environment, given)
        return self.read(self.session(environment, given.location if given else None), environment)

    def session(self, environment: Environment, url: str | None) -> DatabaseSession:
        if url:
            return environment.databases.staged(url, environment.given_reading)
        if self.connection is None:
            raise UsageError("it has no connection", code="not-supplied")
        return environment.session(self.connection)

    def create(self, environment: Environment, schema: pa.Schema) -> Sink:
        return self.load(self.session(environment, None), environment, schema)

    def create_in(self, url: str, environment: Environment, schema: pa.Schema) -> Sink:
        return self.load(self.session(environment, url), environment, schema)

    def column_types(self, environment: Environment, url: str | None = None) -> TableTypes | None:
        environment.use(self.values[0])
        return self.session(environment, url).column_types(self.table) if self.table else None

    def read(self, session: DatabaseSession, environment: Environment) -> Source:
        raise NotImplementedError

    def load(self, session: DatabaseSession, environment: Environment, schema: pa.Schema) -> Sink:
        raise NotImplementedError


def _unnamed() -> UsageError:
    hint = "name a table, as in URL#table"
    return UsageError("it names no table or query", code="no-table", hint=hint)


@dataclass(frozen=True)
class DatabaseTable(DatabaseDataset):
    name: PropertyValue
    loading: LoadOptions = field(default_factory=LoadOptions)

    @property
    def table(self) -> TableName:
        return name_parts(self.name.text)

    @property
    def shown_table(self) -> str:
        return ".".join(name_parts(self.name.shown))

    @property
    def values(self) -> tuple[PropertyValue, ...]:
        return (self.name,)

    def read(self, session: DatabaseSession, environment: Environment) -> Source:
        return session.read_table(self._used(environment))

    def load(self, session: DatabaseSession, environment: Environment, schema: pa.Schema) -> Sink:
        return session.load(self._used(environment), schema, self.loading)

    def create_at(self, address: Address, environment: Environment, schema: pa.Schema) -> Sink:
        if address.kind != "database":
            return super().create_at(address, environment, schema)
        return environment.databases.staged_tables.sink(address, schema, self.loading)

    def _used(self, environment: Environment) -> TableName:
        if not str(environment.use(self.name)).strip():
            raise _unnamed()
        return self.table


@dataclass(frozen=True)
class DatabaseQuery(DatabaseDataset):
    sql: PropertyValue
    parameters: tuple[tuple[str, PropertyValue], ...] = ()  # by the names of their markers

    @property
    def table(self) -> TableName:
        return whole_table(self.sql.text)

    @property
    def shown_table(self) -> str:
        return ".".join(whole_table(self.sql.shown))

    @property
    def shown_query(self) -> str:
        return self.sql.shown.strip()

    @property
    def values(self) -> tuple[PropertyValue, ...]:
        return (self.sql, *(value for _, value in self.parameters))

    def read(self, session: DatabaseSession, environment: Environment) -> Source:
        if not (sql := str(environment.use(self.sql)).strip()):
            raise _unnamed()
        if table := self.table:
            return session.read_table(table)
        return session.query(sql, [(name, environment.use(v)) for name, v in self.parameters])

    def load(self, session: DatabaseSession, environment: Environment, schema: pa.Schema) -> Sink:
        """A destination may name its table by `SELECT * FROM table`."""
        environment.use(self.sql)
        if not (table := self.table):
            raise _unnamed()
        return session.load(table, schema, LoadOptions(commit_rows=1))


@dataclass(frozen=True)
class RowCommand(Dataset):
    """A statement that runs once for each row, whose columns are its parameters."""

    sql: PropertyValue

    @property
    def shown_query(self) -> str:
        return self.sql.shown.strip()

    @property
    def values(self) -> tuple[PropertyValue, ...]:
        return (self.sql,)
