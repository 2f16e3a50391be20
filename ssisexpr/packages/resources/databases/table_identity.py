"""Which table a package's name means here. Two that the package keeps apart never become one."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import field
from typing import NamedTuple

from ....connectors import Address, Notify
from ....connectors.embedded.urls import is_embedded
from ....connectors.sql.statements import table_address, with_own_quotes
from ....dataclass import dataclass
from ....errors import UsageError
from ....options import Option
from ....sqltext.names import names
from ....sqltext.tokens import UnreadableError, server_of, tokenize, word_at
from ...variables.store import ConnectionManager
from .connection_strings import catalog_name, plain_server_name, server_name
from .sessions import TableName

_BEFORE_A_TABLE = ("FROM", "JOIN", "USING")
_BEFORE_A_TARGET = ("INTO", "UPDATE", "TABLE", "INSERT", "DELETE", "MERGE", "TRUNCATE")


class Route(NamedTuple):
    """What a connection manager says of where its tables are."""

    connection: str
    server: str
    database: str  # empty where it names none

    @classmethod
    def of(cls, connection: ConnectionManager) -> Route:
        return cls(connection.name, server_name(connection), catalog_name(connection))


NO_ROUTE = Route("", "", "")  # to a database that the user gave for one component


@dataclass
class _Uses:
    routes: dict[str, Route] = field(default_factory=dict)  # the first from each origin
    is_written: bool = False


class TableUses:
    """The tables that a run has used so far, each by what stands for it here."""

    def __init__(self, same_servers: Iterable[tuple[str, str]], note: Notify) -> None:
        self._note = note
        self._tables: dict[Hashable, _Uses] = {}
        self._aliases: dict[str, str] = {}
        for one, other in same_servers:
            if (first := self.server(one)) != (second := self.server(other)):
                self._aliases[first] = second
        self.schemas: dict[tuple[str, str], set[str]] = {}  # by URL and table, in lower case
        self.planned: list[TableName] = []  # all that a single flow names, wherever its rows go

    def server(self, name: str) -> str:
        """What all the names of one server share."""
        name = plain_server_name(name)
        while name in self._aliases:
            name = self._aliases[name]
        return name

    def on_embedded(self, route: Route, table: TableName, *, writes: bool) -> None:
        """A table of the one embedded server that stands for every server with no URL."""
        key = tuple(map(str.lower, table))
        if not (pair := self._meet(key, self.server(route.server), route, writes)):
            return
        one, other = pair
        shared = (
            f'"{one.connection}" on {one.server or "localhost"} and "{other.connection}" on '
            f"{other.server or 'localhost'} would share one embedded table, {'.'.join(table)}"
        )
        same = str(Option("same_server", {one.server or ".": other.server or "."}))
        if self._tables[key].is_written:
            hint = (
                f"give {same} if they are the same server, "
                f"or else give each its own URL with {Option('connections')}"
            )
            raise UsageError(f"{shared}, and the run writes to it", code="two-servers", hint=hint)
        self._note(
            f"{shared}, so both read the same rows; {Option('connections')} can keep them apart"
        )

    def at_url(self, route: Route, url: str, table: TableName, *, writes: bool) -> None:
        """A table of a database of the user's, which has its own name in place of the package's."""
        if is_embedded(url):  # it keeps databases and schemas apart
            return
        database, schema, name = ("", "", *table)[-3], _schema(table), table[-1]
        self.schemas.setdefault((url, name.lower()), set()).add(schema)
        if not (origin := database or route.database) or (database and server_of(url) == "mssql"):
            return
        key = url, schema, name.lower()
        pair = self._meet(key, origin.lower(), route._replace(database=origin), writes)
        if pair and self._tables[key].is_written:
            one, other = (f"{each.database}.{schema}.{name}" for each in pair)
            message = (
                f"{one} and {other} would be the same table in your database, "
                "and the run writes to it"
            )
            hint = "give each database a URL of its own, or use tsql:///FILE"
            raise UsageError(message, code="two-servers", hint=hint)

    def address(
        self,
        route: Route,
        url: str,
        table: TableName,
        has_table: Callable[[Address], bool],
        *,
        writes: bool,
    ) -> Address:
        """Where a package's table is in an external database.

        SQLite has no schemas, so there `stg.Orders` is the table of that whole name. If only
        `Orders` exists and the package has no other, that is read in its place. It is never
        written, since it may be another package's table.
        """
        self.at_url(route, url, table, writes=writes)
        whole, bare = table_address(url, table), table_address(url, table[-1:])
        if server_of(url) != "sqlite" or whole == bare:
            return whole
        namesakes = (each for each in self.planned if each[-1].lower() == table[-1].lower())
        schemas = self.schemas[url, table[-1].lower()] | set(map(_schema, namesakes))
        if len(schemas) > 1 or has_table(whole) or not has_table(bare):
            return whole
        database, name, other = Address(url), ".".join(table[-2:]), table[-1]
        if writes:
            message = f"{database} has no table {name}, and its {other} may be a different table"
            hint = (
                f'create "{name}", or if they are the same table: '
                f'ALTER TABLE "{other}" RENAME TO "{name}"'
            )
            raise UsageError(message, code="which-table", hint=hint)
        self._note(f"{database} has no table {name}, so its {other} is read")
        return bare

    def in_sql(self, route: Route, url: str, sql: str) -> None:
        """The tables that a text names, as far as the word before each shows."""
        if is_embedded(url):
            return
        try:
            tokens = tokenize(with_own_quotes(sql, url), server_of(url))
        except UnreadableError:
            return
        for name in names(tokens):
            before = [word_at(tokens, name.first - back) for back in (1, 2) if name.first >= back]
            writes = before == ["FROM", "DELETE"] or any(k in _BEFORE_A_TARGET for k in before[:1])
            is_keyword = tokens[name.first].word in (*_BEFORE_A_TABLE, *_BEFORE_A_TARGET, "SET")
            if (writes or any(key in _BEFORE_A_TABLE for key in before[:1])) and not is_keyword:
                self.at_url(route, url, name.parts, writes=writes)

    def _meet(
        self, key: Hashable, origin: str, route: Route, writes: bool
    ) -> tuple[Route, Route] | None:
        """Two routes that lead to the table from different origins, if there are such."""
        uses = self._tables.setdefault(key, _Uses())
        uses.is_written |= writes
        if len(uses.routes) < 2:
            uses.routes.setdefault(origin, route)
        first, *others = uses.routes.values()
        return (first, others[0]) if others else None


def _schema(table: TableName) -> str:
    return ("", *table)[-2].lower() or "dbo"
