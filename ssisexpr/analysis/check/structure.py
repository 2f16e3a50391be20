"""Mistakes in how a package's parts are joined."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ...errors import Diagnostic, Span
from ...packages.controlflow.child_packages import member_called
from ...packages.dataflow.plan import Node
from ...packages.dtsx.flow_model import Component, Flow, Port
from ...packages.dtsx.model import Task
from ...packages.variables.loaded_package import LoadedPackage
from ..outline import Outline
from .findings import Finding, Severity

NO_PATH_HINT = "SSIS will not run it until its input is connected or mapped again"


def finding_at(
    outline: Outline,
    task: Task,
    code: str,
    message: str,
    hint: str,
    component: Component | None = None,
    output: Port | None = None,
    *,
    line: int | None = None,
    severity: Severity = "warning",
) -> Finding:
    """A finding on a task, on a component of it, or on an output of that component."""
    parts = [part for part in (component, output) if part]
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
            hint = "a project's connection is a .conmgr file beside its packages"
            yield finding_at(outline, task, "missing-connection", message, hint, component)


def _missing_package(outline: Outline, task: Task) -> Iterator[Finding]:
    """A name that a task or a caller sets may be right once it is set."""
    call = outline.steps[task].description.call
    if not call or call.name.problem or not call.name.text.strip():
        return
    is_set = any(variable in outline.setters for variable in call.name.rests_on)
    if not is_set and not member_called(outline.package.project, call.name.text):
        message = f"the package {call.name.shown} is not among the files"
        hint = "a child package is looked for beside its caller"
        yield finding_at(outline, task, "missing-package", message, hint)


def _missing_columns(outline: Outline, task: Task) -> Iterator[Finding]:
    if not task.flow:
        return
    nodes, broken = outline.nodes(task), partial(finding_at, outline, task, "broken-reference")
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
            sites = (site for site in package.saved.sites if site.component is component)
            analyses = map(package.analyser.analyse, sites)
            read = {each.columns[name].lineage for each in analyses for name in each.reads_columns}
            if used.lineage not in read:
                made = flow.columns.get(used.lineage, port.outside(used))
                yield used.name or made.name or used.lineage, used.line


def _dropped_rows(outline: Outline, task: Task, node: Node) -> Iterator[Finding]:
    flow, component = task.flow, node.component
    assert flow
    if not any(map(flow.is_joined, component.outputs)):
        return
    for output in component.outputs:
        gets_rows = output in node.description.catches or _gets_failures(flow, component, output)
        if gets_rows and not flow.is_joined(output):
            message = f'the rows that go to "{output.name}" are lost: no path leaves it'
            hint = "send them to a destination, or to a Row Count if that is meant"
            yield finding_at(outline, task, "rows-dropped", message, hint, component, output)


def _gets_failures(flow: Flow, component: Component, output: Port) -> bool:
    """Of several error outputs, each follows the output whose failures it gets."""
    if not output.is_error:
        return False
    ports = component.inputs + component.outputs
    if len(component.outputs) - len(component.normal_outputs) > 1:
        ports = tuple(filter(flow.is_joined, ports[: ports.index(output)][-1:]))
    parts = (part for port in ports if not port.is_error for part in (port, *port.columns))
    return any("redirect" in (part.on_error, part.on_truncation) for part in parts)
