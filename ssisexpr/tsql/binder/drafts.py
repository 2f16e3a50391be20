"""The parts of a change to a table: its target, its columns and the values that they are given."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import field, replace

from ...dataclass import dataclass
from ...errors import SqlError, UnsupportedError, show
from ...options import Option
from ..physical import cast, failure, slot
from ..problems import unsupported
from ..schema import Column, Table
from ..syntax import tree
from ..syntax.texts import parse_expression
from ..types import ROWVERSION, Family
from . import expressions, versions
from .casts import convert, finite
from .context import BindScope, Context, TableSource
from .tables import own_context
from .targets import StandIn
from .values import NULL, TypedSql


@dataclass
class Draft:
    """The parts of a change. Values are SQL over `tail`, whose columns `scope` names."""

    table: Table
    scope: BindScope
    tail: str  # from FROM on
    actions: Collection[str]
    act: str = ""  # if there are several actions
    row: str = "NULL"
    new: dict[Column, str] = field(default_factory=dict)
    old: Mapping[Column, str] = field(default_factory=dict)
    given: Collection[Column] = ()
    updated: Collection[Column] = ()
    may_repeat: bool = False  # a join may find one row several times
    limit: str = ""


def writable(table: Table, name: str) -> Column:
    column = table.column(name)
    if column is None:
        if table.assumed:
            raise unsupported(
                f"the column {show(name)}, which the package did not save for {table.label},"
            )
        raise SqlError(207, f"Invalid column name {show(name)}.")
    if column.computed:
        raise SqlError(271, f"The column {show(name)} is computed, and cannot be modified.")
    return column


def not_given(table: Table, column: Column, action: str) -> SqlError:
    numbers = (13536, 13537) if column.id in table.period else (273, 272)
    message = f"Cannot {action.lower()} {show(column.name)}, whose values the server generates."
    return SqlError(numbers[action == "UPDATE"], message)


def stored(value: TypedSql, table: Table, column: Column) -> str:
    """`value` as the column holds it, or the error that keeps it out."""
    label = f"column {show(column.name)} of {table.label}"
    if column.guessed and column.type.family is not Family.FLOAT and _may_round(value, column):
        message = f"the type of {label} was inferred as {column.type}, which could round this value"
        raise UnsupportedError(message, hint=f"define the table with {Option('schema')}")
    value = convert(finite(value), column.type, column=label)
    sql = value.sql
    if column.trims and value.family is Family.TEXT:
        sql = rf"regexp_replace({sql}, '(?s)(.) +$', '\1')"
    if column.nullable or not value.nullable:
        return sql
    return f"coalesce({sql}, {failure(515, f'Cannot insert the value NULL into {label}.')})"


def _may_round(value: TypedSql, column: Column) -> bool:
    if value.family is Family.TEXT:
        return column.type.family is Family.DECIMAL
    return value.family is Family.FLOAT or value.type.scale > column.type.scale


def default_of(context: Context, table: Table, column: Column) -> TypedSql:
    constraint = table.default(column)
    if constraint is None or column.id in table.period:
        return NULL
    return expressions.value(
        parse_expression(constraint.text), BindScope(own_context(context, table))
    )


def assigned(node: tree.Node, scope: BindScope, table: Table, column: Column) -> TypedSql:
    if node == tree.Default():
        return default_of(scope.context, table, column)
    return expressions.value(node, scope)


def insert_columns(
    context: Context, table: Table, names: Sequence[str], count: int
) -> list[Column]:
    """The columns that `count` values go to."""
    columns = [writable(table, name) for name in names]
    if len(set(columns)) < len(columns):
        raise SqlError(264, "A column is named more than once in the column list of an INSERT.")
    if not names and count:
        columns = [c for c in table.stored_columns if not c.identity and not c.hidden]
        if len(columns) != count:
            columns = [column for column in columns if column.type != ROWVERSION]
    if len(columns) != count:
        if table.assumed and not names:
            raise unsupported(
                f"an INSERT with no column list into {table.label}, which no script defines,"
            )
        raise SqlError(213, f"The number of values does not match the columns of {table.label}.")
    if table.identity and (table.identity in columns) != context.names.inserts_identity(table):
        if table.identity in columns:
            raise SqlError(
                544, f"IDENTITY_INSERT is OFF, so {table.label} takes no identity value."
            )
        raise SqlError(545, f"IDENTITY_INSERT is ON, so {table.label} needs an identity value.")
    return columns


def new_row(
    context: Context, table: Table, given: Mapping[Column, TypedSql], number: str
) -> dict[Column, str]:
    """Every stored column of a row that is inserted. `number` counts such rows from 1."""
    row, context = {}, replace(context, row_number=number)
    generated = versions.generated(table)
    for column in table.stored_columns:
        if column in given and (context.keeps_versions or column not in generated):
            row[column] = stored(given[column], table, column)
        elif column.identity and isinstance(table, StandIn):
            row[column] = cast("0", column.type)
        elif column.identity:
            seed, step = column.identity
            wide = "decimal(38,0)" if column.type.family is Family.DECIMAL else "bigint"
            first = slot(f"next {table.id} {seed} {step} {wide}")
            row[column] = cast(f"{first} + ({number} - 1) * {step}", column.type)
        elif column in generated:
            if not given.get(column, NULL).is_null:
                raise not_given(table, column, "INSERT")
            row[column] = versions.value(context, table, column, number)
        else:
            row[column] = stored(default_of(context, table, column), table, column)
    return row


def old_values(target: TableSource, table: Table) -> dict[Column, str]:
    """The stored values of the target's row. Those that a view hides are looked up."""
    shown = {value.column: value.sql for _, value in target.columns}
    return {
        column: shown[column]
        if column in shown and not column.unfilled
        else f"(SELECT {column.storage} FROM {table.storage} WHERE rowid = {target.carried})"
        for column in table.stored_columns
    }
