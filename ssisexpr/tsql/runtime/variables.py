"""Evaluating expressions, and giving variables their values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ... import limits
from ...errors import LimitError, SqlError
from .. import types
from ..binder import expressions, queries
from ..binder.casts import convert, finite
from ..binder.context import BindScope, BoundRelation, Context, Purpose
from ..binder.modules import with_common_tables
from ..binder.selects import has_aggregate
from ..binder.values import TypedSql
from ..physical import literal
from ..problems import unsupported
from ..syntax import statements as s
from ..syntax import tree
from ..types import SqlType
from .frame import Frame

_MOST_ACCUMULATED = 10_000


class Held(NamedTuple):
    """A value in the stored form."""

    value: Any
    type: SqlType

    @property
    def printed(self) -> TypedSql:
        return TypedSql(literal(self.value, self.type), self.type)


def evaluate(
    frame: Frame, statement: s.Statement, build: Callable[[BindScope], Sequence[TypedSql]]
) -> list[Held]:
    """The values that `build` prints, which is called only when there is no plan for them."""
    return computed(frame, frame.plan(statement, lambda context: build(BindScope(context))))


def computed(frame: Frame, values: Sequence[TypedSql]) -> list[Held]:
    if all(value.written is not None for value in values):
        return [Held(value.written, value.type) for value in values]
    (row,) = frame.rows(f"SELECT {', '.join(finite(value).sql for value in values)}")
    return [Held(each, value.type) for each, value in zip(row, values, strict=True)]


def holds(frame: Frame, statement: s.Statement, condition: tree.Node) -> bool:
    (found,) = evaluate(
        frame,
        statement,
        lambda scope: [TypedSql(expressions.condition(condition, scope), types.BIT)],
    )
    return bool(found.value)


def for_variable(frame: Frame, name: str, value: TypedSql) -> TypedSql:
    """A parameter that was given no type takes that of what is assigned to it."""
    of = frame.variable_type(name)
    return value if of == types.NULL else convert(value, of)


def put(frame: Frame, names: Sequence[str], values: Sequence[Held]) -> None:
    """Assigns values of any types."""
    pairs = list(zip(names, values, strict=True))
    if any(frame.variable_type(name) not in (held.type, types.NULL) for name, held in pairs):
        values = computed(frame, [for_variable(frame, name, held.printed) for name, held in pairs])
    for name, (value, of) in zip(names, values, strict=True):
        if isinstance(value, str | bytes) and len(value) > limits.MAX_VALUE_BYTES:
            message = f"{name} would be longer than {limits.MAX_VALUE_BYTES:,} characters or bytes"
            raise LimitError(message, code="value-too-long")
        frame.values[name], frame.types[name] = value, of


def _named(root: object) -> set[str]:
    return {each.name for each in tree.walk(root) if isinstance(each, tree.Variable)}


def assign(frame: Frame, statement: s.Statement, items: Sequence[tree.Item]) -> None:
    """SET, DECLARE and a SELECT with no FROM. Each item sees what those before it assigned."""

    def steps(context: Context) -> list[dict[str, TypedSql]]:
        found: list[dict[str, TypedSql]] = [{}]
        for item in items:
            if (_named(item.value) | {item.variable}) & found[-1].keys():
                found.append({})
            value = expressions.value(item.value, BindScope(context))
            found[-1][item.variable] = for_variable(frame, item.variable, value)
        return found

    for step in frame.plan(statement, steps):
        put(frame, list(step), computed(frame, list(step.values())))
    frame.session.row_count = 1


def assign_rows(frame: Frame, statement: s.Statement, data: s.Data, query: tree.Query) -> None:
    """A SELECT that assigns. The last row's values stay, and with no rows nothing changes."""
    select = query.body
    assert isinstance(select, tree.Select)
    names = [item.variable for item in select.items]
    if not all(names):
        raise SqlError(141, "A SELECT that assigns a variable must not return data.", severity=15)
    is_bare = query == tree.Query(tree.Select(select.items)) and not data.common_tables
    if is_bare and not has_aggregate(select.items):
        return assign(frame, statement, select.items)

    def build(context: Context) -> tuple[str, list[SqlType], bool]:
        scope = BindScope(with_common_tables(context, data))
        relation = queries.query(query, scope, Purpose(is_result=True))
        return *_converted(frame, names, relation), _accumulates(data, query, select)

    sql, of, accumulates = frame.plan(statement, build)
    rows = frame.store.engine.table(frame.filled(sql)).num_rows if accumulates else 0
    if rows > _MOST_ACCUMULATED:
        raise unsupported(f"adding to a variable over more than {_MOST_ACCUMULATED:,} rows")
    for at in range(rows):
        put(frame, names, list(map(Held, frame.rows(f"FROM ({sql}) LIMIT 1 OFFSET {at}")[0], of)))
    if not accumulates and (found := frame.rows(sql)):
        put(frame, names, list(map(Held, found[-1], of)))
        rows = len(found)
    frame.session.row_count = rows
    return None


def _converted(
    frame: Frame, names: Sequence[str], relation: BoundRelation
) -> tuple[str, list[SqlType]]:
    pairs = zip(names, relation.columns, strict=True)
    values = [finite(for_variable(frame, name, column.value)) for name, column in pairs]
    listed = ", ".join(value.sql for value in values)
    return f"SELECT {listed} FROM ({relation.sql})", [value.type for value in values]


def _accumulates(data: s.Data, query: tree.Query, select: tree.Select) -> bool:
    """Whether each row's values depend on those of the row before, as in `@s = @s + Name`."""
    assigned: set[str] = set()
    for item in select.items:
        if _named(item.value) & assigned:
            raise unsupported("reading a variable that the same SELECT has assigned")
        assigned.add(item.variable)
    if not _named(select.items) & assigned:
        return False
    rest = data.common_tables, replace(query, body=replace(select, items=()))
    if select.distinct or _named(rest) & assigned:
        raise unsupported("a SELECT whose rows depend on a variable that it adds to")
    return True
