"""What the names in SQL stand for: tables, and the code that packages or a schema create."""

from __future__ import annotations

import ntpath
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import field, replace
from typing import Literal

from ...connectors.source import ignore
from ...dataclass import dataclass
from ...packages.resources.databases.table_identity import TableUses
from ...packages.resources.datasets.dataset import File
from ...packages.resources.files.windows_paths import folded, path_parts
from ...sqltext.tokens import Tokens
from .graph import DataStore, Graph, Place, Vertex
from .relations import Relation

Name = tuple[str, ...]
SameServers = Mapping[str, str] | Sequence[tuple[str, str]]
"""Pairs of saved names that mean one server."""
ModuleKind = Literal["view", "procedure", "trigger"]

_OTHER_DIALECTS = ("tsql", "postgres", "oracle", "mysql", "snowflake")


@dataclass(frozen=True)
class ServerScope:
    """Where a connection's SQL runs."""

    database: str
    location: str = ""
    dialects: tuple[str, ...] = _OTHER_DIALECTS  # to try in turn
    workbook: DataStore | None = None  # whose sheets are its tables
    is_schema: bool = False  # the user's scripts, which describe their databases on every server
    module_schema: str = ""  # of the view or procedure whose SQL this is

    @property
    def is_sql_server(self) -> bool:
        return self.dialects == ("tsql",)

    def full_name(self, name: Name) -> tuple[str, str]:
        """The database, and `schema.table`."""
        database, schema, table = ("", "", *name)[-3:]
        return database or self.database, f"{schema or 'dbo'}.{table}"

    def location_of(self, name: Name) -> str:
        return name[0] if len(name) > 3 else self.location


@dataclass(frozen=True)
class Module:
    """A view, a procedure or a trigger."""

    server: ServerScope
    script: str
    parameters: tuple[str, ...]  # or a view's columns, or the statements that fire a trigger
    body: Tokens


_Key = tuple[str | None, str, str]  # the server, or None for a schema's; the database; the name


class Catalogue:
    def __init__(self, same_server: SameServers = ()) -> None:
        self.graph = Graph()
        pairs = same_server.items() if isinstance(same_server, Mapping) else same_server
        self.server_identity = TableUses(pairs, ignore).server
        # Each of the different definitions of a name, by its words. A trigger goes by its table.
        self._modules = defaultdict[tuple[ModuleKind, _Key], dict[Name, Module]](dict)
        self._synonyms: dict[_Key, Name] = {}
        self._declarations = defaultdict[_Key, list[Callable[[DataStore], None]]](list)
        self.temporary: dict[Hashable, DataStore] = {}  # the latest of each name
        self.varying: set[Vertex] = set()  # the parameters to which a caller gives other values
        # The code that may fill any table, and for each table what ran before it in the same text
        self.unseen_writers: dict[tuple[Place, str], None] = {}
        self.read_after_unseen: dict[tuple[Place, DataStore], set[str]] = {}

    def _keys(self, server: ServerScope, name: Name) -> list[_Key]:
        """Its own key, and then the schema's, which says nothing of a linked server."""
        database, table = map(str.casefold, server.full_name(name))
        if server.is_schema:
            return [(None, database, table)]
        own = self.server_identity(server.location_of(name)), database, table
        return [own] if len(name) > 3 else [own, (None, database, table)]

    def _resolved(self, server: ServerScope, name: Name) -> Name:
        """A module looks for a bare name in its own schema first. A synonym gives its target."""
        if server.module_schema and not any(name[:-1]):
            qualified = server.module_schema, name[-1]
            if any(map(self._is_defined, self._keys(server, qualified))):
                name = qualified
        return next(filter(None, map(self._synonyms.get, self._keys(server, name))), name)

    def _is_defined(self, key: _Key) -> bool:
        is_module = ("view", key) in self._modules or ("procedure", key) in self._modules
        return is_module or any(
            key in each for each in (self._declarations, self._synonyms, self.graph.stores)
        )

    def define_synonym(self, server: ServerScope, name: Name, target: Name) -> None:
        database = () if len(target) > 2 else (server.full_name(name)[0], "")[: 3 - len(target)]
        self._synonyms[self._keys(server, name)[0]] = (*database, *target)

    def define(self, kind: ModuleKind, name: Name, words: Name, module: Module) -> None:
        self._modules[kind, self._keys(module.server, name)[0]].setdefault(words, module)

    def modules(self, kind: ModuleKind, server: ServerScope, name: Name) -> list[Module]:
        """Each definition of a name, as it runs on the server that the name leads to."""
        name = self._resolved(server, name)
        location = server.location_of(name)
        return [
            replace(each, server=replace(each.server, location=location, is_schema=False))
            for key in self._keys(server, name)
            for each in self._modules.get((kind, key), {}).values()
        ]

    def is_only_in_master(self, server: ServerScope, procedure: Name) -> bool:
        """Whether the schema has it only there, as it does if its script was given no database."""
        return ("procedure", (None, "master", self._keys(server, procedure)[0][2])) in self._modules

    def declare(
        self, server: ServerScope, name: Name, change: Callable[[DataStore], None], *, is_new: bool
    ) -> None:
        """Apply what CREATE or ALTER TABLE says. A schema's waits until the table is used."""
        if server.is_schema:
            changes = self._declarations[self._keys(server, name)[0]]
            changes.insert(0 if is_new else len(changes), change)
        else:
            change(self.table(server, name))

    def table(self, server: ServerScope, name: Name) -> DataStore:
        if book := server.workbook:
            sheet = name[-1].strip("'").removesuffix("$")
            new = DataStore("file", book.name, sheet=sheet, location=book.location)
            return self.graph.stores.setdefault((book, sheet.casefold()), new)
        name = self._resolved(server, name)
        key, *of_schema = self._keys(server, name)
        if key not in self.graph.stores:
            database, table = server.full_name(name)
            location = server.location_of(name)
            new = DataStore("table", table, database, "", location, server.is_sql_server)
            self.graph.stores[key] = new
            for change in (
                each for other in of_schema for each in self._declarations.get(other, ())
            ):
                change(new)
        return self.graph.stores[key]

    def file(self, path: str, shown: str) -> DataStore:
        """Files are told apart by their whole paths."""
        new = DataStore("file", ntpath.basename(shown), location=shown)
        return self.graph.stores.setdefault((File, folded(path_parts(path))), new)

    def temporary_table(
        self, server: ServerScope, name: str, file: str, *, is_new: bool = False
    ) -> DataStore:
        """`#name` belongs to one package, and `##name` to all that use its server."""
        owner = self.server_identity(server.location) if name.startswith("##") else file
        return self.passing((owner, name.casefold()), name, is_new=is_new)

    def passing(self, key: Hashable, name: str, *, is_new: bool = False) -> DataStore:
        """A temporary table or the like. One that `is_new` replaces any earlier one."""
        if is_new or key not in self.temporary:
            self.temporary[key] = self.graph.stores.setdefault(object(), DataStore("passing", name))
        return self.temporary[key]


@dataclass(eq=False)
class SqlContext:
    """One text that a task or a component sends, with all that it calls."""

    catalogue: Catalogue
    place: Place
    # `?0` or `@name`: its value. Those that the SQL sets gain inputs.
    parameters: Mapping[str, Vertex] = field(default_factory=dict)
    changing: tuple[str, ...] = ()  # the saved values, in its text, of variables that tasks set
    gap: str = ""  # why none of its text can be relied on
    # The parameters and the results of each module that was followed
    followed: dict[Hashable, tuple[dict[str, Vertex], list[Relation]]] = field(default_factory=dict)
    unseen: set[str] = field(default_factory=set)  # what it has run so far that may fill any table
    # What it has used since its first loop or label, and so may use again after any later call
    repeated: set[DataStore] | None = None

    def runs_unseen(self, what: str) -> None:
        if what not in self.unseen:
            self.unseen.add(what)
            self.catalogue.unseen_writers[self.place, what] = None
            self.uses(self.repeated or ())

    def starts_loop(self) -> None:
        self.repeated = self.repeated or set()

    def uses(self, stores: Iterable[DataStore]) -> None:
        """Record which unseen code comes before these uses of some tables."""
        stores = set(stores)
        if self.repeated is not None:
            self.repeated |= stores
        for store in stores if self.unseen else ():
            self.catalogue.read_after_unseen.setdefault((self.place, store), set()).update(
                self.unseen
            )

    def doubt_of(self, text: str, *, is_quoted: bool = False) -> str:
        """Why a name or a literal may be another when the package runs, if it may."""
        for saved in self.changing:
            edge = r"\d" if saved[:1].isdigit() else "[a-z]"
            pattern = rf"(?i)(?<!{edge}){re.escape(saved)}(?!{edge})"
            may_be_in_it = re.search(pattern, text) if saved else is_quoted
            if may_be_in_it:
                return self.gap or "a part of the SQL is set while the package runs"
        return self.gap
