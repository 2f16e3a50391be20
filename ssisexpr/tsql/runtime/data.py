"""Running queries, changes and cursors."""

from __future__ import annotations

from dataclasses import replace

from ...errors import SqlError, show
from ..binder import queries
from ..binder.changes import change
from ..binder.context import BindScope, BoundRelation, Context, Purpose
from ..binder.modules import with_common_tables
from ..problems import unsupported
from ..schema import Table, fold
from ..syntax import statements as s
from ..syntax import tree
from . import tables, variables, writing
from .frame import Frame
from .state import OpenCursor


def first_select(query: tree.Query) -> tree.Select | None:
    body = query.body
    if isinstance(body, tree.SetOperation):
        return first_select(body.operands[0])
    return body if isinstance(body, tree.Select) else None


def result_of(data: s.Data, context: Context) -> BoundRelation:
    assert isinstance(data.body, tree.Query)
    scope = BindScope(with_common_tables(context, data))
    return queries.result(queries.query(data.body, scope, Purpose(is_result=True)))


def run(frame: Frame, statement: s.Statement, data: s.Data) -> None:
    session, body = frame.session, data.body
    if not isinstance(body, tree.Query):
        plan = frame.plan(
            statement, lambda context: change(body, with_common_tables(context, data))
        )
        session.row_count = writing.apply(frame, plan)
        return
    select = first_select(body)
    assert select
    if any(item.variable for item in select.items):
        if select is not body.body or select.into:
            raise SqlError(10734, "Variable assignment is not allowed with UNION or INTO.")
        variables.assign_rows(frame, statement, data, body)
        return
    query, numbering = tables.without_identity(body)
    data = replace(data, body=query)
    relation = frame.plan(statement, lambda context: result_of(data, context))
    if select.into:
        session.row_count = tables.make_table(frame, select.into, relation, numbering)
    else:
        session.results.append(writing.fetch(frame, relation))
        session.row_count = session.results[-1].table.num_rows


def declare_cursor(frame: Frame, statement: s.Statement, node: s.DeclareCursor) -> None:
    cursors = frame.session.cursors
    if fold(node.name) in cursors:
        raise SqlError(16915, f"A cursor with the name {show(node.name)} already exists.")

    def build(context: Context) -> tuple[BoundRelation, list[Table]]:
        return result_of(node.query, context), context.reads

    relation, reads = frame.plan(statement, build)
    cursors[fold(node.name)] = OpenCursor(
        frame.filled(relation.sql),
        writing.fields_of(relation),
        [] if node.is_static else reads,
        frame if node.is_local else None,
    )


def use_cursor(frame: Frame, statement: s.Statement, node: s.UseCursor) -> None:
    """A cursor's rows are read when it opens, which is right while its tables do not change."""
    session, name = frame.session, show(node.name)
    cursor = session.cursors.get(fold(node.name))
    if cursor is None:
        raise SqlError(16916, f"A cursor with the name {name} does not exist.")
    changes = sum(session.server.changes[table.id] for table in cursor.watched)
    if node.word == "DEALLOCATE":
        del session.cursors[fold(node.name)]
    elif node.word == "OPEN":
        if cursor.rows is not None:
            raise SqlError(16905, f"The cursor {name} is already open.")
        cursor.rows, cursor.changes = frame.rows(cursor.sql)[::-1], changes
    elif cursor.rows is None:
        raise SqlError(16917, f"The cursor {name} is not open.")
    elif node.word == "CLOSE":
        cursor.rows = None
    elif changes != cursor.changes:
        raise unsupported(f"fetching from {name} after its tables changed", "declare it STATIC")
    elif len(node.into) != len(cursor.columns):
        raise SqlError(16924, "FETCH INTO must have one variable for each column.")
    else:
        session.fetch_status, session.row_count = (0, 1) if cursor.rows else (-1, 0)
        if cursor.rows:
            of = [field.type for field in cursor.columns]
            variables.put(frame, node.into, list(map(variables.Held, cursor.rows.pop(), of)))
