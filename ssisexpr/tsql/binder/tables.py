"""A table's rows as a relation, and the expressions that its definition holds."""

from __future__ import annotations

from dataclasses import replace

from ...errors import Error, show
from ...options import FILE, Option
from ..physical import cast, refusal
from ..schema import Column, Table, fold
from ..syntax.texts import parse_expression
from . import expressions
from .casts import convert
from .context import BindScope, BoundRelation, Context, Named, TableSource
from .values import TypedSql


def source_of(relation: BoundRelation, alias: str, name: str) -> TableSource:
    """`relation` as a source, once it is printed with `alias`."""
    columns = tuple(
        Named(label, replace(value, sql=f"{alias}.{value.sql}", written=None))
        for label, value in relation.columns
    )
    carried = f"{alias}.carried" if relation.carries else ""
    source = TableSource(
        fold(name), columns, None, True, carried, relation.origin, relation.partial
    )
    return replace(source, hidden=relation.hidden)


def own_context(context: Context, table: Table) -> Context:
    """The context of an expression in a table's definition."""
    home = context.home if table.temporary else table.name._replace(name="")
    return replace(context, home=home, bound={}, common_tables={}, entered=frozenset())


def stored_scope(context: Context, table: Table, prefix: str = "c") -> BindScope:
    """The stored columns, by their bare names in a table whose columns start with `prefix`."""
    columns = tuple(
        Named(column.name, TypedSql(f"{prefix}{column.id}", column.type, column.nullable))
        for column in table.stored_columns
    )
    return BindScope(own_context(context, table), (TableSource(fold(table.name.name), columns),))


def _read(context: Context, table: Table, column: Column, prefix: str) -> str:
    """A column that cannot be read is refused on the rows where a query really reads it."""
    stored, label = f"{prefix}{column.id}", f"the column {show(column.name)} of {table.label}"
    if column.computed:
        try:
            formula = parse_expression(column.computed)
            computed = expressions.value(formula, stored_scope(context, table, prefix))
            return convert(computed, column.type).sql
        except Error as error:
            return cast(refusal(f"{label} cannot be computed: {error.message}"), column.type)
    if column.unfilled:
        reason = "nothing filled it, and no script says what default or IDENTITY it has"
        advice = f"give the table's CREATE TABLE with {Option('schema', [FILE])}"
        return f"coalesce({stored}, {refusal(f'{label} cannot be read: {reason}; {advice}')})"
    return stored


def column_values(context: Context, table: Table, prefix: str = "c") -> tuple[Named, ...]:
    """Every column, over the bare names of a table whose stored columns start with `prefix`."""
    return tuple(
        Named(c.name, TypedSql(_read(context, table, c, prefix), c.type, c.nullable, column=c))
        for c in table.columns
    )


def scan(context: Context, table: Table, where: str = "", rows: str = "") -> BoundRelation:
    """A table's rows, or else `rows`: a query with its stored columns, and `place` for rowid."""
    columns = column_values(context, table)
    pairs = list(zip(table.columns, columns, strict=True))
    listed = ", ".join(f"{named.value.sql} AS {column.storage}" for column, named in pairs)
    place, source = ("place", f"({rows})") if rows else ("rowid", table.storage)
    return BoundRelation(
        f"SELECT {place} AS carried, {listed} FROM {source}{where and f' WHERE {where}'}",
        tuple(Named(name, replace(value, sql=column.storage)) for column, (name, value) in pairs),
        carries=True,
        origin=table,
        partial=f"the saved columns of {table.label}" if table.assumed else "",
        hidden=frozenset(column.name for column in table.columns if column.hidden),
    )
