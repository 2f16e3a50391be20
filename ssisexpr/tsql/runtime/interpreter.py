"""Running a scope's statements: control flow, TRY, and going on after an error."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from ...dtypes.times import DAY, SECOND
from ...errors import Error, SqlError, UnsupportedError
from ..problems import unsupported
from ..syntax import definitions as ddl
from ..syntax import statements as s
from . import (
    bulk_insert,
    compiling,
    constant_rows,
    cursors,
    data,
    definitions,
    failures,
    messages,
    objects,
    planning,
    procedures,
    scopes,
    tables,
    transactions,
    triggers,
)
from .frame import Frame

_SILENCED_BY_ANSI_WARNINGS = (220, 232, 8115, 8134, 8152)


class _Jump(Exception):
    """BREAK or CONTINUE, on its way to the loop."""


class _Goto(Exception):
    """On its way out to the statements that hold `Frame.label`."""


class _Return(Exception):
    pass


def run_body(frame: Frame, batch: s.Batch) -> None:
    """Compiles and runs a scope. An error that ends more than a statement raises as it says."""
    try:
        scopes.declare_all(frame, batch)
        compiling.compile_scope(frame, batch)
    except SqlError as error:
        failures.handle(frame, error, compiling=True)
    try:
        _run_all(frame, batch.statements)
    except _Return:
        return


def _run_all(frame: Frame, statements: s.Statements) -> None:
    at = _position(frame, statements) if frame.label else 0
    while at < len(statements):
        end, rows = constant_rows.run_at(statements, at)
        try:
            if rows >= constant_rows.SHORTEST_RUN:
                constant_rows.insert_run(frame, statements[at:end], partial(_run, frame))
            else:
                end = max(end, at + 1)
                for statement in statements[at:end]:
                    _run(frame, statement)
        except _Goto:
            if (end := _position(frame, statements)) == len(statements):
                raise
        at = end


def _position(frame: Frame, statements: s.Statements) -> int:
    holding = (at for at, each in enumerate(statements) if frame.label in each.labels)
    return next(holding, len(statements))


def _run(frame: Frame, statement: s.Statement) -> None:
    session, node = frame.session, statement.action
    if session.options["NOEXEC"] == "ON" and not isinstance(node, s.SetOptions | s.Block):
        return
    frame.start_statement()
    try:
        _ACTIONS[type(node)](frame, statement, node)
    except SqlError as error:
        _fail(frame, statement, error)
    except Error as error:
        raise scopes.place(frame, error, statement.line) from None
    else:
        if not isinstance(node, _KEEP_STATE):
            session.error_number = 0
            if not isinstance(node, _COUNT_ROWS):
                session.row_count = 0


def _fail(frame: Frame, statement: s.Statement, error: SqlError) -> None:
    node = statement.action
    is_silenced = error.number in _SILENCED_BY_ANSI_WARNINGS and not isinstance(node, s.Throw)
    if is_silenced and frame.options["ANSI_WARNINGS"] == "OFF":
        refusal = unsupported(
            "continuing after an overflow or a truncation, under ANSI_WARNINGS OFF,"
        )
        raise scopes.place(frame, refusal, statement.line) from None
    is_compiling = frame.failed_to_compile and error.number not in failures.FOUND_IN_RUNNING
    placed = scopes.place(frame, error, statement.line)
    assert isinstance(placed, SqlError)
    failures.handle(frame, placed, node, is_compiling)


def _holds(frame: Frame, statement: s.Statement) -> bool:
    (found,) = planning.values(frame, statement)
    frame.session.row_count = frame.session.error_number = 0
    return bool(found.value)


def _if(frame: Frame, statement: s.Statement, node: s.If) -> None:
    try:
        holds = frame.label in node.then.labels if frame.label else _holds(frame, statement)
    except UnsupportedError:
        # Scripts ask whether a user or a description exists before they make it.
        if procedures.does_nothing(node.then) and procedures.does_nothing(node.otherwise):
            return
        raise
    if chosen := node.then if holds else node.otherwise:
        _run(frame, chosen)


def _while(frame: Frame, statement: s.Statement, node: s.While) -> None:
    while frame.label or _holds(frame, statement):
        try:
            _run(frame, node.body)
        except _Jump as jump:
            if jump.args[0] == "BREAK":
                return
        frame.start_statement()


def _jump(frame: Frame, statement: s.Statement, node: s.Jump) -> None:
    raise _Jump(node.word)


def _goto(frame: Frame, statement: s.Statement, node: s.Goto) -> None:
    frame.label = node.label
    raise _Goto


def _arrive(frame: Frame, statement: s.Statement, node: s.Label) -> None:
    frame.label = ""


def _return(frame: Frame, statement: s.Statement, node: s.Return) -> None:
    if node.value:
        (frame.returned,) = planning.values(frame, statement)
    frame.session.error_number, frame.session.row_count = 0, 1
    raise _Return


def _try(frame: Frame, statement: s.Statement, node: s.Try) -> None:
    call = frame.session.call
    call.open_tries, frame.open_tries = call.open_tries + 1, frame.open_tries + 1
    try:
        _run_all(frame, node.body)
    except failures.Caught as caught:
        if caught.passes is frame:
            raise
        error = caught.error
    else:
        return
    finally:
        call.open_tries, frame.open_tries = call.open_tries - 1, frame.open_tries - 1
    frame.session.error_number, frame.session.row_count = error.number, 0
    call.caught.append(error)
    try:
        _run_all(frame, node.handler)
    finally:
        call.caught.pop()


def _wait(frame: Frame, statement: s.Statement, node: s.Wait) -> None:
    """No time passes on a clock that is pinned."""
    (delay,) = planning.values(frame, statement)
    frame.store.flush()
    end = time.monotonic() + (delay.value or 0) % DAY / SECOND
    while not frame.session.server.now and (left := end - time.monotonic()) > 0:
        time.sleep(min(left, 0.05))
        frame.start_statement()


def _set_options(frame: Frame, statement: s.Statement, node: s.SetOptions) -> None:
    for name in node.names:
        if not (frame.module and name in ("ANSI_NULLS", "QUOTED_IDENTIFIER")):
            frame.session.options[name] = node.value


def _transact(frame: Frame, statement: s.Statement, node: s.Transact) -> None:
    name = str(frame.values[node.name] or "") if node.name.startswith("@") else node.name
    getattr(transactions, node.word.lower())(frame.session, name[:32])
    if node.word == "ROLLBACK" and not frame.session.journal:
        triggers.forget_rows(frame)


def _define(frame: Frame, statement: s.Statement, node: Any) -> None:
    frame.store.flush()  # so that the counters are as they are stored
    if isinstance(node, ddl.CreateModule) and node.kind in _COMPILED_KINDS:
        _check(frame, node)
    definitions.ACTIONS[type(node)](frame, statement, node)


def _check(frame: Frame, node: ddl.CreateModule) -> None:
    if module := compiling.proposed(frame, node):
        frame.failed_to_compile = True
        compiling.check_module(frame, module)
        frame.failed_to_compile = False


_COMPILED_KINDS = ("VIEW", "PROCEDURE", "FUNCTION", "TRIGGER")
_ACTIONS: dict[type, Callable[[Frame, s.Statement, Any], object]] = {
    **dict.fromkeys(definitions.ACTIONS, _define),
    s.Nothing: lambda frame, statement, node: None,
    s.Block: lambda frame, statement, node: _run_all(frame, node.statements),
    s.Assign: data.run,
    s.If: _if,
    s.While: _while,
    s.Jump: _jump,
    s.Goto: _goto,
    s.Label: _arrive,
    s.Return: _return,
    s.Try: _try,
    s.Data: data.run,
    s.SetOptions: _set_options,
    s.Transact: _transact,
    s.Execute: procedures.execute,
    s.ExecuteText: procedures.execute,
    s.Wait: _wait,
    s.Print: messages.print_,
    s.Throw: messages.throw,
    s.RaiseError: messages.raise_error,
    s.DeclareCursor: cursors.declare,
    s.UseCursor: cursors.use,
    s.BulkInsert: bulk_insert.run,
    s.Truncate: tables.truncate,
    s.IdentityInsert: tables.set_identity_insert,
    s.Reseed: tables.reseed,
    s.UseDatabase: objects.use,
}
# After these, @@ROWCOUNT and @@ERROR are as the statements within left them.
_KEEP_STATE = (s.Nothing, s.Label, s.Block, s.If, s.While, s.Execute, s.ExecuteText, s.BulkInsert)
_COUNT_ROWS = (s.Data, s.Assign, s.UseCursor)
