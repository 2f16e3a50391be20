"""Entering and leaving a scope: a batch, a procedure, a function, a trigger or dynamic SQL."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ... import limits
from ...errors import Error, SqlError, show
from ..binder.context import resolve_type
from ..problems import placed, unsupported
from ..schema import Module
from ..syntax import definitions as ddl
from ..syntax import statements as s
from ..syntax.options import QUOTED_TEXT
from . import table_variables, tables
from .frame import Frame


def place(frame: Frame, error: Error, line: int) -> Error:
    owner = str(frame.module.name) if frame.module else "dynamic SQL" if frame.depth else None
    return placed(error, line, owner)


@contextmanager
def inner(
    caller: Frame, module: Module | None, database: str = "", levels: int = 1
) -> Iterator[Frame]:
    """A frame whose database, options, #tables, table variables and cursors end with it."""
    session = caller.session
    frame = Frame(session, caller.depth + levels, module)
    if frame.depth > limits.MAX_PROCEDURE_DEPTH:
        what = "Procedures, functions and triggers"
        raise SqlError(217, f"{what} are nested more than {limits.MAX_PROCEDURE_DEPTH} deep.")
    before = session.database, session.options, session.identity_insert
    session.options = dict(session.options)
    session.database = module.name.database if module else database or session.database
    for option in ("ANSI_NULLS", "QUOTED_IDENTIFIER") if module else ():
        session.options[option] = "OFF" if module and option in module.options else "ON"
    try:
        yield frame
    finally:
        session.database, session.options, session.identity_insert = before
        leave(frame, caller)
        if session.temporaries and not frame.is_function:
            tables.drop_temporaries(frame)


def leave(frame: Frame, caller: Frame | None = None) -> None:
    if frame.tables:
        lent = {each.id for each in caller.tables.values()} if caller else set()
        table_variables.release(frame, lent)


def declare(frame: Frame, declared: s.Declaration) -> None:
    """A variable that is NULL, or a table variable that is empty."""
    of = declared.type
    spec = of if isinstance(of, ddl.TableSpec) else resolve_type(frame, frame.home, of)[0]
    if isinstance(spec, ddl.TableSpec):
        table_variables.declare(frame, declared.name, spec)
    else:
        frame.values[declared.name], frame.types[declared.name] = None, spec


def declare_all(frame: Frame, batch: s.Batch) -> None:
    """A variable exists from the start of its batch, whether or not its DECLARE is reached."""
    frame.first_line = line = batch.line
    try:
        if batch.has_quoted_names and frame.options["QUOTED_IDENTIFIER"] == "OFF":
            raise unsupported(QUOTED_TEXT)
        for name, line in batch.undeclared.items():  # noqa: B007
            if name.startswith("?") and name not in frame.types:
                raise SqlError(137, f"No value was given for the parameter {int(name[1:]) + 1}.")
            if name not in frame.tables:
                frame.variable_type(name)
        for each in batch.declared:
            if each.name in frame.types or each.name in frame.tables:
                message = f"The variable {show(each.name)} has already been declared."
                raise SqlError(134, message, severity=15)
            declare(frame, each)
            if (of := frame.types.get(each.name)) and of.is_legacy:
                raise SqlError(2739, f"A variable cannot be of the type {of}.")
    except Error as error:
        raise place(frame, error, line) from None
