"""What INSERT, UPDATE, DELETE and MERGE have in common: the plan of a change to one table."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...errors import SqlError, show
from .. import types
from ..catalogue import Column, Module, Table, Use, fold
from ..physical import IS_NEW_ROW, cast, failure, slot
from ..problems import unsupported
from ..syntax import statements as s
from ..syntax import tree
from ..syntax.texts import parse_expression
from ..types import Family
from . import constraints, expressions
from .casts import convert, finite
from .context import Context, Named, Relation, Scope, Source
from .selects import select_list
from .tables import column_values, own_context
from .values import NULL, Value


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
    returned: Relation | None
    followers: tuple[Change, ...]  # the changes to other tables that go with it
    empties: bool = False


@dataclass
class Draft:
    """The parts of a change. Values are SQL over `tail`, whose columns `scope` names."""

    table: Table
    scope: Scope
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


def target_table(context: Context, name: tree.Name, use: Use) -> Table:
    found = context.names.find(name, use, context.home)
    if not isinstance(found, Table):
        raise unsupported(f"writing to the {found.kind.lower()} {found.name}")
    return found


def writable(table: Table, name: str) -> Column:
    column = table.column(name)
    if column is None:
        if table.assumed:
            raise unsupported(f"the column {show(name)}, which {table.label} was not saved with,")
        raise SqlError(207, f"Invalid column name {show(name)}.")
    if column.computed or column.type.name == "timestamp":
        raise SqlError(271, f"The column {show(name)} is computed, and cannot be modified.")
    return column


def stored(value: Value, table: Table, column: Column) -> str:
    """`value` as the column holds it, or the error that keeps it out."""
    label = f"column {show(column.name)} of {table.label}"
    value = convert(finite(value), column.type, column=label)
    sql = value.sql
    if column.trims and value.family is Family.TEXT:
        sql = rf"regexp_replace({sql}, '(?s)(.) +$', '\1')"
    if column.nullable or not value.nullable:
        return sql
    return f"coalesce({sql}, {failure(515, f'Cannot insert the value NULL into {label}.')})"


def default_of(context: Context, table: Table, column: Column) -> Value:
    constraint = table.default(column)
    if constraint is None:
        return NULL
    return expressions.value(parse_expression(constraint.text), Scope(own_context(context, table)))


def assigned(node: tree.Node, scope: Scope, table: Table, column: Column) -> Value:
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
        columns = [c for c in table.stored_columns if not c.identity and c.type.name != "timestamp"]
    if len(columns) != count:
        if table.assumed and not names:
            raise unsupported(f"an INSERT with no column list into {table.label}, as it was saved,")
        raise SqlError(213, f"The number of values does not match the columns of {table.label}.")
    if table.identity and (table.identity in columns) != context.names.inserts_identity(table):
        if table.identity in columns:
            raise SqlError(
                544, f"IDENTITY_INSERT is OFF, so {table.label} takes no identity value."
            )
        raise SqlError(545, f"IDENTITY_INSERT is ON, so {table.label} needs an identity value.")
    return columns


def new_row(
    context: Context, table: Table, given: Mapping[Column, Value], number: str
) -> dict[Column, str]:
    """Every stored column of a row that is inserted. `number` counts such rows from 1."""
    row = {}
    for column in table.stored_columns:
        if column in given:
            row[column] = stored(given[column], table, column)
        elif column.identity:
            seed, step = column.identity
            first = slot(f"next {table.id} {seed} {step}")
            row[column] = cast(f"{first} + ({number} - 1) * {step}", column.type)
        elif column.type.name == "timestamp":
            row[column] = cast("NULL", column.type)
        else:
            row[column] = stored(default_of(context, table, column), table, column)
    return row


def insertion(
    context: Context,
    table: Table,
    columns: Sequence[Column],
    relation: Relation,
    outputs: Sequence[s.Output] = (),
) -> Change:
    alias = context.alias()
    values = [replace(value, sql=f"{alias}.{value.sql}") for _, value in relation.columns]
    new = new_row(context, table, dict(zip(columns, values, strict=False)), "row_number() OVER ()")
    tail = f"FROM ({relation.sql}) {alias}"
    return finished(Draft(table, Scope(context), tail, ["INSERT"], new=new, given=columns), outputs)


def finished(draft: Draft, outputs: Sequence[s.Output] = ()) -> Change:
    context, table, actions = draft.scope.context, draft.table, frozenset(draft.actions)
    _refuse_triggers(context, table, actions)
    stage, extras = f"s{context.alias()}", list[str]()
    returned, followers = None, []
    for output in outputs:
        relation = _output(draft, output, stage, extras)
        if output.into:
            into = target_table(context, output.into, Use.INSERT)
            columns = insert_columns(context, into, output.columns, len(relation.columns))
            followers.append(insertion(context, into, columns, relation))
        else:
            returned = relation
    checks = _checks(draft, stage)
    is_staged = bool(outputs) or len(actions) > 1 or (bool(checks) and actions != {"INSERT"})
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
            if key.enabled and action in draft.actions and takes_keys:
                checks.append(constraints.orphans(context, table, child, key, stage, action))
    return tuple(checks)


def _output(draft: Draft, output: s.Output, stage: str, extras: list[str]) -> Relation:
    """An OUTPUT clause, over the stage. Columns of other tables are added to `extras`."""
    context, sources = draft.scope.context, []
    for name, prefix, lacking in (("inserted", "n", "DELETE"), ("deleted", "o", "INSERT")):
        if set(draft.actions) != {lacking} or draft.act:
            columns = column_values(context, draft.table, prefix)
            if draft.act:
                columns = tuple(
                    Named(label, Value(_unless(lacking, value, draft), value.type))
                    for label, value in columns
                )
            sources.append(Source(name, columns, needs_qualifier=True))
    nodes = list(tree.walk(output.items))
    qualifiers = {
        fold(n.parts[-2]) for n in nodes if isinstance(n, tree.ColumnName) and n.parts[1:]
    }
    qualifiers |= {fold(n.table[-1]) for n in nodes if isinstance(n, tree.Star) and n.table}
    for source in draft.scope.sources:
        if source.name in qualifiers - {"inserted", "deleted"} or draft.act:
            passed = [
                Named(label, Value(f"x{len(extras) + at}", value.type))
                for at, (label, value) in enumerate(source.columns)
            ]
            extras += [value.sql for _, value in source.columns]
            sources.append(replace(source, columns=tuple(passed), needs_qualifier=not draft.act))
    if draft.act:
        sources.append(Source("", (Named("$action", Value("act", types.nvarchar(10), False)),)))
    named = select_list(output.items, Scope(context, tuple(sources)))
    listed = ", ".join(f"{value.sql} AS c{at}" for at, (_, value) in enumerate(named))
    results = (Named(n, Value(f"c{at}", v.type, v.nullable)) for at, (n, v) in enumerate(named))
    return Relation(f"SELECT {listed} FROM {stage}", tuple(results))


def _unless(action: str, value: Value, draft: Draft) -> str:
    """A column of `inserted` or `deleted` in a MERGE, which is NULL for one of its actions."""
    if set(draft.actions) == {action}:
        return cast("NULL", value.type)
    return f"CASE WHEN act <> '{action}' THEN {value.sql} END"
