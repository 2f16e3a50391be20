"""The part of a survey that follows SQL, and the tables and procedures that it names."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from ...errors import Error, UnsupportedError
from ...tsql import Inspection, ObjectName, Use
from ..environment.connection_strings import server_name
from ..environment.databases import TableName
from ..environment.embedded_server import EmbeddedServer
from ..environment.embedded_session import CHANGING_USES
from ..environment.servers import Embedded
from ..environment.sessions import batches
from ..environment.user_statements import user_statements
from ..environment.variables import ConnectionManager, PropertyValue
from .context import Context
from .given_tables import Located
from .visit import Visit

# SQL that asks what exists may never reach what does not.
_ASKS = re.compile(r"(?i)\b(object_id|col_length|sys\]?\.|sysobjects|information_schema)")
_ONLY_READS = re.compile(r"(?is)\s*(select|with|update|merge)\b(?!.*\b(into|create|exec))")


class _Used(NamedTuple):
    place: str
    server: EmbeddedServer
    name: ObjectName
    use: Use
    is_sure: bool  # that it is reached, and that nothing unseen has made the object


class SqlSurvey:
    def __init__(self, context: Context, add: Callable[[str, Error], None]) -> None:
        self._context, self._add = context, add
        self._used: list[_Used] = []
        self._bodies: dict[tuple[EmbeddedServer, tuple[str, ...]], Inspection] = {}
        self._hosts: dict[str, ConnectionManager] = {}  # by the name of their database
        self.makes_anything = False  # whether SQL that was not seen comes earlier
        self.connections: dict[str, ConnectionManager] = {}  # those to servers

    @property
    def tables(self) -> list[Located]:
        """The embedded tables that the package names."""
        named = (used for used in self._used if used.name.name and used.use is not Use.CALL)
        return [(used.server, used.name) for used in named]

    def _target(self, visit: Visit, connection: ConnectionManager | None) -> Embedded | str:
        if connection is None:
            raise UnsupportedError("it has no connection")
        self.connections[connection.name] = connection
        target = self._context.servers.target(connection)
        if isinstance(target, Embedded):
            self._remark_on(connection, target)
            values = map(connection.setting, ("ConnectionString", "InitialCatalog"))
            self.makes_anything |= not all(map(visit.outlook.is_settled, values))
        return target

    def _remark_on(self, connection: ConnectionManager, target: Embedded) -> None:
        name, database = connection.name, target.database
        if any(connection.setting(each).problem for each in ("ConnectionString", "InitialCatalog")):
            self._context.note(
                f'the expression of the connection "{name}" has no value yet, so its database is '
                f"taken to be {database}, as last saved"
            )
        first = self._hosts.setdefault(database.lower(), connection)
        hosts = {server_name(each).lower() for each in (first, connection)}
        if len(hosts - {"", ".", "localhost", "(local)"}) > 1 and not self._context.servers.urls:
            self._context.note(
                f'the connections "{first.name}" and "{name}" name two servers, but share the '
                f"embedded database {database}; `connections=` can keep them apart"
            )

    def check_table(
        self,
        visit: Visit,
        connection: ConnectionManager | None,
        name: PropertyValue,
        table: TableName,
        use: Use,
    ) -> None:
        target = self._target(visit, connection)
        is_settled = visit.outlook.is_settled(name) and not name.problem
        if is_settled and not table:
            raise UnsupportedError("it names no table")
        if isinstance(target, str) or (table and table[-1].startswith("#")):
            return
        assert connection
        if len(table) > 3:
            raise UnsupportedError(f"{name.shown} is on a linked server")
        if is_settled:
            full_name = ObjectName.of(table, target.database)
            self._used.append(
                _Used(visit.place, target.server, full_name, use, not self.makes_anything)
            )
        if use is Use.INSERT:
            self.makes_anything |= not is_settled
            self._context.servers.refuse_change(connection)

    def check_text(
        self, visit: Visit, connection: ConnectionManager | None, sql: PropertyValue
    ) -> None:
        target = self._target(visit, connection)
        assert connection
        is_settled = visit.outlook.is_settled(sql) and not sql.problem
        if is_settled and not sql.text.strip():
            raise UnsupportedError("it has no statement")
        if isinstance(target, str):
            trust_sql = self._context.options.trust_sql
            for batch in batches(sql.text) if is_settled else ():
                user_statements(batch, target, trust_sql=trust_sql)
            return
        inspection = target.server.inspect(sql.text, target.database)
        if is_settled:
            self._follow(visit.place, target.server, inspection, not _ASKS.search(sql.text), set())
        else:
            # The text as it stands is a fair guide to what it will hold, unless it has gaps.
            for refusal in inspection.refusals if self._context.is_dry else ():
                if refusal.code == "unsupported-sql":
                    self._add(visit.place, refusal)
            for name, _ in inspection.uses:
                self._used.append(_Used(visit.place, target.server, name, Use.READ, False))
            self.makes_anything |= not _ONLY_READS.match(sql.text)
        if is_settled and any(use in CHANGING_USES for _, use in inspection.uses):
            self._context.servers.refuse_change(connection)

    def _follow(
        self,
        place: str,
        server: EmbeddedServer,
        inspection: Inspection,
        is_reached: bool,
        followed: set[int],
    ) -> None:
        """Record what a text uses, and what the procedures and views of earlier tasks do."""
        for refusal in inspection.refusals:
            self._add(place, refusal)
        self._bodies |= {(server, name.key): body for name, body in inspection.bodies.items()}
        self.makes_anything |= inspection.is_dynamic
        for name, use in inspection.uses:
            is_likely = is_reached or (self._context.is_dry and use is Use.INSERT)
            self._used.append(
                _Used(place, server, name, use, is_likely and not self.makes_anything)
            )
            body = self._bodies.get((server, name.key)) if use in (Use.READ, Use.CALL) else None
            if body and id(body) not in followed:
                self._follow(place, server, body, is_reached, followed | {id(body)})

    def check_tables(self) -> None:
        """Call it last, since a task can empty a table whose columns a later one saved."""
        settled: set[tuple[EmbeddedServer, tuple[str, ...]]] = set()  # made, dropped or reported
        for place, server, name, use, is_sure in self._used:
            if (server, name.key) in settled or not name.name or use is Use.CHANGE:
                continue
            if server.holds(name) or self._context.given_tables.gives(name):
                continue
            error = server.lacks(name, use)
            if error and is_sure:
                self._add(place, error)
            if is_sure or not error:
                settled.add((server, name.key))
