"""What INSERT, UPDATE, DELETE and MERGE have in common: the plan of a change to one table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ... import limits
from ...errors import SqlError, show
from ..physical import IS_NEW_ROW, failure
from ..problems import unsupported
from ..schema import Column, Module, Table, Use, fold
from ..syntax import statements as s
from . import constraints
from .context import BindScope, BoundRelation, Context
from .drafts import Draft, insert_columns, new_row, old_values, stored, target_table, writable
from .outputs import output_relation
from .values import NULL

_FOLLOWED = ("CASCADE", "SET NULL")  # of what a foreign key may do ON DELETE


@dataclass(frozen=True)
class Change:
    """`rows` is a query with a row for each that changes.

    Its columns are `act`, the action's name; `r`, the rowid; and `n3` and `o3`, the new and old
    values of the column whose id is 3. If there is a `stage`, they are first put in a table of
    that name, which the checks, the result and the followers read.
    """

    table: Table
    rows: str
    actions: frozenset[str]
    given: tuple[Column, ...]  # by an INSERT
    updated: tuple[Column, ...]
    stage: str
    checks: tuple[constraints.Check, ...]
    returned: BoundRelation | None
    followers: tuple[Change, ...]  # the changes to other tables that go with it
    empties: bool = False


def insertion(
    context: Context,
    table: Table,
    columns: Sequence[Column],
    relation: BoundRelation,
    outputs: Sequence[s.Output] = (),
) -> Change:
    alias = context.alias()
    values = [replace(value, sql=f"{alias}.{value.sql}") for _, value in relation.columns]
    new = new_row(context, table, dict(zip(columns, values, strict=False)), "row_number() OVER ()")
    tail = f"FROM ({relation.sql}) {alias}"
    return finished(
        Draft(table, BindScope(context), tail, ["INSERT"], new=new, given=columns), outputs
    )


def finished(draft: Draft, outputs: Sequence[s.Output] = ()) -> Change:
    context, table, actions = draft.scope.context, draft.table, frozenset(draft.actions)
    if context.fires_triggers:
        _refuse_triggers(context, table, actions)
    stage, extras = f"s{context.alias()}", list[str]()
    returned, followers = None, []
    for output in outputs:
        relation = output_relation(draft, output, stage, extras)
        if output.into:
            into = target_table(context, output.into, Use.INSERT)
            columns = insert_columns(context, into, output.columns, len(relation.columns))
            followers.append(insertion(context, into, columns, relation))
        else:
            returned = relation
    checks = _checks(draft, stage)
    followers += _cascades(draft, stage)
    is_staged = (
        bool(outputs or followers) or len(actions) > 1 or (bool(checks) and actions != {"INSERT"})
    )
    new = {**draft.old, **draft.new} if is_staged and actions != {"DELETE"} else draft.new
    columns_by_name = {
        "act": draft.act or f"'{next(iter(actions))}'",
        "r": draft.row,
        **{f"n{column.id}": sql for column, sql in new.items()},
        **{f"o{column.id}": sql for column, sql in draft.old.items() if is_staged},
        **{f"x{at}": sql for at, sql in enumerate(extras)},
    }
    listed = ", ".join(f"{sql} AS {name}" for name, sql in columns_by_name.items())
    rows = f"SELECT {listed} {draft.tail}"
    if draft.may_repeat:
        rows = _once_each(rows, list(columns_by_name), draft)
    return Change(
        table,
        f"{rows} {draft.limit}",
        actions,
        tuple(draft.given),
        tuple(draft.updated),
        stage if is_staged else "",
        checks,
        returned,
        tuple(followers),
    )


def _refuse_triggers(context: Context, table: Table, actions: frozenset[str]) -> None:
    own = table.name.key
    for each in context.names.definitions.values():
        is_own = isinstance(each, Module) and each.table == own and each.enabled
        if isinstance(each, Module) and is_own and actions.intersection(each.events):
            raise unsupported(f"firing the trigger {each.name}", "drop or disable the trigger")


def _once_each(rows: str, names: Sequence[str], draft: Draft) -> str:
    """SQL Server takes any one of a row's matches, so there is an answer only if they agree."""
    listed = ", ".join(name if name == "r" else f"first({name}) AS {name}" for name in names)
    sql = f"SELECT {listed} FROM ({rows}) m GROUP BY r"
    if not draft.updated:
        return sql
    values = f"row({', '.join(f'm.n{column.id}' for column in draft.updated)})"
    reason = f"an UPDATE that finds several different values for one row of {draft.table.label}"
    disagree = failure(0, f"{reason} is not supported, as SQL Server would take any of them")
    differ = f"min({values}) IS DISTINCT FROM max({values})"
    return f"{sql} HAVING CASE WHEN {differ} THEN {disagree} ELSE true END"


def _checks(draft: Draft, stage: str) -> tuple[constraints.Check, ...]:
    context, table, checks = draft.scope.context, draft.table, []
    of_updates = constraints.enforced(table, draft.updated)
    for each in constraints.enforced(table):
        changed = [IS_NEW_ROW] if "INSERT" in draft.actions else []
        if each in of_updates:
            changed.append(f"rowid IN (SELECT r FROM {stage} WHERE act = 'UPDATE')")
        if changed:
            checks.append(constraints.check(context, table, each, " OR ".join(changed)))
    updated = {fold(column.name) for column in draft.updated}
    for child, key in constraints.children(context.names, table) if draft.old else ():
        for action in ("DELETE", "UPDATE"):
            takes_keys = action == "DELETE" or updated & set(map(fold, key.parent_columns))
            is_followed = action == "DELETE" and key.on_delete in _FOLLOWED
            if key.enabled and action in draft.actions and takes_keys and not is_followed:
                checks.append(constraints.orphans(context, table, child, key, stage, action))
    return tuple(checks)


def _cascades(draft: Draft, stage: str) -> Iterator[Change]:
    """The changes to the rows that refer to those which `draft` deletes."""
    context = draft.scope.context
    for child, key in constraints.children(context.names, draft.table):
        if "DELETE" not in draft.actions or not key.enabled or key.on_delete not in _FOLLOWED:
            continue
        if context.depth >= limits.MAX_PROCEDURE_DEPTH:
            raise SqlError(1785, f"The foreign key {show(key.name)} cascades in a cycle.")
        scope, tail = constraints.referring(
            replace(context, depth=context.depth + 1), draft.table, child, key, stage
        )
        (source,) = scope.sources
        follower = Draft(child, scope, tail, ["DELETE"], row=source.carried)
        follower.old = old_values(source, child)
        if key.on_delete == "SET NULL":
            columns = [writable(child, name) for name in key.columns]
            follower.new = {column: stored(NULL, child, column) for column in columns}
            follower.actions, follower.updated = ["UPDATE"], columns
        yield finished(follower)
