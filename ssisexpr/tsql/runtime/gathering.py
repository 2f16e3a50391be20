"""Changes without DuckDB: one new row, or a few rows of a table variable.

They are checked at once, and stored later with others.
"""

from __future__ import annotations

from ...dataclass import dataclass
from ...errors import Error
from ..binder import constraints
from ..binder.constraints import Check
from ..binder.plans import Change
from ..binder.versions import generated
from ..schema import Table
from ..storage.mirrors import Row, is_variable
from . import variables
from .frame import Frame
from .state import Held

_MOST_REVISED = 300  # rows, since each change copies all of them


@dataclass(frozen=True)
class _Rules:
    table: Table
    version: int
    checks: list[Check] | None  # None if a row can be checked only in its table


def _rules(frame: Frame, table: Table) -> list[Check] | None:
    """Nothing is gathered for a table's first INSERT, which may well be its only one."""
    known = frame.session.server.row_checks
    if table.id not in known and table.id not in {each.id for each in frame.tables.values()}:
        known[table.id] = None
        return None
    rules = known.get(table.id)
    if rules is None or rules.table is not table or rules.version != frame.store.version:
        rules = known[table.id] = _Rules(table, frame.store.version, _checks(frame, table))
    found: list[Check] | None = rules.checks
    return found


def _checks(frame: Frame, table: Table) -> list[Check] | None:
    columns = enumerate(table.stored_columns)
    listed = ", ".join(f"{variables.given(at, c.type).sql} AS {c.storage}" for at, c in columns)
    try:
        if constraints.can_check_apart(table):
            return constraints.checks_apart(frame.context(), table, f"SELECT 0 AS place, {listed}")
    except Error:  # which the statement's own plan has met too, if it matters
        return None
    return None


def checked_rows(frame: Frame, change: Change) -> tuple[list[Row], list[Check]] | None:
    """The one row of an INSERT, or none, and the checks that only DuckDB can make of it.

    It gives None if DuckDB must make the change. It raises the error of a row that is refused.
    """
    if change.stage or frame.store.is_atomic:
        return None
    if (checks := _rules(frame, change.table)) is None:
        return None
    rows = frame.evaluated(change.rows)
    if rows is None or len(rows) > 1:
        return None
    rows, left = [row[2:] for row in rows], list[Check]()  # without `act` and `r`
    for row in rows:
        frame.given = [
            Held(v, c.type) for v, c in zip(row, change.table.stored_columns, strict=True)
        ]
        for check in checks:
            broken = frame.evaluated(check.sql)
            if broken and not left:
                raise check.error(broken[0][1])
            if broken or broken is None:
                left.append(check)
    return rows, left


def revise(frame: Frame, change: Change) -> int | None:
    """Updates or deletes in a small table variable. It gives None if DuckDB must do so."""
    table, store = change.table, frame.store
    if not is_variable(table.name.key) or change.stage or store.is_atomic or generated(table):
        return None
    mirror = store.mirror(table)
    if not mirror or len(mirror.rows) > _MOST_REVISED:
        return None
    if (changed := frame.evaluated(change.rows)) is None:
        return None
    rows: dict[int, Row] = dict(enumerate(mirror.rows))
    places = [table.stored_columns.index(column) for column in change.updated]
    for action, at, *values in changed:
        if action == "DELETE":
            del rows[at]
        else:
            new = dict(zip(places, values, strict=True))
            rows[at] = tuple(new.get(place, old) for place, old in enumerate(rows[at]))
    if changed:
        store.revise(table, list(rows.values()))
        frame.session.server.note_change(table, change.updated)
    return len(changed)
