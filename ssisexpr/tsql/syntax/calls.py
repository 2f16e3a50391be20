"""Reading EXECUTE and its arguments."""

from __future__ import annotations

from ..problems import unsupported
from . import statements as s
from . import tree
from .cursor import CONSTANTS, Cursor
from .lowering import leaf
from .tables import read_table_spec


def read_execute(cursor: Cursor) -> s.Execute | s.ExecuteText:
    """What follows the word EXECUTE."""
    if cursor.word == "AS":
        raise unsupported("EXECUTE AS")
    if cursor.accept("("):
        parts = [leaf(cursor.take())]
        while cursor.accept("+"):
            parts.append(leaf(cursor.take()))
        cursor.expect(")")
        if cursor.word in ("AT", "AS"):
            raise unsupported(f"EXECUTE ... {cursor.word}")
        return s.ExecuteText(tuple(parts), _result_sets(cursor))
    status = _assigned_variable(cursor)
    procedure = cursor.object_name()
    if cursor.word == ";" and cursor.peek().text == "1":  # as in EXEC p;1
        cursor.at += 2
    token = cursor.token
    has_arguments = token.kind in (*CONSTANTS, "variable") or token.is_identifier
    has_arguments |= token.word in ("NULL", "DEFAULT", "-", "+")
    arguments = cursor.each(_argument) if has_arguments else ()
    return s.Execute(procedure, arguments, status, result_sets=_result_sets(cursor))


def read_odbc_call(cursor: Cursor) -> s.Execute:
    """What follows the brace of `{? = call p(?)}`."""
    status = _assigned_variable(cursor)
    cursor.expect("CALL")
    procedure = cursor.object_name()
    arguments: tuple[s.Argument, ...] = ()
    if not cursor.accept("(", ")") and cursor.word == "(":
        arguments = cursor.each_in_parentheses(_argument)
    cursor.expect("}")
    return s.Execute(procedure, arguments, status, is_odbc=True)


def _result_sets(cursor: Cursor) -> s.ResultSets:
    cursor.accept("WITH", "RECOMPILE")
    if not cursor.accept("WITH", "RESULT", "SETS") or cursor.accept("UNDEFINED"):
        return None
    if cursor.accept("NONE"):
        return ()
    return tuple(spec.columns for spec in cursor.each_in_parentheses(read_table_spec))


def _assigned_variable(cursor: Cursor) -> str:
    if cursor.token.kind != "variable" or cursor.peek().word != "=":
        return ""
    name = cursor.variable()
    cursor.expect("=")
    return name


def read_constant(cursor: Cursor) -> tree.Node:
    """An argument of EXECUTE, or a parameter's default. A bare name is text."""
    if sign := cursor.accept_any("-", "+"):
        return tree.Unary(sign, leaf(cursor.take()))
    token = cursor.take()
    return tree.Constant("unicode", token.text) if token.is_identifier else leaf(token)


def _argument(cursor: Cursor) -> s.Argument:
    name, value = _assigned_variable(cursor), read_constant(cursor)
    return s.Argument(name, value, bool(cursor.accept_any("OUTPUT", "OUT")))
