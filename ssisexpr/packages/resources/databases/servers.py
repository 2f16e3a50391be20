"""Which database stands for each connection manager, and its sessions."""

from __future__ import annotations

import datetime as dt
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast
from weakref import WeakSet

from .... import tsql
from ....connectors import Address, Notify, Outputs, ReadOptions, find_column
from ....connectors.embedded.urls import EmbeddedUrl, in_database, is_embedded
from ....dataclass import dataclass
from ....errors import UsageError
from ....options import FILE, FOLDER, URL, Option
from ...dtsx.document import Element, is_true
from ...variables.store import ConnectionManager
from .connection_strings import database_name, is_sql_server
from .embedded_server import EmbeddedServer
from .embedded_session import CHANGING_USES, EmbeddedSession
from .sessions import DatabaseSession, TableName, WritableSession
from .sql_access import SqlAccess
from .staged_session import StagedSession, StagedTables
from .table_identity import NO_ROUTE, Route, TableUses

if TYPE_CHECKING:
    from .external_session import ExternalSession


class EmbeddedDatabase(NamedTuple):
    """A database of an embedded server."""

    server: EmbeddedServer
    database: str


class EmbeddedRoute(NamedTuple):
    """How a connection manager comes to an embedded server."""

    route: Route
    target: EmbeddedDatabase
    is_given: bool  # whether the user gave it a URL


@dataclass(kw_only=True, eq=False)
class Servers:
    """A SQL Server connection that has no URL is a database of the `default` server.

    With `is_staged`, every connection needs a URL, and no database changes until the run ends.
    """

    urls: Mapping[str, str]  # by a connection manager's name or id
    database: tsql.Database | Path | None
    keeps_tables: bool  # whether what the default server holds at the end is of any use
    is_staged: bool
    trust_sql: bool
    best_fit: bool
    read_only: bool
    is_rehearsal: bool  # it is read-only, but the user's scripts run on copies
    is_trial: bool  # if so, no database of the user's may change
    same_servers: Sequence[tuple[str, str]]
    now: dt.datetime | None
    reading: ReadOptions
    note: Notify
    access: SqlAccess | None = None  # to the run's files
    _servers: dict[str | None, EmbeddedServer] = field(default_factory=dict)
    _retained: dict[tuple[Element, object], WritableSession] = field(default_factory=dict)
    # By the name of a database, each connection to one of that name that the user gave a URL
    _given: dict[str, dict[Route, EmbeddedDatabase | str]] = field(default_factory=dict)
    _spellings: dict[str, dict[dt.datetime, str]] = field(default_factory=dict)  # by URL
    _is_prepared: bool = False
    _external: WeakSet[ExternalSession] = field(default_factory=WeakSet)

    def __post_init__(self) -> None:
        for name, url in self.urls.items():
            if (address := Address.parse(url)).kind != "database" or address.part:
                message = f"{Option('connections', {name: URL})} takes a database URL with no table"
                raise UsageError(message, code="bad-connection", hint="such as sqlite:///shop.db")
        self.default = self._server(self.database)
        self.uses = TableUses(self.same_servers, self.note)

    @property
    def embedded(self) -> list[EmbeddedServer]:
        return list(self._servers.values())

    def tables(self) -> list[tuple[EmbeddedServer, tsql.ObjectName]]:
        """Those that exist on the embedded servers."""
        servers = (server for server in self.embedded if not server.is_empty)
        return [(server, name) for server in servers for name in server.database.tables()]

    @property
    def has_uncommitted(self) -> bool:
        """Whether a transaction that is open has changed a table."""
        embedded = (server.database.uncommitted for server in self.embedded if server.is_open)
        return any(embedded) or any(session.has_uncommitted for session in self._external)

    def try_connections(
        self,
        connections: Iterable[ConnectionManager],
        written: Iterable[tuple[ConnectionManager, TableName]],  # in the user's databases
    ) -> None:
        """Meet a database that cannot be opened, or a table that is not to be written, before any
        work is done."""
        targets = {self.target(connection): connection for connection in connections}
        for target, connection in targets.items():
            if isinstance(target, str):
                self.open(connection, target).close()
        for server in self.embedded:
            if server.is_kept:
                _ = server.database
        for connection, table in written:
            with closing(
                self._external_session(connection, str(self.target(connection)))
            ) as session:
                session.check_target(table)

    def keep_preparation(self) -> None:
        """The first task is about to begin, so what the user's scripts and rows did now stays."""
        self._is_prepared = True
        for server in self.embedded:
            server.keep_preparation()
        if self.access:
            self.access.release()

    def _server(self, given: tsql.Database | Path | None) -> EmbeddedServer:
        file = given if given is None or isinstance(given, Path) else given.path
        if (key := os.path.realpath(file) if file else None) not in self._servers:
            if self.read_only and isinstance(given, Path) and not given.exists():
                given = None
            self._servers[key] = EmbeddedServer(
                given,
                self.note,
                now=self.now,
                best_fit=self.best_fit,
                read_only=self.read_only and given is not None and not self.is_rehearsal,
                is_trial=self.is_rehearsal if self.read_only else self.is_trial,
            )
            self._servers[key].is_prepared = self._is_prepared
        return self._servers[key]

    def given_name(self, connection: ConnectionManager) -> str | None:
        """The name under which the user gave it a URL."""
        if self.is_staged:  # a single flow's names have been matched already
            return connection.name if connection.name in self.urls else None
        by_id = connection.saved and find_column(connection.saved.id, self.urls)
        return find_column(connection.name, self.urls) or by_id or None

    def target(self, connection: ConnectionManager) -> EmbeddedDatabase | str:
        """Its database, or that database's URL."""
        name, option = self.given_name(connection), Option("connections", {connection.name: URL})
        if self.is_staged and not name:
            message = f'no database was given for the connection "{connection.name}"'
            raise UsageError(message, code="missing-database", option=option)
        if name:
            target: EmbeddedDatabase | str = self.urls[name]
            if is_embedded(self.urls[name]):
                target = in_database(self.urls[name], database_name(connection))
                if not self.is_staged:
                    url = EmbeddedUrl.parse(target)
                    target = EmbeddedDatabase(self._server(Path(url.path)), url.database)
            routes = self._given.setdefault(database_name(connection).lower(), {})
            return routes.setdefault(Route.of(connection), target)
        if is_sql_server(connection):
            return EmbeddedDatabase(self.default, database_name(connection))
        if connection.saved is None:
            raise missing_connection(connection, f", or give {option}")
        message = f'the connection "{connection.name}" is not known to be a SQL Server connection'
        raise UsageError(message, code="missing-database", option=option)

    def refuse_change(self, connection: ConnectionManager) -> None:
        """Refuse a change to tables that would vanish, go astray, or outlast a trial."""
        if self.given_name(connection):
            if self.is_trial:
                trial, given = Option("keep_inputs", True), Option("connections")
                message = f'a trial under {trial} would write to "{connection.name}"'
                hint = f"leave out its {given} to try the load on the embedded database"
                raise UsageError(message, code="trial-writes", hint=hint)
            return
        if self.urls and not self.is_trial:
            message = (
                f'the package writes to the connection "{connection.name}", '
                "but no database was given for it"
            )
            hint = f"give {Option('connections', {connection.name: URL})}, such as tsql:///FILE"
            raise UsageError(message, code="missing-database", hint=hint)
        if not (self.keeps_tables or self.default.is_kept):
            message = "the tables that it changes would be lost when the run ends"
            hint = (
                f"give {Option('output', FOLDER)}, {Option('database', FILE)} or {Option('expect')}"
            )
            raise UsageError(message, code="no-output", hint=hint)

    def check_use(
        self, reach: EmbeddedRoute, uses: TableUses, name: tsql.ObjectName, use: tsql.Use
    ) -> None:
        """Refuse an embedded object that is not the one which the package means."""
        database, route = name.database.lower(), reach.route
        if (given := self._given.get(database)) and not any(
            isinstance(each, EmbeddedDatabase)
            and (each.server, each.database.lower()) == (reach.target.server, database)
            for each in given.values()
        ):
            is_own = database == reach.target.database.lower()
            for other in given:
                is_same_server = uses.server(other.server) == uses.server(route.server)
                if not is_own or (is_same_server and not reach.is_given):
                    raise _elsewhere(route, name, other, is_own=is_own)
        if name.name and use is not tsql.Use.CALL and not reach.is_given:
            uses.on_embedded(route, tuple(name), writes=use in CHANGING_USES)

    def reach(self, connection: ConnectionManager, target: EmbeddedDatabase) -> EmbeddedRoute:
        return EmbeddedRoute(Route.of(connection), target, bool(self.given_name(connection)))

    def open(
        self, connection: ConnectionManager, target: EmbeddedDatabase | str
    ) -> WritableSession:
        if isinstance(target, str):
            return self._external_session(connection, target)
        watch = _Watch(self, self.reach(connection, target))
        before_change = None
        try:
            self.refuse_change(connection)
        except UsageError:
            before_change = partial(self.refuse_change, connection)
        return EmbeddedSession(*target, self.note, before_change, watch, self.access)

    def _external_session(self, connection: ConnectionManager, url: str) -> ExternalSession:
        from .external_session import ExternalSession

        session = ExternalSession(
            url,
            Route.of(connection),
            self.uses,
            self._spellings.setdefault(url, {}),
            self.reading,
            self.note,
            partial(self.refuse_change, connection),
            trust_sql=self.trust_sql,
        )
        self._external.add(session)
        return session

    def retained(
        self, connection: ConnectionManager, target: EmbeddedDatabase | str
    ) -> WritableSession:
        """The one session of a connection with RetainSameConnection."""
        assert connection.saved
        if (key := (connection.saved.xml, target)) not in self._retained:
            self._retained[key] = self.open(connection, target)
        return self._retained[key]

    def release(self, connections: set[Element] | None = None) -> None:
        """Close the retained sessions of some connection managers, or of all."""
        for key in [key for key in self._retained if connections is None or key[0] in connections]:
            self._retained.pop(key).close()


@dataclass(frozen=True)
class _Watch:
    """It is equal for all the sessions of one connection, so that they share their plans."""

    servers: Servers
    reach: EmbeddedRoute

    def __call__(self, name: tsql.ObjectName, use: tsql.Use) -> None:
        self.servers.check_use(self.reach, self.servers.uses, name, use)


def _elsewhere(route: Route, name: tsql.ObjectName, other: Route, *, is_own: bool) -> UsageError:
    message = (
        f'"{route.connection}" would use the embedded table {name}, but {Option("connections")} '
        f'maps "{other.connection}", which uses the same database {name.database}, to a different '
        "place"
    )
    hint = "put both databases in one tsql:///FILE, or on one of your servers"
    if is_own:
        hint = f"give {Option('connections', {route.connection: URL})} too"
    return UsageError(message, code="missing-database", hint=hint)


def missing_connection(connection: ConnectionManager, other_way: str = "") -> UsageError:
    message = f'the connection "{connection.name}" is not in the package or its project'
    hint = f"put its .conmgr file beside the package{other_way}"
    return UsageError(message, code="missing-connection", hint=hint)


class Transaction:
    """What a container requires. It commits in one database after another."""

    def __init__(self) -> None:
        self._embedded: dict[EmbeddedServer, tsql.Transaction] = {}
        self._shared: dict[str, WritableSession] = {}  # by URL
        self._enlisted: dict[ExternalSession, None] = {}

    def on(self, server: EmbeddedServer) -> tsql.Transaction:
        if server not in self._embedded:
            self._embedded[server] = server.database.transaction()
        return self._embedded[server]

    def shared(self, servers: Servers, connection: ConnectionManager, url: str) -> WritableSession:
        """The session that all its tasks have on a database of the user's."""
        if url not in self._shared:
            self._shared[url] = servers.open(connection, url)
        return self._shared[url]

    def enlist(self, session: ExternalSession) -> None:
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
            if commits:
                for session in self._enlisted:
                    session.end_transaction(commits=True)
                for transaction in self._embedded.values():
                    transaction.commit()


@dataclass
class Databases:
    """One task's sessions, which end with it unless they are retained."""

    servers: Servers
    outputs: Outputs
    cleanup: ExitStack
    transaction: Transaction | None = None
    seconds: float | None = None  # that the run has left
    _sessions: dict[str, WritableSession] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.staged_tables = StagedTables(self.outputs)

    def session(self, connection: ConnectionManager) -> DatabaseSession:
        servers = self.servers
        if servers.is_staged:
            url = str(servers.target(connection))
            return self.staged(url, servers.reading, Route.of(connection))
        if connection.name not in self._sessions:
            session = self._sessions[connection.name] = self._open(connection)
            if self.seconds is not None:
                self.cleanup.enter_context(session.deadline(self.seconds))
        return self._sessions[connection.name]

    def own_session(
        self, connection: ConnectionManager, cleanup: ExitStack, *, enlists: bool
    ) -> DatabaseSession:
        """One beside the task's, for a script. It ends with `cleanup`, and has no deadline."""
        if self.servers.is_staged:
            return self.session(connection)
        transaction = self.transaction if enlists else None
        return Databases(self.servers, self.outputs, cleanup, transaction).session(connection)

    def _open(self, connection: ConnectionManager) -> WritableSession:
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
            transaction.enlist(cast("ExternalSession", session))
        return session

    def staged(self, url: str, reading: ReadOptions, route: Route = NO_ROUTE) -> StagedSession:
        """The session of a data flow that is run by itself."""
        servers = self.servers
        return StagedSession(
            url, route, servers.uses, self.staged_tables, reading, servers.note, servers.trust_sql
        )
