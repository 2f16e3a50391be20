"""The preflight of SQL, and of the tables and procedures that it names."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .... import tsql
from ....connectors.sql.statements import prepare
from ....errors import Error, UnsupportedError, UsageError, ValidationError
from ....sqltext.batches import batch_texts
from ....sqltext.statements import may_create
from ....sqltext.tokens import mentions
from ....tsql import ObjectName, Use
from ...dataflow.components.base.column_types import SavedTypeError
from ...resources.databases.embedded_server import EmbeddedServer, table_types
from ...resources.databases.embedded_session import CHANGING_USES
from ...resources.databases.external_statements import external_statements
from ...resources.databases.servers import EmbeddedDatabase, EmbeddedRoute
from ...resources.databases.sessions import LoadOptions, TableName
from ...resources.databases.table_identity import Route, TableUses
from ...resources.datasets.database import DatabaseDataset
from ...resources.datasets.dataset import Dataset
from ...variables.store import ConnectionManager, PropertyValue
from ..context import RunContext
from ..tables.seeding import EmbeddedTable
from .state import PreflightTask
from .usage import Usage

# SQL that asks what exists may never reach what does not.
_ASKS = ("OBJECT_ID", "COL_LENGTH", "SYS", "SYSOBJECTS", "INFORMATION_SCHEMA")


class _Used(NamedTuple):
    place: str
    reach: EmbeddedRoute
    name: ObjectName
    use: Use
    is_sure: bool  # that it is reached, and that nothing unseen has made the object
    is_named: bool = True  # or else it is only in a text that an earlier task may change

    @property
    def server(self) -> EmbeddedServer:
        return self.reach.target.server


class SqlPreflight:
    def __init__(
        self,
        context: RunContext,
        add: Callable[[str, Error], None],
        check_files: Callable[[PreflightTask, Sequence[str], bool], None],  # and whether it mails
    ) -> None:
        self._context, self._add, self._check_files = context, add, check_files
        self._used: list[_Used] = []
        self.usage = Usage()  # of the package whose turn it is
        self._previews: dict[EmbeddedServer, tsql.Preview] = {}
        self._mistakes: list[tuple[str, Error]] = []
        self._uses = TableUses(context.options.same_servers, context.note)
        self._uses.schemas = context.servers.uses.schemas  # the run needs those of later tasks
        self._unsettled: set[Route] = set()  # which an earlier task may lead elsewhere
        self.external_tables: list[
            tuple[ConnectionManager, TableName]
        ] = []  # those that are loaded
        self.makes_anything = False  # whether SQL that was not seen comes earlier
        self.connections: dict[str, ConnectionManager] = {}  # those to servers

    @property
    def tables(self) -> list[EmbeddedTable]:
        """The embedded tables that the package names."""
        named = (used for used in self._used if used.name.name and used.use is not Use.CALL)
        return [(used.server, used.name) for used in named]

    @property
    def written_tables(self) -> list[EmbeddedTable]:
        changed = (
            u for u in self._used if u.name.name and u.use in (Use.INSERT, Use.EMPTY, Use.CHANGE)
        )
        return list(dict.fromkeys((used.server, used.name) for used in changed))

    @property
    def growing_tables(self) -> list[EmbeddedTable]:
        """Those that are written, and that nothing can empty."""
        if self.makes_anything or not all(used.is_named for used in self._used):
            return []
        emptied = {(u.server, u.name.key) for u in self._used if u.use in (Use.EMPTY, Use.DROP)}
        return [(on, name) for on, name in self.written_tables if (on, name.key) not in emptied]

    @property
    def mistakes(self) -> list[tuple[str, Error]]:
        """The SQL that SQL Server would reject, by its place. A new definition could fix any."""
        defines = any(used.use in (Use.CREATE, Use.ALTER, Use.DROP) for used in self._used)
        return [] if defines or self.makes_anything else self._mistakes

    def close(self) -> None:
        while self._previews:
            self._previews.popitem()[1].close()

    def _preview(self, server: EmbeddedServer, *, is_needed: bool = False) -> tsql.Preview | None:
        """None while there is nothing to look into, since one takes a while to open."""
        if server not in self._previews and (is_needed or not server.is_empty):
            self._previews[server] = server.preview()
        return self._previews.get(server)

    def lifts(self, refusal: SavedTypeError, dataset: Dataset) -> bool:
        """Whether a destination's real table may allow what its saved columns do not."""
        if not (isinstance(dataset, DatabaseDataset) and dataset.connection and dataset.table):
            return False
        try:
            target = self._context.servers.target(dataset.connection)
        except UsageError:
            return False
        if isinstance(target, str):
            return True
        name = ObjectName.of(dataset.table, target.database)
        if self.makes_anything or any(
            u.name.key == name.key and u.use is Use.CREATE for u in self._used
        ):
            return True
        columns = target.server.own_session.columns(name) if target.server.holds(name) else None
        return not refusal.stands_for(table_types(columns))

    def _target(
        self, checked: PreflightTask, connection: ConnectionManager | None
    ) -> EmbeddedRoute | str:
        if connection is None:
            raise ValidationError("it has no connection", code="no-connection")
        self.connections[connection.name] = connection
        target = self._context.servers.target(connection)
        values = map(connection.setting, ("ConnectionString", "InitialCatalog", "ServerName"))
        is_settled = list(map(checked.state.is_settled, values))
        if not all(is_settled):
            self._unsettled.add(Route.of(connection))
        if isinstance(target, str):
            return target
        self._remark_on(connection, target)
        self.usage.connections.append((connection.name, target.database))
        self.makes_anything |= not all(is_settled[:2])
        return self._context.servers.reach(connection, target)

    def _remark_on(self, connection: ConnectionManager, target: EmbeddedDatabase) -> None:
        name, database = connection.name, target.database
        if any(connection.setting(each).problem for each in ("ConnectionString", "InitialCatalog")):
            self._context.note(
                f'the expression of the connection "{name}" has no value yet, '
                f"so its database is assumed to be {database}, as last saved"
            )

    def check_table(
        self,
        checked: PreflightTask,
        connection: ConnectionManager | None,
        name: PropertyValue,
        table: TableName,
        columns: Sequence[str] | None,  # those that are read or given; None for all
        loading: LoadOptions | None,  # None if it is read
    ) -> None:
        target, use = self._target(checked, connection), Use.INSERT if loading else Use.READ
        is_settled = checked.state.is_settled(name) and not name.problem
        if not table and self._context.is_single_flow:  # its component says what to give
            return
        if is_settled and not table:
            raise _empty(name, "it names no table")
        assert connection
        if table and table[-1].startswith("#"):
            return
        if isinstance(target, str):
            if is_settled and (route := Route.of(connection)) not in self._unsettled:
                self._uses.at_url(route, target, table, writes=use is Use.INSERT)
            if use is Use.INSERT:
                self.external_tables += [(connection, table)] if is_settled else []
                self._context.servers.refuse_change(connection)
            return
        if len(table) > 3:
            raise UnsupportedError(f"{name.shown} is on a linked server")
        if is_settled:
            full_name = ObjectName.of(table, target.target.database)
            self._record(checked, target, self._table(target, full_name, columns, loading), True)
            self.usage.columns += [(full_name, column) for column in columns or ()]
        elif table:
            self.usage.objects.append((ObjectName.of(table, target.target.database), use))
        if use is Use.INSERT:
            self.makes_anything |= not is_settled
            self._context.servers.refuse_change(connection)

    def _table(
        self,
        reach: EmbeddedRoute,
        name: ObjectName,
        columns: Sequence[str] | None,
        loading: LoadOptions | None,
    ) -> tsql.Inspection:
        if (preview := self._preview(reach.target.server)) is None:
            return tsql.Inspection(uses=[(name, Use.INSERT if loading else Use.READ)])
        if loading is None:
            return preview.read(name, columns or ())
        given = None if columns is None else tuple(columns)
        how = loading.keep_nulls, loading.checks_constraints, loading.fires_triggers
        return preview.load(name, tsql.Load(given, *how))

    def check_text(
        self, checked: PreflightTask, connection: ConnectionManager | None, sql: PropertyValue
    ) -> None:
        target = self._target(checked, connection)
        assert connection
        is_settled = checked.state.is_settled(sql) and not sql.problem
        if is_settled and not (sql.text.strip() or self._context.is_single_flow):
            raise _empty(sql, "it has no statement")
        if isinstance(target, str):
            if is_settled:
                self._check_external_text(connection, target, sql.text)
            return
        server, database = target.target
        self.usage.statements.append((sql.text, database))
        if preview := self._preview(server, is_needed=is_settled and _needs_no_table(sql.text)):
            inspection = (preview.run if is_settled else preview.glance)(sql.text, database)
        else:
            inspection = tsql.inspect(sql.text, database)
        if is_settled:
            self._record(checked, target, inspection, not mentions(sql.text, *_ASKS))
        else:
            # The text as it stands is a fair guide to what it will hold, unless it has gaps.
            for refusal in inspection.refusals:
                if self._context.is_dry and refusal.code == "unsupported-sql":
                    self._add(checked.place, refusal)
            self.usage.objects += inspection.uses
            for name, _ in inspection.uses:
                self._used.append(
                    _Used(checked.place, target, name, Use.READ, False, is_named=False)
                )
            self.makes_anything |= may_create(sql.text)
        if is_settled and any(use in CHANGING_USES for _, use in inspection.uses):
            self._context.servers.refuse_change(connection)

    def _check_external_text(self, connection: ConnectionManager, url: str, sql: str) -> None:
        context, trust_sql = self._context, self._context.options.trust_sql
        if context.is_single_flow and context.is_dry:  # a run refuses it as its source starts
            prepare(sql, url, what="its query", trust_sql=trust_sql)
        if not context.is_single_flow:
            for batch in batch_texts(sql):
                if any(
                    each.changes for each in external_statements(batch, url, trust_sql=trust_sql)
                ):
                    context.servers.refuse_change(connection)
        if (route := Route.of(connection)) not in self._unsettled:
            self._uses.in_sql(route, url, sql)

    def _record(
        self,
        checked: PreflightTask,
        reach: EmbeddedRoute,
        inspection: tsql.Inspection,
        is_reached: bool,
    ) -> None:
        for refusal in inspection.refusals:
            self._add(checked.place, refusal)
        self._mistakes += [(checked.place, each) for each in inspection.mistakes]
        self._check_files(checked, inspection.files if is_reached else (), inspection.sends_mail)
        self.makes_anything |= inspection.is_dynamic
        self.usage.objects += inspection.uses
        made = {name.key for name, use in inspection.uses if use is Use.CREATE}
        for name, use in inspection.uses:
            is_likely = is_reached or (self._context.is_dry and use is Use.INSERT)
            # A procedure may empty a table in one branch, and create it in the other.
            is_sure = is_likely and not (
                self.makes_anything or (use is Use.EMPTY and name.key in made)
            )
            self._used.append(_Used(checked.place, reach, name, use, is_sure))

    def check_tables(self) -> None:
        """Call it last, since a task can empty a table whose columns a later one saved."""
        settled: set[tuple[EmbeddedServer, tuple[str, ...]]] = set()  # made, dropped or reported
        for place, reach, name, use, is_sure, is_named in self._used:
            server = reach.target.server
            try:
                if is_named and reach.route not in self._unsettled:
                    self._context.servers.check_use(reach, self._uses, name, use)
            except UsageError as error:
                self._add(place, error)
                continue
            if (server, name.key) in settled or not name.name or use is Use.CHANGE:
                continue
            if server.holds(name) or self._context.table_seeder.gives(name):
                continue
            lack = server.lacks(name, use)
            if lack and is_sure:
                self._add(place, lack)
            if is_sure or not lack:
                settled.add((server, name.key))


def _empty(value: PropertyValue, problem: str) -> UnsupportedError:
    """A computed value may be right once the package's parameters are given."""
    kind = UnsupportedError if value.is_computed else ValidationError
    return kind(problem, code="empty-setting")


def _needs_no_table(sql: str) -> bool:
    """Whether some of a text may be compiled though its server is empty."""
    is_bare_query = mentions(sql, "SELECT") and not mentions(sql, "FROM")
    return is_bare_query or mentions(sql, "CREATE", "ALTER", "DECLARE")
