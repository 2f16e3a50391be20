"""Which variable a name means in each part of a package."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable, Iterator

from ...syntax import split_assignment
from ..dtsx.model import DeclaredVariable, ExpressionKind, ExpressionLocation, SavedPackage, Task
from .references import bare_name
from .system import system_variables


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
