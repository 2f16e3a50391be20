"""A package as its users see it: expressions that can be fetched by their place and called."""

from __future__ import annotations

import datetime as dt
import os
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from ..dtypes import SsisType, Variable
from ..dtypes.locales import find_locale
from ..errors import CompileError, Error, EvaluationError, InputError, UsageError
from ..expression import Expression
from .analysis import Analyser, Analysis, how_to_give
from .dtsx.kinds import title_of
from .dtsx.model import Component, Connection, Declared, Task
from .dtsx.project import Project, Unreadable, find_packages
from .dtsx.reader import PackageReader, read_connection, read_project_parameters
from .masking import Masker, is_secret_name
from .references import bare_name
from .scopes import Scopes, given_value


class PackageExpression:
    """An expression in force in a package. Call it on a row, as a compiled expression."""

    def __init__(self, analysis: Analysis, masker: Masker) -> None:
        site = analysis.site
        self.analysis = analysis
        self.file = site.file
        self.line = site.line
        self.place = site.place
        self.kind = site.use.value
        self.disabled = site.task.disabled
        self._masker = masker

    def __repr__(self) -> str:
        return f"<{self.place}: {self.text}>"

    def __call__(self, row: Mapping[str, Any] | None = None) -> Any:
        return self.compiled(row or {})

    @property
    def text(self) -> str:
        """The expression as the designer shows it, with its secrets masked."""
        site = self.analysis.site
        text = self.analysis.source if site.text == site.stored else site.text
        return self._masker.source(text, secret=self.analysis.is_secret)

    @property
    def type(self) -> SsisType | None:
        """The type of its result once stored, or None if it does not compile."""
        return self.analysis.expression.type if self.analysis.expression else None

    @property
    def columns(self) -> tuple[str, ...]:
        expression = self.analysis.expression
        return expression.columns if expression else tuple(self.analysis.reads_columns)

    @property
    def variables(self) -> tuple[str, ...]:
        return (*(variable.name for variable in self.analysis.reads), *self.analysis.absent)

    @property
    def compiled(self) -> Expression:
        """The expression, bound to the package's column types, variables and locale."""
        return usable(self.analysis, self._masker)


class Package:
    """A .dtsx file, with its project's parameters and connections."""

    def __init__(
        self,
        project: Project,
        member: str,
        variables: Mapping[str, Any] | None = None,
        now: dt.datetime | None = None,
        locale: str | int | None = None,
    ) -> None:
        if locale is not None and not find_locale(locale):
            raise UsageError(f"{locale} is not a known locale", code="unknown-locale")
        self.project = project
        self.file = project.label(member)
        content = PackageReader(project.read(member), self.file)
        self.tasks = content.tasks
        self.name = self.tasks[0].name
        self.is_configured = content.is_configured
        shared = [read_connection(root, file, self.tasks[0]) for file, root in project.connections]
        self._connections = content.connections + shared
        self.shared_sites = [site for connection in shared for site in connection.sites]
        self.sites = content.sites
        parameters = read_project_parameters(project.parameters) if project.parameters else None
        self.scopes = Scopes(parameters, now or dt.datetime.now())
        for task, name in content.writes:
            for variable in self.scopes.find(name, task):
                variable.set_by.append(f'{title_of(task.kind)} "{task.name}"')
        self.masker = Masker()
        self.overridden: set[str] = set()
        given = self._match(variables or {}, locale)
        self.analyser = Analyser(self.scopes, given, self.masker, now, locale)
        self._learn_secrets(given)
        self._listed = [
            PackageExpression(self.analyser.analyse(site), self.masker)
            for site in self.sites + self.shared_sites
        ]

    def __repr__(self) -> str:
        return f"<Package {self.file}>"

    @property
    def expressions(self) -> list[PackageExpression]:
        """Every expression in force, in the order of the file, then those of shared connections."""
        return list(self._listed)

    def expression(self, place: str) -> PackageExpression:
        """The expression at `place`, of which the last parts are enough if they tell it apart."""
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

    @property
    def flows(self) -> list[Task]:
        return [task for task in self.tasks if task.flow]

    def declared(self) -> Iterator[Declared]:
        for task in self.tasks:
            yield from task.variables.values()
        yield from self.scopes.project.values()

    def connection_of(self, component: Component) -> Connection | None:
        by_id = (c for c in self._connections if c.id and c.id == component.connection.upper())
        by_name = (c for c in self._connections if c.name == component.connection_name)
        return next(by_id, None) or next(by_name, None)

    def _match(
        self, values: Mapping[str, Any], locale: str | int | None
    ) -> dict[Declared, Variable]:
        """The caller's values for the variables of their names, in every scope that has one."""
        given: dict[Declared, Variable] = {}
        for written, value in values.items():
            name = bare_name(written)
            if name.startswith("$Project::") and not self.scopes.has_project:
                self.scopes.add_to_project(Declared(name, None, "", read_only=True))
            found = {variable for task in self.tasks for variable in self.scopes.find(name, task)}
            if len(names := sorted({variable.name for variable in found})) > 1:
                message = f"{name} could be " + " or ".join(names)
                raise UsageError(message, code="ambiguous-variable")
            given |= {variable: given_value(variable, value, locale) for variable in found}
            if found:
                self.overridden.add(written)
        return given

    def _learn_secrets(self, given: Mapping[Declared, Variable]) -> None:
        for variable in self.declared():
            values = (
                [variable.saved, given[variable].value] if variable in given else [variable.saved]
            )
            is_text = not variable.type or str(variable.type) == "DT_WSTR"
            for text in map(str, values):
                named = is_text and is_secret_name(variable.name, text)
                (self.masker.add if variable.sensitive or named else self.masker.learn)(text)
        for connection in self._connections:
            self.masker.learn(connection.settings.get("ConnectionString", ""))


def usable(analysis: Analysis, masker: Masker) -> Expression:
    """The compiled expression, unless it is faulty or rests on a value that is not known."""
    site = analysis.site
    place = f"{site.file}:{site.line}, {site.place}"
    if analysis.diagnostics:
        error = CompileError(analysis.source, analysis.diagnostics, place)
        raise masked(error, masker, secret=analysis.is_secret)
    for name, why in analysis.unknown.items():
        message = f"{name} {why}\n  in {place}"
        raise InputError(message, code="unknown-value", hint=how_to_give(name, why))
    assert analysis.expression
    return analysis.expression


def masked(error: Error, masker: Masker, *, secret: bool = False) -> Error:
    """A copy of `error` that can be printed."""

    def hidden(text: str | None) -> str | None:
        return text and masker.message(text)

    error = copy(error)
    error.message, error.hint = masker.message(error.message), hidden(error.hint)
    error.args = (error.message,)
    if isinstance(error, CompileError | EvaluationError):
        error.source = masker.source(error.source, secret=secret, keep_length=True)
    if isinstance(error, CompileError):
        error.diagnostics = tuple(
            replace(
                found,
                message=masker.message(found.message),
                hint=hidden(found.hint),
                label=hidden(found.label),
                fix=found.fix and masker.source(found.fix, secret=secret),
                edit=None,
            )
            for found in error.diagnostics
        )
    if isinstance(error, EvaluationError):
        error.values = {
            name: masker.text(value) if isinstance(value, str) else value
            for name, value in error.values.items()
        }
    return error


def refuse_unknown_variables(names: set[str], declared: set[str], where: str) -> None:
    for name in sorted(names):
        near = get_close_matches(name, declared, 1)
        message = f"{where} has no variable or parameter {name}"
        hint = f"did you mean {near[0]}?" if near else None
        raise UsageError(message, code="unknown-variable", hint=hint)


def load_packages(
    path: str | os.PathLike[str],
    variables: Mapping[str, Any] | None = None,
    now: dt.datetime | None = None,
    locale: str | int | None = None,
) -> Iterator[Package | Unreadable]:
    """Each package at or under `path`. A file that cannot be read does not stop the rest."""
    for found in find_packages(path):
        if isinstance(found, Unreadable):
            yield found
            continue
        project, member = found
        try:
            yield Package(project, member, variables, now, locale)
        except UsageError:
            raise
        except Error as error:
            yield Unreadable(project.label(member), error)


def load_package(
    path: str | os.PathLike[str],
    variables: Mapping[str, Any] | None = None,
    now: dt.datetime | None = None,
    locale: str | int | None = None,
) -> Package:
    """Read a .dtsx file, or the one package of a folder or an archive, or `Name.ispac#Package`.

    `variables` overrides variables and parameters, as an SSIS environment does. `now` pins the
    clock, and `locale` replaces the package's own.
    """
    found = list(find_packages(path))
    if len(found) > 1:
        names = [one.file if isinstance(one, Unreadable) else one[0].label(one[1]) for one in found]
        hint = "name one: " + ", ".join(names[:8]) + (", ..." if len(names) > 8 else "")
        raise UsageError(f"{path} holds {len(found)} packages", code="many-packages", hint=hint)
    if isinstance(found[0], Unreadable):
        raise found[0].error
    package = Package(*found[0], variables, now, locale)
    declared = {variable.name for variable in package.declared()}
    refuse_unknown_variables(set(variables or ()) - package.overridden, declared, package.file)
    return package
