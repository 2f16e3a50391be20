"""The tables and files that the flows read and fill. Two locations that mean one are one Table."""

from __future__ import annotations

import ntpath
from collections.abc import Callable, Hashable, Iterable
from dataclasses import astuple
from typing import Literal

from ...dataclass import dataclass
from ...packages.resources.databases.connection_strings import database_name, server_name
from ...packages.resources.databases.sessions import TableName
from ...packages.resources.databases.table_identity import TableUses
from ...packages.resources.datasets.database import DatabaseDataset
from ...packages.resources.datasets.dataset import File
from ...packages.resources.datasets.held import Cache, Recordset
from ...packages.resources.datasets.raw_file import RawFile
from ...packages.resources.datasets.xml_file import XmlRowset
from ...packages.resources.files.windows_paths import folded, path_parts
from ..flows.locations import Location
from ..flows.variables import PackageVariables

Kind = Literal["table", "query", "file", "held", "other"]


@dataclass(eq=False)
class Table:
    """Rows outside the flows. A "held" one is a cache or a raw file, which keeps SSIS's types.

    Its names have their secrets masked.
    """

    kind: Kind
    name: str
    title: str  # as words to follow "reads" or "fills"
    database: str = ""
    schema: str = ""
    where: str = ""  # words that give its server or its path
    server: str = ""  # what all the names of that share

    @property
    def can_link(self) -> bool:
        """Whether a reader gets just the values that were written. A text file's are parsed."""
        return self.kind in ("table", "held")

    @property
    def full_name(self) -> str:
        """As lineage has it, in lower case."""
        return f"{self.database}.{self.schema}.{self.name}".casefold()


class Tables:
    def __init__(self, same_servers: Iterable[tuple[str, str]], hide: Callable[[str], str]) -> None:
        self._hide = hide
        self._server = TableUses(same_servers, lambda note: None).server
        self._known: dict[Hashable, Table] = {}

    def at(
        self,
        variables: PackageVariables,
        location: Location,
        user: tuple[str, str],
        table: TableName = (),
    ) -> Table:
        """`user` is a flow's path and a component's name. `table` replaces a query on it."""
        dataset, own = location.dataset, (variables.package.file, *user)
        if isinstance(dataset, DatabaseDataset):
            key, new = self._in_database(variables, location, table or location.table, own)
        elif isinstance(dataset, File):
            key, new = _file(dataset, location, own)
        elif isinstance(dataset, Cache) and (connection := dataset.connection):
            key = Cache, connection.saved.file if connection.saved else own[0], connection.name
            new = Table("held", connection.name, location.title)
        else:
            name = dataset.variable.rpartition("::")[2] if isinstance(dataset, Recordset) else ""
            key, new = own, Table("other", name or user[1], location.title)
        if key not in self._known:
            self._known[key] = Table(new.kind, *map(self._hide, astuple(new)[1:]))
        return self._known[key]

    def _in_database(
        self,
        variables: PackageVariables,
        location: Location,
        table: TableName,
        own: tuple[str, ...],
    ) -> tuple[Hashable, Table]:
        connection, query = location.dataset.connection, location.query
        named = server_name(connection) if connection else ""
        server = self._server(named) if connection else ""
        database = (
            variables.outline.connection_name(database_name(connection)) if connection else ""
        )
        if not table:
            is_shared = query and not (query.parameters or location.computed)
            key = (
                (server, database.casefold(), query.sql.text.strip())
                if query and is_shared
                else own
            )
            kind: Kind = "query" if query else "other"
            return key, Table(kind, own[-1], location.title, database, where=_on(named))
        linked, given, schema, name = ("", "", "", *table)[-4:]
        database, schema = given or database, schema or "dbo"
        title = f"the table {schema}.{name}" + (f" of the database {database}" if database else "")
        server = self._server(linked) if linked else server
        new = Table("table", name, title, database, schema, _on(linked or named), server)
        return (own[0] if name.startswith("#") else server, new.full_name), new


def _on(server: str) -> str:
    return f"on the server {server}" if server else ""


def _file(dataset: File, location: Location, own: tuple[str, ...]) -> tuple[Hashable, Table]:
    """One whose path is not the same in each run goes by its connection."""
    connection = dataset.connection.name if dataset.connection else own[-1]
    is_named = dataset.shown_file and not location.moves
    where = folded(path_parts(dataset.path.text)) if is_named else (own[0], connection)
    name = ntpath.splitext(dataset.shown_file)[0] if is_named else connection
    part = dataset.rowset if isinstance(dataset, XmlRowset) else dataset.shown_table
    kind: Kind = "held" if isinstance(dataset, RawFile) else "file"
    path = f"at {dataset.path.shown}" if is_named else ""
    if location.query or location.changes:
        return own, Table("query", name, location.title, where=path)
    new = Table(kind, f"{name} {part}".strip(), location.title, where=path)
    return (File, where, part.casefold()), new
