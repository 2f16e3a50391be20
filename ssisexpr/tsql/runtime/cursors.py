"""Forward cursors. A cursor's rows are read when it opens.

One that is not static would see later changes. It goes on for as long as those leave the rows
that are still to come as they were, since every kind of cursor then gives the same.
"""

from __future__ import annotations

from dataclasses import field

import pyarrow as pa

from ...dataclass import dataclass
from ...errors import SqlError, show
from ..problems import unsupported
from ..schema import Namespace, Table, fold
from ..storage.mirrors import Row
from ..syntax import statements as s
from ..syntax import tree
from ..types import SqlType
from . import incoming, planning, variables, writing
from .frame import Frame
from .state import Held


@dataclass
class Cursor:
    sql: str
    types: list[SqlType]
    watched: dict[int, frozenset[int]]  # by a table's id, its columns that make no difference
    rows: list[Row] | None = None
    fetched: int = 0
    changes: int = 0
    seen: pa.Table = field(default_factory=lambda: pa.table({}))  # when it was last read


def declare(frame: Frame, statement: s.Statement, node: s.DeclareCursor) -> None:
    database = frame.definitions[frame.home.key[:1]]
    is_local_by_default = isinstance(database, Namespace) and database.local_cursors
    is_local = node.scope == "LOCAL" or (not node.scope and is_local_by_default)
    cursors = frame.cursors if is_local else frame.session.cursors
    if fold(node.name) in cursors:
        raise SqlError(16915, f"A cursor with the name {show(node.name)} already exists.")
    plan: planning.Selection = planning.plan(frame, statement)
    reads = [] if node.is_static or _is_summary(node.query) else plan.reads
    cursors[fold(node.name)] = Cursor(
        frame.filled(plan.relation.sql),
        [each.type for each in writing.fields_of(plan.relation)],
        {table.id: _unread(frame, node.query, table) for table in reads},
    )


def _is_summary(data: s.Data) -> bool:
    """Whether its rows are no table's own, for which SQL Server makes any cursor static."""
    assert isinstance(data.body, tree.Query)
    body = data.body.body
    if isinstance(body, tree.SetOperation):
        return body.operator != "UNION ALL"
    return isinstance(body, tree.Select) and bool(body.distinct or body.group)


def _unread(frame: Frame, data: s.Data, table: Table) -> frozenset[int]:
    """The columns that neither the query nor an index depends on, as far as is sure."""
    nodes = list(tree.walk(data))
    for each in nodes:
        is_hidden = isinstance(each, tree.TableSource) and not isinstance(
            frame.lookup(each.name, frame.home), Table
        )
        is_call = isinstance(each, tree.Call) and not each.built_in_name
        if is_hidden or is_call or isinstance(each, tree.Star | tree.FunctionSource | tree.Unpivot):
            return frozenset()
    if any(c.computed or c.type.name == "timestamp" for c in table.columns) or table.period:
        return frozenset()
    named = {fold(each.parts[-1]) for each in nodes if isinstance(each, tree.ColumnName)}
    named |= {fold(name) for each in table.constraints if each.clustered for name in each.columns}
    return frozenset(column.id for column in table.columns if fold(column.name) not in named)


def _changes(frame: Frame, cursor: Cursor) -> int:
    store, count = frame.store, 0
    for table_id, unread in cursor.watched.items():
        updates = store.updates[table_id]
        count += store.changes[table_id]
        count -= sum(times for columns, times in updates.items() if columns <= unread)
    return count


def use(frame: Frame, statement: s.Statement, node: s.UseCursor) -> None:
    session, name = frame.session, show(node.name)
    is_local = not node.is_global and fold(node.name) in frame.cursors
    cursors = frame.cursors if is_local else session.cursors
    cursor: Cursor | None = cursors.get(fold(node.name))
    session.row_count = 0
    if node.word == "FETCH":
        session.fetch_status = -1
    if cursor is None:
        raise SqlError(16916, f"A cursor with the name {name} does not exist.")
    if node.word == "DEALLOCATE":
        del cursors[fold(node.name)]
    elif node.word == "OPEN":
        if cursor.rows is not None:
            raise SqlError(16905, f"The cursor {name} is already open.")
        _open(frame, cursor)
    elif cursor.rows is None:
        raise SqlError(16917, f"The cursor {name} is not open.")
    elif node.word == "CLOSE":
        cursor.rows = None
    elif len(node.into) != len(cursor.types):
        raise SqlError(16924, "FETCH INTO must have one variable for each column.")
    else:
        if cursor.changes != (changes := _changes(frame, cursor)):
            _require_same_rest(frame, cursor, len(cursor.rows) - cursor.fetched, name)
            cursor.changes = changes
        if cursor.fetched < len(cursor.rows):
            cursor.fetched += 1
            variables.put(
                frame, node.into, list(map(Held, cursor.rows[cursor.fetched - 1], cursor.types))
            )
            session.fetch_status, session.row_count = 0, 1


def _open(frame: Frame, cursor: Cursor) -> None:
    cursor.seen = frame.store.engine.table(frame.filled(cursor.sql))
    cursor.rows = incoming.python_rows(cursor.seen, cursor.types)
    cursor.fetched, cursor.changes = 0, _changes(frame, cursor)


def _require_same_rest(frame: Frame, cursor: Cursor, left: int, name: str) -> None:
    """The result must end as it did, and have gained no row."""
    before, now = cursor.seen, frame.store.engine.table(frame.filled(cursor.sql))
    is_same = left <= len(now) <= len(before) and now.slice(len(now) - left).equals(
        before.slice(len(before) - left)
    )
    if not is_same:
        raise unsupported(
            f"fetching from {name} after a change to the rows that are still to come",
            "declare it STATIC",
        )
    cursor.seen = now
