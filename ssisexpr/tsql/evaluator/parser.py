"""Reads the part of DuckDB's SQL that the binder prints for small queries."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from dataclasses import field
from typing import NamedTuple, TypeVar

from ...dataclass import dataclass
from .interface import NotCovered

T = TypeVar("T")

AGGREGATES = frozenset({"count", "min", "max", "sum", "first", "arg_min", "arg_max"})
# Besides columns and parameters, a value may depend on these.
ROWS, CHANCE, HOST = "(rows)", "(chance)", "(host)"

_TOKEN = re.compile(
    r"[A-Za-z_][\w.]*|[(),]|\d+(?:\.\d+)?(?:e-?\d+)?|'[^']*(?:''[^']*)*'|\0[^\0]*\0"
    r"|<[=>]|>=|//|\|\||--|\S",
    re.ASCII,
)
_DEEPEST = 150
_NOT, _IS, _COMPARISON, _RANGE, _OTHER, _SIGN = 3, 4, 5, 6, 7, 10
_PRECEDENCE = {
    "OR": 1,
    "AND": 2,
    "IS": _IS,
    **dict.fromkeys(("=", "<>", "<", "<=", ">", ">="), _COMPARISON),
    **dict.fromkeys(("NOT", "BETWEEN", "IN"), _RANGE),
    **dict.fromkeys(("||", "&", "|"), _OTHER),
    **dict.fromkeys("+-", 8),
    **dict.fromkeys(("*", "/", "//", "%"), 9),
    "[": 11,
}
_PREFIXES = {"NOT": ("NOT", _NOT), "-": ("negate", _SIGN), "~": ("~", _OTHER)}
_NOTHING: frozenset[str] = frozenset()


@dataclass(eq=False, slots=True)
class Node:
    """An expression. Those that are spelt alike are one node."""

    kind: str
    text: str
    children: tuple[Node, ...] = ()
    free: frozenset[str] = _NOTHING  # what it depends on, other than slots
    query: Query | None = None
    depth: int = 0
    uses: int = 0


class Source(NamedTuple):
    relation: Query | str
    alias: str
    names: list[str]  # for its columns, if they are given
    is_outer: bool
    on: Node | None


@dataclass
class Select:
    items: list[tuple[Node, str]] = field(default_factory=list)  # none stands for *
    sources: list[Source] = field(default_factory=list)
    where: Node | None = None
    order: list[tuple[Node, bool]] = field(default_factory=list)  # and whether it descends
    limit: Node | None = None
    offset: Node | None = None
    aggregates: bool = False
    numbers_rows: bool = False


Query = list[Select]  # the operands of a UNION ALL


def parse(sql: str, host_routines: Collection[str]) -> Query:
    parser = _Parser(_TOKEN.findall(sql), host_routines)
    query = parser.query()
    if parser.tokens:
        raise NotCovered(parser.token)
    return query


class _Parser:
    def __init__(self, tokens: list[str], host_routines: Collection[str]) -> None:
        self.tokens = ["", *reversed(tokens)]
        self.token = self.tokens.pop()
        self._host_routines = host_routines
        self._nodes: dict[tuple[object, ...], Node] = {}
        self._select = Select()
        self._depth = 0

    def _next(self) -> str:
        if not (token := self.token):
            raise NotCovered("the end")
        self.token = self.tokens.pop()
        return token

    def _takes(self, token: str) -> bool:
        if self.token != token:
            return False
        self.token = self.tokens.pop()
        return True

    def _expect(self, *tokens: str) -> None:
        for token in tokens:
            if not self._takes(token):
                raise NotCovered(self.token)

    def _listed(self, item: Callable[[], T], closing: str = "") -> list[T]:
        items = [] if self.token == closing else [item()]
        while self._takes(","):
            items.append(item())
        if closing:
            self._expect(closing)
        return items

    def _enter(self) -> None:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise NotCovered("deep nesting")

    def _node(self, kind: str, text: str, *children: Node, free: str = "") -> Node:
        key = kind, text, children
        if found := self._nodes.get(key):
            return found
        node = self._nodes[key] = Node(kind, text, children, frozenset([free] if free else []))
        for child in children:
            child.uses += 1
            node.free |= child.free
            node.depth = max(node.depth, child.depth + 1)
        if kind == "invoke":
            node.free = (children[0].free - set(text.split())).union(
                *(child.free for child in children[1:])
            )
        if node.depth > _DEEPEST:
            raise NotCovered("deep nesting")
        return node

    # Queries

    def query(self, first: Query | None = None) -> Query:
        self._enter()
        operands = list(first or self._operand())
        while self._takes("UNION"):
            self._expect("ALL")
            is_bare = self.token != "("
            operands += self._operand()
            if is_bare and (operands[-1].order or operands[-1].limit or operands[-1].offset):
                raise NotCovered("a clause of a whole union")
        self._depth -= 1
        return operands

    def _nested(self) -> Query:
        self._expect("(")
        query = self.query()
        self._expect(")")
        return query

    def _operand(self) -> Query:
        if self.token == "(":
            return self._nested()
        if self._takes("VALUES"):
            return self._listed(self._row)
        outer, select = self._select, Select()
        self._select = select
        if self.token != "FROM":
            self._expect("SELECT")
            select.items = [] if self._takes("*") else self._listed(self._item)
        if self._takes("FROM"):
            select.sources = self._sources()
        select.where = self._expression() if self._takes("WHERE") else None
        if self._takes("ORDER"):
            self._expect("BY")
            select.order = self._listed(lambda: (self._expression(), self._takes("DESC")))
        select.limit = self._expression() if self._takes("LIMIT") else None
        select.offset = self._expression() if self._takes("OFFSET") else None
        self._select = outer
        return [select]

    def _row(self) -> Select:
        self._expect("(")
        return Select(self._listed(self._item, ")"))

    def _item(self) -> tuple[Node, str]:
        node = self._expression()
        node.uses += 1
        own = node.text.rpartition(".")[2] if node.kind == "name" else ""
        return node, self._next() if self._takes("AS") else own

    def _sources(self) -> list[Source]:
        sources = [self._source("")]
        while self.token in (",", "CROSS", "INNER", "LEFT"):
            if (kind := self._next()) != ",":
                self._expect("JOIN")
            sources.append(self._source(kind))
        return sources

    def _source(self, join: str) -> Source:
        self._takes("LATERAL")
        relation = self._nested() if self.token == "(" else self._next()
        alias = relation if isinstance(relation, str) else ""
        names = []
        if self.token.islower():
            alias = self._next()
            names = self._listed(self._next, ")") if self._takes("(") else []
        on = self._expression() if self._takes("ON") else None
        return Source(relation, alias, names, join == "LEFT", on)

    # Expressions

    def _expression(self, above: int = 0) -> Node:
        self._enter()
        node = self._primary()
        while (precedence := _PRECEDENCE.get(self.token, 0)) > above:
            node = self._infix(node, self._next(), precedence)
        self._depth -= 1
        return node

    def _infix(self, left: Node, operator: str, precedence: int) -> Node:
        if operator in ("AND", "OR", "||"):
            operands = [left, self._expression(precedence)]
            while self._takes(operator):
                operands.append(self._expression(precedence))
            return self._node("call", operator, *operands)
        if operator == "[":
            return self._node("call", "struct_extract", left, *self._listed(self._expression, "]"))
        if operator == "IS":
            return self._is(left)
        if precedence == _RANGE:
            return self._range(left, operator)
        if precedence == _COMPARISON and self.token in ("ANY", "ALL"):
            kind = self._next()
            return Node(kind, operator, (left,), left.free | {ROWS}, self._nested())
        return self._node("call", operator, left, self._expression(precedence))

    def _is(self, left: Node) -> Node:
        is_negated = self._takes("NOT")
        if self._takes("NULL"):
            node = self._node("call", "IS NULL", left)
        else:
            self._expect("DISTINCT", "FROM")
            node = self._node("call", "IS NOT DISTINCT FROM", left, self._expression(_IS))
            is_negated = not is_negated
        return self._node("call", "NOT", node) if is_negated else node

    def _range(self, left: Node, operator: str) -> Node:
        if operator == "NOT" and self.token in ("BETWEEN", "IN"):
            return self._node("call", "NOT", self._range(left, self._next()))
        if operator == "BETWEEN":
            low = self._expression(_RANGE)
            self._expect("AND")
            return self._node("call", operator, left, low, self._expression(_RANGE))
        if operator != "IN":
            raise NotCovered(self.token)
        if self.token == "(" and self.tokens[-1] == "SELECT":
            return Node("ANY", "=", (left,), left.free | {ROWS}, self._nested())
        self._expect("(")
        return self._node("call", operator, left, *self._listed(self._expression, ")"))

    def _primary(self) -> Node:
        token = self._next()
        first = token[0]
        if token == "(":
            return self._parenthesized()
        if first.isdigit():
            return self._node("number", token)
        if first == "'" and len(token) > 1:
            return self._node("text", token[1:-1].replace("''", "'"))
        if first == "\0" and len(token) > 1:
            name = token[1:-1]  # each place for a random number gets its own
            return Node("slot", name) if name == "rand" else self._node("slot", name)
        if token in ("CAST", "TRY_CAST"):
            return self._cast(token)
        if token == "CASE":
            return self._case()
        if token == "EXISTS":
            return Node(token, "", (), frozenset([ROWS]), self._nested())
        if token in _PREFIXES:
            name, precedence = _PREFIXES[token]
            return self._node("call", name, self._expression(precedence))
        if token == "[":
            return self._node("call", "list_value", *self._listed(self._expression, "]"))
        if token == "{":
            fields = self._listed(self._field, "}")
            return self._node("struct", " ".join(n for n, _ in fields), *(v for _, v in fields))
        if not first.isalpha():
            raise NotCovered(token)
        if self._takes("("):
            return self._call(token)
        if token.lower() in ("null", "true", "false"):
            return self._node("word", token.lower())
        return self._node("name", token, free=token)

    def _parenthesized(self) -> Node:
        node = None if self.token == "SELECT" else self._expression()
        if node is None or (node.kind == "subquery" and self.token == "UNION"):
            query = self.query(node.query if node else None)
            node = Node("subquery", "", (), frozenset([ROWS]), query)
        self._expect(")")
        return node

    def _field(self) -> tuple[str, Node]:
        name = self._next().strip("'")
        self._expect(":")
        return name, self._expression()

    def _cast(self, kind: str) -> Node:
        self._expect("(")
        operand = self._expression()
        self._expect("AS")
        target = self._next()
        if self._takes("("):
            target += f"({','.join(self._listed(self._next, ')'))})"
        elif self._takes("["):
            target += f"[{self._next()}"
        self._expect(")")
        return self._node(kind, target, operand)

    def _case(self) -> Node:
        subject = None if self.token == "WHEN" else self._expression()
        parts = []
        while self._takes("WHEN"):
            test = self._expression()
            self._expect("THEN")
            parts += [self._node("call", "=", subject, test) if subject else test]
            parts += [self._expression()]
        parts.append(self._expression() if self._takes("ELSE") else self._node("word", "null"))
        self._expect("END")
        return self._node("call", "CASE", *parts)

    def _call(self, name: str) -> Node:
        if name == "invoke":
            self._expect("lambda")
            parameters = " ".join(self._listed(self._next, ":"))
            if not (parts := self._listed(self._expression, ")")):
                raise NotCovered(name)
            return self._node(name, parameters, *parts)
        if name == "count":
            self._takes("*")
        arguments = self._listed(self._expression, ")")
        if name == "row_number":
            self._expect("OVER", "(", ")")
            self._select.numbers_rows = True
            return self._node(name, "", free=ROWS)
        if name in AGGREGATES:
            self._select.aggregates = True
            return self._node("aggregate", name, *arguments, free=ROWS)
        free = CHANCE if name == "uuid" else HOST if name in self._host_routines else ""
        return self._node("call", name, *arguments, free=free)
