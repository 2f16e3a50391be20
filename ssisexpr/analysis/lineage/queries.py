"""The relation that a query gives, and what each expression in it is made of."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import field

from sqlglot import exp

from ...dataclass import dataclass
from .catalogue import Name, ServerScope, SqlContext
from .graph import ALL, DataStore, Vertex, chosen_by
from .parsing import marker_of, spelling
from .relations import Either, Relation, Selected, Stored, Unknown, any_has, column_among

_OPEN_FUNCTIONS = {
    "string_split",
    "openjson",
    "generate_series",
    "generateseries",
    "nodes",
    "unnest",
}
_AFTER_THE_LIST = ("group", "having", "qualify")  # the clauses that may use its aliases
_MOST_STARS = 150  # within one another; each can double a query's columns


def common_table(name: Name, scope: FromScope) -> Relation | None:
    """The nearest table of WITH that a bare name stands for."""
    found = (each.common.get(name[-1].casefold()) for each in scope.outwards())
    return None if any(name[:-1]) else next(filter(None, found), None)


def name_of(table: exp.Expr) -> Name:
    """The parts of a table's name."""
    this = table.this
    if isinstance(this, exp.Parameter):
        return ("@" + this.name,)
    parts = [table.text("catalog"), table.text("db")]
    if isinstance(this, exp.Dot):  # on a linked server
        return (*parts, *(part.name for part in this.flatten()))
    return (*parts, spelt(this))


def _named(item: exp.Expr) -> tuple[str, exp.Expr]:
    """An item of a select list as its name and its expression."""
    if isinstance(item, exp.EQ) and (item.this.is_string or isinstance(item.this, exp.Column)):
        return item.this.name, item.expression.unnest()
    value = item.unalias()
    value = value.unnest() if isinstance(value, exp.Paren) else value
    name = item.args.get("alias") or (value.this if isinstance(value, exp.Column) else None)
    return spelt(name), value


_NO_COLUMNS = {"$action", "sysdate", "systimestamp", "rownum", "system_user", "session_user"}
_METHODS = {"value", "query", "exist", "nodes", "tostring"}  # of XML and of hierarchies
_TAKE_A_DATE_PART = {"datediff_big", "date_bucket", "datepart", "datename"}


@dataclass
class FromScope:
    """The relations of one FROM, each with its alias or its name's last part."""

    outer: FromScope | None = None
    relations: list[tuple[str, Relation]] = field(default_factory=list)
    common: dict[str, Relation] = field(default_factory=dict)  # the tables of WITH
    conditions: list[Vertex | None] = field(default_factory=list)
    aliases: dict[str, Vertex] = field(default_factory=dict)  # of the select list, for ORDER BY

    def outwards(self) -> Iterator[FromScope]:
        scope: FromScope | None = self
        while scope:
            yield scope
            scope = scope.outer

    def named(self, alias: str) -> list[Relation]:
        for scope in self.outwards():
            if found := [each for name, each in scope.relations if name == alias.casefold()]:
                return found
        return []


def spelt(name: exp.Expr | None) -> str:
    """A name, with the # or ## that sqlglot takes off."""
    if name is None:
        return ""
    prefix = "##" if name.args.get("global_") else "#" if name.args.get("temporary") else ""
    return prefix + name.name.removeprefix(prefix)


def _values_of(relation: Relation) -> list[Vertex]:
    columns = relation.columns()
    return [relation.column(ALL)] if columns is None else [value for _, value in columns]


class QueryReader(ABC):
    def __init__(
        self, context: SqlContext, server: ServerScope, variables: dict[str, Vertex]
    ) -> None:
        self.context, self.server, self.variables = context, server, variables
        self.catalogue, self.graph = context.catalogue, context.catalogue.graph
        self.place = context.place
        self.dialect = "tsql"  # of the statement in hand

    @abstractmethod
    def view(self, name: Name) -> Relation | None:
        """The rows of a view that the packages or the schema create."""

    @abstractmethod
    def remote(self, server: str, sql: str) -> Relation:
        """What OPENQUERY gives."""

    def _store(self, name: Name, *, is_new: bool = False) -> DataStore:
        last = name[-1]
        if last.startswith("#"):
            store = self.catalogue.temporary_table(
                self.server, last, self.place.file, is_new=is_new
            )
        elif last.startswith("@"):
            store = self.catalogue.passing((self.variable(last), ""), last, is_new=is_new)
        else:
            store = self.catalogue.table(self.server, name)
        self.context.uses([store])
        return store

    def table(self, name: Name) -> Relation:
        """A table or a view that is read."""
        if view := self.view(name):
            return view
        self.graph.touch(self.place, "reads", store := self._store(name))
        if self.context.doubt_of(".".join(name)):
            gap = self.context.gap or f"the name of {store.name} is set while the package runs"
            return Either(self.place, [Stored(store)], gap=gap)
        return Stored(store)

    def with_common_tables(self, node: exp.Expr, outer: FromScope | None) -> FromScope:
        scope = FromScope(outer)
        if clause := node.args.get("with_"):
            for each in clause.expressions:
                scope.common[each.alias.casefold()] = self._aliased(each.this, each, scope)
        return scope

    def _aliased(self, node: exp.Expr, alias: exp.Expr, scope: FromScope) -> Relation:
        if isinstance(node, exp.SetOperation):
            return self._united(node, scope, alias)
        return self.renamed(self.query(node, scope), alias.alias_column_names)

    def renamed(self, relation: Relation, names: Iterable[str]) -> Relation:
        if not (names := list(names)):
            return relation
        if (columns := relation.columns()) is None or len(columns) != len(names):
            return Unknown(self.place, "the SQL renames columns that are not known")
        items = [(name, value) for name, (_, value) in zip(names, columns, strict=True)]
        return Selected(self.graph, self.place, items, relation.rows)

    def query(self, node: exp.Expr, outer: FromScope | None) -> Relation:
        scope = self.with_common_tables(node, outer)
        match node:
            case exp.Select():
                return self._select(node, scope)
            case exp.SetOperation():
                return self._united(node, scope)
            case exp.Subquery() | exp.Paren():
                return self.query(node.this, scope)
            case exp.Values():
                return self._values(node, scope)
        return Unknown(self.place, "a part of the SQL cannot be read")

    def _select(self, node: exp.Select, scope: FromScope) -> Relation:
        self.add_sources(node, scope)
        items: list[tuple[str, Vertex] | Relation] = []
        assigned = []
        for item in node.expressions:
            if isinstance(item, exp.Star):
                items += [relation for _, relation in scope.relations]
            elif isinstance(item, exp.Column) and item.is_star:
                items.append(self._called(item.table, scope)[0])
            elif isinstance(item, exp.EQ) and isinstance(item.this, exp.Parameter):
                assigned.append(variable := self.variable("@" + item.this.name))
                variable.inputs.append(self.value(item.expression, scope, variable.name))
            else:
                name, item = _named(item)
                items.append((name, self.value(item, scope, name)))
        self.choose(scope, *(node.args.get(clause) for clause in ("where", "connect")))
        scope.aliases = {item[0].casefold(): item[1] for item in items if isinstance(item, tuple)}
        clauses = (*_AFTER_THE_LIST, "order") if node.args.get("limit") else _AFTER_THE_LIST
        self.choose(scope, *map(node.args.get, clauses))
        rows = chosen_by(scope.conditions)
        for variable in assigned:
            variable.add_conditions(rows)
        selected = Selected(self.graph, self.place, items, rows)
        if selected.stars > _MOST_STARS:
            return Unknown(self.place, "the SQL has too many nested SELECT * queries")
        return selected

    def _values(self, node: exp.Expr, scope: FromScope) -> Relation:
        rows = [
            row.expressions if isinstance(row, exp.Tuple) else [row] for row in node.expressions
        ]
        items = []
        for cells in zip(*rows, strict=False):
            # A long list of constants says no more than its first.
            varying = [
                cell for cell in cells if cell.find(exp.Column, exp.Parameter, exp.Placeholder)
            ]
            values = [self.value(cell, scope, "") for cell in varying or cells[:1]]
            if len(rows) > 1 and not varying:
                values[0].how += ", ..."
            items.append(("", Vertex("", self.place, inputs=values)))
        return Selected(self.graph, self.place, items)

    def _united(self, node: exp.Expr, scope: FromScope, alias: exp.Expr | None = None) -> Relation:
        """The later queries may read the table of WITH that `alias` names."""
        later = []
        while isinstance(node, exp.SetOperation):
            later.append((node.expression, isinstance(node, exp.Union)))
            node = node.this
        first = self.renamed(self.query(node, scope), alias.alias_column_names if alias else ())
        rows, columns = Vertex("", conditions=[first.rows] if first.rows else []), first.columns()
        united: Relation = Either(self.place, [first], rows)
        if columns is not None:
            columns = [(name, Vertex(name, self.place, inputs=[value])) for name, value in columns]
            united = Selected(self.graph, self.place, columns, rows)
        if isinstance(alias, exp.CTE):
            scope.common[alias.alias.casefold()] = united
        gap = "a UNION matches columns by position, and not all of them are known"
        for each, adds_rows in reversed(later):
            other = self.query(each, scope)
            theirs = other.columns() or []
            rows.add_conditions(other.rows)
            if not adds_rows:
                rows.conditions += [value for _, value in theirs]
            elif isinstance(united, Either):
                united.gap = gap
            elif columns and len(theirs) == len(columns):
                for (_, value), (_, added) in zip(columns, theirs, strict=True):
                    value.inputs.append(added)
            else:
                for _, value in columns or ():
                    value.gap = gap
        return united

    # FROM

    def add_sources(self, node: exp.Expr, scope: FromScope) -> None:
        if clause := node.args.get("from_"):
            self.add_source(clause.this, scope)
        self._add_joins(node, scope)

    def _add_joins(self, node: exp.Expr, scope: FromScope) -> None:
        for join in node.args.get("joins") or ():
            self.add_source(join.this, scope)
            self.choose(scope, join.args.get("on"))
            for name in (each.name for each in join.args.get("using") or ()):
                scope.conditions += [each.column(name) for _, each in scope.relations[-1:]]
            self._add_pivots(join, scope, 0)

    def add_source(self, node: exp.Expr, scope: FromScope) -> None:
        start, inner = len(scope.relations), node.this
        is_bare = isinstance(node, exp.Subquery) and not node.alias
        if is_bare and isinstance(inner, exp.Table | exp.Subquery):  # joins in parentheses
            self.add_source(inner, scope)
        else:
            alias, relation = self._source(node, scope)
            scope.relations.append(((node.alias or alias).casefold(), relation))
            scope.conditions.append(relation.rows)
        self._add_pivots(node, scope, start)
        self._add_joins(node, scope)

    def _source(self, node: exp.Expr, scope: FromScope) -> tuple[str, Relation]:
        inner = node.this
        if isinstance(node, exp.Values):
            return "", self.renamed(self._values(node, scope), node.alias_column_names)
        if isinstance(inner, exp.Query | exp.Values):
            # Only APPLY sees the tables before it.
            if not isinstance(node, exp.Lateral):
                scope = FromScope(scope.outer, [], scope.common)
            return "", self._aliased(inner, node, scope)
        if isinstance(node, exp.Table) and not (inner is None or inner.find(exp.Func)):
            name = name_of(node)
            return node.name, common_table(name, scope) or self.table(name)
        return "", self._function(node, scope)

    def _function(self, node: exp.Expr, scope: FromScope) -> Relation:
        call = node.find(exp.Func) or node
        name = call.name if isinstance(call, exp.Anonymous) else call.key
        arguments = call.expressions
        if name.lower() == "openquery" and len(arguments) == 2 and arguments[1].is_string:
            return self.remote(arguments[0].name, arguments[1].name)
        if name.lower() in ("openrowset", "opendatasource"):
            return Unknown(self.place, f"{name.upper()} cannot be traced")
        whole = node.this if isinstance(node.this, exp.Dot) else call
        value = self.value(whole, scope, "")
        gap = "" if name.lower() in _OPEN_FUNCTIONS else f"the function {name} cannot be read"
        return Unknown(self.place, gap, value.how, value.inputs)

    def _add_pivots(self, node: exp.Expr, scope: FromScope, start: int) -> None:
        """Each takes the place of the relations from `start` on."""
        for pivot in node.args.get("pivots") or ():
            inner = FromScope(scope.outer, scope.relations[start:])
            items: list[tuple[str, Vertex] | Relation] = []
            for labels in pivot.args.get("fields") or ():
                key, names = labels.this.name, [each.output_name for each in labels.expressions]
                if pivot.args.get("unpivot"):
                    items.append((key, Vertex(key, self.place, "UNPIVOT")))
                    inputs = [self.column(exp.column(name), inner) for name in names]
                    made = (each.name for each in pivot.expressions)
                    items += [(name, Vertex(name, self.place, "UNPIVOT", inputs)) for name in made]
                else:
                    scope.conditions.append(self.column(exp.column(key), inner))
                    items += [(n, self.value(pivot.expressions[0], inner, n)) for n in names]
            items += [Either(self.place, [relation]) for _, relation in inner.relations]
            made_relation = Selected(self.graph, self.place, items)
            scope.relations[start:] = [(pivot.alias.casefold(), made_relation)]

    # Expressions

    def variable(self, name: str) -> Vertex:
        return self.variables.setdefault(name.casefold(), Vertex(name, self.place))

    def choose(self, scope: FromScope, *clauses: exp.Expr | None) -> None:
        for clause in filter(None, clauses):
            value = self._gathered(clause, scope)
            scope.conditions += value.inputs + value.conditions

    def value(self, node: exp.Expr, scope: FromScope, name: str) -> Vertex:
        if isinstance(node, exp.Column) and node.name.lower() not in _NO_COLUMNS:
            return self.column(node, scope)
        value = self._gathered(node, scope)
        is_marker = isinstance(node, exp.Placeholder | exp.Parameter) and value.inputs
        value.name, value.how = name, "" if is_marker else spelling(node, self.dialect)
        return value

    def _gathered(self, root: exp.Expr, scope: FromScope) -> Vertex:
        value = Vertex("", self.place)
        stack = [(root, value.inputs)]
        while stack:
            node, found = stack.pop()
            inner = list(node.iter_expressions())
            match node:
                case exp.Star() if not isinstance(node.parent, exp.Count):  # as in CHECKSUM(*)
                    found += [v for _, relation in scope.relations for v in _values_of(relation)]
                case exp.Literal():
                    if gap := self.context.doubt_of(node.name, is_quoted=node.is_string):
                        found.append(Vertex("", self.place, gap=gap))
                case exp.NextValueFor():  # it names a sequence, and no column
                    continue
                case exp.National():
                    inner = [exp.Literal.string(node.name)]
                case exp.Column():
                    if not node.is_star and node.name.lower() not in _NO_COLUMNS:
                        found.append(self.column(node, scope))
                    continue
                case exp.Parameter():
                    if not isinstance(node.this, exp.Parameter):  # @@ROWCOUNT and the like
                        found.append(self.variable("@" + node.name))
                    continue
                case exp.Placeholder() if marker_of(node) in self.variables:
                    found.append(self.variables[marker_of(node)])
                case exp.Query():
                    relation = self.query(node, scope)
                    value.add_conditions(relation.rows)
                    if not isinstance(node.parent, exp.Exists):
                        found += _values_of(relation)
                    continue
                case exp.Window() | exp.WithinGroup() | exp.Order() if node.this:
                    stack += [(each, value.conditions) for each in inner if each is not node.this]
                    inner = [node.this]
                case exp.Dot(expression=exp.Func() as call) if call.name.lower() in _METHODS:
                    parts = [each.name for each in node.this.find_all(exp.Identifier)][-2:]
                    inner = [exp.column(*parts[::-1])] if parts else inner
                case exp.Dot(expression=exp.Func() as call):
                    value.gap = f"the function {call.name} cannot be read"
                    inner = [call]
                case exp.Anonymous() if node.name.lower() in _TAKE_A_DATE_PART:
                    inner = inner[1:]
            stack += [(each, found) for each in reversed(inner)]
        value.inputs = list(dict.fromkeys(value.inputs))
        return value

    def column(self, node: exp.Column, scope: FromScope) -> Vertex:
        name = spelt(node.this)
        if node.table:
            return column_among(self.graph, self.place, self._called(node.table, scope), name)
        if alias := scope.aliases.get(name.casefold()):
            return alias
        levels = [[r for _, r in each.relations] for each in scope.outwards() if each.relations]
        nearest = next((level for level in levels if any_has(level, name) is not False), None)
        return column_among(self.graph, self.place, nearest or next(iter(levels), []), name)

    def _called(self, alias: str, scope: FromScope) -> list[Relation]:
        return scope.named(alias) or [Unknown(self.place, f"the SQL has no table {alias}")]
