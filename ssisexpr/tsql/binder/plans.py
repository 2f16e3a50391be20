"""What INSERT, UPDATE, DELETE and MERGE have in common: the plan of a change to one table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from ... import limits
from ...dataclass import dataclass
from ...errors import SqlError, show
from ..physical import IS_NEW_ROW, failure
from ..schema import Column, Module, Table, fold
from ..syntax import statements as s
from . import constraints, targets, versions
from .context import BindScope, BoundRelation, Context
from .drafts import Draft, insert_columns, new_row, old_values, stored, writable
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
    triggers: tuple[Module, ...] = ()
    empties: bool = False
    source: BoundRelation | None = None  # of an INSERT: the values of the columns `given`

    def with_followers(self) -> Iterator[Change]:
        yield self
        for follower in self.followers:
            yield from follower.with_followers()

    @cached_property
    def fires(self) -> bool:
        return any(each.triggers for each in self.with_followers())


def is_as_one_by_one(context: Context, change: Change) -> bool:
    """Whether inserting rows from outside at once gives what a statement for each would."""
    reads_table = any(each.id == change.table.id for each in context.reads)  # through a default
    return not (change.fires or reads_table) and constraints.can_check_apart(change.table)


def insertion(
    context: Context,
    table: Table,
    columns: Sequence[Column],
    relation: BoundRelation,
    outputs: Sequence[s.Output] = (),
    number: str = "row_number() OVER ()",
) -> Change:
    alias = context.alias()
    values = [replace(value, sql=f"{alias}.{value.sql}") for _, value in relation.columns]
    new = new_row(context, table, dict(zip(columns, values, strict=False)), number)
    tail = f"FROM ({relation.sql}) {alias}"
    draft = Draft(table, BindScope(context), tail, ["INSERT"], new=new, given=columns)
    return replace(finished(draft, outputs), source=relation)


def finished(draft: Draft, outputs: Sequence[s.Output] = ()) -> Change:
    context, table, actions = draft.scope.context, draft.table, frozenset(draft.actions)
    if not context.keeps_versions:
        versions.require_changeable(table, min(actions))
    stage, extras = f"s{context.alias()}", list[str]()
    if isinstance(table, targets.StandIn):
        triggers = table.triggers
    else:
        triggers = targets.triggers_of(context, table, actions, instead_of=False)
    returned, followers = None, []
    for output in outputs:
        relation = output_relation(draft, output, stage, extras)
        if output.into:
            followers.append(_output_into(context, output, relation))
        else:
            returned = relation
    if returned and triggers:
        raise SqlError(334, f"{table.label} has a trigger, so its OUTPUT clause needs INTO.")
    stamped = versions.stamped(table) if "UPDATE" in actions else []
    own_updates, draft.updated = draft.updated, [*draft.updated, *stamped]
    checks: tuple[constraints.Check, ...] = ()
    if not isinstance(table, targets.StandIn):
        checks = _checks(draft, stage)
        followers += _cascades(draft, stage)
    if table.history and actions != {"INSERT"}:
        history, rows = (
            versions.history_of(context, table),
            versions.outdated(context, table, stage),
        )
        followers.append(
            insertion(replace(context, keeps_versions=True), history, history.columns, rows)
        )
    is_staged = bool(outputs or followers or triggers or len(actions) > 1) or (
        bool(checks) and actions != {"INSERT"}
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
    sql = f"SELECT {listed} {draft.tail}"
    if draft.may_repeat:
        sql = _once_each(sql, list(columns_by_name), replace(draft, updated=own_updates))
    sql = f"{sql} {draft.limit}"
    if stamped:
        stamps = {
            f"n{c.id}": versions.value(context, table, c, "row_number() OVER ()") for c in stamped
        }
        named = {name: name for name in columns_by_name} | stamps
        sql = f"SELECT {', '.join(f'{v} AS {name}' for name, v in named.items())} FROM ({sql})"
    return Change(
        table,
        sql,
        actions,
        tuple(draft.given),
        tuple(draft.updated),
        stage if is_staged else "",
        checks,
        returned,
        tuple(followers),
        triggers,
    )


def _output_into(context: Context, output: s.Output, relation: BoundRelation) -> Change:
    into, names = targets.for_insert(context, output.into, output.columns)
    if context.names.triggers(into.name):
        raise SqlError(331, f"{into.label} has a trigger, so it cannot be the target of OUTPUT.")
    columns = insert_columns(context, into, names, len(relation.columns))
    return insertion(context, into, columns, relation)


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
        if changed and each.rule not in context.unchecked:
            checks.append(constraints.check(context, table, each, " OR ".join(changed)))
    if draft.updated or "INSERT" in draft.actions:
        touched = f"rowid IN (SELECT r FROM {stage}) OR {IS_NEW_ROW}"
        changed_rows = touched if draft.updated else IS_NEW_ROW
        only = None if "INSERT" in draft.actions else draft.updated
        checks += constraints.long_keys(context, table, changed_rows, updated=only)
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
