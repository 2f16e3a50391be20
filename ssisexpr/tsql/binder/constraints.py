"""Queries that find a row which breaks a constraint. They run after a change, before its commit."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ...errors import Error, SqlError, show
from .. import types
from ..functions.routines import Host
from ..physical import from_units
from ..problems import unsupported
from ..schema import UNIQUE_RULES, Column, Constraint, Rule, Table, fold
from ..syntax import tree
from ..syntax.texts import parse_expression
from . import expressions
from .casts import convert
from .comparing import comparable, key
from .context import BindScope, Context, TableSource
from .conversion import NO_STYLE
from .tables import column_values, own_context, scan, source_of
from .values import TypedSql


class Check(NamedTuple):
    sql: str  # of the rows at fault, each as text in the column `shown`
    constraint: Constraint
    table: Table
    action: str = ""  # what a foreign key does when its parent's row goes or changes

    def error(self, shown: str | None) -> Error:
        rule, name = self.constraint.rule, show(self.constraint.name)
        if self.constraint.ignores_duplicates or self.action not in ("", "NO ACTION"):
            return unsupported(
                f"{self.action or 'IGNORE_DUP_KEY'}, in {name} of {self.table.label},"
            )
        value = f" The key is ({from_units(shown)[:200]})." if shown else ""
        if rule in UNIQUE_RULES:
            message = f"Violation of {rule} {name}: a duplicate key in {self.table.label}."
            return SqlError(
                2601 if rule is Rule.UNIQUE_INDEX else 2627, message + value, severity=14
            )
        message = (
            f"The statement conflicted with the {rule} constraint {name} of {self.table.label}."
        )
        return SqlError(547, message + value, state=0)


def children(host: Host, table: Table) -> Iterator[tuple[Table, Constraint]]:
    """The foreign keys that refer to `table`."""
    parent = table.name.key
    for each in host.definitions.values():
        if isinstance(each, Table):
            yield from ((each, rule) for rule in each.constraints if rule.parent == parent)


def columns_in(constraint: Constraint, table: Table) -> set[str]:
    """The folded names of the columns that a constraint depends on, through formulas too."""
    names = {fold(name) for name in constraint.columns}
    if constraint.text and constraint.rule is not Rule.DEFAULT:
        names |= columns_named(constraint.text)
    formulas = [c.computed for c in table.columns if c.computed and fold(c.name) in names]
    return names.union(*map(columns_named, formulas))


def columns_named(text: str) -> set[str]:
    nodes = tree.walk(parse_expression(text))
    return {fold(each.parts[-1]) for each in nodes if isinstance(each, tree.ColumnName)}


def enforced(table: Table, updated: Collection[Column] | None = None) -> list[Constraint]:
    """The constraints that new rows can break, or that a change of `updated` can."""
    rules = (*UNIQUE_RULES, Rule.CHECK, Rule.FOREIGN_KEY)
    found = [each for each in table.constraints if each.enabled and each.rule in rules]
    if updated is None:
        return found
    names = {fold(column.name) for column in updated}
    return [each for each in found if names & columns_in(each, table)]


def _rows(context: Context, table: Table, where: str = "") -> tuple[str, BindScope]:
    relation, alias = scan(context, table, where), context.alias()
    source = source_of(relation, alias, table.name.name)
    return f"({relation.sql}) {alias}", BindScope(own_context(context, table), (source,))


def _values(scope: BindScope, names: Sequence[str]) -> list[TypedSql]:
    return [scope.column((name,)) for name in names]


def _shown(values: Sequence[TypedSql]) -> str:
    texts = []
    for value in values:
        style = 1 if value.family is types.Family.BINARY else NO_STYLE
        text = convert(value, types.nvarchar(200), explicit=True, style=style)
        texts.append(f"coalesce({text.sql}, 'NULL')")
    return " || ', ' || ".join(texts)


def _same(left: Sequence[TypedSql], right: Sequence[TypedSql], operator: str = "=") -> str:
    pairs = (comparable(pair) for pair in zip(left, right, strict=True))
    return " AND ".join(f"({a}) {operator} ({b})" for a, b in pairs)


def check(context: Context, table: Table, constraint: Constraint, where: str = "") -> Check:
    """The check of the rows for which `where` holds, or else of all."""
    rows, scope = _rows(context, table, where)
    if constraint.rule is Rule.CHECK:
        holds = expressions.condition(parse_expression(constraint.text), scope)
        return Check(f"SELECT '' AS shown FROM {rows} WHERE NOT {holds}", constraint, table)
    own = _values(scope, constraint.columns)
    if constraint.rule is Rule.FOREIGN_KEY:
        parent = context.names.definitions[constraint.parent]
        assert isinstance(parent, Table)
        parents, among = _rows(context, parent)
        same = _same(own, _values(among, constraint.parent_columns))
        is_whole = " AND ".join(f"{value.sql} IS NOT NULL" for value in own)
        sql = f"SELECT {_shown(own)} AS shown FROM {rows} ANTI JOIN {parents} ON {same}"
        return Check(f"{sql} WHERE {is_whole}", constraint, table)
    everyone, among = _rows(context, table)
    others = _values(among, constraint.columns)
    if where:
        everyone += f" SEMI JOIN {rows} ON {_same(others, own, 'IS NOT DISTINCT FROM')}"
    if constraint.text:
        everyone += f" WHERE {expressions.condition(parse_expression(constraint.text), among)}"
    firsts = ", ".join(f"first({value.sql}) AS k{at}" for at, value in enumerate(others))
    repeated = f"SELECT {firsts} FROM {everyone} GROUP BY {', '.join(map(key, others))}"
    shown = _shown([TypedSql(f"k{at}", value.type) for at, value in enumerate(others)])
    sql = f"SELECT {shown} AS shown FROM ({repeated} HAVING count(*) > 1)"
    return Check(sql, constraint, table)


def orphans(
    context: Context, parent: Table, child: Table, foreign_key: Constraint, stage: str, action: str
) -> Check:
    """The check that no row of `child` refers to a key that `action` took from `parent`."""
    gone = _old_key(context, parent, foreign_key)
    parents, among = _rows(context, parent)
    rows, scope = _rows(context, child)
    still_there = _same(gone, _values(among, foreign_key.parent_columns))
    referred_to = _same(gone, _values(scope, foreign_key.columns))
    joins = f"ANTI JOIN {parents} ON {still_there} SEMI JOIN {rows} ON {referred_to}"
    sql = f"SELECT {_shown(gone)} AS shown FROM {stage} {joins} WHERE act = '{action}'"
    effect = foreign_key.on_delete if action == "DELETE" else foreign_key.on_update
    return Check(sql, foreign_key, child, effect)


def referring(
    context: Context, parent: Table, child: Table, foreign_key: Constraint, stage: str
) -> tuple[BindScope, str]:
    """The columns and the FROM clause of the rows of `child` whose parents are being deleted."""
    rows, scope = _rows(context, child)
    same = _same(_old_key(context, parent, foreign_key), _values(scope, foreign_key.columns))
    return scope, f"FROM {rows} SEMI JOIN (FROM {stage} WHERE act = 'DELETE') ON {same}"


def _old_key(context: Context, parent: Table, foreign_key: Constraint) -> list[TypedSql]:
    old = BindScope(context, (TableSource("", column_values(context, parent, "o")),))
    return _values(old, foreign_key.parent_columns)
