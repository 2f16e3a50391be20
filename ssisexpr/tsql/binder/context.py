"""What checking one statement needs to know, and what it learns."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import field, replace
from itertools import count
from typing import NamedTuple, Protocol

from ...dataclass import dataclass
from ...errors import SqlError, show
from .. import types
from ..functions.routines import Host
from ..physical import slot
from ..problems import unsupported
from ..schema import Module, Namespace, ObjectName, Rule, Table, Use, fold, key_of, type_key
from ..syntax import tree
from ..syntax.definitions import TableSpec
from ..syntax.texts import parse_user_type
from ..types import Family, SqlType
from .values import TypedSql


class Names(Host, Protocol):
    """The objects and variables that a statement can name."""

    def find(self, name: tree.Name, use: Use, home: ObjectName) -> Table | Module:
        """The object, through any synonym. It is an error if there is none."""

    def own_table(self, name: tree.Name) -> Table | None:
        """A table variable, or one of the two tables of a trigger."""

    def result_table(self, function: Module) -> Table:
        """The definition of the table variable that a function returns."""

    def triggers(self, owner: ObjectName) -> list[Module]:
        """Those of a table or a view that a statement here would fire."""

    def variable_type(self, name: str) -> SqlType: ...

    def inserts_identity(self, table: Table) -> bool: ...


class Named(NamedTuple):
    name: str
    value: TypedSql


@dataclass(frozen=True)
class BoundRelation:
    """A query. The `sql` of each column's value is its name in that query.

    It may have one more column, `carried`, which is the rowid of each row in `origin`, or the
    row's depth in a recursion.
    """

    sql: str
    columns: tuple[Named, ...]
    carries: bool = False
    origin: Table | None = None
    partial: str = ""  # what it is, if SQL Server's may have more columns
    has_one_row: bool = False  # at most
    hidden: frozenset[str] = frozenset()  # of a table, the columns that `*` leaves out


class Purpose(NamedTuple):
    """What a query is for."""

    is_result: bool = False  # its rows go to a caller or a table, so their order counts
    carries: bool = False  # it should pass on its source's `carried`


class Compiler(Protocol):
    """Queries hold expressions and expressions hold queries, so one is handed to the other."""

    def __call__(
        self, query: tree.Query, outer: BindScope, purpose: Purpose = ...
    ) -> BoundRelation: ...


@dataclass(frozen=True)
class Context:
    names: Names
    query: Compiler
    inline: Callable[
        [tree.Call, list[TypedSql | None], BindScope], TypedSql
    ]  # a user's scalar function
    home: ObjectName
    options: Mapping[str, str]
    common_tables: Mapping[str, Callable[[Purpose], BoundRelation]] = field(default_factory=dict)
    bound: Mapping[str, TypedSql] = field(default_factory=dict)  # variables that are not slots
    depth: int = 0  # of views and functions
    entered: frozenset[int] = frozenset()  # their ids
    row_number: str = "row_number() OVER ()"  # which a sequence gives its values by
    system_time: Callable[[Table], str] | None = None  # chooses versions in the views below
    fires_triggers: bool = True  # which a bulk load does only if it is told to
    keeps_versions: bool = False  # rows bring their own rowversions and periods
    unchecked: frozenset[Rule] = frozenset()  # which a bulk load passes over
    reads: list[Table] = field(default_factory=list)
    numbers: Iterator[int] = field(default_factory=count)

    def alias(self) -> str:
        return f"a{next(self.numbers)}"

    def variable(self, name: str) -> TypedSql:
        if name not in self.bound and self.names.own_table((name,)):
            return TypedSql(slot(f"table {name}"), types.SYSNAME, written=name)  # for a function
        value = self.bound.get(name) or TypedSql(slot(name), self.names.variable_type(name))
        return replace(value, is_marker=True) if name.startswith("?") else value

    @property
    def collation(self) -> str:
        return database_collation(self.names, self.home.database)

    def type_of(self, written: tree.TypeName, default_length: int = 1) -> SqlType:
        of, _ = resolve_type(self.names, self.home, written, default_length)
        if isinstance(of, TableSpec):
            raise unsupported(f"the table type {written.name[-1]} in this place")
        return replace(of, collation=self.collation) if of.family is Family.TEXT else of


@dataclass(frozen=True)
class TableSource:
    """A table in a FROM clause. Its values are qualified by its alias in the printed SQL."""

    name: str  # its alias, or else its own name, folded
    columns: tuple[Named, ...]
    full_name: ObjectName | None = None  # of a table or a view
    is_aliased: bool = True
    carried: str = ""
    origin: Table | None = None
    partial: str = ""
    needs_qualifier: bool = False
    hidden: frozenset[str] = frozenset()  # the columns that `*` leaves out

    def answers_to(self, qualifier: tree.Name) -> bool:
        if fold(qualifier[-1]) != self.name:
            return False
        if len(qualifier) == 1:
            return True
        if self.is_aliased or self.full_name is None:
            return False
        pairs = zip(reversed(qualifier), reversed(self.full_name), strict=False)
        return all(not given or fold(given) == fold(own) for given, own in pairs)

    def nullable(self) -> TableSource:
        """The source as the outer side of a join sees it."""
        columns = tuple(Named(name, replace(value, nullable=True)) for name, value in self.columns)
        return replace(self, columns=columns)


@dataclass
class Grouping:
    """A grouped query's first step, which the select list and HAVING add their aggregates to."""

    alias: str
    rows: BindScope  # the rows before grouping
    groups: dict[str, TypedSql] = field(default_factory=dict)  # by the SQL of what is grouped
    kinds: frozenset[type] = frozenset()  # of the nodes that are grouped
    keys: dict[str, str] = field(default_factory=dict)
    computed: dict[str, str] = field(default_factory=dict)  # each aggregate's name, by its SQL

    def add(self, aggregate: str) -> str:
        return f"{self.alias}.{self.computed.setdefault(aggregate, f'g{len(self.computed)}')}"


@dataclass
class BindScope:
    """The columns that an expression can name."""

    context: Context
    sources: tuple[TableSource, ...] = ()
    outer: BindScope | None = None
    grouping: Grouping | None = None
    takes_windows: bool = False
    named: list[TypedSql] = field(default_factory=list)  # every column found here so far
    guard: Callable[[], str] | None = None  # a condition on the rows that reach this arm of a CASE

    def inner(self, sources: tuple[TableSource, ...]) -> BindScope:
        return BindScope(self.context, sources, self)

    def column(self, parts: tree.Name) -> TypedSql:
        *qualifier, name = parts
        scope: BindScope | None = self
        partial, wanted = "", fold(name)
        while scope:
            sources = scope.chosen(tuple(qualifier))
            found = [v for each in sources for n, v in each.columns if fold(n) == wanted]
            if len(found) > 1:
                raise SqlError(209, f"Ambiguous column name {show(name)}.")
            if found:
                scope.named.append(found[0])
                return scope.grouped(found[0], name)
            partial = partial or next((each.partial for each in sources if each.partial), "")
            if qualifier and sources:
                break
            scope = scope.outer
        if partial:
            raise unsupported(f"the column {show(name)}, which is not known in {partial},")
        if qualifier and not scope:
            raise SqlError(4104, f"The identifier {show('.'.join(parts))} could not be bound.")
        raise SqlError(207, f"Invalid column name {show(name)}.")

    def has(self, parts: tree.Name) -> bool:
        """Whether the column is one of this query's own."""
        sources = self.chosen(parts[:-1])
        return any(fold(name) == fold(parts[-1]) for each in sources for name, _ in each.columns)

    def chosen(self, qualifier: tree.Name) -> list[TableSource]:
        if qualifier:
            return [source for source in self.sources if source.answers_to(qualifier)]
        return [source for source in self.sources if not source.needs_qualifier]

    def grouped(self, value: TypedSql, name: str) -> TypedSql:
        if not self.grouping:
            return value
        if value.sql not in self.grouping.groups:
            message = f"Column {show(name)} is in neither an aggregate nor the GROUP BY clause."
            raise SqlError(8120, message)
        return self.grouping.groups[value.sql]


def database_collation(host: Host, database: str) -> str:
    found = host.definitions.get(key_of(database))
    return found.collation if isinstance(found, Namespace) else types.DEFAULT_COLLATION


def resolve_type(
    host: Host, home: ObjectName, written: tree.TypeName, default_length: int = 1
) -> tuple[SqlType | TableSpec, bool]:
    """A built-in type or the user's, and whether a column of it takes NULL unless told."""
    name = fold(written.name[-1])
    if types.is_built_in(name) and key_of(*written.name[:-1]) in ((), ("sys",)):
        return types.built_in(name, written.sizes, default_length), name != "sysname"
    found = host.definitions.get(type_key(ObjectName.of(written.name, home.database)))
    if not isinstance(found, Module):
        shown = show(".".join(written.name))
        if name in ("json", "vector", "cursor"):
            raise unsupported(f"the type {name}")
        if len(written.name) > 1:
            raise unsupported(f"the type {shown}, which no script has created,")
        raise SqlError(2715, f"Cannot find data type {shown}.")
    base, nullable = parse_user_type(found.text)
    if isinstance(base, TableSpec):
        return base, True
    if not types.is_built_in(fold(base.name[-1])):
        raise SqlError(222, f"The base type {show(base.name[-1])} is not a built-in type.")
    return types.built_in(fold(base.name[-1]), base.sizes), nullable
