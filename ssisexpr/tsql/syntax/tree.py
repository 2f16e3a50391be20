"""Expressions and queries: every form that the binder is asked about."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import fields
from typing import Any, ClassVar, dataclass_transform

from ...dataclass import dataclass

Name = tuple[str, ...]  # its parts as written; the schema of `db..t` is empty


@dataclass_transform(frozen_default=True)
class Node:
    """A subclass is a frozen dataclass."""

    __match_args__: ClassVar[tuple[str, ...]]  # the names of its fields

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)


def walk(root: object, into_queries: bool = True) -> Iterator[Node]:
    """Every node in `root`, which is a node or a tuple, in the order of their fields."""
    pending = [root]
    while pending:
        item = pending.pop()
        if isinstance(item, Node):
            yield item
            if not into_queries and isinstance(item, Query):
                continue
            pending += [getattr(item, name) for name in reversed(item.__match_args__)]
        elif isinstance(item, tuple):
            pending += reversed(item)


class TypeName(Node):
    name: Name
    sizes: tuple[int, ...] = ()


# Values


class Constant(Node):
    kind: str  # a token's kind, or "null"
    text: str = ""


class Variable(Node):
    name: str  # in lower case, with its @ or @@


class ColumnName(Node):
    parts: Name


class Star(Node):
    table: Name = ()


class Default(Node):
    """The word DEFAULT in place of a value."""


class Unary(Node):
    operator: str
    operand: Node


class Arithmetic(Node):
    operator: str
    left: Node
    right: Node


class Case(Node):
    """A simple CASE and IIF are written as this, the searched form."""

    branches: tuple[tuple[Node, Node], ...]
    otherwise: Node | None


class Cast(Node):
    operand: Node
    type: TypeName
    style: Node | None = None
    forgiving: bool = False  # TRY_CAST and TRY_CONVERT


class Collate(Node):
    operand: Node
    collation: str


class Ordering(Node):
    value: Node
    descending: bool = False


class Window(Node):
    partition: tuple[Node, ...]
    order: tuple[Ordering, ...]
    frame: str  # such as "ROWS BETWEEN 2 PRECEDING AND CURRENT ROW", or empty


class Call(Node):
    name: Name
    arguments: tuple[Node, ...] = ()
    distinct: bool = False
    over: Window | None = None
    within_group: tuple[Ordering, ...] = ()

    @property
    def built_in_name(self) -> str:
        """The name in capitals, or nothing for a user's function."""
        return self.name[0].upper() if len(self.name) == 1 else ""


class Subquery(Node):
    query: Query


class NextValue(Node):
    sequence: Name
    order: tuple[Ordering, ...] = ()


# Conditions


class Comparison(Node):
    operator: str  # =, <>, <, <=, >, >=, IS DISTINCT FROM or IS NOT DISTINCT FROM
    left: Node
    right: Node


class Logical(Node):
    operator: str
    operands: tuple[Node, ...]


class Not(Node):
    operand: Node


class IsNull(Node):
    operand: Node


class InList(Node):
    operand: Node
    items: tuple[Node, ...]


class Quantified(Node):
    """`x > ALL (query)`. IN is `= ANY`."""

    operator: str
    quantifier: str
    operand: Node
    query: Query


class Like(Node):
    operand: Node
    pattern: Node
    escape: Node | None = None


class Exists(Node):
    query: Query


class Updated(Node):
    """UPDATE(column), in a trigger."""

    column: str


# Sources of rows


class SystemTime(Node):
    kind: str  # AS OF, FROM, BETWEEN, CONTAINED IN or ALL
    bounds: tuple[Node, ...]


class TableSource(Node):
    name: Name
    alias: str = ""
    system_time: SystemTime | None = None


class DerivedSource(Node):
    query: Query
    alias: str
    columns: tuple[str, ...] = ()


class JsonColumn(Node):
    name: str
    type: TypeName
    path: str | None = None
    as_json: bool = False
    collation: str = ""


class JsonSchema(Node):
    """The WITH of OPENJSON."""

    columns: tuple[JsonColumn, ...]


class FunctionSource(Node):
    call: Call
    alias: str = ""
    columns: tuple[str, ...] = ()
    schema: JsonSchema | None = None


class Join(Node):
    kind: str  # INNER, LEFT, RIGHT, FULL, CROSS, CROSS APPLY or OUTER APPLY
    left: Node
    right: Node
    on: Node | None = None


class Pivot(Node):
    source: Node
    aggregate: Call
    column: ColumnName
    labels: tuple[str, ...]
    alias: str


class Unpivot(Node):
    source: Node
    value_column: str
    label_column: str
    labels: tuple[str, ...]
    alias: str


# Queries


class Item(Node):
    """One entry of a select list. `variable` is the one that it is assigned to."""

    value: Node
    alias: str | None = None
    variable: str = ""


class Top(Node):
    count: Node
    percent: bool = False
    with_ties: bool = False


class Select(Node):
    items: tuple[Item, ...]
    sources: tuple[Node, ...] = ()
    where: Node | None = None
    group: tuple[Node, ...] = ()
    grouping_sets: tuple[tuple[int, ...], ...] = ()  # positions in `group`; none for one plain set
    having: Node | None = None
    distinct: bool = False
    top: Top | None = None
    into: Name = ()


class Values(Node):
    rows: tuple[tuple[Node, ...], ...]


class SetOperation(Node):
    operator: str  # UNION, UNION ALL, EXCEPT or INTERSECT
    operands: tuple[Query, ...]


class CommonTable(Node):
    name: str
    columns: tuple[str, ...]
    query: Query


class ForXml(Node):
    """FOR XML PATH."""

    row: str
    root: str = ""
    is_typed: bool = False
    xpath: str | None = None  # what the method `value` reads of the result
    value_type: TypeName | None = None  # and as what


class Query(Node):
    body: Select | Values | SetOperation
    order: tuple[Ordering, ...] = ()
    offset: Node | None = None
    fetch: Node | None = None
    xml: ForXml | None = None


NULL = Constant("null")


def rewritten(root: Any, rewrite: Callable[[Node], Node | None]) -> Any:
    """`root`, with each outermost node for which `rewrite` gives another replaced by that."""
    if isinstance(root, tuple):
        return tuple(rewritten(each, rewrite) for each in root)
    if not isinstance(root, Node):
        return root
    if found := rewrite(root):
        return found
    parts = (getattr(root, each.name) for each in fields(root))  # type: ignore[arg-type]
    return type(root)(*(rewritten(each, rewrite) for each in parts))
