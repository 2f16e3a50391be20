"""The columns, variables and subqueries that an expression of SQL is made of."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlglot import exp

from .catalogue import Server, SqlContext
from .graph import ALL, Value
from .parsing import marker_of, spelling
from .relations import Relation, Unknown, any_has, column_among

_NO_COLUMNS = {"$action", "sysdate", "systimestamp", "rownum", "system_user", "session_user"}
_METHODS = {"value", "query", "exist", "nodes", "tostring"}  # of XML and of hierarchies
_TAKE_A_DATE_PART = {"datediff_big", "date_bucket", "datepart", "datename"}


@dataclass
class FromScope:
    """The relations of one FROM, each with its alias or its name's last part."""

    outer: FromScope | None = None
    relations: list[tuple[str, Relation]] = field(default_factory=list)
    common: dict[str, Relation] = field(default_factory=dict)  # the tables of WITH
    conditions: list[Value | None] = field(default_factory=list)
    aliases: dict[str, Value] = field(default_factory=dict)  # of the select list, for ORDER BY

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


def _values(relation: Relation) -> list[Value]:
    columns = relation.columns()
    return [relation.column(ALL)] if columns is None else [value for _, value in columns]


class ExpressionReader(ABC):
    def __init__(self, context: SqlContext, server: Server, variables: dict[str, Value]) -> None:
        self.context, self.server, self.variables = context, server, variables
        self.graph, self.place = context.catalogue.graph, context.place
        self.dialect = "tsql"  # of the statement in hand

    @abstractmethod
    def query(self, node: exp.Expr, outer: FromScope | None) -> Relation: ...

    def variable(self, name: str) -> Value:
        return self.variables.setdefault(name.casefold(), Value(name, self.place))

    def choose(self, scope: FromScope, *clauses: exp.Expr | None) -> None:
        for clause in filter(None, clauses):
            value = self._gathered(clause, scope)
            scope.conditions += value.inputs + value.conditions

    def value(self, node: exp.Expr, scope: FromScope, name: str) -> Value:
        if isinstance(node, exp.Column) and node.name.lower() not in _NO_COLUMNS:
            return self.column(node, scope)
        value = self._gathered(node, scope)
        is_marker = isinstance(node, exp.Placeholder | exp.Parameter) and value.inputs
        value.name, value.how = name, "" if is_marker else spelling(node, self.dialect)
        return value

    def _gathered(self, root: exp.Expr, scope: FromScope) -> Value:
        value = Value("", self.place)
        stack = [(root, value.inputs)]
        while stack:
            node, found = stack.pop()
            inner = list(node.iter_expressions())
            match node:
                case exp.Star() if not isinstance(node.parent, exp.Count):  # as in CHECKSUM(*)
                    found += [v for _, relation in scope.relations for v in _values(relation)]
                case exp.Literal():
                    if gap := self.context.doubt_of(node.name, is_quoted=node.is_string):
                        found.append(Value("", self.place, gap=gap))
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
                case exp.Placeholder():
                    found += filter(None, [self.variables.get(marker_of(node))])
                case exp.Query():
                    relation = self.query(node, scope)
                    value.conditions += filter(None, [relation.rows])
                    if not isinstance(node.parent, exp.Exists):
                        found += _values(relation)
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

    def column(self, node: exp.Column, scope: FromScope) -> Value:
        name = spelt(node.this)
        if node.table:
            relations = scope.named(node.table) or [self.no_table(node.table)]
            return column_among(self.graph, self.place, relations, name)
        if alias := scope.aliases.get(name.casefold()):
            return alias
        levels = [[r for _, r in each.relations] for each in scope.outwards() if each.relations]
        nearest = next((level for level in levels if any_has(level, name) is not False), None)
        return column_among(self.graph, self.place, nearest or next(iter(levels), []), name)

    def no_table(self, alias: str) -> Relation:
        return Unknown(self.place, f"the SQL has no table {alias}")
