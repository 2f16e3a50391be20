"""A script's SQL, on the run's own databases."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import field, replace
from decimal import Decimal
from itertools import count
from typing import Any

import pyarrow as pa

from .... import limits
from ....dataclass import dataclass
from ....dtypes import SsisType, type_of_value
from ....dtypes.types import T
from ....errors import Error, InputError, LimitError, SqlError, UnsupportedError
from ....sqltext.batches import batch_texts
from ....sqltext.names import name_parts
from ....tsql import ObjectName, SqlType
from ....tsql.types import built_in, decimal
from ...dtsx.model import Connection
from ...resources.databases.connection_strings import (
    database_name,
    is_sql_server,
    plain_server_name,
    server_name,
)
from ...resources.databases.embedded_session import EmbeddedSession
from ...resources.databases.sessions import (
    BatchResult,
    DatabaseSession,
    LoadOptions,
    SqlArgument,
    WritableSession,
)
from ...variables.store import ConnectionManager, PropertyValue
from .. import columns, values
from ..environment import ScriptEnvironment
from .base import Requests, ScriptError, request
from .connections import manager_called

_TEXT_TYPES = {
    **dict.fromkeys(("varchar", "char", "text"), SsisType(T.STR, code_page=1252)),
    **dict.fromkeys(("nvarchar", "nchar", "ntext", "xml"), SsisType(T.WSTR)),
    **dict.fromkeys(("varbinary", "binary", "image"), SsisType(T.BYTES)),
}
_KEEP_IDENTITY, _CHECK_CONSTRAINTS, _KEEP_NULLS, _FIRE_TRIGGERS = 1, 2, 8, 16  # SqlBulkCopyOptions


@dataclass
class _Open:
    session: DatabaseSession
    cleanup: ExitStack
    gathered: list[pa.Table] = field(default_factory=list)  # for a bulk copy


class SqlRequests(Requests):
    def __init__(self, environment: ScriptEnvironment, cleanup: ExitStack) -> None:
        super().__init__(environment, cleanup)
        self._open: dict[int, _Open] = {}
        cleanup.callback(lambda: list(map(self.disconnect, list(self._open))))

    def thrown_for(self, error: Error, arguments: Sequence[Any]) -> Exception:
        return ScriptError("SqlException", *_facts(error))

    @request
    def connect(self, server: str, database: str) -> int:
        """A connection of the script's own is a manager's, if one has that server and database."""
        environment, wanted = self.environment, (plain_server_name(server), database.lower())
        saved = environment.package.saved.connections
        alike = [
            manager
            for manager in (environment.variables.connection(each.id, each.name) for each in saved)
            if is_sql_server(manager)
            and (plain_server_name(server_name(manager)), database_name(manager).lower()) == wanted
        ]
        given = filter(environment.databases.servers.given_name, alike)
        manager = next(given, alike[0] if alike else self._own_manager(server, database))
        unretained = {**manager.computed, "retainsameconnection": PropertyValue("", "")}
        unretained.pop("retain", None)
        return self._connect(replace(manager, computed=unretained), enlists=False)

    def _own_manager(self, server: str, database: str) -> ConnectionManager:
        name, task = f"{database or 'master'} on {server}", self.environment.task
        saved = Connection(name, "", "ADO.NET:SQL", {}, (), self.environment.package.file, task.xml)
        parts = {"servername": server, "initialcatalog": database or "master"}
        return ConnectionManager(name, saved, {k: PropertyValue(v, v) for k, v in parts.items()})

    @request
    def connect_manager(self, name: str, enlists: bool) -> int:
        return self._connect(manager_called(name, self.environment), enlists=enlists)

    def _connect(self, manager: ConnectionManager, *, enlists: bool) -> int:
        if len(self._open) >= limits.MAX_SCRIPT_CONNECTIONS:
            message = f"its script has more than {limits.MAX_SCRIPT_CONNECTIONS} connections open"
            raise LimitError(message, code="script-too-large")
        with ExitStack() as cleanup:
            session = self.environment.databases.own_session(manager, cleanup, enlists=enlists)
            self._open[handle := next(_handles)] = _Open(session, cleanup.pop_all())
        return handle

    @request
    def disconnect(self, handle: int) -> None:
        if found := self._open.pop(handle, None):
            found.cleanup.close()

    def _found(self, handle: int) -> _Open:
        if handle not in self._open:
            raise UnsupportedError("its script uses a connection that an earlier task left open")
        return self._open[handle]

    @contextmanager
    def _writable(self, handle: int) -> Iterator[WritableSession]:
        if not isinstance(session := self._found(handle).session, WritableSession):
            hint = "run the whole package, with exec"
            raise UnsupportedError(
                "its script changes a database, "
                "which is not allowed when a single data flow is run",
                hint=hint,
            )
        seconds = self.runner.seconds_left()
        with nullcontext() if seconds is None else session.deadline(seconds):
            yield session

    @request
    def current_database(self, handle: int) -> str | None:
        session = self._found(handle).session
        return session.session.database if isinstance(session, EmbeddedSession) else None

    @request
    def procedure_name(self, name: str) -> str:
        return ".".join(part and ObjectName(part).quoted for part in name_parts(name))

    @request
    def execute(self, handle: int, sql: str, parameters: list[Any]) -> list[Any]:
        """Its results, its outputs, the rows that it changed, and an error after those results."""
        if len(list(batch_texts(sql))) > 1:
            raise SqlError(102, "Incorrect syntax near 'GO'.", severity=15)
        arguments = [_argument(*each) for each in parameters]
        if isinstance(session := self._found(handle).session, WritableSession):
            if arguments and "#" in sql and isinstance(session, EmbeddedSession):
                sql = _in_own_scope(sql, arguments)
            with self._writable(handle) as session:
                done = session.execute(sql, arguments)
        else:
            done = _only_query(session, sql, arguments)
        if done.later_rows is None:
            raise UnsupportedError("only a batch's first result is read from your SQL Server")
        tables = [] if done.rows is None else [done.rows, *done.later_rows]
        outputs = [[at, values.pack(value)] for at, value in done.outputs.items()]
        error = done.later_error and _facts(done.later_error)
        return [list(map(columns.pack_table, tables)), outputs, done.affected, error]

    @request
    def table_columns(self, handle: int, table: str) -> list[Any]:
        """It starts a bulk copy."""
        self._found(handle).gathered.clear()
        with self._writable(handle) as session:
            try:
                names = session.column_names(name_parts(table))
            except InputError as error:
                if not isinstance(error, SqlError) and error.code != "database":
                    raise
                message = f"Cannot access destination table '{table}'."
                raise ScriptError("InvalidOperationException", message) from None
            known = session.column_types(name_parts(table))
        types = [(known.columns if known else {}).get(name) for name in names]
        return [columns.layout(n, _as_sent(of)) for n, of in zip(names, types, strict=True)]

    @request
    def gather_rows(self, handle: int, rows: list[Any]) -> None:
        gathered = self._found(handle).gathered
        gathered.append(columns.unpack_table(rows))
        if sum(each.get_total_buffer_size() for each in gathered) > limits.MAX_SCRIPT_MEMORY:
            most = limits.MAX_SCRIPT_MEMORY // limits.MIB
            message = f"its script copies more than {most:,} MiB of rows at once"
            raise LimitError(message, code="script-too-large")

    @request
    def load_rows(self, handle: int, table: str, options: int, batch_rows: int) -> None:
        rows, self._found(handle).gathered = _joined(self._found(handle).gathered), []
        loading = LoadOptions(
            keep_nulls=bool(options & _KEEP_NULLS),
            keep_identity=bool(options & _KEEP_IDENTITY),
            checks_constraints=bool(options & _CHECK_CONSTRAINTS),
            fires_triggers=bool(options & _FIRE_TRIGGERS),
            commit_rows=max(batch_rows, 0),
        )
        with self._writable(handle) as session:
            load = session.load(name_parts(table), rows.schema, loading)
            for error in load.send(rows, skip_refused=False).refused.values():
                raise error


_handles = count(1)  # no two jobs share one, since a script can store a connection for the next


def _facts(error: Error) -> list[Any]:
    if not isinstance(error, SqlError):
        return [error.message]
    place = error.line or 1, error.procedure or ""
    return [error.reason, error.number, error.severity, error.state, *place]


def _only_query(session: DatabaseSession, sql: str, arguments: list[SqlArgument]) -> BatchResult:
    """A single flow's session only reads, so whatever else it rejects may not be SQL's fault."""
    try:
        with session.query(sql, [(each.name, each.value) for each in arguments]) as source:
            return BatchResult(source.read_all(), affected=-1)
    except InputError as error:
        hint = error.hint or "a single flow's script can only query; run the whole package"
        raise error.converted(UnsupportedError, hint=hint) from None


def _in_own_scope(sql: str, arguments: list[SqlArgument]) -> str:
    """As .NET sends a command with parameters, so that its temporary tables end with it."""
    declared, given = [], []
    for each in arguments:
        of, output = each.type or type_of_value(each.value), " OUTPUT" if each.is_output else ""
        declared.append(f"{each.name} {SqlType.from_ssis(of)}{output}")
        given.append(f"{each.name} = {each.name}{output}")
    texts = ("N'" + text.replace("'", "''") + "'" for text in (sql, ", ".join(declared)))
    return f"EXEC sp_executesql {', '.join([*texts, *given])}"


def _argument(
    name: str, sql_type: str, size: int, precision: int, scale: int, is_output: bool, packed: Any
) -> SqlArgument:
    value, kind = values.unpack(packed), sql_type.lower()
    if of := _TEXT_TYPES.get(kind):
        length = size or len(value or "")
        of = replace(of, length=length) if 0 < length <= 4000 else of
    elif kind != "decimal":
        of = built_in(kind).to_ssis()
    elif is_output or not isinstance(value, Decimal):  # or else it has the digits of its value
        of = decimal(min(precision or 29, 38), min(scale, precision or 29, 38)).to_ssis()
    return SqlArgument(name.strip(), value, of, bool(is_output))


def _as_sent(of: SsisType | None) -> SsisType:
    """The type that .NET converts a value to, for a column of a type."""
    if of is None or of.id in (T.TEXT, T.NTEXT):
        return SsisType(T.WSTR)
    return SsisType(T.BYTES) if of.id is T.IMAGE else of


def _joined(parts: Sequence[pa.Table]) -> pa.Table:
    """A column of decimals has the scale of the longest value in each part."""
    fields = zip(*(part.schema for part in parts), strict=True)
    schema = pa.schema(max(each, key=lambda f: getattr(f.type, "scale", 0)) for each in fields)
    return pa.concat_tables(part.cast(schema) for part in parts)
