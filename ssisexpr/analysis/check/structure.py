"""Mistakes in how a package's parts are joined, and loops that do nothing with their items."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from ...errors import Diagnostic, Error, Span
from ...packages.controlflow.child_packages import member_called
from ...packages.controlflow.tasks.base.description import PackageCall
from ...packages.dataflow.plan import PlanNode
from ...packages.dtsx.flow_model import Component, Flow, FlowObject, Port
from ...packages.dtsx.model import DeclaredVariable, ExpressionKind, ExpressionLocation, Task
from ...packages.dtsx.reader import read_package
from ...packages.variables.loaded_package import LoadedPackage
from ..outline import Outline, reachable
from .coverage import cover_every_row
from .findings import Finding, Severity

NO_PATH_HINT = "SSIS will not run the component until its input is connected or mapped again"


def _finding_at(
    outline: Outline,
    task: Task,
    code: str,
    message: str,
    hint: str,
    *parts: FlowObject,
    line: int | None = None,
    severity: Severity = "warning",
) -> Finding:
    """A finding on a task, on a component of it, or on an output of that component."""
    place = "/".join([*task.path, *(part.name for part in parts)])
    line = line or (parts[-1].line if parts else task.xml.line)
    found = Diagnostic(code, message, Span(0, 0), hint, severity=severity)
    return Finding(outline.package.file, line, place, "", found)


def structure_findings(outline: Outline) -> Iterator[Finding]:
    yield from _missing_connections(outline)
    for task in outline.steps:
        for finding in _missing_columns(outline, task):
            yield finding if task in outline.running else finding.as_disabled()
    for task in outline.running:
        yield from _missing_package(outline, task)
        for node in outline.nodes(task).values():
            yield from _dropped_rows(outline, task, node)
    yield from _ignored_items(outline)


def _missing_connections(outline: Outline) -> Iterator[Finding]:
    """One finding for each, where it is first used."""
    named = set()
    for task in outline.running:
        for component, connection in outline.connections(task):
            name = outline.connection_name(connection.name, connection.name)
            if connection.saved or name in named:
                continue
            named.add(name)
            message = f'the connection "{name}" is not among the files'
            hint = "put the project connection manager's .conmgr file beside the packages"
            parts = [component] if component else []
            yield _finding_at(outline, task, "missing-connection", message, hint, *parts)


def _missing_package(outline: Outline, task: Task) -> Iterator[Finding]:
    """A name that a task or a caller sets may be right once it is set."""
    call = outline.steps[task].description.call
    if not call or call.name.problem or not call.name.text.strip():
        return
    is_set = any(variable in outline.setters for variable in call.name.rests_on)
    if not is_set and not member_called(outline.package.project, call.name.text):
        message = f"the package {call.name.shown} is not among the files"
        hint = "put the child package in the same folder as the package that calls it"
        yield _finding_at(outline, task, "missing-package", message, hint)


def _missing_columns(outline: Outline, task: Task) -> Iterator[Finding]:
    if not task.flow:
        return
    nodes, broken = outline.nodes(task), partial(_finding_at, outline, task, "broken-reference")
    for component in task.flow.components:
        for name, line in _unfed_columns(outline.package, task.flow, component):
            message = f"no path brings the column {name} to this component"
            yield broken(message, NO_PATH_HINT, component, line=line, severity="error")
        if component in nodes:
            for error in nodes[component].refusals:
                if error.code == "unmapped-column":
                    yield broken(error.message, NO_PATH_HINT, component, severity="error")


def _unfed_columns(
    package: LoadedPackage, flow: Flow, component: Component
) -> Iterator[tuple[str, int]]:
    """Their names and lines. Those that an expression reads are reported with that expression."""
    for port in component.inputs:
        arriving = flow.arriving(port)
        for used in (each for each in port.columns if each.lineage not in arriving):
            locations = (each for each in package.saved.locations if each.component is component)
            analyses = map(package.analyser.analyse, locations)
            read = {each.columns[name].lineage for each in analyses for name in each.reads_columns}
            if used.lineage not in read:
                made = flow.columns.get(used.lineage, port.outside(used))
                yield used.name or made.name or used.lineage, used.line


def _dropped_rows(outline: Outline, task: Task, node: PlanNode) -> Iterator[Finding]:
    flow, component = task.flow, node.component
    assert flow
    described = node.description
    if not (described.write or any(map(flow.is_joined, component.outputs))):
        return
    for output in (each for each in component.outputs if not flow.is_joined(each)):
        cases = (each for each in described.formulas if isinstance(each.part, Port))
        catches = output in described.catches and not cover_every_row(cases)
        if catches or _gets_failures(flow, component, output):
            message = f'the rows that go to "{output.name}" are lost: no path leaves it'
            hint = "send them to a destination, or to a Row Count if you mean to discard them"
            yield _finding_at(outline, task, "rows-dropped", message, hint, component, output)


def _gets_failures(flow: Flow, component: Component, output: Port) -> bool:
    """Of several error outputs, each follows the output whose failures it gets."""
    if not output.is_error:
        return False
    ports = component.inputs + component.outputs
    if len(component.outputs) - len(component.normal_outputs) > 1:
        ports = tuple(filter(flow.is_joined, ports[: ports.index(output)][-1:]))
    parts = (part for port in ports if not port.is_error for part in (port, *port.columns))
    return any("redirect" in (part.on_error, part.on_truncation) for part in parts)


def _ignored_items(outline: Outline) -> Iterator[Finding]:
    """Each Foreach Loop that does nothing with its items."""
    for loop, step in outline.running.items():
        has_items = loop.enumerator and loop.enumerator.data
        if not has_items or not any(child in outline.running for child in loop.children):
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
        message = f"this loop does not use its items: {problem}"
        yield _finding_at(outline, loop, "loop-ignores-item", message, hint)


def _is_used(outline: Outline, loop: Task, mapped: list[DeclaredVariable]) -> bool:
    # The handlers of the containers around it also run for the events inside it.
    handlers = (task for around in loop.outwards() for h in around.handlers for task in h.walk())
    inside = {task for task in (*loop.walk(), *handlers) if task in outline.running} - {loop}
    used: set[DeclaredVariable] = set()
    connections = set()
    for task in inside:
        described = outline.steps[task].description
        if described.call and _child_may_use(outline, described.call, mapped):
            return True
        listed = set(_listed_by(task))
        names = [*described.uses, *listed]
        if described.needs_replacement:
            names += described.assigns
        used.update(outline.find(names, task), (each for each in mapped if each.id in listed))
        connections |= {each.saved for _, each in outline.connections(task) if each.saved}
        code = described.code.source if described.code else ""
        for each in outline.package.saved.connections:
            if each.name in listed or each.id in listed or f'"{each.name}"' in code:
                connections.add(each)

    def runs_inside(location: ExpressionLocation) -> bool:
        if location.use is ExpressionKind.VARIABLE:
            return False  # it runs only when it is read
        is_between = location.task is loop and location.owner in loop.constraints
        return location.task in inside or is_between or location.owner in connections

    package = outline.package

    def reads(location: ExpressionLocation | None) -> Iterable[DeclaredVariable]:
        return package.analyser.analyse(location).reads if location else ()

    used.update(*map(reads, filter(runs_inside, package.saved.locations)))
    behind = reachable(used, lambda variable: reads(package.saved.location(variable)))
    return any(variable in mapped for variable in behind)


def _listed_by(task: Task) -> Iterator[str]:
    """The names and ids in a task's settings, whatever its kind."""
    if not task.data or task.is_container:
        return
    for element in task.data.walk():
        texts = [element.text] if task.flow else [element.text, *element.attributes.values()]
        for text in texts:
            if len(text) < 10_000:
                yield from (each.strip() for each in re.split("[,;]", text))
                yield from re.findall(r"\w+::\w+|\{[0-9A-F-]{36}\}", text)


def _child_may_use(outline: Outline, call: PackageCall, mapped: list[DeclaredVariable]) -> bool:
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
