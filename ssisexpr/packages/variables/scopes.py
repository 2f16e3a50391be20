"""Which variable a name means in each part of a package, and the values that they start with."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

from ...checker.context import NullVariable
from ...dtypes import SsisType, Variable, type_of_value
from ...dtypes.types import FLOATS, INTEGERS, T
from ...errors import Error, UsageError
from ...expression import evaluate, text_reader
from ...syntax import split_assignment
from ..dtsx.document import is_true
from ..dtsx.model import DeclaredVariable, ExpressionKind, ExpressionLocation, SavedPackage, Task
from .references import bare_name
from .system import system_variables

_DAY_ZERO = dt.datetime(1899, 12, 30)
_US_DATES = ("%m/%d/%Y %I:%M:%S %p", "%m/%d/%Y", "%m/%d/%Y %H:%M:%S", "%I:%M:%S %p")


class Scopes:
    """`given` names the caller's values, which stand for a missing project's parameters."""

    def __init__(self, package: SavedPackage, start: dt.datetime, given: Iterable[str]) -> None:
        self.has_project = package.project_parameters is not None
        self.project = dict(package.project_parameters or {})
        for name in () if self.has_project else map(bare_name, given):
            if name.startswith("$Project::"):
                self.project[name] = DeclaredVariable(name, None, "", read_only=True)
        self._start = start
        self._names: dict[Task, dict[str, list[DeclaredVariable]]] = {}

    def _declared_in(self, task: Task) -> dict[str, list[DeclaredVariable]]:
        """The variables of one scope, under their names with and without the namespace."""
        if task not in self._names:
            variables = {**system_variables(task, self._start), **task.variables}
            if not task.parent:
                variables |= self.project
            names = self._names[task] = {}
            for name, variable in variables.items():
                names[name] = [variable]
                names.setdefault(name.partition("::")[2], []).append(variable)
        return self._names[task]

    def find(self, name: str, task: Task) -> list[DeclaredVariable]:
        """What `name` means in `task`: the innermost, and several if they share a scope."""
        for scope in task.outwards():
            if found := self._declared_in(scope).get(name):
                return [variable for variable in found if variable.name[0] != "$"] or found
        return []

    def target_of(self, location: ExpressionLocation) -> DeclaredVariable | None:
        """The variable that an expression gives its value to, if any."""
        if location.use is ExpressionKind.VARIABLE:
            return location.task.variables[location.names[-1]]
        name = assignment_in(location)[0]
        return next(iter(self.find(name, location.task)), None) if name else None

    def visible(self, task: Task) -> Iterator[DeclaredVariable]:
        for scope in task.outwards():
            yield from (
                found[0] for name, found in self._declared_in(scope).items() if "::" in name
            )


def assignment_in(location: ExpressionLocation) -> tuple[str | None, str]:
    """The name of the variable that `@v = ...` sets, where that is allowed, and the expression."""
    if location.use not in (ExpressionKind.LOOP_STEP, ExpressionKind.TASK, ExpressionKind.VARIABLE):
        return None, location.text
    written, source = split_assignment(location.text)
    return written and bare_name(written), source


def saved_value(variable: DeclaredVariable) -> Variable | None:
    """The value written in the file, which never follows a locale. None if it cannot be read."""
    assert variable.type
    type_id, text = variable.type.id, variable.saved.strip()
    if variable.is_null:
        return NullVariable(None, variable.type)
    if type_id is T.WSTR:
        return Variable(variable.saved, variable.type)
    if not text:
        return empty_value(variable.type)
    with suppress(ValueError, ArithmeticError, Error):
        if type_id is T.BOOL:
            return Variable(is_true(text), variable.type)
        if type_id is T.DATE:
            return Variable(_saved_date(text), variable.type)
        if type_id in INTEGERS:
            whole = ord(text) if len(text) == 1 and not text.isdigit() else int(text)
            least, most = variable.type.bounds
            return Variable(whole, variable.type) if least <= whole <= most else None
        text = text.replace(",", ".")
        return typed(float(text) if type_id in FLOATS else Decimal(text), variable.type)
    return None


def _saved_date(text: str) -> dt.datetime:
    for pattern in _US_DATES:
        with suppress(ValueError):
            read = dt.datetime.strptime(text, pattern)
            return read if "%Y" in pattern else dt.datetime.combine(_DAY_ZERO, read.time())
    return dt.datetime.fromisoformat(text).replace(tzinfo=None)


def empty_value(of: SsisType) -> Variable:
    """What a variable holds once NULL is stored in it."""
    empty = {T.WSTR: "", T.BOOL: False, T.DATE: _DAY_ZERO, T.R4: 0.0, T.R8: 0.0}
    return typed(empty.get(of.id, 0 if of.id in INTEGERS else Decimal(0)), of)


def typed(value: Any, of: SsisType) -> Variable:
    """A Decimal variable has no scale but its value's."""
    if of.id is T.DECIMAL:
        of = SsisType(T.DECIMAL, scale=min(type_of_value(value).fraction_digits, 28))
    return Variable(value, of)


def given_value(variable: DeclaredVariable, given: Any, locale: str | int | None) -> Variable:
    """The caller's value for a variable, in the variable's type. Text is read strictly."""
    wanted = variable.type
    if isinstance(given, Variable):
        if wanted is None:
            return given
        given = given.value
    if wanted is None:
        return Variable(given, type_of_value(given))
    if given is None or (given == "" and wanted.id is not T.WSTR):
        return empty_value(wanted)
    if wanted.id is T.WSTR and isinstance(given, str):
        return Variable(given, wanted)
    text = given.isoformat(" ") if isinstance(given, dt.datetime) else str(given)
    try:
        if wanted.id is T.DECIMAL:
            read = text_reader("value", SsisType(T.NUMERIC, None, 38, 18), locale)({"value": text})
            return typed(Decimal(f"{read:f}".rstrip("0")), wanted)
        if wanted.id is T.WSTR:
            return Variable(evaluate("(DT_WSTR,4000)value", {"value": given}), wanted)
        reader = text_reader("value", wanted, locale if isinstance(given, str) else "en-US")
        return Variable(reader({"value": text}), wanted)
    except Error as error:
        message = f"{variable.name} is {wanted.id}, and the value given for it is not"
        raise UsageError(message, code="variable-value", hint=error.hint or error.message) from None
