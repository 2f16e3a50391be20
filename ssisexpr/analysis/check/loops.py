"""A Foreach Loop that does nothing with its items."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...errors import Error
from ...packages.controlflow.child_packages import member_called
from ...packages.controlflow.tasks.base.description import Call
from ...packages.dtsx.model import Declared, Site, Task, Use
from ...packages.dtsx.reader import read_package
from ..outline import Outline
from .findings import Finding
from .structure import finding_at


def loop_findings(outline: Outline) -> Iterator[Finding]:
    for loop, step in outline.running.items():
        if not loop.enumerator or not any(child in outline.running for child in loop.children):
            continue
        mapped = outline.find(step.description.assigns, loop)
        plain = list(filter(outline.shows_assignments, mapped))
        if step.kind is None or _is_used(outline, loop, plain):
            continue
        names = " or ".join(variable.name for variable in plain or mapped)
        problem = f"nothing inside it reads {names}"
        hint = "a file's path is usually set by an expression on its connection's ConnectionString"
        if not mapped:
            problem, hint = "it maps its item to no variable", "add one under Variable Mappings"
        elif not plain:
            problem = f"{names} has an expression, which hides what the loop assigns"
            hint = "set the variable's EvaluateAsExpression to False"
        yield finding_at(
            outline,
            loop,
            (),
            loop.xml.line,
            "loop-ignores-item",
            f"this loop does not use its items: {problem}",
            hint,
        )


def _is_used(outline: Outline, loop: Task, mapped: list[Declared]) -> bool:
    # The handlers of the containers around it also run for the events inside it.
    handlers = (task for around in loop.outwards() for h in around.handlers for task in h.walk())
    inside = {task for task in (*loop.walk(), *handlers) if task in outline.running} - {loop}
    used: set[Declared] = set()
    connections = set()
    for task in inside:
        described = outline.steps[task].description
        if described.call and _child_may_use(outline, described.call, mapped):
            return True
        listed = set(_listed_by(task))
        names = [*described.uses, *(described.assigns if described.needs_function else ()), *listed]
        used.update(outline.find(names, task), (each for each in mapped if each.id in listed))
        connections |= {connection.saved for _, connection in outline.connections(task)}
        code = described.code.source if described.code else ""
        for each in outline.package.saved.connections:
            if each.name in listed or each.id in listed or f'"{each.name}"' in code:
                connections.add(each)

    def runs_inside(site: Site) -> bool:
        if site.use is Use.VARIABLE:
            return False  # it runs only when it is read
        is_between = site.task is loop and site.owner in loop.constraints
        return site.task in inside or is_between or (bool(site.owner) and site.owner in connections)

    package = outline.package
    waiting = [site for site in package.saved.sites if runs_inside(site)]
    waiting += filter(None, map(package.saved.site, used))
    while waiting:
        new = package.analyser.analyse(waiting.pop()).reads.keys() - used
        used |= new
        waiting += filter(None, map(package.saved.site, new))
    return bool(used.intersection(mapped))


def _listed_by(task: Task) -> Iterator[str]:
    """The names and ids in a task's settings, whatever its kind."""
    for element in task.data.walk() if task.data and not task.is_container else ():
        for text in (element.text, *(() if task.flow else element.attributes.values())):
            if len(text) < 10_000:
                yield from (each.strip() for each in re.split("[,;]", text))
                yield from re.findall(r"\w+::\w+|\{[0-9A-F-]{36}\}", text)


def _child_may_use(outline: Outline, call: Call, mapped: list[Declared]) -> bool:
    """A child reaches its caller's variables by a configuration, or by naming them."""
    project = outline.package.project
    if not (member := member_called(project, call.name.text)):
        return bool(mapped)
    try:
        child = read_package(project, member)
    except Error:
        return bool(mapped)
    named = {each.source for each in child.configurations}
    named |= {name for task in child.tasks for name in _listed_by(task)}
    names = {name for each in mapped for name in (each.name, each.name.partition("::")[2])}
    return bool(named & names)
