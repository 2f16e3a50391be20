"""What a change is made to, where it names a view or a table with an INSTEAD OF trigger."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from ...dataclass import dataclass
from ...errors import SqlError, show
from ..problems import unsupported
from ..schema import Column, Module, Rule, Table, Use, fold
from ..syntax import tree
from .context import Context, Named, Purpose, TableSource
from .modules import module_relation
from .queries import result_type


@dataclass(frozen=True)
class StandIn(Table):
    """The shape of `inserted` and `deleted` for INSTEAD OF triggers. No constraint holds in it."""

    triggers: tuple[Module, ...] = ()


def triggers_of(
    context: Context, owner: Table | Module, actions: Collection[str], *, instead_of: bool
) -> tuple[Module, ...]:
    found = context.names.triggers(owner.name) if context.fires_triggers else []
    return tuple(t for t in found if t.instead_of == instead_of and set(t.events) & set(actions))


def shape_of(context: Context, owner: Table | Module) -> Table:
    if isinstance(owner, Table):
        return owner
    columns = enumerate(module_relation(context, owner, [], Purpose()).columns, 1)
    return Table(
        owner.id, owner.name, tuple(Column(at, n, result_type(v)) for at, (n, v) in columns)
    )


def _stand_in(context: Context, owner: Table | Module, actions: Collection[str]) -> StandIn | None:
    if not (triggers := triggers_of(context, owner, actions, instead_of=True)):
        return None
    if not {event for each in triggers for event in each.events}.issuperset(actions):
        raise SqlError(5316, f"{owner.name} has an INSTEAD OF trigger for only some actions.")
    shape = shape_of(context, owner)
    return StandIn(
        shape.id,
        shape.name,
        tuple(replace(column, nullable=True) for column in shape.columns),
        tuple(each for each in shape.constraints if each.rule is Rule.DEFAULT),
        assumed=shape.assumed,
        triggers=triggers,
    )


def for_insert(
    context: Context, name: tree.Name, columns: Sequence[str]
) -> tuple[Table, Sequence[str]]:
    """The table that takes the rows, and what `columns` are called in it."""
    found = context.names.find(name, Use.INSERT, context.home)
    if isinstance(found, Module) and found.kind != "VIEW":
        raise SqlError(208, f"Invalid object name {show(str(found.name))}.")
    if stand_in := _stand_in(context, found, ["INSERT"]):
        return stand_in, columns
    if isinstance(found, Table):
        return found, columns
    relation = module_relation(replace(context, reads=[]), found, [], Purpose(carries=True))
    if relation.origin is None:
        raise unsupported(f"inserting into {found.name}, which does not map directly to one table,")
    context.names.find(tuple(relation.origin.name), Use.INSERT, context.home)
    shown = {fold(label): value.column for label, value in relation.columns}
    names = []
    for label in columns or shown:
        if fold(label) not in shown:
            raise SqlError(207, f"Invalid column name {show(label)}.")
        if (column := shown[fold(label)]) is None:
            raise SqlError(4406, f"The column {show(label)} is derived or constant.")
        if columns or not (column.identity or column.computed):
            names.append(column.name)
    return _stand_in(context, relation.origin, ["INSERT"]) or relation.origin, names


def for_change(
    context: Context, target: TableSource, actions: Collection[str], is_alone: bool
) -> TableSource:
    """The target of an UPDATE, a DELETE or a MERGE. It `is_alone` if no other source is joined."""
    named = target.full_name and context.names.definitions.get(target.full_name.key)
    if isinstance(named, Module) and (table := _stand_in(context, named, actions)):
        if not is_alone:
            raise unsupported(f"a change with a join, to {named.name} and its INSTEAD OF trigger,")
        columns = [table.column(label) for label, _ in target.columns]
        target = replace(target, carried="0")
    elif target.origin and (table := _stand_in(context, target.origin, actions)):
        columns = [value.column and table.column(value.column.name) for _, value in target.columns]
    else:
        return target
    pairs = zip(target.columns, columns, strict=True)
    mapped = (Named(label, replace(value, column=column)) for (label, value), column in pairs)
    return replace(target, origin=table, columns=tuple(mapped))
