"""Queries that meet SQL Server's own catalogue rows, which we do not have.

A lookup, whose conditions leave those rows out, reads the user's rows alone. A tally, which only
numbers rows, gets blank ones, up to as many as any server has. Any other query is refused.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from .. import types
from ..physical import literal, refusal
from ..schema import fold
from ..syntax import tree
from ..types import Family
from . import expressions
from .casts import convert
from .context import BindScope, BoundRelation, Named, Purpose, TableSource
from .sources import Checked, clause_of
from .system_filters import SystemView, conditions, find_system_view, settled
from .system_views import NUMBERS, PARTIAL, OpenTally, unknown_rows
from .values import TypedSql

_LONGEST_OPEN_TALLY = 1_000_000  # one without TOP is made whole, whatever is then taken from it
_LESS, _GREATER = ("<", "<=", "="), (">", ">=", "=")


def _too_many(sure: int) -> str:
    return refusal(
        f"using more than {sure:,} of these catalogue rows as a tally table is not supported"
    )


def _tables(nodes: Sequence[tree.Node]) -> Iterator[tree.Node]:
    pending = list(reversed(nodes))
    while pending:
        if isinstance(node := pending.pop(), tree.Join):
            pending += [node.right, node.left]
        else:
            yield node


def supplied(
    query: tree.Query, node: tree.Select, outer: BindScope, purpose: Purpose
) -> tuple[tuple[tree.Node, ...], str]:
    """The sources of `node` with the rows that it needs, and the OpenTally that it is, if any."""
    tables = list(_tables(node.sources))
    views = [view for each in tables if (view := find_system_view(each, outer.context))]
    if not views:
        return node.sources, ""
    known = settled(views, node)
    rows = {id(v.node): _numbers(v, outer) for v in known if v.name == NUMBERS}
    counted, tally = [view for view in views if view not in known], ""
    if counted:
        if not _only_numbers_rows(query, node, counted) or (purpose.is_result and not node.top):
            raise unknown_rows(counted[0].node.name[-1])
        sure = math.prod(view.least_rows for view in counted)
        if node.top and len(counted) == len(tables):
            total = _checked_top(node.top, sure, outer)
        elif node.top:
            raise unknown_rows(counted[0].node.name[-1])
        else:
            tally = OpenTally.of(min(sure, _LONGEST_OPEN_TALLY))
            total = str(2 * tally.sure)
        # Since no column is shown, the first view can have all the rows of the product.
        rows |= {id(v.node): _blank(v, "1" if at else total, outer) for at, v in enumerate(counted)}
    return tuple(_replaced(each, rows) for each in node.sources), tally


def _replaced(node: tree.Node, rows: dict[int, Checked]) -> tree.Node:
    if isinstance(node, tree.Join):
        return replace(node, left=_replaced(node.left, rows), right=_replaced(node.right, rows))
    return rows.get(id(node), node)


def _only_numbers_rows(query: tree.Query, node: tree.Select, views: list[SystemView]) -> bool:
    """Whether the views' columns at most order the rows, and only ROW_NUMBER sees other rows."""
    if node.distinct or node.group or node.grouping_sets or node.having or query.offset:
        return False
    if node.top and (node.top.percent or node.top.with_ties):
        return False
    own = list(tree.walk((node.items, query.order), into_queries=False))
    windows = [each for each in own if isinstance(each, tree.Call) and each.over]
    if any(w.built_in_name != "ROW_NUMBER" or (w.over and w.over.partition) for w in windows):
        return False
    if any(map(expressions.is_aggregate, own)) or any(each.descending for each in query.order):
        return False
    ordering = {id(each) for each in tree.walk((*windows, *query.order))}
    tests = tuple(test for test, _ in conditions(node))
    return not any(
        isinstance(each, tree.Star) or any(view.column(each) for view in views)
        for each in tree.walk((node.items, tests))
        if id(each) not in ordering
    )


def _checked_top(top: tree.Top, sure: int, outer: BindScope) -> str:
    count = convert(expressions.value(top.count, outer), types.BIGINT).sql
    return f"CASE WHEN {count} > {min(sure, 2**62)} THEN {_too_many(sure)} ELSE {count} END"


def _as_source(view: SystemView, values: Sequence[str], rows: str, outer: BindScope) -> Checked:
    listed = ", ".join(f"{sql} AS c{at}" for at, sql in enumerate(values))
    columns = tuple(
        Named(name, TypedSql(f"c{at}", replace(of, collation=outer.context.collation)))
        for at, (name, of) in enumerate(view.columns.items())
    )
    partial = "" if view.name == NUMBERS else PARTIAL
    relation = BoundRelation(f"SELECT {listed} FROM {rows}", columns, partial=partial)
    clause = clause_of(relation, view.alias, outer)
    source = replace(clause.sources[0], full_name=view.full_name, is_aliased=bool(view.node.alias))
    return Checked(clause._replace(sources=(source,)))


def _blank(view: SystemView, count: str, outer: BindScope) -> Checked:
    nulls = [literal(None, of) for of in view.columns.values()]
    return _as_source(view, nulls, f"(SELECT {count} AS n), range(n)", outer)


def _numbers(view: SystemView, outer: BindScope) -> Checked:
    """The rows of type P. `low` and `high` are the byte and the bit for a number in a bitmap."""
    numbers = [f"CAST({sql} AS INTEGER)" for sql in ("n // 8 + 1", "1 << (n % 8)", "0")]
    values = ["CAST(NULL AS VARCHAR)", "CAST(n AS INTEGER)", "'P  '", *numbers]
    return _as_source(view, values, "range(2048) r(n)", outer)


def bounded(
    query: tree.Query, node: tree.Select, rows: BindScope, purpose: Purpose
) -> tuple[list[str], str]:
    """Filters that refuse to take too much of an open tally, and the tally that is passed on."""
    filters, unbounded = [], []
    for source in rows.sources:
        if isinstance(source.partial, OpenTally):
            if check := _bound_check(node, source, source.partial.sure, rows):
                filters.append(check)
            else:
                unbounded.append(source.partial.sure)
    if not unbounded:
        return filters, ""
    is_open = not node.top and not purpose.is_result and len(unbounded) == 1
    is_plain = _only_numbers_rows(query, node, []) or _shows_all(node)
    if not is_plain or not (node.top or is_open):
        raise unknown_rows()
    if not node.top:
        return filters, OpenTally.of(unbounded[0])
    return [*filters, f"{_checked_top(node.top, math.prod(unbounded), rows)} IS NOT NULL"], ""


def _shows_all(node: tree.Select) -> bool:
    return node == tree.Select((tree.Item(tree.Star()),), node.sources, top=node.top)


def _bound_check(node: tree.Select, source: TableSource, sure: int, rows: BindScope) -> str:
    """For a condition that puts an upper bound on one of the tally's numbers."""
    for test, _ in conditions(node):
        if not isinstance(test, tree.Comparison):
            continue
        sides = [test.left] * (test.operator in _LESS) + [test.right] * (test.operator in _GREATER)
        for parts in expressions.columns_in(tuple(sides)):
            if source not in rows.chosen(parts[:-1]):
                continue
            for name, number in source.columns:
                if fold(name) == fold(parts[-1]) and number.family is Family.INTEGER:
                    is_past = f"{number.sql} > {sure} AND {expressions.condition(test, rows)}"
                    return f"CASE WHEN {is_past} THEN {_too_many(sure)} ELSE true END"
    return ""
