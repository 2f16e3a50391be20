"""A package with its project, and with the caller's values for its variables."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import Any

from ...dtypes import Variable
from ...dtypes.locales import find_locale
from ...errors import InputError, UsageError
from ..dtsx.build_configurations import configured_parameters
from ..dtsx.model import DeclaredVariable
from ..dtsx.project import Project
from ..dtsx.reader import read_package
from .analyser import Analyser
from .masking import Masker
from .package_expression import PackageExpression
from .references import bare_name
from .scopes import Scopes
from .values import given_value, saved_value


class LoadedPackage:
    """What running and inspecting start from. Its variables have their values before any task."""

    def __init__(
        self,
        project: Project,
        member: str,
        variables: Mapping[str, Any] | None = None,
        now: dt.datetime | None = None,
        locale: str | int | None = None,
        reveal: bool = False,
        environment: str | None = None,  # the build configuration to apply, if the project has it
    ) -> None:
        if locale is not None and not find_locale(locale):
            raise UsageError(f"{locale} is not a known locale", code="unknown-locale")
        self.project = project
        self.environment = environment
        same: dict[str, Any] = {"locale": locale, "reveal": reveal, "environment": environment}
        self._again: Callable[..., LoadedPackage] = partial(
            type(self), project, member, variables, **same
        )
        self.saved = read_package(project, member)
        self.file = self.saved.file
        self.file_name = member  # without its folder or archive
        self.name = self.saved.root.name
        self.now = now
        self.locale = locale  # the caller's, which replaces every one that the package saved
        self.scopes = Scopes(self.saved, now or dt.datetime.now(), variables or ())
        self.masker = Masker(reveals=reveal)
        self.overridden: set[str] = set()
        given = dict(self._configured()) | self._match(variables or {}, locale)
        self.analyser = Analyser(self.saved, self.scopes, given, self.masker, now, locale)
        self._learn_secrets(given)
        self._listed = [
            PackageExpression(self.analyser.analyse(location), self.masker)
            for location in self.saved.locations
        ]

    def __repr__(self) -> str:
        return f"<Package {self.file}>"

    def at(self, now: dt.datetime) -> LoadedPackage:
        """The same package, with its clock pinned."""
        return self._again(now=now)

    @property
    def expressions(self) -> list[PackageExpression]:
        """Every active expression in file order, followed by those of the project's connections."""
        return list(self._listed)

    def expression(self, place: str) -> PackageExpression:
        """Return the expression whose path in the package is `place`.

        The last parts of the path are enough, as in `Rename/Mentor`. If they match no expression or
        several, this raises `UsageError`.
        """
        found = [listed for listed in self._listed if listed.place == place] or [
            listed for listed in self._listed if listed.place.endswith(("/" + place, "::" + place))
        ]
        if len(found) == 1:
            return found[0]
        places = [listed.place for listed in found or self._listed]
        near = places[:8] if found else get_close_matches(place, places, cutoff=0.3)
        message = f"{self.file} has {len(found) or 'no'} expressions at {place}"
        hint = "try " + " or ".join(near) if near else None
        raise UsageError(message, code="unknown-place", hint=hint)

    def declared(self) -> Iterator[DeclaredVariable]:
        for task in self.saved.tasks:
            yield from task.variables.values()
        yield from self.scopes.project.values()

    def _configured(self) -> Iterator[tuple[DeclaredVariable, Variable]]:
        """The values of the build configuration, which are written as saved ones are."""
        if self.environment is None:
            return
        texts = configured_parameters(self.project, self.file_name, self.saved, self.environment)
        for parameter, text in texts.items():
            if not (parameter.type and (value := saved_value(replace(parameter, saved=text)))):
                message = (
                    f"the build configuration {self.environment} gives {parameter.name} "
                    "a value that it cannot hold"
                )
                raise InputError(message, code="bad-configuration")
            yield parameter, value

    def _match(
        self, values: Mapping[str, Any], locale: str | int | None
    ) -> dict[DeclaredVariable, Variable]:
        """The caller's values for the variables of their names, in every scope that has one."""
        given: dict[DeclaredVariable, Variable] = {}
        for written, value in values.items():
            name = bare_name(written)
            found = {
                variable for task in self.saved.tasks for variable in self.scopes.find(name, task)
            }
            if len(names := sorted({variable.name for variable in found})) > 1:
                message = f"{name} could be " + " or ".join(names)
                raise UsageError(message, code="ambiguous-variable")
            given |= {variable: given_value(variable, value, locale) for variable in found}
            if found:
                self.overridden.add(written)
        return given

    def _learn_secrets(self, given: Mapping[DeclaredVariable, Variable]) -> None:
        for variable in self.declared():
            values = (
                [variable.saved, given[variable].value] if variable in given else [variable.saved]
            )
            is_text = not variable.type or str(variable.type) == "DT_WSTR"
            for text in map(str, values):
                is_secret = variable.sensitive or (
                    is_text and self.analyser.is_secret(variable, text)
                )
                (self.masker.add if is_secret else self.masker.learn)(text)
        for task in self.saved.tasks:
            self.masker.add(task.data.plain().get("Arguments", "") if task.data else "")
        for connection in self.saved.connections:
            self.masker.learn(connection.settings.get("ConnectionString", ""))
