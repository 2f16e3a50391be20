r"""Sets what a path such as `\Package.Variables[User::N].Properties[Value]` names."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from ...dtypes.types import T
from ...errors import InputError, UnsupportedError, UsageError
from ..dtsx.document import is_true
from ..dtsx.model import Connection, Declared, Owner, Task
from ..dtsx.sites import component_property
from ..environment.variables import Variables
from ..expressions.scopes import given_value, saved_value
from ..tasks.step import IDLE_PROPERTIES, read_step

_PROPERTY = re.compile(r"(.*?)\.(?:Properties\[(.*)\]|(\w+))", re.IGNORECASE | re.DOTALL)
_PART = re.compile(r"(.*?)\.(Variables|Parameters|Connections)\[(.*)\]", re.IGNORECASE | re.DOTALL)
_ENUMERATOR = re.compile(r"(.*)\.ForEachEnumerator(?:\[.*\])?", re.IGNORECASE | re.DOTALL)
# Expressions are found when a package is loaded.
_FIXED = (
    "expression",
    "evaluateasexpression",
    "initexpression",
    "evalexpression",
    "assignexpression",
)


class Target(NamedTuple):
    owner: Owner
    property: str  # in lower case


def find_target(variables: Variables, path: str) -> Target | None:
    """None if the package has no such thing."""
    path = path.strip()
    # A parameter's path needs no property.
    if not (found := _PROPERTY.fullmatch(path) or _PROPERTY.fullmatch(f"{path}.Value")):
        return None
    where, name = found[1], found[2] or found[3]
    package, owner = variables.package, None
    if part := _PART.fullmatch(where):
        kind = part[2].lower()
        if kind == "connections":
            owner = package.saved.connection(part[3]) or _named(package.saved.connections, part[3])
        elif task := _task_at(package.saved.root, part[1]):
            spelt = part[3] if kind == "variables" or "::" in part[3] else f"$Package::{part[3]}"
            return (
                Target(own[0], name.lower()) if (own := package.scopes.find(spelt, task)) else None
            )
    elif enumerator := _ENUMERATOR.fullmatch(where):
        loop = _task_at(package.saved.root, enumerator[1])
        return Target(loop.enumerator, name.lower()) if loop and loop.enumerator else None
    elif task := _task_at(package.saved.root, where):
        if not name.startswith("["):
            return Target(task, name.lower())
        inner = task.flow and component_property(task.flow, name)
        return Target(inner[0], inner[1].lower()) if inner else None
    return Target(owner, name.lower()) if owner else None


def _named(choices: Iterable[Connection], name: str) -> Connection | None:
    return next((each for each in choices if each.name.casefold() == name.casefold()), None)


def _task_at(root: Task, path: str) -> Task | None:
    steps = re.sub(r"(?i)\.EventHandlers\[(\w+)\]", r"\\\1", path).strip("\\").split("\\")
    task: Task | None = root if steps[0].lower() in ("package", root.name.lower()) else None
    for name in steps[1:]:
        inner = task.children + task.handlers if task else ()
        task = next((each for each in inner if each.name.casefold() == name.casefold()), None)
    return task


def is_followed(variables: Variables, target: Target) -> bool:
    """False for a property that a run would never read, such as one that is misspelt."""
    owner, name = target
    if name in _FIXED or name in IDLE_PROPERTIES:
        return True
    if isinstance(owner, Declared):
        return name == "value"
    for task in variables.package.saved.tasks:
        if owner is task or owner is task.enumerator:
            step = read_step(variables, task)
            return target in step.followed or bool(step.refusals) or step.lacks_function
    return True


def set_property(variables: Variables, target: Target, text: str) -> None:
    owner, name = target
    if name in _FIXED:
        _refuse_change(variables, target, text)
    elif not isinstance(owner, Declared):
        variables.configure(owner, name, text)
    elif name == "value":
        _set_value(variables, owner, text)


def _refuse_change(variables: Variables, target: Target, text: str) -> None:
    """Files often set every property to the value that it has."""
    owner, name = target
    if name == "evaluateasexpression":
        is_same = is_true(text) == bool(variables.package.saved.site(owner))
    elif site := variables.package.saved.site(owner, name):
        is_same = text.split() == site.text.split()
    else:
        is_same = isinstance(owner, Declared) or not text.strip()
    if not is_same:
        raise UnsupportedError(f"a setting changes an expression of {getattr(owner, 'name', '')}")


def _set_value(variables: Variables, variable: Declared, text: str) -> None:
    """A value that the user gave with `variables=` stands."""
    package = variables.package
    if variable in package.analyser.given:
        return
    if variable.type is None:
        variables.assign(variable, text)
        return
    # The forms that a package saves come first; there, any other text would be False.
    is_saved_form = variable.type.id is not T.BOOL or is_true(text)
    value = saved_value(Declared(variable.name, variable.type, text)) if is_saved_form else None
    try:
        value = value or given_value(variable, text, package.locale)
    except UsageError as error:
        raise InputError(error.message, code=error.code, hint=error.hint) from None
    variables.assign(variable, value.value)
