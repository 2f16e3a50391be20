"""What a change reaches: its table, and that table's formulas, triggers, children and history."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...dataclass import dataclass
from ..binder import constraints, versions
from ..runtime.frame import Frame
from ..schema import Column, Constraint, Module, Rule, Table, fold
from ..syntax import statements as s
from ..syntax import tree
from .columns import CommonTables, item_name, label_of, leaves

_CASCADED = {"CASCADE": "DELETE", "SET NULL": "UPDATE"}  # ON DELETE; the others are refused


@dataclass(frozen=True)
class Action:
    """Columns go by their folded names. In an INSERT with no list they go by their positions."""

    verb: str  # INSERT, UPDATE or DELETE
    columns: frozenset[str] | None = frozenset()  # that it gives values; None for all
    defaulted: frozenset[str | int] = frozenset()  # those of them that say DEFAULT
    keeps_nulls: bool = True  # or else a NULL takes the default
    checks: bool = True
    fires: bool = True


class Formula(NamedTuple):
    """A default, a check, an index's filter or a computed column."""

    table: Table
    label: str
    text: str


def actions_of(node: s.Insert | s.Update | s.Delete | s.Merge) -> list[Action]:
    if isinstance(node, s.Merge):
        return [
            _insertion(each.columns, [each.values] if each.values else None)
            if each.action == "INSERT"
            else _update(each.action, each.assignments)
            for each in node.clauses
        ]
    if isinstance(node, s.Insert):
        body = getattr(node.source, "body", None)
        return [_insertion(node.columns, getattr(body, "rows", ()) if node.source else None)]
    return [_update("UPDATE", node.assignments) if isinstance(node, s.Update) else Action("DELETE")]


def _insertion(names: Sequence[str], rows: Sequence[Sequence[tree.Node]] | None) -> Action:
    """`rows` are its VALUES, or None for DEFAULT VALUES."""
    if rows is None:
        return Action("INSERT")
    places = {at for row in rows for at, value in enumerate(row) if isinstance(value, tree.Default)}
    defaulted = frozenset(fold(names[at]) if at < len(names) else at for at in places)
    return Action("INSERT", frozenset(map(fold, names)) or None, defaulted)


def _update(verb: str, assignments: Sequence[s.Assignment]) -> Action:
    defaulted = (each for each in assignments if isinstance(each.value, tree.Default))
    return Action(
        verb,
        frozenset(fold(each.column[-1]) for each in assignments),
        frozenset(fold(each.column[-1]) for each in defaulted),
    )


def target_of(
    name: tree.Name, sources: Iterable[tree.Node], common: CommonTables, action: Action
) -> tuple[tree.Name, Action] | None:
    """The table or view behind an alias, a derived table or a common table, if there is one."""
    named = (each for each in leaves(sources) if (label_of(each),) == tuple(map(fold, name)))
    return _behind(next(named, tree.TableSource(name)), common, action)


def _behind(
    source: tree.Node, common: CommonTables, action: Action
) -> tuple[tree.Name, Action] | None:
    match source:
        case tree.DerivedSource(query, _, names):
            return base_of(query, names, common, action)
        case tree.TableSource((name,)) if table := common.get(fold(name)):
            others = {key: each for key, each in common.items() if each is not table}
            return base_of(table.query, table.columns, others, action)
        case tree.TableSource(name):
            return name, action
    return None


def base_of(
    query: tree.Query, names: Sequence[str], common: CommonTables, action: Action
) -> tuple[tree.Name, Action] | None:
    """The one source of a query, and a change to the query's rows in the names of that source."""
    select = query.body
    if not isinstance(select, tree.Select) or len(sources := list(leaves(select.sources))) != 1:
        return None
    if not any(isinstance(each.value, tree.Star) for each in select.items):
        labels = map(fold, names) if names else map(item_name, select.items)
        inner = [item_name(replace(each, alias=None)) for each in select.items]
        own: dict[str | int, str] = dict(zip(labels, inner, strict=False))
        given = inner if action.columns is None else [own.get(n, n) for n in action.columns]
        own |= dict(enumerate(inner))
        defaulted = frozenset(own.get(each, each) for each in action.defaulted)
        action = replace(action, columns=frozenset(given), defaulted=defaulted)
    return _behind(sources[0], common, action)


def triggers_of(
    frame: Frame, owner: Table | Module, action: Action, *, instead_of: bool
) -> list[Module]:
    found = frame.session.server.catalogue.triggers.get(owner.name.key, ()) if action.fires else ()
    return [each for each in found if each.instead_of == instead_of and action.verb in each.events]


def defaults_of(table: Table, action: Action) -> Iterator[Formula]:
    generated = versions.generated(table)
    listed = [each for each in table.stored_columns if not (each.identity or each.hidden)]
    for column in table.stored_columns:
        name = fold(column.name)
        is_given = column in listed if action.columns is None else name in action.columns
        is_asked = name in action.defaulted or (
            column in listed and listed.index(column) in action.defaulted
        )
        is_implied = action.verb == "INSERT" and not (is_given and action.keeps_nulls)
        if (is_asked or is_implied) and column not in generated and (rule := table.default(column)):
            yield Formula(table, f"the default of {column.name} in {table.label}", rule.text)


def rules_of(table: Table, action: Action) -> Iterator[Formula]:
    """What the table's constraints and its history evaluate for the rows that change."""
    rules: list[Constraint] = []
    if action.verb != "DELETE":
        updated = [c for c in table.columns if fold(c.name) in (action.columns or ())]
        rules = constraints.enforced(table, updated if action.verb == "UPDATE" else None)
    for rule in rules:
        if action.checks or rule.rule not in (Rule.CHECK, Rule.FOREIGN_KEY):
            if rule.text:
                yield Formula(table, f"{rule.name} of {table.label}", rule.text)
            names = constraints.columns_in(rule, table)
            yield from computed(table, (c for c in table.columns if fold(c.name) in names))
    if table.history and action.verb != "INSERT":
        yield from computed(table, table.columns)


def computed(table: Table, columns: Iterable[Column]) -> Iterator[Formula]:
    for each in columns:
        if each.computed:
            yield Formula(table, f"the column {each.name} of {table.label}", each.computed)


def followers_of(frame: Frame, table: Table, action: Action) -> Iterator[tuple[Table, Action]]:
    """The changes to other tables that go with a change."""
    if action.verb != "INSERT" and isinstance(kept := frame.definitions.get(table.history), Table):
        yield kept, Action("INSERT", frozenset(fold(each.name) for each in kept.columns))
    for child, key in constraints.children(frame, table) if action.verb == "DELETE" else ():
        if key.enabled and (verb := _CASCADED.get(key.on_delete)):
            yield child, Action(verb, frozenset(map(fold, key.columns)))
