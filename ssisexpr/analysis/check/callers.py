"""The variables that a child package takes from the packages that call it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from weakref import WeakKeyDictionary

from ...errors import Error
from ...packages.controlflow.child_packages import member_called
from ...packages.controlflow.tasks.step import read_step
from ...packages.dtsx.model import Task
from ...packages.dtsx.project import Project
from ...packages.variables.loaded_package import LoadedPackage
from ...packages.variables.store import Variables
from ..outline import Outline, reachable
from .findings import Finding

# By a child's file, or None if its name is computed: each caller's file, and the names that it sees
_Calls = dict[str | None, list[tuple[str, set[str]]]]
_CALLS: WeakKeyDictionary[Project, _Calls] = WeakKeyDictionary()


def unless_inherited(
    outline: Outline, finding: Finding, names: Iterable[str], task: Task
) -> Finding:
    """A finding about missing variables, as a warning if callers have all that `names` lack."""
    lacking = outline.undeclared(names, task)
    if not lacking or not _inherited(outline.package).issuperset(lacking):
        return finding
    hint = (
        "a calling package defines the variable, "
        "so SSIS can run this package only as a child of that package"
    )
    return replace(finding, diagnostic=replace(finding.diagnostic, severity="warning", hint=hint))


def _inherited(package: LoadedPackage) -> set[str]:
    if package.project not in _CALLS:
        _CALLS[package.project] = _read_calls(package)
    calls = _CALLS[package.project]

    def calls_of(file: str) -> list[tuple[str, set[str]]]:
        return [each for each in calls.get(file, []) + calls.get(None, []) if each[0] != file]

    files = reachable([package.file], lambda file: (caller for caller, _ in calls_of(file)))
    return {name for file in files for _, names in calls_of(file) for name in names}


def _read_calls(like: LoadedPackage) -> _Calls:
    project, found = like.project, _Calls()
    for member in (each for each in project.members if each.lower().endswith(".dtsx")):
        with suppress(Error):
            caller = LoadedPackage(project, member, {}, like.now, like.locale)
            variables = Variables(caller)
            for task in (each for each in caller.saved.tasks if not each.flow):
                if call := read_step(variables, task).description.call:
                    names = {each.name for each in caller.scopes.visible(task)}
                    names |= {name.partition("::")[2] for name in names}
                    if call.name.is_computed:
                        found.setdefault(None, []).append((caller.file, names))
                    elif child := member_called(project, call.name.text):
                        found.setdefault(project.label(child), []).append((caller.file, names))
    return found
