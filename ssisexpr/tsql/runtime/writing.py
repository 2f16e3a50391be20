"""Carrying out a change: its rows, its constraints and its IDENTITY."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...errors import SqlError
from ..binder import queries
from ..binder.constraints import Check
from ..binder.context import BoundRelation
from ..binder.plans import Change
from ..physical import IS_NEW_ROW
from ..schema import Field, Table, Use
from ..storage.store import Counter
from .frame import Frame
from .state import Result

# A row that fails with one of these has had its IDENTITY value already.
_AFTER_NUMBERING = frozenset({515, 547, 2601, 2627, 8152})


def fields_of(relation: BoundRelation) -> list[Field]:
    return [Field(name, queries.result_type(v), v.nullable) for name, v in relation.columns]


def fetch(frame: Frame, relation: BoundRelation) -> Result:
    """The rows of a query, in the stored form."""
    return Result(frame.store.engine.table(frame.filled(relation.sql)), fields_of(relation))


def apply(frame: Frame, change: Change, is_trial: bool = False) -> int:
    """Makes the whole change or none of it, and gives the number of rows.

    A trial that fails is to be tried again in parts, so it uses up no IDENTITY value.
    """
    session, table = frame.session, change.table
    if not table.name.name.startswith("@"):
        frame.require_writable(table.temporary)
    before = session.identity, frame.scope_identity, len(session.results)
    try:
        with frame.store.atomic():
            return _apply(frame, change)
    except SqlError as error:
        session.identity, frame.scope_identity = before[:2]
        del session.results[before[2] :]
        numbers_rows = table.identity and table.identity not in change.given
        is_used_up = "INSERT" in change.actions and error.number in _AFTER_NUMBERING
        if numbers_rows and is_used_up and not is_trial:
            with frame.store.atomic():
                _advance(frame, table, 1)
        raise


def _apply(frame: Frame, change: Change) -> int:
    store, table, journal = frame.store, change.table, frame.session.journal
    if not table.temporary:
        frame.note_use(table.name, Use.CHANGE)
    store.protect(table, journal, only_appends=change.actions == {"INSERT"})
    rows = f"({change.rows})"
    if change.stage:
        frame.rows(f"CREATE TEMP TABLE {change.stage} AS {change.rows}")
        rows = change.stage
    counts = {
        action: int(frame.rows(_statement(change, action, rows))[0][0])
        for action in ("DELETE", "UPDATE", "INSERT")
        if action in change.actions
    }
    total = sum(counts.values())
    if total:
        require(frame, change.checks)
    if counts.get("INSERT"):
        _note_identity(frame, change, counts["INSERT"])
    if total or change.empties:
        store.on_commit(partial(frame.session.server.note_change, table))
    if table.assumed:
        _note_filling(frame, change, bool(counts.get("INSERT")))
    for follower in change.followers:
        frame.require_writable(follower.table.temporary)
        _apply(frame, follower)
    if change.returned:
        frame.session.results.append(fetch(frame, change.returned))
    if change.stage:
        store.engine.run(f"DROP TABLE {change.stage}")
    return total


def _statement(change: Change, action: str, rows: str) -> str:
    table = change.table
    chosen = f"act = '{action}'" if len(change.actions) > 1 else ""
    where = chosen and f" WHERE {chosen}"
    if action == "INSERT":
        listed = ", ".join(f"n{column.id}" for column in table.stored_columns)
        return f"INSERT INTO {table.storage} SELECT {listed} FROM {rows}{where}"
    if action == "DELETE":
        if change.empties:
            return f"DELETE FROM {table.storage}"
        return f"DELETE FROM {table.storage} WHERE rowid IN (SELECT r FROM {rows}{where})"
    listed = ", ".join(f"{column.storage} = s.n{column.id}" for column in change.updated)
    joined = f"{table.storage}.rowid = s.r{chosen and f' AND {chosen}'}"
    return f"UPDATE {table.storage} SET {listed} FROM {rows} s WHERE {joined}"


def require(frame: Frame, checks: Sequence[Check]) -> None:
    if not checks:
        return
    found = (f"(SELECT {at}, shown FROM ({each.sql}) LIMIT 1)" for at, each in enumerate(checks))
    if broken := frame.rows(" UNION ALL ".join(found)):
        at, shown = min(broken, key=lambda row: row[0])
        raise checks[at].error(shown)


def _advance(frame: Frame, table: Table, count: int) -> int:
    """Uses up `count` values, and gives the last."""
    assert table.identity
    current, is_used = frame.counter(table)
    last = current + table.identity.identity[1] * (count - 1 + is_used)
    frame.store.set_counter(table, Counter(last, True))
    return last


def _note_identity(frame: Frame, change: Change, count: int) -> None:
    table, last = change.table, None
    if table.identity in change.given:
        last = follow_identity(frame, table, IS_NEW_ROW)
    elif table.identity:
        last = _advance(frame, table, count)
    frame.session.identity = frame.scope_identity = last


def follow_identity(frame: Frame, table: Table, where: str) -> int | None:
    """Moves the counter past values that rows were given. It gives that of the last row."""
    assert table.identity
    further = max if table.identity.identity[1] > 0 else min
    column = table.identity.storage
    listed = f"{further.__name__}({column}), arg_max({column}, rowid)"
    ((furthest, last),) = frame.rows(f"SELECT {listed} FROM {table.storage} WHERE {where}")
    if last is None:
        return None
    frame.store.set_counter(
        table, Counter(further(int(furthest), frame.counter(table).current), True)
    )
    return int(last)


def _note_filling(frame: Frame, change: Change, has_inserted: bool) -> None:
    """Keeps track of the columns of an assumed table that an INSERT left out."""
    table = frame.definitions[change.table.name.key]
    assert isinstance(table, Table)
    if change.empties:
        noted = emptied(table)
    elif has_inserted:
        given = {column.id for column in change.given}
        columns = (c if c.id in given else replace(c, unfilled=True) for c in table.columns)
        noted = replace(table, columns=tuple(columns))
    else:
        return
    if noted != table:
        frame.store.define(table.name.key, noted, frame.session.journal)


def emptied(table: Table) -> Table:
    if not table.assumed:
        return table
    columns = tuple(replace(column, unfilled=False) for column in table.columns)
    return replace(table, columns=columns, emptied=True)
