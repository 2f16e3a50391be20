"""Finds the package that an Execute Package Task calls, and gives it its parameters."""

from __future__ import annotations

import ntpath

from ...errors import InputError, UsageError
from ..dtsx.model import DeclaredVariable, Task
from ..dtsx.project import Archive, Project
from ..resources.files.file_system import Access, Files
from ..variables.loaded_package import LoadedPackage
from ..variables.store import TaskVariables, Variables
from .tasks.base.description import PackageCall


def member_called(project: Project, name: str) -> str | None:
    """The package of a project that a name or a path ends with."""
    wanted = ntpath.basename(name.strip()).casefold().removesuffix(".dtsx") + ".dtsx"
    if isinstance(project, Archive):
        return next((each for each in project.members if each.casefold() == wanted), None)
    return found.name if (found := project.data_file(wanted)) else None


class ChildPackages:
    """Each file is read once, however often it is called."""

    def __init__(self, root: LoadedPackage) -> None:
        self._root = root
        self.loaded: dict[str, LoadedPackage] = {root.file: root}

    def find(self, call: PackageCall, caller: LoadedPackage, files: Files) -> LoadedPackage:
        name, project = call.name.text, caller.project
        member = member_called(project, name)
        if not call.in_project and not (member and not files.is_mapped(name)):
            try:
                path = files.path(name, Access.READ)
            except UsageError as error:
                raise error.amended(code="missing-package") from None
            is_beside = path.parent.resolve() == project.folder.resolve()
            project, member = project if is_beside else Project(path.parent), path.name
        elif member is None:
            message = f"the package {call.name.shown} is not in the project"
            raise UsageError(
                message,
                code="missing-package",
                hint="put it in the same folder as the package that calls it",
            )
        elif not call.in_project and not isinstance(project, Archive):
            files.path(name, Access.READ)  # one file cannot stand for two paths
        if (label := project.label(member)) not in self.loaded:
            self.loaded[label] = self._load(project, member)
        return self.loaded[label]

    def _load(self, project: Project, member: str) -> LoadedPackage:
        root = self._root
        shared = root.analyser.given.items() if project is root.project else ()
        given = {v.name: value for v, value in shared if v.name.startswith("$Project::")}
        same = root.now, root.locale, root.masker.reveals, root.environment
        return LoadedPackage(project, member, given, *same)


def child_variables(
    call: PackageCall, child: LoadedPackage, caller: Variables, task: Task
) -> Variables:
    """The child's variables afresh, with its own and its project's parameters from the caller."""
    variables = Variables(child, TaskVariables(caller, task), traces=caller.traces)
    if child.project is caller.package.project:
        for name, parameter in child.scopes.project.items():
            if parameter.type and name in caller.package.scopes.project:
                pass_value(caller, name, task, variables, parameter)
        variables.share_project_connections(caller)
    for name, source in call.parameters.items():
        if (own := child.saved.root.variables.get(f"$Package::{name}")) is None:
            raise InputError(f"{child.file} has no parameter {name}", code="unknown-variable")
        if (bound := caller.find(source, task)).sensitive and not own.sensitive:
            message = (
                f"the sensitive parameter {bound.name} cannot be bound to {own.name} of "
                f"{child.file_name}, which is not sensitive"
            )
            hint = "mark the child's parameter as sensitive too"
            raise InputError(message, code="sensitive-parameter", hint=hint)
        pass_value(caller, source, task, variables, own)
    return variables


def pass_value(
    caller: Variables, name: str, task: Task, child: Variables, target: DeclaredVariable
) -> None:
    """Give a child's variable a value of its caller's. A secret stays one, and so does a gap."""
    source = caller.find(name, task)
    if source.type is None and source not in caller.package.analyser.given:
        child.assign(target, caller.get(source))
    elif (value := caller.named(name, task)).unknown:
        child.leave_unknown(target, value.unknown)
    else:
        if value.is_masked:
            child.package.masker.add(value.text)
        child.assign(target, value.value)
