"""Mistakes in how a package's parts are joined."""

from __future__ import annotations

from collections.abc import Iterator

from ...errors import Diagnostic, Span
from ...packages.controlflow.child_packages import member_called
from ...packages.dataflow.plan import Node
from ...packages.dtsx.flow_model import Component, Flow, Port
from ...packages.dtsx.model import Task
from ..outline import Outline
from .findings import Finding, Severity

NO_PATH_HINT = "SSIS will not run it until its input is connected or mapped again"


def finding_at(
    outline: Outline,
    task: Task,
    names: tuple[str, ...],
    line: int,
    code: str,
    message: str,
    hint: str,
    severity: Severity = "warning",
) -> Finding:
    mask = outline.package.masker.message
    found = Diagnostic(code, mask(message), Span(0, 0), mask(hint), severity=severity)
    return Finding(outline.package.file, line, mask("/".join(task.path + names)), "", found)


def structure_findings(outline: Outline) -> Iterator[Finding]:
    yield from _missing_connections(outline)
    for task in outline.steps:
        for component in task.flow.components if task.flow else ():
            for finding in _missing_columns(outline, task, component):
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
            if connection.saved is None:
                name = outline.connection_name(connection.name, connection.name)
                if name not in named:
                    named.add(name)
                    yield finding_at(
                        outline,
                        task,
                        (component.name,) if component else (),
                        component.line if component else task.xml.line,
                        "missing-connection",
                        f'the connection "{name}" is not among the files',
                        "a project's connection is a .conmgr file beside its packages",
                    )


def _missing_package(outline: Outline, task: Task) -> Iterator[Finding]:
    """A name that a task or a caller sets may be right once it is set."""
    call = outline.steps[task].description.call
    if not call or call.name.problem or not call.name.text.strip():
        return
    is_set = any(variable in outline.setters for variable in call.name.rests_on)
    if not is_set and not member_called(outline.package.project, call.name.text):
        message = f"the package {call.name.shown} is not among the files"
        hint = "a child package is looked for beside its caller"
        yield finding_at(outline, task, (), task.xml.line, "missing-package", message, hint)


def _missing_columns(outline: Outline, task: Task, component: Component) -> Iterator[Finding]:
    """Those that an expression reads are reported with that expression."""
    flow, package = task.flow, outline.package
    assert flow
    for port in component.inputs:
        arriving = flow.arriving(port)
        for used in (each for each in port.columns if each.lineage not in arriving):
            sites = (site for site in package.saved.sites if site.component is component)
            analyses = map(package.analyser.analyse, sites)
            if any(a.columns[n].lineage == used.lineage for a in analyses for n in a.reads_columns):
                continue
            name = (
                used.name or flow.columns.get(used.lineage, port.outside(used)).name or used.lineage
            )
            yield finding_at(
                outline,
                task,
                (component.name,),
                used.line,
                "broken-reference",
                f"no path brings the column {name} to this component",
                NO_PATH_HINT,
                "error",
            )
    node = outline.nodes(task).get(component)
    for error in node.refusals if node else ():
        if error.code == "unmapped-column":
            arguments = ("broken-reference", error.message, NO_PATH_HINT)
            yield finding_at(outline, task, (component.name,), component.line, *arguments, "error")


def _dropped_rows(outline: Outline, task: Task, node: Node) -> Iterator[Finding]:
    flow, component = task.flow, node.component
    assert flow
    if not any(map(flow.is_joined, component.outputs)):
        return
    for output in component.outputs:
        gets_rows = output in node.description.catches or _gets_failures(flow, component, output)
        if gets_rows and not flow.is_joined(output):
            yield finding_at(
                outline,
                task,
                (component.name, output.name),
                output.line,
                "rows-dropped",
                f'the rows that go to "{output.name}" are lost: no path leaves it',
                "send them to a destination, or to a Row Count if that is meant",
            )


def _gets_failures(flow: Flow, component: Component, output: Port) -> bool:
    """Of several error outputs, each follows the output whose failures it gets."""
    if not output.is_error:
        return False
    ports = component.inputs + component.outputs
    if len(component.outputs) - len(component.normal_outputs) > 1:
        ports = tuple(filter(flow.is_joined, ports[: ports.index(output)][-1:]))
    parts = (part for port in ports if not port.is_error for part in (port, *port.columns))
    return any("redirect" in (part.on_error, part.on_truncation) for part in parts)
