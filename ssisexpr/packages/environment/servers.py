"""Which database stands for each connection manager of a whole package, and its sessions."""

from __future__ import annotations

import datetime as dt
import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

import pyarrow as pa

from ... import tsql
from ...connectors import Address, Notify, ReadOptions, Sink, find_column
from ...connectors.embedded.urls import EmbeddedUrl, in_database, is_embedded
from ...errors import UsageError
from ..dtsx.document import Element, is_true
from .connection_strings import database_name, is_sql_server
from .databases import Databases, Loading, Session
from .embedded_server import EmbeddedServer
from .embedded_session import EmbeddedSession
from .sessions import ChangingSession
from .variables import ConnectionManager

if TYPE_CHECKING:
    from .user_session import UserSession


class Embedded(NamedTuple):
    """A database of an embedded server."""

    server: EmbeddedServer
    database: str


@dataclass(kw_only=True)
class Servers:
    """A SQL Server connection that has no URL is a database of the `default` server."""

    urls: Mapping[str, str]  # by a connection manager's name or id
    database: tsql.Database | Path | None
    keeps_tables: bool  # whether what the default server holds at the end is of any use
    trust_sql: bool
    best_fit: bool
    read_only: bool
    now: dt.datetime | None
    reading: ReadOptions
    note: Notify
    _servers: dict[str | None, EmbeddedServer] = field(default_factory=dict)
    _retained: dict[tuple[Element, object], ChangingSession] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, url in self.urls.items():
            if (address := Address.parse(url)).kind != "database" or address.part:
                message = f'`connections={{"{name}": URL}}` takes a database URL with no table'
                raise UsageError(message, code="bad-connection", hint="such as tsql:///shop.db")
        self.default = self._server(self.database)

    @property
    def embedded(self) -> list[EmbeddedServer]:
        return list(self._servers.values())

    def tables(self) -> list[tuple[EmbeddedServer, tsql.ObjectName]]:
        """Those that exist on the embedded servers."""
        servers = (server for server in self.embedded if not server.is_empty)
        return [(server, name) for server in servers for name in server.database.tables()]

    def try_connections(self, connections: Iterable[ConnectionManager]) -> None:
        """Meet a wrong URL before any work is done."""
        targets = {self.target(connection): connection for connection in connections}
        for target, connection in targets.items():
            if isinstance(target, str):
                self.open(connection, target).close()

    def _server(self, given: tsql.Database | Path | None) -> EmbeddedServer:
        file = given.path if isinstance(given, tsql.Database) else given
        if (key := os.path.realpath(file) if file else None) not in self._servers:
            if self.read_only and isinstance(given, Path) and not given.exists():
                given = None
            self._servers[key] = EmbeddedServer(
                given,
                self.note,
                now=self.now,
                best_fit=self.best_fit,
                read_only=self.read_only and given is not None,
            )
        return self._servers[key]

    def given_name(self, connection: ConnectionManager) -> str | None:
        """The name under which the user gave it a URL."""
        by_id = connection.saved and find_column(connection.saved.id, self.urls)
        return find_column(connection.name, self.urls) or by_id or None

    def target(self, connection: ConnectionManager) -> Embedded | str:
        """Its database, or that database's URL."""
        if name := self.given_name(connection):
            if not is_embedded(url := self.urls[name]):
                return url
            embedded = EmbeddedUrl.parse(in_database(url, database_name(connection)))
            return Embedded(self._server(Path(embedded.path)), embedded.database)
        if is_sql_server(connection):
            return Embedded(self.default, database_name(connection))
        option = f'`connections={{"{connection.name}": URL}}`'
        if connection.saved is None:
            raise missing_connection(connection, f", or give {option}")
        message = f'the connection "{connection.name}" is not known to be to SQL Server'
        raise UsageError(message, code="missing-database", hint=f"give {option}")

    def refuse_change(self, connection: ConnectionManager) -> None:
        """Refuse a change to embedded tables that would vanish or go astray."""
        if self.given_name(connection):
            return
        if self.urls:
            message = f'the connection "{connection.name}" is written, and has no database of yours'
            hint = f'give `connections={{"{connection.name}": URL}}`, such as tsql:///FILE'
            raise UsageError(message, code="missing-database", hint=hint)
        if not (self.keeps_tables or self.default.is_kept):
            message = "the tables that it changes would vanish when the run ends"
            hint = "give `output=FOLDER`, `database=FILE` or `expect=`"
            raise UsageError(message, code="no-output", hint=hint)

    def open(self, connection: ConnectionManager, target: Embedded | str) -> ChangingSession:
        if isinstance(target, str):
            from .user_session import UserSession

            return UserSession(target, self.reading, self.note, trust_sql=self.trust_sql)
        try:
            self.refuse_change(connection)
        except UsageError:
            return EmbeddedSession(*target, self.note, partial(self.refuse_change, connection))
        return EmbeddedSession(*target, self.note, None)

    def retained(self, connection: ConnectionManager, target: Embedded | str) -> ChangingSession:
        """The one session of a connection with RetainSameConnection."""
        assert connection.saved
        if (key := (connection.saved.xml, target)) not in self._retained:
            self._retained[key] = self.open(connection, target)
        return self._retained[key]

    def release(self, connections: set[Element] | None = None) -> None:
        """Close the retained sessions of some connection managers, or of all."""
        for key in [key for key in self._retained if connections is None or key[0] in connections]:
            self._retained.pop(key).close()


def missing_connection(connection: ConnectionManager, other_way: str = "") -> UsageError:
    message = f'the connection "{connection.name}" is not in the package or its project'
    hint = f"put its .conmgr file beside the package{other_way}"
    return UsageError(message, code="missing-connection", hint=hint)


class Transaction:
    """What a container requires. It commits in one database after another."""

    def __init__(self) -> None:
        self._embedded: dict[EmbeddedServer, tsql.Transaction] = {}
        self._shared: dict[str, ChangingSession] = {}  # by URL
        self._enlisted: dict[UserSession, None] = {}

    def on(self, server: EmbeddedServer) -> tsql.Transaction:
        if server not in self._embedded:
            self._embedded[server] = server.database.transaction()
        return self._embedded[server]

    def shared(self, servers: Servers, connection: ConnectionManager, url: str) -> ChangingSession:
        """The session that all its tasks have on a database of the user's."""
        if url not in self._shared:
            self._shared[url] = servers.open(connection, url)
        return self._shared[url]

    def enlist(self, session: UserSession) -> None:
        session.is_enlisted = True
        self._enlisted[session] = None

    def end(self, *, commits: bool) -> None:
        """If one database cannot commit, the rest roll back."""
        with ExitStack() as cleanup:
            for shared in self._shared.values():
                cleanup.callback(shared.close)
            for session in self._enlisted:
                cleanup.callback(session.end_transaction, commits=False)
            for transaction in self._embedded.values():
                cleanup.callback(transaction.rollback)
            for session in self._enlisted if commits else ():
                session.end_transaction(commits=True)
            for transaction in self._embedded.values() if commits else ():
                transaction.commit()


@dataclass
class TaskDatabases(Databases):
    """One task's sessions, which end with it unless they are retained."""

    servers: Servers
    transaction: Transaction | None
    cleanup: ExitStack
    seconds: float | None  # that the run has left
    _sessions: dict[str, ChangingSession] = field(default_factory=dict)

    def has(self, connection: ConnectionManager) -> bool:
        return is_sql_server(connection) or bool(self.servers.given_name(connection))

    def session(self, connection: ConnectionManager) -> ChangingSession:
        if connection.name not in self._sessions:
            session = self._sessions[connection.name] = self._open(connection)
            if self.seconds is not None:
                self.cleanup.enter_context(session.deadline(self.seconds))
        return self._sessions[connection.name]

    def _open(self, connection: ConnectionManager) -> ChangingSession:
        servers, transaction = self.servers, self.transaction
        target = servers.target(connection)
        computed = connection.setting("RetainSameConnection")
        if is_true((computed if computed.is_computed else connection.setting("Retain")).text):
            session = servers.retained(connection, target)
        elif transaction and isinstance(target, str):
            session = transaction.shared(servers, connection, target)
        else:
            session = servers.open(connection, target)
            self.cleanup.callback(session.close)
        if isinstance(session, EmbeddedSession):
            session.enlist(transaction.on(session.server) if transaction else None)
        elif transaction:
            transaction.enlist(cast("UserSession", session))
        return session

    def at(self, url: str) -> Session:
        raise UsageError("a whole package names its databases by `connections=`", code="bad-option")

    def sink(self, address: Address, schema: pa.Schema, loading: Loading) -> Sink:
        return self.at(address.location).load((str(address.part),), schema, loading)
