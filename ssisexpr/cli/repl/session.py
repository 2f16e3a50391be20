"""What the REPL remembers, and how it evaluates."""

from __future__ import annotations

import datetime as dt
from dataclasses import replace
from typing import TYPE_CHECKING

from ...dtypes import Variable
from ...dtypes.promotion import PLAIN
from ...dtypes.types import DATES, STRINGS, T
from ...errors import CompileError, Diagnostic, UsageError
from ...expression import Expression, compile
from ...syntax.lexer import Lexer
from .screen import Screen

if TYPE_CHECKING:
    from .rows import LoadedRows


class ReplSession:
    def __init__(self) -> None:
        self.variables: dict[str, Variable] = {}
        self.locale: str | None = None
        self.now: dt.datetime | None = None
        self.rows: LoadedRows | None = None
        self.last_source = ""
        self.is_timed = False
        self.is_over = False
        self.screen = Screen()

    def compile(self, source: str, *, optimise: bool = True) -> Expression:
        columns = self.rows.types_for(source) if self.rows else {}
        try:
            return compile(
                source,
                columns,
                self.variables,
                self.locale or "en-US",
                self.now,
                optimise=optimise,
                exact=True,
            )
        except CompileError as error:
            raise CompileError(source, [self._advised(d) for d in error.diagnostics]) from None

    def _advised(self, found: Diagnostic) -> Diagnostic:
        if found.retype:
            command = f".type {'='.join(found.retype)}"
            return replace(found, hint=f"give the column a type with {command}, or {found.hint}")
        if found.code == "unknown-variable" and not self.variables:
            return replace(found, hint="set it first, as in @[User::N] = 20")
        return found

    def evaluate(self, source: str) -> None:
        self.last_source = source
        expression = self.compile(source)
        self.screen.warn(expression, of_null=False)
        if self.rows and expression.columns:
            self.rows.show_values(self.screen, expression)
        else:
            self.screen.show_value(expression({}), expression.type)

    def assign(self, target: str, source: str) -> None:
        """Sets a variable. As in SSIS, a date is held as a DT_DATE, and NULL is not held at all."""
        written = Lexer(target).tokens[0].value
        alike = [name for name in self.variables if name.endswith(f"::{written}")]
        name = written if "::" in written else alike[0] if len(alike) == 1 else f"User::{written}"
        expression = self.compile(source)
        if expression.columns:
            raise UsageError("a variable cannot be set from a column", code="assignment")
        value, held = expression({}), expression.type
        if held.id in STRINGS | {T.TEXT, T.NTEXT}:
            held = PLAIN[T.WSTR]
        elif held.id in DATES:
            value = compile("x", {"x": held}, result_type=PLAIN[T.DATE])({"x": value})
            held = PLAIN[T.DATE]
        stored = compile(f"@[{name}]", variables={name: Variable(value, held)})
        self.variables[name] = Variable(stored({}), held)
        self.screen.show_value(stored({}), stored.type)

    def loaded(self) -> LoadedRows:
        if self.rows is None:
            raise UsageError("no rows are loaded", code="no-rows", hint="type .load FILE")
        return self.rows
