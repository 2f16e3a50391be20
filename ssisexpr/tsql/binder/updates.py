"""UPDATE and DELETE."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...errors import SqlError, show
from ..problems import unsupported
from ..schema import Column, ObjectName, Table, Use, fold
from ..syntax import statements as s
from ..syntax import tree
from . import arithmetic, drafts, expressions, plans, targets, versions
from .context import BindScope, Context, TableSource
from .drafts import Draft, old_values
from .plans import Change
from .selects import counted
from .sources import Clause, from_clause


def _target_among(
    name: tree.Name, sources: Sequence[TableSource], context: Context
) -> TableSource | None:
    """The source that the target names: by its alias, or as the table that is read once."""
    if found := [source for source in sources if source.answers_to(name)]:
        return found[0]
    if len(name) == 1 and fold(name[0]) in context.common_tables:
        return None
    wanted = context.names.find(name, Use.READ, context.home).name
    found = [source for source in sources if _full_name(source) == wanted]
    if len(found) > 1:
        raise SqlError(8154, f"The table {show(name[-1])} is ambiguous.")
    return found[0] if found else None


def _full_name(source: TableSource) -> ObjectName | None:
    is_temporary = source.origin and source.origin.temporary
    return source.origin.name if source.origin and is_temporary else source.full_name


def origin(target: TableSource) -> Table:
    if target.origin is None:
        raise unsupported(
            f"changing {show(target.name)}, which does not map directly to one table,"
        )
    return target.origin


def assignments(
    written: Sequence[s.Assignment], target: TableSource, scope: BindScope
) -> dict[Column, str]:
    table, new = origin(target), {}
    for each in written:
        own = BindScope(scope.context, (target,)).column(each.column[-1:])
        if own.column is None or own.column not in table.columns:
            raise SqlError(4406, f"The column {show(each.column[-1])} is derived or constant.")
        column = drafts.writable(table, own.column.name)
        if column.identity:
            raise SqlError(8102, f"Cannot update identity column {show(column.name)}.")
        if column in versions.generated(table):
            raise drafts.not_given(table, column, "UPDATE")
        if column in new:
            raise SqlError(264, f"The column {show(column.name)} is assigned more than once.")
        value = drafts.assigned(each.value, scope, table, column)
        value = arithmetic.binary(each.operator, own, value) if each.operator else value
        new[column] = drafts.stored(value, table, column)
    return new


def update_or_delete(
    node: s.Update | s.Delete, context: Context, parameters: Clause | None = None
) -> Change:
    """`parameters` are rows for each of which the statement runs. No two reach the same row."""
    outer = BindScope(context)
    empties = isinstance(node, s.Delete) and not (node.sources or node.where or node.top)
    if empties and not (len(node.target) == 1 and fold(node.target[0]) in context.common_tables):
        empties = isinstance(context.names.find(node.target, Use.EMPTY, context.home), Table)
    else:
        empties = False
    clause = from_clause(node.sources, outer, carries=True)
    target = _target_among(node.target, clause.sources, context)
    if target is None:
        sql, (target,) = from_clause((tree.TableSource(node.target),), outer, carries=True)
        clause = Clause(f"{sql}, {clause.sql}" if clause.sql else sql, (target, *clause.sources))
    action = "UPDATE" if isinstance(node, s.Update) else "DELETE"
    target = targets.for_change(context, target, [action], is_alone=len(clause.sources) == 1)
    table, scope = origin(target), outer.inner(clause.sources)
    if empties:
        context.reads.clear()
    where = expressions.condition(node.where, scope) if node.where else "true"
    draft = Draft(table, scope, "", ["DELETE"], row=target.carried, old=old_values(target, table))
    joined = f"{clause.sql}, {parameters.sql}" if parameters else clause.sql
    draft.tail = f"FROM {joined} WHERE {where} AND {target.carried} IS NOT NULL"
    draft.may_repeat = len(clause.sources) > 1
    draft.limit = f"LIMIT {counted(node.top.count, outer)}" if node.top else ""
    if isinstance(node, s.Update):
        draft.new = assignments(node.assignments, target, scope)
        draft.actions, draft.updated = ["UPDATE"], list(draft.new)
    return replace(plans.finished(draft, node.outputs), empties=empties)
