"""Compiling a scope before it runs, and a module as it is created.

Compiling must never fail a statement that SQL Server would run. So one that we cannot check
waits for its turn, as does one that names a table which is not there yet.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from ...errors import Error, LimitError, SqlError, UnsupportedError, show
from .. import types
from ..binder import system_views
from ..binder.callbacks import check_body
from ..binder.context import Purpose
from ..binder.modules import module_relation, refuse_quoted_text
from ..binder.targets import shape_of
from ..binder.values import NULL
from ..problems import within
from ..schema import Module, ObjectName, Table, Use, fold, key_of
from ..syntax import definitions as ddl
from ..syntax import statements as s
from ..syntax import tree
from ..syntax.texts import parse_routine
from . import constant_rows, failures, planning, scopes, table_variables
from .frame import Deferred, Frame


def compile_scope(frame: Frame, batch: s.Batch) -> None:
    """Raises the first mistake in a scope whose variables are declared."""
    plans = frame.session.server.plans
    if plans.get(batch) != frame.surroundings():
        for problem in problems(frame, batch):
            if isinstance(problem, SqlError):
                raise problem
        plans[batch] = frame.surroundings()


@contextmanager
def _compiling(frame: Frame) -> Iterator[None]:
    database, frame.is_compiling = frame.session.database, True
    try:
        yield
    finally:
        frame.session.database, frame.is_compiling = database, False


def problems(frame: Frame, batch: s.Batch) -> list[Error]:
    """The mistakes and the refusals in a scope, each with its place."""
    statements, found = list(s.all_statements(batch.statements)), list[Error]()
    made: set[str] = set()
    for statement in statements:
        if name := _temporary_made(statement.action):
            if name in made:
                twice = SqlError(2714, f"There is already an object named {show(name)}.")
                return [scopes.place(frame, twice, statement.line)]
            made.add(name)
    shape = None
    with _compiling(frame):
        for statement in statements:
            node, before, shape = statement.action, shape, constant_rows.shape_of(statement)
            if shape and shape == before:
                continue
            try:
                if isinstance(node, s.UseDatabase) and not _follow(frame, node):
                    break
                _compile(frame, statement)
            except (Deferred, LimitError):
                pass
            except (SqlError, UnsupportedError) as error:
                if not isinstance(error, SqlError) or _is_certain(frame, node, error, made):
                    found.append(scopes.place(frame, error, statement.line))
    return found


def _temporary_made(node: tree.Node) -> str:
    name: tree.Name = ()
    if isinstance(node, ddl.CreateTable):
        name = node.name
    elif isinstance(node, s.Data) and isinstance(node.body, tree.Query):
        name = select.into if (select := planning.first_select(node.body)) else ()
    return fold(name[-1]) if name and name[-1].startswith("#") else ""


def _follow(frame: Frame, node: s.UseDatabase) -> bool:
    if frame.module:
        raise SqlError(154, "A USE statement is not allowed in a module.", severity=15)
    if found := frame.definitions.get(key_of(node.name)):
        frame.session.database = found.name.database
    return found is not None


def _compile(frame: Frame, statement: s.Statement) -> None:
    node = statement.action
    if isinstance(node, planning.PLANNED):
        planning.plan(frame, statement)
    elif isinstance(node, s.UseCursor) and node.name.startswith("@"):
        raise SqlError(16948, f"The variable {show(node.name)} is not a cursor variable.")


def _is_certain(frame: Frame, node: tree.Node, error: SqlError, made: set[str]) -> bool:
    """Whether SQL Server would find this error before the scope starts."""
    if error.number in failures.FOUND_IN_RUNNING or error.procedure:
        return False
    nodes = list(tree.walk(node))
    if any(isinstance(n, tree.Variable) and frame.types.get(n.name) == types.NULL for n in nodes):
        return False  # a parameter whose type is not known yet
    local = {fold(each.name) for each in nodes if isinstance(each, tree.CommonTable)}
    local |= {fold(getattr(each, "alias", None) or "") for each in nodes}
    for name in _tables_named(nodes):
        if (len(name) == 1 and fold(name[0]) in local) or system_views.is_system_name(name):
            continue
        # A module's own #table hides that of its caller.
        if frame.depth and fold(name[-1]) in made:
            return False
        try:
            if isinstance(view := frame.find(name, Use.READ, frame.home), Module):
                module_relation(frame.context(), view, [], Purpose())
        except Deferred:
            return False
        except Error:
            continue
    return True


def _tables_named(nodes: list[tree.Node]) -> Iterator[tree.Name]:
    for each in nodes:
        if isinstance(each, tree.TableSource) and each.name != (s.FEED,):
            yield each.name
        elif isinstance(each, s.Insert | s.Update | s.Delete | s.Merge):
            yield each.target
        elif isinstance(each, s.Output) and each.into:
            yield each.into


def proposed(frame: Frame, node: ddl.CreateModule) -> Module | None:
    """The module that a statement would create, if it has a place."""
    owner = frame.lookup(node.table, frame.home) if node.table else None
    if node.table and not owner:
        return None
    name = ObjectName.of(node.name, frame.home.database)
    name = owner.name._replace(name=name.name) if owner else name
    options = tuple(o for o in ("ANSI_NULLS", "QUOTED_IDENTIFIER") if frame.options[o] == "OFF")
    return Module(0, name, node.kind, node.text, options, owner.name.key if owner else ())


def check_module(frame: Frame, module: Module) -> None:
    """Raises what makes SQL Server reject a module. What we lack is refused when it is used."""
    try:
        for problem in module_problems(frame, module):
            if isinstance(problem, SqlError):
                raise problem
    except SqlError as error:
        raise within(error, str(module.name)) from None


def module_problems(caller: Frame, module: Module) -> list[Error]:
    try:
        refuse_quoted_text(module)
        routine = parse_routine(module.kind, module.text)
        with scopes.inner(caller, module) as frame:
            _declare(frame, module, routine)
            if isinstance(routine.body, s.Batch):
                scopes.declare_all(frame, routine.body)
                return problems(frame, routine.body)
            _bind_query(frame, module, routine)
    except Deferred:
        pass
    except (SqlError, UnsupportedError, LimitError) as error:
        # A package's run knows only some of the server's objects and types.
        is_unknown = getattr(error, "number", 0) == 2715 and caller.session.on_missing
        return [] if is_unknown else [within(error, str(module.name))]
    return []


def _declare(frame: Frame, module: Module, routine: s.Routine) -> None:
    for each in (*routine.parameters, *filter(None, [routine.result])):
        scopes.declare(frame, each)
        if each is not routine.result and (table := frame.tables.get(each.name)):
            if not each.read_only:
                raise SqlError(352, f"The table parameter {each.name} must be READONLY.")
            frame.borrowed.add(table.id)
    if module.kind == "FUNCTION":
        check_body(routine)
    if owner := frame.definitions.get(module.table):
        assert isinstance(owner, Table | Module)
        with _compiling(frame):
            shape = shape_of(frame.context(), owner)
        if shape.assumed:
            raise Deferred
        for name in ("inserted", "deleted"):
            table_variables.fill(frame, name, shape, None)


def _bind_query(frame: Frame, module: Module, routine: s.Routine) -> None:
    """A view and an inline function defer nothing, unless a hook may yet make their tables."""
    context, session = frame.context(), frame.session
    arguments = [
        context.variable(each.name) if each.name in frame.tables else NULL
        for each in routine.parameters
    ]
    if session.on_missing:
        with _compiling(frame):
            module_relation(context, replace(module, columns=()), arguments, Purpose())
        return
    on_use, session.on_use = session.on_use, None
    try:
        with suppress(UnsupportedError):
            module_relation(context, replace(module, columns=()), arguments, Purpose())
    finally:
        session.on_use = on_use
