"""Adding constraints and indexes to a table's definition."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ...errors import SqlError, UnsupportedError, show
from ..binder import constraints
from ..schema import INDEX_RULES, UNIQUE_RULES, Column, Constraint, Rule, Table, Use, fold
from ..types import MAX, SqlType
from . import writing
from .frame import Frame

_PREFIXES = {Rule.PRIMARY_KEY: "PK", Rule.UNIQUE: "UQ", Rule.FOREIGN_KEY: "FK", Rule.CHECK: "CK"}


def column_of(table: Table, name: str) -> Column:
    column = table.column(name)
    if column is None:
        raise SqlError(1911, f"Column name {show(name)} does not exist in {table.label}.")
    return column


def with_constraints(frame: Frame, table: Table, written: Sequence[Constraint]) -> Table:
    """`table` with more constraints. Foreign keys come last, as one may refer to a new key."""
    for each in sorted(written, key=lambda each: each.rule is Rule.FOREIGN_KEY):
        if each.rule is Rule.FOREIGN_KEY and table.temporary:
            continue  # SQL Server skips it, with a warning
        id_ = frame.store.new_id()
        name = each.name or f"{_PREFIXES.get(each.rule, 'DF')}__{table.name.name[:9]}__{id_:08X}"
        if table.assumed and any(table.column(column) is None for column in each.columns):
            continue  # on a column that the package does not use
        columns = [column_of(table, column) for column in each.columns]
        each = replace(each, id=id_, name=name, columns=tuple(column.name for column in columns))
        _require_new_name(frame, table, each)
        if each.rule is Rule.FOREIGN_KEY:
            each = _foreign_key(frame, table, each)
        elif each.rule is Rule.DEFAULT:
            if table.default(columns[0]) or columns[0].identity or columns[0].computed:
                raise SqlError(1781, f"The column {show(columns[0].name)} cannot take a DEFAULT.")
        elif each.rule is not Rule.CHECK:
            each = _index(table, each, columns)
        table = replace(table, constraints=(*table.constraints, each))
    return table


def _require_new_name(frame: Frame, table: Table, new: Constraint) -> None:
    name = fold(new.name)
    siblings = [table]
    if new.rule not in INDEX_RULES and not table.temporary:
        schema = table.name.key[:2]
        siblings += [
            each
            for key, each in frame.definitions.items()
            if key[:2] == schema and isinstance(each, Table) and each.id != table.id
        ]
    rivals = (
        other
        for each in siblings
        for other in each.constraints
        if each is table or other.rule not in INDEX_RULES
    )
    if any(fold(other.name) == name for other in rivals):
        raise SqlError(2714, f"There is already an object or an index named {show(new.name)}.")


def _index(table: Table, index: Constraint, columns: Sequence[Column]) -> Constraint:
    if index.rule is Rule.PRIMARY_KEY:
        if any(each.rule is Rule.PRIMARY_KEY for each in table.constraints):
            raise SqlError(1779, f"The table {table.label} already has a primary key.")
        if any(column.nullable for column in columns) and not table.assumed:
            raise SqlError(
                8111, f"Cannot define a PRIMARY KEY on a nullable column of {table.label}."
            )
    if any(column.type.length == MAX for column in columns) and not table.assumed:
        raise SqlError(1919, f"A key column of {show(index.name)} is of a type that is too long.")
    is_second = any(each.clustered for each in table.constraints)
    return replace(index, clustered=False) if is_second else index


def _key_type(of: SqlType) -> object:
    return of.name.replace("numeric", "decimal"), of.precision, of.scale


def _foreign_key(frame: Frame, table: Table, key: Constraint) -> Constraint:
    home = table.name._replace(name="")
    own = frame.lookup(key.parent, home)
    is_own = own.id == table.id if own else fold(key.parent[-1]) == fold(table.name.name)
    parent = table if is_own else frame.find(key.parent, Use.ALTER, home)
    if not isinstance(parent, Table) or parent.name.key[0] != table.name.key[0]:
        raise SqlError(1767, f"The foreign key {show(key.name)} refers to an invalid table.")
    keys = [each for each in parent.constraints if each.rule in UNIQUE_RULES and not each.text]
    names = key.parent_columns or next((k.columns for k in keys if k.rule is Rule.PRIMARY_KEY), ())
    is_key = any(set(map(fold, each.columns)) == set(map(fold, names)) for each in keys)
    if len(names) != len(key.columns) or not (is_key or parent.assumed):
        raise SqlError(1776, f"{parent.label} has no key that matches {show(key.name)}.")
    for child, name in zip(key.columns, names, strict=True):
        pair = column_of(table, child).type, column_of(parent, name).type
        if _key_type(pair[0]) != _key_type(pair[1]) and not (table.assumed or parent.assumed):
            raise SqlError(1778, f"The columns of the foreign key {show(key.name)} differ in type.")
    return replace(key, parent=parent.name.key, parent_columns=tuple(names))


def require_held(frame: Frame, table: Table, rules: Sequence[Constraint]) -> None:
    """Checks the rows. If there are none, what we cannot run is refused only when it is used."""
    enforced = [each for each in constraints.enforced(table) if each in rules]
    if enforced and frame.rows(f"SELECT 1 FROM {table.storage} LIMIT 1"):
        writing.require(
            frame, [constraints.check(frame.context(), table, each) for each in enforced]
        )
        return
    for each in enforced:
        if each.rule is Rule.CHECK:
            with suppress(UnsupportedError):
                constraints.check(frame.context(), table, each)
